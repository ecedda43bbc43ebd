//! One store's tickets: a dispenser, and the thread that keeps it supplied.

use std::ops::RangeInclusive;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use super::counter::Counter;
use super::dispenser::Dispenser;
use crate::error::Error;
use crate::sync::AtomicBool;
use crate::worker::Worker;

const RETRY: Duration = Duration::from_millis(100);
/// Blocks are sized to last about this long.
const BLOCK_LIFE: Duration = Duration::from_secs(10);

pub(super) struct Source {
    dispenser: Arc<Dispenser>,
    offset: u64,
    step: u64,
    /// Whether the counter has no more blocks. Relaxed: it only picks which error to give.
    ended: Arc<AtomicBool>,
    pub(super) worker: Worker,
}

impl Source {
    /// Fetches the first block, and tells how that went. If it failed, the thread keeps trying.
    pub(super) fn start(
        counters: Arc<[Counter]>,
        index: usize,
        sizes: RangeInclusive<u64>,
    ) -> Result<(Self, Result<(), Error>), Error> {
        let dispenser = Arc::new(Dispenser::new());
        let Counter { offset, step, .. } = counters[index];
        let ended = Arc::new(AtomicBool::new(false));
        let (theirs, their_ended) = (Arc::clone(&dispenser), Arc::clone(&ended));
        let mut last: Option<(u64, Instant)> = None;
        let mut fetch = move || {
            if !theirs.has_next_block() {
                let size =
                    last.map_or(*sizes.start(), |(size, at)| resize(size, at.elapsed(), &sizes));
                let block = counters[index].reserve(size, &counters);
                their_ended.store(block == Err(Error::TicketsUsedUp), Relaxed);
                theirs.supply(block?);
                last = Some((size, Instant::now()));
            }
            Ok(())
        };
        let first = fetch();
        dispenser.swap();
        let worker = Worker::start("rimeid-tickets", None, RETRY, fetch)?;
        if first.is_err() {
            worker.nudge();
        }
        Ok((Self { dispenser, offset, step, ended, worker }, first))
    }

    #[inline]
    pub(super) fn take(&self) -> Option<u64> {
        let (number, fetch_ahead) = self.dispenser.take()?;
        if fetch_ahead {
            self.worker.nudge();
        }
        Some(self.offset + number * self.step)
    }

    pub(super) fn has_ended(&self) -> bool {
        self.ended.load(Relaxed)
    }

    /// `take`, from the next block if need be.
    pub(super) fn swap_and_take(&self) -> Option<u64> {
        self.dispenser.swap();
        self.take().or_else(|| {
            self.worker.nudge();
            None
        })
    }
}

/// The size of the next block, given how long the last one lasted.
pub(crate) fn resize(size: u64, lasted: Duration, sizes: &RangeInclusive<u64>) -> u64 {
    let fitting = u128::from(size) * BLOCK_LIFE.as_nanos() / lasted.as_nanos().max(1);
    // Growth is capped, so that one burst does not open a huge gap.
    let size = u64::try_from(fitting).unwrap_or(u64::MAX).min(size.saturating_mul(4));
    size.clamp(*sizes.start(), *sizes.end())
}
