//! Getting a lease in a crowd, from a store that fails, and after a fleet was killed.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Barrier};
use std::time::Duration;

use rimeid::store::{Memory, StoreError};
use rimeid::{Clock, Error, Generator, Lease, ManualClock};

use crate::support::*;

#[test]
fn a_crowd_that_starts_at_once_needs_few_swaps() {
    const CROWD: usize = 200;
    let (store, together) = (Memory::new(), Barrier::new(CROWD));
    let started = on_threads(CROWD, || {
        // The delay lets everyone read the store before anyone has written to it.
        let link = Arc::new(FaultyStore {
            store: store.clone().into(),
            delay: ms(20),
            ..FaultyStore::default()
        });
        let builder = Generator::builder().clock(clock());
        together.wait();
        let ids = builder.lease(Lease::new(link.clone()).window(ms(600_000))).build().unwrap();
        (link.writes.load(SeqCst), ids)
    });
    assert_distinct(&started.iter().map(|(_, ids)| ids.node()).collect::<Vec<_>>());
    // Were all to try the lowest free node id, they would need a hundred each on average.
    let swaps: usize = started.iter().map(|(swaps, _)| swaps).sum();
    assert!(swaps <= 5 * CROWD, "{swaps} swaps");
}

#[test]
fn requests_that_fail_are_tried_again_within_the_patience() {
    let link = FaultyStore::on(&Memory::new());
    let build =
        |patience| tiny(&clock()).lease(Lease::new(link.clone()).patience(patience)).build();
    link.lost_requests.store(5, SeqCst);
    assert!(build(ms(1000)).is_ok());

    link.lost_requests.store(100, SeqCst);
    assert_says(build(ms(1000)), "no answer");
    assert!(link.lost_requests.load(SeqCst) > 80);
}

/// A store that fails every request in one way, and counts them. The first takes some time.
fn failing(error: StoreError, first_takes: Duration) -> (FaultyStore, Arc<AtomicUsize>) {
    let requests = Arc::new(AtomicUsize::new(0));
    let count = requests.clone();
    let store = FaultyStore::checking(move |_| {
        if count.fetch_add(1, SeqCst) == 0 {
            std::thread::sleep(first_takes);
        }
        Err(error.clone())
    });
    (store, requests)
}

#[test]
fn only_a_store_that_is_busy_gets_the_whole_patience() {
    let requests = |error: StoreError| {
        let (store, requests) = failing(error.clone(), ms(0));
        let lease = Lease::new(store).patience(ms(600_000));
        assert_eq!(tiny(&clock()).lease(lease).build().err(), Some(Error::Store(error)));
        requests.load(SeqCst)
    };
    assert_eq!(requests(StoreError::permanent("wrong password")), 1);
    // The pauses grow to between half a second and a second.
    assert!((2..=14).contains(&requests(StoreError::new("no answer"))));
    assert!(requests(StoreError::transient("too many clients")) > 600);
}

#[test]
fn when_killed_processes_hold_every_node_id_it_waits_for_the_first_to_come_free() {
    // A layout of its own, since generators on real clocks share their words across the process.
    rimeid::scheme!(Four { time: 41, node: 2, sequence: 3 }, tick = ms(1), epoch_ms = 0);
    let (store, time) = (Memory::new(), clock());
    let link = FaultyStore::on(&store);
    let killed =
        [(); 4].map(|()| tiny(&time).scheme::<Four>().lease(short(&link)).build().unwrap());
    link.set_down(true);
    drop(killed);

    let start = |patience| {
        // Each reading is a millisecond after the last.
        let time = ManualClock::new(at(T));
        let clock = Clock::custom(move || (time.advance(ms(1)), time.now()).1);
        let lease = Lease::new(store.clone()).patience(patience);
        Generator::builder().scheme::<Four>().clock(clock).lease(lease).build()
    };
    assert!(matches!(start(ms(10)), Err(Error::NoFreeNode { first: 0, last: 3, .. })));
    assert!(start(ms(60_000)).unwrap().next_id().unwrap().unix_ms() >= T + 102);
}

#[test]
fn when_live_processes_hold_every_node_id_it_does_not_wait_out_its_patience() {
    rimeid::scheme!(Pair { time: 41, node: 1, sequence: 3 }, tick = ms(1), epoch_ms = 0);
    let lease = Lease::new(Memory::new()).window(ms(4000)).patience(DAY);
    let start = || Generator::builder().scheme::<Pair>().lease(lease.clone()).build();
    let _alive = [start().unwrap(), start().unwrap()];
    assert!(matches!(start(), Err(Error::NoFreeNode { first: 0, last: 1, .. })));
}

#[test]
fn a_silent_store_is_tried_twice_and_the_time_that_it_takes_counts() {
    let (store, requests) = failing(StoreError::no_answer("silence"), ms(3100));
    let ids = Generator::builder().node(own_node()).lease(Lease::new(store).patience(DAY));
    assert_says(ids.build(), "silence");
    assert_eq!(requests.load(SeqCst), 2);
}

#[test]
fn a_store_that_may_forget_needs_a_quarantine() {
    let forgets = rimeid::store::Durability::Forgets("fsync is off".into());
    let store = FaultyStore { durability: Ok(forgets).into(), ..FaultyStore::default() };
    let lease = Lease::new(store).node_count(2);
    let build = |lease| tiny(&clock()).lease(lease).build_sharded();
    assert_says(build(lease.clone()), "fsync is off");
    build(lease.quarantine(true)).unwrap();
}
