//! The real clocks.

use std::thread;
use std::time::{Duration, SystemTime};
#[cfg(target_os = "linux")]
use std::{env, fs};

use rimeid::{Clock, Generator, ManualClock, Rollback};

use crate::support::*;

#[test]
fn an_id_has_the_time_of_its_call() {
    for clock in [Clock::tsc(), Clock::system()] {
        let ids = Generator::builder().node(own_node()).clock(clock).build().unwrap();
        for _ in 0..50_000 {
            let (before, id, after) =
                (SystemTime::now(), ids.next_id().unwrap(), SystemTime::now());
            assert!(before < id.time() + ms(2) && id.time() <= after);
        }
    }
}

#[test]
fn the_anchored_clock_is_never_ahead_and_its_corrections_are_no_rollbacks() {
    let ids = Generator::builder().node(own_node()).clock(Clock::anchored());
    let (ids, start) = (ids.on_rollback(Rollback::Fail).build().unwrap(), SystemTime::now());
    while start.elapsed().unwrap() < ms(900) {
        let (before, id, after) = (SystemTime::now(), ids.next_id().unwrap(), SystemTime::now());
        assert!(before < id.time() + ms(2) && id.time() <= after);
        thread::sleep(Duration::from_micros(50));
    }
    assert_eq!(ids.stats().rollbacks, 0);
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs libfaketime"]
fn a_step_shows_on_the_anchored_clock_within_a_second_or_at_a_restore() {
    let folder = tempfile::tempdir().unwrap();
    in_own_process(
        |command| rimeid_servers::fake_time(command, &folder.path().join("clock")).unwrap(),
        || {
            let file = env::var("FAKETIME_TIMESTAMP_FILE").unwrap();
            let ids = Generator::builder().node(1).clock(Clock::anchored()).build().unwrap();
            let shows: [fn(); 2] = [|| thread::sleep(ms(1000)), rimeid::after_restore];
            for (hours, show) in [1.0, 2.0].into_iter().zip(shows) {
                for _ in 0..3 {
                    thread::sleep(ms(5));
                    ids.next_id().unwrap();
                }
                rimeid_servers::shift_clock(file.as_ref(), hours * 3600.0).unwrap();
                show();
                let before = SystemTime::now();
                assert!(ids.next_id().unwrap().time() + ms(1) > before);
            }
        },
    );
}

#[test]
fn the_coarse_clock_moves_on_and_is_fresh_after_a_pause() {
    let ids = Generator::builder().node(own_node()).clock(Clock::coarse()).build().unwrap();
    let mut local = ids.local();
    for _ in 0..3 {
        (0..100).for_each(|_| _ = local.next_id().unwrap());
        thread::sleep(ms(150));
        let before = SystemTime::now();
        assert!(local.next_id().unwrap().time() + ms(1) > before);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn only_the_coarse_clock_has_a_thread_and_it_parks() {
    let threads = || fs::read_dir("/proc/self/task").unwrap().map(|task| task.unwrap().path());
    let wake_ups = || {
        let statuses = threads().flat_map(|task| fs::read_to_string(task.join("status")));
        let ticker = statuses.into_iter().find(|status| status.contains("rimeid-ticker"))?;
        ticker.lines().find(|line| line.starts_with("voluntary")).map(String::from)
    };
    in_own_process(
        |_| {},
        || {
            let (before, plain) = (threads().count(), Generator::new(1).unwrap());
            plain.next_id().unwrap();
            let anchored = Generator::builder().node(1).clock(Clock::anchored()).build().unwrap();
            anchored.next_id().unwrap();
            assert_eq!(threads().count(), before);

            let coarse = Generator::builder().node(1).clock(Clock::coarse()).build().unwrap();
            coarse.next_id().unwrap();
            eventually("the ticker parked", || {
                let earlier = wake_ups();
                thread::sleep(ms(100));
                earlier.is_some() && earlier == wake_ups()
            });
            drop(coarse);
            eventually("the ticker ended", || threads().count() == before);
        },
    );
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs libfaketime"]
fn a_step_of_the_wall_clock_shows_under_the_real_counter() {
    let folder = tempfile::tempdir().unwrap();
    in_own_process(
        |command| rimeid_servers::fake_time(command, &folder.path().join("clock")).unwrap(),
        || {
            let step = |seconds| {
                let file = env::var("FAKETIME_TIMESTAMP_FILE").unwrap();
                rimeid_servers::shift_clock(file.as_ref(), seconds).unwrap();
                thread::sleep(ms(100));
            };
            for (node, clock) in [(1, Clock::tsc()), (2, Clock::coarse())] {
                step(0.0);
                let ids = Generator::builder().node(node).clock(clock).build().unwrap();
                let first = ids.next_id().unwrap();
                step(-5.0);
                let Err(rimeid::Error::ClockBehind { gap, .. }) = ids.next_id() else {
                    panic!("no error")
                };
                assert!(gap > ms(1000) && gap <= ms(5000), "{gap:?}");
                step(3600.0);
                let before = SystemTime::now();
                let later = ids.next_id().unwrap();
                assert!(
                    later.unix_ms() > first.unix_ms() + 3_600_000 && later.time() + ms(1) > before
                );
            }
        },
    );
}

#[test]
fn a_manual_clock_saturates() {
    let clock = ManualClock::new(at(5));
    clock.rewind(ms(6));
    assert_eq!((clock.now(), &*format!("{clock:?}")), (at(0), "ManualClock(0ns)"));
    clock.advance(Duration::MAX);
    assert_eq!(clock.now(), at(0) + Duration::from_nanos(u64::MAX));
    let named = [Clock::default(), Clock::system(), Clock::coarse()];
    assert_eq!(format!("{named:?}"), "[Clock::tsc, Clock::system, Clock::coarse]");
}
