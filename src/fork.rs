//! Noticing `fork`, and keeping it out of the moments at which it would copy a held lock.

use std::cell::Cell;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::error::Error;
use crate::os;

/// What `fork` waits for. Process-wide set-up is done while holding it.
pub(crate) struct Latch {
    /// How often this process and its ancestors have forked.
    pub(crate) forks: u64,
    /// Runs in each child, before `fork` returns there.
    pub(crate) in_child: fn(),
}

static LATCH: Mutex<Latch> = Mutex::new(Latch { forks: 0, in_child: || {} });

/// How many forks lie between the first process and this one.
static DEPTH: AtomicU64 = AtomicU64::new(0);

thread_local! {
    static HELD_OVER_FORK: Cell<Option<MutexGuard<'static, Latch>>> = const { Cell::new(None) };
}

/// Holds off `fork` until the guard is dropped.
pub(crate) fn hold() -> Result<MutexGuard<'static, Latch>, Error> {
    // Not a `Once`, which a fork could copy half done. Two threads may both register, so the
    // handlers bear being run twice.
    static REGISTERED: AtomicBool = AtomicBool::new(false);
    // Relaxed: the C library guards its list of handlers with a lock of its own.
    if !REGISTERED.load(Relaxed) {
        os::at_fork(before, in_parent, in_child).map_err(Error::system("watch for fork"))?;
        REGISTERED.store(true, Relaxed);
    }
    Ok(latch())
}

fn latch() -> MutexGuard<'static, Latch> {
    LATCH.lock().unwrap_or_else(PoisonError::into_inner)
}

extern "C" fn before() {
    let _ = HELD_OVER_FORK.try_with(|held| held.set(Some(held.take().unwrap_or_else(latch))));
}

fn after() -> Option<MutexGuard<'static, Latch>> {
    let mut latch =
        HELD_OVER_FORK.try_with(Cell::take).unwrap_or_else(|_| LATCH.try_lock().ok())?;
    latch.forks += 1;
    Some(latch)
}

extern "C" fn in_parent() {
    after();
}

extern "C" fn in_child() {
    // Relaxed: the child has one thread, and those it starts later see what it wrote.
    DEPTH.fetch_add(1, Relaxed);
    if let Some(latch) = after() {
        (latch.in_child)();
    }
}

/// The process in which something was made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Origin(u64);

impl Origin {
    pub(crate) fn here() -> Result<Self, Error> {
        drop(hold()?);
        Ok(Self::now())
    }

    #[inline]
    fn now() -> Self {
        // Relaxed: written only while the process has one thread.
        Self(DEPTH.load(Relaxed))
    }

    #[inline]
    pub(crate) fn is_here(self) -> bool {
        self == Self::now()
    }

    /// Fails in a child that inherited the value.
    #[inline]
    pub(crate) fn check(self) -> Result<(), Error> {
        if self.is_here() { Ok(()) } else { Err(Error::Forked) }
    }
}
