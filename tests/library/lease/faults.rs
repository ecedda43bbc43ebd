//! Leases when the store, the process or the clock fails.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicU32, AtomicUsize};
use std::time::SystemTime;

use rimeid::store::Memory;
use rimeid::{Clock, Error, Generator, Id, Layout, Lease, ManualClock};

use crate::lease::holding::reserved_until;
use crate::support::*;

#[test]
fn with_the_store_down_it_uses_its_window_then_fails_then_recovers() {
    let (clock, link) = (clock(), FaultyStore::on(&Memory::new()));
    let ids = tiny(&clock).node(0).lease(short(&link)).build().unwrap();
    link.set_down(true);
    eventually("the trouble showed", || matches!(ids.health().problem, Some(Error::Store(_))));
    let ready_at = |time| (clock.set(at(time)), ids.health().is_ready()).1;
    assert_eq!([T + 77, T + 78].map(ready_at), [true, false]);
    clock.set(at(T + 101));
    let mut local = ids.local();
    assert_eq!(local.next_id().unwrap().unix_ms(), T + 101);
    clock.set(at(T + 102));
    assert!(matches!(ids.next_id(), Err(Error::LeaseExpired { node: 0, .. })));
    assert!(matches!(local.next_id(), Err(Error::LeaseExpired { .. })));
    assert_eq!((ids.health().lease_left, ids.stats().waits), (Some(ms(0)), 0));

    link.set_down(false);
    eventually("it recovered", || ids.health().is_ready());
    assert_eq!(ids.next_id().unwrap().node(), 0);
}

#[test]
fn a_renewal_never_lowers_a_write_whose_answer_was_lost() {
    let (clock, store) = (clock(), Memory::new());
    let (link, lease) = (FaultyStore::on(&store), Lease::new(store));
    let _ids = tiny(&clock).lease(short(&link)).build().unwrap();
    let (theirs, their_clock) = (link.clone(), clock.clone());
    let (first, mut writes) = (reserved_until(&lease)[0], 0);
    // The first write that follows this one is made with the clock ahead, and its answer is lost.
    *link.before_write.lock().unwrap() = Some(Box::new(move || {
        their_clock.set(at(T + 50));
        let link = theirs.clone();
        *theirs.before_write.lock().unwrap() = Some(Box::new(move || {
            link.lost_replies.store(1, SeqCst);
            their_clock.set(at(T));
        }));
    }));
    eventually("the write was applied", || reserved_until(&lease)[0] > first);
    let (farthest, before) = (reserved_until(&lease)[0], link.writes.load(SeqCst));
    while writes < before + 4 {
        writes = link.writes.load(SeqCst);
        assert_eq!(reserved_until(&lease)[0], farthest);
    }
}

#[test]
fn a_stalled_holder_can_neither_renew_nor_release_what_another_took() {
    for given in [Some(0), None] {
        let store = Memory::new();
        let (early, late, link) = (clock(), ManualClock::new(at(T + 102)), FaultyStore::on(&store));
        let stalled = tiny(&early).nodes(given).lease(short(&link).within(..2)).build().unwrap();
        link.set_down(true);
        let (lease, node) = (Lease::new(store), stalled.node());
        let taker = tiny(&late).node(node).lease(lease.clone()).build().unwrap();
        let (theirs, reserved) = (taker.next_id().unwrap(), reserved_until(&lease)[0]);

        early.set(at(T + 101));
        assert!(stalled.next_id().unwrap() < theirs);
        early.set(at(T + 102));
        link.set_down(false);
        if given.is_some() {
            let is_held = |error| matches!(error, Error::NodeHeld { node: 0, .. });
            eventually("it saw the taker", || stalled.health().problem.is_some_and(is_held));
            assert!(matches!(stalled.next_id(), Err(Error::LeaseExpired { .. })));
        } else {
            eventually("it moved", || stalled.health().is_ready());
            assert_eq!((stalled.next_id().unwrap().node(), stalled.node()), (1 - node, 1 - node));
        }
        stalled.close().unwrap();
        assert!(reserved_until(&lease).contains(&reserved));
    }
}

#[test]
fn only_the_lost_node_id_of_several_is_replaced() {
    let (store, clock) = (Memory::new(), clock());
    let link = FaultyStore::on(&store);
    let ids =
        tiny(&clock).sequence_shards(2).lease(short(&link).node_count(3)).build_sharded().unwrap();
    link.set_down(true);
    clock.advance(ms(200));
    let mut nodes = ids.nodes();
    let _taker = tiny(&clock).node(nodes[1]).lease(Lease::new(store)).build().unwrap();
    nodes[1] = (0..4).find(|node| !nodes.contains(node)).unwrap();
    link.set_down(false);
    eventually("it moved", || ids.nodes() == nodes && ids.health().is_ready());
}

#[test]
fn closing_tries_each_node_id_once() {
    let link = FaultyStore::on(&Memory::new());
    let ids = tiny(&clock()).lease(Lease::new(link.clone()).node_count(4)).build_sharded().unwrap();
    link.lost_requests.store(10, SeqCst);
    assert_says(ids.close(), "no answer");
    assert_eq!((link.lost_requests.load(SeqCst), ids.next_id()), (6, Err(Error::Closed)));
}

/// Leaves node 0 reserved until `T + 102`, as a killed process would.
fn crash(store: &Memory) {
    let link = FaultyStore::on(store);
    let ids = tiny(&clock()).node(0).lease(short(&link)).build().unwrap();
    ids.next_id().unwrap();
    link.set_down(true);
    assert_says(ids.close(), "it is down");
    assert_eq!(ids.next_id(), Err(Error::Closed));
}

#[test]
fn a_restart_behind_the_clock_fails_or_moves() {
    let store = Memory::new();
    crash(&store);
    let restarted = || tiny(&ManualClock::new(at(T - 5000))).lease(Lease::new(store.clone()));
    assert_says(restarted().node(0).build(), "for another 5.1s");
    assert_ne!(restarted().build().unwrap().node(), 0);
}

#[test]
fn a_restart_waits_out_a_dead_holder_within_its_patience() {
    let store = Memory::new();
    crash(&store);
    let restart = |lease: Lease, behind| {
        // Each reading is 10 ms after the last.
        let time = ManualClock::new(at(T - behind));
        let clock = Clock::custom(move || (time.advance(ms(10)), time.now()).1);
        Generator::builder().scheme::<Tiny>().node(0).clock(clock).lease(lease).build()
    };
    let lease = Lease::new(store).window(ms(2000));
    assert_says(restart(lease.clone(), 4000), "is reserved by");
    assert_says(restart(lease.clone().patience(ms(50)), 1000), "is reserved by");
    assert!(restart(lease, 0).unwrap().next_id().unwrap().unix_ms() >= T + 102);
}

#[test]
fn a_clean_restart_behind_the_clock_waits_up_to_one_and_a_half_windows() {
    let lease = Lease::new(Memory::new());
    let first_at =
        |time| tiny(&ManualClock::new(at(time))).node(0).lease(lease.clone()).build()?.next_id();
    assert_eq!(first_at(T).unwrap().unix_ms(), T);
    assert_says(first_at(T - 15_001), "is reserved by");
    assert_eq!(first_at(T - 14_000).unwrap().unix_ms(), T + 1);
}

#[test]
fn a_renewal_whose_reply_was_lost_is_found_again() {
    let (clock, link) = (clock(), FaultyStore::on(&Memory::new()));
    let lease = Lease::new(link.clone()).window(ms(60_000));
    let ids = tiny(&clock).node(0).lease(lease.clone()).build().unwrap();
    link.lost_replies.store(1, SeqCst);
    clock.advance(ms(100_000));
    eventually("it renewed", || ids.next_id().is_ok());
    ids.close().unwrap();
    assert_eq!(reserved_until(&lease), [(0, at(T + 100_001), true)]);
}

#[test]
fn a_claim_whose_reply_was_lost_is_made_again_and_wastes_no_node_id() {
    let (store, clock) = (Memory::new(), clock());
    drop(tiny(&clock).node(0).lease(Lease::new(store.clone())).build());
    let link = FaultyStore::on(&store);
    let lease = Lease::new(link.clone());
    link.lost_replies.store(1, SeqCst);
    let ids = tiny(&clock).lease(lease.clone()).build().unwrap();
    assert_eq!((ids.next_id().unwrap().unix_ms(), link.writes.load(SeqCst)), (T, 2));
    let held = reserved_until(&lease).into_iter().filter(|(.., released)| !released);
    assert_eq!(Vec::from_iter(held), [(ids.node(), at(T + 10_002), false)]);
}

#[test]
fn a_lost_race_for_a_node_id_is_noticed() {
    for given in [Some(0), None] {
        let (store, clock) = (Memory::new(), clock());
        let rival = tiny(&clock).node(0).lease(Lease::new(store.clone()));
        drop(tiny(&clock).lease(Lease::new(store.clone())).build());
        let link = FaultyStore::on(&store);
        let (won, winner) = std::sync::mpsc::channel();
        *link.before_write.lock().unwrap() =
            Some(Box::new(move || won.send(rival.build()).unwrap()));
        let loser = tiny(&clock).nodes(given).lease(Lease::new(link)).build();
        assert_eq!(winner.recv().unwrap().unwrap().node(), 0);
        match given {
            Some(_) => assert_says(loser, "for another 10.0s"),
            None => assert_ne!(loser.unwrap().node(), 0),
        }
    }
}

#[test]
fn a_lost_race_for_a_namespace_is_noticed() {
    let (store, name) = (Memory::new(), || "orders".parse().unwrap());
    let rival = Generator::builder()
        .clock(clock())
        .node(3)
        .lease(Lease::new(store.clone()).namespace(name()));
    let link = FaultyStore::on(&store);
    *link.before_write.lock().unwrap() = Some(Box::new(|| drop(rival.build())));
    assert_says(
        tiny(&clock()).node(0).lease(Lease::new(link).namespace(name())).build(),
        "is for the layout",
    );
}

#[test]
fn a_store_that_panics_is_reported_and_asked_again() {
    let (clock, link) = (clock(), FaultyStore::on(&Memory::new()));
    let ids = tiny(&clock).lease(short(&link)).build().unwrap();
    link.panics.store(true, SeqCst);
    let says_so = |error: Error| error.to_string().contains("panicked");
    eventually("the panic showed", || ids.health().problem.is_some_and(says_so));
    link.panics.store(false, SeqCst);
    clock.advance(ms(1000));
    eventually("it renewed", || ids.health().problem.is_none() && ids.next_id().is_ok());
    ids.close().unwrap();
}

#[test]
fn sixteen_node_ids_are_claimed_renewed_and_released_in_the_time_of_one() {
    let (clock, writes) = (clock(), Arc::new(AtomicUsize::new(0)));
    let begun = writes.clone();
    let store = FaultyStore::checking(move |request| {
        if matches!(request, Request::Write(key) if key.as_str().starts_with("node-")) {
            let all = (begun.fetch_add(1, SeqCst) + 1).next_multiple_of(16);
            eventually("sixteen writes were under way", || begun.load(SeqCst) >= all);
        }
        Ok(())
    });
    let lease = Lease::new(store).node_count(16).window(ms(100));
    let ids = Generator::builder().clock(&clock).lease(lease).build_sharded().unwrap();
    eventually("it renewed", || writes.load(SeqCst) >= 32);
    assert_eq!((ids.health().problem, ids.close()), (None, Ok(())));
}

/// The system's clock, and the number of hours by which it is set ahead.
fn jumping_clock() -> (Clock, Arc<AtomicU32>) {
    let hours = Arc::new(AtomicU32::new(0));
    let theirs = hours.clone();
    (Clock::custom(move || SystemTime::now() + DAY / 24 * theirs.load(SeqCst)), hours)
}

#[test]
fn a_clock_that_jumps_an_hour_for_a_moment_reserves_none_of_it() {
    let ((clock, hours), store) = (jumping_clock(), Memory::new());
    let lease = Lease::new(store).window(ms(600_000));
    let ids = Generator::builder().node(own_node()).clock(clock).lease(lease.clone());
    let ids = ids.build().unwrap();
    let before = ids.next_id().unwrap();

    hours.store(1, SeqCst);
    assert!(matches!(ids.next_id(), Err(Error::LeaseExpired { .. })));
    let is_skew = |error| matches!(error, Error::ClockSkew { ahead: true, .. });
    eventually("the jump showed", || ids.health().problem.is_some_and(is_skew));

    hours.store(0, SeqCst);
    let after = ids.next_id().unwrap();
    assert!(before < after && at(after.unix_ms()) <= SystemTime::now());
    assert!(lease.holders(&Layout::DEFAULT).unwrap()[0].until < SystemTime::now() + DAY / 48);
}

#[test]
fn a_jump_that_lasts_is_followed() {
    let ((clock, hours), link) = (jumping_clock(), FaultyStore::on(&Memory::new()));
    let ids = Generator::builder().node(own_node()).clock(clock).lease(short(&link));
    let ids = ids.build().unwrap();
    hours.store(365 * 24, SeqCst);
    let is_a_year_ahead = |id: Id| at(id.unix_ms()) > SystemTime::now() + DAY * 364;
    eventually("it went by the new time", || ids.next_id().is_ok_and(is_a_year_ahead));
}

#[test]
fn with_a_grace_it_stays_ready_and_says_how_long_it_can_go_on() {
    let (clock, link) = (clock(), FaultyStore::on(&Memory::new()));
    let ids = tiny(&clock).lease(short(&link).grace(ms(60_000))).build().unwrap();
    link.set_down(true);
    eventually("the trouble showed", || matches!(ids.health().problem, Some(Error::Store(_))));
    clock.set(at(T + 59_000));
    assert_eq!(ids.next_id().unwrap().unix_ms(), T + 59_000);
    assert_eq!((ids.health().is_ready(), ids.health().lease_left), (true, Some(ms(1102))));
    clock.set(at(T + 60_102));
    assert!(matches!(ids.next_id(), Err(Error::LeaseExpired { .. })) && !ids.health().is_ready());
    assert_says(
        tiny(&clock).lease(short(&link).grace(ms(1)).quarantine(true)).build(),
        "allows none",
    );
}
