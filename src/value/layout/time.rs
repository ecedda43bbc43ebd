//! Ticks to time and back. Inside the crate, a point in time is a `Duration` since the Unix epoch.

use core::time::Duration;

use super::timescale::Timescale;
use super::{Layout, LayoutError};

impl Layout {
    /// The length of one tick.
    pub const fn tick(&self) -> Duration {
        self.tick
    }

    /// The start of tick 0, in Unix milliseconds.
    pub const fn epoch_ms(&self) -> u64 {
        self.epoch_ms
    }

    /// The moment the time field runs out, in Unix milliseconds.
    pub const fn end_ms(&self) -> u64 {
        self.tick_start(self.tick_count()).as_millis() as u64
    }

    /// This layout with another epoch.
    ///
    /// # Errors
    ///
    /// If the epoch looks like seconds, or the time field would run too far.
    pub const fn with_epoch_ms(self, epoch_ms: u64) -> Result<Self, LayoutError> {
        Self { epoch_ms, ..self }.check_time()
    }

    /// This layout with another tick length.
    ///
    /// # Errors
    ///
    /// If the tick is zero, or the time field would run too far.
    pub const fn with_tick(self, tick: Duration) -> Result<Self, LayoutError> {
        Self { tick, ..self }.check_time()
    }

    pub(super) const fn check_time(self) -> Result<Self, LayoutError> {
        if self.tick.is_zero() {
            return Err(LayoutError::BadTick);
        }
        if matches!(self.epoch_ms, 100_000_000..10_000_000_000) {
            return Err(LayoutError::EpochInSeconds { epoch: self.epoch_ms });
        }
        if self.tick.as_nanos() > u64::MAX as u128
            || self.epoch_ms as u128 + self.nanos_in(self.tick_count()) / 1_000_000
                > i64::MAX as u128
        {
            return Err(LayoutError::TooLong);
        }
        Ok(self)
    }

    pub(crate) const fn tick_count(&self) -> u64 {
        self.time_field().max() + 1
    }

    #[inline]
    pub(super) const fn nanos_in(&self, ticks: u64) -> u128 {
        ticks as u128 * self.tick.as_nanos()
    }

    /// When `tick` begins. A tick past the layout's end counts as the end.
    pub(crate) const fn tick_start(&self, tick: u64) -> Duration {
        self.timescale().tick_start(if tick < self.tick_count() { tick } else { self.tick_count() })
    }

    #[inline]
    pub(crate) const fn timescale(&self) -> Timescale {
        Timescale::new(self.epoch_ms, self.tick)
    }
}

#[cfg(feature = "std")]
mod with_std {
    use std::ops::Range;
    use std::time::{Duration, SystemTime};

    use super::Layout;
    use crate::process::unix_time;
    use crate::value::error::ValueError;

    impl Layout {
        /// The tick that holds `time`.
        ///
        /// # Errors
        ///
        /// If `time` is before the epoch or after the time field's end.
        pub fn tick_at(&self, time: impl Into<SystemTime>) -> Result<u64, ValueError> {
            let begun = unix_time::checked(time.into()).map_or(0, |time| self.ticks_begun(time));
            match begun.checked_sub(1) {
                Some(tick) if tick < self.tick_count() => Ok(tick),
                _ => Err(ValueError::TimeOutsideLayout),
            }
        }

        /// The half-open range of the IDs whose time lies in `times`, clamped to the layout. See
        /// [`Id::range`](crate::Id::range).
        ///
        /// # Errors
        ///
        /// If the range ends before it starts, or the layout is not
        /// [ordered by time](Self::is_time_ordered).
        pub fn range(&self, times: Range<impl Into<SystemTime>>) -> Result<Range<u64>, ValueError> {
            let ticks = self.tick_range(times.start.into()..times.end.into())?;
            Ok(self.first_id(ticks.start)?..self.first_id(ticks.end)?)
        }

        /// The bound below which no new ID can still appear in a table. See
        /// [`Id::settled`](crate::Id::settled).
        ///
        /// # Errors
        ///
        /// If the layout is not [ordered by time](Self::is_time_ordered).
        pub fn settled(
            &self,
            now: impl Into<SystemTime>,
            clock_lag: Duration,
            commit_lag: Duration,
        ) -> Result<u64, ValueError> {
            let lag = clock_lag.saturating_add(commit_lag);
            let oldest = unix_time::of(now.into()).saturating_sub(lag);
            self.first_id(self.ticks_begun(oldest).saturating_sub(1))
        }

        /// The ticks that begin within `times`.
        pub(crate) fn tick_range(
            &self,
            times: Range<SystemTime>,
        ) -> Result<Range<u64>, ValueError> {
            if times.end < times.start {
                return Err(ValueError::BackwardRange);
            }
            let begun_before = |time| {
                let before = unix_time::of(time).checked_sub(Duration::from_nanos(1));
                before.map_or(0, |before| self.ticks_begun(before))
            };
            Ok(begun_before(times.start)..begun_before(times.end))
        }

        /// The lowest ID of `tick`, or the highest ID of all if the layout ends before it.
        fn first_id(&self, tick: u64) -> Result<u64, ValueError> {
            if !self.is_time_ordered() {
                return Err(ValueError::NotTimeOrdered);
            }
            Ok(self.encode(tick, 0, 0).unwrap_or(u64::MAX >> (u64::BITS - self.bits())))
        }

        /// How many ticks have begun by `time`: 0 before the epoch, else the present tick plus one.
        pub(crate) fn ticks_begun(&self, time: Duration) -> u64 {
            self.timescale().read(time).ticks_begun
        }

        /// How long after `time` the next tick begins.
        pub(crate) fn until_next_tick(&self, time: Duration) -> Duration {
            match self.timescale().read(time) {
                before if before.ticks_begun == 0 => self.tick_start(0) - time,
                reading => Duration::from_nanos(reading.nanos_left),
            }
        }
    }
}
