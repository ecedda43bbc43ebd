//! The kernel's count of how often this virtual machine was restored from a snapshot.
//!
//! Where there is one, calls look at it, and a change has the effect of [`after_restore`]. Elsewhere
//! a generator's hot path does not come here.

use std::env;
use std::fs::File;
use std::path::Path;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64};

use super::fork::{self, after_restore};
use crate::error::Error;
use crate::os::{self, Mapping};

/// Names the vmclock device, where that is not `/dev/vmclock0`.
const VARIABLE: &str = "RIMEID_VMCLOCK";

/// The places in a vmclock page, and the flag that says that it counts restores.
const MAGIC: (usize, u32) = (0, 0x4b4c_4356);
const FLAGS: usize = 0x18;
const COUNTS_RESTORES: u32 = 1 << 8;
const GENERATION: usize = 0x68;

static COUNTER: OnceLock<Option<Counter>> = OnceLock::new();

struct Counter {
    page: Mapping,
    place: usize,
    /// The count that has been acted on. Relaxed: a stale one only has the work done again.
    seen: AtomicU64,
}

impl Counter {
    /// A vmclock's count has 64 bits, of which the low half is enough to show a change.
    fn at(page: Mapping, place: usize) -> Self {
        Self { seen: AtomicU64::new(read(&page, place).into()), page, place }
    }

    #[inline]
    fn count(&self) -> u64 {
        read(&self.page, self.place).into()
    }
}

#[inline]
fn read(page: &Mapping, place: usize) -> u32 {
    // SAFETY: each place is aligned, and within the length that was mapped. A Relaxed load of 32
    // bits is allowed on memory that is read-only.
    unsafe { (*page.start().add(place).cast::<AtomicU32>()).load(Relaxed) }
}

fn map(path: &Path, len: usize) -> Option<Mapping> {
    let file = File::open(path).ok()?;
    let about = file.metadata().ok()?;
    // A device has no length, and maps only whole pages. A read past a file's end would be a signal.
    Mapping::readable(&file, len).ok().filter(|_| !about.is_file() || about.len() >= len as u64)
}

fn vmclock(path: &Path) -> Option<Counter> {
    let page = map(path, GENERATION + 8)?;
    let counts = read(&page, MAGIC.0) == MAGIC.1 && read(&page, FLAGS) & COUNTS_RESTORES != 0;
    counts.then(|| Counter::at(page, GENERATION))
}

/// Looks for the kernel's count, once in a process.
pub(crate) fn watch() -> Result<(), Error> {
    let _no_fork = fork::hold()?;
    if COUNTER.get().is_none() && !os::IS_BARE {
        let unfit =
            || Error::setting(VARIABLE, "it names no readable vmclock that counts restores");
        let sysgenid = || map("/dev/sysgenid".as_ref(), 4).map(|page| Counter::at(page, 0));
        let counter = match env::var_os(VARIABLE) {
            Some(path) => Some(vmclock(path.as_ref()).ok_or_else(unfit)?),
            None => vmclock("/dev/vmclock0".as_ref()).or_else(sysgenid),
        };
        COUNTER.get_or_init(|| counter);
    }
    Ok(())
}

#[inline]
fn counter() -> Option<&'static Counter> {
    COUNTER.get()?.as_ref()
}

pub(crate) fn is_watched() -> bool {
    counter().is_some()
}

/// Whether there has been a restore that [`notice`] has yet to act on. It takes no lock.
#[inline]
pub(crate) fn is_pending() -> bool {
    counter().is_some_and(|counter| counter.count() != counter.seen.load(Relaxed))
}

/// Acts on a restore, if there has been one. It stays pending until every lease is shut.
pub(crate) fn notice() {
    if let Some(counter) = counter().filter(|_| is_pending()) {
        let count = counter.count();
        after_restore();
        counter.seen.store(count, Relaxed);
    }
}
