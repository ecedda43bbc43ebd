//! The lanes that a generator draws on now. A lease can put a new node in an old one's place.

use std::ptr;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Release};

use super::lane::{Lane, Node};
use crate::os::ROUTES;
use crate::sync::{AtomicPtr, Mutex, lock};

/// Points to a lane of one of a roster's nodes, and lives no longer than that roster.
struct Seat(AtomicPtr<Lane>);

impl Seat {
    fn new(lane: &Lane) -> Self {
        Self(AtomicPtr::new(ptr::from_ref(lane).cast_mut()))
    }

    #[inline]
    fn get(&self) -> &Lane {
        // Acquire pairs with the Release in `set`: without it the lane could be seen half built.
        let lane = self.0.load(Acquire);
        // SAFETY: the lane is in a node of `Roster::nodes`, which only grows while `self` lives.
        unsafe { lane.as_ref().unwrap_unchecked() }
    }

    fn set(&self, lane: &Lane) {
        // Release: see `get`.
        self.0.store(ptr::from_ref(lane).cast_mut(), Release);
    }
}

/// Clones share one roster.
#[derive(Clone)]
pub(crate) struct Roster {
    /// The lanes of the first node, then those of the second, and so on.
    seats: Arc<[Seat]>,
    /// Every node that was ever seated. A caller may still be using a replaced one, so none is
    /// dropped before the roster is.
    nodes: Arc<Mutex<Vec<Node>>>,
}

impl Roster {
    pub(crate) fn new(nodes: Vec<Node>) -> Self {
        let seats = nodes.iter().flat_map(|node| node.0.iter()).map(Seat::new).collect();
        Self { seats, nodes: Arc::new(Mutex::new(nodes)) }
    }

    pub(crate) fn len(&self) -> usize {
        self.seats.len()
    }

    pub(crate) fn lane(&self, seat: usize) -> &Lane {
        self.seats[seat].get()
    }

    /// Puts `node` in the place of the roster's `index`th.
    pub(crate) fn replace(&self, index: usize, node: &Node) {
        lock(&self.nodes).push(node.clone());
        for (seat, lane) in self.seats[index * node.0.len()..].iter().zip(&*node.0) {
            seat.set(lane);
        }
    }

    /// Shuts every node, replaced ones too.
    pub(crate) fn shut(&self) {
        for node in &*lock(&self.nodes) {
            node.shut();
        }
    }
}

/// For each core, the lane that last served it: the hot path's way in. Any lane is a correct one.
pub(super) struct Routes {
    routes: [Seat; ROUTES],
    roster: Roster,
}

impl Routes {
    pub(super) fn new(roster: Roster, shards: usize) -> Self {
        Self { routes: std::array::from_fn(|core| Seat::new(roster.lane(core % shards))), roster }
    }

    pub(super) fn roster(&self) -> &Roster {
        &self.roster
    }

    #[inline]
    pub(super) fn lane(&self, core: usize) -> &Lane {
        self.routes[core % ROUTES].get()
    }

    pub(super) fn point(&self, core: usize, seat: usize) {
        let lane = self.roster.lane(seat);
        // Neighbours share a cache line, so a route is written only to change it.
        if !ptr::eq(self.lane(core), lane) {
            self.routes[core % ROUTES].set(lane);
        }
    }
}
