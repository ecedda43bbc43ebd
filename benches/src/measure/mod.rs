//! Taking the measurements. Generators take turns round by round, so that a noisy moment falls on
//! all alike.

mod faults;
mod idle;
mod instructions;
pub mod latency;
pub mod system_calls;
mod tight;

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet, btree_map};
use std::path::Path;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::child;
use crate::counter::Frequency;
use crate::entry::{self, Entry, Source};
use crate::fault::Fault;
use crate::loops::{Loops, Run};
use crate::options::Options;
use crate::pace::Pace;
use crate::part::Part;
use crate::program::timed::Timed;
use crate::scene::Scene;
use crate::table::{self, Table};

pub struct Bench<'a> {
    entries: Vec<&'a Entry>,
    brief: bool,
    paces: Vec<Pace>,
    latency_rounds: usize,
    counter: Frequency,
    faults: Vec<Fault>,
    /// Those of the generators in this process, by name and width. They last, since a `static` does.
    scenes: RefCell<BTreeMap<(&'static str, bool), Scene>>,
    /// What went wrong with contenders' programs.
    broken: RefCell<BTreeSet<String>>,
    checked: Cell<u64>,
    repeaters: RefCell<BTreeSet<&'static str>>,
}

/// One generator's rounds of one measurement.
struct Rounds<'a> {
    entry: &'a Entry,
    /// The figures of each round. A failure leaves none, since the rest would flatter it.
    figures: Vec<Vec<f64>>,
    failure: Option<String>,
}

impl<'a> Rounds<'a> {
    fn new(entry: &'a Entry) -> Self {
        Self { entry, figures: Vec::new(), failure: None }
    }

    /// Adds the figures of `round`, which runs only if none has failed.
    fn add(&mut self, round: impl FnOnce(&Entry) -> Result<Vec<f64>, String>) {
        if self.failure.is_none() {
            match round(self.entry) {
                Ok(figures) => self.figures.push(figures),
                Err(why) => (self.figures, self.failure) = (Vec::new(), Some(why)),
            }
        }
    }

    /// The median of the rounds' `index`th figure.
    fn median(&self, index: usize) -> Option<f64> {
        quantile(&mut self.figures.iter().map(|round| round[index]).collect::<Vec<_>>(), 0.5)
    }
}

impl<'a> Bench<'a> {
    pub fn new(entries: Vec<&'a Entry>, options: &Options) -> Result<Self, String> {
        Ok(Self {
            entries,
            brief: options.brief,
            paces: options.paces()?,
            latency_rounds: options.rounds.into(),
            counter: Frequency::measure(),
            faults: options.faults(),
            scenes: RefCell::default(),
            broken: RefCell::default(),
            checked: Cell::default(),
            repeaters: RefCell::default(),
        })
    }

    /// Builds the entries' programs below `out`. One that fails is left out, and is in the verdict.
    pub fn build_programs(&self, out: &Path) {
        let profile = if self.brief { "dev" } else { "release" };
        let programs = self.entries.iter().filter_map(|entry| entry.program());
        self.broken.borrow_mut().extend(programs.filter_map(|it| it.build(out, profile).err()));
    }

    pub fn measure(&self, part: Part) -> Vec<Table> {
        match part {
            Part::Latency => self.latency(),
            Part::Instructions => vec![self.instructions()],
            Part::SystemCalls => vec![self.system_calls()],
            Part::Cost => vec![self.cost()],
            Part::Throughput => self.throughput(),
            Part::Saturation => self.saturation(),
            Part::Idle => vec![self.idle()],
            Part::Faults => vec![self.faults()],
        }
    }

    /// Whether all that was timed was unique, and every program did as asked.
    pub fn verdict(&self) -> Result<String, String> {
        let mut problems = Vec::from_iter(self.broken.take());
        let repeaters = Vec::from_iter(self.repeaters.take());
        if !repeaters.is_empty() {
            problems.push(format!("IDs repeated while being timed: {}", repeaters.join("; ")));
        }
        if !problems.is_empty() {
            return Err(problems.join("\n"));
        }
        Ok(format!("{} timed IDs were checked, and none repeated", self.checked.get()))
    }

    fn entered(&self, part: Part) -> Vec<&'a Entry> {
        self.entries.iter().copied().filter(|entry| entry.takes_part(part)).collect()
    }

    /// Adds the generators that are not in `part`: a row for each that has a reason, and a remark
    /// that names the rest.
    fn with_absentees(&self, mut table: Table, part: Part) -> Table {
        let mut unexplained = Vec::new();
        for entry in self.entries.iter().filter(|entry| !entry.is_floor) {
            let has_row = table.rows.iter().any(|row| row.name == entry.name);
            match entry.obstacle(part) {
                Some(why) if !has_row => table.push(entry.row([]).noting(Some(why.into()))),
                _ => unexplained.push(*entry),
            }
        }
        unexplained.retain(|entry| table.rows.iter().all(|row| row.name != entry.name));
        if !unexplained.is_empty() {
            let names = entry::names(&unexplained).join("; ");
            table.remarks.push(format!("Not entered in this part: {names}."));
        }
        table
    }

    /// Measures each entry of `part` once, under a tool that is slow to start. A brief run stops
    /// after three, which shows that the tool works.
    fn row_by_row(
        &self,
        mut table: Table,
        part: Part,
        measure: impl Fn(&Entry) -> Result<Vec<table::Cell>, String>,
    ) -> Table {
        let entries = self.entered(part);
        let bar = progress(table.key, entries.len());
        for (at, entry) in bar.wrap_iter(entries.into_iter().enumerate()) {
            let skipped = self.brief && at >= 3;
            let cells = if skipped { Err("--brief skips it".into()) } else { measure(entry) };
            table.push(cells.map_or_else(|why| entry.row([]).noting(Some(why)), |c| entry.row(c)));
        }
        self.with_absentees(table, part)
    }

    fn millis(&self, millis: u64) -> Duration {
        Duration::from_millis(if self.brief { millis.min(5) } else { millis })
    }

    fn rounds(&self, rounds: usize) -> usize {
        if self.brief { 1 } else { rounds }
    }

    /// Builds `entry` in this process, and has it take `turn`.
    fn time_linked(
        &self,
        entry: &Entry,
        part: Part,
        turn: impl FnOnce(&dyn Loops) -> Run,
    ) -> Result<Run, String> {
        let wide = matches!(part, Part::Cost | Part::Throughput);
        let setup = match self.scenes.borrow_mut().entry((entry.name, wide)) {
            btree_map::Entry::Occupied(scene) => scene.get().setup(wide),
            btree_map::Entry::Vacant(place) => {
                place.insert(Scene::new(entry.store).map_err(|why| why.to_string())?).setup(wide)
            }
        };
        let run = turn(&*entry.build(&setup).ok_or(child::NOT_BUILT)?);
        if run.failed { Err(child::CALL_FAILED.into()) } else { Ok(run) }
    }

    /// Has the program of `entry` do `task` in a new scene.
    fn time_program(&self, entry: &Entry, task: Timed) -> Result<Run, String> {
        let Source::Program(program, name) = &entry.source else {
            return Err("it has no program".into());
        };
        let scene = Scene::new(entry.store).map_err(|why| why.to_string())?;
        let command = program.command(name, &task.words(), &scene.setup(false));
        let output = command.and_then(|command| child::output(command, &scene));
        output.map_err(|why| why.to_string()).and_then(|it| task.read(&it)).inspect_err(|why| {
            self.broken.borrow_mut().insert(format!("{}: {why}", entry.name));
        })
    }

    /// Gives each of `entries` its turn, `rounds` times, and checks the IDs of each.
    fn take_turns(
        &self,
        label: &str,
        entries: Vec<&'a Entry>,
        rounds: usize,
        turn: impl Fn(&Entry) -> Result<Run, String>,
        figures: impl Fn(&Entry, &Run) -> Vec<f64>,
    ) -> Vec<Rounds<'a>> {
        self.in_turn(label, entries, rounds, |entry| {
            let run = turn(entry)?;
            let figures = figures(entry, &run);
            self.record(entry, run.ids.count, run.ids.duplicates());
            Ok(figures)
        })
    }

    /// Runs `round` for each of `entries`, `rounds` times over.
    fn in_turn(
        &self,
        label: &str,
        entries: Vec<&'a Entry>,
        rounds: usize,
        round: impl Fn(&Entry) -> Result<Vec<f64>, String>,
    ) -> Vec<Rounds<'a>> {
        let mut all: Vec<_> = entries.into_iter().map(Rounds::new).collect();
        let bar = progress(label, self.rounds(rounds) * all.len());
        for _ in 0..self.rounds(rounds) {
            for rounds in &mut all {
                rounds.add(&round);
                bar.inc(1);
            }
        }
        all
    }

    /// Takes note of timed IDs for the verdict.
    fn record(&self, entry: &Entry, ids: u64, duplicates: u64) {
        if !entry.is_floor {
            self.checked.set(self.checked.get() + ids);
            if duplicates > 0 {
                self.repeaters.borrow_mut().insert(entry.name);
            }
        }
    }
}

impl Drop for Bench<'_> {
    fn drop(&mut self) {
        crate::contenders::close_statics();
    }
}

fn progress(label: &str, steps: usize) -> ProgressBar {
    let style =
        ProgressStyle::with_template("{msg:28} {wide_bar} {eta}").expect("a valid template");
    let bar = ProgressBar::new(steps as u64).with_style(style).with_message(label.to_owned());
    bar.with_finish(ProgressFinish::AndClear)
}

/// The least of `values` that `share` of them do not exceed.
fn quantile(values: &mut [f64], share: f64) -> Option<f64> {
    values.sort_by(f64::total_cmp);
    let rank = (share * values.len() as f64).ceil() as usize;
    values.get(rank.saturating_sub(1)).copied()
}

#[cfg(test)]
mod tests {
    use clap::Parser;

    use super::*;
    use crate::contender::Contender;

    /// Gives the same answer to every call.
    struct Stuck(Option<u64>);

    impl Contender for Stuck {
        type Id = u64;

        fn caller(&self, _: u16) -> impl FnMut() -> Option<u64> {
            || self.0
        }
    }

    #[test]
    fn a_generator_that_misbehaves_is_reported() {
        let entries = [
            Entry::new("unbuilt", |_| None::<Stuck>),
            Entry::new("failing", |_| Some(Stuck(None))),
            Entry::new("repeating", |_| Some(Stuck(Some(7)))),
            Entry::new("elsewhere", |_| Some(Stuck(None))).only(&[Part::Idle]),
        ];
        let options = Options::parse_from(["", "--brief"]);
        let bench = Bench::new(entries.iter().collect(), &options).unwrap();
        let table = bench.cost();
        let notes: Vec<_> = table.rows.iter().map(|row| row.note.as_deref()).collect();
        assert_eq!(notes, [Some(child::NOT_BUILT), Some(child::CALL_FAILED), None]);
        assert_eq!(table.remarks, ["Not entered in this part: elsewhere."]);
        assert_eq!(bench.verdict().unwrap_err(), "IDs repeated while being timed: repeating");
    }

    #[test]
    fn a_quantile_is_the_value_of_the_nearest_rank() {
        let mut values: Vec<f64> = (1..=500).rev().map(f64::from).collect();
        assert_eq!(quantile(&mut values, 0.5), Some(250.0));
        assert_eq!(quantile(&mut values, 0.99), Some(495.0));
        assert_eq!(quantile(&mut [7.0], 0.999), Some(7.0));
        assert_eq!(quantile(&mut [], 0.5), None);
    }
}
