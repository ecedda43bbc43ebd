//! Which shard serves a caller. A lease can put a new node id's shards in an old one's place.

use std::ptr;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Release};

use super::node::Node;
use super::shard::Shard;
use crate::error::Error;
use crate::process::append_only::AppendOnly;
use crate::process::fork;
use crate::sync::AtomicPtr;

/// A generator's shards: those of its first node id, then of its second, and so on. Clones share
/// one table.
#[derive(Clone)]
pub(crate) struct Table {
    /// Each points to a shard of one of the nodes.
    shards: Arc<[AtomicPtr<Shard>]>,
    first_nodes: Arc<[Arc<Node>]>,
    /// A caller may still be using a node that was replaced, so none is dropped. A lease that comes
    /// back to a node id uses its node again, unless that was shut.
    later_nodes: Arc<AppendOnly<Arc<Node>>>,
}

impl Table {
    pub(crate) fn new(nodes: Vec<Arc<Node>>) -> Self {
        let shards = nodes.iter().flat_map(|node| node.shards.iter());
        let shards = shards.map(|shard| AtomicPtr::new(ptr::from_ref(shard).cast_mut())).collect();
        Self { shards, first_nodes: nodes.into(), later_nodes: Arc::new(AppendOnly::new()) }
    }

    pub(super) fn len(&self) -> usize {
        self.shards.len()
    }

    #[inline(always)]
    pub(super) fn shard(&self, index: usize) -> &Shard {
        // Acquire pairs with the Release in `replace`: without it the shard could be seen half built.
        let shard = self.shards[index].load(Acquire);
        // SAFETY: the shard is in one of the nodes, which are all kept while `self` lives.
        unsafe { shard.as_ref().unwrap_unchecked() }
    }

    /// Every node that has been in the table, replaced ones too.
    pub(crate) fn nodes(&self) -> impl Iterator<Item = &Arc<Node>> {
        self.first_nodes.iter().chain(self.later_nodes.iter())
    }

    /// The node that had this id before, if it can be used again.
    pub(crate) fn find(&self, id: u64) -> Option<Arc<Node>> {
        self.nodes().find(|node| node.id() == id && !node.is_shut()).cloned()
    }

    /// Puts `node` in the place of the table's `index`th, if it has so many.
    pub(crate) fn replace(&self, index: usize, node: &Arc<Node>) -> Result<(), Error> {
        if index < self.first_nodes.len() && !self.nodes().any(|known| Arc::ptr_eq(known, node)) {
            self.later_nodes.push(Arc::clone(node), &fork::hold()?);
        }
        let places = self.shards.iter().skip(index * node.shards.len());
        for (place, shard) in places.zip(&node.shards) {
            // Release: see `shard`.
            place.store(ptr::from_ref(shard).cast_mut(), Release);
        }
        Ok(())
    }
}
