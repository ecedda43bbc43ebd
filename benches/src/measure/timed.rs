//! Cost, throughput, saturation and latency, all in this one process.

use std::time::Duration;

use super::{Bench, Rounds, median, quantile};
use crate::contender::{Entry, Part};
use crate::drive::Run;
use crate::system;
use crate::table::{Plot, Table};

const PERCENTILES: [f64; 5] = [50.0, 90.0, 99.0, 99.9, 99.99];

impl Bench<'_> {
    pub(super) fn cost(&self) -> Table {
        let title = "Cost of one ID on one thread, with a sequence too wide to fill";
        let mut table = Table::new("cost", title, ["ns", "ns in the quietest tenth"], Plot::Bars);
        let nanos =
            |_: &Entry, run: &Run| vec![run.elapsed.as_nanos() as f64 / run.ids.count as f64];
        let time = self.millis(3);
        for (entry, rounds) in
            self.take_turns("cost", Part::Cost, 151, |_, ids| ids.bursts(time), nanos)
        {
            table.push(entry.name, [median(&rounds, 0), quantile(&rounds, 0, 20)].map(Into::into));
        }
        table
    }

    pub(super) fn throughput(&self) -> Vec<Table> {
        let cores = system::cores();
        let mut counts: Vec<usize> = (0..).map(|log| 1 << log).take_while(|n| *n < cores).collect();
        counts.extend([cores, 2 * cores, 4 * cores]);
        let most = if self.brief { 1 << 16 } else { 1 << 23 };
        let figures = |_: &Entry, run: &Run| {
            vec![run.ids.count as f64 / run.elapsed.as_secs_f64() / 1e6, fairness(run)]
        };
        let results = counts.iter().map(|&threads| {
            // Threads that share a core need longer to get their turns.
            let (rounds, time) = if threads <= cores { (11, 20) } else { (3, 50) };
            let (label, time) = (format!("throughput, {}", heading(threads)), self.millis(time));
            self.take_turns(
                &label,
                Part::Throughput,
                rounds,
                |_, ids| ids.race(threads, time, most),
                figures,
            )
        });
        let results: Vec<_> = results.collect();
        let columns = || counts.iter().map(|threads| heading(*threads));
        let rate = "Millions of IDs a second over all threads, with a sequence too wide to fill";
        let fair = "The least served thread in that race, in % of an even share";
        vec![
            across(Table::new("throughput", rate, columns(), Plot::Lines), &results, 0),
            across(Table::new("throughput-fairness", fair, columns(), Plot::None), &results, 1),
        ]
    }

    pub(super) fn saturation(&self) -> Vec<Table> {
        let (counts, time) = ([1, 2, 4, 16], self.millis(500));
        let figures = |entry: &Entry, run: &Run| {
            let cpu = run.cpu.div_duration_f64(run.elapsed);
            vec![
                100.0 * run.ids.count as f64 / entry.slots(run.elapsed),
                100.0 * cpu,
                fairness(run),
            ]
        };
        let results = counts.map(|threads| {
            let most = |entry: &Entry| (1.2 * entry.slots(time)) as usize;
            let label = format!("saturation, {}", heading(threads));
            self.take_turns(
                &label,
                Part::Saturation,
                3,
                |entry, ids| ids.race(threads, time, most(entry)),
                figures,
            )
        });
        let table = |key, title, plot, figure| {
            across(Table::new(key, title, counts.map(heading), plot), &results, figure)
        };
        vec![
            table("saturation", "At the layout's limit: slots filled, in %", Plot::Bars, 0),
            table(
                "saturation-cpu",
                "At the layout's limit: CPU used, in % of one core",
                Plot::Bars,
                1,
            ),
            table(
                "saturation-fairness",
                "At the layout's limit: the least served thread, in % of an even share",
                Plot::None,
                2,
            ),
        ]
    }

    pub(super) fn latency(&self) -> Table {
        let title = "Latency in ns at a million IDs a second, from when each call was due";
        let columns = PERCENTILES.iter().map(|percentile| format!("p{percentile}"));
        let mut table = Table::new("latency", title, columns.chain(["max".into()]), Plot::Lines);
        let figures = |_: &Entry, run: &Run| {
            let latencies = run.latencies.as_ref().expect("a paced run has latencies");
            let values = PERCENTILES.iter().map(|at| latencies.value_at_percentile(*at));
            values.chain([latencies.max()]).map(|nanos| nanos as f64).collect()
        };
        let (interval, time) = (Duration::from_micros(1), self.millis(100));
        let all = self.take_turns(
            "latency",
            Part::Latency,
            21,
            |_, ids| ids.paced(interval, time),
            figures,
        );
        for (entry, rounds) in all {
            let worst = rounds.iter().map(|round| round[PERCENTILES.len()]).reduce(f64::max);
            let medians = (0..PERCENTILES.len()).map(|at| median(&rounds, at));
            table.push(entry.name, medians.chain([worst]).map(Into::into));
        }
        table
    }
}

fn heading(threads: usize) -> String {
    format!("{threads} thread{}", if threads == 1 { "" } else { "s" })
}

fn fairness(run: &Run) -> f64 {
    let least = run.per_thread.iter().min().copied().unwrap_or(0);
    100.0 * (least * run.per_thread.len()) as f64 / run.ids.count as f64
}

/// Fills `table` with one figure, a column for each of `results`.
fn across(mut table: Table, results: &[Rounds], figure: usize) -> Table {
    for (entry, _) in &results[0] {
        let cell = |column: &Rounds| {
            let (_, rounds) = column.iter().find(|(other, _)| other.name == entry.name)?;
            median(rounds, figure)
        };
        table.push(entry.name, results.iter().map(|column| cell(column).into()));
    }
    table
}
