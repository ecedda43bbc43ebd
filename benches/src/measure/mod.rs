//! Taking the measurements. Generators take turns round by round, so that a noisy moment falls on
//! all alike, and each figure is the median of its rounds.

mod faults;
mod idle;
mod timed;

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::io;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use tempfile::TempDir;

use crate::contender::{Entry, Part, Setup};
use crate::drive::{Drive, Run};
use crate::table::Table;

pub struct Bench<'a> {
    entries: Vec<&'a Entry>,
    brief: bool,
    folder: TempDir,
    checked: Cell<u64>,
    repeaters: RefCell<BTreeSet<&'static str>>,
}

/// For each generator, the figures of each round that did not fail.
type Rounds<'a> = Vec<(&'a Entry, Vec<Vec<f64>>)>;

impl<'a> Bench<'a> {
    pub fn new(entries: Vec<&'a Entry>, brief: bool) -> io::Result<Self> {
        let (checked, repeaters) = Default::default();
        Ok(Self { entries, brief, folder: tempfile::tempdir()?, checked, repeaters })
    }

    pub fn measure(&self, part: Part) -> Vec<Table> {
        match part {
            Part::Cost => vec![self.cost()],
            Part::Throughput => self.throughput(),
            Part::Saturation => self.saturation(),
            Part::Latency => vec![self.latency()],
            Part::Idle => vec![self.idle()],
            Part::Faults => vec![self.faults()],
        }
    }

    /// Whether all that was timed was unique.
    pub fn verdict(&self) -> Result<String, String> {
        match Vec::from_iter(self.repeaters.take())[..] {
            [] => Ok(format!("{} timed IDs were checked, and none repeated", self.checked.get())),
            ref names => Err(format!("IDs repeated while being timed: {}", names.join("; "))),
        }
    }

    fn entered(&self, part: Part) -> Vec<&'a Entry> {
        self.entries.iter().copied().filter(|entry| entry.parts.contains(&part)).collect()
    }

    fn millis(&self, millis: u64) -> Duration {
        Duration::from_millis(if self.brief { millis.min(5) } else { millis })
    }

    /// Gives each entry of `part` its turn, `rounds` times. One that cannot be built is left out.
    fn take_turns(
        &self,
        label: &str,
        part: Part,
        rounds: usize,
        turn: impl Fn(&Entry, &dyn Drive) -> Run,
        figures: impl Fn(&Entry, &Run) -> Vec<f64>,
    ) -> Rounds<'a> {
        let wide = matches!(part, Part::Cost | Part::Throughput);
        let setup = Setup { node: 1, wide, folder: self.folder.path().into() };
        let mut all: Rounds = self.entered(part).into_iter().map(|entry| (entry, vec![])).collect();
        let rounds = if self.brief { 1 } else { rounds };
        let bar = progress(label, rounds * all.len());
        for _ in 0..rounds {
            all.retain_mut(|(entry, rounds)| {
                bar.inc(1);
                let Some(generator) = (entry.build)(&setup) else { return false };
                let run = turn(entry, &*generator);
                if !run.failed {
                    rounds.push(figures(entry, &run));
                    self.check(entry, run);
                }
                true
            });
        }
        all
    }

    fn check(&self, entry: &Entry, run: Run) {
        if !entry.is_floor {
            self.checked.set(self.checked.get() + run.ids.count);
            if run.ids.duplicates() > 0 {
                self.repeaters.borrow_mut().insert(entry.name);
            }
        }
    }
}

fn progress(label: &str, steps: usize) -> ProgressBar {
    let style =
        ProgressStyle::with_template("{msg:28} {wide_bar} {eta}").expect("a valid template");
    let bar = ProgressBar::new(steps as u64).with_style(style).with_message(label.to_owned());
    bar.with_finish(ProgressFinish::AndClear)
}

/// The median of the rounds' `index`th figure.
fn median(rounds: &[Vec<f64>], index: usize) -> Option<f64> {
    quantile(rounds, index, 2)
}

/// The value that one in `parts` of the rounds' `index`th figures lies below.
fn quantile(rounds: &[Vec<f64>], index: usize, parts: usize) -> Option<f64> {
    let mut figures: Vec<f64> = rounds.iter().map(|round| round[index]).collect();
    figures.sort_by(f64::total_cmp);
    figures.get(figures.len() / parts).copied()
}
