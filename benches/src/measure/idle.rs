//! Start-up time, wake-ups while idle and allocations, each generator in a process of its own.

use super::{Bench, median, progress};
use crate::child::{Child, Task};
use crate::contender::Part;
use crate::table::{Plot, Table};

impl Bench<'_> {
    pub(super) fn idle(&self) -> Table {
        let columns = ["µs to the first ID", "idle wake-ups a second", "allocations"];
        let title = "In a new process: starting, idling, and allocating over 10,000 calls";
        let mut table = Table::new("idle", title, columns, Plot::None);
        let entries = self.entered(Part::Idle);
        let bar = progress("start-up and idling", entries.len());
        for entry in bar.wrap_iter(entries.into_iter()) {
            let round = |_| {
                let folder = tempfile::tempdir().ok()?;
                let output = Child::start(entry, Task::Idle, folder.path()).ok()?.finish().output;
                let figures: Vec<f64> = output.split_whitespace().flat_map(str::parse).collect();
                (figures.len() == columns.len()).then_some(figures)
            };
            let rounds: Vec<_> = (0..if self.brief { 1 } else { 3 }).filter_map(round).collect();
            table.push(entry.name, (0..columns.len()).map(|at| median(&rounds, at).into()));
        }
        table
    }
}
