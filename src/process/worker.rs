//! A background thread that talks to a store, and how it is getting on.

use std::io;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use crate::error::Error;
use crate::os;
use crate::process::splitmix::SplitMix;
use crate::sync::{self, AtomicBool, Mutex, Thread, lock};

/// A user's clock can panic as well as a store.
pub(crate) const PANICKED: Error =
    Error::System { action: "finish a background job, which panicked", kind: io::ErrorKind::Other };

/// Runs a job over and over, until it is dropped.
pub(crate) struct Worker {
    status: Arc<Status>,
    thread: Thread,
}

/// The flags are Relaxed: they decide who waits or wakes, and no ID depends on them.
struct Status {
    trouble: Mutex<Option<Error>>,
    /// Whether `trouble` is set, for callers that must not lock.
    failing: AtomicBool,
    stopped: AtomicBool,
}

impl Worker {
    /// `job` runs when nudged and at least once each `period`. While it fails, it runs after `retry`
    /// at first and after four times that in the end. Each rest is shortened at random, so that
    /// processes that started together do not all ask at once.
    pub(crate) fn start(
        name: &str,
        period: Duration,
        retry: Duration,
        mut job: impl FnMut() -> Result<(), Error> + Send + 'static,
    ) -> Result<Self, Error> {
        let (failing, stopped) = (AtomicBool::new(false), AtomicBool::new(false));
        let status = Arc::new(Status { trouble: Mutex::new(None), failing, stopped });
        let theirs = Arc::clone(&status);
        let run = move || {
            let (mut random, mut failures, mut took) = (SplitMix(os::random()), 0, Duration::ZERO);
            loop {
                sync::park_timeout(random.jitter(rest(period, retry, failures, took)));
                if theirs.stopped.load(Relaxed) {
                    return;
                }
                let began = Instant::now();
                let outcome = catch_unwind(AssertUnwindSafe(&mut job)).unwrap_or(Err(PANICKED));
                (took, failures) =
                    (began.elapsed(), if outcome.is_ok() { 0 } else { 4.min(failures + 1) });
                *lock(&theirs.trouble) = outcome.err();
                theirs.failing.store(failures > 0, Relaxed);
            }
        };
        let thread = sync::spawn(name, run).map_err(Error::system("start a background thread"))?;
        Ok(Self { status, thread })
    }

    /// Has the job run now, without blocking. A failing job keeps its own pace, so that callers
    /// cannot hammer a store that is down.
    pub(crate) fn nudge(&self) {
        if !self.is_failing() {
            self.thread.unpark();
        }
    }

    pub(crate) fn is_failing(&self) -> bool {
        self.status.failing.load(Relaxed)
    }

    /// Why the job last failed, unless it has succeeded since.
    pub(crate) fn trouble(&self) -> Option<Error> {
        lock(&self.status.trouble).clone()
    }

    pub(crate) fn stop(&self) {
        self.status.stopped.store(true, Relaxed);
        self.thread.unpark();
    }
}

/// The range of the rest after a job that `took` so long, and has now failed so often in a row.
pub(crate) fn rest(
    period: Duration,
    retry: Duration,
    failures: u32,
    took: Duration,
) -> Range<Duration> {
    match failures {
        0 => (period * 4 / 5).saturating_sub(took)..period.saturating_sub(took),
        _ => retry * failures / 2..retry * failures,
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.stop();
    }
}
