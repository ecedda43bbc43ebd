//! Processes that are copied, as by a snapshot that is resumed while the original runs on.

use std::sync::Arc;

use super::fleet::{Fleet, Process, WINDOW};
use super::ledger::Owner;
use crate::engine::clock::Wall;
use crate::tests::by_hand::Machine;

impl Fleet {
    /// Puts a copy of `original`, which runs on `machine`, in the place of another machine's process.
    pub(super) fn copy(self: &Arc<Self>, original: &Process, machine: usize) {
        let size = self.world().machines.len();
        let (other, is_told) = (self.below(size), self.below(4) == 0);
        self.on(other, |slot| {
            let mut world = self.world();
            let (clock, number) = (world.machines[other].clock.clone(), world.random.next());
            let (host, link) = (
                Machine::new(&clock, &self.monotonic, Some(number)),
                self.link(other, original.store),
            );
            let mut keeper = original.keeper.copy(link, host.clone(), host);
            let engine = original.parts.on_table(keeper.table(), Wall::Manual(clock));
            let sent = world.machines[machine].sent.clone();
            if is_told {
                // As `after_restore` does. Then the two share nothing at all.
                keeper.start_afresh();
            } else {
                world.ledger.allow_twins(&sent);
            }
            let asleep = WINDOW * world.below(8).saturating_sub(4) as u32;
            (world.machines[other].sent, world.machines[other].wakes_at) =
                (sent, world.time + asleep);
            let owner = Owner { process: number, memory: number };
            *slot = Some(Process { owner, keeper, engine, tickets: None, ..*original });
        });
    }
}
