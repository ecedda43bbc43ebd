//! What each generator does when things go wrong, in processes of its own.

use std::io;
use std::path::Path;
use std::time::Instant;

use super::{Bench, progress};
use crate::child::{self, Child, End, Outcome, Task};
use crate::contender::{Entry, Part};
use crate::ledger::Ledger;
use crate::table::{Cell, Plot, Table};

type Fault = fn(&Entry, &Path) -> io::Result<Vec<Outcome>>;

const FAULTS: [(&str, Fault); 6] = [
    ("rebuilt", |entry, folder| alone(entry, Task::Rebuild, folder)),
    ("forked", |entry, folder| alone(entry, Task::Fork, folder)),
    ("clock back", |entry, folder| alone(entry, Task::StepBack, folder)),
    ("clock forward", |entry, folder| alone(entry, Task::StepForward, folder)),
    ("restarted", restarted),
    ("shared node id", shared),
];

impl Bench<'_> {
    pub(super) fn faults(&self) -> Table {
        let title =
            "Under faults: duplicates, hangs (over 3 s), panics, and calls refused with an error";
        let mut table = Table::new("faults", title, FAULTS.map(|(name, _)| name), Plot::None);
        let entries = self.entered(Part::Faults);
        let bar = progress("faults", entries.len());
        for entry in bar.wrap_iter(entries.into_iter()) {
            let cell = |(_, fault): (_, Fault)| {
                let outcomes = tempfile::tempdir().and_then(|folder| fault(entry, folder.path()));
                Cell::Text(outcomes.map_or_else(|why| format!("not run: {why}"), |all| judge(&all)))
            };
            table.push(entry.name, FAULTS.map(cell));
        }
        table
    }
}

fn alone(entry: &Entry, task: Task, folder: &Path) -> io::Result<Vec<Outcome>> {
    Ok(vec![Child::start(entry, task, folder)?.finish()])
}

/// The first process dies without a word, and the second starts at the time the first did.
fn restarted(entry: &Entry, folder: &Path) -> io::Result<Vec<Outcome>> {
    let start = Instant::now();
    let first = Child::start(entry, Task::Restart, folder)?.finish();
    child::shift_clock(folder, -start.elapsed().as_secs_f64())?;
    Ok(vec![first, Child::start(entry, Task::Restart, folder)?.finish()])
}

fn shared(entry: &Entry, folder: &Path) -> io::Result<Vec<Outcome>> {
    let start = || Child::start(entry, Task::Issue, folder);
    Ok(vec![start()?, start()?].into_iter().map(Child::finish).collect())
}

fn judge(outcomes: &[Outcome]) -> String {
    let lines = || outcomes.iter().flat_map(|outcome| outcome.output.lines());
    let mut ledger = Ledger::default();
    ledger.add(&lines().flat_map(str::parse).collect::<Vec<u128>>());
    let issued_none = ledger.count == 0;
    let duplicates = ledger.duplicates();
    let ended = |end| outcomes.iter().any(|outcome| outcome.end == end);
    let findings = [
        (duplicates > 0, format!("{duplicates} duplicates")),
        (ended(End::Hang), "hang".into()),
        (ended(End::Panic), "panic".into()),
        (lines().any(|line| line == child::REFUSED), "refused".into()),
        (issued_none, "no IDs".into()),
    ];
    let found: Vec<String> =
        findings.into_iter().filter_map(|(is, text)| is.then_some(text)).collect();
    if found.is_empty() { "ok".into() } else { found.join(", ") }
}
