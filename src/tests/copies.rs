//! The engine's parts as a copy of the process has them. It is a module of `engine`, to see inside.

use std::ops::Range;
use std::ptr;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::{Engine, Node, Origin, Sharding, Table};

impl Engine {
    /// Makes it a forked child's, with nodes of its own, in which a thread has just begun to close it.
    pub(crate) fn begin_closing_in_a_child(&mut self) {
        self.origin = Origin::ELSEWHERE;
        self.closed.store(true, Relaxed);
    }
}

impl Node {
    /// The ticks that the node has been granted and has not begun to use.
    pub(crate) fn unused_window(&self) -> Range<u64> {
        self.shards[0].ticks_used()..self.shards[0].limit()
    }

    pub(crate) fn floor(&self) -> u64 {
        self.shards[0].floor()
    }

    pub(crate) fn copy(&self, sharding: &Sharding) -> Arc<Self> {
        let copy = sharding.leased_node(self.id()).unwrap();
        for (ours, theirs) in self.shards.iter().zip(&copy.shards) {
            theirs.set_floor(ours.floor());
            theirs.line.word.skip_to(ours.line.word.peek());
            theirs.grant(0..if self.is_shut() { self.ticks_used() } else { ours.limit() });
        }
        if self.is_shut() {
            copy.shut();
        }
        copy
    }
}

impl Table {
    /// A table with the `copy` of each node that is in use.
    pub(crate) fn copy(&self, copy: impl Fn(&Node) -> Arc<Node>) -> Self {
        let owner = |index| self.nodes().find(|node| ptr::eq(&node.shards[0], self.shard(index)));
        Self::new((0..self.len()).filter_map(owner).map(|node| copy(node)).collect())
    }
}
