//! The kinds of measurement.

use serde::{Deserialize, Serialize};

/// One kind of measurement.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
pub enum Part {
    /// Time of a single call, with gaps between calls
    Latency,
    /// Instructions in a call within a tick and in one that opens a tick; needs valgrind
    Instructions,
    /// System calls that the calling thread makes in sparse calls; needs strace
    SystemCalls,
    /// Time for one ID in a tight loop on one thread, and for writing and reading base 32
    Cost,
    /// IDs a second, from one thread to more than there are cores
    Throughput,
    /// Slots filled, CPU used and fairness at the layout's limit
    Saturation,
    /// Start-up time, wake-ups while idle and allocations
    Idle,
    /// Duplicates and seconds without IDs when things go wrong; needs libfaketime and redis-server
    Faults,
}

impl Part {
    /// Every part, in the order they run. Single calls come first, because the tight loops build
    /// generators in the harness's own process, and some of those leave a thread ticking.
    pub const ALL: &[Self] = &[
        Self::Latency,
        Self::Instructions,
        Self::SystemCalls,
        Self::Cost,
        Self::Throughput,
        Self::Saturation,
        Self::Idle,
        Self::Faults,
    ];
}
