//! Cost, throughput and saturation: calls without a pause. The generators that are linked in
//! all run in this one process.

use super::{Bench, Rounds, quantile};
use crate::entry::Entry;
use crate::loops::Run;
use crate::part::Part;
use crate::program::timed::Timed;
use crate::system;
use crate::table::{Plot, Table};

impl Bench<'_> {
    pub(super) fn cost(&self) -> Table {
        let title = "Cost of one ID on one thread, with no waiting for the next tick";
        let mut table = Table::new("cost", title, ["ns", "ns, p10 of the rounds"], Plot::Bars);
        let (linked, programs) =
            self.entered(Part::Cost).into_iter().partition(|entry| entry.program().is_none());

        let time = self.millis(3);
        let turn = |entry: &Entry| self.time_linked(entry, Part::Cost, |ids| ids.bursts(time));
        let nanos =
            |_: &Entry, run: &Run| vec![run.elapsed.as_nanos() as f64 / run.ids.count as f64];
        let linked = self.take_turns("cost", linked, 151, turn, nanos);

        let turn = |entry: &Entry| {
            let (pause, size, count) = (entry.tick, burst(entry), self.calls(100));
            self.time_program(entry, Timed::Bursts { pause, size, count })
        };
        let nanos = |entry: &Entry, run: &Run| {
            run.call_nanos.iter().map(|nanos| *nanos as f64 / burst(entry) as f64).collect()
        };
        let programs = self.take_turns("cost, programs", programs, 5, turn, nanos);

        for rounds in linked.into_iter().chain(programs) {
            let mut pooled = rounds.figures.concat();
            let cells = [0.5, 0.1].map(|share| quantile(&mut pooled, share).into());
            table.push(rounds.entry.row(cells).noting(rounds.failure));
        }
        self.with_absentees(table, Part::Cost)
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
            let turn = |entry: &Entry| {
                self.time_linked(entry, Part::Throughput, |ids| ids.race(threads, time, most))
            };
            self.take_turns(&label, self.entered(Part::Throughput), rounds, turn, figures)
        });
        let results: Vec<_> = results.collect();
        let columns = || counts.iter().map(|threads| heading(*threads));
        let rate = "Millions of IDs a second over all threads, with a sequence too wide to fill";
        let fair = "The least served thread in that race, in % of an even share";
        vec![
            self.across(
                Part::Throughput,
                Table::new("throughput", rate, columns(), Plot::Lines),
                &results,
                0,
            ),
            self.across(
                Part::Throughput,
                Table::new("throughput-fairness", fair, columns(), Plot::None),
                &results,
                1,
            ),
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
            let turn = |entry: &Entry| {
                let most = (1.2 * entry.slots(time)) as usize;
                match (entry.program(), threads) {
                    (None, _) => self
                        .time_linked(entry, Part::Saturation, |ids| ids.race(threads, time, most)),
                    (Some(_), 1) => self.time_program(entry, Timed::Flood { time, most }),
                    (Some(_), _) => Err("a program has one thread".into()),
                }
            };
            let label = format!("saturation, {}", heading(threads));
            self.take_turns(&label, self.entered(Part::Saturation), 3, turn, figures)
        });
        let table = |key, title, plot, figure| {
            self.across(
                Part::Saturation,
                Table::new(key, title, counts.map(heading), plot),
                &results,
                figure,
            )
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

    /// Fills `table` with one figure, a column for each of `results`.
    fn across(
        &self,
        part: Part,
        mut table: Table,
        results: &[Vec<Rounds>],
        figure: usize,
    ) -> Table {
        for (at, entry) in self.entered(part).into_iter().enumerate() {
            let cells = results.iter().map(|column| column[at].median(figure).into());
            let failure = results.iter().find_map(|column| column[at].failure.clone());
            table.push(entry.row(cells).noting(failure));
        }
        self.with_absentees(table, part)
    }
}

/// How many calls a program makes between two pauses. Its layout cannot be widened, so they must
/// fit in a tick, even one of which the generator uses only half.
fn burst(entry: &Entry) -> usize {
    (entry.ids_per_tick as usize / 4).clamp(1, 1000)
}

fn heading(threads: usize) -> String {
    format!("{threads} thread{}", if threads == 1 { "" } else { "s" })
}

fn fairness(run: &Run) -> f64 {
    let least = run.per_thread.iter().min().copied().unwrap_or(0);
    100.0 * (least * run.per_thread.len()) as f64 / run.ids.count as f64
}
