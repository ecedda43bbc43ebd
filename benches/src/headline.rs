//! The table and the plot of rimeid's README, drawn from the other tables of one run.

use crate::contenders::names::{
    ANCHORED, CACHED, DIRECT, FAST_V7, GLOBAL, NOW_V7, SHARED_CAS, SNOWFLAKE_ME, UUID, WALL_AND_CAS,
};
use crate::fault::Fault;
use crate::measure::latency;
use crate::pace::Between;
use crate::table::{self, Cell, Plot, Row, Table};
use crate::targets;

const ROWS: [&str; 8] = [GLOBAL, ANCHORED, DIRECT, CACHED, SNOWFLAKE_ME, UUID, NOW_V7, FAST_V7];
const FAULTS: [Fault; 5] =
    [Fault::Forked, Fault::Restarted, Fault::Workers, Fault::Machines, Fault::StoreDown];

/// Whether the headline or a target needs the generator `name`.
pub fn needs(name: &str) -> bool {
    // These two show how much of a miss the machine leaves no room for.
    let is_floor = [SHARED_CAS, WALL_AND_CAS].contains(&name);
    ROWS.contains(&name) || is_floor || targets::names().any(|other| other == name)
}

/// It has the rows that the run has all figures for.
pub fn table(tables: &[Table]) -> Table {
    let paces = targets::RARE_CALLS;
    let columns = paces.map(|pace| format!("{}, {}", pace.gap, pace.between)).into_iter();
    let columns = columns.chain(["tight loop".into()]).chain(FAULTS.map(|it| it.heading().into()));
    let title =
        "Headline: a call in ns, p50 / p99; a tight loop in ns; duplicates / seconds without IDs";
    let mut headline = Table::new("headline", title, columns, Plot::None);
    let row = |name| {
        let get = |key, column: &str| table::find(tables, key, name, column).cloned();
        let calls = paces.map(|pace| {
            let at = |percentile| {
                get(latency::key(pace.between), &latency::column(pace.gap, percentile))
            };
            Some(Cell::Text(format!("{:.0} / {:.0}", at(50.0)?.number()?, at(99.0)?.number()?)))
        });
        let faults = FAULTS.map(|fault| get("faults", fault.heading()));
        let cells = calls.into_iter().chain([get("cost", "ns")]).chain(faults);
        Some(Row::new(name, cells.collect::<Option<Vec<_>>>()?))
    };
    ROWS.into_iter().filter_map(row).for_each(|row| headline.push(row));
    headline
}

/// The table of calls between sleeps, with only the headline's rows, so that its plot can be read.
pub fn plotted(tables: &[Table]) -> Option<Table> {
    let asleep = tables.iter().find(|table| table.key == latency::key(Between::Asleep))?;
    let mut plotted = Table { key: "headline", ..asleep.clone() };
    plotted.rows.retain(|row| ROWS.contains(&&*row.name));
    Some(plotted)
}
