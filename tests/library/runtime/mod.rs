//! Living in a process: executors, threads, signals and `fork`.

#[cfg(feature = "tokio")]
mod asynchronous;
#[cfg(all(unix, not(rimeid_portable)))]
mod fork;
#[cfg(all(target_os = "linux", not(rimeid_portable)))]
mod machine;
#[cfg(unix)]
mod signals;
mod threads;
