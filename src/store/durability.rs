//! How far a store can be seen to keep its writes.

/// What [`Store::durability`](super::Store::durability) found. Each text names the store, and holds
/// no password.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Durability {
    /// Nothing that was checked lets it lose an acknowledged write.
    Sound,
    /// Something that matters cannot be checked. The text says what, and why.
    Unknown(String),
    /// It can lose an acknowledged write in some failures, such as a failover to an asynchronous
    /// replica. The text names the settings that allow that. Leases and tickets start, and report
    /// it in their `health`.
    AtRisk(String),
    /// It will not show the settings that decide whether it [`Forgets`](Self::Forgets), as a managed
    /// Redis. The text names them. Leases start on it. It gives no tickets and sets no node id aside,
    /// since nothing else guards those.
    Hidden(String),
    /// Its settings are known to lose writes in any crash, and the text names them. It gives no
    /// tickets, and node ids only to a lease with the [`quarantine`](crate::Lease::quarantine).
    Forgets(String),
}
