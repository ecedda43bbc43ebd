//! Leases on a store that loses what it had acknowledged.

use std::sync::Arc;
use std::time::Duration;

use rimeid::store::{Memory, Name, Store};
use rimeid::{Error, Generator, Lease, ManualClock, Scheme};

use crate::support::*;

fn namespace() -> Name {
    "orders".parse().unwrap()
}

fn lease(link: &Arc<FaultyStore>) -> Lease {
    short(link).namespace(namespace())
}

fn backup(store: &Memory) -> Memory {
    let copy = Memory::new();
    for (key, record) in store.list(&namespace()).unwrap() {
        assert_eq!(copy.compare_and_swap(&namespace(), &key, None, &record), Ok(true));
    }
    copy
}

/// Whether IDs may have repeated, if the generator says that its store forgot.
fn forgot(ids: &Generator<Tiny>) -> Option<bool> {
    match ids.health().problem {
        Some(Error::StoreForgot { may_have_repeated, .. }) => Some(may_have_repeated),
        _ => None,
    }
}

/// The node ids that are reserved up to `unix_ms` at least.
fn reserved_to(lease: &Lease, unix_ms: u64) -> Vec<u64> {
    let holders = crate::lease::holding::reserved_until(lease).into_iter();
    holders.filter(|(_, until, _)| *until >= at(unix_ms)).map(|(node, ..)| node).collect()
}

#[test]
fn after_a_wipe_or_a_restore_each_holder_keeps_its_node_id_and_says_so_for_a_window() {
    for restore in [false, true] {
        let (store, clock) = (Memory::new(), clock());
        let link = FaultyStore::on(&store);
        let fleet = [0, 1, 2]
            .map(|node| tiny(&clock).lease(lease(&link).within(node..=node)).build().unwrap());
        let left = if restore { backup(&store) } else { Memory::new() };
        clock.advance(ms(50));
        eventually("all renewed", || reserved_to(&lease(&link), T + 150) == [0, 1, 2]);

        link.switch_to(&left);
        eventually("all noticed", || fleet.iter().all(|ids| forgot(ids) == Some(false)));
        assert_eq!(reserved_to(&lease(&link), T + 150), [0, 1, 2]);
        assert_eq!(fleet.each_ref().map(|ids| ids.next_id().unwrap().node()), [0, 1, 2]);
        assert!(fleet.iter().all(|ids| ids.health().is_ready()));
        let newcomer = tiny(&clock).lease(lease(&link)).build().unwrap();
        assert_eq!(newcomer.node(), 3);
        // After a wipe it has made a new one. Found after this alarm's end, that would raise another.
        let has_its_fingerprint =
            |ids: &Generator<Tiny>| ids.health().fingerprint == newcomer.health().fingerprint;
        eventually("all saw the fingerprint", || fleet.iter().all(has_its_fingerprint));
        drop(newcomer);

        // The calls above may have moved the clock, by waiting for a tick.
        clock.set(at(T + 149));
        eventually("all renewed", || reserved_to(&lease(&link), T + 249) == [0, 1, 2]);
        assert_eq!(fleet.each_ref().map(forgot), [Some(false); 3]);
        clock.advance(ms(1));
        eventually("the alarm ended", || fleet.iter().all(|ids| ids.health().problem.is_none()));
    }
}

#[test]
fn a_holder_whose_forgotten_node_id_was_taken_stops_at_once_and_says_that_ids_may_repeat() {
    for given in [Some(0), None] {
        let (clock, link, wiped) = (clock(), FaultyStore::on(&Memory::new()), Memory::new());
        let ids = tiny(&clock).nodes(given).lease(lease(&link).within(..2)).build().unwrap();
        let mut local = ids.local();
        let ours = local.next_id().unwrap();
        let node = ours.node();
        let taker = tiny(&clock).node(node).lease(lease(&FaultyStore::on(&wiped))).build().unwrap();
        assert_eq!(
            taker.next_id(),
            Ok(ours),
            "both are new, and the sequence has no room for more"
        );

        link.switch_to(&wiped);
        eventually("it noticed", || forgot(&ids) == Some(true));
        // Its window has 100 ms left, and none of that may be used. `health` may have filled this tick.
        clock.advance(ms(1));
        let is_another = |id: Result<rimeid::Id<Tiny>, _>| !id.is_ok_and(|id| id.node() == node);
        assert!(is_another(ids.try_next_id()) && is_another(local.try_next_id()));
        if given.is_none() {
            eventually("it moved", || ids.next_id().is_ok_and(|id| id.node() == 1 - node));
            assert_eq!(forgot(&ids), Some(true));
        }
        ids.close().unwrap();
        assert_eq!(reserved_to(&lease(&link), T + 100), [node]);
        assert_eq!(taker.health().problem, None);
    }
}

#[test]
fn a_quarantine_outlasts_a_forgotten_holder_whose_clock_is_ahead() {
    let start = |clock: &ManualClock, link| {
        tiny(clock).node(0).lease(lease(link).max_skew(ms(50)).quarantine(true)).build().unwrap()
    };
    let (early, link, wiped) =
        (clock(), FaultyStore::on(&Memory::new()), FaultyStore::on(&Memory::new()));
    let forgotten = start(&early, &link);
    link.set_down(true);
    let taker = start(&ManualClock::new(early.now() - ms(50)), &wiped);

    let one_a_tick = || (forgotten.try_next_id().ok(), early.advance(ms(1))).0;
    let last = std::iter::from_fn(one_a_tick).last().unwrap();
    assert_eq!((last.node(), taker.node()), (0, 0));
    assert!(last < taker.next_id().unwrap());
}

#[test]
fn a_skew_that_would_make_the_quarantine_endless_is_refused_and_not_recorded() {
    let (clock, link) = (clock(), FaultyStore::on(&Memory::new()));
    for skew in [ms(3_600_001), Duration::MAX] {
        let endless = lease(&link).max_skew(skew).quarantine(true);
        let refusals = [
            tiny(&clock).lease(endless.clone()).build().unwrap_err(),
            endless.reset_quarantine(&Tiny::LAYOUT).unwrap_err(),
        ];
        assert!(refusals.iter().all(|it| it.to_string().contains("at most 1 h")), "{refusals:?}");
    }
    let ids = tiny(&clock).lease(lease(&link).max_skew(ms(50)).quarantine(true)).build().unwrap();
    assert_eq!(ids.next_id().unwrap().unix_ms(), T + 202);
    assert!(tiny(&clock).lease(lease(&link).max_skew(Duration::MAX)).build().is_ok());
}

#[test]
fn a_holder_whose_window_ran_out_serves_another_quarantine() {
    let (clock, link) = (clock(), FaultyStore::on(&Memory::new()));
    let lease = lease(&link).max_skew(ms(50)).quarantine(true);
    let ids = tiny(&clock).node(0).lease(lease.clone()).build().unwrap();
    assert_eq!(ids.next_id().unwrap().unix_ms(), T + 202);

    clock.set(at(T + 1000));
    let is_quarantine = |error| matches!(error, Error::Quarantined { node: 0, .. });
    eventually("it was in quarantine", || ids.health().problem.is_some_and(is_quarantine));
    for now in [T + 1000, T + 1070, T + 1140, T + 1201] {
        clock.set(at(now));
        eventually("it renewed", || reserved_to(&lease, now + 100) == [0]);
        assert!(ids.try_next_id().is_err() && !ids.health().is_ready());
    }
    clock.set(at(T + 1202));
    eventually("it issued again", || ids.try_next_id().is_ok());
}

#[test]
fn a_new_holder_keeps_clear_of_a_forgotten_one_in_its_window_and_in_its_grace() {
    let (clock, link) = (clock(), FaultyStore::on(&Memory::new()));
    let start = |link| {
        let lease = lease(link).max_skew(ms(0)).grace(DAY / 2).window(ms(500));
        Generator::builder().clock(&clock).node(7).lease(lease)
    };
    let old = start(&link).build().unwrap();
    eventually("it settled", || (clock.advance(ms(1)), old.next_id().unwrap().sequence()).1 == 0);
    link.set_down(true);
    let wiped = FaultyStore::on(&Memory::new());
    let new = start(&wiped).sequence_shards(4).build_sharded().unwrap();
    let (mut handle, mut ids, mut lanes) = (old.local(), Vec::new(), Vec::new());
    eventually("the new one settled while the old one was in its grace", || {
        clock.advance(ms(1));
        let both = [handle.next_id().unwrap(), new.next_id().unwrap()];
        ids.extend(
            (0..20).flat_map(|_| [handle.next_id().unwrap(), new.next_id().unwrap()]).chain(both),
        );
        lanes.push(both.map(|id| id.sequence() / 512));
        lanes.last() == Some(&[7, 0])
    });
    assert_eq!(lanes[0][1], 4);
    assert_distinct(&ids);
}
