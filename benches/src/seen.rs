//! Checking that what was timed was unique.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use crate::contender::Number;

/// A printed ID as a number: its value if it is decimal, or else 128 bits of hash.
pub fn number(word: &str) -> u128 {
    let hash =
        |half: u8| u128::from(BuildHasherDefault::<DefaultHasher>::new().hash_one((half, word)));
    word.parse().unwrap_or_else(|_| hash(0) << 64 | hash(1))
}

/// Every ID seen, as runs of consecutive values.
#[derive(Default)]
pub struct SeenIds {
    /// The first and the last value of each run.
    runs: Vec<(u128, u128)>,
    pub count: u64,
}

impl SeenIds {
    pub fn add(&mut self, ids: &[impl Number]) {
        self.count += ids.len() as u64;
        let runs = ids.chunk_by(|a, b| a.value() < b.value() && b.value() - a.value() == 1);
        self.runs.extend(runs.map(|run| (run[0].value(), run[run.len() - 1].value())));
    }

    /// How many IDs equal an earlier one.
    pub fn duplicates(mut self) -> u64 {
        self.runs.sort();
        let (mut duplicates, mut highest) = (0, None);
        for (first, last) in self.runs {
            if let Some(highest) = highest.filter(|highest| *highest >= first) {
                duplicates += (last.min(highest) - first + 1) as u64;
            }
            highest = highest.max(Some(last));
        }
        duplicates
    }
}

#[test]
fn counts_each_repeat_once() {
    let duplicates = |ids: &[u64]| {
        let mut seen = SeenIds::default();
        seen.add(ids);
        seen.duplicates()
    };
    assert_eq!(duplicates(&[4, 5, 6, 1, 2, 3, 9]), 0);
    assert_eq!(duplicates(&[1, 2, 3, 4, 2, 3, 3, 4, 5]), 4);
}
