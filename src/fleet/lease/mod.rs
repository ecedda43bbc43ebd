//! Node leases: a ticket range over time.
//!
//! # The invariant
//!
//! For each node id the store holds `until`, the end of the reserved ticks, and a `term` that counts
//! its holders. A holder uses a tick only after the store has **acknowledged** a swap that moved
//! `until` past it. There are three swaps:
//!
//! - A **claim** starts the next term. Its window starts at the old `until`.
//! - A **renewal** moves `until` forward within a term, and never back, whatever the clock says.
//! - A **release** moves `until` back, to just past the last tick that was opened. Callers are shut
//!   out first, so that tick is final.
//!
//! Only one claim of a term can be acknowledged, and only that claimer writes within the term. So
//! each window starts at or after the end of all that earlier holders can use: windows of one node
//! id never overlap, and IDs never do. `proofs/lease.py` proves that, with writes that are lost or late.
//!
//! No clock enters the argument. Clocks decide when a lease *looks* abandoned, and so who waits. A
//! holder that loses its node id while paused keeps its old window, and cannot extend it.
//!
//! It needs each holder to be one process. Two copies of one, or **twins**, share the ticks that were
//! asked for before the copy. But each write has a nonce (see [`WriteId`](crate::store::record::node::WriteId)), so only one twin's next write is
//! acknowledged. The other finds a record under its token that it never sent, and stops.
//!
//! `until` lies far enough ahead to outlast an outage of the store. [`grace`] has how a holder draws on
//! that, and [`loan`] how the other processes on its machine do.
//!
//! The argument also needs a store that remembers. [`term`] has what a holder does when it finds that
//! the store has forgotten. [`quarantine`] has a second argument that rests on clocks instead, and
//! [`lane`] how that is used with no wait.

mod background;
mod claim;
mod clock;
mod grace;
pub(crate) mod host;
mod inspection;
pub(crate) mod keeper;
pub(crate) mod label;
mod lane;
pub(crate) mod layouts;
pub(crate) mod loan;
mod quarantine;
pub(crate) mod quarantine_length;
pub(crate) mod records;
mod set_aside;
mod settings;
mod start;
mod term;
pub(crate) mod time;
mod watch;
mod write_back;

pub use inspection::{Holder, Inspection, NodeState};
pub(crate) use set_aside::MAX_NODES;
pub use settings::Lease;
pub(crate) use settings::{checked_grace, checked_window};
