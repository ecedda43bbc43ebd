//! Lanes: where in each tick a holder starts, so that a store that forgets seldom matters.
//!
//! If the store has lost a lease, two machines may hold one node id. The [quarantine](super::quarantine)
//! shows that at most one of them is *settled*, and it forbids the other any ID. A lane instead gives
//! the other a **floor** under its sequence numbers, far above those that a service's traffic reaches.

use crate::engine::Node;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Lane {
    /// It has held its record unbroken for a quarantine's length, and is in its window. It starts at 0.
    Settled,
    /// The store may have forgotten a settled holder. It starts at 1/2.
    New,
    /// The store may have been restored, and have given the node id to another. It starts at 7/8.
    Grace,
}

/// One holder's lanes.
#[derive(Clone, Copy)]
pub(super) struct Lanes {
    /// Sets it a little way into each, so that two holders in one lane seldom meet either.
    pub(super) random: u64,
    /// A store on this machine needs none, since its holders share the machine's word.
    pub(super) are_needed: bool,
}

impl Lanes {
    /// It comes before the grant of the ticks that it is for, which publishes it.
    pub(super) fn enter(&self, lane: Lane, node: &Node) {
        let capacity = node.capacity();
        let (room, offsets) = match lane {
            Lane::New if self.are_needed => (capacity / 2, capacity / 16),
            Lane::Grace if self.are_needed => (capacity / 8, capacity / 32),
            _ => (capacity, 0),
        };
        node.set_floor(capacity - room.max(1) + self.random % offsets.max(1));
    }
}
