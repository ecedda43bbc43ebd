//! A background thread that talks to a store, and how it is getting on.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use crate::error::Error;
use crate::sync::{self, AtomicBool, Mutex, Thread, lock};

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
    /// `job` runs when nudged and after each `period`, or after each `retry` while it fails.
    pub(crate) fn start(
        name: &str,
        period: Option<Duration>,
        retry: Duration,
        mut job: impl FnMut() -> Result<(), Error> + Send + 'static,
    ) -> Result<Self, Error> {
        let (failing, stopped) = (AtomicBool::new(false), AtomicBool::new(false));
        let status = Arc::new(Status { trouble: Mutex::new(None), failing, stopped });
        let theirs = Arc::clone(&status);
        let run = move || {
            let mut rest = period;
            loop {
                rest.map_or_else(sync::park, sync::park_timeout);
                if theirs.stopped.load(Relaxed) {
                    return;
                }
                let trouble = job().err();
                let failing = trouble.is_some();
                *lock(&theirs.trouble) = trouble;
                theirs.failing.store(failing, Relaxed);
                rest = if failing { Some(retry) } else { period };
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

impl Drop for Worker {
    fn drop(&mut self) {
        self.stop();
    }
}
