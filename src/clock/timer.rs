//! A clock set to a layout's ticks: the wall clock, and a counter that says when to read it again.

use std::time::Duration;

use super::ticker::{Beat, Ticker};
use super::tsc::Tsc;
use super::{Clock, Pace, Wall};
use crate::error::Error;
use crate::layout::Layout;

/// The longest that a reading is trusted, so that a step of the wall clock shows in long ticks too.
const LONGEST: Duration = Duration::from_millis(50);

/// A plain tag is quicker to test than one that the compiler packs into a field.
#[repr(u8)]
pub(crate) enum Counter {
    Ticker(Ticker),
    Tsc(Tsc),
    /// The wall clock itself, in nanoseconds.
    Wall,
}

pub(crate) struct Timer {
    pub(crate) wall: Wall,
    counter: Counter,
    /// The most counts that an anchor can lie ahead. A counter farther behind it has gone back.
    span: u64,
}

impl Timer {
    pub(crate) fn start(clock: Clock, layout: Layout) -> Result<Self, Error> {
        let wall = clock.wall.clone();
        let counter = match clock.pace {
            Pace::Tsc => Counter::Tsc(Tsc::calibrated()?),
            Pace::Ticker => Counter::Ticker(Ticker::start(move || lasts(&layout, wall.now()))?),
            Pace::EveryCall => Counter::Wall,
        };
        Ok(Self::new(clock.wall, counter, &layout))
    }

    pub(crate) fn new(wall: Wall, counter: Counter, layout: &Layout) -> Self {
        let longest = layout.tick().min(LONGEST);
        let span = match &counter {
            Counter::Tsc(tsc) => tsc.counts(longest),
            Counter::Ticker(_) => 1,
            Counter::Wall => longest.as_nanos() as u64,
        };
        Self { wall, counter, span }
    }

    /// The coarse clock's beat, if that is the counter.
    pub(crate) fn beat(&self) -> Option<&Beat> {
        if let Counter::Ticker(ticker) = &self.counter { Some(ticker.beat()) } else { None }
    }

    /// Whether the reading that left `anchor` still holds. This is all the hot path asks.
    #[inline]
    pub(crate) fn is_fresh(&self, anchor: u64) -> bool {
        if let Counter::Ticker(ticker) = &self.counter {
            return ticker.beat().is(anchor);
        }
        anchor.wrapping_sub(self.count()) < self.span
    }

    /// Marks the counter before the wall clock is read. In that order, a pause in between makes the
    /// anchor expire early and never late.
    pub(crate) fn mark(&self) -> u64 {
        match &self.counter {
            Counter::Tsc(tsc) => tsc.read(),
            Counter::Ticker(ticker) => ticker.set_alarm(),
            Counter::Wall => 0,
        }
    }

    /// The last count at which the reading `now`, taken after `mark`, still holds.
    pub(crate) fn anchor(&self, mark: u64, now: Duration, layout: &Layout) -> u64 {
        let lasts = lasts(layout, now);
        let expiry = match &self.counter {
            Counter::Ticker(_) => return mark,
            // A counter that stands still can measure nothing: the anchor has expired already.
            Counter::Tsc(tsc) if tsc.read() == mark => mark,
            Counter::Tsc(tsc) => mark.wrapping_add(tsc.counts(lasts)),
            Counter::Wall => now.saturating_add(lasts).as_nanos() as u64,
        };
        expiry.wrapping_sub(1)
    }

    #[inline]
    fn count(&self) -> u64 {
        if let Counter::Tsc(tsc) = &self.counter { tsc.read() } else { self.wall_count() }
    }

    /// Counts wrap, so the low 64 bits are enough.
    #[inline(never)]
    fn wall_count(&self) -> u64 {
        self.wall.now().as_nanos() as u64
    }
}

/// How long the reading `now` may be trusted.
fn lasts(layout: &Layout, now: Duration) -> Duration {
    layout.until_next_tick(now).min(LONGEST)
}
