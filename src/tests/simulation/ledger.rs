//! The protocol's invariant: no two machines are ever granted one tick of one node id, other than
//! ticks that a process had asked for when it was copied.
//!
//! A duplicate ID needs both to be called in that very tick. This sees the fault without such luck.

use std::collections::HashMap;
use std::ops::Range;

use crate::engine::Table;

/// For each node id, a tick.
pub(super) type Ends = HashMap<u64, u64>;

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Owner {
    pub(super) process: u64,
    /// Processes with the same memory share their words, and so may share ticks.
    pub(super) memory: u64,
}

#[derive(Default)]
pub(super) struct Ledger {
    /// For each node id, the ticks that have been granted, and to whom.
    grants: HashMap<u64, Vec<(Range<u64>, Owner)>>,
    /// Where the ticks end that twins may share.
    horizons: Ends,
}

impl Ledger {
    /// Notes the copy of a process whose writes have reached these `ends`.
    pub(super) fn allow_twins(&mut self, ends: &Ends) {
        for (&node, &end) in ends {
            self.horizons.insert(node, end.max(self.horizon(node)));
        }
    }

    pub(super) fn horizon(&self, node: u64) -> u64 {
        self.horizons.get(&node).copied().unwrap_or(0)
    }

    pub(super) fn has_twins(&self) -> bool {
        !self.horizons.is_empty()
    }

    /// Enters the windows that `process` has now, if their lane starts at or below `floor`.
    pub(super) fn enter(&mut self, process: Owner, table: &Table, floor: u64) {
        table.nodes().filter(|node| node.floor() <= floor).for_each(|node| {
            let (id, window) = (node.id(), node.unused_window());
            let horizon = self.horizon(id);
            let grants = self.grants.entry(id).or_default();
            for (theirs, _) in grants.iter().filter(|(_, owner)| owner.memory != process.memory) {
                let shared =
                    window.start.max(theirs.start).max(horizon)..window.end.min(theirs.end);
                assert!(shared.is_empty(), "two terms share a tick: {shared:?} of node id {id}");
            }
            match grants.last_mut() {
                _ if window.is_empty() => {}
                Some((last, owner)) if *owner == process && last.contains(&window.start) => {
                    last.end = window.end
                }
                _ => grants.push((window, process)),
            }
        });
    }

    /// Takes back what a process that is closing has not used.
    pub(super) fn give_back(&mut self, process: Owner, table: &Table) {
        table.nodes().for_each(|node| {
            let grants = self.grants.entry(node.id()).or_default().iter_mut();
            for (ticks, _) in grants.filter(|(_, owner)| *owner == process) {
                ticks.end = ticks.end.min(node.ticks_used());
            }
        });
    }
}
