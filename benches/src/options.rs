//! The command line.

use std::path::PathBuf;
use std::time::Duration;

use clap::ValueEnum;

use crate::entry::{self, Entry};
use crate::fault::Fault;
use crate::headline;
use crate::pace::{Between, Gap, Pace};
use crate::part::Part;

/// Compare ID generators: single calls, tight loops, saturation, idling and faults
#[derive(clap::Parser)]
pub struct Options {
    /// Run only these parts
    #[arg(long, value_enum, value_delimiter = ',')]
    parts: Vec<Part>,
    /// Run only the generators whose name holds this text; it may be given several times
    #[arg(long, value_name = "TEXT")]
    only: Vec<String>,
    /// Take each --only as a whole name
    #[arg(long, requires = "only")]
    exact: bool,
    /// Run only the generators in these languages, such as rust or python
    #[arg(long, value_delimiter = ',')]
    languages: Vec<String>,
    /// Run only the generators and parts that rimeid's README and targets need
    #[arg(long, conflicts_with_all = ["only", "languages"])]
    headline: bool,
    /// Also enter the contenders that this file names; it may be given several times
    #[arg(long, value_name = "FILE")]
    pub programs: Vec<PathBuf>,
    /// Print the generators' names and stop
    #[arg(long)]
    pub list: bool,
    /// The gaps between single calls in the latency part
    #[arg(long, value_delimiter = ',', value_parser = gap, default_value = "1us,0.1ms,2ms,10ms")]
    gaps: Vec<Gap>,
    /// What the thread does during those gaps
    #[arg(long, value_enum, value_delimiter = ',', default_value = "busy,asleep,work")]
    between: Vec<Between>,
    /// Bring about only these faults
    #[arg(long, value_enum, value_delimiter = ',')]
    faults: Vec<Fault>,
    /// Rounds of the latency part; each times at least 25 calls at each gap
    #[arg(long, default_value_t = 20, value_parser = clap::value_parser!(u16).range(1..))]
    pub rounds: u16,
    /// One short round of everything: it shows that all works, and the figures mean nothing
    #[arg(long)]
    pub brief: bool,
    /// Where to write report.md, results.json and the plots, and to build the programs
    #[arg(long, value_name = "FOLDER", default_value = "target/harness")]
    pub out: PathBuf,
}

impl Options {
    pub fn runs(&self, part: Part) -> bool {
        let in_headline =
            matches!(part, Part::Latency | Part::Cost | Part::Saturation | Part::Faults);
        if self.parts.is_empty() {
            in_headline || !self.headline
        } else {
            self.parts.contains(&part)
        }
    }

    pub fn faults(&self) -> Vec<Fault> {
        let is_wanted = |fault: &Fault| self.faults.is_empty() || self.faults.contains(fault);
        Fault::value_variants().iter().copied().filter(is_wanted).collect()
    }

    /// The entries that `--languages`, `--headline` and `--only` ask for.
    pub fn pick<'a>(&self, mut entries: Vec<&'a Entry>) -> Result<Vec<&'a Entry>, String> {
        let is_in = |entry: &Entry, language: &str| entry.language().eq_ignore_ascii_case(language);
        let is_unknown = |language: &&String| !entries.iter().any(|entry| is_in(entry, language));
        if let Some(language) = self.languages.iter().find(is_unknown) {
            return Err(format!("no generator is in \"{language}\"; --list prints the names"));
        }
        entries.retain(|entry| {
            self.languages.is_empty()
                || self.languages.iter().any(|language| is_in(entry, language))
        });
        entries.retain(|entry| !self.headline || headline::needs(entry.name));

        let matches = |entry: &Entry, text: &str| {
            if self.exact { entry.name == text } else { entry.name.contains(text) }
        };
        let is_unknown = |text: &&String| !entries.iter().any(|entry| matches(entry, text));
        if let Some(text) = self.only.iter().find(is_unknown) {
            let verb = if self.exact { "is" } else { "holds" };
            return Err(format!("no generator's name {verb} \"{text}\"; --list prints the names"));
        }
        let is_wanted = |entry: &&Entry| {
            self.only.is_empty() || self.only.iter().any(|text| matches(entry, text))
        };
        let picked: Vec<_> = entries.into_iter().filter(is_wanted).collect();
        entry::validate(&picked)?;
        Ok(picked)
    }

    /// Each gap with each way to spend it that is possible, the shortest gap first.
    pub fn paces(&self) -> Result<Vec<Pace>, String> {
        let mut gaps = self.gaps.clone();
        gaps.sort();
        gaps.dedup();
        let ways = Between::value_variants().iter().copied();
        let paces: Vec<_> = ways
            .filter(|between| self.between.contains(between))
            .flat_map(|between| gaps.iter().map(move |&gap| Pace { gap, between }))
            .filter(|pace| pace.gap >= pace.between.shortest())
            .collect();
        if paces.is_empty() {
            let [sleep, work] = [Between::Asleep, Between::Work].map(Between::shortest);
            return Err(format!(
                "a thread cannot sleep for under {sleep}, or work for under {work}; use --between busy"
            ));
        }
        Ok(paces)
    }
}

fn gap(text: &str) -> Result<Gap, String> {
    let allowed = Duration::from_nanos(100)..=Duration::from_secs(1);
    let time = humantime::parse_duration(text).ok().filter(|time| allowed.contains(time));
    time.map(Gap).ok_or("a gap is a time from 100ns to 1s, such as 1us or 0.5ms".into())
}
