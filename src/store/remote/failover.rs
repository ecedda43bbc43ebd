//! Moving on from a server that is down, for a store whose URL names several.
#![cfg_attr(not(any(feature = "etcd", feature = "postgres-no-provider")), allow(dead_code))]

use std::fmt::Display;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use crate::store::error::{StoreError, StoreErrorKind};

/// The order in which to try a store's servers, which it knows by their indices.
pub(super) struct Failover {
    count: usize,
    /// The server to try first. Relaxed: it is a hint, and any value is a correct one.
    favourite: AtomicUsize,
}

impl Failover {
    pub(super) fn new(count: usize) -> Self {
        Self { count, favourite: AtomicUsize::new(0) }
    }

    /// Each server's index and time, from the favourite on. Each has an equal share of what is left
    /// of `timeout` when its turn comes, so a silent one does not hide the rest.
    pub(super) fn turns(&self, timeout: Duration) -> impl Iterator<Item = (usize, Duration)> {
        let (start, first) = (Instant::now(), self.favourite.load(Relaxed));
        (0..self.count).map(move |turn| {
            let share = timeout.saturating_sub(start.elapsed()) / (self.count - turn) as u32;
            ((first + turn) % self.count, share)
        })
    }

    /// Has the next request start with the server at `index`.
    pub(super) fn prefer(&self, index: usize) {
        self.favourite.store(index, Relaxed);
    }

    /// Names the server that failed, unless it is the only one.
    pub(super) fn blame(&self, server: impl Display, error: StoreError) -> StoreError {
        if self.count > 1 { error.at(server) } else { error }
    }
}

/// One error for the failures of several servers. It has the most hopeful of their kinds, since one
/// server that comes back is enough.
pub(super) fn of_all(errors: &[StoreError]) -> StoreError {
    use StoreErrorKind::{NoAnswer, Permanent, Transient, Unknown};
    let occurs = |kind: &_| errors.iter().any(|error| error.kind() == *kind);
    let kind = [Transient, Unknown, NoAnswer].into_iter().find(occurs).unwrap_or(Permanent);
    StoreError::of_kind(kind, errors.iter().map(ToString::to_string).collect::<Vec<_>>().join("; "))
}
