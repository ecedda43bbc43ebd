//! The gaps between single calls.

use std::hint::black_box;
use std::time::{Duration, SystemTime};
use std::{fmt, thread};

use serde::{Deserialize, Serialize};

use crate::counter::{self, Frequency};

/// Going to sleep and waking take microseconds, so a shorter gap cannot be slept.
const SHORTEST_SLEEP: Duration = Duration::from_micros(50);

/// The memory that a thread at work goes through: more than a core's own caches hold.
const WORKING_SET: usize = 4 << 20;
/// One pass through that takes up to some tenths of a millisecond.
const SHORTEST_WORK: Duration = Duration::from_millis(1);

/// What the thread does between two calls.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, clap::ValueEnum)]
pub enum Between {
    /// It spins on the cycle counter
    Busy,
    /// It sleeps
    Asleep,
    /// It goes through 4 MB of memory and reads the wall clock, as a service would
    Work,
}

impl Between {
    /// Its name in the protocol.
    pub fn word(self) -> &'static str {
        match self {
            Self::Busy => "busy",
            Self::Asleep => "asleep",
            Self::Work => "work",
        }
    }

    /// The shortest gap that can be spent so.
    pub fn shortest(self) -> Gap {
        Gap(match self {
            Self::Busy => Duration::ZERO,
            Self::Asleep => SHORTEST_SLEEP,
            Self::Work => SHORTEST_WORK,
        })
    }
}

impl fmt::Display for Between {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::Work { "at work" } else { self.word() })
    }
}

/// The time from the end of one call to the start of the next.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Gap(pub Duration);

impl Gap {
    pub const fn micros(micros: u64) -> Self {
        Self(Duration::from_micros(micros))
    }

    /// How many gaps it takes to fill `time`.
    pub fn count_in(self, time: Duration) -> usize {
        time.as_nanos().div_ceil(self.0.as_nanos()) as usize
    }
}

impl fmt::Display for Gap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.as_nanos() as f64 {
            nanos @ ..1e5 => write!(f, "{} µs", nanos / 1e3),
            nanos => write!(f, "{} ms", nanos / 1e6),
        }
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Pace {
    pub gap: Gap,
    pub between: Between,
}

/// One round of single calls.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Schedule {
    pub pace: Pace,
    /// How many calls come first, at the same pace, and do not count.
    pub warm_up: usize,
    pub calls: usize,
    pub counter: Frequency,
}

/// Waits out one gap after another. Each is up to a tenth longer or shorter at random, since calls
/// exactly 2 ms apart would all meet the same moment of a tick, and of the kernel's timer.
pub struct Gaps {
    pace: Pace,
    counter: Frequency,
    random: fastrand::Rng,
    memory: Vec<u8>,
}

impl Gaps {
    pub fn new(pace: Pace, counter: Frequency) -> Self {
        let memory = vec![1; if pace.between == Between::Work { WORKING_SET } else { 0 }];
        Self { pace, counter, random: fastrand::Rng::new(), memory }
    }

    /// Waits for one gap after the count `since`. Only work reads a clock that a generator might use.
    #[inline]
    pub fn wait(&mut self, since: u64) {
        let mean = self.pace.gap.0.as_nanos() as u64;
        let nanos = self.random.u64(mean - mean / 10..=mean + mean / 10);
        match self.pace.between {
            Between::Asleep => thread::sleep(Duration::from_nanos(nanos)),
            Between::Busy => {
                // There is no `pause` here, since a hypervisor takes that as leave to run another.
                let due = since + self.counter.counts(nanos);
                while counter::read() < due {}
            }
            Between::Work => {
                let due = since + self.counter.counts(nanos);
                while counter::read() < due {
                    let lines = black_box(&mut self.memory).iter_mut().step_by(64);
                    lines.for_each(|byte| *byte = byte.wrapping_add(1));
                    black_box(SystemTime::now());
                }
            }
        }
    }
}
