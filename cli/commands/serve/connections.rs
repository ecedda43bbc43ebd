//! Accepting connections, making room for more, and draining them. `axum::serve` has no limits.

use std::collections::HashMap;
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::Router;
use tokio::task::{self, JoinSet};
use tokio::time::{Interval, MissedTickBehavior, interval, timeout};

use super::activity::{Activity, GRACE, Wait};
use super::http::Http;
use super::listener::{Listener, Stream};
use crate::output;

/// However many files may be open, this bounds the memory that connections take.
const MAX_CONNECTIONS: usize = 4096;
/// How long a client may take over a request, or leave a reply unread.
const CLIENT_TIMEOUT: Duration = Duration::from_secs(5);
const DRAIN_TIMEOUT: Duration = Duration::from_secs(10);
/// How often the connections are held against their time-outs. So a request sets no timer.
const SWEEP: Duration = Duration::from_millis(100);

/// Serves until `stop`, and then until the requests that have begun are answered.
pub async fn serve(
    listener: Listener,
    router: Router,
    idle_timeout: Duration,
    stop: impl Future<Output = ()>,
) {
    let (mut open, mut stop) = (Connections::new(router), pin!(stop));
    let (limit, mut has_been_full) = (spare_files().clamp(2, MAX_CONNECTIONS), false);
    loop {
        // Room is made as soon as the last place is taken, so that there is one for the next client.
        let is_full = open.activities.len() >= limit;
        open.http.set_keep_alive(!is_full || open.dismiss_longest_waiting());
        if is_full && !std::mem::replace(&mut has_been_full, true) {
            output::warn(format!(
                "the limit of {limit} connections is reached, so some are closed to make room; it \
                 follows `ulimit -n`, up to {MAX_CONNECTIONS}"
            ));
        }
        tokio::select! {
            () = &mut stop => break,
            () = open.reap_or_sweep(idle_timeout) => {}
            stream = listener.accept(), if !is_full => open.add(stream),
        }
    }
    listener.close().await;
    open.http.set_keep_alive(false);
    let drain = async {
        while !open.activities.is_empty() {
            open.reap_or_sweep(GRACE).await;
        }
    };
    if timeout(DRAIN_TIMEOUT, drain).await.is_err() {
        output::warn(format!("requests that were not done within {DRAIN_TIMEOUT:?} were cut off"));
    }
}

struct Connections {
    http: Arc<Http>,
    tasks: JoinSet<()>,
    activities: HashMap<task::Id, Arc<Activity>>,
    sweeps: Interval,
}

impl Connections {
    fn new(router: Router) -> Self {
        let (http, mut sweeps) = (Arc::new(Http::new(router)), interval(SWEEP));
        sweeps.set_missed_tick_behavior(MissedTickBehavior::Delay);
        Self { http, tasks: JoinSet::new(), activities: HashMap::new(), sweeps }
    }

    fn add(&mut self, stream: Pin<Box<dyn Stream>>) {
        let activity = Arc::new(Activity::new());
        let (http, theirs) = (Arc::clone(&self.http), Arc::clone(&activity));
        let task = self.tasks.spawn(async move { http.serve_connection(stream, &theirs).await });
        self.activities.insert(task.id(), activity);
    }

    /// Waits until a connection has ended, or else for the next sweep.
    async fn reap_or_sweep(&mut self, idle_timeout: Duration) {
        tokio::select! {
            Some(ended) = self.tasks.join_next_with_id() => {
                self.activities.remove(&ended.map_or_else(|panic| panic.id(), |(id, ())| id));
            }
            _ = self.sweeps.tick() => {
                for (activity, wait, waited) in self.waits() {
                    if waited >= if wait == Wait::Request { idle_timeout } else { CLIENT_TIMEOUT } {
                        activity.dismiss();
                    }
                }
            }
        }
    }

    /// Tells whether any has waited long enough for that.
    fn dismiss_longest_waiting(&self) -> bool {
        match self.waits().max_by_key(|(_, _, waited)| *waited) {
            Some((activity, _, waited)) if waited >= GRACE => {
                activity.dismiss();
                true
            }
            _ => false,
        }
    }

    /// The connections that wait for their clients, with what for and how long.
    fn waits(&self) -> impl Iterator<Item = (&Activity, Wait, Duration)> {
        let now = Instant::now();
        self.activities.values().filter_map(move |activity| {
            let (wait, since) = activity.wait()?;
            Some((&**activity, wait, now.saturating_duration_since(since)))
        })
    }
}

/// How many more files the process may open, less those that are kept back for the store.
#[cfg(unix)]
fn spare_files() -> usize {
    /// Enough for the lease and the tickets, even while earlier requests to the store hang.
    const FOR_THE_STORE: usize = 48;
    let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: libc::RLIM_INFINITY };
    // SAFETY: `limit` outlives the call.
    unsafe { libc::getrlimit(libc::RLIMIT_NOFILE, &mut limit) };
    let open = std::fs::read_dir("/dev/fd").map_or(0, Iterator::count);
    let free = usize::try_from(limit.rlim_cur).unwrap_or(usize::MAX).saturating_sub(open);
    free - FOR_THE_STORE.min(free / 2)
}

#[cfg(not(unix))]
fn spare_files() -> usize {
    usize::MAX
}
