//! The per-thread handle.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rimeid::scheme::Dynamic;
use rimeid::{Clock, Error, Generator, Global, Id};

use crate::support::*;

#[test]
fn blocks_double_up_to_a_sixteenth_of_the_tick() {
    for (used, taken) in [(1, 1), (2, 3), (3, 3), (4, 7), (511, 511), (512, 767), (768, 1023)] {
        let ids = Generator::builder().node(1).clock(clock()).build().unwrap();
        let mut local = ids.local();
        assert!((0..used).all(|number| local.try_next_id().unwrap().sequence() == number));
        assert_eq!(ids.next_id().unwrap().sequence(), taken);
    }
}

#[test]
fn each_static_keeps_a_block_of_its_own_in_a_thread() {
    static BOTH: [Global; 2] = [const { Global::new() }; 2];
    in_own_process(
        |_| {},
        || {
            for ids in &BOTH {
                ids.init(Generator::builder().node(1).clock(clock()).build().unwrap()).unwrap();
            }
            let numbers = |next: fn(&'static Global) -> Result<Id, Error>| {
                BOTH.each_ref().map(|ids| next(ids).unwrap().sequence())
            };
            (0..4).for_each(|number| assert_eq!(numbers(Global::next_local_id), [number; 2]));
            assert_eq!(numbers(<Global>::next_id), [7; 2]);
        },
    );
}

#[test]
fn sixty_four_slow_threads_do_not_use_up_a_tick() {
    let clock = clock();
    let ids = Generator::builder().node(1).clock(&clock).build().unwrap();
    let mut handles: Vec<_> = (0..64).map(|_| ids.local()).collect();
    // Each has been busy before, and must start small again.
    for local in &mut handles {
        (0..1000).for_each(|_| _ = local.next_id().unwrap());
    }
    clock.advance(ms(1));
    for local in &mut handles {
        (0..2).for_each(|_| assert_eq!(local.try_next_id().unwrap().time(), clock.now()));
    }
    assert_eq!(ids.next_id().unwrap().sequence(), 64 * 3);
}

#[test]
fn a_handle_waits_or_fails_as_its_generator_does() {
    let ids = tiny(&clock()).node(1).build().unwrap();
    let mut local = ids.local();
    assert_rising(&[(); 4].map(|()| local.try_next_id().unwrap()));
    assert!(matches!(local.try_next_id(), Err(Error::SequenceUsedUp { .. })));
    assert_eq!(local.next_id().unwrap().unix_ms(), T + 1);
}

#[test]
fn closing_stops_a_handle_in_the_middle_of_a_block() {
    for clock in [Clock::coarse(), Clock::tsc(), clock().into()] {
        let layout = "time:20,node:10,sequence:20,tick=1h".parse().unwrap();
        let ids =
            Generator::builder().layout(layout).node(own_node()).clock(clock).build().unwrap();
        let mut local = ids.local();
        assert_rising(&[(); 70].map(|()| local.next_id().unwrap()));
        ids.close().unwrap();
        assert_eq!(local.next_id(), Err(Error::Closed));
    }
}

#[test]
fn handles_and_shared_calls_mix() {
    static IDS: Global = Global::new();
    let ids = Generator::builder().node(own_node()).clock(Clock::coarse()).build().unwrap();
    let ids = IDS.init(ids).unwrap();
    let each = on_threads(4, || {
        let mut local = ids.local();
        let three = |_| [local.next_id(), IDS.next_local_id(), IDS.next_id()].map(Result::unwrap);
        let all: Vec<_> = (0..20_000).map(three).collect();
        (0..3)
            .for_each(|way| assert_rising(&all.iter().map(|three| three[way]).collect::<Vec<_>>()));
        all.concat()
    });
    assert_distinct(&each.concat());
}

/// The clock stands in for a signal handler, which could leave the thread's handle with a block.
#[test]
fn calls_that_interrupt_the_slow_path_leave_a_threads_ids_rising() {
    static IDS: Global<Generator<Dynamic>> = Global::new();
    static READINGS: AtomicUsize = AtomicUsize::new(100);
    let clock = Clock::custom(|| match READINGS.fetch_add(1, Relaxed) {
        0 => at(T - 1),
        1 => {
            assert!(IDS.next_local_id().unwrap() < IDS.next_local_id().unwrap());
            at(T)
        }
        _ => at(T),
    });
    let layout = "time:43,node:10,sequence:10,epoch=0".parse().unwrap();
    let ids = Generator::builder().layout(layout).node(own_node()).clock(clock).build().unwrap();
    IDS.init(ids).unwrap().next_id().unwrap();
    READINGS.store(0, Relaxed);
    assert_rising(&[(); 3].map(|()| IDS.next_local_id().unwrap()));
}

#[test]
fn many_statics_keep_their_ids_apart() {
    static ALL: [Global<Generator<Dynamic>>; 20] = [const { Global::new() }; 20];
    let layout = "time:20,node:5,sequence:20,tick=1h".parse().unwrap();
    for (node, ids) in (0..).zip(&ALL) {
        let builder = Generator::builder().layout(layout).node(node).clock(Clock::coarse());
        ids.init(builder.build().unwrap()).unwrap();
    }
    for (node, ids) in (0..).zip(&ALL).cycle().take(60) {
        let run = [(); 5].map(|()| ids.next_local_id().unwrap());
        assert!(run.iter().all(|id| layout.decode(id.to_u64()).unwrap().node == node));
        assert_rising(&run);
    }
}
