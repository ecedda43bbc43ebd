//! Blocking work for async callers.

use std::sync::{Arc, Mutex, PoisonError, mpsc};

use tokio::sync::oneshot;

use crate::error::Error;
use crate::process::threads;
use crate::process::worker::PANICKED;

/// Runs `job` on a thread of its own, so it needs no runtime's pool of blocking threads.
///
/// If the future is dropped, the job still runs to its end. What it made is then dropped on that
/// thread, since dropping a generator blocks as well.
pub(crate) async fn run<T: Send + 'static>(
    job: impl FnOnce() -> Result<T, Error> + Send + 'static,
) -> Result<T, Error> {
    let outcome = Arc::new(Mutex::new(None));
    let take = |from: &Mutex<Option<_>>| from.lock().unwrap_or_else(PoisonError::into_inner).take();
    let (job_runs, job_ended) = oneshot::channel::<()>();
    let (_future_lives, future_ended) = mpsc::channel::<()>();
    let theirs = Arc::clone(&outcome);
    let work = move || {
        let made = job();
        *theirs.lock().unwrap_or_else(PoisonError::into_inner) = Some(made);
        drop(job_runs);
        let _ = future_ended.recv();
        drop(take(&theirs));
    };
    threads::spawn("rimeid-async", work).map_err(Error::system("start a background thread"))?;
    let _ = job_ended.await;
    take(&outcome).unwrap_or(Err(PANICKED))
}
