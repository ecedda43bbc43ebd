//! Where time comes from: the [`Clock`] that a user picks, and the [`Timer`] that a call asks.

mod manual;
mod scale;
mod source;
mod timer;

use std::fmt;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

pub use manual::ManualClock;
pub(crate) use scale::{LONGEST, Pace, Ruler};
pub(crate) use source::Source;
pub(crate) use timer::Timer;

use crate::process::unix_time;
use crate::{os, sync};

/// A generator's source of time.
///
/// Generators on the system's clock share their state across the machine. Those on a
/// [`custom`](Self::custom) one share it within the process, and those on a [`ManualClock`] not at all.
/// [The guide](crate::guide::generating#clocks) compares them.
#[derive(Clone)]
pub struct Clock {
    wall: Wall,
    kind: Kind,
}

/// For how long a reading of the wall clock is trusted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Tsc,
    Anchored,
    Coarse,
    WallAlone,
}

impl Clock {
    /// The default: the CPU's time-stamp counter on every call, and the wall clock once a tick.
    ///
    /// It needs no thread and cannot drift. A step of the wall clock shows within a tick or 50 ms,
    /// whichever is shorter. Without an invariant counter it uses the OS's monotonic clock.
    pub fn tsc() -> Self {
        Self { wall: Wall::System, kind: Kind::Tsc }
    }

    /// As [`tsc`](Self::tsc), but a reading of the wall clock is trusted for 400 ticks or a second,
    /// whichever is shorter. It needs no thread, and is the fastest clock at one ID a request.
    ///
    /// An ID's time is under a tick behind a steady wall clock, and never ahead. But a step, a fast slew
    /// or a resumed snapshot shows only when the trust ends: [the guide](crate::guide::generating#clocks) says more.
    ///
    /// ```
    /// use rimeid::{Clock, Generator};
    ///
    /// let ids = Generator::builder().node(7).clock(Clock::anchored()).build()?;
    /// assert!(ids.next_id()? < ids.next_id()?);
    /// # Ok::<(), rimeid::Error>(())
    /// ```
    pub fn anchored() -> Self {
        Self { wall: Wall::System, kind: Kind::Anchored }
    }

    /// As [`tsc`](Self::tsc), but while calls are dense a background thread watches the counter, so
    /// that a call reads no clock at all.
    ///
    /// The thread takes over after a tick of 256 IDs or more, and parks when they stop. Sparser
    /// calls never wake it. While it is late, IDs keep the old tick until its sequence is used up.
    pub fn coarse() -> Self {
        Self { wall: Wall::System, kind: Kind::Coarse }
    }

    /// `SystemTime::now` on every call.
    pub fn system() -> Self {
        Self { wall: Wall::System, kind: Kind::WallAlone }
    }

    /// Your own wall clock, read on every call. It may jump either way. `try_next_id` is as
    /// lock-free as `now` is, and waits are slept in real time; for tests use a [`ManualClock`].
    /// Its times may be any, so it stays apart from the system's: give it a node id of its own.
    ///
    /// On `wasm32-unknown-unknown` this is how the host's clock comes in, and a wait spins on it.
    ///
    /// ```
    /// use std::time::{Duration, UNIX_EPOCH};
    /// use rimeid::{Clock, Generator};
    ///
    /// # fn date_now() -> f64 { 1_800_000_000_000.0 }
    /// let clock = Clock::custom(|| UNIX_EPOCH + Duration::from_millis(date_now() as u64));
    /// let ids = Generator::builder().node(7).clock(clock).build()?;
    /// assert_eq!(ids.next_id()?.unix_ms(), date_now() as u64);
    /// # Ok::<(), rimeid::Error>(())
    /// ```
    pub fn custom(now: impl Fn() -> SystemTime + Send + Sync + 'static) -> Self {
        Self { wall: Wall::Custom(Arc::new(now)), kind: Kind::WallAlone }
    }
}

impl Default for Clock {
    fn default() -> Self {
        Self::tsc()
    }
}

impl From<ManualClock> for Clock {
    fn from(clock: ManualClock) -> Self {
        Self { wall: Wall::Manual(clock), kind: Kind::WallAlone }
    }
}

impl From<&ManualClock> for Clock {
    fn from(clock: &ManualClock) -> Self {
        clock.clone().into()
    }
}

impl fmt::Debug for Clock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match (&self.wall, self.kind) {
            (Wall::Manual(_), _) => "Clock::manual",
            (Wall::Custom(_), _) => "Clock::custom",
            (Wall::System, Kind::Tsc) => "Clock::tsc",
            (Wall::System, Kind::Anchored) => "Clock::anchored",
            (Wall::System, Kind::Coarse) => "Clock::coarse",
            (Wall::System, Kind::WallAlone) => "Clock::system",
        })
    }
}

/// A wall clock.
#[derive(Clone)]
pub(crate) enum Wall {
    System,
    Manual(ManualClock),
    Custom(Arc<dyn Fn() -> SystemTime + Send + Sync>),
}

impl Wall {
    /// The time since the Unix epoch.
    pub(crate) fn now(&self) -> Duration {
        match self {
            Self::System => os::wall_time(),
            Self::Manual(clock) => clock.since_unix(),
            Self::Custom(now) => unix_time::of(now()),
        }
    }

    /// Lets `time` pass in real time. With `spin` it keeps the core, and so does not overshoot.
    pub(crate) fn wait(&self, time: Duration, spin: bool) {
        if os::IS_BARE {
            // Some hosts stop their clock while a program runs, so the readings are counted too.
            let start = self.now();
            (0..time.as_nanos() / 16).find(|_| self.now().abs_diff(start) >= time);
        } else if spin {
            sync::spin(time);
        } else {
            sync::sleep(time);
        }
    }

    /// Advances a manual clock by `time`. For any other it returns `false`: the caller must sleep.
    pub(crate) fn advance_if_manual(&self, time: Duration) -> bool {
        if let Self::Manual(clock) = self {
            clock.advance(time);
        }
        matches!(self, Self::Manual(_))
    }
}
