//! `rimeid doctor`

#[cfg(feature = "postgres-no-provider")]
mod database;
mod environment;
#[cfg(feature = "etcd")]
mod etcd;
#[cfg(unix)]
mod folder;
mod machine;
mod store;
#[cfg(test)]
mod tests;

use std::fs;
use std::io::{self, Write};
use std::sync::Arc;

use serde_json::json;

use self::store::ExaminedStore;
use crate::args::lease::LeaseOptions;
use crate::args::options::{LayoutOptions, config};
use crate::args::store::{ChosenStore, StoreOptions};
use crate::failure::{Failure, Outcome, verdict};
use crate::input::escape;
use crate::output::{self, BOLD, GREEN, RED, YELLOW};

/// Check whether this machine's clock, the settings and the store are fit to generate
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  rimeid doctor
  rimeid doctor --store postgres://app@db/orders --layout twitter --json

Give it the options or variables that the generators have. It leases nothing. To test writing, it
rewrites the record `doctor` in the leases' namespace.")]
pub struct Args {
    /// Print one JSON object for each check
    #[arg(long)]
    json: bool,
    /// A database with the functions of `rimeid sql`, whose node id must be set aside in the store
    /// [default: the store, if it is a PostgreSQL]
    #[cfg(feature = "postgres-no-provider")]
    #[arg(long, value_name = "URL")]
    database: Option<String>,
    #[command(flatten)]
    layout: LayoutOptions,
    #[command(flatten)]
    store: StoreOptions,
    #[command(flatten)]
    lease: LeaseOptions,
}

/// How bad a finding is, and what to do about it.
enum Grade {
    Fine,
    /// It may be wrong, but that cannot be told from here.
    Note(&'static str),
    Warn(&'static str),
    Fail(&'static str),
}

type Finding = (String, Grade);

pub fn run(args: &Args) -> Outcome {
    let config = config(&[&args.layout, &args.store, &args.lease])?;
    let layout = config.layout()?;
    let chosen = ChosenStore::open(&config)?;
    let setup = ExaminedStore::new(&config, Arc::clone(&chosen.store))?;
    #[cfg(feature = "postgres-no-provider")]
    let database = database::Database::choose(args.database.as_deref(), &config)?;
    let mut report = Report { json: args.json, has_failed: false, printed: Ok(()) };

    report.add("clock source", machine::clock_source());
    let cpuinfo = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    report.add("invariant TSC", machine::invariant_tsc(&cpuinfo));
    report.add("drift", machine::drift());
    report.add("cost of an ID", machine::cost());
    report.add("shared word", machine::shared_word());
    report.add("layout", machine::life(&layout));
    report.add("variables", environment::unknown_variables());
    report.add("masking key", environment::key());

    let inspection = setup.inspect();
    report.add("store", setup.reach(&inspection));
    #[cfg(unix)]
    if let Some(location) = chosen.store.location() {
        report.add("folder", folder::owner_is_locked_out(location.as_ref()));
    }
    report.add("fingerprint", setup.fingerprint(&inspection));
    report.add("quarantine", setup.quarantine(&inspection));
    report.add("durability", setup.durability());
    report.add("store's clock", setup.clock());
    #[cfg(feature = "etcd")]
    if let Some(Ok(cluster)) = config.get("store").map(rimeid::store::Etcd::new) {
        report.add("history", etcd::history(&cluster));
    }
    #[cfg(feature = "postgres-no-provider")]
    for finding in database.iter().flat_map(|it| it.node_ids(&layout, inspection.as_ref().ok())) {
        report.add("database", finding);
    }
    verdict(report.has_failed, report.printed.map_err(Failure::from))
}

/// Prints each finding as it is made. The checks go on if the reader leaves, for the exit status.
struct Report {
    json: bool,
    has_failed: bool,
    printed: io::Result<()>,
}

impl Report {
    /// A check that does not apply has no finding.
    fn add(&mut self, check: &str, finding: impl Into<Option<Finding>>) {
        let Some((found, grade)) = finding.into() else { return };
        self.has_failed |= matches!(grade, Grade::Fail(_));
        if self.printed.is_ok() {
            self.printed = self.print(check, &found, grade);
        }
    }

    fn print(&self, check: &str, found: &str, grade: Grade) -> io::Result<()> {
        let (style, word, advice) = match grade {
            Grade::Fine => (GREEN, "ok", None),
            Grade::Note(advice) => (BOLD, "note", Some(advice)),
            Grade::Warn(advice) => (YELLOW, "warn", Some(advice)),
            Grade::Fail(advice) => (RED, "FAIL", Some(advice)),
        };
        let (out, found) = (&mut output::stdout(), escape(found));
        if self.json {
            let grade = word.to_lowercase();
            let object =
                json!({ "check": check, "grade": grade, "found": found, "advice": advice });
            return writeln!(out, "{object}");
        }
        writeln!(out, "{style}{word:<4}{style:#}  {check:<13}  {found}")?;
        advice.map_or(Ok(()), |advice| writeln!(out, "{:21}{advice}", ""))
    }
}
