//! The hot path. **Start at [`Shard::next`]**: every call of every generator goes through it.
//!
//! A call asks the [`Timer`] for the present tick, and takes that tick's next slot from the [`Word`]
//! with one CAS. It is the same for the first call in a tick and for the thousandth. The **limit** is
//! the first tick that the shard may not use: the end of its lease, or of the layout's years. `close`
//! sets the limit to 0, and so does `fork` in the child of a lease's holder. A lease may also set a
//! **floor**, below which the shard uses no sequence number.
//!
//! # The races
//!
//! The limit and the word are two atomics, so a call looks at the limit on both sides of its CAS.
//!
//! - **A call against a lease that resumes.** The ticks between two windows are another holder's.
//!   [`grant`](Shard::grant) moves the word past them, and then raises the limit with `Release`. A
//!   caller loads the limit with `Acquire` *before* its CAS. If it sees the new limit, the move
//!   happens-before its CAS, which therefore takes nothing below the new window. This look also keeps
//!   a clock that has jumped past the lease from dragging the word along.
//! - **A call against closing.** [`shut`](Shard::shut) lowers the limit, and then reads the word with
//!   a `Release` read-modify-write. That and the caller's CAS change one atomic, so one of them is
//!   first. If the CAS is, the closer sees the slot and keeps its tick reserved. If the closer is, the
//!   `Acquire` CAS reads from it, so the caller sees the lowered limit *after* its CAS, and throws the
//!   slot away.
//!
//! A plain load of the word would do for the closer if all four operations were `SeqCst`. But loom
//! runs `SeqCst` loads and stores as if they were only `Acquire` and `Release`, and so cannot check
//! that form. It can check this one, and on x86-64 a caller's instructions are the same in both.

use std::mem::offset_of;
use std::ops::Range;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::clock::{Ruler, Source, Timer};
use super::hint::cold_path;
use super::word::{Scatter, Sequence, Want, Word};
use crate::sync::AtomicU64;

/// One generator's way to one word.
#[repr(C, align(128))]
pub(crate) struct Shard {
    pub(super) line: Line,
    limit: AtomicU64,
    /// The sequence number at which its ticks start. Relaxed throughout: the limit publishes it.
    floor: AtomicU64,
    scatter: Option<Scatter>,
    pub(crate) timer: Timer,
    pub(crate) node: u64,
}

/// A word, and what the layout says of its slots. Generators of one layout and node id share the word,
/// in any process, and so nothing else lies beside it.
#[repr(C)]
pub(crate) struct Line {
    pub(super) word: &'static Word,
    pub(super) sequence: Sequence,
    /// The node id and the shard's number, in their places in an ID.
    pub(super) fixed_bits: u64,
    /// What the next tick adds to an ID, and what the next sequence number does.
    pub(super) tick_step: u64,
    pub(super) step: u64,
    pub(super) ruler: Ruler,
}

// Past the generator's `View`, a call reads one pair of cache lines and the word.
const _: () = assert!(offset_of!(Shard, timer) + Timer::HOT_BYTES <= 128);

/// IDs that a caller has taken, all of one tick.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Run {
    pub(crate) first: u64,
    pub(crate) len: u64,
    pub(crate) step: u64,
    /// The first ID's number within the shard's part of the tick.
    pub(super) number: u64,
}

impl Shard {
    /// IDs of the present tick, or `None` if the call needs a policy, another shard or an error.
    #[inline(always)]
    pub(crate) fn next(&self, source: &Source, want: Want) -> Option<Run> {
        self.take(self.tick(source), want)
    }

    #[inline(always)]
    pub(crate) fn tick(&self, source: &Source) -> u64 {
        let line = &self.line;
        self.timer.tick(source, &line.ruler, move || {
            line.sequence.is_dense(line.word.peek(), self.floor())
        })
    }

    /// IDs of `tick`, unless the word has passed it, too few are left, or the limit forbids it. Any
    /// tick is safe to ask for.
    #[inline(always)]
    pub(crate) fn take(&self, tick: u64, want: Want) -> Option<Run> {
        self.take_scattered(tick, want, |word, floor| {
            let Some(scatter) = self.scatter else { return 0 };
            cold_path();
            scatter(self.line.sequence, tick, word, floor)
        })
    }

    /// As [`take`](Self::take), for a caller that knows the [`Scatter`] and so can inline it.
    #[inline(always)]
    pub(crate) fn take_scattered(
        &self,
        tick: u64,
        want: Want,
        scatter: impl Fn(u64, u64) -> u64,
    ) -> Option<Run> {
        let (line, sequence) = (&self.line, self.line.sequence);
        if tick >= self.limit() {
            return None;
        }
        let floor = self.floor();
        let slots = line.word.take(|word| {
            sequence.slots_in(tick, word, want, floor, |floor| scatter(word, floor))
        })?;
        if tick >= self.limit() {
            return None;
        }
        // Tick and sequence number go to fields of their own, so neither can spill into another.
        let number = slots.start - sequence.first_slot(tick);
        let first = tick * line.tick_step + line.fixed_bits + number * line.step;
        Some(Run { first, len: slots.end - slots.start, step: line.step, number })
    }

    #[inline(always)]
    pub(crate) fn limit(&self) -> u64 {
        // Acquire pairs with the Release in `grant` and in `shut`.
        self.limit.load(Acquire)
    }

    #[inline(always)]
    pub(super) fn floor(&self) -> u64 {
        self.floor.load(Relaxed)
    }

    /// One past the last tick that the word has handed out slots of, to any generator.
    #[inline]
    pub(crate) fn ticks_used(&self) -> u64 {
        self.line.sequence.ticks_used(self.line.word.peek())
    }
}

/// What the shard's [`Node`](super::Node) does to it.
impl Shard {
    /// A shard that may use no tick yet.
    pub(super) fn new(line: Line, timer: Timer, scatter: Option<Scatter>, node: u64) -> Self {
        Self { line, limit: AtomicU64::new(0), floor: AtomicU64::new(0), scatter, timer, node }
    }

    pub(super) fn set_floor(&self, floor: u64) {
        self.floor.store(floor, Relaxed);
    }

    /// Gives up every tick before `window`, and allows those within it.
    pub(super) fn grant(&self, window: Range<u64>) {
        self.line.word.skip_to(self.line.sequence.first_slot(window.start));
        // Release: see the races above.
        self.limit.fetch_max(window.end, Release);
    }

    /// Shuts callers out. No call returns an ID of the tick that this returns, or of a later one.
    pub(super) fn shut(&self) -> u64 {
        // Release: a caller that is refused then sees whether the whole engine was closed.
        let limit = self.limit.swap(0, Release);
        // Ticks past the limit were used by another generator on this word.
        self.line.sequence.ticks_used(self.line.word.publish()).min(limit)
    }
}
