//! Leases while all is well.

use std::collections::BTreeSet;
use std::ops::Bound;
use std::sync::Arc;

use rimeid::store::Memory;
use rimeid::{
    Clock, Error, Exhaustion, Generator, Global, Layout, Lease, ManualClock, Rollback, Scheme,
};

use crate::support::*;

pub fn reserved_until(lease: &Lease) -> Vec<(u64, std::time::SystemTime, bool)> {
    let holders = lease.holders(&Tiny::LAYOUT).unwrap().into_iter();
    holders.map(|holder| (holder.node, holder.until, holder.released)).collect()
}

#[test]
fn twenty_with_one_host_name_and_pid_get_twenty_node_ids() {
    let store = Memory::new();
    let build = || Generator::builder().clock(clock()).lease(Lease::new(store.clone())).build();
    assert_distinct(
        &on_threads(20, || build().unwrap()).iter().map(|ids| ids.node()).collect::<Vec<_>>(),
    );
}

#[test]
fn a_fifth_holder_of_four_node_ids_starts_after_one_has_ended() {
    let (clock, lease) = (clock(), Lease::new(Memory::new()));
    let build = || tiny(&clock).lease(lease.clone()).build();
    let four = [(); 4].map(|()| build().unwrap());
    assert_distinct(&four.each_ref().map(|ids| ids.node()));
    assert_says(build(), "no free node id from 0 to 3");

    let last = four[0].next_id().unwrap();
    four[0].close().unwrap();
    let first = build().unwrap().next_id().unwrap();
    assert_eq!((first.node(), first.unix_ms()), (last.node(), T + 1));
}

#[test]
fn a_window_is_reserved_first_and_its_rest_given_back() {
    static IDS: Global<Generator<Tiny>> = Global::new();
    let (clock, lease) = (clock(), Lease::new(Memory::new()).window(ms(60_000)));
    let ids = IDS.init(tiny(&clock).node(2).lease(lease.clone()).build().unwrap()).unwrap();
    assert_eq!(reserved_until(&lease), [(2, at(T + 60_002), false)]);
    clock.advance(ms(500));
    assert_eq!((ids.health().problem, ids.health().lease_left), (None, Some(ms(59_502))));

    ids.close().unwrap();
    assert_eq!(reserved_until(&lease), [(2, at(T + 501), true)]);
    assert_eq!((ids.next_id(), ids.health().lease_left), (Err(Error::Closed), Some(ms(0))));

    // A holder that issued nothing gives back all it took, and no more.
    drop(tiny(&clock).node(2).lease(lease.clone()).build().unwrap());
    assert_eq!(reserved_until(&lease), [(2, at(T + 501), true)]);
    assert!(format!("{lease:?}").contains("window: 60s"));
}

#[test]
fn borrowed_ticks_are_reserved_too() {
    let (clock, lease) = (clock(), Lease::new(Memory::new()));
    let ids = tiny(&clock).node(0).on_exhaustion(Exhaustion::Borrow { max_lead: ms(50) });
    let ids = ids.lease(lease.clone()).build().unwrap();
    assert_eq!(reserved_until(&lease), [(0, at(T + 10_052), false)]);
    let last = std::iter::from_fn(|| ids.try_next_id().ok()).take(1000).last().unwrap();
    drop(ids);
    let first = tiny(&clock).node(0).lease(lease).build().unwrap().next_id().unwrap();
    assert_eq!((last.unix_ms(), first.unix_ms()), (T + 50, T + 51));
}

#[test]
fn it_renews_in_the_background_and_at_once_after_a_pause() {
    let (clock, lease) = (clock(), Lease::new(Memory::new()).window(ms(100)));
    let _ids = tiny(&clock).node(0).lease(lease.clone()).build().unwrap();
    clock.advance(ms(60));
    eventually("it renewed", || reserved_until(&lease) == [(0, at(T + 162), false)]);

    let ids = tiny(&clock).lease(lease.window(ms(3_600_000))).build().unwrap();
    clock.advance(ms(7_200_000));
    assert_eq!(ids.next_id().unwrap().time(), clock.now());
}

#[test]
fn a_second_claim_on_a_given_node_id_names_the_holder() {
    // On this clock the second would wait for an hour, did it not see the first renew.
    let lease = Lease::new(Memory::new()).window(ms(1000)).patience(ms(3_600_000));
    for clock in [Clock::tsc(), clock().into()] {
        let node = own_node();
        let build =
            || Generator::builder().node(node).clock(clock.clone()).lease(lease.clone()).build();
        let _first = build().unwrap();
        assert_says(build(), &format!(":{} for another", std::process::id()));
    }
}

#[test]
fn free_node_ids_come_from_the_range() {
    let nodes = |lease: Lease| {
        tiny(&clock()).lease(lease).build_sharded().map(|ids| BTreeSet::from_iter(ids.nodes()))
    };
    let lease = || Lease::new(Memory::new()).node_count(2);
    assert_eq!(nodes(lease().within(2..)), Ok([2, 3].into()));
    assert_eq!(nodes(lease().within((Bound::Excluded(0), Bound::Included(2)))), Ok([1, 2].into()));
    assert_says(nodes(lease().within(2..2)), "node ids 0 to 3");
    assert_says(nodes(lease().within(..5)), "node ids 0 to 3");
    assert_says(nodes(lease().window(ms(99))), "from 100 ms to 24 h");

    // It claims all or none.
    let one = lease().within(1..2);
    assert_says(nodes(one.clone()), "no free node id from 1 to 1");
    assert!(reserved_until(&one)[0].2);
}

#[test]
fn spares_from_the_store_are_those_that_rested_longest() {
    let (clock, lease) = (clock(), Lease::new(Memory::new()));
    for node in [2, 1, 3, 0] {
        tiny(&clock).node(node).lease(lease.clone()).build().unwrap().next_id().unwrap();
        clock.advance(ms(100));
    }
    let ids = tiny(&clock).node(1).on_rollback(Rollback::Spare).spare_nodes([0]);
    let ids = ids.lease(lease.spare_count(1)).build().unwrap();
    assert_eq!(ids.next_id().unwrap().node(), 1);
    clock.rewind(ms(50));
    assert_eq!(ids.next_id().unwrap().node(), 0);
    clock.set(at(T + 1));
    assert_eq!(ids.next_id().unwrap().node(), 2);
    clock.set(at(T));
    assert!(matches!(ids.next_id(), Err(Error::ClockBehind { .. })));
}

#[test]
fn a_clock_far_from_the_stores_is_refused_before_it_reserves() {
    let link = Arc::new(FaultyStore { clock: Some(Box::new(|| at(T))), ..FaultyStore::default() });
    let lease = Lease::new(link).max_skew(ms(2000)).window(ms(100));
    let build = |clock: &ManualClock| tiny(clock).node(0).lease(lease.clone()).build();
    assert_says(build(&ManualClock::new(at(T + 2001))), "2.0s ahead of the store's");
    assert_says(build(&ManualClock::new(at(T - 9000))), "9.0s behind the store's");
    assert_eq!(reserved_until(&lease), []);

    // Once it runs, it is the store's clock that stands still.
    let clock = ManualClock::new(at(T + 2000));
    let ids = build(&clock).unwrap();
    clock.advance(ms(3_600_000));
    eventually("it went on", || ids.next_id().is_ok());
    eventually("it said so", || matches!(ids.health().problem, Some(Error::ClockSkew { .. })));
}

#[test]
fn each_layout_has_a_namespace_and_a_named_one_keeps_its_layout() {
    let lease = Lease::new(Memory::new()).within(0..1);
    let build = |layout, lease: &Lease| tiny(&clock()).layout(layout).lease(lease.clone()).build();
    let widened = "time:42,host:10,sequence:12".parse().unwrap();
    let _both = [Layout::DEFAULT, Layout::TWITTER].map(|layout| build(layout, &lease).unwrap());
    assert_says(build(widened, &lease), "no free node id");

    let named = lease.namespace("orders".parse().unwrap());
    assert_eq!(build(Layout::DEFAULT, &named).unwrap().node(), 0);
    assert_says(build(Layout::TWITTER, &named), "orders/layout is for the layout time:41");
    assert_says(named.holders(&Layout::TWITTER), "is for the layout");
}

#[test]
fn a_node_id_cut_otherwise_in_this_process_is_passed_over() {
    let layout = "time:42,node:2,sequence:9".parse().unwrap();
    let _cut = Generator::builder().layout(layout).node(0).sequence_shards(2).build_sharded();
    let ids =
        Generator::builder().layout(layout).lease(Lease::new(Memory::new()).within(..2)).build();
    assert_ne!(ids.unwrap().node(), 0);
}

#[test]
fn a_dropped_generator_frees_its_node_id_for_another_cut_at_once() {
    let node = own_node();
    for shards in [1, 2].repeat(20) {
        let ids = Generator::builder().node(node).sequence_shards(shards);
        ids.lease(Lease::new(Memory::new())).build_sharded().unwrap().next_id().unwrap();
    }
}

#[test]
fn behind_the_clock_a_window_reaches_from_the_last_tick_used() {
    let (clock, link) = (clock(), FaultyStore::on(&Memory::new()));
    let lease = Lease::new(link.clone()).window(ms(100));
    let ids = tiny(&clock).node(0).lease(lease.clone()).build().unwrap();
    link.set_down(true);
    clock.set(at(T + 90));
    ids.next_id().unwrap();
    clock.set(at(T));
    link.set_down(false);
    eventually("it renewed", || reserved_until(&lease) == [(0, at(T + 192), false)]);
}

#[cfg(all(target_os = "linux", not(rimeid_portable)))]
#[test]
fn a_holder_is_named_by_its_host_and_process() {
    let lease = Lease::new(Memory::new());
    drop(tiny(&clock()).lease(lease.clone()).build().unwrap());
    let host = std::fs::read_to_string("/proc/sys/kernel/hostname").unwrap();
    let expected = format!("{}:{}", host.trim(), std::process::id());
    assert_eq!(lease.holders(&Tiny::LAYOUT).unwrap()[0].name, expected);
}
