//! Which nodes made the duplicates, when, and what the pattern says of the cause.

use std::collections::BTreeMap;

use super::collection::{Collection, Entry};

/// As many as a node field of 16 bits has. It keeps the memory bounded under a wider one.
const MAX_NODES: usize = 1 << 16;
/// Fewer repeated IDs show no pattern.
const PATTERN: u64 = 3;

/// One node's duplicates.
pub struct Blame {
    pub node: u64,
    pub duplicates: u64,
    pub first_ms: u64,
    pub last_ms: u64,
    pub cause: Option<Cause>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cause {
    Rounding,
    JoinedTwice,
    Restart,
    /// Every ID of a while comes again later, which either would give.
    RestartOrOverlap,
    TwoProcesses,
}

impl Cause {
    pub fn name(self) -> &'static str {
        match self {
            Self::Rounding => "rounding",
            Self::JoinedTwice => "joined_twice",
            Self::Restart => "restart",
            Self::RestartOrOverlap => "restart_or_overlap",
            Self::TwoProcesses => "two_processes",
        }
    }

    pub fn words(self) -> &'static str {
        match self {
            Self::Rounding => "rounding, which makes different IDs equal",
            Self::JoinedTwice => "a file that was joined twice, or exports that overlap",
            Self::Restart => "a restart behind the clock",
            Self::RestartOrOverlap => "a restart behind the clock, or exports that overlap",
            Self::TwoProcesses => "two processes on one node id",
        }
    }
}

/// What a node's IDs show, taken in their own order, which is that of time.
#[derive(Default)]
struct Trail {
    /// Its distinct IDs, and those of them that repeat.
    ids: u64,
    repeated: u64,
    duplicates: u64,
    /// The values of `ids` at the first and the last that repeats, and their times.
    first: (u64, u64),
    last: (u64, u64),
    /// Where in the input the last one that repeats came first and second.
    places: (u32, u32),
    /// How many came later than the one before them, both times.
    in_order: u64,
    /// How many had come once already when the one before them came again: time went back.
    replayed: u64,
}

impl Trail {
    fn add(&mut self, equal: &[Entry], unix_ms: u64) {
        self.ids += 1;
        let [original, repeat, ..] = equal else { return };
        if self.repeated == 0 {
            self.first = (self.ids, unix_ms);
        } else {
            self.in_order +=
                u64::from(original.place > self.places.0 && repeat.place > self.places.1);
            self.replayed += u64::from(original.place < self.places.1);
        }
        self.repeated += 1;
        self.duplicates += equal.len() as u64 - 1;
        (self.last, self.places) = ((self.ids, unix_ms), (original.place, repeat.place));
    }

    /// Its distinct IDs from the first to the last that repeats.
    fn stretch(&self) -> u64 {
        self.last.0 - self.first.0 + 1
    }

    fn is_unbroken(&self) -> bool {
        self.repeated >= PATTERN && self.repeated == self.stretch()
    }

    fn cause(&self, unbroken_nodes: usize, is_sorted: bool) -> Option<Cause> {
        let most = |count: u64| 4 * count >= 3 * (self.repeated - 1);
        if self.is_unbroken() && (self.repeated == self.ids || unbroken_nodes > 1) {
            Some(Cause::JoinedTwice)
        } else if self.repeated < PATTERN || !most(self.in_order) {
            None
        } else if self.is_unbroken() && most(self.replayed) {
            Some(Cause::RestartOrOverlap)
        } else if 4 * self.stretch() >= 3 * self.ids {
            Some(Cause::TwoProcesses)
        } else if most(self.replayed) {
            Some(Cause::Restart)
        } else {
            // Sorting puts any repeat beside its original.
            (!is_sorted).then_some(Cause::TwoProcesses)
        }
    }
}

/// The nodes with the most duplicates come first. `all` is sorted; `is_sorted` if it came so.
pub fn by_node(all: &Collection, is_sorted: bool) -> Vec<Blame> {
    let runs = all.entries.chunk_by(|a, b| a.key == b.key);
    let decoded = |equal: &[Entry]| all.layout.decode(equal[0].key.1).ok();
    let mut trails = BTreeMap::new();
    for id in runs.clone().filter(|equal| equal.len() > 1).filter_map(decoded) {
        if trails.len() < MAX_NODES {
            trails.entry(id.node).or_insert_with(Trail::default);
        }
    }
    for equal in runs {
        if let Some(id) = decoded(equal)
            && let Some(trail) = trails.get_mut(&id.node)
        {
            trail.add(equal, id.unix_ms);
        }
    }
    let unbroken = trails.values().filter(|trail| trail.is_unbroken()).count();
    let is_all_twice = trails.values().map(|trail| trail.repeated).sum::<u64>() >= PATTERN
        && all.entries.chunk_by(|a, b| a.key == b.key).all(|equal| equal.len() > 1);
    let blame = |(node, trail): (u64, Trail)| Blame {
        node,
        duplicates: trail.duplicates,
        first_ms: trail.first.1,
        last_ms: trail.last.1,
        cause: if is_all_twice {
            Some(Cause::JoinedTwice)
        } else {
            trail.cause(unbroken, is_sorted)
        },
    };
    let mut blamed: Vec<_> = trails.into_iter().map(blame).collect();
    blamed.sort_by_key(|blame| std::cmp::Reverse(blame.duplicates));
    blamed
}
