//! A generator's counters. No ID depends on them, and only the slow path touches them.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::decide::Decision;
use crate::process::unix_time;
use crate::report::health::Stats;
use crate::sync::AtomicU64;

/// Relaxed throughout: each counter stands for itself.
#[derive(Default)]
pub(super) struct Counters {
    waits: AtomicU64,
    rollbacks: AtomicU64,
    largest_step: AtomicU64,
    /// While the clock is behind, one past the last tick in use; otherwise 0. If the hot path has used
    /// a later tick since, the clock had caught up, and being behind now is a new rollback.
    behind_of: AtomicU64,
}

impl Counters {
    pub(super) fn note_wait(&self) {
        self.waits.fetch_add(1, Relaxed);
    }

    pub(super) fn is_behind(&self) -> bool {
        self.behind_of.load(Relaxed) != 0
    }

    pub(super) fn note(&self, Decision { tick, used, gap }: &Decision) {
        if let Some(gap) = gap {
            let was = self.behind_of.fetch_max(tick.map_or(*used, |tick| tick + 1), Relaxed);
            self.rollbacks.fetch_add(u64::from(was < *used), Relaxed);
            self.largest_step.fetch_max(unix_time::nanos(*gap), Relaxed);
        } else if self.is_behind() {
            self.behind_of.store(0, Relaxed);
        }
    }

    pub(super) fn stats(&self, lead: Duration) -> Stats {
        Stats {
            waits: self.waits.load(Relaxed),
            rollbacks: self.rollbacks.load(Relaxed),
            largest_step: Duration::from_nanos(self.largest_step.load(Relaxed)),
            lead,
        }
    }
}
