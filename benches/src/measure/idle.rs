//! Start-up time, wake-ups while idle and allocations, each generator in a process of its own.

use super::Bench;
use crate::child;
use crate::entry::Entry;
use crate::part::Part;
use crate::table::{Plot, Table};
use crate::task::{IdleFigures, Task};

impl Bench<'_> {
    pub(super) fn idle(&self) -> Table {
        let columns = ["µs to the first ID", "idle wake-ups a second", "allocations"];
        let title = "In a new process: starting, idling, and allocating over 10,000 calls";
        let mut table = Table::new("idle", title, columns, Plot::None);
        let round = |entry: &Entry| {
            child::ask::<IdleFigures>(&[], entry, Part::Idle, Task::Idle).map(Vec::from)
        };
        for rounds in self.in_turn("start-up and idling", self.entered(Part::Idle), 3, round) {
            let row = rounds.entry.row((0..columns.len()).map(|at| rounds.median(at).into()));
            table.push(row.noting(rounds.failure));
        }
        self.with_absentees(table, Part::Idle)
    }
}
