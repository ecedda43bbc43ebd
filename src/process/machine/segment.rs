//! One file of shared words.
//!
//! The file is a row of **lines** of 128 bytes, so that no two words share a cache line. Line 0 is the
//! header. A node id that is cut into `count` shards has its words in the lines `count..2 × count`, so
//! each count has lines of its own and no word ever falls.
//!
//! Only a process that is alone, with the exclusive lock, writes the header. Everything is Relaxed,
//! since taking and dropping a lock are system calls, which order all that comes before and after.

use std::fs::{self, File, TryLockError};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use super::{Machine, sweep};
use crate::os::{self, Mapping};
use crate::process::splitmix::SplitMix;
use crate::process::{fork, unix_time};
use crate::sync::{self, AtomicU64};
use crate::value::layout::Layout;

const LINE: usize = 128;
/// The first word of this format.
const MAGIC: u64 = u64::from_le_bytes(*b"rimeid/1");
/// The places of the header's other words. The last three tell what time a word stands for.
const COUNT: usize = 1;
const NONCE: usize = 2;
const SLOTS: usize = 3;
const TICK_NANOS: usize = 4;
const EPOCH_MS: usize = 5;

/// How long other users are given to leave. One may be a child between `fork` and `exec`.
const LEAVING: Duration = Duration::from_millis(50);
/// How long another process is given to set a segment up, which takes it microseconds.
const SETTING_UP: Duration = Duration::from_secs(2);
/// The time may have passed in a pause of this process, so it gives up only after this many tries too.
const FEWEST_TRIES: u64 = 8;

pub(crate) struct Segment(Mapping);

/// Shows that this process uses a segment, until it is dropped here and in every forked child.
pub(crate) struct Lock {
    _held_by: os::LockKeeper,
}

/// How one try at opening went.
enum Try {
    Opened(Segment, Lock),
    /// The file was made, removed or cut anew.
    Changed,
    /// Another process is setting it up.
    Busy,
    /// Others use it, and it is cut into another count or damaged.
    InUse(io::ErrorKind),
}

impl Machine {
    /// Opens the segment `name` with `count` words, which have `slots` in all in a tick of `layout`,
    /// and makes it if need be.
    ///
    /// It fails with `AddrInUse` if others use it with another count.
    pub(crate) fn open(
        &self,
        name: &str,
        layout: &Layout,
        slots: u64,
        count: usize,
    ) -> io::Result<(Segment, Lock)> {
        let (path, start, mut tries) = (self.path(name), Instant::now(), 0);
        loop {
            tries += 1;
            let waited = if tries < FEWEST_TRIES { Duration::ZERO } else { start.elapsed() };
            match try_open(&path, layout, slots, count)? {
                Try::Opened(segment, lock) => return Ok((segment, lock)),
                Try::InUse(kind) if waited > LEAVING => return Err(kind.into()),
                _ if waited > SETTING_UP => return Err(io::ErrorKind::ResourceBusy.into()),
                Try::Changed => sweep::now_and_then(&self.folder, &path),
                _ => sync::sleep(SplitMix(os::random()).jitter(Duration::ZERO..LEAVING / 50)),
            }
        }
    }
}

fn try_open(path: &Path, layout: &Layout, slots: u64, count: usize) -> io::Result<Try> {
    // A child must not inherit a descriptor that has a lock.
    let _no_fork = fork::hold().map_err(io::Error::other)?;
    // The words are mapped through a descriptor of their own, so that they can outlast the lock.
    let (mut file, locked) = (os::open_private(path)?, os::open_private(path)?);
    if !is_granted(locked.try_lock_shared())? {
        return Ok(Try::Busy);
    }
    // No file is ever renamed. If the first is still there, the two are one.
    if os::is_removed(&file)? {
        return Ok(Try::Changed);
    }
    let obstacle = match Segment::map(&file)? {
        Some(segment) if segment.count() == count => {
            return Ok(Try::Opened(segment, Lock { _held_by: os::keep_lock(locked)? }));
        }
        Some(_) => io::ErrorKind::AddrInUse,
        None if file.metadata()?.len() == 0 => io::ErrorKind::ResourceBusy,
        None => io::ErrorKind::InvalidData,
    };
    locked.unlock()?;
    if !is_granted(locked.try_lock())? {
        // Another process may be making the file just now.
        return Ok(if obstacle == io::ErrorKind::ResourceBusy {
            Try::Busy
        } else {
            Try::InUse(obstacle)
        });
    }
    match Segment::map(&file)? {
        _ if os::is_removed(&file)? => {}
        Some(old) => old.recut(&mut file, count)?,
        None if file.metadata()?.len() == 0 => file.write_all(&empty(layout, slots, count))?,
        // Shrinking it would be a signal to whoever has it mapped.
        None => fs::remove_file(path)?,
    }
    Ok(Try::Changed)
}

fn is_granted(outcome: Result<(), TryLockError>) -> io::Result<bool> {
    match outcome {
        Err(TryLockError::Error(error)) => Err(error),
        outcome => Ok(outcome.is_ok()),
    }
}

/// A new file's bytes. They are written, and not just mapped, so that a full file system is an error.
fn empty(layout: &Layout, slots: u64, count: usize) -> Vec<u8> {
    let tick = unix_time::nanos(layout.tick());
    let header = [MAGIC, count as u64, os::random(), slots, tick, layout.epoch_ms()];
    let mut bytes = header.map(u64::to_ne_bytes).concat();
    bytes.resize(2 * count * LINE, 0);
    bytes
}

impl Segment {
    /// `None` if the file is empty or damaged.
    pub(super) fn map(file: &File) -> io::Result<Option<Self>> {
        let len = usize::try_from(file.metadata()?.len()).unwrap_or(0);
        if len < 2 * LINE {
            return Ok(None);
        }
        let segment = Self(Mapping::writable(file, len)?);
        let (count, lines) = (segment.header(COUNT), (len / LINE) as u64);
        let is_whole = segment.header(0) == MAGIC
            && (1..=lines / 2).contains(&count)
            && segment.header(SLOTS) >= count;
        Ok(is_whole.then_some(segment))
    }

    /// A random number that tells it from an earlier segment of the same name.
    pub(crate) fn nonce(&self) -> u64 {
        self.header(NONCE)
    }

    /// The line of the `index`th of `count` words. That word comes first.
    pub(crate) fn line(&self, count: usize, index: usize) -> &[AtomicU64; LINE / 8] {
        self.nth_line(count + index)
    }

    /// How far the last tick that its words have used is from `now`, on either side. It is 0 all
    /// through that tick, however long.
    pub(super) fn distance_from(&self, now: Duration) -> u128 {
        let tick = u128::from(self.header(TICK_NANOS));
        let epoch = u128::from(self.header(EPOCH_MS)) * 1_000_000;
        let end = (u128::from(self.ticks_used()) * tick).saturating_add(epoch);
        let now = now.as_nanos();
        now.abs_diff(now.clamp(end.saturating_sub(tick).max(epoch), end))
    }

    /// Starts the words of another count after the last tick that the present ones have used.
    fn recut(&self, file: &mut File, count: usize) -> io::Result<()> {
        let len = file.seek(SeekFrom::End(0))? as usize;
        file.write_all(&vec![0; (2 * count * LINE).saturating_sub(len)])?;
        let new = Self::map(file)?.ok_or(io::ErrorKind::InvalidData)?;
        if self.count() != count {
            let first = self.ticks_used().saturating_mul(self.header(SLOTS) / count as u64);
            (0..count).for_each(|index| _ = new.line(count, index)[0].fetch_max(first, Relaxed));
            // This comes last, so a process that is killed here has changed nothing that counts.
            new.nth_line(0)[COUNT].store(count as u64, Relaxed);
        }
        Ok(())
    }

    fn ticks_used(&self) -> u64 {
        let count = self.count();
        let latest = (0..count).map(|index| self.line(count, index)[0].load(Relaxed)).max();
        latest.unwrap_or(0).div_ceil((self.header(SLOTS) / count as u64).max(1))
    }

    /// Another process may have grown the file since it was mapped, so this is kept within the mapping.
    fn count(&self) -> usize {
        (self.header(COUNT) as usize).clamp(1, self.0.len() / LINE / 2)
    }

    fn header(&self, place: usize) -> u64 {
        self.nth_line(0)[place].load(Relaxed)
    }

    fn nth_line(&self, index: usize) -> &[AtomicU64; LINE / 8] {
        assert!(index < self.0.len() / LINE);
        // SAFETY: the line lies within the mapping, which is aligned to a page and lives as long as
        // `self`. Any bytes are valid atomics, and every process reaches them as atomics.
        unsafe { &*self.0.start().add(index * LINE).cast() }
    }
}
