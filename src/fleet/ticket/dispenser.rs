//! Handing out tickets from two blocks without a lock.
//!
//! The word holds the next number. A store's blocks only rise, so what is in hand is everything from
//! the word to `end`, except for one gap, whose numbers are other processes':
//!
//! ```text
//!   older block        gap        newest block
//! ---- word ----|---------------|--------------|
//!           gap_start        gap_end          end
//! ```
//!
//! A caller that finds the word at `gap_start` takes `gap_end` instead. That is the same single
//! compare-and-swap as for any other number, and callers change nothing else. So a caller that is
//! frozen at any point holds nobody up, and a call fails only if the word has reached `end`.
//!
//! One thread supplies blocks. It writes the new gap, which starts at the old end, and then the new
//! end. It does so only once the word is past the old gap's start, or the blocks are used up. A
//! caller reads the word, the end and the gap, in that order, and its swap succeeds only if the word
//! has not moved meanwhile. These are the races with a supply:
//!
//! - **It read the new end.** Then it reads the new gap too, which was written before.
//! - **It read the old end, and the word is there.** It takes nothing, and rightly: all
//!   that had been supplied was gone.
//! - **It read the old end, and the word is below.** The word is past the old gap's start and short
//!   of the new one's. So whichever it reads, it takes the word's own number.

use std::ops::Range;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};

use crossbeam_utils::CachePadded;

use crate::engine::word::Word;
use crate::sync::{AtomicBool, AtomicU64};

pub(crate) struct Dispenser {
    pub(crate) word: CachePadded<Word>,
    gap_start: AtomicU64,
    gap_end: AtomicU64,
    end: AtomicU64,
    /// Whether the last block that there will ever be has been supplied.
    ended: AtomicBool,
}

/// What a caller does when it finds the older block used up.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum AtGap {
    Stop,
    Cross,
}

impl Dispenser {
    pub(crate) fn new() -> Self {
        let [gap_start, gap_end, end] = [0; 3].map(AtomicU64::new);
        Self {
            word: CachePadded::new(Word::new()),
            gap_start,
            gap_end,
            end,
            ended: AtomicBool::new(false),
        }
    }

    /// The next number, and whether it is the one that makes another block due.
    #[inline]
    pub(crate) fn take(&self, at_gap: AtGap) -> Option<(u64, bool)> {
        let mut middle = 0;
        let taken = self.word.take(|word| {
            // Acquire pairs with the swap in `supply`: the gap is at least as new as the end.
            let end = self.end.load(Acquire);
            let end = if word < end { end } else { self.latest_end() };
            let gap = self.gap();
            if word >= end || word == gap.start && at_gap == AtGap::Stop {
                return None;
            }
            middle = gap.end.midpoint(end);
            let next = if word == gap.start { gap.end } else { word };
            Some(next..next + 1)
        });
        taken.map(|taken| (taken.start, taken.start == middle))
    }

    #[inline]
    pub(crate) fn gap(&self) -> Range<u64> {
        // Acquire pairs with the Releases in `supply`: a gap that we see was written before our
        // swap, and so not in answer to it.
        self.gap_start.load(Acquire)..self.gap_end.load(Acquire)
    }

    /// A load may give an end that is older than the word, and so fail a call with tickets in hand.
    /// A read-modify-write cannot.
    #[cold]
    fn latest_end(&self) -> u64 {
        // AcqRel pairs with the swap in `supply`. If that came first, we see its gap. If it comes
        // later, we read the word before anyone could take from its block.
        self.end.fetch_add(0, AcqRel)
    }

    pub(crate) fn is_empty(&self) -> bool {
        // Relaxed: the answer is a snapshot, and no number depends on it.
        self.word.peek() >= self.end.load(Relaxed)
    }

    /// How many numbers are in hand. It may be off while a block is being supplied.
    pub(crate) fn len(&self) -> u64 {
        // Relaxed: the answer is a snapshot, and no number depends on it.
        let [gap_start, gap_end, end] =
            [&self.gap_start, &self.gap_end, &self.end].map(|bound| bound.load(Relaxed));
        match self.word.peek() {
            word if word <= gap_start => gap_start - word + end.saturating_sub(gap_end),
            word => end.saturating_sub(word),
        }
    }

    /// Whether more than half of the newest block is gone. For the supplying thread only.
    pub(crate) fn wants_block(&self) -> bool {
        // Relaxed: this thread wrote them. A stale word only puts the supply off.
        let (start, end) = (self.gap_end.load(Relaxed), self.end.load(Relaxed));
        self.is_empty() || self.word.peek() > start.midpoint(end)
    }

    /// Adds a block that lies above all earlier ones. For the supplying thread only, and only when
    /// [`wants_block`](Self::wants_block).
    pub(crate) fn supply(&self, block: Range<u64>) {
        // Relaxed: this thread wrote it.
        let old_end = self.end.load(Relaxed);
        // Release, both: see `gap`.
        self.gap_start.store(old_end, Release);
        self.gap_end.store(block.start, Release);
        // AcqRel: see `take` and `latest_end`.
        self.end.swap(block.end, AcqRel);
    }

    /// Says that no more blocks will come. For the supplying thread only.
    pub(crate) fn finish(&self) {
        // Release: see `has_ended`.
        self.ended.store(true, Release);
    }

    pub(crate) fn has_ended(&self) -> bool {
        // Acquire pairs with the Release in `finish`: who sees the end sees the last block too.
        self.ended.load(Acquire)
    }

    /// Gives up every number in hand. It must happen before or after each supply, as under a lock.
    pub(crate) fn discard(&self) {
        // Relaxed: only a supply changes it.
        self.word.skip_to(self.end.load(Relaxed));
    }
}
