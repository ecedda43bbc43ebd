//! Wall time, checked against the store's clock or the monotonic one.
//!
//! Uniqueness does not need this. It keeps a wrong clock from reserving the far future, which would
//! put a node id out of use until then.

use std::sync::Arc;
use std::time::Duration;

use super::time::Time;
use crate::error::Error;
use crate::process::unix_time;
use crate::store::record::Namespace;

/// A jump of this size is in doubt, however much skew is allowed. The minute is for one of exactly a day.
const LONGEST_STEP: Duration = Duration::from_secs(86_400 - 60);

/// How long a jump is in doubt, unless the window is shorter. Calls fail meanwhile if it was ahead.
const DOUBT: Duration = Duration::from_secs(7);

/// A reading of both clocks.
#[derive(Clone, Copy)]
pub(super) struct Moment {
    wall: Duration,
    monotonic: Duration,
}

#[derive(Clone)]
pub(super) struct LeaseClock {
    pub(super) time: Arc<dyn Time>,
    max_skew: Duration,
    window: Duration,
    /// The last reading that passed a check.
    trusted: Moment,
    /// The last that the store's clock agreed with, or else the first.
    agreed: Moment,
    /// When the wall clock was first seen to have jumped away from `trusted`.
    jumped_at: Option<Duration>,
}

impl LeaseClock {
    pub(super) fn new(time: Arc<dyn Time>, max_skew: Duration, window: Duration) -> Self {
        let trusted = Moment { wall: time.wall(), monotonic: time.monotonic() };
        Self { time, max_skew, window, trusted, agreed: trusted, jumped_at: None }
    }

    /// Both clocks, unchecked.
    pub(super) fn moment(&self) -> Moment {
        Moment { wall: self.time.wall(), monotonic: self.time.monotonic() }
    }

    /// The time that has passed since `then`, by the clock that says more.
    pub(super) fn since(&self, then: Moment) -> Duration {
        self.time.wall().saturating_sub(then.wall).max(self.elapsed(then))
    }

    /// The time that has passed since `then`, by the monotonic clock.
    pub(super) fn elapsed(&self, then: Moment) -> Duration {
        self.time.monotonic().saturating_sub(then.monotonic)
    }

    /// The time to reserve by. A clock that jumps after a [`check`](Self::check) does not move it.
    pub(super) fn now(&self) -> Duration {
        let now = self.moment();
        now.wall.min(self.expected_at(now))
    }

    /// Trusts the wall clock, however far it has jumped.
    pub(super) fn trust(&mut self) {
        self.agree_on(self.moment());
    }

    /// Whether the wall clock is farther from the monotonic one than a step that is followed at once.
    pub(super) fn has_jumped(&self) -> bool {
        self.has_jumped_by(self.moment())
    }

    pub(super) fn since_checked(&self) -> Duration {
        self.elapsed(self.trusted)
    }

    /// Compares the wall clock with the store's, or else with the monotonic clock. Too far from the
    /// store's is an error. A jump ahead that is not trusted yet is returned: renewals go on by the
    /// old time, and calls fail for as long as the wall clock is past their window.
    pub(super) fn check(&mut self, space: &Namespace) -> Result<Option<Error>, Error> {
        let before = self.time.wall();
        let Some(theirs) = space.now()? else { return Ok(self.check_against_monotonic()) };
        let (theirs, after) = (unix_time::of(theirs), self.moment());
        // The store read its clock at some moment between our two readings.
        let (ahead, behind) = (before.saturating_sub(theirs), theirs.saturating_sub(after.wall));
        if ahead.max(behind) > self.max_skew {
            // A jump that was followed during an outage may be the cause.
            self.trusted = self.agreed;
            return Err(Error::ClockSkew { offset: ahead.max(behind), ahead: behind.is_zero() });
        }
        // The clock may have jumped while the store was answering.
        let latest = theirs.saturating_add(self.max_skew);
        self.agree_on(Moment { wall: after.wall.min(latest), ..after });
        Ok(None)
    }

    /// A step that is longer than a window and the skew is followed once it has outlasted the doubt.
    /// Else a clock that was wrong for a moment would leave the word ahead, and stop IDs for as long.
    pub(super) fn check_against_monotonic(&mut self) -> Option<Error> {
        let now = self.moment();
        if self.has_jumped_by(now) {
            let jumped_at = *self.jumped_at.get_or_insert(now.monotonic);
            if now.monotonic.saturating_sub(jumped_at) < self.window.min(DOUBT) {
                let offset = now.wall.checked_sub(self.expected_at(now))?;
                return Some(Error::ClockSkew { offset, ahead: true });
            }
        }
        (self.trusted, self.jumped_at) = (now, None);
        None
    }

    fn agree_on(&mut self, moment: Moment) {
        (self.trusted, self.agreed, self.jumped_at) = (moment, moment, None);
    }

    fn has_jumped_by(&self, now: Moment) -> bool {
        now.wall.abs_diff(self.expected_at(now)) > self.window.max(self.max_skew).min(LONGEST_STEP)
    }

    fn expected_at(&self, now: Moment) -> Duration {
        self.trusted.wall.saturating_add(now.monotonic.saturating_sub(self.trusted.monotonic))
    }
}
