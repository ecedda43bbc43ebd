//! The coarse clock's thread: an alarm that callers set and the ticker rings.
//!
//! The **beat** is odd while the alarm is set. A caller sets it, *then* reads the wall clock, and
//! trusts that reading for as long as the beat keeps its value. At the next tick's edge the ticker
//! adds one, which ends every such reading at once.
//!
//! The ticker never publishes a time, so it cannot publish a stale one. It parks only after finding
//! the alarm unset, and every caller that sets the alarm unparks it afterwards, so no alarm is lost.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use crossbeam_utils::CachePadded;

use crate::error::Error;
use crate::sync::{self, AtomicBool, AtomicU64, Thread};

/// Quiet ticks before the thread parks. Steady callers then never pay for a wake-up.
const LINGER: u32 = 3;

pub(crate) struct Beat(CachePadded<AtomicU64>);

impl Beat {
    #[inline]
    pub(crate) fn is(&self, value: u64) -> bool {
        // Relaxed: a stale beat costs a moment's freshness, and publishes nothing.
        self.0.load(Relaxed) == value
    }

    /// Ends the beat if the alarm is set.
    fn ring(&self) -> bool {
        // Relaxed: see `is`. Callers leave an odd beat as it is, so nothing is lost in between.
        let set = self.0.load(Relaxed) % 2 == 1;
        if set {
            self.0.fetch_add(1, Relaxed);
        }
        set
    }
}

struct Shared {
    beat: Beat,
    stopped: AtomicBool,
}

pub(crate) struct Ticker {
    shared: Arc<Shared>,
    thread: Thread,
}

impl Ticker {
    /// `until_edge` tells how long the present tick still lasts.
    pub(crate) fn start(until_edge: impl Fn() -> Duration + Send + 'static) -> Result<Self, Error> {
        let beat = Beat(CachePadded::new(AtomicU64::new(0)));
        let shared = Arc::new(Shared { beat, stopped: AtomicBool::new(false) });
        let theirs = Arc::clone(&shared);
        let thread = sync::spawn("rimeid-ticker", move || theirs.run(until_edge))
            .map_err(Error::system("start the coarse clock's thread"))?;
        Ok(Self { shared, thread })
    }

    #[inline]
    pub(crate) fn beat(&self) -> &Beat {
        &self.shared.beat
    }

    /// Sets the alarm, and returns the beat that it will end.
    pub(crate) fn set_alarm(&self) -> u64 {
        // Relaxed: `unpark` carries the write to a parked ticker; a running one finds it next tick.
        let beat = self.shared.beat.0.fetch_or(1, Relaxed) | 1;
        self.thread.unpark();
        beat
    }
}

impl Shared {
    fn run(&self, until_edge: impl Fn() -> Duration) {
        let mut quiet = LINGER;
        // Relaxed: `drop` unparks after its store, and that makes it visible.
        while !self.stopped.load(Relaxed) {
            if quiet == LINGER {
                sync::park();
            } else {
                sync::sleep(until_edge());
            }
            // After parking it rings at once, since an edge may have passed while it woke.
            quiet = if self.beat.ring() { 0 } else { (quiet + 1).min(LINGER) };
        }
    }
}

impl Drop for Ticker {
    fn drop(&mut self) {
        // Relaxed: see `run`.
        self.shared.stopped.store(true, Relaxed);
        self.thread.unpark();
    }
}
