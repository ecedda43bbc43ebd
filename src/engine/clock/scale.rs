//! The wall clock and the counter in one **unit**: a tick divided by a power of two, so that it lasts
//! 4 to 8 ns. Either is converted by one multiplication, and a shift then gives the tick.

use std::time::Duration;

use super::Kind;
use crate::process::unix_time::nanos;
use crate::value::layout::Layout;

/// The wall clock may run one part in so many faster or slower than the counter's calibration says.
/// That covers a slew of 500 ppm now, the opposite one during the calibration, and quanta's error.
///
/// The counter is scaled slow by as much. So an anchor's time is never ahead, and a correction moves
/// it forward and is no rollback. It falls behind by under a tick in half so many ticks.
pub(super) const TOLERANCE: u64 = 800;
/// The longest that the default clock trusts an anchor, so that a step shows in long ticks too, and
/// the same for the anchored clock. On a slow counter they stay within 50 ms and a second.
pub(crate) const LONGEST: Duration = Duration::from_millis(49);
const LONGEST_ANCHORED: Duration = Duration::from_millis(990);

/// The bits of a time in units that lie below its tick.
fn fraction(layout: &Layout) -> u32 {
    nanos(layout.tick()).ilog2().saturating_sub(2)
}

#[inline(always)]
fn multiply_high(a: u64, b: u64) -> u64 {
    ((u128::from(a) * u128::from(b)) >> 64) as u64
}

/// Turns the wall clock into units since the layout's epoch.
#[derive(Clone, Copy)]
pub(crate) struct Ruler {
    epoch_nanos: u64,
    /// Units in a nanosecond, times 2⁶⁴. It is rounded up, so that a tick's start falls in that tick.
    scale: u64,
}

impl Ruler {
    pub(crate) fn new(layout: &Layout) -> Self {
        let scale = (1_u128 << (64 + fraction(layout))).div_ceil(layout.tick().as_nanos());
        Self { epoch_nanos: layout.epoch_ms().saturating_mul(1_000_000), scale: scale as u64 }
    }

    /// `None` before the epoch, and after the year 2554.
    #[inline(always)]
    pub(super) fn units(&self, time: Duration) -> Option<u64> {
        let elapsed = u64::try_from(time.as_nanos()).ok()?.checked_sub(self.epoch_nanos)?;
        Some(multiply_high(elapsed, self.scale))
    }
}

/// What a [`Timer`](super::Timer) knows of its clock.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pace {
    /// Units in a count, times 2⁶⁴.
    scale: u64,
    /// No anchor lasts so many units.
    pub(super) span: u32,
    pub(super) fraction: u8,
    pub(super) kind: Kind,
    /// Whether the clocks are the usual pair, the TSC and the system's.
    pub(super) is_builtin: bool,
}

impl Pace {
    /// For a counter of which 2³² counts take `period` nanoseconds, which is under 2³⁴.
    pub(super) fn new(kind: Kind, layout: &Layout, period: u64, is_builtin: bool) -> Self {
        let ruler = Ruler::new(layout);
        let scale = ((u128::from(ruler.scale) * u128::from(period)) >> 32) as u64;
        let longest = match kind {
            Kind::Anchored => {
                layout.tick().saturating_mul(TOLERANCE as u32 / 2).min(LONGEST_ANCHORED)
            }
            _ => layout.tick().min(LONGEST),
        };
        let span = multiply_high(nanos(longest), ruler.scale) as u32;
        let (scale, fraction) = (scale - scale / TOLERANCE, fraction(layout) as u8);
        Self { scale, span, fraction, kind, is_builtin }
    }

    #[inline(always)]
    pub(super) fn units(&self, count: u64) -> u64 {
        multiply_high(count, self.scale)
    }
}
