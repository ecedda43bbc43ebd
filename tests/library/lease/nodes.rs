//! Node ids that are set aside or freed, and layouts that share a store.

use std::sync::atomic::Ordering::SeqCst;
use std::time::SystemTime;

use rimeid::store::Memory;
use rimeid::{Error, Generator, Layout, Lease, ManualClock, Scheme};

use crate::support::*;

const LAYOUT: &Layout = &Tiny::LAYOUT;

/// Setting aside and freeing go by the system's clock.
fn in_days(days: u32) -> ManualClock {
    ManualClock::new(SystemTime::now() + DAY * days)
}

#[test]
fn no_lease_takes_a_node_id_until_it_is_freed() {
    let lease = Lease::new(Memory::new());
    let start = |node| tiny(&in_days(1000)).nodes(node).lease(lease.clone()).build();
    lease.reserve_nodes(LAYOUT, 0..3).unwrap();
    let last = start(None).unwrap();
    assert_eq!(last.node(), 3);
    assert!(matches!(start(None), Err(Error::NoFreeNode { .. })));
    assert!(matches!(start(Some(1)), Err(Error::NodeReserved { node: 1, .. })));

    lease.free_node(LAYOUT, 1).unwrap();
    assert_eq!(start(None).unwrap().node(), 1);
    let reserved = lease.holders(LAYOUT).unwrap().into_iter().map(|holder| holder.reserved);
    assert_eq!(Vec::from_iter(reserved), [true, false, true, false]);
}

#[test]
fn a_range_with_a_live_holder_or_outside_the_layout_is_refused_whole() {
    let link = FaultyStore::on(&Memory::new());
    let lease = Lease::new(link.clone()).window(ms(600_000));
    let _holder = tiny(&in_days(0)).node(2).lease(lease.clone()).build().unwrap();
    let writes = link.writes.load(SeqCst);
    assert!(matches!(lease.reserve_nodes(LAYOUT, ..), Err(Error::NodeHeld { node: 2, .. })));
    assert!(matches!(lease.free_node(LAYOUT, 2), Err(Error::NodeHeld { node: 2, .. })));
    assert_says(lease.reserve_nodes(LAYOUT, 3..5), "node ids 0 to 3");
    assert_eq!(link.writes.load(SeqCst), writes);
}

#[test]
fn setting_aside_can_be_repeated_takes_released_node_ids_and_has_a_limit() {
    let link = FaultyStore::on(&Memory::new());
    let lease = Lease::new(link.clone());
    drop(
        tiny(&ManualClock::new(SystemTime::now() - DAY))
            .node(0)
            .lease(lease.clone())
            .build()
            .unwrap(),
    );
    lease.reserve_nodes(LAYOUT, 0..2).unwrap();
    let writes = link.writes.load(SeqCst);
    assert_eq!((lease.reserve_nodes(LAYOUT, 0..2), link.writes.load(SeqCst)), (Ok(()), writes));
    assert_eq!((lease.reserve_nodes(LAYOUT, 0..3), link.writes.load(SeqCst)), (Ok(()), writes + 1));

    link.set_down(true);
    let wide = "time:41,node:20,sequence:2".parse().unwrap();
    assert_says(lease.reserve_nodes(&wide, 10..65_546), "it is down");
    assert_says(lease.reserve_nodes(&wide, 10..65_547), "at most 65536");
}

#[test]
fn a_free_node_id_is_set_aside_at_random_and_once_and_binds_its_namespace() {
    let lease = Lease::new(Memory::new()).namespace("orders".parse().unwrap());
    assert_eq!(lease.clone().within(3..).reserve_free_node(LAYOUT), Ok(3));
    assert_says(lease.holders(&Layout::TWITTER), "orders/layout is for the layout");

    let start = |node| tiny(&in_days(0)).node(node).lease(lease.clone().window(DAY)).build();
    let (_holder, ()) = (start(2).unwrap(), drop(start(1).unwrap()));
    assert_eq!([(); 2].map(|()| lease.reserve_free_node(LAYOUT).unwrap()).iter().sum::<u64>(), 1);
    let elsewhere = |_| Lease::new(Memory::new()).reserve_free_node(&Layout::DEFAULT).unwrap();
    assert!(std::collections::BTreeSet::from_iter((0..20).map(elsewhere)).len() > 10);
    assert!(matches!(lease.reserve_free_node(LAYOUT), Err(Error::NoFreeNode { last: 3, .. })));
}

#[test]
fn a_lease_that_comes_in_between_keeps_its_node_id() {
    let store = Memory::new();
    let link = FaultyStore::on(&store);
    let operator = Lease::new(link.clone()).within(3..);
    operator.reserve_nodes(LAYOUT, 0..1).unwrap();
    let rival = tiny(&in_days(0)).node(3).lease(Lease::new(store));
    *link.before_write.lock().unwrap() = Some(Box::new(|| drop(rival.build())));
    assert_says(operator.reserve_free_node(LAYOUT), "node id 3 changed meanwhile");
}

#[test]
fn freeing_leaves_alone_what_is_free_or_may_be_healthy_and_waits_for_no_released_holder() {
    let link = FaultyStore::on(&Memory::new());
    let lease = Lease::new(link.clone()).window(DAY);
    let start = |node, days| tiny(&in_days(days)).node(node).lease(lease.clone()).build().unwrap();
    let (_longest, ()) = (start(0, 0), drop(start(1, 0)));
    start(2, 365).next_id().unwrap();

    let writes = link.writes.load(SeqCst);
    assert!(matches!(lease.free_node(LAYOUT, 0), Err(Error::NodeHeld { node: 0, .. })));
    assert_eq!((lease.free_node(LAYOUT, 1), link.writes.load(SeqCst)), (Ok(()), writes));
    assert_eq!((lease.free_node(LAYOUT, 2), link.writes.load(SeqCst)), (Ok(()), writes + 1));
}

#[test]
fn a_node_id_reserved_into_the_far_future_is_freed_only_once_its_holder_is_gone() {
    let store = Memory::new();
    let (link, operator) = (FaultyStore::on(&store), Lease::new(store));
    let wrong = tiny(&in_days(365)).node(0).lease(short(&link)).build().unwrap();
    let start = || tiny(&in_days(1)).node(0).lease(operator.clone()).build();

    let refusal = operator.clone().window(ms(20_000)).free_node(LAYOUT, 0);
    assert!(matches!(refusal, Err(Error::NodeHeld { node: 0, .. })), "{refusal:?}");
    assert!(wrong.next_id().is_ok() && wrong.health().alarm.is_none());
    assert!(matches!(start(), Err(Error::NodeHeld { node: 0, .. })));

    link.set_down(true);
    drop(wrong);
    operator.clone().window(ms(100)).free_node(LAYOUT, 0).unwrap();
    assert_eq!(start().unwrap().node(), 0);
}

#[test]
fn two_splits_of_the_same_bits_warn_of_each_other_while_their_ids_can_be_equal() {
    let (clock, link) = (clock(), FaultyStore::on(&Memory::new()));
    let start = |fields: &str, node| {
        let builder = Generator::builder().layout(fields.parse().unwrap()).node(node);
        builder.clock(&clock).lease(short(&link)).build().unwrap()
    };
    // Node id 9 of 64 lies within node id 1 of 8.
    let old = start("time:41,node:6,sequence:6", 9);
    let [apart, new] = [2, 1].map(|node| start("time:41,node:3,sequence:9", node));
    let overlaps = |problem| matches!(problem, Some(Error::LayoutsOverlap { .. }));
    assert!(overlaps(new.health().problem) && new.health().is_ready());
    eventually("the old one was warned too", || overlaps(old.health().problem));
    assert_eq!(apart.health().problem, None);

    old.close().unwrap();
    clock.advance(ms(50));
    eventually("the warning ended", || new.health().problem.is_none());
}

#[test]
fn an_inspection_looks_at_the_node_ids_that_are_leased_or_else_at_all_that_can_be() {
    let store = Memory::new();
    let lease = Lease::new(store.clone()).window(DAY);
    let [old, new]: [Layout; 2] =
        ["time:41,node:6,sequence:6", "time:41,node:3,sequence:9"].map(|it| it.parse().unwrap());
    let start = |layout, node, clock: ManualClock, lease: &Lease| {
        tiny(&clock).layout(layout).node(node).lease(lease.clone()).build().unwrap()
    };
    let overlapping = || match lease.inspect(&new).unwrap().problems[..] {
        [Error::LayoutsOverlap { node, .. }] => Some(node),
        _ => None,
    };
    let _old = [1, 2, 3, 4, 5].map(|node| start(old, 8 * node, in_days(0), &lease));
    assert_eq!(overlapping(), Some(1));

    // A node id that is released, or whose window has run out, is not leased.
    start(new, 2, in_days(2), &lease).next_id().unwrap();
    let _expired = start(new, 3, ManualClock::new(SystemTime::now() - 2 * DAY), &lease);
    let _apart = start(new, 6, in_days(0), &lease);
    assert_eq!(overlapping(), None);
    let _within = start(new, 4, in_days(0), &lease);
    assert_eq!(overlapping(), Some(4));
}

#[test]
fn a_node_id_that_is_set_aside_overlaps_another_layouts_as_a_leased_one_does() {
    let lease = Lease::new(Memory::new());
    let [old, new]: [Layout; 2] =
        ["time:41,node:6,sequence:6", "time:41,node:3,sequence:9"].map(|it| it.parse().unwrap());
    let overlaps = |problem: Option<&Error>| matches!(problem, Some(Error::LayoutsOverlap { .. }));
    lease.reserve_nodes(&old, 63..64).unwrap();
    let ids = Generator::builder().layout(new).node(7).lease(lease.clone()).build().unwrap();
    assert!(overlaps(ids.health().problem.as_ref()));
    for layout in [old, new] {
        assert!(overlaps(lease.inspect(&layout).unwrap().problems.first()), "{layout}");
    }
    ids.close().unwrap();
    assert_eq!(lease.within(6..8).reserve_free_node(&new), Ok(6));
}
