//! A fleet of processes on the shipped lease code, in one thread, with every fault drawn from a seed.
//!
//! Clocks are skewed and jump; processes pause between any two requests, crash and are cut off;
//! requests and replies are lost, and lost writes arrive late. No two processes may be granted the
//! same tick of a node id, no ID may repeat, and once the faults end every process that can have a
//! node id must issue again.
//!
//! In a second kind of run the clocks agree and the store forgets: it is wiped, restored from a
//! backup, and loses its last writes. There the quarantine must keep IDs from repeating.
//!
//! In a third, processes are copied, and the fleet moves between two stores. Twins may share the ticks
//! that were asked for before the copy, and no others. No node id may be open in both stores.
//!
//! In a fourth, the store is down for all, and machines run two processes that share their memory. So
//! holders draw on their grace, and newcomers borrow. No two machines may be granted one tick.
//!
//! In a fifth, the store also forgets, and there is no quarantine. No two machines may have one tick of
//! the lowest lane, and so an ID may repeat only between two holders in one upper lane.
//!
//! `RIMEID_SEEDS=FIRST..END` picks the seeds.

mod disk;
mod fleet;
mod ledger;
mod moves;
mod network;
mod twins;

use std::panic::catch_unwind;
use std::{env, thread};

use self::fleet::Fleet;

/// What a run saw, which shows that the faults reach what they are meant to.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Tally {
    ids: u64,
    refused_past_window: u64,
    moves_to_another_node: u64,
    late_writes_applied: u64,
    forgetting_reported: u64,
    twins_found: u64,
    repeats_by_twins: u64,
    moves_completed: u64,
    ids_in_grace: u64,
    starts_on_a_loan: u64,
    contests: u64,
    repeats_in_one_lane: u64,
}

#[derive(Clone, Copy, Default)]
struct Faults {
    /// Otherwise the store remembers, and the clocks are wild.
    store_forgets: bool,
    quarantine: bool,
    twins_and_moves: bool,
    outages: bool,
}

fn run(seed: u64, faults: Faults) -> Tally {
    let size = match seed {
        _ if faults.twins_and_moves || faults.outages => 2 + seed % 7,
        _ if seed % 1000 == 100 && !faults.quarantine => 1024,
        _ if seed % 100 == 10 => 64,
        _ => 2 + seed % 7,
    };
    catch_unwind(|| Fleet::new(seed, size as usize, faults).run())
        .unwrap_or_else(|_| panic!("replay this with RIMEID_SEEDS={seed}..{}", seed + 1))
}

fn with_wild_clocks(seed: u64) -> Tally {
    run(seed, Faults { quarantine: seed % 11 == 5, ..Faults::default() })
}

fn with_a_store_that_forgets(seed: u64) -> Tally {
    run(seed, Faults { store_forgets: true, quarantine: true, ..Faults::default() })
}

fn with_twins_and_moves(seed: u64) -> Tally {
    run(seed, Faults { twins_and_moves: true, ..Faults::default() })
}

fn with_outages(seed: u64) -> Tally {
    run(seed, Faults { outages: true, ..Faults::default() })
}

fn with_lanes(seed: u64) -> Tally {
    run(seed, Faults { outages: true, store_forgets: true, ..Faults::default() })
}

/// Runs every seed on all cores, and checks that the faults reached what they are meant to.
fn run_all(run: fn(u64) -> Tally) -> Tally {
    let given = env::var("RIMEID_SEEDS").unwrap_or("0..100".into());
    let bounds = given.split_once("..").and_then(|(a, b)| Some(a.parse().ok()?..b.parse().ok()?));
    let seeds = bounds.expect("RIMEID_SEEDS is FIRST..END");
    let (threads, next) =
        (thread::available_parallelism().unwrap().get(), std::sync::Mutex::new(seeds));
    let work = || std::iter::from_fn(|| next.lock().unwrap().next()).map(run).collect::<Vec<_>>();
    let tallies: Vec<Tally> = thread::scope(|scope| {
        let workers: Vec<_> = (0..threads).map(|_| scope.spawn(work)).collect();
        workers.into_iter().flat_map(|worker| worker.join().unwrap()).collect()
    });

    let sum = |of: fn(&Tally) -> u64| tallies.iter().map(of).sum::<u64>();
    let total = Tally {
        ids: sum(|tally| tally.ids),
        refused_past_window: sum(|tally| tally.refused_past_window),
        moves_to_another_node: sum(|tally| tally.moves_to_another_node),
        late_writes_applied: sum(|tally| tally.late_writes_applied),
        forgetting_reported: sum(|tally| tally.forgetting_reported),
        twins_found: sum(|tally| tally.twins_found),
        repeats_by_twins: sum(|tally| tally.repeats_by_twins),
        moves_completed: sum(|tally| tally.moves_completed),
        ids_in_grace: sum(|tally| tally.ids_in_grace),
        starts_on_a_loan: sum(|tally| tally.starts_on_a_loan),
        contests: sum(|tally| tally.contests),
        repeats_in_one_lane: sum(|tally| tally.repeats_in_one_lane),
    };
    println!("{} seeds: {total:?}", tallies.len());
    let rarest =
        total.refused_past_window.min(total.moves_to_another_node).min(total.late_writes_applied);
    assert!(total.ids > 0 && (rarest > 0 || tallies.len() < 100));
    total
}

#[test]
fn no_fault_repeats_an_id_and_progress_returns() {
    run_all(with_wild_clocks);
}

#[test]
fn with_a_quarantine_a_store_that_forgets_repeats_no_id() {
    assert!(run_all(with_a_store_that_forgets).forgetting_reported > 0);
}

#[test]
fn twins_share_only_the_window_they_were_copied_with_and_a_move_repeats_nothing() {
    let Tally { twins_found, repeats_by_twins, moves_completed, .. } =
        run_all(with_twins_and_moves);
    assert!(twins_found.min(repeats_by_twins).min(moves_completed) > 0);
}

#[test]
fn grace_and_borrowing_repeat_no_id() {
    let Tally { ids_in_grace, starts_on_a_loan, .. } = run_all(with_outages);
    assert!(ids_in_grace.min(starts_on_a_loan) > 0);
}

#[test]
fn in_lanes_a_store_that_forgets_repeats_no_id_of_a_settled_holder() {
    let Tally { ids_in_grace, contests, .. } = run_all(with_lanes);
    assert!(ids_in_grace.min(contests) > 0);
}

#[test]
#[should_panic = "a duplicate"]
fn without_a_quarantine_a_store_that_forgets_repeats_the_ids_of_full_ticks() {
    for seed in 0..20 {
        Fleet::new(seed, 4, Faults { store_forgets: true, ..Faults::default() }).run();
    }
}

#[test]
fn a_seed_replays() {
    for run in [
        with_wild_clocks,
        with_a_store_that_forgets,
        with_twins_and_moves,
        with_outages,
        with_lanes,
    ] {
        assert_eq!([1, 2, 3].map(run), [1, 2, 3].map(run));
    }
}
