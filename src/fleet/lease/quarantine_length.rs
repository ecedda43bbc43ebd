//! How long a namespace's quarantine is: as long as any of its holders needs.
//!
//! A claimer must outwait the longest window that the store may have forgotten, which need not be its
//! own. So a holder raises the recorded length to its own before its first claim, and a claimer reads
//! it before each renewal that could end its wait.

use std::time::Duration;

use super::claim::Claimer;
use super::quarantine;
use super::settings::Lease;
use crate::error::Error;
use crate::store::Name;
use crate::store::record::{self, Listing, Namespace};
use crate::value::layout::Layout;

/// Each lost race has raised the length, and a fleet has few different ones.
const MAX_TRIES: usize = 8;

#[derive(Clone)]
pub(super) struct QuarantineLength {
    /// What this lease's own settings need, whether its quarantine is on or not.
    own: Duration,
    is_on: bool,
    max_skew: Duration,
    /// Zero if none is recorded.
    recorded: Result<Duration, Error>,
}

impl QuarantineLength {
    pub(super) fn new(lease: &Lease, layout: &Layout) -> Self {
        Self {
            own: quarantine::length(layout, lease.window, lease.max_skew),
            is_on: lease.quarantine,
            max_skew: lease.max_skew,
            recorded: Ok(Duration::ZERO),
        }
    }

    /// Whether a lease that reaches so far ahead has a longer window than ours.
    pub(super) fn is_too_short_for(&self, reach: Duration) -> bool {
        reach.saturating_add(self.max_skew) > self.own
    }

    /// With the quarantine off, notes whether the namespace has one.
    pub(super) fn note(&mut self, space: &Namespace, listing: &Listing) {
        if !self.is_on {
            self.recorded = read(space, listing.get(&key()).map(String::as_str));
        }
    }

    /// With the quarantine on, has the store record at least our length, and the claimer go by the
    /// longest that is known.
    pub(super) fn publish(&mut self, claimer: &mut Claimer) -> Result<(), Error> {
        if !self.is_on {
            return Ok(());
        }
        let space = &claimer.records.space;
        for _ in 0..MAX_TRIES {
            let text = space.get(&key())?;
            let found = read(space, text.as_deref());
            // One that the store has lost is written back. Only an operator lowers it.
            let last = if text.is_none() { &self.recorded } else { &found };
            let length = last.clone().unwrap_or_default().max(self.own);
            let is_too_short = found.as_ref().is_ok_and(|found| *found < length);
            if !is_too_short || space.swap(&key(), text.as_deref(), &write(length))? {
                self.recorded = found.map(|_| length);
                claimer.quarantine = Some(length);
                return Ok(());
            }
        }
        Err(space.changed(&key()))
    }

    /// Records our own length, however long the recorded one is.
    pub(super) fn reset(&self, space: &Namespace) -> Result<(), Error> {
        let length = if self.is_on { self.own } else { Duration::ZERO };
        let swapped = space.swap(&key(), space.get(&key())?.as_deref(), &write(length))?;
        if swapped { Ok(()) } else { Err(space.changed(&key())) }
    }

    pub(super) fn problem(&self) -> Option<Error> {
        match &self.recorded {
            Err(damage) => Some(damage.clone()),
            Ok(length) if self.is_on || length.is_zero() => None,
            Ok(_) => Some(Error::setting(
                "quarantine",
                "this namespace's leases have it on, and one without it can repeat their IDs if the \
                 store forgets; turn it on, or end it with `rimeid nodes reset-quarantine`",
            )),
        }
    }
}

pub(crate) fn key() -> Name {
    Name::trusted("quarantine")
}

/// The length in a record, or zero if there is none.
pub(crate) fn read(space: &Namespace, text: Option<&str>) -> Result<Duration, Error> {
    let Some(text) = text else { return Ok(Duration::ZERO) };
    let nanos = record::read(text, ["nanoseconds"]).and_then(|[nanos]| record::parse(nanos));
    nanos.map(Duration::from_nanos).map_err(space.blame(&key()))
}

fn write(length: Duration) -> String {
    record::write(&[("nanoseconds", &crate::process::unix_time::nanos(length))])
}
