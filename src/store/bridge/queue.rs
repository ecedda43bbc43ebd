//! The thread that owns a store's connection, and the requests that wait for it.
//!
//! The thread starts with a request, serves one at a time, and ends with its connection when no
//! other follows. It has a runtime of its own, so it does not matter what runtime the caller is in.

use std::hash::{BuildHasher, RandomState};
use std::pin::Pin;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::Duration;
use std::{iter, mem, process};

use tokio::runtime;
use tokio::sync::mpsc::error::TrySendError;
use tokio::sync::mpsc::{Receiver, Sender, channel};
use tokio::time::timeout;

use super::deadline::Deadline;
use crate::process::fork::{self, Origin};
use crate::store::StoreError;

/// Bounds the memory that a stuck thread costs, as when a certificate is on a disk that hangs.
const CAPACITY: usize = 4096;

/// A connection that is opened when a request needs it. It never leaves the queue's thread.
pub(crate) trait Session: Sized + 'static {
    /// What it connects to.
    type Target: Send + Sync + 'static;

    /// `holder` is a random number that stands for this store in this process.
    fn new(target: Arc<Self::Target>, holder: i64) -> Self;

    /// How long to wait for another request.
    fn linger(&self) -> Duration;

    /// Whether the next request needs a new session and a new runtime. Ending the runtime ends
    /// every task that the session left on it.
    fn is_spent(&self) -> bool {
        false
    }

    /// Waits for `next` between requests.
    async fn idle<T>(&mut self, next: impl Future<Output = T>) -> T {
        next.await
    }

    async fn close(self) {}
}

/// Starts a request that sends its own reply. Given an error for a session, it replies with that.
type Job<S> = Box<dyn FnOnce(Result<&mut S, StoreError>) -> Option<Running<'_>> + Send>;
type Running<'a> = Pin<Box<dyn Future<Output = ()> + 'a>>;

pub(crate) struct Queue<S: Session> {
    target: Arc<S::Target>,
    worker: Mutex<Option<Worker<S>>>,
}

/// The latest thread, which may have ended.
struct Worker<S> {
    origin: Origin,
    holder: i64,
    jobs: Sender<Job<S>>,
    thread: JoinHandle<()>,
}

impl<S: Session> Queue<S> {
    pub(crate) fn new(target: Arc<S::Target>) -> Self {
        Self { target, worker: Mutex::new(None) }
    }

    /// Runs `request` in its turn, unless the time is over by then. It must keep to its deadline.
    pub(crate) fn run<T: Send + 'static>(
        &self,
        timeout: Duration,
        request: impl AsyncFnOnce(&mut S, Deadline) -> Result<T, StoreError> + Send + 'static,
    ) -> Result<T, StoreError> {
        let (deadline, (reply, answer)) = (Deadline::after(timeout), mpsc::sync_channel(1));
        self.push(Box::new(move |session| {
            let error = match session {
                Ok(_) if deadline.left().is_zero() => deadline.missed(),
                Ok(session) => {
                    let run = async move { _ = reply.send(request(session, deadline).await) };
                    return Some(Box::pin(run));
                }
                Err(error) => error,
            };
            let _ = reply.send(Err(error));
            None
        }))?;
        answer.recv_timeout(deadline.with_grace().left()).unwrap_or_else(|why| match why {
            RecvTimeoutError::Timeout => Err(deadline.missed()),
            RecvTimeoutError::Disconnected => Err(StoreError::new("the request panicked")),
        })
    }

    fn push(&self, job: Job<S>) -> Result<(), StoreError> {
        let origin = Origin::here().map_err(StoreError::new)?;
        // A child must not inherit the mutex locked.
        let _no_fork = fork::hold().map_err(StoreError::new)?;
        let mut worker = self.worker.lock().unwrap_or_else(PoisonError::into_inner);
        forget_if_inherited(&mut worker);
        let job = match &*worker {
            None => job,
            Some(worker) => match worker.jobs.try_send(job) {
                Ok(()) => return Ok(()),
                Err(TrySendError::Closed(job)) => job,
                Err(TrySendError::Full(_)) => {
                    return Err(StoreError::transient("too many requests are waiting"));
                }
            },
        };

        let (holder, previous) = worker.take().map(|old| (old.holder, old.thread)).unzip();
        // A child inherits the hasher's keys, so the process id tells the two apart.
        let holder = holder.unwrap_or_else(|| RandomState::new().hash_one(process::id()) as i64);
        let (target, (jobs, mut waiting)) = (Arc::clone(&self.target), channel(CAPACITY));
        let work = move || {
            // The previous thread may still be closing its connection.
            if let Some(previous) = previous {
                let _ = previous.join();
            }
            let mut next = Some(job);
            while let Some(job) = next {
                let runtime = match runtime::Builder::new_current_thread().enable_all().build() {
                    Ok(runtime) => runtime,
                    Err(why) => return refuse(job, waiting, &could_not_start(why)),
                };
                let session = S::new(Arc::clone(&target), holder);
                next = runtime.block_on(serve(session, job, &mut waiting));
                // A lookup of a host name cannot be cancelled, and ends by itself.
                runtime.shutdown_background();
            }
        };
        let thread = thread::Builder::new().name("rimeid-store".into()).spawn(work);
        *worker = Some(Worker { origin, holder, jobs, thread: thread.map_err(could_not_start)? });
        Ok(())
    }
}

impl<S: Session> Drop for Queue<S> {
    fn drop(&mut self) {
        forget_if_inherited(self.worker.get_mut().unwrap_or_else(PoisonError::into_inner));
    }
}

/// A child of `fork` does not have the thread, and closing the channel would wake the parent's.
fn forget_if_inherited<S>(worker: &mut Option<Worker<S>>) {
    mem::forget(worker.take_if(|worker| !worker.origin.is_here()));
}

fn could_not_start(why: std::io::Error) -> StoreError {
    StoreError::transient(format_args!("could not start a thread for the connection: {why}"))
}

/// Fails `first` and every job that waits.
fn refuse<S>(first: Job<S>, mut waiting: Receiver<Job<S>>, error: &StoreError) {
    waiting.close();
    for job in iter::successors(Some(first), |_| waiting.blocking_recv()) {
        job(Err(error.clone()));
    }
}

/// Runs jobs until no more come. Gives the next one if it needs another session.
async fn serve<S: Session>(
    mut session: S,
    mut job: Job<S>,
    waiting: &mut Receiver<Job<S>>,
) -> Option<Job<S>> {
    let left_over = loop {
        if let Some(running) = job(Ok(&mut session)) {
            running.await;
        }
        let next = match timeout(session.linger(), session.idle(waiting.recv())).await {
            Ok(next) => next,
            Err(_) => {
                // From here on callers start a new thread. A job that slipped in is still served.
                waiting.close();
                waiting.recv().await
            }
        };
        match next {
            Some(next) if !session.is_spent() => job = next,
            next => break next,
        }
    };
    session.close().await;
    left_over
}
