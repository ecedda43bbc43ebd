//! rimeid's own targets, each a ratio of two figures of one run, or a bound on one.
//!
//! A target is left out if the run lacks one of its generators or parts. A target whose figure is
//! missing from its row is marked as not measured.

use crate::contenders::names::{
    ANCHORED, BASIC, CACHED, COARSE, DIRECT, FERROID_READ, FERROID_WRITE, GLOBAL, HANDLE, NOW_V7,
    READ, TSC_AND_CAS, UUID, WRITE,
};
use crate::measure::latency;
use crate::pace::{Between, Gap, Pace};
use crate::table::{self, Cell, Plot, Row, Table};

/// The paces of a service that asks for one ID in a request.
pub const RARE_CALLS: [Pace; 4] = [
    Pace { gap: Gap::micros(2_000), between: Between::Asleep },
    Pace { gap: Gap::micros(10_000), between: Between::Asleep },
    Pace { gap: Gap::micros(2_000), between: Between::Work },
    Pace { gap: Gap::micros(10_000), between: Between::Work },
];

/// A generator, what it is set against, and the highest ratio allowed.
type Ratio = (&'static str, &'static str, f64);

const SINGLE_CALLS: [Ratio; 3] =
    [(GLOBAL, DIRECT, 0.55), (ANCHORED, CACHED, 1.15), (UUID, NOW_V7, 0.3)];

const TIGHT_LOOPS: [Ratio; 5] = [
    (GLOBAL, TSC_AND_CAS, 1.1),
    (COARSE, CACHED, 1.0),
    (HANDLE, BASIC, 1.0),
    (WRITE, FERROID_WRITE, 1.0),
    (READ, FERROID_READ, 1.0),
];

/// The generators that the targets name.
pub fn names() -> impl Iterator<Item = &'static str> {
    SINGLE_CALLS.into_iter().chain(TIGHT_LOOPS).flat_map(|(ours, peer, _)| [ours, peer])
}

struct Results<'a>(&'a [Table]);

impl Results<'_> {
    /// It is NaN if the cell is empty.
    fn get(&self, key: &str, row: &str, column: &str) -> Option<f64> {
        Some(table::find(self.0, key, row, column)?.number().unwrap_or(f64::NAN))
    }

    fn ratio(&self, key: &str, above: &str, below: &str, column: &str) -> Option<f64> {
        Some(self.get(key, above, column)? / self.get(key, below, column)?)
    }

    /// The geometric mean of the medians' ratios.
    fn ratio_of_rare_calls(&self, above: &str, below: &str) -> Option<f64> {
        let ratios = RARE_CALLS.map(|Pace { gap, between }| {
            self.ratio(latency::key(between), above, below, &latency::column(gap, 50.0))
        });
        Some(ratios.into_iter().product::<Option<f64>>()?.powf(1.0 / ratios.len() as f64))
    }
}

pub fn judge(tables: &[Table]) -> Table {
    let results = Results(tables);
    let mut table = Table::new("targets", "Targets", ["measured", "at most", "met"], Plot::None);
    let mut add = |name: String, figure: Option<f64>, most: f64| {
        let Some(figure) = figure else { return };
        let (cell, met) = match figure {
            _ if figure.is_nan() => (Cell::Missing, "not measured"),
            _ => (Cell::Number(figure), if figure <= most { "yes" } else { "NO" }),
        };
        table.push(Row::new(&name, [cell, Cell::Number(most), Cell::Text(met.into())]));
    };
    for (ours, peer, most) in SINGLE_CALLS {
        add(
            format!("single calls: {ours} / {peer}"),
            results.ratio_of_rare_calls(ours, peer),
            most,
        );
    }
    for (ours, peer, most) in TIGHT_LOOPS {
        add(format!("tight loop: {ours} / {peer}"), results.ratio("cost", ours, peer, "ns"), most);
    }
    let empty = results.get("saturation", GLOBAL, "1 thread").map(|filled| 100.0 - filled);
    add("at the limit: slots left empty, %".into(), empty, 1.0);
    add("at the limit: CPU, %".into(), results.get("saturation-cpu", GLOBAL, "1 thread"), 15.0);
    if cfg!(all(target_arch = "x86_64", not(target_feature = "ssse3"))) {
        table.remarks.push(
            "ferroid's base 32 lacks its intrinsics in this build. For those, set RUSTFLAGS to \
             -Ctarget-feature=+ssse3."
                .into(),
        );
    }
    table
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What the first target says to a p50 at 2 and 10 ms, where the peer takes 100 ns.
    fn judged(name: &str, work: [Option<f64>; 2], asleep: [Option<f64>; 2]) -> Vec<String> {
        let tables = [(Between::Work, work), (Between::Asleep, asleep)].map(|(between, cells)| {
            let columns = ["2 ms p50", "10 ms p50"];
            let mut table = Table::new(latency::key(between), "", columns, Plot::None);
            table.push(Row::new(name, cells.map(Cell::from)));
            table.push(Row::new(DIRECT, [100.0; 2].map(Cell::Number)));
            table
        });
        judge(&tables).rows.iter().flat_map(|row| &row.cells).map(Cell::to_string).collect()
    }

    #[test]
    fn the_geometric_mean_decides() {
        let judged = |work: [f64; 2]| judged(GLOBAL, work.map(Some), [Some(50.0); 2]);
        assert_eq!(judged([12.5, 200.0]), ["0.50", "0.55", "yes"]);
        assert_eq!(judged([200.0, 200.0]), ["1", "0.55", "NO"]);
    }

    #[test]
    fn a_missing_figure_does_not_meet_its_target() {
        assert_eq!(judged(GLOBAL, [Some(1.0), None], [Some(1.0); 2])[2], "not measured");
    }

    #[test]
    fn other_generators_have_no_targets() {
        assert!(judged("another", [Some(1.0); 2], [Some(1.0); 2]).is_empty());
    }
}
