//! What holders watch for besides their own records: node ids that are set aside, the store's
//! settings, and the length of the quarantine.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use rimeid::store::{Durability, Memory};
use rimeid::{Error, Layout, Lease, ManualClock, NodeState, Scheme, Tickets};

use crate::support::*;

const LAYOUT: &Layout = &Tiny::LAYOUT;

fn today() -> ManualClock {
    ManualClock::new(SystemTime::now())
}

fn set_aside(lease: &Lease) -> Vec<(u64, Option<String>)> {
    let holders = lease.holders(LAYOUT).unwrap().into_iter();
    holders.filter(|it| it.state == NodeState::Reserved).map(|it| (it.node, it.label)).collect()
}

#[test]
fn a_node_id_is_set_aside_with_a_label_and_a_date_and_freed_in_a_range() {
    let (lease, before) = (Lease::new(Memory::new()), SystemTime::now() - ms(1));
    lease.clone().label("orders database").reserve_nodes(LAYOUT, 1..3).unwrap();
    let holder = &lease.holders(LAYOUT).unwrap()[1];
    assert_eq!(holder.label.as_deref(), Some("orders database"));
    assert!((before..SystemTime::now()).contains(&holder.since.unwrap()));
    assert_says(lease.clone().label("a\nb").reserve_nodes(LAYOUT, 3..4), "printable ASCII");

    let _held = tiny(&today()).node(0).lease(lease.clone()).build().unwrap();
    assert!(matches!(lease.free_nodes(LAYOUT, ..), Err(Error::NodeHeld { node: 0, .. })));
    assert_eq!(set_aside(&lease), []);
    eventually("it was set aside again", || lease.reserve_nodes(LAYOUT, 1..2).is_ok());
    assert_eq!(set_aside(&lease), [(1, None)], "a label is for one term");
}

#[test]
fn a_holder_writes_back_what_was_set_aside_and_not_what_was_freed() {
    let link = FaultyStore::on(&Memory::new());
    let operator = Lease::new(link.clone()).label("backfill");
    operator.reserve_nodes(LAYOUT, 2..4).unwrap();
    let ids = tiny(&today()).lease(short(&link)).build().unwrap();
    operator.free_node(LAYOUT, 2).unwrap();
    // It reads the namespace once a window, in which it renews at most five times.
    let writes = || link.writes.load(std::sync::atomic::Ordering::SeqCst);
    let before = writes();
    eventually("two windows passed", || writes() > before + 10);
    assert_eq!((set_aside(&operator).len(), ids.health().problem), (1, None));

    link.switch_to(&Memory::new());
    eventually("it was written back", || set_aside(&operator) == [(3, Some("backfill".into()))]);
    eventually("it said so", || ids.health().alarm.is_some());
    assert!(ids.health().alarm.unwrap().to_string().contains("set aside"));
}

#[test]
fn a_node_id_that_was_leased_after_its_setting_aside_was_lost_is_taken_back_with_the_alarm() {
    for earlier_terms in [0, 3] {
        let (link, restored, clock) = (FaultyStore::on(&Memory::new()), Memory::new(), today());
        Lease::new(link.clone()).reserve_nodes(LAYOUT, 3..4).unwrap();
        let witness = tiny(&clock).lease(short(&link)).build().unwrap();
        let intrude =
            || tiny(&clock).node(3).lease(short(&FaultyStore::on(&restored))).build().unwrap();
        (0..earlier_terms).for_each(|_| drop(intrude()));
        let intruder = intrude();

        link.switch_to(&restored);
        for ids in [&witness, &intruder] {
            eventually("the alarm rose", || {
                ids.health().alarm.is_some_and(|it| it.may_have_repeated())
            });
        }
        assert!(intruder.try_next_id().is_err());
        assert_eq!(set_aside(&Lease::new(restored)), [(3, None)]);
    }
}

#[test]
fn what_close_finds_stays_in_health() {
    let (link, emptied, clock) = (FaultyStore::on(&Memory::new()), Memory::new(), clock());
    let ids = tiny(&clock).node(0).lease(Lease::new(link.clone()).window(DAY)).build().unwrap();
    let _rival = tiny(&clock).node(0).lease(Lease::new(emptied.clone())).build().unwrap();
    link.switch_to(&emptied);
    let alarm = ids.close().unwrap_err();
    assert!(alarm.may_have_repeated());
    assert_eq!((ids.health().problem, ids.health().alarm), (Some(Error::Closed), Some(alarm)));
}

#[test]
fn a_risk_in_the_stores_settings_is_a_problem_and_no_refusal_for_as_long_as_it_lasts() {
    let at_risk = Durability::AtRisk("fsync is off".into());
    let store =
        Arc::new(FaultyStore { durability: Ok(at_risk.clone()).into(), ..FaultyStore::default() });
    let lease = Lease::new(store.clone()).window(ms(100));
    let ids = tiny(&clock()).lease(lease.clone()).build().unwrap();
    let tickets = Tickets::builder(store.clone()).build().unwrap();
    for health in [ids.health(), tickets.health()] {
        assert!(health.is_ready() && health.problem.unwrap().to_string().contains("fsync is off"));
    }
    let covered = tiny(&clock()).lease(lease.namespace(name("other")).quarantine(true));
    assert_eq!(covered.build().unwrap().health().problem, None);

    *store.durability.lock().unwrap() = Ok(Durability::Hidden("it does not say".into()));
    assert!(tiny(&clock()).lease(Lease::new(store.clone())).build().is_ok());
    assert_says(Tickets::builder(store.clone()).build(), "it does not say");
    eventually("the problem ended", || ids.health().problem.is_none());
    *store.durability.lock().unwrap() = Ok(at_risk);
    eventually("it came back", || {
        matches!(ids.health().problem, Some(Error::StoreMayForget { .. }))
    });
}

fn seconds(seconds: u64) -> Duration {
    Duration::from_secs(seconds)
}

/// How many whole seconds a start with this lease waits.
fn wait_on(clock: &ManualClock, lease: &Lease) -> u64 {
    let began = clock.now();
    drop(tiny(clock).lease(lease.clone()).build().unwrap());
    clock.now().duration_since(began).unwrap().as_secs()
}

#[test]
fn the_quarantine_is_the_namespaces_longest_until_it_is_reset() {
    let (plain, clock) = (Lease::new(Memory::new()), today());
    let wait_of = |lease: &Lease| wait_on(&clock, lease);
    let (brief, long) =
        (plain.clone().quarantine(true), plain.clone().quarantine(true).window(seconds(120)));
    assert_eq!([&brief, &long, &brief].map(wait_of), [20, 130, 130]);
    assert_eq!(plain.inspect(LAYOUT).unwrap().quarantine, Some(ms(130_002)));
    let without = || tiny(&clock).lease(plain.clone()).build().unwrap().health();
    assert!(without().is_ready() && without().problem.unwrap().to_string().contains("quarantine"));

    let holder = tiny(&clock).lease(long).build().unwrap();
    assert!(matches!(brief.reset_quarantine(LAYOUT), Err(Error::NodeHeld { .. })));
    drop(holder);
    brief.reset_quarantine(LAYOUT).unwrap();
    assert_eq!(wait_of(&brief), 20);
    plain.reset_quarantine(LAYOUT).unwrap();
    assert_eq!(without().problem, None);
}
