//! The time that a lease goes by: the wall clock, as far as something else bears it out.
//!
//! Uniqueness does not need this. It keeps a wrong clock from reserving the far future, which would
//! put a node id out of use until then.

use std::time::{Duration, Instant};

use crate::engine::clock::{ManualClock, Wall};
use crate::error::Error;
use crate::process::unix_time;
use crate::store::record::Namespace;
use crate::sync;

/// A smaller step is followed at once, as NTP's and a night's suspend should be. The minute is for
/// a step of exactly one day.
const JUMP: Duration = Duration::from_secs(86_400 - 60);

/// A reading of the wall clock, and one of the monotonic clock.
#[derive(Clone, Copy)]
pub(super) struct Moment {
    pub(super) wall: Duration,
    steady: Duration,
}

#[derive(Clone)]
pub(super) struct LeaseClock {
    pub(super) wall: Wall,
    started: Instant,
    /// The simulation's stand-in for the monotonic clock.
    simulated: Option<ManualClock>,
    max_skew: Duration,
    window: Duration,
    /// The last reading that was believed.
    believed: Moment,
    /// When the wall clock was first seen to have jumped away from that.
    jumped_at: Option<Duration>,
}

impl LeaseClock {
    pub(super) fn new(
        wall: Wall,
        simulated: Option<ManualClock>,
        max_skew: Duration,
        window: Duration,
    ) -> Self {
        let believed = Moment { wall: wall.now(), steady: Duration::ZERO };
        Self {
            wall,
            started: Instant::now(),
            simulated,
            max_skew,
            window,
            believed,
            jumped_at: None,
        }
    }

    pub(super) fn is_manual(&self) -> bool {
        self.wall.is_manual()
    }

    pub(super) fn is_simulated(&self) -> bool {
        self.simulated.is_some()
    }

    /// The monotonic clock.
    pub(super) fn steady(&self) -> Duration {
        self.simulated.as_ref().map_or_else(|| self.started.elapsed(), ManualClock::since_unix)
    }

    /// Both clocks as they are, unchecked.
    pub(super) fn moment(&self) -> Moment {
        Moment { wall: self.wall.now(), steady: self.steady() }
    }

    /// The time that has passed since `then`, by the clock that says less and the one that says more.
    pub(super) fn since(&self, then: Moment) -> (Duration, Duration) {
        let now = self.moment();
        let (wall, steady) =
            (now.wall.saturating_sub(then.wall), now.steady.saturating_sub(then.steady));
        (wall.min(steady), wall.max(steady))
    }

    /// The time to reserve by. A clock that jumps after a [`check`](Self::check) does not move it.
    pub(super) fn now(&self) -> Duration {
        let now = self.moment();
        now.wall.min(self.expected_at(now))
    }

    /// Takes the wall clock's word, however far it has jumped.
    pub(super) fn believe(&mut self) {
        (self.believed, self.jumped_at) = (self.moment(), None);
    }

    /// How long ago the time was last believed.
    pub(super) fn since_checked(&self) -> Duration {
        self.steady().saturating_sub(self.believed.steady)
    }

    /// Holds the wall clock against the store's, or else against the monotonic clock. Too far from
    /// the store's is an error. A jump ahead that is not believed yet is returned: renewals go on
    /// by the old time, and calls fail for as long as the wall clock is past their window.
    pub(super) fn check(&mut self, space: &Namespace) -> Result<Option<Error>, Error> {
        let before = self.wall.now();
        let Some(theirs) = space.now()? else { return Ok(self.check_against_monotonic()) };
        let (theirs, after) = (unix_time::of(theirs), self.moment());
        // The store read its clock at some moment between our two readings.
        let (ahead, behind) = (before.saturating_sub(theirs), theirs.saturating_sub(after.wall));
        if ahead.max(behind) > self.max_skew {
            return Err(Error::ClockSkew { offset: ahead.max(behind), ahead: behind.is_zero() });
        }
        // The clock may have jumped while the store was answering.
        let latest = theirs.saturating_add(self.max_skew);
        self.believed = Moment { wall: after.wall.min(latest), ..after };
        Ok(None)
    }

    fn check_against_monotonic(&mut self) -> Option<Error> {
        let now = self.moment();
        let (offset, ahead) =
            (now.wall.abs_diff(self.expected_at(now)), now.wall > self.expected_at(now));
        if offset >= JUMP && !self.is_manual() {
            let jumped_at = *self.jumped_at.get_or_insert(now.steady);
            if now.steady.saturating_sub(jumped_at) < self.window {
                return ahead.then_some(Error::ClockSkew { offset, ahead });
            }
        }
        (self.believed, self.jumped_at) = (now, None);
        None
    }

    fn expected_at(&self, now: Moment) -> Duration {
        self.believed.wall.saturating_add(now.steady.saturating_sub(self.believed.steady))
    }

    /// Lets the wall clock move on by `time`: a manual clock is advanced, and any other slept on.
    pub(super) fn wait(&self, time: Duration) {
        if !self.wall.advance_if_manual(time) {
            sync::sleep(time);
        }
    }

    /// Gives other processes `time` to get out of the way.
    pub(super) fn stand_back(&self, time: Duration) {
        if self.simulated.is_none() {
            sync::sleep(time);
        }
    }
}
