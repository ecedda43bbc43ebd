//! That the hot paths serve, which no ID shows, and that they refuse when they must.

use std::sync::mpsc::channel;
use std::time::{Duration, Instant};

use super::by_hand::{Machine, Parts};
use super::manual_clock;
use crate::engine::clock::{Kind, Wall};
use crate::engine::coarse::Ticker;
use crate::engine::word::Want;
use crate::engine::{Engine, Table};
use crate::store::Memory;
use crate::{Error, Exhaustion, Generator, Global, Layout, Lease};

const TICK: Duration = Duration::from_millis(1);
const HOUR: Duration = Duration::from_secs(3600);

fn two_shards(wall: Wall) -> Engine {
    let parts = Parts { shard_bits: 1, ..Parts::of(Layout::DEFAULT) };
    parts.on(parts.source(wall))
}

/// The sequence number that this thread's shard gives without the slow path.
fn within_the_tick(engine: &Engine) -> Option<u64> {
    engine.next_of_many(Want::ONE).map(|run| run.first % 4096)
}

#[test]
fn a_shard_serves_at_once_only_in_the_newest_tick() {
    let clock = manual_clock();
    let engine = two_shards(Wall::Manual(clock.clone()));
    let after_a_call_on = |core| {
        engine.try_from_core(core, Want::ONE).unwrap();
        within_the_tick(&engine)
    };
    assert_eq!([0, 1, 2, 257].map(after_a_call_on), [2, 3, 6, 7].map(Some));

    clock.advance(TICK);
    assert_eq!(after_a_call_on(1), Some(3));
    clock.rewind(TICK);
    assert!(engine.try_from_core(0, Want::ONE).is_err() && within_the_tick(&engine).is_none());
}

#[test]
fn a_thread_on_a_busy_shard_moves_to_that_of_its_core() {
    let engine = two_shards(Wall::Manual(manual_clock()));
    // The system may move this thread meanwhile, so it has several tries.
    let ends_on_its_core = |_| {
        let core = crate::os::current_core() % 2;
        engine.try_from_core(1 - core, Want::ONE).unwrap();
        let shards: Vec<_> = (0..257).map(|_| within_the_tick(&engine).unwrap() % 2).collect();
        shards[0] != core as u64 && shards[256] == core as u64
    };
    assert!((0..5).any(ends_on_its_core));
}

#[test]
fn a_thread_stays_with_the_shard_that_served_it() {
    let engine = two_shards(Wall::Manual(manual_clock()));
    for _ in 0..2 {
        engine.try_from_core(1, Want::up_to(2047)).unwrap();
    }
    engine.try_from_core(1, Want::ONE).unwrap();
    assert_eq!(within_the_tick(&engine), Some(2));
}

#[test]
fn the_first_call_in_a_tick_does_without_the_slow_path() {
    let (engine, pass) = Parts::of(Layout::DEFAULT).on_counter(&manual_clock(), Kind::Tsc);
    let next = || (pass(2 * TICK), engine.next(Want::ONE).unwrap().first).1;
    let first = next();
    assert_eq!(next(), first + (2 << 22));
}

#[test]
fn one_shard_with_a_window_serves_for_all_and_gives_the_reason() {
    let exhaustion = Some(Exhaustion::Borrow { max_lead: TICK });
    let parts = Parts { exhaustion, ..Parts::of(Layout::DEFAULT) };
    for alive in 0..5 {
        let (sharding, source) = (parts.sharding(), parts.source(Wall::Manual(manual_clock())));
        let node =
            |id| if id == alive { sharding.unleased_node(id) } else { sharding.leased_node(id) };
        let table = Table::new((0..5).flat_map(node).collect());
        let engine = Engine::new(sharding, source, parts.policy(), table, 5, None).unwrap();
        let whole_tick = || {
            let run = engine.try_from_core(0, Want::up_to(4096))?;
            Ok(parts.layout.parts(run.first).node)
        };
        assert_eq!([whole_tick(), whole_tick()], [Ok(alive), Ok(alive)]);
        assert!(matches!(whole_tick(), Err(Error::SequenceUsedUp { .. })));
    }
}

fn is_held(engine: &Engine) -> bool {
    engine.first_shard().timer.held_tick() < engine.sharding.tick_limit()
}

fn wait_until_let_go(engine: &Engine) {
    let start = Instant::now();
    while is_held(engine) {
        assert!(start.elapsed() < Duration::from_secs(10), "the thread never looked");
        std::thread::yield_now();
    }
}

#[test]
fn only_dense_calls_have_the_coarse_clock_hold_the_tick() {
    for (tick, reading_lasts) in [(TICK, TICK), (1000 * TICK, 50 * TICK), (HOUR, 50 * TICK)] {
        let layout = "time:41,sequence:20,epoch=0".parse::<Layout>().unwrap().with_tick(tick);
        let (engine, pass) = Parts::of(layout.unwrap()).on_counter(&manual_clock(), Kind::Coarse);
        let held_after = |count, gap| {
            (0..count - 1).for_each(|_| _ = engine.take(Want::ONE).unwrap());
            pass(gap);
            wait_until_let_go(&engine);
            engine.take(Want::ONE).unwrap();
            is_held(&engine)
        };
        assert!(!held_after(1, reading_lasts));
        assert!(!held_after(254, reading_lasts));
        if tick == TICK {
            assert!(!held_after(4000, 2 * TICK), "a burst is not a dense stream");
        }
        assert!(held_after(256, reading_lasts));
        assert!(held_after(1000, reading_lasts));
        assert!(!held_after(10, reading_lasts));
        if tick == TICK {
            // An anchor expires a little early. The few calls after it do not make the tick a quiet one.
            assert!(held_after(256, TICK - TICK / 2000) && held_after(1, TICK / 1000));
            // However long an anchor takes to expire, the thread does not park before it.
            std::thread::sleep(20 * TICK);
            assert!(!held_after(1, TICK));
        }
    }
}

/// A generator at the time `hours` after the tests' start, whose tick the coarse clock holds.
fn held(hours: u32) -> Generator {
    let clock = manual_clock();
    clock.advance(hours * HOUR);
    let (engine, pass) = Parts::of(Layout::DEFAULT).on_counter(&clock, Kind::Coarse);
    for _ in 0..2 {
        engine.take(Want::up_to(1000)).unwrap();
        pass(TICK);
        wait_until_let_go(&engine);
    }
    engine.take(Want::ONE).unwrap();
    assert!(is_held(&engine));
    Generator::on(engine)
}

#[test]
fn a_held_block_serves_only_the_generator_that_it_came_from() {
    // They are more than a thread has places for.
    static ALL: [Global; 20] = [const { Global::new() }; 20];
    let serves = |ids: &'static Global, hours| {
        let time = manual_clock().now() + hours * HOUR + 2 * TICK;
        // The last of these calls leaves most of a block.
        (0..4).all(|_| ids.next_local_id().unwrap().time() == time)
    };
    for (hours, ids) in (0..).zip(&ALL) {
        ids.init(held(hours)).unwrap();
        assert!(serves(ids, hours));
    }
    let guard = ALL[19].override_on_this_thread(held(20)).unwrap();
    assert!(serves(&ALL[19], 20));
    drop(guard);
    assert!(serves(&ALL[19], 19));
}

#[test]
fn the_ticker_lingers_for_a_few_quiet_ticks_and_then_parks() {
    let ((looks, looked), (tell, told)) = (channel(), channel());
    let watch = move || (looks.send(()), (told.recv().unwrap_or_default(), Duration::ZERO)).1;
    let ticker = Ticker::start(watch).unwrap();
    let parks_after = |looks: &[bool]| {
        for watching in looks {
            looked.recv_timeout(Duration::from_secs(10)).unwrap();
            tell.send(*watching).unwrap();
        }
        assert!(looked.recv_timeout(20 * TICK).is_err());
        ticker.wake();
    };
    // The first look needs no wake-up, and a wake-up is good for more than one look.
    parks_after(&[false]);
    parks_after(&[false, true, false, false, true, false, false, false]);
    parks_after(&[false, false, false]);
}

#[test]
fn a_lease_that_is_lost_again_and_again_keeps_one_node_for_each_node_id() {
    let (clock, parts) = (manual_clock(), Parts::of(Layout::DEFAULT));
    let lease = Lease::new(Memory::new()).window(100 * TICK).grace(Duration::ZERO);
    let machine = Machine::new(&clock, &clock, None);
    let (mut keeper, engine) = parts.leased(&lease, &machine, None).unwrap();
    for _ in 0..50 {
        clock.advance(200 * TICK);
        let (_, taker) = parts.leased(&lease, &machine, Some(engine.node())).unwrap();
        keeper.renew().unwrap();
        let id = parts.layout.parts(engine.try_everywhere(Want::ONE).unwrap().first);
        assert_eq!(id.node, 1 - taker.node());
    }
    assert_eq!(keeper.table().nodes().count(), 2);
}
