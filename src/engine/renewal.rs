//! All that an engine knows of a lease.

use std::time::Duration;

use crate::error::Error;
use crate::report::health::Findings;

/// Keeps the shards' windows moving.
pub(crate) trait Renewal: Send + Sync {
    /// Whether this is a forked child that has no lease of its own yet. It does not block.
    fn is_inherited(&self) -> bool;
    /// Has such a child take one in the background.
    fn adopt(&self) -> Result<(), Error>;
    /// Asks for a renewal now, without blocking, unless renewals are failing.
    fn nudge(&self);
    /// Whether the next renewal will open a window: the last did not fail, or there is grace left. It
    /// does not block.
    fn is_worth_a_wait(&self) -> bool;
    /// The time between two renewals.
    fn period(&self) -> Duration;
    /// Why the last renewal failed, if it did.
    fn trouble(&self) -> Option<Error>;
    /// What else it has seen in the store. It does not wait for a request.
    fn findings(&self) -> Findings;
    /// Whether it was closed, perhaps by the exit of the process.
    fn is_closed(&self) -> bool;
    /// Shuts the shards and gives back what is left of their windows.
    fn close(&self) -> Result<(), Error>;
}
