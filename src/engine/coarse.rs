//! The coarse clock: while calls are dense a timer **holds** its tick, and a thread looks at the
//! counter so that callers need not.
//!
//! After a busy tick the first call comes through the slow path, which decides whether to hold. The
//! thread only ever lets go, so it cannot publish a stale time. It parks only after finding nothing held, and
//! a caller that holds a tick wakes it afterwards, so nothing goes unwatched.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::Engine;
use super::clock::LONGEST;
use super::decide::Situation;
use super::shard::Run;
use super::word::DENSE;
use crate::error::Error;
use crate::sync::{self, AtomicBool, AtomicU64, Thread};

/// Quiet ticks before the thread parks. Steady callers then never pay for a wake-up.
const LINGER: u32 = 3;

pub(super) struct Coarse {
    ticker: Ticker,
    /// For each shard, the slot from which its IDs are counted towards [`DENSE`].
    counted_from: Box<[AtomicU64]>,
}

impl Coarse {
    pub(super) fn start(engine: &Engine) -> Result<Self, Error> {
        let (source, table) = (engine.source.clone(), engine.view.table.clone());
        let timescale = engine.rules.timescale;
        let ticker = Ticker::start(move || {
            // In this order, a tick that ends meanwhile makes the sleep short and never long.
            let left = Duration::from_nanos(timescale.read(source.wall.now()).nanos_left);
            let mut watching = false;
            for shard in table.nodes().flat_map(|node| &node.shards) {
                watching |= shard.timer.watch(&source);
            }
            (watching, left.min(LONGEST))
        })?;
        Ok(Self { ticker, counted_from: (0..engine.shards).map(|_| AtomicU64::new(0)).collect() })
    }

    /// Holds the clock's tick, in which the `index`th shard has given `run`, if calls are dense.
    pub(super) fn consider(&self, engine: &Engine, index: usize, seen: Situation, run: Run) {
        let (shard, sequence) = (engine.shard(index), engine.rules.sequence);
        let tick = seen.now.ticks_begun - 1;
        let slot = sequence.first_slot(tick) + run.number;
        // Relaxed: the count only decides who looks at the counter.
        let from = self.counted_from[index].load(Relaxed);
        // An anchor expires a little before its tick ends. That last moment is no fair sample.
        if slot != seen.word || Duration::from_nanos(seen.now.nanos_left) >= LONGEST / 256 {
            self.counted_from[index].store(slot, Relaxed);
        }
        // Only the last tick and this one count. Where a tick starts at 0, its start need not be noted.
        let last_tick = sequence.first_slot(tick.saturating_sub(1));
        let is_known = from >= last_tick || engine.sharding.scatter.is_none() && shard.floor() == 0;
        if is_known && seen.word.saturating_sub(from.max(last_tick)) >= DENSE {
            // A wake-up is a likely place to be paused. Until the next line, nobody relies on the thread.
            self.ticker.wake();
            shard.timer.hold(tick);
            // This thread may have been paused for any time since it read the clock.
            shard.timer.watch(&engine.source);
            self.ticker.wake();
        }
    }
}

pub(crate) struct Ticker {
    stopped: Arc<AtomicBool>,
    thread: Thread,
}

impl Ticker {
    /// `watch` tells whether there was anything to watch, and how long to sleep until the next look.
    pub(crate) fn start(
        mut watch: impl FnMut() -> (bool, Duration) + Send + 'static,
    ) -> Result<Self, Error> {
        let stopped = Arc::new(AtomicBool::new(false));
        let theirs = Arc::clone(&stopped);
        let run = move || {
            // It looks before it first parks, since whatever started it may have used up a wake-up.
            let mut quiet = LINGER - 1;
            // Relaxed: `drop` unparks after its store, and that makes it visible.
            while !theirs.load(Relaxed) {
                let (watching, sleep) = watch();
                quiet = if watching { 0 } else { quiet + 1 };
                if quiet < LINGER {
                    sync::sleep(sleep);
                } else {
                    sync::park();
                    quiet = 0;
                }
            }
        };
        let thread = sync::spawn("rimeid-ticker", run)
            .map_err(Error::system("start the coarse clock's thread"))?;
        Ok(Self { stopped, thread })
    }

    /// Has the thread look again before it parks. This is a system call only if it is parked.
    pub(crate) fn wake(&self) {
        self.thread.unpark();
    }
}

impl Drop for Ticker {
    fn drop(&mut self) {
        // Relaxed: see `start`.
        self.stopped.store(true, Relaxed);
        self.wake();
    }
}
