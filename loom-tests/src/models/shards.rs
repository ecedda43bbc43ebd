//! Two shards on two cores.

use std::sync::Arc;

use super::*;
use crate::engine::policy::Rollback;
use crate::generator::Sharded;
use crate::os::run_on;

/// What a call on `core` gets. It goes to that core's shard, as a thread's first call does.
fn call_on<S>(core: usize, ids: &Sharded<S>) -> Call<S> {
    run_on(core);
    ids.engine.follow_the_core();
    ids.try_next_id()
}

/// Core 0 uses up its shard of two IDs, and then competes for its neighbour's with core 1.
fn take_from_a_neighbour<S: Scheme>(ids: Sharded<S>) -> String {
    let ids = Arc::new(ids);
    let mut ours = vec![ids.try_next_id(), ids.try_next_id()];
    let other = beside(&ids, |ids| [call_on(1, ids), ids.try_next_id()]);
    ours.push(ids.try_next_id());
    in_tick_order(&[&ours, &other()])
}

#[test]
fn shards_of_one_sequence() {
    let expected = &["5.0 5.2 5.1 | 5.3 full", "5.0 5.2 5.3 | 5.1 full", "5.0 5.2 full | 5.1 5.3"];
    explore(2, expected, || {
        let ids = builder::<TwoBits>(&clock()).node(0).sequence_shards(2);
        take_from_a_neighbour(ids.build_sharded().unwrap())
    });
}

#[test]
fn shards_by_node_id() {
    let expected =
        &["5.0 5.1 5.0@1 | 5.1@1 full", "5.0 5.1 5.1@1 | 5.0@1 full", "5.0 5.1 full | 5.0@1 5.1@1"];
    explore(2, expected, || {
        take_from_a_neighbour(builder::<OneBit>(&clock()).nodes(0..2).build_sharded().unwrap())
    });
}

fn two_node_ids(clock: &ManualClock) -> Arc<Sharded<TwoBits>> {
    let ids = builder::<TwoBits>(clock).nodes(0..2).on_rollback(Rollback::Fail);
    Arc::new(ids.build_sharded().unwrap())
}

/// A thread changes cores while the clock moves on and back, and its ticks still do not fall.
#[test]
fn a_thread_that_changes_cores_keeps_tick_order() {
    let expected = &["5.0 | 5.0@1 5.1", "5.0 | 6.0@1 6.0", "5.0 | 6.0@1 behind"];
    explore(2, expected, || {
        let clock = clock();
        let ids = two_node_ids(&clock);
        let first = ids.try_next_id();
        let other = beside(&ids, |ids| [1, 0].map(|core| call_on(core, ids)));
        clock.advance(TICK);
        clock.rewind(TICK);
        in_tick_order(&[&[first], &other()])
    });
}

/// Another thread is half way through the first call of tick 6 in the first shard. A caller that got an ID
/// of that tick must not go on to get one of tick 5 from the second shard.
#[test]
fn a_tick_is_noted_before_its_id_is_returned() {
    let expected = &[
        "5.1 5.1@1 | 6.0",
        "5.1 6.0@1 | 6.0",
        "5.1 behind | 6.0",
        "5.1@1 behind | 6.0",
        "6.0 6.0@1 | 6.1",
        "6.1 6.0@1 | 6.0",
        "behind behind | 6.0",
    ];
    explore(2, expected, || {
        let clock = clock();
        let ids = two_node_ids(&clock);
        let _ = [0, 1].map(|core| call_on(core, &ids));
        let opener = beside(&ids, move |ids| {
            clock.advance(TICK);
            (call_on(0, ids), clock.rewind(TICK)).0
        });
        in_tick_order(&[&[0, 1].map(|core| call_on(core, &ids)), &[opener()]])
    });
}
