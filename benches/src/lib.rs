//! A harness that compares ID generators. `cargo run --release -p rimeid-bench` runs it.
//!
//! # Adding a generator
//!
//! Implement [`Contender`], and add an [`Entry`] to the list that `main.rs` passes to [`run`]:
//!
//! ```no_run
//! use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
//! use rimeid_bench::{Contender, Entry};
//!
//! struct Counter(AtomicU64);
//!
//! impl Contender for Counter {
//!     type Id = u64;
//!
//!     fn caller(&self, _thread: u16) -> impl FnMut() -> Option<u64> {
//!         || Some(self.0.fetch_add(1, Relaxed))
//!     }
//! }
//!
//! let mut entries = rimeid_bench::entries();
//! entries.push(Entry::new("my counter", |_setup| Some(Counter(AtomicU64::new(0)))));
//! rimeid_bench::run(&entries);
//! ```

mod child;
mod contender;
mod contenders;
#[path = "../../tests/library/counting.rs"]
mod counting;
mod drive;
mod ledger;
mod measure;
mod plot;
mod system;
mod table;
mod targets;

use std::error::Error;
use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
pub use contender::{Contender, Entry, Number, Part, Setup};
pub use contenders::{entries, wide_layout};

use crate::measure::Bench;

/// Compare ID generators: cost, throughput, saturation, latency, idling and faults
#[derive(Parser)]
struct Args {
    /// Run only these parts
    #[arg(long, value_enum, value_delimiter = ',')]
    parts: Vec<Part>,
    /// Run only the generators whose name holds this text; it may be given several times
    #[arg(long, value_name = "TEXT")]
    only: Vec<String>,
    /// One short round of everything: it shows that all works, and the figures mean nothing
    #[arg(long)]
    brief: bool,
    /// Where to write results.json and the plots
    #[arg(long, value_name = "FOLDER", default_value = "target/harness")]
    out: PathBuf,
}

/// Runs the command line over `entries`. It fails if a generator repeated an ID while being timed.
pub fn run(entries: &[Entry]) -> ExitCode {
    child::serve(entries);
    match compare(&Args::parse(), entries) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn compare(args: &Args, entries: &[Entry]) -> Result<(), Box<dyn Error>> {
    let named = |entry: &&Entry| {
        args.only.is_empty() || args.only.iter().any(|text| entry.name.contains(text))
    };
    let entries: Vec<&Entry> = entries.iter().filter(named).collect();
    if entries.is_empty() {
        return Err("no generator's name holds the text given to --only".into());
    }
    if cfg!(debug_assertions) {
        eprintln!("warning: this is a debug build; add --release for figures that mean something");
    }
    fs::create_dir_all(&args.out)?;
    let machine = system::describe();
    println!("{machine}\n");

    let bench = Bench::new(entries, args.brief)?;
    let mut tables = Vec::new();
    for part in Part::ALL.iter().filter(|part| args.parts.is_empty() || args.parts.contains(part)) {
        for table in bench.measure(*part).into_iter().filter(|table| !table.rows.is_empty()) {
            println!("{table}");
            plot::draw(&table, &args.out)?;
            tables.push(table);
        }
    }
    let targets = targets::judge(&tables);
    println!("{targets}");
    tables.push(targets);

    let results = serde_json::json!({ "machine": machine, "tables": tables });
    fs::write(args.out.join("results.json"), format!("{results:#}\n"))?;
    println!("{}. JSON and plots are in {}.", bench.verdict()?, args.out.display());
    Ok(())
}
