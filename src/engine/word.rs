//! The word, the arithmetic of its slots, and the crate's one generating CAS loop.
//!
//! # The invariant
//!
//! A **slot** is a tick and a sequence number packed into one integer, tick on top. A [`Word`] holds
//! the first slot that has not been handed out. To take the slots `a..b`, a caller swaps the word
//! from a value no greater than `a` to `b`.
//!
//! All changes to one atomic fall into a single order, and a successful compare-and-swap reads the
//! change just before its own. So each range starts at or after the end of the one before: no slot
//! is handed out twice, and slots rise in the order the swaps took effect. The word never falls, so
//! a value cannot come back to fool a caller that slept between its load and its swap.
//!
//! Nothing else enters the argument. A wrong clock, a stale load or a bad policy can change *which*
//! slots a caller asks for, but cannot get it one that is taken.

use std::ops::Range;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use crate::process::splitmix::mix;
use crate::sync::{AtomicU64, back_off};

/// How many IDs between two readings of the wall clock make the coarse clock's thread worth waking.
pub(super) const DENSE: u64 = 256;

/// The first slot not yet handed out.
#[repr(transparent)]
pub(crate) struct Word(AtomicU64);

impl Word {
    pub(crate) fn new() -> Self {
        Self(AtomicU64::new(0))
    }

    /// Takes the slots that `choose` picks, given the word; they must not start below it.
    ///
    /// The call takes effect at its successful swap. A swap fails if another caller's has succeeded
    /// since the load, so the loop is lock-free. Being a weak one, it may also fail for no such reason
    /// on a CPU such as ARM, when an interrupt or a neighbour disturbs its cache line. That waits for
    /// no other thread: a caller that is left alone gets through.
    #[inline(always)]
    pub(crate) fn take(
        &self,
        mut choose: impl FnMut(u64) -> Option<Range<u64>>,
    ) -> Option<Range<u64>> {
        loop {
            let word = self.peek();
            let slots = choose(word)?;
            // The invariant needs only Relaxed. Acquire pairs with the Release in `publish`.
            if self.0.compare_exchange_weak(word, slots.end, Acquire, Relaxed).is_ok() {
                return Some(slots);
            }
            back_off();
        }
    }

    #[inline(always)]
    pub(crate) fn peek(&self) -> u64 {
        // Relaxed: a stale value only makes the swap that follows fail.
        self.0.load(Relaxed)
    }

    /// Gives up every slot below `slot`.
    pub(crate) fn skip_to(&self, slot: u64) {
        // Relaxed: it publishes nothing. Taking the maximum keeps the word from falling.
        self.0.fetch_max(slot, Relaxed);
    }

    /// The word's latest value. Whoever takes slots from there on sees what this thread has written.
    pub(super) fn publish(&self) -> u64 {
        // Release pairs with the Acquire in `take`.
        self.0.fetch_add(0, Release)
    }
}

/// How many slots a caller wants. `least` is at least 1, and at most `most` and a tick's capacity.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Want {
    pub(super) least: u64,
    pub(super) most: u64,
}

impl Want {
    pub(crate) const ONE: Self = Self { least: 1, most: 1 };

    /// `None` unless a tick of `capacity` slots can hold so many, and they are at least one.
    #[inline]
    pub(crate) fn exactly(count: u64, capacity: u64) -> Option<Self> {
        (1..=capacity).contains(&count).then_some(Self { least: count, most: count })
    }

    /// At least one, and up to `most`.
    #[inline]
    pub(crate) fn up_to(most: u64) -> Self {
        Self { least: 1, most: most.max(1) }
    }
}

/// Picks how far above the floor a new tick starts, given the tick, the word and the floor.
pub(crate) type Scatter = fn(Sequence, u64, u64, u64) -> u64;

/// The arithmetic of slots with a given number of sequence bits.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sequence {
    /// The slots in one tick, which is a power of two.
    pub(crate) capacity: u64,
}

impl Sequence {
    /// The next slots of `tick`, unless the word has passed it or too few are left. They start at or
    /// above the `floor`, if so many fit there, and in a new tick `scatter` slots higher.
    #[inline(always)]
    pub(super) fn slots_in(
        self,
        tick: u64,
        word: u64,
        want: Want,
        floor: u64,
        scatter: impl FnOnce(u64) -> u64,
    ) -> Option<Range<u64>> {
        let (first, highest) = (self.first_slot(tick), self.capacity - want.least);
        let floor = floor.min(highest);
        let number = match word.checked_sub(first) {
            Some(taken) => taken.max(floor),
            None => floor + scatter(floor).min(highest - floor),
        };
        let left = self.capacity.saturating_sub(number);
        // A full tick carries the word into the next, as that tick's first slot.
        (left >= want.least).then(|| first + number..first + number + left.min(want.most))
    }

    #[inline(always)]
    pub(crate) fn first_slot(self, tick: u64) -> u64 {
        tick * self.capacity
    }

    #[inline]
    pub(super) fn tick(self, slot: u64) -> u64 {
        slot >> self.capacity.trailing_zeros()
    }

    #[inline]
    fn number(self, slot: u64) -> u64 {
        slot & (self.capacity - 1)
    }

    /// One past the last tick that `word` has handed out slots of.
    #[inline]
    pub(crate) fn ticks_used(self, word: u64) -> u64 {
        self.tick(word) + u64::from(self.number(word) != 0)
    }

    /// Whether the last tick that `word` has handed out slots of may have had a dense stream of calls.
    #[inline]
    pub(super) fn is_dense(self, word: u64, floor: u64) -> bool {
        self.number(word.wrapping_sub(1)).saturating_sub(floor) >= DENSE - 1
    }

    /// A [`Scatter`] over a quarter of a tick, or a thirty-second above a floor. It gives 0 if the tick
    /// just before used half of its room.
    pub(crate) fn spread(self, tick: u64, word: u64, floor: u64) -> u64 {
        let (room, last) = (self.capacity - floor, self.number(word.wrapping_sub(1)));
        let follows_a_busy_tick = tick == self.ticks_used(word) && last >= floor + room / 2;
        let shift = if floor == 0 { 2 } else { 5 };
        if follows_a_busy_tick { 0 } else { mix(tick) & (self.capacity - 1) >> shift }
    }
}
