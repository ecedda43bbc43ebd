//! What the harness asks of a generator.

use std::path::PathBuf;
use std::time::Duration;

use crate::drive::Drive;

/// A generator that threads can draw on.
pub trait Contender: Sync + 'static {
    /// Its IDs: `u64` or `u128`.
    type Id: Number;

    /// What one thread calls for each ID. It waits as the generator would have its users wait, and
    /// gives `None` for an error. Threads are numbered from 0.
    fn caller(&self, thread: u16) -> impl FnMut() -> Option<Self::Id>;

    /// What one thread calls to fill a buffer. Only a batch call has a reason to replace it.
    fn filler(&self, thread: u16) -> impl FnMut(&mut [Self::Id]) -> Option<()> {
        let mut next = self.caller(thread);
        move |ids| {
            for id in ids {
                *id = next()?;
            }
            Some(())
        }
    }
}

/// An ID that can be compared as a number.
pub trait Number: Copy + Default + Send + Sync {
    /// The ID's value.
    fn value(self) -> u128;
}

impl Number for u64 {
    fn value(self) -> u128 {
        self.into()
    }
}

impl Number for u128 {
    fn value(self) -> u128 {
        self
    }
}

impl<S> Number for rimeid::Id<S> {
    fn value(self) -> u128 {
        self.to_u64().into()
    }
}

/// How a generator is to be built.
pub struct Setup {
    /// Its node id.
    pub node: u16,
    /// Whether its sequence must be too wide to fill. Otherwise it has its usual 12 bits.
    pub wide: bool,
    /// A folder for whatever it keeps across restarts.
    pub folder: PathBuf,
}

/// One kind of measurement.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Part {
    /// Time for one ID, on one thread
    Cost,
    /// IDs a second, from one thread to more than there are cores
    Throughput,
    /// Slots filled, CPU used and fairness at the layout's limit
    Saturation,
    /// Percentiles at a million IDs a second
    Latency,
    /// Start-up time, wake-ups while idle and allocations
    Idle,
    /// Duplicates, hangs and panics when things go wrong
    Faults,
}

impl Part {
    /// Every part, in the order they run.
    pub const ALL: &[Self] =
        &[Self::Cost, Self::Throughput, Self::Saturation, Self::Latency, Self::Idle, Self::Faults];
}

type Build = dyn Fn(&Setup) -> Option<Box<dyn Drive>>;

/// A named way to build a [`Contender`].
pub struct Entry {
    pub(crate) name: &'static str,
    pub(crate) build: Box<Build>,
    pub(crate) parts: &'static [Part],
    pub(crate) ids_per_tick: u32,
    pub(crate) tick: Duration,
    pub(crate) is_floor: bool,
}

impl Entry {
    /// `build` gives `None` for a set-up that the generator cannot have.
    pub fn new<C: Contender>(
        name: &'static str,
        build: impl Fn(&Setup) -> Option<C> + 'static,
    ) -> Self {
        let build = Box::new(move |setup: &Setup| Some(Box::new(build(setup)?) as Box<dyn Drive>));
        Self {
            name,
            build,
            parts: Part::ALL,
            ids_per_tick: 4096,
            tick: Duration::from_millis(1),
            is_floor: false,
        }
    }

    /// Enters it in these parts only.
    pub fn only(self, parts: &'static [Part]) -> Self {
        Self { parts, ..self }
    }

    /// Sets the most IDs that its usual layout holds in a tick; the default is 4096 in 1 ms.
    pub fn limit(self, ids_per_tick: u32, tick: Duration) -> Self {
        Self { ids_per_tick, tick, ..self }
    }

    /// The most IDs that it can issue in `time`, which touches a tick at both ends.
    pub(crate) fn slots(&self, time: Duration) -> f64 {
        f64::from(self.ids_per_tick) * (time.div_duration_f64(self.tick) + 1.0)
    }

    /// Marks it as a yardstick, whose values are no IDs and may repeat.
    pub(crate) fn floor(self) -> Self {
        Self { is_floor: true, ..self }
    }
}
