//! What a source's background thread does: fetch blocks, and watch that the store remembers them.

use std::ops::{Range, RangeInclusive};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use super::counter::StoredCounter;
use super::dispenser::Dispenser;
use crate::error::Error;
use crate::process::fork::{self, Exclusive};
use crate::report::health::Findings;
use crate::store::StoreError;
use crate::store::identity::Sighting;
use crate::store::record::Monitor;
use crate::sync::{Mutex, lock};

/// Blocks are sized to last about this long, and the counter is read at least this often.
pub(super) const BLOCK_LIFE: Duration = Duration::from_secs(10);
/// Each lost race is another process's success, so this is reached only in a stampede.
const MAX_CONFLICTS: usize = 200;

/// What the callers and the background thread share.
pub(crate) struct InHand {
    pub(crate) dispenser: Dispenser,
    /// A copy of the thread's monitor, whose times count from `made`.
    seen: Mutex<Monitor>,
    made: Instant,
    /// The numbers that nobody had reserved when the counter was last seen. Relaxed: it is only shown.
    unreserved: AtomicU64,
    /// Held while the dispenser is supplied or emptied.
    supplying: Mutex<()>,
}

impl Exclusive for InHand {
    fn after_restore(&self) {
        self.discard();
    }
}

impl InHand {
    /// Adds a block, unless the process has been copied since [`fork::copies`] gave `copies`: every
    /// copy may then have heard that the block is its own.
    fn supply(&self, block: Range<u64>, copies: u64) -> bool {
        let _supplying = lock(&self.supplying);
        let is_ours = fork::copies() == copies;
        if is_ours {
            self.dispenser.supply(block);
        }
        is_ours
    }

    fn discard(&self) {
        let _supplying = lock(&self.supplying);
        self.dispenser.discard();
    }

    /// The numbers in hand, and those that nobody has reserved.
    pub(super) fn left(&self) -> u64 {
        self.dispenser.len().saturating_add(self.unreserved.load(Relaxed))
    }

    /// What has been seen in the store. That it forgot is the warning for a while after `now`.
    pub(crate) fn findings(&self, now: Instant) -> Findings {
        lock(&self.seen).findings(now.saturating_duration_since(self.made))
    }
}

/// Keeps one dispenser supplied from one counter.
pub(crate) struct Refiller {
    pub(crate) in_hand: Arc<InHand>,
    /// Every store's counter, of which ours is the one at `index`.
    counters: Arc<[StoredCounter]>,
    index: usize,
    sizes: RangeInclusive<u64>,
    /// The last block's size, and when it was fetched.
    last_block: Option<(u64, Instant)>,
    last_read: Option<Instant>,
    /// When the store's settings were last read.
    last_vetted: Option<Instant>,
    /// The highest count that the store has shown or acknowledged. A counter never falls, so a lower
    /// one means that the store forgot.
    highest: u64,
    /// Whether the store forgot, and has yet to acknowledge `highest` again.
    owes_write: bool,
    /// Whether it forgot, and has not been seen whole since.
    is_reported: bool,
    pub(super) monitor: Monitor,
}

impl Refiller {
    pub(crate) fn new(
        counters: Arc<[StoredCounter]>,
        index: usize,
        sizes: RangeInclusive<u64>,
    ) -> Self {
        let seen = Mutex::new(Default::default());
        let unreserved = AtomicU64::new(counters[index].left_after(0));
        let (dispenser, supplying) = (Dispenser::new(), Mutex::new(()));
        let in_hand =
            Arc::new(InHand { dispenser, seen, made: Instant::now(), unreserved, supplying });
        let (last_block, last_read) = (None, None);
        Self {
            in_hand,
            counters,
            index,
            sizes,
            last_block,
            last_read,
            last_vetted: None,
            highest: 0,
            owes_write: false,
            is_reported: false,
            monitor: Monitor::default(),
        }
    }

    pub(super) fn counter(&self) -> &StoredCounter {
        &self.counters[self.index]
    }

    /// Fetches a block if one is wanted, and otherwise reads the counter if that is due.
    pub(crate) fn run(&mut self, now: Instant) -> Result<(), Error> {
        if self.must_write() || is_due(self.last_read, now) {
            // An idle failure is left for the next fetch to report. Failing here would have every
            // idle process retry against a store that is down.
            let outcome =
                self.refresh(now, self.last_vetted.is_some() && is_due(self.last_vetted, now));
            if self.must_write() {
                outcome?;
            }
        }
        if self.in_hand.dispenser.has_ended() { Err(Error::TicketsUsedUp) } else { Ok(()) }
    }

    /// Reads all that can show that the store forgot, and writes what is wanted or owed. A new
    /// namespace gets its fingerprint only if we `may_name_it`, which spares the start a write.
    pub(super) fn refresh(&mut self, now: Instant, may_name_it: bool) -> Result<(), Error> {
        let outcome = self.read_and_write(now, may_name_it);
        *lock(&self.in_hand.seen) = self.monitor.clone();
        outcome
    }

    fn read_and_write(&mut self, now: Instant, may_name_it: bool) -> Result<(), Error> {
        self.last_read = Some(now);
        let space = self.counter().space.clone();
        if self.last_block.is_none() {
            space.check_durable()?;
        }
        let sighting = self.monitor.read_fingerprint(&space);
        // A store with another fingerprint may be our own, emptied and since used by others.
        if let Ok(Sighting::Lost | Sighting::Replaced) | Err(Error::WrongStore { .. }) = sighting
            && self.last_block.is_some()
        {
            self.note_forgetting(now);
        }
        if let Err(error) = &sighting
            && (self.monitor.identity.is_strict() || error.may_pass())
        {
            return Err(error.clone());
        }
        if !self.must_write() {
            self.read(now)?;
        }
        if self.must_write() {
            self.fetch(now)?;
        }

        // The tickets do not depend on the rest, so a failure is left for the next time.
        let is_missing =
            sighting == Ok(Sighting::Lost) || sighting == Ok(Sighting::Unmade) && may_name_it;
        let stays_missing = is_missing && self.monitor.identity.write(&space).is_err();
        self.is_reported &= stays_missing;
        if is_due(self.last_vetted, now) {
            self.last_vetted = Some(now);
            self.monitor.read_durability(&space);
        }
        Ok(())
    }

    fn must_write(&self) -> bool {
        self.owes_write
            || !self.in_hand.dispenser.has_ended() && self.in_hand.dispenser.wants_block()
    }

    fn read(&mut self, now: Instant) -> Result<Option<String>, Error> {
        let found = self.counter().get();
        // The new store counts on from there, so a loss before the move repeats tickets too.
        if let Err(Error::Moved { .. }) = found
            && self.counter().taken_when_closed().is_some_and(|taken| taken < self.highest)
        {
            self.note_forgetting(now);
        }
        let (record, taken) = found?;
        self.owes_write = taken < self.highest;
        self.raise_highest(taken);
        if self.owes_write {
            self.note_forgetting(now);
        }
        Ok(record)
    }

    /// Others may be given the numbers in hand at any moment, so those go before anything is tried.
    fn note_forgetting(&mut self, now: Instant) {
        self.in_hand.discard();
        let is_reported = std::mem::replace(&mut self.is_reported, true);
        let note = if is_reported { Monitor::prolong } else { Monitor::raise };
        let (alarm, now) =
            (self.counter().forgotten(), now.saturating_duration_since(self.in_hand.made));
        note(&mut self.monitor, alarm, now, Duration::ZERO);
        // Callers hear of it even if the requests that follow hang.
        *lock(&self.in_hand.seen) = self.monitor.clone();
    }

    fn raise_highest(&mut self, taken: u64) {
        self.highest = self.highest.max(taken);
        self.in_hand.unreserved.store(self.counter().left_after(self.highest), Relaxed);
    }

    /// Reserves a block above `highest`, which also writes a forgotten count back. If the reply is
    /// lost the numbers are never used, which leaves a gap.
    fn fetch(&mut self, now: Instant) -> Result<(), Error> {
        let size = self.last_block.map_or(*self.sizes.start(), |(size, at)| {
            resize(size, now.saturating_duration_since(at), &self.sizes)
        });
        for _ in 0..MAX_CONFLICTS {
            let (copies, old) = (fork::copies(), self.read(now)?);
            // A new counter is made only once all the counters are seen to fit together. One that is
            // out of reach may have been counting alone, and have given out this one's tickets.
            if self.highest == 0 {
                self.counters.iter().try_for_each(|counter| counter.get().map(drop))?;
            }
            let block = self.counter().block_from(self.highest, size);
            let taken = block.as_ref().map_or(self.highest, |block| block.end);
            let is_needed = block.is_some() || self.owes_write;
            if is_needed && !self.counter().swap(old.as_deref(), taken)? {
                continue;
            }
            self.raise_highest(taken);
            (self.owes_write, self.last_block) = (false, Some((size, now)));
            match block {
                Some(block) if self.in_hand.supply(block.clone(), copies) => {
                    self.monitor.reporter.block_fetched(block.end - block.start);
                }
                Some(_) => continue,
                None => self.in_hand.dispenser.finish(),
            }
            return Ok(());
        }
        let why = "too many processes contend for the tickets; use larger blocks";
        Err(StoreError::transient(why).into())
    }
}

/// The thread wakes a little before each `BLOCK_LIFE` is over, and must find the next look due then.
fn is_due(last: Option<Instant>, now: Instant) -> bool {
    last.is_none_or(|then| now.saturating_duration_since(then) >= BLOCK_LIFE / 2)
}

/// The size of the next block, given how long the last one lasted.
pub(crate) fn resize(size: u64, lasted: Duration, sizes: &RangeInclusive<u64>) -> u64 {
    let fitting = u128::from(size) * BLOCK_LIFE.as_nanos() / lasted.as_nanos().max(1);
    // Growth is capped, so that one burst does not open a huge gap.
    let size = u64::try_from(fitting).unwrap_or(u64::MAX).min(size.saturating_mul(4));
    size.clamp(*sizes.start(), *sizes.end())
}
