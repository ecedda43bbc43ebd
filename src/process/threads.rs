//! How background threads start.

use std::io;
use std::sync::OnceLock;
use std::thread::{Builder, JoinHandle, Thread};

use crate::error::Error;
use crate::os;
use crate::process::fork;

type Work = Box<dyn FnOnce() + Send>;
type Spawner = dyn Fn(Builder, Work) -> io::Result<JoinHandle<()>> + Send + Sync;

static SPAWNER: OnceLock<Box<Spawner>> = OnceLock::new();

/// Says how this process starts rimeid's background threads from now on.
///
/// The coarse clock, a lease and a store of tickets have one thread each, and with the features
/// `metrics` or `tracing` so has whatever reports to those. A new thread inherits the
/// cores and the priority of the thread that starts it. So if a thread that is pinned to a core
/// builds a generator, the background thread competes with it for that core.
///
/// `spawn` gets a named [`Builder`] and the thread's work. It must run that work on a new thread,
/// and return that thread's handle. It may move the thread first, or have another thread start it.
/// The short-lived threads that carry a store's requests inherit from the thread that asks.
///
/// ```
/// # fn move_to_the_housekeeping_core() {}
/// rimeid::spawn_threads_with(|builder, work| {
///     builder.spawn(|| {
///         move_to_the_housekeeping_core();
///         work();
///     })
/// })?;
/// # Ok::<(), rimeid::Error>(())
/// ```
///
/// # Errors
///
/// If it has been called before.
pub fn spawn_threads_with(
    spawn: impl Fn(Builder, Box<dyn FnOnce() + Send>) -> io::Result<JoinHandle<()>>
    + Send
    + Sync
    + 'static,
) -> Result<(), Error> {
    let _no_fork = fork::hold()?;
    let twice =
        |_| Error::setting("spawn_threads_with", "it is set already; call it once, at start-up");
    SPAWNER.set(Box::new(spawn)).map_err(twice)
}

/// Runs `job` with signals blocked on this thread. It is public for the bindings.
#[doc(hidden)]
pub fn without_signals<T>(job: impl FnOnce() -> T) -> T {
    os::without_signals(job)
}

/// Starts a detached background thread. It blocks signals, or it could take the `SIGTERM` that the
/// program waits for with `sigwait`.
pub(crate) fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> io::Result<Thread> {
    let builder = Builder::new().name(name.into());
    let handle = os::without_signals(|| match SPAWNER.get() {
        Some(spawn) => spawn(builder, Box::new(work)),
        None => builder.spawn(work),
    });
    Ok(handle?.thread().clone())
}
