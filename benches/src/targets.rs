//! rimeid's targets, each a ratio of two figures of one run, or a bound on one.

use crate::table::{Cell, Plot, Table};

#[derive(Clone, Copy)]
enum Bound {
    AtMost(f64),
    AtLeast(f64),
}

use Bound::{AtLeast, AtMost};

const COARSE: &str = "rimeid, coarse";
const FERROID: &str = "ferroid atomic";

/// Leaves out the targets whose figures were not taken.
pub fn judge(tables: &[Table]) -> Table {
    let get = |key, row, column| tables.iter().find(|table| table.key == key)?.get(row, column);
    let time = |a, b| Some(get("cost", a, "ns")? / get("cost", b, "ns")?);
    let rate = |a, b| time(b, a);
    let two = |row| get("throughput", row, "2 threads");
    let rate_of_two = |a, b| Some(two(a)? / two(b)?);
    let scaling = |row| Some(two(row)? / get("throughput", row, "1 thread")?);
    let filled = |row, columns: &[&'static str]| {
        let figures = columns.iter().map(|column| get("saturation", row, column));
        figures.collect::<Option<Vec<_>>>()?.into_iter().reduce(f64::min)
    };
    let tail = |ours, peers: &[&'static str]| {
        let best = peers.iter().filter_map(|peer| get("latency", peer, "p99.9")).reduce(f64::min);
        Some(get("latency", ours, "p99.9")? / best?)
    };
    let (many, all) = (
        ["2 threads", "4 threads", "16 threads"],
        ["1 thread", "2 threads", "4 threads", "16 threads"],
    );
    let real_clock = ["snowflake_me", "snowflaked", "mutex and SystemTime"];

    let targets = [
        ("Default: time against a bare TSC read", time("rimeid", "floor: TSC read"), AtMost(1.15)),
        ("Default: rate against snowflake_me", rate("rimeid", "snowflake_me"), AtLeast(3.0)),
        ("With a lease: time against without", time("rimeid, leased", "rimeid"), AtMost(1.03)),
        ("Coarse: time against ferroid atomic", time(COARSE, FERROID), AtMost(1.05)),
        (
            "Coarse, 2 threads: rate against ferroid atomic",
            rate_of_two(COARSE, FERROID),
            AtLeast(1.0),
        ),
        (
            "Coarse, 2 threads: least served thread, %",
            get("throughput-fairness", COARSE, "2 threads"),
            AtLeast(50.0),
        ),
        ("Sharded, 2 threads: rate against 1 thread", scaling("rimeid sharded"), AtLeast(1.8)),
        (
            "Sharded, 2 threads: rate against ferroid atomic",
            rate_of_two("rimeid sharded", FERROID),
            AtLeast(1.8),
        ),
        (
            "The same on the coarse clock",
            rate_of_two("rimeid sharded, coarse", FERROID),
            AtLeast(3.5),
        ),
        (
            "Handle, coarse: rate against ferroid basic",
            rate("rimeid handle, coarse", "ferroid basic"),
            AtLeast(1.5),
        ),
        (
            "Handle in a static: rate against ferroid atomic",
            rate("rimeid handle in a static", FERROID),
            AtLeast(2.5),
        ),
        (
            "fill: time against a counting loop",
            time("rimeid fill", "floor: counting loop"),
            AtMost(1.5),
        ),
        ("Saturation, 1 thread: slots, %", filled("rimeid", &["1 thread"]), AtLeast(99.0)),
        ("Saturation, 1 thread: CPU, %", get("saturation-cpu", "rimeid", "1 thread"), AtMost(15.0)),
        ("Saturation, 2 to 16 threads: fewest slots, %", filled("rimeid", &many), AtLeast(98.0)),
        (
            "Saturation, 2 node ids: fewest slots, %",
            filled("rimeid, 2 node ids", &all),
            AtLeast(98.0),
        ),
        (
            "Saturation, 8 node ids: fewest slots, %",
            filled("rimeid, 8 node ids", &all),
            AtLeast(98.0),
        ),
        (
            "Default: p99.9 against the best peer on a real clock",
            tail("rimeid", &real_clock),
            AtMost(1.0),
        ),
        ("Coarse: p99.9 against ferroid atomic", tail(COARSE, &[FERROID]), AtMost(1.0)),
        (
            "Coarse: idle wake-ups a second",
            get("idle", COARSE, "idle wake-ups a second"),
            AtMost(0.0),
        ),
        ("UUIDv7: rate against Uuid::now_v7", rate("rimeid UUIDv7", "uuid now_v7"), AtLeast(3.5)),
        ("The same on 2 threads", rate_of_two("rimeid UUIDv7", "uuid now_v7"), AtLeast(3.5)),
        (
            "ULID: rate against ulid behind a mutex",
            rate("rimeid ULID", "ulid behind a mutex"),
            AtLeast(2.5),
        ),
    ];

    let mut table = Table::new("targets", "Targets", ["measured", "target", "met"], Plot::None);
    for (name, measured, bound) in targets {
        let Some(measured) = measured else { continue };
        let (target, met) = match bound {
            AtMost(most) => (format!("≤ {most}"), measured <= most),
            AtLeast(least) => (format!("≥ {least}"), measured >= least),
        };
        let met = if met { "yes" } else { "NO" };
        table.push(name, [Cell::Number(measured), Cell::Text(target), Cell::Text(met.into())]);
    }
    table
}
