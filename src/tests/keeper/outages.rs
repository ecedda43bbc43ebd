//! Grace and borrowing, with the default window.

use super::*;
use crate::engine::word::Want;
use crate::tests::by_hand::SharedMemory;

const SECOND: u64 = 1000;

type Process = (Keeper, Engine);

fn usual(stage: &Arc<Stage>) -> Lease {
    Lease::new(stage.clone())
}

fn start_on(stage: &Stage, memory: &Arc<SharedMemory>, lease: &Lease) -> Result<Process, Error> {
    let machine = Machine::sharing(memory, &stage.wall, &stage.steady, None);
    Parts::of(ours()).leased(lease, &machine, None)
}

fn issue((_, engine): &Process) -> Result<u64, Error> {
    engine.try_everywhere(Want::ONE).map(|run| run.first)
}

/// Renews with the longest rests that the thread takes, and calls before and after each try. Returns
/// how many milliseconds went by before a call failed, if one did within `millis`.
fn run_for(stage: &Stage, process: &mut Process, millis: u64) -> Option<u64> {
    let start = stage.steady.since_unix();
    let passed = || (stage.steady.since_unix() - start).as_millis() as u64;
    let mut rest = 2500;
    while passed() < millis {
        stage.pass(rest);
        let (before, limit) = (issue(process), process.1.shard(0).limit());
        rest = if process.0.renew().is_ok() { 2500 } else { 2000 };
        let ran_out = ours().ticks_begun(stage.wall.since_unix()) > limit;
        if before.is_err() || ran_out {
            return Some(passed());
        }
    }
    None
}

fn refuse(stage: &Stage) {
    stage.follow(|_, _| Err(StoreError::no_answer("refused")));
}

fn recover(stage: &Stage) {
    stage.follow(|_, _| Ok(()));
}

/// A holder, and a process that borrowed from it in an outage that has just ended.
fn lender_and_borrower(stage: &Arc<Stage>, memory: &Arc<SharedMemory>) -> (Process, Process) {
    let mut lender = start_on(stage, memory, &usual(stage)).unwrap();
    run_for(stage, &mut lender, 30 * SECOND);
    refuse(stage);
    let borrower = start_on(stage, memory, &usual(stage)).unwrap();
    recover(stage);
    (lender, borrower)
}

#[test]
fn it_outlasts_ten_times_its_age_up_to_an_hour_however_the_store_fails() {
    let hang = |stage: &Stage| {
        stage.follow(|stage, _| (stage.pass(3000), Err(StoreError::no_answer("timed out"))).1)
    };
    let read_only = |stage: &Stage| {
        stage.follow(|_, request| {
            if request.starts_with("swap") {
                Err(StoreError::permanent("read-only"))
            } else {
                Ok(())
            }
        })
    };
    for fail in [refuse, hang, read_only] {
        for (age, lasts) in [(30, 300), (600, 3600)] {
            let stage = Stage::new();
            let mut process = stage.start_with(&usual(&stage), None).unwrap();
            assert_eq!(run_for(&stage, &mut process, age * SECOND), None);
            let reserved = process.0.findings().grace_end;
            fail(&stage);
            let lasted = run_for(&stage, &mut process, 2 * lasts * SECOND).unwrap() / SECOND;
            assert!((lasts..lasts + 20).contains(&lasted), "{lasted} s at the age of {age} s");
            assert_eq!(process.1.shard(0).limit(), reserved);
            recover(&stage);
            process.0.renew().unwrap();
            issue(&process).unwrap();
        }
    }
}

#[test]
fn a_given_node_id_has_a_grace_only_if_it_is_asked_for_and_then_from_the_start() {
    let lasts = |node, grace: Option<u64>, age| {
        let stage = Stage::new();
        let lease = grace.into_iter().map(|it| ms(it * SECOND)).fold(usual(&stage), Lease::grace);
        let mut process = stage.start_with(&lease, node).unwrap();
        run_for(&stage, &mut process, age * SECOND);
        refuse(&stage);
        run_for(&stage, &mut process, 1000 * SECOND).unwrap() / SECOND
    };
    assert_eq!(
        [lasts(Some(7), None, 60), lasts(None, Some(0), 60), lasts(Some(7), Some(100), 0)],
        [10, 10, 110]
    );
}

#[test]
fn a_process_that_wakes_asks_the_store_before_it_draws_on_its_grace() {
    let stage = Stage::new();
    let mut process = stage.start_with(&usual(&stage).grace(ms(600 * SECOND)), None).unwrap();
    refuse(&stage);
    stage.pass(60 * SECOND);
    assert!(issue(&process).is_err());
    assert!(process.0.renew().is_err() && issue(&process).is_ok());

    // A request from before the pause shows nothing about the store now.
    stage.follow(|stage, _| (stage.pass(60 * SECOND), Err(StoreError::transient("reset"))).1);
    assert!(process.0.renew().is_err() && issue(&process).is_err());
}

#[test]
fn kills_leave_half_of_the_pool_free_of_grace() {
    let stage = Stage::new();
    let lease = usual(&stage).within(..32).patience(ms(0));
    for _ in 0..40 {
        let mut fleet = [(); 4].map(|()| stage.start_with(&lease, None).unwrap());
        for _ in 0..48 {
            stage.pass(2500);
            fleet.iter_mut().for_each(|process| process.0.renew().unwrap());
        }
    }
    let in_a_minute = stage.wall.now() + ms(60 * SECOND);
    let tied_up =
        lease.holders(&ours()).unwrap().iter().filter(|it| it.until > in_a_minute).count();
    assert!((8..16).contains(&tied_up), "{tied_up}");
}

#[test]
fn a_process_that_starts_in_an_outage_borrows_on_its_own_machine_and_then_takes_its_own() {
    for is_closed in [false, true] {
        let (stage, memory) = (Stage::new(), Arc::default());
        let mut lender = start_on(&stage, &memory, &usual(&stage)).unwrap();
        run_for(&stage, &mut lender, 30 * SECOND);
        refuse(&stage);
        let last = issue(&lender).unwrap();
        assert!(!is_closed || lender.0.close().is_err());

        for (memory, lease) in [
            (&Arc::default(), usual(&stage)),
            (&memory, usual(&stage).namespace(Name::trusted("other"))),
            (&memory, usual(&stage).within(5..9)),
            (&memory, usual(&stage).quarantine(true)),
            (&memory, usual(&stage).grace(ms(0))),
            (&memory, usual(&stage).expect("0123456789abcdef".parse().unwrap())),
        ] {
            assert!(start_on(&stage, memory, &lease).is_err(), "{lease:?}");
        }
        let mut borrower = start_on(&stage, &memory, &usual(&stage)).unwrap();
        stage.pass(1);
        assert!(issue(&borrower).unwrap() > last && borrower.1.node() == lender.1.node());
        assert!(matches!(borrower.0.findings().warning, Some(Error::Store(_))));
        assert_eq!(run_for(&stage, &mut borrower, 120 * SECOND), None);
        recover(&stage);
        borrower.0.renew().unwrap();
        assert!(borrower.1.node() != lender.1.node() && borrower.0.findings().warning.is_none());
    }
}

#[test]
fn a_young_holder_goes_on_with_an_older_ones_grace_and_returns_to_its_own_node_id() {
    let (stage, memory) = (Stage::new(), Arc::default());
    let mut old = start_on(&stage, &memory, &usual(&stage)).unwrap();
    run_for(&stage, &mut old, 30 * SECOND);
    let mut young = start_on(&stage, &memory, &usual(&stage)).unwrap();
    let own = young.1.node();
    refuse(&stage);
    assert_eq!((run_for(&stage, &mut young, 120 * SECOND), young.1.node()), (None, old.1.node()));
    recover(&stage);
    young.0.renew().unwrap();
    assert_eq!(young.1.node(), own);
}

#[test]
fn a_release_keeps_what_was_borrowed_and_ends_the_loan() {
    let (stage, memory) = (Stage::new(), Arc::default());
    let (mut lender, mut borrower) = lender_and_borrower(&stage, &memory);
    lender.0.close().unwrap();
    let limit = borrower.1.shard(0).limit();
    assert!(stage.record(0).contains(&format!("until={limit} released=true")));
    refuse(&stage);
    assert_eq!(run_for(&stage, &mut borrower, 60 * SECOND).unwrap() / SECOND, 10);
    assert!(start_on(&stage, &memory, &usual(&stage)).is_err());
}

#[test]
fn a_holder_is_in_the_lane_of_its_state_however_it_is_cut_and_however_busy() {
    for shard_bits in [0, 2] {
        let (stage, layout) = (Stage::new(), layout("node:10,sequence:12"));
        let machine = Machine::new(&stage.wall, &stage.steady, Some(1));
        let mut process = Parts { shard_bits, ..Parts::of(layout) }
            .leased(&usual(&stage), &machine, None)
            .unwrap();
        // The lowest sequence number, and how many IDs there are, in the second of two full ticks.
        let lane = |process: &Process| {
            let fill = || Vec::from_iter(std::iter::from_fn(|| issue(process).ok()));
            let ids = (stage.pass(1), fill(), stage.pass(1), fill()).3;
            let lowest = ids.iter().map(|id| layout.parts(*id).sequence).min().unwrap();
            assert_eq!(ids.len() as u64, 4096 - lowest);
            lowest
        };
        let (new, grace) = (2048..2304, 3584..3712);
        for (seconds, is_down, expected) in [
            (0, false, &new),
            (17, false, &new),
            (5, false, &(0..1)),
            (15, true, &grace),
            (17, false, &new),
            (8, false, &(0..1)),
        ] {
            if is_down {
                refuse(&stage)
            } else {
                recover(&stage)
            }
            assert_eq!(run_for(&stage, &mut process, seconds * SECOND), None);
            assert!(expected.contains(&lane(&process)), "{expected:?}");
        }
    }
}

#[test]
fn a_clock_that_is_ahead_for_a_moment_stops_ids_for_that_moment() {
    let stage = Stage::new();
    let mut process = stage.start_with(&usual(&stage).grace(ms(7200 * SECOND)), None).unwrap();
    refuse(&stage);
    stage.wall.advance(ms(3600 * SECOND));
    for _ in 0..2 {
        stage.pass(2000);
        assert!(process.0.renew().is_err() && issue(&process).is_err());
    }
    stage.wall.rewind(ms(3600 * SECOND));
    assert_eq!(run_for(&stage, &mut process, 60 * SECOND), None);
}

#[test]
fn a_store_whose_clock_goes_wrong_stops_no_holder() {
    let hour = ms(3600 * SECOND);
    for wrong in [manual_clock().now() - hour, manual_clock().now() + 2 * hour] {
        let stage = Stage::new();
        let mut process = stage.start_with(&usual(&stage), Some(7)).unwrap();
        *stage.wrong_time.lock().unwrap() = Some(wrong);
        assert_eq!(run_for(&stage, &mut process, 600 * SECOND), None);
        assert!(matches!(process.0.renew(), Err(Error::ClockSkew { .. })));
        assert!(matches!(stage.start_with(&usual(&stage), None), Err(Error::ClockSkew { .. })));
    }
}

#[test]
fn a_holder_whose_own_clock_jumps_away_from_the_stores_reserves_none_of_the_jump() {
    let stage = Stage::new();
    let mut process = stage.start_with(&usual(&stage), Some(7)).unwrap();
    stage.wall.advance(ms(3600 * SECOND));
    for _ in 0..30 {
        stage.pass(2000);
        *stage.wrong_time.lock().unwrap() = Some(stage.steady.now());
        assert!(process.0.renew().is_err() && issue(&process).is_err());
    }
    assert!(process.0.findings().grace_end.max(process.1.shard(0).limit()) < NOW + 80 * SECOND);
    stage.wall.rewind(ms(3600 * SECOND));
    issue(&process).unwrap();
}

#[test]
fn a_jump_that_was_followed_in_an_outage_is_not_reserved_when_the_store_disagrees() {
    let (stage, year) = (Stage::new(), ms(365 * 86_400 * SECOND));
    let mut process = stage.start_with(&usual(&stage), Some(7)).unwrap();
    refuse(&stage);
    stage.wall.advance(year);
    for round in 0..20 {
        if round == 10 {
            recover(&stage);
        }
        stage.pass(2000);
        *stage.wrong_time.lock().unwrap() = Some(stage.steady.now());
        assert!(process.0.renew().is_err() && issue(&process).is_err());
    }
    assert!(process.1.shard(0).limit() < NOW + 60 * SECOND);
    stage.wall.rewind(year);
    issue(&process).unwrap();
}

#[test]
fn a_store_that_returns_with_a_wrong_clock_stops_no_borrower_and_shortens_no_grace() {
    let (stage, memory) = (Stage::new(), Arc::default());
    let (mut lender, mut borrower) = lender_and_borrower(&stage, &memory);
    *stage.wrong_time.lock().unwrap() = Some(stage.wall.now() - ms(3600 * SECOND));
    assert!(matches!(lender.0.renew(), Err(Error::ClockSkew { .. })) && lender.0.is_riding_out);
    assert!(lender.0.findings().grace_end > NOW + 300 * SECOND);
    assert_eq!(run_for(&stage, &mut borrower, 120 * SECOND), None);
}
