//! Two processes on one machine: they share a word, and one may borrow the other's lease.

use std::sync::Arc;

use super::*;
use crate::by_hand::{Machine, Parts};
use crate::engine::Table;
use crate::engine::clock::Wall;
use crate::fleet::lease::host::Host;
use crate::fleet::lease::loan::Note;
use crate::generator::Generator;
use crate::sync::AtomicU64;

/// Each has a limit and a floor of its own, and one closes while the other calls.
#[test]
fn two_processes_on_one_word() {
    let expected = &["5.0 5.1 | 5.2", "5.0 5.3 | 5.2", "5.3 full | 5.2"];
    explore(3, expected, || {
        let (clock, parts) = (clock(), Parts::of(TwoBits::LAYOUT));
        let machine = Machine::new(&clock, &clock, None);
        let process = |floor| {
            let node = machine.node(&parts.sharding(), 0).unwrap();
            node.set_floor(floor);
            node.grant(0..100);
            let engine = parts.on_table(Table::new(vec![node]), Wall::Manual(clock.clone()));
            Arc::new(Generator::<TwoBits>::on(engine))
        };
        let (ours, theirs) = (process(0), process(2));
        let other = beside(&theirs, |ids| [(ids.try_next_id(), ids.close()).0]);
        ordered(&[&[ours.try_next_id(), ours.try_next_id()], &other()])
    });
}

/// The holder releases all from the tick that `withdraw` returns, so the borrower must get none of that.
#[test]
fn a_borrower_beside_a_release() {
    explore(3, &["borrowed 0, kept 0", "borrowed 0, kept 50", "borrowed 50, kept 50"], || {
        let note = Arc::new(Note(Arc::new([0, 0].map(AtomicU64::new))));
        note.offer(100);
        let (holder, borrower) =
            (beside(&note, Note::withdraw), beside(&note, |note| note.draw(50)));
        let (kept, borrowed) = (holder(), borrower());
        assert!(borrowed <= kept, "a borrower has ticks that were given back");
        format!("borrowed {borrowed}, kept {kept}")
    });
}
