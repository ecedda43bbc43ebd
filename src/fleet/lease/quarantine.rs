//! The quarantine: a wait that stands in for the store's memory.
//!
//! # The argument
//!
//! Say that no clock ever reads more than `max_skew` less than any clock has read before, and that
//! no window reaches farther than `reach` past its holder's clock. The store may lose any writes.
//! [`quarantine_length`](super::quarantine_length) is how a claimer learns the longest `reach`.
//!
//! A claimer uses no tick until it has held its record, **unbroken**, for `reach + 2 × max_skew`:
//! every renewal in that time found the record as it was left, and the last one was sent after the
//! time was up. Another holder's write would have needed that record gone, and a lost write stays
//! lost, so no other holder had a write acknowledged meanwhile. Two things follow.
//!
//! 1. Every other holder's window ends within `reach + max_skew` of the claim, which is before the
//!    claimer's first tick.
//! 2. When another holder next has a write acknowledged, its own clock is past its window's end. A
//!    holder whose window has run out counts as a new claimer, and serves a quarantine of its own.
//!
//! # What defeats it
//!
//! A store that takes turns between two copies, so that each holder always finds its own last write.
//! No protocol can tell that from two stores. A lost write that comes back later than a window, as
//! when a dropped table is restored from last night's backup, does no harm.

use std::time::Duration;

use crate::value::layout::Layout;

/// Where a term stands with its quarantine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Quarantine {
    /// It starts with the next write that is acknowledged.
    Due,
    /// It has run since this time.
    Running(Duration),
    /// It is over, or there is none. The term may use the ticks from this one on.
    Served(u64),
}

/// One write that the store has acknowledged.
#[derive(Clone, Copy)]
pub(super) struct Acknowledged {
    /// The wall clock before it was sent, and after the answer came.
    pub(super) sent_at: Duration,
    pub(super) answered_at: Duration,
}

/// How long a quarantine lasts. A window is rounded up to whole ticks, and has one more.
pub(super) fn length(layout: &Layout, window: Duration, max_skew: Duration) -> Duration {
    (window + 2 * layout.tick()).saturating_add(max_skew.saturating_mul(2))
}

impl Quarantine {
    /// What follows `write`, for a term whose window ended at the tick `until` before it.
    pub(super) fn after(
        self,
        write: Acknowledged,
        until: u64,
        length: Duration,
        layout: &Layout,
    ) -> Self {
        let ran_out = layout.ticks_begun(write.answered_at) > until;
        match self {
            Self::Running(start) if !ran_out && write.sent_at >= start.saturating_add(length) => {
                Self::Served(layout.ticks_begun(start + length).saturating_sub(1))
            }
            // Starting afresh is always sound, and is sooner if the clock has gone back.
            Self::Running(start) if !ran_out => Self::Running(start.min(write.answered_at)),
            Self::Served(first_tick) if !ran_out => Self::Served(first_tick),
            _ => Self::Running(write.answered_at),
        }
    }

    /// What follows finding the record other than it was left.
    pub(super) fn after_a_break(self) -> Self {
        if let Self::Running(_) = self { Self::Due } else { self }
    }
}
