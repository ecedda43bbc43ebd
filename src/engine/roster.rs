//! The lanes that a generator draws on now. A lease can put a new node in an old one's place.

use std::ptr;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Release};

use super::lane::{Lane, Node};
use crate::sync::{AtomicPtr, Mutex, lock};

/// Clones share one roster.
#[derive(Clone)]
pub(crate) struct Roster {
    /// The lanes of the first node, then those of the second, and so on.
    seats: Arc<[AtomicPtr<Lane>]>,
    /// Every node that was ever seated. A caller may still be using a replaced one, so none is
    /// dropped before the roster is.
    nodes: Arc<Mutex<Vec<Node>>>,
}

impl Roster {
    pub(crate) fn new(nodes: Vec<Node>) -> Self {
        let lanes = nodes.iter().flat_map(|node| node.0.iter());
        let seats = lanes.map(|lane| AtomicPtr::new(ptr::from_ref(lane).cast_mut())).collect();
        Self { seats, nodes: Arc::new(Mutex::new(nodes)) }
    }

    pub(crate) fn len(&self) -> usize {
        self.seats.len()
    }

    #[inline]
    pub(crate) fn lane(&self, seat: usize) -> &Lane {
        // Acquire pairs with the Release in `replace`: without it the lane could be seen half built.
        let lane = self.seats[seat].load(Acquire);
        // SAFETY: a seat points into a node in `nodes`, which only grows while `self` lives.
        unsafe { &*lane }
    }

    /// Puts `node` in the place of the roster's `index`th.
    pub(crate) fn replace(&self, index: usize, node: &Node) {
        lock(&self.nodes).push(node.clone());
        for (seat, lane) in self.seats[index * node.0.len()..].iter().zip(&*node.0) {
            // Release: see `lane`.
            seat.store(ptr::from_ref(lane).cast_mut(), Release);
        }
    }

    /// Shuts every node, replaced ones too.
    pub(crate) fn shut(&self) {
        for node in &*lock(&self.nodes) {
            node.shut();
        }
    }
}
