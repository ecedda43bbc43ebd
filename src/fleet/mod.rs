//! What a fleet keeps in a store: node leases and ticket counters, and moving both to another store.

pub(crate) mod lease;
pub(crate) mod mover;
pub(crate) mod ticket;
