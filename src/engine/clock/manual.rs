//! A clock for tests.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, SystemTime};

use crate::process::unix_time;
use crate::sync::AtomicU64;

/// A clock that moves only when told to. Clones share one time, from 1970 to 2554.
///
/// A call that would wait moves the clock forward and goes on, so a test never sleeps or hangs. A
/// generator on a manual clock stands alone: it shares no state with others of its node id, and so
/// gives the same IDs in every run.
///
/// ```
/// use std::time::Duration;
/// use rimeid::{Error, Generator, ManualClock};
///
/// let clock = ManualClock::from_unix_ms(1_800_000_000_000);
/// let ids = Generator::builder().node(1).clock(&clock).build()?;
/// assert_eq!(ids.next_id()?.unix_ms(), 1_800_000_000_000);
///
/// clock.rewind(Duration::from_secs(60));
/// assert!(matches!(ids.next_id(), Err(Error::ClockBehind { .. })));
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone)]
pub struct ManualClock {
    nanos: Arc<AtomicU64>,
}

impl ManualClock {
    /// A clock that stands at `time`.
    pub fn new(time: impl Into<SystemTime>) -> Self {
        Self { nanos: Arc::new(AtomicU64::new(unix_time::nanos(unix_time::of(time.into())))) }
    }

    /// A clock that stands at a time in Unix milliseconds.
    pub fn from_unix_ms(unix_ms: u64) -> Self {
        Self::new(unix_time::to_system(Duration::from_millis(unix_ms)))
    }

    /// The time it shows.
    pub fn now(&self) -> SystemTime {
        unix_time::to_system(self.since_unix())
    }

    /// Sets it to `time`, forward or back.
    pub fn set(&self, time: impl Into<SystemTime>) {
        let nanos = unix_time::nanos(unix_time::of(time.into()));
        self.change(|_| nanos);
    }

    /// Moves it forward.
    pub fn advance(&self, by: Duration) {
        self.change(|nanos| nanos.saturating_add(unix_time::nanos(by)));
    }

    /// Moves it back.
    pub fn rewind(&self, by: Duration) {
        self.change(|nanos| nanos.saturating_sub(unix_time::nanos(by)));
    }

    pub(crate) fn since_unix(&self) -> Duration {
        // Relaxed, but a read-modify-write: that sees the latest value, as a real clock would.
        Duration::from_nanos(self.nanos.fetch_add(0, Relaxed))
    }

    fn change(&self, to: impl Fn(u64) -> u64) {
        // Relaxed: the time publishes no other memory.
        let _ = self.nanos.fetch_update(Relaxed, Relaxed, |nanos| Some(to(nanos)));
    }
}

impl fmt::Debug for ManualClock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ManualClock").field(&self.since_unix()).finish()
    }
}
