//! What a keeper takes from the machine that it runs on. The simulation has machines of its own.

use std::sync::Arc;

use super::loan::Note;
use crate::engine::{Node, Sharding};
use crate::error::Error;
use crate::os;
use crate::process::machine::{Lock, Machine, Segment};
use crate::sync::AtomicU64;
use crate::value::layout::Layout;

pub(crate) trait Host: Send + Sync {
    /// For choices that should differ between processes, and between copies of one.
    fn random(&self) -> u64;

    /// The shards of a node id, with an empty window.
    fn node(&self, sharding: &Sharding, id: u64) -> Result<Arc<Node>, Error>;

    /// The note of this name, which is made if need be. Without shared memory there is none.
    fn note(&self, name: &str, layout: &Layout) -> Option<Note>;

    fn remove_note(&self, name: &str);

    /// The names of the notes, among others.
    fn names(&self) -> Vec<String>;
}

/// At least two atomics that start at 0.
pub(crate) trait Cells: Send + Sync {
    fn cells(&self) -> &[AtomicU64];
}

impl Cells for (Segment, Lock) {
    fn cells(&self) -> &[AtomicU64] {
        self.0.line(1, 0)
    }
}

pub(super) struct ThisMachine;

impl Host for ThisMachine {
    fn random(&self) -> u64 {
        os::random()
    }

    fn node(&self, sharding: &Sharding, id: u64) -> Result<Arc<Node>, Error> {
        sharding.leased_node(id)
    }

    fn note(&self, name: &str, layout: &Layout) -> Option<Note> {
        // A note counts in ticks, as a word with one slot in each would.
        Some(Note(Arc::new(Machine::find().ok()??.open(name, layout, 1, 1).ok()?)))
    }

    fn remove_note(&self, name: &str) {
        Machine::find().into_iter().flatten().for_each(|machine| machine.remove(name));
    }

    fn names(&self) -> Vec<String> {
        Machine::find().into_iter().flatten().flat_map(|machine| machine.names()).collect()
    }
}
