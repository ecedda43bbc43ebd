//! What a child process does with its one generator.

use std::hint::black_box;
use std::io::{self, Write};
use std::time::{Duration, Instant};
use std::{env, process, thread};

use serde::{Deserialize, Serialize};

use crate::contender::Setup;
use crate::counting::allocations;
use crate::entry::Entry;
use crate::loops::Loops;
use crate::pace::Schedule;
use crate::part::Part;
use crate::system;

/// The variable that holds a child's [`Request`], as JSON.
pub const VARIABLE: &str = "RIMEID_BENCH_TASK";
/// The line that stands for a call that gave an error.
pub const REFUSED: &str = "refused";
/// The line that says that the generator could not be built.
pub const NOT_BUILT: &str = "not built";

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Task {
    Paced(Schedule),
    /// Makes this many pairs of calls for callgrind to count.
    Counted(usize),
    Idle,
    Duty(Duty),
}

/// The protocol's tasks that go on until the process is killed.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Duty {
    Issue,
    Rebuild,
    Fork,
}

impl Duty {
    pub fn word(self) -> &'static str {
        match self {
            Self::Issue => "issue",
            Self::Rebuild => "rebuild",
            Self::Fork => "fork",
        }
    }

    /// How many processes issue IDs.
    pub fn processes(self) -> usize {
        if self == Self::Fork { 2 } else { 1 }
    }
}

#[derive(Serialize, Deserialize)]
pub struct Request {
    /// With `part`, it picks the entry.
    pub name: String,
    pub part: Part,
    pub task: Task,
    pub setup: Setup,
}

/// The answer to [`Task::Paced`].
#[derive(Serialize, Deserialize)]
pub struct Timings {
    pub call_nanos: Vec<u64>,
    pub ids: u64,
    pub duplicates: u64,
}

/// The answer to [`Task::Idle`]: µs to the first ID, wake-ups a second, and allocations.
pub type IdleFigures = [f64; 3];

/// If this process is a child, does its task and exits without dropping the generator.
pub fn serve(entries: &[Entry]) {
    let Ok(request) = env::var(VARIABLE) else { return };
    let Request { name, part, task, setup } =
        serde_json::from_str(&request).expect("the parent wrote it");
    let is_meant = |entry: &&Entry| entry.name == name && entry.takes_part(part);
    let entry = entries.iter().find(is_meant).expect("the parent has it");
    let start = Instant::now();
    let build = || {
        let Some(generator) = entry.build(&setup) else {
            println!("{NOT_BUILT}");
            process::exit(0)
        };
        &*Box::leak(generator)
    };
    match task {
        Task::Paced(schedule) => paced(build(), &schedule),
        Task::Counted(pairs) => counted(entry, &mut *build().untimed(), pairs),
        Task::Idle => idle(start, &mut *build().untimed()),
        Task::Duty(duty) => on_duty(entry, &setup, duty),
    }
    process::exit(0);
}

/// Prints the last line of a task that has figures to give.
fn answer(figures: &impl Serialize) {
    println!("\n{}", serde_json::to_string(figures).expect("figures are valid JSON"));
}

fn paced(generator: &dyn Loops, schedule: &Schedule) {
    let run = generator.paced(schedule);
    if run.failed {
        return println!("{REFUSED}");
    }
    let (ids, duplicates) = (run.ids.count, run.ids.duplicates());
    answer(&Timings { call_nanos: run.call_nanos, ids, duplicates });
}

/// The symbol of [`counted_call`].
pub const COUNTED_CALL: &str = "rimeid_bench_counted_call";

/// Callgrind counts from this function's entry to its exit, and then writes the count out.
// SAFETY: the name has this crate's as its prefix, so no other symbol has it.
#[unsafe(export_name = "rimeid_bench_counted_call")]
#[inline(never)]
fn counted_call(next: Next) -> bool {
    black_box(next()).is_some()
}

/// Each pair is a call that opens a tick, and then a call within a tick.
fn counted(entry: &Entry, next: Next, pairs: usize) {
    let mut issued = true;
    for pair in 0..pairs {
        thread::sleep(Duration::from_millis(10).max(2 * entry.tick));
        issued &= counted_call(black_box(&mut *next));
        // The run's length varies, so that work done once in so many calls falls on few pairs.
        let run = (entry.ids_per_tick as usize / 16).min(256) + pair;
        (0..run).for_each(|_| issued &= next().is_some());
        issued &= counted_call(black_box(&mut *next));
    }
    if issued { answer(&()) } else { println!("{REFUSED}") }
}

type Next<'a> = &'a mut dyn FnMut() -> Option<u128>;

/// Prints a line of up to `calls` IDs. It is one write, so that two processes' lines do not mix.
fn print(next: Next, calls: usize) {
    let ids: String = (0..calls).map_while(|_| next()).map(|id| format!(" {id}")).collect();
    let line = format!("{}{ids}\n", process::id());
    io::stdout().write_all(line.as_bytes()).expect("the harness is reading");
}

/// Prints 20 IDs about every millisecond, which even the slowest layout holds.
fn on_duty(entry: &Entry, setup: &Setup, duty: Duty) -> ! {
    let rest = || thread::sleep(Duration::from_millis(1));
    loop {
        print(&mut || None, 0);
        let Some(generator) = entry.build(setup) else {
            rest();
            continue;
        };
        let next = &mut *generator.untimed();
        if duty == Duty::Fork {
            print(next, 1);
            // SAFETY: the child only generates and prints; a hang in it is what is looked for.
            unsafe { libc::fork() };
        }
        print(next, 20);
        if duty != Duty::Rebuild {
            loop {
                rest();
                print(next, 20);
            }
        }
    }
}

fn idle(start: Instant, next: Next) {
    next().expect("a first ID");
    let (started, before) = (start.elapsed(), allocations());
    (0..10_000).for_each(|_| _ = next());
    let allocations = allocations() - before;

    let (settling, watching) = (Duration::from_millis(50), Duration::from_millis(500));
    thread::sleep(settling);
    let before = system::sleeps_of_other_threads();
    thread::sleep(watching);
    let wake_ups = (system::sleeps_of_other_threads() - before) as f64 / watching.as_secs_f64();
    let figures: IdleFigures = [started.as_secs_f64() * 1e6, wake_ups, allocations as f64];
    answer(&figures);
}
