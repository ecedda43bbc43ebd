//! Single calls with gaps between them, as a service makes them.
//!
//! Each round of each generator has a new process, and only one runs at a time. So no other
//! generator has a thread ticking or warms a cache, and no one placement in memory decides a row.

use std::time::Duration;

use super::{Bench, Rounds, progress, quantile};
use crate::child;
use crate::entry::Entry;
use crate::pace::{Between, Gap, Pace, Schedule};
use crate::part::Part;
use crate::program::timed::Timed;
use crate::table::{Cell, Panel, Plot, Table};
use crate::task::{Task, Timings};

/// The key of the table for `between`.
pub fn key(between: Between) -> &'static str {
    match between {
        Between::Busy => "latency-busy",
        Between::Asleep => "latency-asleep",
        Between::Work => "latency-work",
    }
}

/// The heading of a column.
pub fn column(gap: Gap, percentile: f64) -> String {
    format!("{gap} p{percentile}")
}

/// A round lasts 25 ms where that gives enough calls, and not too many.
fn calls_in_a_round(gap: Gap) -> usize {
    gap.count_in(Duration::from_millis(25)).clamp(25, 10_000)
}

/// p99.9 needs ten times the calls that p99 does.
fn percentiles(gap: Gap) -> &'static [f64] {
    if calls_in_a_round(gap) >= 250 { &[50.0, 99.0, 99.9] } else { &[50.0, 99.0] }
}

impl Bench<'_> {
    pub(super) fn latency(&self) -> Vec<Table> {
        let entries = self.entered(Part::Latency);
        let no_rounds = || entries.iter().copied().map(Rounds::new).collect::<Vec<_>>();
        let mut all: Vec<_> = self.paces.iter().map(|pace| (*pace, no_rounds())).collect();
        let rounds = self.rounds(self.latency_rounds);
        let bar = progress("latency", rounds * all.len() * entries.len());
        // Rounds are the outer loop, so that each figure draws on the whole length of the run.
        for _ in 0..rounds {
            for (pace, column) in &mut all {
                let calls = self.calls(calls_in_a_round(pace.gap));
                for rounds in column {
                    rounds.add(|entry| self.paced(&[], entry, Part::Latency, *pace, calls));
                    bar.inc(1);
                }
            }
        }
        let ways = all.chunk_by(|(a, _), (b, _)| a.between == b.between);
        ways.map(|results| self.latency_table(results)).collect()
    }

    pub(super) fn calls(&self, calls: usize) -> usize {
        if self.brief { 3 } else { calls }
    }

    /// Has a child make `calls` single calls under `tool`, and gives each one's time in ns.
    pub(super) fn paced(
        &self,
        tool: &[&str],
        entry: &Entry,
        part: Part,
        pace: Pace,
        calls: usize,
    ) -> Result<Vec<f64>, String> {
        if pace.gap.count_in(entry.tick) > entry.ids_per_tick as usize {
            let Entry { ids_per_tick, tick, .. } = entry;
            return Err(format!("its layout holds only {ids_per_tick} IDs in {tick:?}"));
        }
        let warm_up = pace.gap.count_in(3 * entry.tick.min(Duration::from_millis(10))).max(2);
        if entry.program().is_some() {
            let run = self.time_program(entry, Timed::Paced { pace, count: warm_up + calls })?;
            let nanos = run.call_nanos[warm_up..].iter().map(|nanos| *nanos as f64).collect();
            self.record(entry, run.ids.count, run.ids.duplicates());
            return Ok(nanos);
        }
        let task = Task::Paced(Schedule { pace, warm_up, calls, counter: self.counter });
        let timings: Timings = child::ask(tool, entry, part, task)?;
        self.record(entry, timings.ids, timings.duplicates);
        Ok(timings.call_nanos.into_iter().map(|nanos| nanos as f64).collect())
    }

    /// The table of `results`, which all spend their gaps in the same way.
    fn latency_table(&self, results: &[(Pace, Vec<Rounds>)]) -> Table {
        let (between, gaps) = (results[0].0.between, results.iter().map(|(pace, _)| pace.gap));
        let columns: Vec<_> = gaps
            .clone()
            .flat_map(|gap| percentiles(gap).iter().map(move |at| (gap, *at)))
            .collect();
        let panel = |percentile| {
            let columns = columns.iter().enumerate().filter(|(_, (_, at))| *at == percentile);
            let points = columns.map(|(index, (gap, _))| (1.0 / gap.0.as_secs_f64(), index));
            Panel { title: format!("p{percentile}, ns"), points: points.collect() }
        };
        let title = match between {
            Between::Busy => "One call in ns, by the gap between calls, with the thread busy",
            Between::Asleep => "One call in ns, by the gap between calls, with the thread asleep",
            Between::Work => "One call in ns, by the gap between calls, with the thread at work",
        };
        let headings = columns.iter().map(|(gap, at)| column(*gap, *at));
        let plot = Plot::Rates(vec![panel(50.0), panel(99.0)]);
        let mut table = Table::new(key(between), title, headings, plot);

        for (at, entry) in self.entered(Part::Latency).into_iter().enumerate() {
            let mut row = entry.row([]);
            for (pace, column) in results {
                let mut pooled = column[at].figures.concat();
                let cell = |percentile: &f64| Cell::from(quantile(&mut pooled, percentile / 100.0));
                row.cells.extend(percentiles(pace.gap).iter().map(cell));
                row.note = row.note.or(column[at].failure.clone());
            }
            table.push(row);
        }

        let timed = |gap| self.rounds(self.latency_rounds) * self.calls(calls_in_a_round(gap));
        let counts: Vec<_> = gaps.map(|gap| format!("{} at {gap}", timed(gap))).collect();
        let counts = counts.join(", ");
        table.remarks.push(format!("Each figure includes the timer. Calls a row: {counts}."));
        if between != Between::Busy {
            let shortest = between.shortest();
            table.remarks.push(format!("A gap under {shortest} cannot be spent {between}."));
        }
        self.with_absentees(table, Part::Latency)
    }
}
