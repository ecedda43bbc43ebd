//! A block of tickets being swapped. The numbers from 1 to 9 are another process's.

use std::sync::Arc;

use super::*;
use crate::ticket::dispenser::Dispenser;

fn ticket(dispenser: &Dispenser) -> Option<u64> {
    dispenser.take().or_else(|| (dispenser.swap(), dispenser.take()).1).map(|(number, _)| number)
}

fn with_blocks() -> Arc<Dispenser> {
    let dispenser = Arc::new(Dispenser::new());
    dispenser.supply(0..1);
    dispenser.swap();
    dispenser.supply(10..12);
    dispenser
}

/// A caller that finds another in the middle of the swap gets none, written `-`.
fn outcome(threads: &[&[Option<u64>]]) -> String {
    let mut left = BTreeSet::from([0, 10, 11]);
    for tickets in threads {
        assert!(
            tickets.iter().flatten().all(|ticket| left.remove(ticket)),
            "not ours: {threads:?}"
        );
        assert!(tickets.iter().flatten().is_sorted());
    }
    let show = |ticket: &Option<u64>| ticket.map_or("-".into(), |ticket| ticket.to_string());
    Vec::from_iter(threads.iter().map(|tickets| Vec::from_iter(tickets.iter().map(show)).join(" ")))
        .join(" | ")
}

#[test]
fn two_callers_across_a_swap() {
    let expected = &["0 10 | -", "0 10 | 11", "0 11 | 10", "10 11 | 0"];
    explore(3, expected, || {
        let dispenser = with_blocks();
        let other = beside(&dispenser, ticket);
        outcome(&[&[ticket(&dispenser), ticket(&dispenser)], &[other()]])
    });
}

#[test]
fn three_callers_at_an_empty_block() {
    let expected = &[
        "0 - | 10 | 11",
        "0 - | 11 | 10",
        "0 10 | - | -",
        "0 10 | - | 11",
        "0 10 | 11 | -",
        "0 11 | - | 10",
        "0 11 | 10 | -",
    ];
    explore(2, expected, || {
        let dispenser = with_blocks();
        let first = ticket(&dispenser);
        let others = [(); 2].map(|()| beside(&dispenser, ticket));
        let (ours, [a, b]) = (ticket(&dispenser), others.map(|join| join()));
        outcome(&[&[first, ours], &[a], &[b]])
    });
}
