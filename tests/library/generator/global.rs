//! One generator for a whole service: in a `static`, for many types of ID, and replaced in tests.

use std::sync::Barrier;

use rimeid::store::Memory;
use rimeid::{Clock, Error, Generator, Global, Id, Layout, Lease};

use crate::support::*;

rimeid::scheme!(Orders = Layout::DEFAULT);
rimeid::scheme!(Users = Layout::DEFAULT);

#[test]
fn one_lease_serves_every_scheme_of_its_layout() {
    let lease = Lease::new(Memory::new());
    let builder = || Generator::builder().clock(clock()).lease(lease.clone());
    let ids = builder().scheme::<Orders>().node(5).build().unwrap();
    let (order, user): (Id<Orders>, Id<Users>) =
        (ids.next_id().unwrap(), ids.for_scheme().local().next_id().unwrap());
    assert_eq!((user.node(), user.to_u64()), (5, order.to_u64() + 1));
    assert_eq!(lease.holders(&Layout::DEFAULT).unwrap().len(), 1);
    ids.for_scheme::<Users>().close().unwrap();
    assert_eq!(ids.next_id(), Err(Error::Closed));

    let sharded = builder().node(6).build_sharded().unwrap();
    assert_eq!(sharded.for_scheme::<Users>().next_id().unwrap().node(), 6);
}

#[test]
fn parallel_tests_each_get_their_own_generator() {
    static IDS: Global = Global::new();
    let together = Barrier::new(4);
    on_threads(4, || {
        let (node, clock) = (own_node(), clock());
        let ids = Generator::builder().node(node).clock(&clock).build().unwrap();
        let guard = IDS.override_on_this_thread(ids).unwrap();
        together.wait();
        clock.advance(ms(node));
        for id in [IDS.next_id().unwrap(), IDS.next_local_id().unwrap()] {
            assert_eq!((id.node(), id.unix_ms()), (node, T + node));
        }
        drop(guard);
        assert_eq!(IDS.next_local_id(), Err(Error::NotInitialized));
    });
}

#[test]
fn an_override_hides_the_process_generator_and_its_blocks() {
    rimeid::scheme!(Slow { time: 20, node: 10, sequence: 20 }, tick = DAY, epoch_ms = 0);
    static IDS: Global<Generator<Slow>> = Global::new();
    let on =
        |node| Generator::builder().scheme().node(node).clock(Clock::coarse()).build().unwrap();
    let serves = |node| (0..2000).all(|_| IDS.next_local_id().unwrap().node() == node);
    let early = IDS.override_on_this_thread(on(1)).unwrap();
    assert_eq!(IDS.init(on(2)).unwrap().node(), 2);
    assert!(serves(1));
    drop(early);
    assert!(serves(2));
    let outer = IDS.override_on_this_thread(on(3)).unwrap();
    assert!(serves(3) && on_threads(1, || serves(2)) == [true]);
    let inner = IDS.override_on_this_thread(on(4)).unwrap();
    assert!(serves(4));
    drop(inner);
    assert!(serves(3));
    drop(outer);
    assert!(serves(2));
    assert_eq!(IDS.init(on(5)).unwrap_err(), Error::AlreadyInitialized);
}

#[test]
fn a_global_tells_its_health_gives_typed_ids_and_closes() {
    rimeid::scheme!(Order = rimeid::Layout::DEFAULT);
    static IDS: Global = Global::new();
    assert_eq!(
        (IDS.health().is_ready(), IDS.health().problem),
        (false, Some(Error::NotInitialized))
    );
    assert_eq!(IDS.close(), Err(Error::NotInitialized));

    IDS.init(Generator::builder().node(3).clock(clock()).build().unwrap()).unwrap();
    assert!(IDS.health().is_ready());
    let order = IDS.next_id_for::<Order>().unwrap();
    assert_eq!(IDS.next_id().unwrap().to_u64(), order.to_u64() + 1);
    IDS.close().unwrap();
    assert_eq!((IDS.next_id(), IDS.health().is_ready()), (Err(Error::Closed), false));
}

#[test]
fn what_unwrap_prints_names_the_error_and_says_what_to_do() {
    let shown = format!("{:?}", <Global>::new().next_id().unwrap_err());
    assert!(shown.starts_with("NotInitialized(") && shown.contains("call `init`"), "{shown}");
    let shown = format!("{:?}", Generator::builder().build().unwrap_err());
    assert!(shown.starts_with("NoNode(") && shown.contains("RIMEID_STORE"), "{shown}");
}
