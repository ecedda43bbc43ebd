//! A fleet that moves to the other store and back, again and again. A run of the move is a process
//! like any other: it is paused, it fails at any request, and its writes land late.

use std::sync::Arc;
use std::time::Instant;

use super::disk::Write;
use super::fleet::{Fleet, Process, World};
use crate::engine::clock::Wall;
use crate::fleet::ticket::counter::StoredCounter;
use crate::fleet::ticket::dispenser::AtGap;
use crate::fleet::ticket::refill::Refiller;
use crate::store::record::Namespace;
use crate::store::{Name, Store};
use crate::{Error, Move};

#[derive(Default)]
pub(super) struct Moving {
    /// The store that is being left.
    old: usize,
    /// Whether a run has got far enough for a process to be started on the second store.
    has_begun: bool,
    runs: usize,
}

impl World {
    pub(super) fn store_to_start_on(&mut self) -> usize {
        let may_stay = !self.moving.has_begun || self.below(8) == 0;
        if may_stay { self.moving.old } else { 1 - self.moving.old }
    }

    /// Checks a node id whose record has just been written.
    pub(super) fn check_open_in_one_store(&mut self, Write(space, key, ..): &Write) {
        let record = |store: usize, key| self.disks[store].records.get(space, key).unwrap();
        let is_closed = |text: String| text.contains("moved-to:") || text.contains("arriving#");
        if key.as_str().starts_with("node-") {
            let layout = Name::trusted("layout");
            let is_open = |store| {
                record(store, &layout).is_some_and(|text| !is_closed(text))
                    && !record(store, key).is_some_and(is_closed)
            };
            assert!(!(is_open(0) && is_open(1)), "{key} is open in both stores");
            // Before its first record is closed, nothing says that the second store is in a move.
            self.moving.has_begun |= record(1, key).is_some();
        }
    }
}

impl Fleet {
    /// Runs the move from `machine`, and tells whether it is complete.
    pub(super) fn run_move(self: &Arc<Self>, machine: usize) -> Result<bool, Error> {
        let mut world = self.world();
        let (old, clock) = (world.moving.old, world.machines[machine].clock.clone());
        world.moving.runs += 1;
        drop(world);
        let names = [Name::for_layout(&self.layout), Name::trusted("tickets")];
        let mut moving = Move::new(self.link(machine, old), self.link(machine, 1 - old), names);
        moving.wall = Wall::Manual(clock);
        let is_done = moving.run().map(|held| held.is_empty());
        assert!(!is_done.as_ref().is_err_and(Error::may_have_repeated), "a false alarm");

        let mut world = self.world();
        world.moving.runs -= 1;
        if is_done == Ok(true) && world.moving.runs == 0 && world.faulty {
            world.tally.moves_completed += 1;
            world.moving.old = 1 - old;
            // No write is held up for a whole move and the next, but a node id's may be.
            world.strays.retain(|(_, Write(_, key, ..))| key.as_str().starts_with("node-"));
        }
        is_done
    }

    /// With the faults over and every process gone, one run must be enough.
    pub(super) fn finish_move(self: &Arc<Self>) {
        let mut world = self.world();
        world.time += 7200 * super::fleet::WINDOW;
        world.machines.iter_mut().for_each(|machine| machine.process = None);
        let old = world.moving.old;
        drop(world);
        self.on(0, |_| {
            let outcome = self.run_move(0);
            // A fleet that never got to start has nothing to move.
            if !matches!(&outcome, Err(Error::Setting { name, .. }) if name == "from") {
                assert_eq!(outcome, Ok(true));
                assert!(self.start_on(0, old).is_none());
                assert!(self.issue(&self.start_on(0, 1 - old).unwrap()).is_ok());
            }
        });
    }

    pub(super) fn ticket_source(self: &Arc<Self>, machine: usize, store: usize) -> Refiller {
        let space =
            Namespace { store: self.link(machine, store), namespace: Name::trusted("tickets") };
        let counter = StoredCounter { space, offset: 1, step: 1, bounds: 0..u64::MAX };
        Refiller::new([counter].into(), 0, 2..=2)
    }

    pub(super) fn take_ticket(&self, process: &mut Process, now: Instant) {
        let Some(tickets) = &mut process.tickets else { return };
        let _ = tickets.run(now);
        assert_eq!(tickets.in_hand.findings(now).alarm, None, "a false alarm");
        if let Some((ticket, _)) = tickets.in_hand.dispenser.take(AtGap::Cross) {
            assert!(self.world().tickets.insert(ticket), "a duplicate: ticket {ticket}");
        }
    }
}
