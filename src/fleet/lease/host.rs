//! What a keeper takes from the machine that it runs on. The simulation has machines of its own.

use std::sync::Arc;

use crate::engine::{Node, Sharding};
use crate::error::Error;
use crate::os;

pub(crate) trait Host: Send + Sync {
    /// For choices that should differ between processes, and between copies of one.
    fn random(&self) -> u64;

    /// The shards of a node id, with an empty window.
    fn node(&self, sharding: &Sharding, id: u64) -> Result<Arc<Node>, Error>;
}

pub(super) struct ThisMachine;

impl Host for ThisMachine {
    fn random(&self) -> u64 {
        os::random()
    }

    fn node(&self, sharding: &Sharding, id: u64) -> Result<Arc<Node>, Error> {
        sharding.leased_node(id)
    }
}
