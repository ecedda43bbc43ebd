//! Copies of the process: noticing `fork`, being told of a restored snapshot, and keeping `fork` out
//! of the moments at which it would copy a held lock.

use std::cell::Cell;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use crate::error::Error;
use crate::os;

/// What `fork` waits for: process-wide set-up is done while holding it.
static LATCH: Mutex<Forks> = Mutex::new(Forks { count: 0, to_tell: Vec::new() });

static DEPTH: AtomicU64 = AtomicU64::new(0);

/// How often this process has come into being as a copy: by `fork`, or from a snapshot.
static COPIES: AtomicU64 = AtomicU64::new(0);

/// Relaxed throughout: a lease looks at it after it has seen [`COPIES`] change.
static WAS_RESTORED: AtomicBool = AtomicBool::new(false);

thread_local! {
    static HELD_OVER_FORK: Cell<Option<Latch>> = const { Cell::new(None) };
}

/// Holds `fork` off.
pub(crate) type Latch = MutexGuard<'static, Forks>;

pub(crate) struct Forks {
    /// How often this process and its ancestors have forked.
    pub(crate) count: u64,
    to_tell: Vec<Weak<dyn Exclusive>>,
}

/// Something that two copies of a process must not both go on using.
pub(crate) trait Exclusive: Send + Sync {
    /// Runs in the child, inside `fork`, and tells whether the thing goes on there. It must take no
    /// lock: the thread that held one is gone.
    fn after_fork(&self) -> bool {
        false
    }

    /// Runs in [`after_restore`], once [`copies`] has risen.
    fn after_restore(&self);

    /// Whether this process has something to give back in [`before_exit`](Self::before_exit).
    fn holds_a_lease(&self) -> bool {
        false
    }

    fn before_exit(&self) {}
}

impl Forks {
    pub(crate) fn tell_of_copies(&mut self, thing: Weak<dyn Exclusive>) {
        if self.to_tell.len() == self.to_tell.capacity() {
            self.to_tell.retain(|thing| thing.strong_count() > 0);
            // So the next pass is as many calls away as this one took steps.
            self.to_tell.reserve(self.to_tell.len());
        }
        self.to_tell.push(thing);
    }
}

/// Makes a process safe that was resumed from a snapshot, of which other copies may be running. Call
/// it from the platform's restore hook (Firecracker, Lambda SnapStart, CRIU), before the first ID.
/// Where the kernel counts restores, that is done without the call.
///
/// Every lease in the process claims afresh before its next ID, tickets in hand are dropped, UUIDs
/// and ULIDs get new random bits, and every generator reads the wall clock anew. It does no I/O itself:
/// the next call waits for the store. A generator without a lease keeps its node id, having no other.
/// [The guide](crate::guide::operating) has more.
///
/// ```
/// use rimeid::{Generator, Lease, store::Memory};
///
/// let ids = Generator::builder().lease(Lease::new(Memory::new())).build()?;
/// let before = ids.next_id()?;
/// rimeid::after_restore();
/// assert_ne!(ids.next_id()?.node(), before.node());
/// # Ok::<(), rimeid::Error>(())
/// ```
pub fn after_restore() {
    // Where `fork` cannot be watched for, nothing was ever built.
    let Ok(latch) = hold() else { return };
    WAS_RESTORED.store(true, Relaxed);
    // Relaxed: under the latch, so all that is set up before this is told, and nothing that is set up
    // by a thread that has seen it.
    COPIES.fetch_add(1, Relaxed);
    everything(latch).iter().for_each(|thing| thing.after_restore());
}

/// Whether this process or an ancestor was resumed from a snapshot, as far as it has been told.
pub(crate) fn was_restored() -> bool {
    WAS_RESTORED.load(Relaxed)
}

pub(super) fn everything(latch: Latch) -> Vec<Arc<dyn Exclusive>> {
    latch.to_tell.iter().filter_map(Weak::upgrade).collect()
}

/// How many forks lie between the first process and this one.
#[inline]
pub(super) fn depth() -> u64 {
    // Relaxed: written only while the process has one thread.
    DEPTH.load(Relaxed)
}

/// A number that changes whenever this process may have become one of several copies.
#[inline]
pub(crate) fn copies() -> u64 {
    // Relaxed: it publishes nothing, and a call that happens after the change sees it.
    COPIES.load(Relaxed)
}

/// Holds off `fork` until the guard is dropped.
pub(crate) fn hold() -> Result<Latch, Error> {
    watch().map(|()| latch())
}

/// Makes sure that `fork` is noticed from now on.
pub(crate) fn watch() -> Result<(), Error> {
    // This is not a `Once`, which a fork could copy half done. Two threads may both register, so the
    // handlers bear being run twice. Relaxed: the C library guards its list with a lock of its own.
    static REGISTERED: AtomicBool = AtomicBool::new(false);
    if !REGISTERED.load(Relaxed) {
        os::at_fork([Some(before), Some(in_parent), Some(in_child)])
            .map_err(Error::system("watch for fork"))?;
        REGISTERED.store(true, Relaxed);
    }
    Ok(())
}

fn latch() -> Latch {
    LATCH.lock().unwrap_or_else(PoisonError::into_inner)
}

extern "C" fn before() {
    let _ = HELD_OVER_FORK.try_with(|held| held.set(Some(held.take().unwrap_or_else(latch))));
}

extern "C" fn in_parent() {
    drop(count_fork());
}

extern "C" fn in_child() {
    // Relaxed: the child has one thread, and those it starts later see what it wrote.
    DEPTH.fetch_add(1, Relaxed);
    COPIES.fetch_add(1, Relaxed);
    if let Some(mut forks) = count_fork() {
        // What has stopped is told no more, as its locks may be held. Nothing is freed inside `fork`.
        let has_stopped =
            |thing: &mut Weak<dyn Exclusive>| !thing.upgrade().is_some_and(|it| it.after_fork());
        forks.to_tell.extract_if(.., has_stopped).for_each(std::mem::forget);
    }
}

fn count_fork() -> Option<Latch> {
    let mut forks =
        HELD_OVER_FORK.try_with(Cell::take).unwrap_or_else(|_| LATCH.try_lock().ok())?;
    forks.count += 1;
    Some(forks)
}

/// The process in which something was made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Origin(u64);

impl Origin {
    #[cfg(test)]
    pub(crate) const ELSEWHERE: Self = Self(u64::MAX);

    pub(crate) fn here() -> Result<Self, Error> {
        watch().map(|()| Self(depth()))
    }

    #[inline]
    pub(crate) fn is_here(self) -> bool {
        self == Self(depth())
    }

    /// Fails in a child that inherited the value.
    #[inline]
    pub(crate) fn check(self) -> Result<(), Error> {
        if self.is_here() { Ok(()) } else { Err(Error::Forked) }
    }
}
