//! Lock-freedom: a caller that stops for ever holds nobody up.

use std::cell::Cell;
use std::sync::Barrier;
use std::thread;

use super::by_hand::Parts;
use super::manual_clock;
use crate::engine::clock::Wall;
use crate::engine::{Sharding, Table};
use crate::{Generator, Layout};

static BARRIER: Barrier = Barrier::new(2);

thread_local! {
    static FREEZES: Cell<bool> = const { Cell::new(false) };
}

/// A new tick's first number is picked between the load of the word and the CAS, which is the place.
#[test]
fn others_go_on_while_a_caller_is_frozen_between_its_load_and_its_cas() {
    let freeze = |_, _, _, _| {
        if FREEZES.get() {
            BARRIER.wait();
            BARRIER.wait();
        }
        0
    };
    let parts = Parts::of(Layout::DEFAULT);
    let node = Sharding { scatter: Some(freeze), ..parts.sharding() }.unleased_node(0).unwrap();
    let engine = parts.on_table(Table::new(vec![node]), Wall::Manual(manual_clock()));
    let ids: Generator = Generator::on(engine);
    let next = || ids.try_next_id().map(|id| id.sequence()).ok();

    thread::scope(|scope| {
        let frozen = scope.spawn(|| (FREEZES.set(true), next()).1);
        BARRIER.wait();
        let meanwhile: Vec<_> = (0..1000).map(|_| next()).collect();
        BARRIER.wait();
        assert_eq!(meanwhile, (0..1000).map(Some).collect::<Vec<_>>());
        // It had picked the number 0. Its CAS failed, and it went round again.
        assert_eq!(frozen.join().unwrap(), Some(1000));
    });
}
