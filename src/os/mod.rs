//! What the crate needs of the operating system. `--cfg rimeid_portable` picks the fallback on any
//! platform, so that the tests can run on it.

/// How many values are asked of `leak_shared` at a time, which is a page of cache lines.
pub(crate) const SHARED_BATCH: usize = 32;

/// WebAssembly with no operating system, as in a browser. The standard library panics there if it is
/// asked for the time or a process id, or to sleep.
pub(crate) const IS_BARE: bool = cfg!(all(target_family = "wasm", target_os = "unknown"));

#[cfg(any(not(target_os = "linux"), rimeid_portable))]
#[cfg_attr(all(unix, not(rimeid_portable)), allow(dead_code))]
mod portable;
#[cfg_attr(any(not(unix), rimeid_portable), path = "no_shared_memory.rs")]
mod shared_memory;
#[cfg(all(unix, not(rimeid_portable)))]
mod unix;

#[cfg(any(not(unix), rimeid_portable))]
pub(crate) use portable::*;
#[cfg(all(unix, not(target_os = "linux"), not(rimeid_portable)))]
pub(crate) use portable::{current_core, file_system_magic};
pub(crate) use shared_memory::*;
#[cfg(all(unix, not(rimeid_portable)))]
pub(crate) use unix::*;

/// What a lease, a ticket and a store ask first.
pub(crate) fn need_threads() -> Result<(), &'static str> {
    if IS_BARE { Err("stores need threads and a clock, which this platform lacks") } else { Ok(()) }
}

/// 64 bits that no other process gets, and no copy of this one. The time is mixed in because the
/// copies of a VM may share the kernel's random state too, and stands in if the kernel refuses.
pub(crate) fn random() -> u64 {
    getrandom::u64().unwrap_or_default()
        ^ crate::process::splitmix::mix(wall_time().as_nanos() as u64)
}
