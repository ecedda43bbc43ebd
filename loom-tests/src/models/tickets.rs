//! Callers crossing from one block of tickets to the next, and blocks being supplied beside them.
//! Numbers outside the blocks are another process's. A call that gets no ticket is written `-`.

use std::sync::Arc;

use super::*;
use crate::fleet::ticket::dispenser::{AtGap, Dispenser};

fn ticket(dispenser: &Dispenser) -> Option<u64> {
    dispenser.take(AtGap::Cross).map(|(number, _)| number)
}

/// The block `0..3` is down to its last ticket, so another is wanted.
fn running_low() -> Arc<Dispenser> {
    let dispenser = Arc::new(Dispenser::new());
    dispenser.supply(0..3);
    assert_eq!([ticket(&dispenser), ticket(&dispenser)], [Some(0), Some(1)]);
    assert!(dispenser.wants_block());
    dispenser
}

fn outcome(threads: &[&[Option<u64>]]) -> String {
    let mut left = BTreeSet::from([2, 10, 11, 20]);
    for tickets in threads {
        assert!(
            tickets.iter().flatten().all(|ticket| left.remove(ticket)),
            "not ours: {threads:?}"
        );
        assert!(tickets.iter().flatten().is_sorted());
    }
    let show = |ticket: &Option<u64>| ticket.map_or("-".into(), |ticket| ticket.to_string());
    threads
        .iter()
        .map(|tickets| tickets.iter().map(show).collect::<Vec<_>>().join(" "))
        .collect::<Vec<_>>()
        .join(" | ")
}

/// No call fails, wherever the others are held up.
#[test]
fn three_callers_across_a_gap() {
    let expected =
        &["2 | 10 | 11", "2 | 11 | 10", "10 | 2 | 11", "10 | 11 | 2", "11 | 2 | 10", "11 | 10 | 2"];
    explore(3, expected, || {
        let dispenser = running_low();
        dispenser.supply(10..12);
        let others = [(); 2].map(|()| beside(&dispenser, ticket));
        let (ours, [a, b]) = (ticket(&dispenser), others.map(|join| join()));
        outcome(&[&[ours], &[a], &[b]])
    });
}

/// A call fails only if it comes between the old block's last ticket and the supply.
#[test]
fn a_caller_beside_a_supply() {
    explore(3, &["2 - | 10", "2 10 | 11", "2 11 | 10", "10 11 | 2"], || {
        let dispenser = running_low();
        let caller = beside(&dispenser, |dispenser| [ticket(dispenser), ticket(dispenser)]);
        dispenser.supply(10..12);
        let ours = ticket(&dispenser);
        outcome(&[&caller(), &[ours]])
    });
}

/// A caller that has read the first gap may sleep while that is crossed and replaced.
#[test]
fn a_caller_that_sleeps_through_a_block() {
    explore(3, &["20 | 10", "- | 10", "10 | -"], || {
        let dispenser = running_low();
        dispenser.supply(10..11);
        ticket(&dispenser);
        let caller = beside(&dispenser, ticket);
        let first = ticket(&dispenser);
        if dispenser.wants_block() {
            dispenser.supply(20..21);
        }
        outcome(&[&[caller()], &[first]])
    });
}

/// After the store forgot, a call that starts gets nothing of the old blocks.
#[test]
fn a_caller_beside_a_discard() {
    explore(3, &["2 | 20", "- | 20", "20 | -"], || {
        let dispenser = running_low();
        dispenser.supply(10..12);
        let caller = beside(&dispenser, ticket);
        dispenser.discard();
        dispenser.supply(20..21);
        let ours = ticket(&dispenser);
        outcome(&[&[caller()], &[ours]])
    });
}

/// loom never moves a thread's swap before its own earlier load, as a CPU may. So this checks what
/// rules that out: who sees either end of a new gap sees the word that the supply was an answer to.
#[test]
fn a_new_gap_comes_with_the_word_that_called_for_it() {
    explore(3, &["0..0", "0..10", "3..0", "3..10"], || {
        let dispenser = Arc::new(Dispenser::new());
        dispenser.supply(0..3);
        let supplier = beside(&dispenser, |dispenser| {
            dispenser.word.skip_to(2);
            dispenser.supply(10..12);
        });
        let caller = beside(&dispenser, |dispenser| (dispenser.gap(), dispenser.word.peek()));
        let (gap, word) = (supplier(), caller()).1;
        assert!(gap == (0..0) || word == 2, "a gap from the future");
        format!("{gap:?}")
    });
}

/// A call may say that the tickets are used up only if it has seen the last block.
#[test]
fn the_end_comes_with_the_last_block() {
    explore(3, &["false", "true"], || {
        let dispenser = Arc::new(Dispenser::new());
        let supplier = beside(&dispenser, |dispenser| (dispenser.supply(0..3), dispenser.finish()));
        let caller = beside(&dispenser, |dispenser| (dispenser.has_ended(), dispenser.is_empty()));
        let (has_ended, is_empty) = (supplier(), caller()).1;
        assert!(!(has_ended && is_empty), "used up with tickets in hand");
        has_ended.to_string()
    });
}
