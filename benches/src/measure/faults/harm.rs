//! What the workers' lines say that a fault cost.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use super::worker::Log;
use crate::fault::Harm;
use crate::seen::{self, SeenIds};

/// A busy machine can keep a healthy worker waiting for less than this.
const PAUSE: Duration = Duration::from_millis(100);

pub fn of(logs: &[Log]) -> Harm {
    let (mut seen, mut longest, mut lasting) = (SeenIds::default(), Duration::ZERO, false);
    for log in logs {
        let Some(&(up, _)) = log.lines.first() else { continue };
        let mut served: BTreeMap<&str, Vec<Instant>> = BTreeMap::new();
        for (arrived, line) in &log.lines {
            let mut words = line.split_whitespace();
            let (pid, ids) = (words.next(), words.map(seen::number).collect::<Vec<_>>());
            if let Some(pid) = pid.filter(|_| !ids.is_empty()) {
                served.entry(pid).or_default().push(*arrived);
                seen.add(&ids);
            }
        }
        let mut processes: Vec<_> = served.into_values().collect();
        // A process that hangs in its first call prints nothing.
        processes.resize(log.processes.max(processes.len()), Vec::new());
        for times in processes {
            let times = [&[up], &times[..], &[log.end]].concat();
            let gaps: Vec<_> = times.windows(2).map(|pair| pair[1] - pair[0]).collect();
            longest = longest.max(gaps.iter().filter(|gap| **gap >= PAUSE).sum());
            lasting |= gaps.last().is_some_and(|gap| *gap >= PAUSE);
        }
    }
    Harm {
        ids: seen.count,
        duplicates: seen.duplicates(),
        seconds_without_ids: longest.as_secs_f64(),
        lasting,
        crashed: logs.iter().any(|log| log.crashed),
    }
}

#[test]
fn refusing_and_carrying_on_both_show_their_price() {
    let start = Instant::now();
    let at = |millis| start + Duration::from_millis(millis);
    let log = |processes, lines: &[(u64, &str)]| Log {
        lines: lines.iter().map(|(millis, line)| (at(*millis), line.to_string())).collect(),
        end: at(600),
        processes,
        crashed: false,
    };
    let waits = [(0, "7"), (50, "7 1 2"), (300, "7"), (550, "7 3")];
    assert_eq!(of(&[log(1, &waits)]).to_string(), "0 / 0.5");
    assert_eq!(of(&[log(1, &waits), log(1, &waits)]).to_string(), "3 / 0.5");
    assert_eq!(of(&[log(2, &waits)]).to_string(), "0 / 0.6+");
    assert_eq!(of(&[log(1, &[(0, "7"), (90, "7 1"), (180, "7 2")])]).to_string(), "0 / 0.4+");
}
