//! The one way by which time reaches a lease.

use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::engine::clock::{ManualClock, Wall};
use crate::{os, sync};

/// The clocks that a lease reads, and how it waits.
pub(crate) trait Time: Send + Sync {
    /// The time since the Unix epoch.
    fn wall(&self) -> Duration;

    /// The time since some fixed moment, which no step of the wall clock changes. It counts
    /// the time for which the machine was suspended, so that waking up is no step.
    fn monotonic(&self) -> Duration;

    /// Lets the wall clock move on by `time`.
    fn wait(&self, time: Duration);

    /// Gives other processes, or the store, `time` to get on.
    fn back_off(&self, time: Duration);

    /// Whether other processes go on during a [`wait`](Self::wait), so that it shows who is alive.
    fn is_shared(&self) -> bool;
}

/// The time of a generator on this wall clock.
pub(crate) fn of(wall: Wall) -> Arc<dyn Time> {
    match wall {
        Wall::Manual(wall) => Arc::new(ManualTime { wall, start: Instant::now() }),
        wall => Arc::new(RealTime(wall)),
    }
}

struct RealTime(Wall);

impl Time for RealTime {
    fn wall(&self) -> Duration {
        self.0.now()
    }

    fn monotonic(&self) -> Duration {
        os::uptime()
    }

    fn wait(&self, time: Duration) {
        sync::sleep(time);
    }

    fn back_off(&self, time: Duration) {
        sync::sleep(time);
    }

    fn is_shared(&self) -> bool {
        true
    }
}

/// A test's time, in which a wait takes no real time.
struct ManualTime {
    wall: ManualClock,
    start: Instant,
}

impl Time for ManualTime {
    fn wall(&self) -> Duration {
        self.wall.since_unix()
    }

    /// Moving the clock is no jump, and renewals go on in real time while it stands still.
    fn monotonic(&self) -> Duration {
        self.wall.since_unix() + self.start.elapsed()
    }

    fn wait(&self, time: Duration) {
        self.wall.advance(time);
    }

    fn back_off(&self, _: Duration) {}

    fn is_shared(&self) -> bool {
        false
    }
}
