//! The CPU's time-stamp counter, through quanta.
//!
//! quanta calibrates once, knows nothing of wall time and does not count a suspend. None of that
//! matters here, since the counter only measures out what is left of one tick.

use std::time::Duration;

use crate::error::Error;
use crate::fork;

pub(crate) struct Tsc {
    clock: quanta::Clock,
    /// Counts in a nanosecond, times 2³².
    rate: u128,
}

impl Tsc {
    /// The first call in a process calibrates, which takes about 1 ms and at most 200 ms.
    pub(crate) fn calibrated() -> Result<Self, Error> {
        // quanta calibrates inside a `OnceLock`; a child forked meanwhile would wait on it for ever.
        let _no_fork = fork::hold()?;
        Ok(Self::new(quanta::Clock::new()))
    }

    pub(crate) fn new(clock: quanta::Clock) -> Self {
        let rate = (1 << 64) / u128::from(clock.delta_as_nanos(0, 1 << 32).max(1));
        Self { clock, rate }
    }

    #[inline]
    pub(crate) fn read(&self) -> u64 {
        self.clock.raw()
    }

    /// The counts that surely pass within `time`: short by 1/1024, which covers quanta's error and
    /// the 500 ppm by which NTP may slew the wall clock.
    pub(crate) fn counts(&self, time: Duration) -> u64 {
        let counts = ((time.as_nanos() * self.rate) >> 32) as u64;
        counts - counts / 1024
    }
}
