//! The two clocks that a [`Timer`](super::Timer) reads: the wall clock, and a counter that quanta has
//! vetted and calibrated.

use std::time::Duration;

use super::{Clock, Kind, Pace, Wall};
use crate::error::Error;
use crate::os;
use crate::process::{fork, restore};
use crate::value::layout::{Layout, Timescale};

/// A shorter tick is over before an anchor has paid for itself.
const SHORTEST_TICK: Duration = Duration::from_micros(1);
/// [`tsc`] gives the CPU's count shifted left by this. A [`Pace`] needs over 250 MHz, and ARM's counter
/// can run as slowly as 24 MHz. At its fastest, 1 GHz, the result wraps after nine years, which a
/// timer takes for a counter that started again.
const SHIFT: u32 = if cfg!(target_arch = "aarch64") { 6 } else { 0 };

/// A wall clock, with a counter or without.
#[derive(Clone)]
pub(crate) struct Source {
    pub(crate) wall: Wall,
    pub(crate) pace: Pace,
    counter: Option<quanta::Clock>,
    timescale: Timescale,
}

impl Source {
    /// The first call in a process calibrates the TSC, which takes about 1 ms and at most 200 ms.
    pub(crate) fn start(clock: &Clock, layout: &Layout) -> Result<Self, Error> {
        if os::IS_BARE && matches!(clock.wall, Wall::System) {
            let why = "this platform has none; pass the host's with `Clock::custom`";
            return Err(Error::setting("clock", why));
        }
        restore::watch()?;
        // quanta calibrates inside a `OnceLock`; a child forked meanwhile would wait on it for ever.
        let _no_fork = fork::hold()?;
        let counts = clock.kind != Kind::WallAlone && layout.tick() >= SHORTEST_TICK;
        Ok(Self::new(clock.wall.clone(), clock.kind, counts.then(quanta::Clock::new), layout))
    }

    pub(crate) fn new(
        wall: Wall,
        kind: Kind,
        counter: Option<quanta::Clock>,
        layout: &Layout,
    ) -> Self {
        // quanta reads the OS's monotonic clock if it finds the TSC unfit.
        let reads_the_tsc =
            |counter: &&quanta::Clock| [tsc(), counter.raw() << SHIFT, tsc()].is_sorted();
        let period = counter
            .as_ref()
            .filter(reads_the_tsc)
            .map(|tsc| tsc.delta_as_nanos(0, 1 << 32) >> SHIFT);
        let period = period.filter(|period| *period < 1 << 34 && matches!(wall, Wall::System));
        // Where restores are counted, every call comes by way of the source, which looks at the count.
        let period = period.filter(|_| !restore::is_watched());
        let kind = match kind {
            _ if counter.is_none() => Kind::WallAlone,
            Kind::Coarse if restore::is_watched() => Kind::Tsc,
            kind => kind,
        };
        let pace = Pace::new(kind, layout, period.unwrap_or(1 << 32), period.is_some());
        Self { wall, pace, counter, timescale: layout.timescale() }
    }

    pub(crate) fn is_coarse(&self) -> bool {
        self.pace.kind == Kind::Coarse
    }

    /// The wall clock's own tick. Before the epoch, that wraps to `NO_TICK`.
    pub(super) fn tick(&self) -> u64 {
        self.timescale.read(self.wall.now()).ticks_begun.wrapping_sub(1)
    }

    /// Any counter but the built-in one counts in nanoseconds.
    pub(super) fn count(&self) -> u64 {
        match &self.counter {
            Some(counter) if !self.pace.is_builtin => counter.delta_as_nanos(0, counter.raw()),
            _ => tsc(),
        }
    }
}

/// The TSC, or ARM's virtual counter, read in place: to a rare caller, a call into quanta's page of
/// code costs more than the reading. Where quanta reads no counter, neither does this.
#[inline(always)]
pub(super) fn tsc() -> u64 {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 CPU has the instruction, and it touches no memory.
    return unsafe { std::arch::x86_64::_rdtsc() };
    #[cfg(all(target_arch = "aarch64", not(target_os = "ios")))]
    // SAFETY: these systems let a program read the register, and only `count` is written.
    return unsafe {
        let count: u64;
        std::arch::asm!("mrs {}, cntvct_el0", out(reg) count, options(nostack, preserves_flags));
        count << SHIFT
    };
    #[cfg(not(any(target_arch = "x86_64", all(target_arch = "aarch64", not(target_os = "ios")))))]
    u64::MAX
}

// On x86-64 this depends on the machine, since quanta may find its TSC unfit.
#[cfg(all(test, target_arch = "aarch64", target_os = "linux"))]
#[test]
fn arms_counter_is_read_in_place_and_at_its_true_rate() {
    let (counter, layout) = (quanta::Clock::new(), Layout::DEFAULT);
    let pace = Source::new(Wall::System, Kind::Tsc, Some(counter.clone()), &layout).pace;
    assert!(pace.is_builtin);
    let in_nanos = Pace::new(Kind::Tsc, &layout, 1 << 32, false);
    let count = 1 << 30;
    let expected = in_nanos.units(counter.delta_as_nanos(0, count));
    assert!(pace.units(count << SHIFT).abs_diff(expected) <= expected / 1_000_000);
}
