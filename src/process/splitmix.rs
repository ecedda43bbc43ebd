//! SplitMix64, for choices that only need to differ between processes. Nothing secret comes from it.

use std::ops::Range;
use std::time::Duration;

use crate::process::unix_time;

#[derive(Clone)]
pub(crate) struct SplitMix(pub(crate) u64);

impl SplitMix {
    pub(crate) fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        mix(self.0)
    }

    /// A time within `times`, so that processes that began together do not stay together.
    pub(crate) fn jitter(&mut self, times: Range<Duration>) -> Duration {
        let spread = unix_time::nanos(times.end.saturating_sub(times.start));
        times.start + Duration::from_nanos(self.next() % spread.max(1))
    }
}

/// Scatters `value` over all 64 bits.
pub(crate) fn mix(value: u64) -> u64 {
    let value = (value ^ value >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let value = (value ^ value >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    value ^ value >> 31
}
