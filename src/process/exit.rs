//! Giving leases back when the process ends.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::mpsc;
use std::thread::Builder;
use std::time::Duration;

use super::fork;
use crate::os;

/// The longest that a store can hold up an exit. A lease that is not given back runs out by itself.
const PATIENCE: Duration = Duration::from_secs(5);

/// [`fork::depth`] of the last process that took a lease. Relaxed: it only spares others the work.
static LEASED_AT: AtomicU64 = AtomicU64::new(u64::MAX);

/// Has the process's exit call [`before_exit`].
pub(crate) fn note_a_lease() {
    extern "C" fn handler() {
        before_exit();
    }
    // Relaxed: a child inherits the flag and the handler together.
    static IS_REGISTERED: AtomicBool = AtomicBool::new(false);
    if !IS_REGISTERED.swap(true, Relaxed) {
        os::at_exit(handler);
    }
    LEASED_AT.store(fork::depth(), Relaxed);
}

/// Closes every generator that has a lease, and waits up to 5 s for the stores.
///
/// On Unix, returning from `main` and `exit` do this by themselves. Call it before an exit that runs
/// no handlers, such as `_exit` or dying of a signal. A parent's leases are left alone.
///
/// ```
/// use rimeid::{Error, Generator, Lease, store::Memory};
///
/// let ids = Generator::builder().lease(Lease::new(Memory::new())).build()?;
/// rimeid::before_exit();
/// assert_eq!(ids.next_id(), Err(Error::Closed));
/// # Ok::<(), rimeid::Error>(())
/// ```
pub fn before_exit() {
    if LEASED_AT.load(Relaxed) != fork::depth() {
        return;
    }
    // Other threads do the work. This one may have lost its thread-locals already, or be in a signal
    // handler that has interrupted a call.
    let (working, done) = mpsc::channel::<()>();
    let close_all = move || {
        for thing in fork::hold()
            .into_iter()
            .flat_map(fork::everything)
            .filter(|thing| thing.holds_a_lease())
        {
            // One store that is down must not keep the others waiting.
            let working = working.clone();
            let _ = Builder::new().spawn(move || drop((thing.before_exit(), working)));
        }
    };
    if os::without_signals(|| Builder::new().spawn(close_all)).is_ok() {
        let _ = done.recv_timeout(PATIENCE);
    }
}
