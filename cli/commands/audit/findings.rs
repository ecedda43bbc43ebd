//! What the IDs show. Everything is found by sorting in place, so nothing else grows with them.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::blame::{self, Blame, Cause};
use super::collection::{Collection, Dating, Entry, IdKind};
use crate::commands::rounded;
use crate::input::rounding::Rounding;

#[derive(Default)]
pub struct Findings {
    pub kind: &'static str,
    pub count: u64,
    pub invalid: u64,
    pub empty: u64,
    /// Whether the IDs were taken out of any text, which may well name one twice.
    pub is_scanned: bool,
    pub dating: Dating,
    /// IDs from before the layout, which count for neither times nor nodes.
    pub older: u64,
    /// IDs equal to an earlier one.
    pub duplicates: u64,
    /// The lowest of those.
    pub repeats: Vec<Repeat>,
    /// The farthest any ID sits from its sorted place.
    pub k: u32,
    pub times: Option<Times>,
    /// The rest is found for 64-bit IDs only.
    pub nodes: Option<Nodes>,
    pub blamed: Option<Vec<Blame>>,
    pub skew: Option<Skew>,
    pub rounding: Option<Rounding>,
}

pub struct Repeat {
    pub id: String,
    /// A file and a line.
    pub at: (String, u32),
    pub first: (String, u32),
}

#[derive(Clone, Copy)]
pub struct Times {
    pub first_ms: u64,
    pub last_ms: u64,
    /// The farthest any ID's time is behind that of an ID above it in the list.
    pub k_ms: u64,
}

pub struct Nodes {
    pub count: u64,
    /// Node ids and how many IDs each has, most first.
    pub busiest: Vec<(u64, u64)>,
    pub fullest: Tick,
}

/// The distinct IDs of one node in one tick.
#[derive(Default)]
pub struct Tick {
    pub node: u64,
    pub unix_ms: u64,
    pub count: u64,
    pub capacity: u64,
}

pub struct Skew {
    pub buckets: u32,
    /// The fullest bucket's count over an even share.
    pub ratio: f64,
}

/// `found` has what the reading showed.
pub fn examine(mut all: Collection, found: Findings, buckets: u32, list: usize) -> Findings {
    let (kind, count, dating) = (all.kind.name(), all.entries.len() as u64, all.dating());
    let mut found = Findings { kind, count, dating, times: times(&all, dating), ..found };

    all.entries.sort_unstable();
    let moved = (0..).zip(&all.entries).map(|(sorted, entry)| entry.place.abs_diff(sorted));
    found.k = moved.max().unwrap_or(0);
    for equal in all.entries.chunk_by(|a, b| a.key == b.key).filter(|equal| equal.len() > 1) {
        found.duplicates += equal.len() as u64 - 1;
        let at = |entry: &Entry| (all.file_of(entry).to_owned(), entry.line);
        let repeat = |entry: &Entry| Repeat {
            id: all.kind.text(entry.key),
            at: at(entry),
            first: at(&equal[0]),
        };
        found.repeats.extend(equal[1..].iter().take(list - found.repeats.len()).map(repeat));
    }

    if all.kind == IdKind::Snowflake && count > 0 {
        let ids = all.entries.iter().map(|entry| entry.key.1);
        found.skew = Some(skew(ids.clone(), buckets));
        found.rounding = found.rounding.or_else(|| rounded::signs(ids, &all.layout));
        let older = all.entries.partition_point(|entry| all.is_older_than_the_scheme(entry));
        found.older = all.entries.drain(..older).len() as u64;
        found.blamed = Some(blamed(&all, &found));
        found.nodes = (found.older < count).then(|| nodes(all, list));
    }
    found
}

fn blamed(all: &Collection, found: &Findings) -> Vec<Blame> {
    if found.duplicates == 0 {
        return Vec::new();
    }
    let mut blamed = blame::by_node(all, found.k == 0);
    if found.rounding.is_some() || found.is_scanned {
        for blame in &mut blamed {
            blame.cause = found.rounding.map(|_| Cause::Rounding);
        }
    }
    blamed
}

fn times(all: &Collection, dating: Dating) -> Option<Times> {
    let mut times = all.entries.iter().filter_map(|entry| all.unix_ms(entry, dating));
    let first = times.next()?;
    Some(times.fold(Times { first_ms: first, last_ms: first, k_ms: 0 }, |so_far, time| Times {
        first_ms: so_far.first_ms.min(time),
        last_ms: so_far.last_ms.max(time),
        k_ms: so_far.k_ms.max(so_far.last_ms.saturating_sub(time)),
    }))
}

fn skew(ids: impl ExactSizeIterator<Item = u64>, buckets: u32) -> Skew {
    let (mut counts, even) = (vec![0_u32; buckets as usize], ids.len() as f64 / f64::from(buckets));
    ids.for_each(|id| counts[(id % u64::from(buckets)) as usize] += 1);
    Skew { buckets, ratio: f64::from(counts.into_iter().max().unwrap_or(0)) / even }
}

/// Sorts once more, by node id and tick.
fn nodes(Collection { mut entries, layout, .. }: Collection, list: usize) -> Nodes {
    let mut previous = None;
    for entry in &mut entries {
        let id = entry.key.1;
        let key = layout.decode(id).map_or((0, 0), |parts| (parts.node, parts.tick));
        // The line is not needed any more, and now tells whether the ID is new.
        *entry = Entry { key, place: 0, line: u32::from(previous.replace(id) != Some(id)) };
    }
    entries.sort_unstable_by_key(|entry| entry.key);

    let (mut count, mut busiest, mut fullest) = (0, BinaryHeap::new(), Tick::default());
    for of_node in entries.chunk_by(|a, b| a.key.0 == b.key.0) {
        count += 1;
        busiest.push((Reverse(of_node.len() as u64), of_node[0].key.0));
        if busiest.len() > list {
            busiest.pop();
        }
        for of_tick in of_node.chunk_by(|a, b| a.key == b.key) {
            let count = of_tick.iter().map(|entry| u64::from(entry.line)).sum();
            if count > fullest.count {
                let (node, tick) = of_tick[0].key;
                let start = layout.encode(tick, 0, 0).and_then(|id| layout.decode(id));
                let unix_ms = start.map_or(0, |parts| parts.unix_ms);
                fullest = Tick { node, unix_ms, count, capacity: layout.ids_per_tick() };
            }
        }
    }
    let busiest = busiest.into_sorted_vec().into_iter().map(|(Reverse(ids), node)| (node, ids));
    Nodes { count, busiest: busiest.collect(), fullest }
}
