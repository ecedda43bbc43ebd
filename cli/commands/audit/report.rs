//! Printing the findings.

use std::io::{self, Write};

use indicatif::HumanCount;
use serde_json::{Value, json};

use super::blame::{Blame, Cause};
use super::collection::{Dating, IdKind};
use super::findings::{Findings, Repeat};
use crate::commands::timeless::OLDER_THAN_THE_SCHEME;
use crate::input::rounding::Rounding;
use crate::output::{self, row};

pub fn warn(found: &Findings) {
    if found.count == 0 {
        output::warn("there are no IDs in the input");
    }
    if let Some(times) = found.times.filter(|times| output::is_future(times.last_ms)) {
        let time = output::time(times.last_ms);
        let suspects = if found.kind == IdKind::Snowflake.name() {
            "--layout and --epoch"
        } else {
            "its byte order, and the clock that made it"
        };
        output::warn(format!("an ID has a time in the future, {time}; check {suspects}"));
    }
    if found.is_scanned && found.duplicates > 0 {
        output::note(
            "a scan counts each mention of an ID, also one that only refers to another row",
        );
    }
    if found.older > 0 {
        output::warn(format!("each of the lowest {} IDs is {OLDER_THAN_THE_SCHEME}", found.older));
    }
    match (found.dating, found.times) {
        (Dating::AsUlids, _) => {
            output::note("these look like ULIDs stored as UUIDs, and their times are read so")
        }
        (Dating::ByVersion, Some(_)) => output::note(
            "the times are those of the UUIDs of version 1, version 6 and version 7 alone",
        ),
        (Dating::Reordered(order), _) => {
            output::warn(format!("these UUIDs are {}", order.caveat()))
        }
        (Dating::Unknown, _) => output::warn(
            "not all are proper UUIDs, so no time is taken from any; some may be in another byte order",
        ),
        _ => {}
    }
    if let Some(rounding) = found.rounding {
        output::warn(rounding.warning());
    }
    // With few IDs to a bucket, chance alone is uneven.
    if let Some(skew) = &found.skew
        && skew.ratio > 2.0
        && found.count >= 30 * u64::from(skew.buckets)
    {
        let buckets = skew.buckets;
        output::warn(format!(
            "id % {buckets} is uneven; shard by a hash, or issue them with --spread"
        ));
    }
}

pub fn text(out: &mut impl Write, found: &Findings, list: usize) -> io::Result<()> {
    row(out, "IDs", format!("{} ({})", HumanCount(found.count), found.kind))?;
    row(out, "invalid", HumanCount(found.invalid))?;
    if found.empty > 0 {
        row(out, "empty", HumanCount(found.empty))?;
    }
    row(out, "duplicates", HumanCount(found.duplicates))?;
    for Repeat { id, at, first } in &found.repeats {
        let other = if at.0 == first.0 { String::new() } else { format!("{}, ", first.0) };
        writeln!(out, "  {id} at {}, line {}; first at {other}line {}", at.0, at.1, first.1)?;
    }
    if found.duplicates > found.repeats.len() as u64 {
        writeln!(out, "  ... --list shows more")?;
    }
    if let Some(blamed) = found.blamed.as_ref().filter(|blamed| !blamed.is_empty()) {
        row(out, "made by", format!("{} of the nodes", HumanCount(blamed.len() as u64)))?;
        for Blame { node, duplicates, first_ms, last_ms, cause } in blamed.iter().take(list) {
            let (first, last) = (output::time(*first_ms), output::time(*last_ms));
            writeln!(
                out,
                "  node {node} repeated {}, from {first} to {last}",
                HumanCount(*duplicates)
            )?;
            if let Some(cause) = cause {
                writeln!(out, "    likely {}", cause.words())?;
            }
        }
    }
    let in_time = found.times.map(|times| format!(" and {} ms", HumanCount(times.k_ms)));
    match found.k {
        0 => row(out, "order", "sorted")?,
        k => {
            let (k, in_time) = (HumanCount(k.into()), in_time.unwrap_or_default());
            row(out, "order", format!("k-sorted: out by at most {k} places{in_time}"))?;
        }
    }
    if let Some(times) = found.times {
        row(
            out,
            "time",
            format!("{} to {}", output::time(times.first_ms), output::time(times.last_ms)),
        )?;
    }
    if let Some(nodes) = &found.nodes {
        row(out, "nodes", HumanCount(nodes.count))?;
        for (node, count) in &nodes.busiest {
            writeln!(out, "  node {node}: {}", HumanCount(*count))?;
        }
        let (tick, at) = (&nodes.fullest, output::time(nodes.fullest.unix_ms));
        row(
            out,
            "fullest tick",
            format!("{} of {} on node {} at {at}", tick.count, tick.capacity, tick.node),
        )?;
    }
    if let Some(skew) = &found.skew {
        let (buckets, ratio) = (skew.buckets, skew.ratio);
        row(
            out,
            "skew",
            format!("the fullest bucket of id % {buckets} has {ratio:.2} times its share"),
        )?;
    }
    Ok(())
}

pub fn json(out: &mut impl Write, found: &Findings) -> io::Result<()> {
    let repeat = |Repeat { id, at, first }: &Repeat| json!({ "id": id, "file": at.0, "line": at.1, "first_file": first.0, "first_line": first.1 });
    let node = |(node, count): &(u64, u64)| json!({ "node": node, "count": count });
    let blame = |Blame { node, duplicates, first_ms, last_ms, cause }: &Blame| {
        let cause = cause.map(Cause::name);
        json!({ "node": node, "duplicates": duplicates, "first_ms": first_ms, "last_ms": last_ms, "cause": cause })
    };
    let nodes = found.nodes.as_ref();
    let object = json!({
        "kind": found.kind,
        "count": found.count,
        "invalid": found.invalid,
        "empty": found.empty,
        "duplicates": found.duplicates,
        "duplicate_lines": found.repeats.iter().map(repeat).collect::<Value>(),
        "duplicates_by_node": found.blamed.as_ref().map(|blamed| blamed.iter().map(blame).collect::<Value>()),
        "k": found.k,
        "k_ms": found.times.map(|times| times.k_ms),
        "first_ms": found.times.map(|times| times.first_ms),
        "last_ms": found.times.map(|times| times.last_ms),
        "node_count": nodes.map(|nodes| nodes.count),
        "nodes": nodes.map(|nodes| nodes.busiest.iter().map(node).collect::<Value>()),
        "fullest_tick": nodes.map(|nodes| &nodes.fullest).map(|tick| {
            json!({ "node": tick.node, "unix_ms": tick.unix_ms, "count": tick.count, "capacity": tick.capacity })
        }),
        "skew": found.skew.as_ref().map(|skew| json!({ "buckets": skew.buckets, "ratio": skew.ratio })),
        "rounded_by": found.rounding.map(Rounding::name),
    });
    writeln!(out, "{object}")
}
