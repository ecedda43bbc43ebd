//! The timer's anchor, and the coarse clock's thread.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::*;
use crate::by_hand::Parts;
use crate::engine::clock::Kind;
use crate::engine::coarse::Ticker;
use crate::generator::Generator;
use crate::sync::AtomicBool;

/// Both callers find the anchor expired, and time moves on again while they replace it. However late
/// the slower one stores its anchor, a call that starts in tick 7 gets tick 7.
#[test]
fn two_callers_replace_the_anchor() {
    let expected = &["5.0 6.0 7.0 | 6.1", "5.0 6.0 7.1 | 7.0", "5.0 6.1 7.0 | 6.0"];
    explore(3, expected, || {
        let (engine, pass) = Parts::of(TwoBits::LAYOUT).on_counter(&clock(), Kind::Tsc);
        let ids = Arc::new(Generator::<TwoBits>::on(engine));
        let first = ids.try_next_id();
        pass(TICK);
        let other = beside(&ids, Generator::try_next_id);
        let second = ids.try_next_id();
        pass(TICK);
        let theirs = other();
        let last = ids.try_next_id();
        assert_eq!(last.as_ref().unwrap().tick(), 7);
        ordered(&[&[first, second, last], &[theirs]])
    });
}

/// The wall clock has stepped forward, and the anchor from before the step has expired. One caller
/// anchors anew at any point of another's call, which must not go by the old offset.
#[test]
fn a_new_expiry_does_not_vouch_for_an_old_offset() {
    explore(3, &["16.0 | 16.1", "16.1 | 16.0"], || {
        let clock = clock();
        let (engine, pass) = Parts::of(TwoBits::LAYOUT).on_counter(&clock, Kind::Tsc);
        let ids = Arc::new(Generator::<TwoBits>::on(engine));
        ids.try_next_id().unwrap();
        clock.advance(10 * TICK);
        pass(TICK + TICK / 2);
        // loom finds no schedule in which the other goes first, unless it is started first.
        let calls = [(); 2].map(|()| beside(&ids, Generator::try_next_id)).map(|join| join());
        assert!(calls.iter().flatten().all(|id| id.tick() == 16), "a time from before the step");
        ordered(&[&calls[..1], &calls[1..]])
    });
}

/// The anchored clock goes on for many ticks without the wall clock. Its anchor expires as two
/// callers come, and the correction is no rollback for either.
#[test]
fn a_correction_of_the_anchored_clock_is_no_rollback() {
    let expected = &[
        "6.0 7.0 406.0 408.0 | 406.1",
        "6.0 7.0 406.0 408.0 | 408.1",
        "6.0 7.0 406.0 408.1 | 408.0",
        "6.0 7.0 406.1 408.0 | 406.0",
    ];
    explore(2, expected, || {
        let (engine, pass) = Parts::of(TwoBits::LAYOUT).on_counter(&clock(), Kind::Anchored);
        let ids = Arc::new(Generator::<TwoBits>::on(engine));
        let before = [(); 2].map(|()| (pass(TICK), ids.try_next_id()).1);
        pass(400 * TICK);
        let other = beside(&ids, Generator::try_next_id);
        let first = ids.try_next_id();
        pass(TICK);
        let (ours, theirs) = ([&before[..], &[first, ids.try_next_id()]].concat(), other());
        assert_eq!(ids.stats().rollbacks, 0, "a false rollback");
        ordered(&[&ours, &[theirs]])
    });
}

/// A caller gives the ticker something to watch at any point of its way into `park`. Were the
/// wake-up lost, the loop below would never end, and loom would report that.
#[test]
fn the_ticker_parks_as_a_caller_arrives() {
    explore(3, &["seen twice"], || {
        let watched = Arc::new(AtomicBool::new(false));
        let theirs = Arc::clone(&watched);
        let ticker = Ticker::start(move || (theirs.swap(false, Relaxed), Duration::ZERO)).unwrap();
        for _ in 0..2 {
            watched.store(true, Relaxed);
            ticker.wake();
            while watched.load(Relaxed) {
                loom::thread::yield_now();
            }
        }
        "seen twice".into()
    });
}

crate::scheme!(NineBits { time: 20, sequence: 9 }, tick = TICK, epoch_ms = 0);

/// A generator whose tick 6 the coarse clock holds.
fn held() -> (Generator<NineBits>, impl Fn(Duration)) {
    let (engine, pass) = Parts::of(NineBits::LAYOUT).on_counter(&clock(), Kind::Coarse);
    let ids = Generator::on(engine);
    pass(TICK / 2);
    drop(ids.reserve(256).unwrap());
    pass(TICK / 2);
    ids.try_next_id().unwrap();
    assert_eq!(ids.engine.shard(0).timer.held_tick(), 6);
    (ids, pass)
}

/// The tick ends, and the ticker notices at any moment. A late one costs freshness and never
/// progress, and it does notice in the end.
#[test]
fn a_caller_on_the_coarse_clock_needs_no_ticker_to_go_on() {
    explore(2, &["6.511 7.0", "7.0 7.1"], || {
        let (ids, pass) = held();
        drop(ids.reserve(510).unwrap());
        pass(TICK);
        loom::thread::yield_now();
        let calls = [ids.try_next_id(), ids.try_next_id()];
        ids.close().unwrap();
        ordered(&[&calls])
    });
}

/// A handle has IDs left in its block. It must let go of them once the ticker has seen the tick end.
#[test]
fn a_handle_on_the_coarse_clock_lets_go_of_an_old_tick() {
    explore(2, &["7.0"], || {
        let (ids, pass) = held();
        let mut local = ids.local();
        (0..4).for_each(|_| _ = local.try_next_id());
        pass(TICK);
        while ids.engine.shard(0).timer.held_tick() == 6 {
            loom::thread::yield_now();
        }
        show(&local.try_next_id())
    });
}

/// A handle runs to the end of its block beside a caller that then closes the generator.
#[test]
fn a_handle_on_the_coarse_clock_stops_at_its_blocks_end_and_at_close() {
    let expected = &["6.1 6.2 6.3 6.4 | 6.8", "6.1 6.2 6.3 6.5 | 6.4", "6.1 6.2 6.3 closed | 6.4"];
    explore(2, expected, || {
        let ids = Arc::new(held().0);
        let mut local = ids.local();
        let mut ours = vec![local.try_next_id(), local.try_next_id()];
        let other = beside(&ids, |ids| (ids.try_next_id(), ids.close()).0);
        ours.extend([local.try_next_id(), local.try_next_id()]);
        let theirs = other();
        assert_eq!(local.try_next_id(), Err(Error::Closed), "an ID after close");
        ordered(&[&ours, &[theirs]])
    });
}
