//! A lease being renewed, lost and closed under a running caller. The model's own thread plays the
//! lease's background thread. Every holder is new, so its lane is the second of a tick's two slots.

use std::sync::Arc;

use super::*;
use crate::by_hand::{Machine, Parts};
use crate::engine::Table;
use crate::engine::clock::Wall;
use crate::fleet::lease::Lease;
use crate::fleet::lease::keeper::Keeper;
use crate::generator::Generator;
use crate::store::Memory;

/// A window of 100 ms that is claimed in tick 5 ends before this tick.
const END: u64 = 107;

fn holder(
    store: &Memory,
    clock: &ManualClock,
    node: Option<u64>,
) -> (Keeper, Arc<Generator<OneBit>>) {
    let lease = Lease::new(store.clone()).window(100 * TICK).patience(Duration::MAX);
    let machine = Machine::new(clock, clock, None);
    let (keeper, engine) = Parts::of(OneBit::LAYOUT).leased(&lease, &machine, node).unwrap();
    (keeper, Arc::new(Generator::on(engine)))
}

#[test]
fn renewed() {
    let expected = &["107.1 full", "expired 107.1", "expired expired"];
    explore(3, expected, || {
        let (store, clock) = (Memory::new(), clock());
        let (mut keeper, ids) = holder(&store, &clock, None);
        clock.advance((END as u32 - 5) * TICK);
        let caller = beside(&ids, |ids| [ids.try_next_id(), ids.try_next_id()]);
        keeper.renew().unwrap();
        ordered(&[&caller()])
    });
}

/// Another process has taken node id 0 and issues in the first tick past the window. The renewal
/// must not open that tick even for a moment, and then seats node id 1 under the caller.
#[test]
fn lost_and_replaced() {
    let expected = &["107.1@1 full | 107.1", "expired 107.1@1 | 107.1", "expired expired | 107.1"];
    explore(3, expected, || {
        let (store, clock) = (Memory::new(), clock());
        let (mut keeper, ids) = holder(&store, &clock, None);
        clock.advance((END as u32 - 5) * TICK);
        let (_keeper, taker) = holder(&store, &clock, Some(0));
        let theirs = taker.try_next_id();
        let caller = beside(&ids, |ids| [ids.try_next_id(), ids.try_next_id()]);
        keeper.renew().unwrap();
        assert_eq!(ids.node(), 1);
        ordered(&[&caller(), &[theirs]])
    });
}

/// The next holder starts wherever the release says, so that must lie past every ID returned.
#[test]
fn closed_and_taken_over() {
    let expected = &[
        "5.1 | 6.1 full | 7.1",
        "5.1 | 6.1 expired | 7.1",
        "5.1 | expired expired | 6.1",
        // The caller swapped first, and threw its slot away.
        "5.1 | expired expired | 7.1",
    ];
    explore(3, expected, || {
        let (store, clock) = (Memory::new(), clock());
        let (mut keeper, ids) = holder(&store, &clock, None);
        let first = ids.try_next_id();
        clock.advance(TICK);
        let caller = beside(&ids, |ids| [ids.try_next_id(), ids.local().try_next_id()]);
        keeper.close().unwrap();
        let (_keeper, next) = holder(&store, &ManualClock::from_unix_ms(6), Some(0));
        ordered(&[&[first], &caller(), &[next.try_next_id()]])
    });
}

/// Another process held node id 0 for tick 107, and it is ours again from tick 108 on the same
/// shard. A caller whose clock is back at 107 must not find that tick in the window.
#[test]
fn lost_and_taken_back() {
    explore(3, &["expired | 107.1", "full | 107.1"], || {
        let (store, clock) = (Memory::new(), clock());
        let (mut keeper, ids) = holder(&store, &clock, Some(0));
        clock.advance((END as u32 - 5) * TICK);
        let (mut their_keeper, taker) = holder(&store, &clock, Some(0));
        let theirs = taker.try_next_id();
        their_keeper.close().unwrap();
        clock.advance(TICK);
        let caller = beside(&ids, {
            let clock = clock.clone();
            move |ids| (clock.rewind(TICK), ids.try_next_id()).1
        });
        let _ = keeper.renew();
        unique(&[&[caller()], &[theirs]])
    });
}

/// The model above holds even without the limit's `Release` and `Acquire`. Without them the caller's CAS
/// could take effect before its own earlier load of the limit, and loom never reorders a thread's
/// steps. So this one checks what rules that out: who sees the new limit finds the word moved.
#[test]
fn a_new_limit_comes_with_the_words_move() {
    explore(3, &["0", "200"], || {
        let node = Parts::of(OneBit::LAYOUT).sharding().leased_node(0).unwrap();
        let table = Table::new(vec![Arc::clone(&node)]);
        let engine = Arc::new(Parts::of(OneBit::LAYOUT).on_table(table, Wall::Manual(clock())));
        let keeper = beside(&node, |node| node.grant(108..200));
        let caller = beside(&engine, |engine| {
            let (limit, word) = (engine.shard(0).limit(), engine.shard(0).ticks_used());
            assert!(limit == 0 || word == 108, "another holder's ticks are open");
            limit
        });
        (keeper(), caller()).1.to_string()
    });
}

/// Two callers find their node id replaced, and both refresh the view, while a third process holds the
/// old node id. Whichever addresses they mix, an ID has the word, bits and limit of one shard.
#[test]
fn two_callers_refresh_the_view_beside_a_new_node_id() {
    let expected = &[
        "107.0@1 | 107.1@1 | 107.0",
        "107.1@1 | 107.0@1 | 107.0",
        "107.0@1 | expired | 107.0",
        "expired | 107.0@1 | 107.0",
        "expired | expired | 107.0",
    ];
    explore(2, expected, || {
        let (parts, clock) = (Parts::of(OneBit::LAYOUT), clock());
        let node = |id, window| {
            parts.sharding().leased_node(id).inspect(|node| node.grant(window)).unwrap()
        };
        let on =
            |table| Generator::<OneBit>::on(parts.on_table(table, Wall::Manual(clock.clone())));
        let table = Table::new(vec![node(0, 0..END)]);
        let ids = Arc::new(on(table.clone()));
        clock.advance((END as u32 - 5) * TICK);
        let theirs = on(Table::new(vec![node(0, END..200)])).try_next_id();
        let (new, callers) =
            (node(1, END..200), [(); 2].map(|()| beside(&ids, Generator::try_next_id)));
        table.replace(0, &new).unwrap();
        let [first, second] = callers.map(|caller| caller());
        unique(&[&[first], &[second], &[theirs]])
    });
}

/// A call that `close` has stopped says so, and does not blame a lease.
#[test]
fn closed_under_a_caller() {
    explore(3, &["5.0", "closed"], || {
        let ids = Arc::new(builder::<OneBit>(&clock()).node(0).build().unwrap());
        let (closer, caller) =
            (beside(&ids, Generator::close), beside(&ids, Generator::try_next_id));
        closer().unwrap();
        let call = caller();
        assert!(!matches!(call, Err(Error::LeaseExpired { .. })), "the wrong reason");
        show(&call)
    });
}

/// A new node id takes the old one's place. One thread learns of it from the table, and leaves a
/// copy of the pointer for callers, who must not find that shard half built.
#[test]
fn a_new_shard_is_whole_when_a_caller_finds_it() {
    explore(3, &["5.0", "5.0@1"], || {
        let parts = Parts::of(OneBit::LAYOUT);
        let table = Table::new(vec![parts.sharding().unleased_node(0).unwrap()]);
        let ids = parts.on_table(table.clone(), Wall::Manual(clock()));
        let ids = Arc::new(Generator::<OneBit>::on(ids));
        let keeper = beside(&ids, move |ids| {
            table.replace(0, &parts.sharding().unleased_node(1).unwrap()).unwrap();
            ids.node()
        });
        let caller = beside(&ids, Generator::try_next_id);
        show(&(keeper(), caller()).1)
    });
}
