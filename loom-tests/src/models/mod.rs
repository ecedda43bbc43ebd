//! The models, and how they are run.
//!
//! Each runs under every schedule and every stale read that loom finds within a bound on
//! preemptions, which is its first argument to [`explore`]. No cap on time or on the number of
//! schedules applies, since loom would pass silently at one.
//!
//! loom can miss schedules, so a model returns its outcome as text, and the set of all outcomes
//! must be exactly the one expected. An ID is written `tick.sequence`, with `@node` unless the node
//! id is 0. The clock starts at tick 5.

mod clocks;
mod leases;
mod machine;
mod order;
mod policies;
mod registry;
mod shards;
mod tickets;
mod word;

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use crate::engine::clock::ManualClock;
use crate::error::Error;
use crate::generator::Builder;
use crate::sync::start;
use crate::value::id::Id;
use crate::value::scheme::Scheme;

const TICK: Duration = Duration::from_millis(1);

crate::scheme!(OneBit { time: 20, node: 2, sequence: 1 }, tick = TICK, epoch_ms = 0);
crate::scheme!(TwoBits { time: 20, node: 2, sequence: 2 }, tick = TICK, epoch_ms = 0);

/// Runs `model` under every schedule with at most `preemptions`, and checks its outcomes.
#[track_caller]
fn explore(preemptions: usize, expected: &[&str], model: fn() -> String) {
    let mut loom = loom::model::Builder::new();
    (loom.preemption_bound, loom.max_branches) = (Some(preemptions), 5000);
    (loom.max_permutations, loom.max_duration) = (None, None);
    let seen = Arc::new(Mutex::new((BTreeSet::new(), 0)));
    let theirs = Arc::clone(&seen);
    loom.check(move || {
        let outcome = start(model).join().unwrap();
        let (outcomes, schedules) = &mut *theirs.lock().unwrap();
        outcomes.insert(outcome);
        *schedules += 1;
    });
    let (outcomes, schedules) = &*seen.lock().unwrap();
    println!("{schedules} schedules");
    assert_eq!(*outcomes, expected.iter().map(|outcome| outcome.to_string()).collect());
}

fn clock() -> ManualClock {
    ManualClock::from_unix_ms(5)
}

fn builder<S: Scheme>(clock: &ManualClock) -> Builder<S> {
    Builder::default().scheme::<S>().clock(clock)
}

type Call<S> = Result<Id<S>, Error>;

/// Runs `work` on a thread of its own, with a share of `shared`.
fn beside<G: Send + Sync + 'static, T: Send + 'static>(
    shared: &Arc<G>,
    work: impl FnOnce(&G) -> T + Send + 'static,
) -> impl FnOnce() -> T {
    let shared = Arc::clone(shared);
    let thread = start(move || work(&shared));
    move || thread.join().unwrap()
}

/// The calls of each thread, as text. No ID may repeat, and a thread's IDs must rise.
#[track_caller]
fn ordered<S: Scheme>(threads: &[&[Call<S>]]) -> String {
    sorted_by(threads, |id| id.to_u64())
}

/// As `ordered`, where only the ticks have an order.
#[track_caller]
fn in_tick_order<S: Scheme>(threads: &[&[Call<S>]]) -> String {
    sorted_by(threads, |id| id.tick())
}

#[track_caller]
fn sorted_by<S: Scheme>(threads: &[&[Call<S>]], key: fn(&Id<S>) -> u64) -> String {
    let text = unique(threads);
    let rises = |calls: &&[Call<S>]| calls.iter().flatten().is_sorted_by_key(key);
    assert!(threads.iter().all(rises), "out of order: {text}");
    text
}

#[track_caller]
fn unique<S: Scheme>(threads: &[&[Call<S>]]) -> String {
    let thread = |calls: &&[Call<S>]| calls.iter().map(show).collect::<Vec<_>>().join(" ");
    let text = threads.iter().map(thread).collect::<Vec<_>>().join(" | ");
    let mut seen = BTreeSet::new();
    assert!(
        threads.iter().copied().flatten().flatten().all(|id| seen.insert(*id)),
        "a duplicate: {text}"
    );
    text
}

fn show<S: Scheme>(call: &Call<S>) -> String {
    match call {
        Ok(id) if id.node() == 0 => format!("{}.{}", id.tick(), id.sequence()),
        Ok(id) => format!("{}.{}@{}", id.tick(), id.sequence(), id.node()),
        Err(Error::SequenceUsedUp { .. }) => "full".into(),
        Err(Error::ClockBehind { .. }) => "behind".into(),
        Err(Error::LeaseExpired { .. }) => "expired".into(),
        Err(Error::Closed) => "closed".into(),
        Err(Error::NodeInUse { .. }) => "in use".into(),
        Err(other) => panic!("{other}"),
    }
}
