//! The background work of a ticket source, with the time in the test's hands.

use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::error::Error;
use crate::fleet::ticket::counter::StoredCounter;
use crate::fleet::ticket::dispenser::AtGap;
use crate::fleet::ticket::refill::{Refiller, resize};
use crate::store::record::Namespace;
use crate::store::{Memory, Name, Store};

#[test]
fn a_block_of_tickets_is_sized_to_last_ten_seconds() {
    let after = |seconds| resize(1000, Duration::from_secs(seconds), &(100..=3000));
    assert_eq!([0, 5, 10, 40, 1000].map(after), [3000, 2000, 1000, 250, 100]);
    assert_eq!(resize(1000, Duration::ZERO, &(1..=u64::MAX)), 4000);
}

/// One process's source of blocks of 10, from the numbers below `end`.
fn refiller(store: &Memory, end: u64) -> Refiller {
    let space = Namespace { store: Arc::new(store.clone()), namespace: Name::trusted("tickets") };
    Refiller::new([StoredCounter { space, offset: 1, step: 1, bounds: 0..end }].into(), 0, 10..=10)
}

fn take(refiller: &Refiller) -> Option<u64> {
    refiller.in_hand.dispenser.take(AtGap::Cross).map(|(number, _)| number)
}

fn record(store: &Memory) -> String {
    let name = Name::trusted("tickets");
    store.get(&name, &name).unwrap().unwrap()
}

fn restore(store: &Memory, backup: &str) {
    let name = Name::trusted("tickets");
    assert_eq!(store.compare_and_swap(&name, &name, Some(&record(store)), backup), Ok(true));
}

#[test]
fn an_idle_source_restores_the_highest_count_it_saw_and_reports_that_for_a_minute() {
    let (store, start) = (Memory::new(), Instant::now());
    let at = |seconds| start + Duration::from_secs(seconds);
    let (mut ours, mut theirs) = (refiller(&store, 100), refiller(&store, 100));
    ours.run(at(0)).unwrap();
    let backup = record(&store);
    theirs.run(at(0)).unwrap();
    ours.run(at(10)).unwrap();

    restore(&store, &backup);
    ours.run(at(14)).unwrap();
    assert_eq!((take(&ours), ours.in_hand.findings(at(14)).warning), (Some(0), None));
    ours.run(at(20)).unwrap();
    assert_eq!((take(&ours), take(&theirs)), (Some(20), Some(10)));
    ours.run(at(30)).unwrap();
    assert!(matches!(ours.in_hand.findings(at(79)).warning, Some(Error::StoreForgot { .. })));
    assert_eq!(ours.in_hand.findings(at(80)).warning, None);
}

#[test]
fn a_counter_that_has_ended_is_written_back_too() {
    let (store, now) = (Memory::new(), Instant::now());
    refiller(&store, 20).run(now).unwrap();
    let (backup, mut ours) = (record(&store), refiller(&store, 20));
    ours.run(now).unwrap();
    let full = record(&store);
    assert_eq!([(); 6].map(|()| take(&ours))[5], Some(15));
    assert_eq!(ours.run(now), Err(Error::TicketsUsedUp));

    restore(&store, &backup);
    assert_eq!(ours.run(now + Duration::from_secs(10)), Err(Error::TicketsUsedUp));
    assert_eq!((take(&ours), record(&store)), (None, full));
}

#[test]
fn a_block_is_fetched_once_more_than_half_of_the_last_is_gone() {
    let mut ours = refiller(&Memory::new(), 100);
    let in_hand = [(); 7].map(|()| {
        ours.run(Instant::now()).unwrap();
        (ours.in_hand.dispenser.len(), take(&ours)).0
    });
    assert_eq!(in_hand, [10, 9, 8, 7, 6, 5, 14]);
}
