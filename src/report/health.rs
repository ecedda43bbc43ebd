//! What a generator tells its operators.

use std::time::Duration;

use crate::error::Error;
use crate::value::fingerprint::Fingerprint;

/// Whether a generator can go on issuing IDs.
///
/// With the feature `serde` it is `Serialize`. A field that is `None` is `null`, and `alarm` has the form of
/// `problem`:
///
/// ```json
/// {
///   "ready": false,
///   "problem": { "name": "lease_expired", "error": "the cause", "may_have_repeated": false },
///   "lease_left_ms": 0,
///   "alarm": null,
///   "fingerprint": null
/// }
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Health {
    /// What is wrong. A failed renewal, a store that forgot or may, a twin, a damaged record and
    /// another layout that can give the same IDs all show here while IDs are still being issued.
    pub problem: Option<Error>,
    /// How long IDs go on without the store, with the grace; `None` without a lease.
    pub lease_left: Option<Duration>,
    /// The most severe [`Error::StoreForgot`] or [`Error::Twin`] so far. [`problem`](Self::problem) shows one for a while;
    /// here it stays, after `close` too. Ask it whether IDs [may have
    /// repeated](Error::may_have_repeated) before a job reports success.
    pub alarm: Option<Error>,
    /// The fingerprint of the namespace in the store, or in the first of several, once it is known.
    pub fingerprint: Option<Fingerprint>,
    pub(crate) ready: bool,
}

/// What a thread that talks to a store has seen there.
#[derive(Clone, Default)]
pub(crate) struct Findings {
    /// What is wrong without being in the way of IDs.
    pub(crate) warning: Option<Error>,
    pub(crate) alarm: Option<Error>,
    pub(crate) fingerprint: Option<Fingerprint>,
    /// The tick at which a lease's grace ends, or 0.
    pub(crate) grace_end: u64,
}

impl Findings {
    /// The tick at which IDs would stop, for shards with this `limit`. One that is shut has no grace.
    pub(crate) fn end(&self, limit: u64) -> u64 {
        if limit == 0 { 0 } else { limit.max(self.grace_end) }
    }

    /// The graver of the warning and a `failure` that is in the way of IDs.
    pub(crate) fn problem(&self, failure: Option<Error>) -> Option<Error> {
        match self.warning.clone() {
            // Nothing else tells of IDs that may have repeated, so nothing may hide this.
            grave @ Some(
                Error::StoreForgot { .. } | Error::Twin { .. } | Error::LayoutsOverlap { .. },
            ) => grave,
            warning => failure.or(warning),
        }
    }
}

impl Health {
    pub(crate) fn of_failure(problem: Error) -> Self {
        Self {
            problem: Some(problem),
            lease_left: None,
            alarm: None,
            fingerprint: None,
            ready: false,
        }
    }

    /// The answer for a readiness probe: `false` if calls fail now, or if renewals are failing and
    /// less than a quarter of a window is left of the lease and its grace. So a store's outage does not take a
    /// whole fleet out of service.
    pub fn is_ready(&self) -> bool {
        self.ready
    }
}

#[cfg(feature = "serde")]
mod serialize {
    use serde::ser::{Serialize, SerializeStruct, Serializer};

    use super::{Error, Health};

    impl Serialize for Health {
        fn serialize<W: Serializer>(&self, to: W) -> Result<W::Ok, W::Error> {
            let Self { problem, lease_left, alarm, fingerprint, ready } = self;
            let left_ms = lease_left.map(|left| left.as_millis().try_into().unwrap_or(u64::MAX));
            let fingerprint = fingerprint.map(|fingerprint| fingerprint.to_string());
            let mut fields = to.serialize_struct("Health", 5)?;
            fields.serialize_field("ready", ready)?;
            fields.serialize_field("problem", &problem.as_ref().map(Problem))?;
            fields.serialize_field("lease_left_ms", &left_ms)?;
            fields.serialize_field("alarm", &alarm.as_ref().map(Problem))?;
            fields.serialize_field("fingerprint", &fingerprint.as_deref())?;
            fields.end()
        }
    }

    /// `name` and `error` are as in the replies of `rimeid serve`.
    struct Problem<'a>(&'a Error);

    impl Serialize for Problem<'_> {
        fn serialize<W: Serializer>(&self, to: W) -> Result<W::Ok, W::Error> {
            let mut fields = to.serialize_struct("Problem", 3)?;
            fields.serialize_field("name", self.0.name())?;
            fields.serialize_field("error", self.0.to_string().as_str())?;
            fields.serialize_field("may_have_repeated", &self.0.may_have_repeated())?;
            fields.end()
        }
    }
}

/// A generator's counters, since it was built.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// Calls that had to wait.
    pub waits: u64,
    /// Times the clock was found to have fallen behind the last ID. A step counts once, however
    /// many calls meet it.
    pub rollbacks: u64,
    /// The farthest the clock has been behind the last ID.
    pub largest_step: Duration,
    /// How far the last ID's time is ahead of the clock now.
    pub lead: Duration,
}
