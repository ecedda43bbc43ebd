//! The protocol's timed tasks: their arguments, and what a program's answers come to.

use std::time::Duration;

use crate::loops::Run;
use crate::pace::Pace;
use crate::seen;

#[derive(Clone, Copy)]
pub enum Timed {
    Paced { pace: Pace, count: usize },
    Bursts { pause: Duration, size: usize, count: usize },
    Flood { time: Duration, most: usize },
}

impl Timed {
    pub fn words(self) -> Vec<String> {
        let line = match self {
            Self::Paced { pace, count } => {
                format!("paced {} {} {count}", pace.between.word(), pace.gap.0.as_nanos())
            }
            Self::Bursts { pause, size, count } => {
                format!("bursts {} {size} {count}", pause.as_nanos())
            }
            Self::Flood { time, most } => format!("flood {} {most}", time.as_nanos()),
        };
        line.split(' ').map(String::from).collect()
    }

    /// Reads a program's `output`. Each line's time goes into `call_nanos`.
    pub fn read(self, output: &str) -> Result<Run, String> {
        let (lines, size) = match self {
            Self::Paced { count, .. } => (count, Some(1)),
            Self::Bursts { size, count, .. } => (count, Some(size)),
            Self::Flood { .. } => (1, None),
        };
        let printed = output.lines().count();
        if printed != lines {
            return Err(format!("it printed {printed} lines in place of {lines}"));
        }
        let mut run = Run::default();
        for line in output.lines() {
            let mut words = line.split_whitespace();
            let mut nanos = || {
                let word = words.next().unwrap_or_default();
                word.parse().map_err(|_| format!("it printed \"{word:.40}\" in place of a time"))
            };
            let time = nanos()?;
            if size.is_none() {
                (run.elapsed, run.cpu) =
                    (Duration::from_nanos(time), Duration::from_nanos(nanos()?));
            }
            let ids: Vec<_> = words.map(seen::number).collect();
            if ids.is_empty() || size.is_some_and(|size| size != ids.len()) {
                return Err(format!("it printed a line with {} IDs", ids.len()));
            }
            run.call_nanos.push(time);
            run.ids.add(&ids);
        }
        run.per_thread = vec![run.ids.count as usize];
        Ok(run)
    }
}

#[test]
fn an_answer_is_read_only_if_it_is_whole() {
    let bursts = Timed::Bursts { pause: Duration::ZERO, size: 2, count: 2 };
    let run = bursts.read("70 a 1\n90 2 a\n").unwrap();
    assert_eq!((run.call_nanos, run.ids.count, run.ids.duplicates()), (vec![70, 90], 4, 1));
    for (output, why) in [
        ("70 1 2\n", "it printed 1 lines in place of 2"),
        ("70 1 2\n90 3\n", "it printed a line with 1 IDs"),
        ("70 1 2\n9.5 3 4\n", "it printed \"9.5\" in place of a time"),
    ] {
        assert_eq!(bursts.read(output).err().unwrap(), why);
    }
}
