//! A harness that compares ID generators. `cargo run --release -p rimeid-bench` runs it.
//!
//! It runs on Linux. It sets the global allocator, to count allocations, so a program that uses it
//! cannot set its own. The package's README describes each part's method.
//!
//! # Adding a generator
//!
//! The README has the protocol for a program in any language. For a crate:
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
mod counter;
mod counting;
mod entry;
mod faketime;
mod fault;
mod headline;
mod loops;
mod measure;
mod options;
mod pace;
mod part;
mod plot;
mod program;
mod scene;
mod seen;
mod system;
mod table;
mod targets;
mod task;

use std::error::Error;
use std::fs;
use std::io::{Write, stdout};
use std::process::ExitCode;

use clap::Parser;
pub use contender::{Contender, Number, Setup};
pub use contenders::{entries, wide_layout};
pub use entry::Entry;
pub use part::Part;
pub use scene::Backend;

use crate::measure::Bench;
use crate::options::Options;

/// Runs the command line over `entries`. It fails if a generator repeated an ID while being timed,
/// or if a contender's program could not be built or broke the protocol.
///
/// Some parts start this program again to have one generator alone in a process, so `main` must
/// reach this call with the same entries each time, and without building a generator on the way.
pub fn run(entries: &[Entry]) -> ExitCode {
    task::serve(entries);
    match compare(&Options::parse(), entries) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn compare(options: &Options, entries: &[Entry]) -> Result<(), Box<dyn Error>> {
    let programs = program::entries(&options.programs)?;
    let entries = options.pick(entries.iter().chain(&programs).collect())?;
    if options.list {
        return Ok(writeln!(stdout(), "{}", entry::names(&entries).join("\n"))?);
    }
    let bench = Bench::new(entries, options)?;
    if cfg!(debug_assertions) {
        eprintln!("warning: this is a debug build; add --release for figures that mean something");
    }
    let out = &options.out;
    fs::create_dir_all(out).map_err(|why| format!("cannot create {}: {why}", out.display()))?;
    bench.build_programs(out);
    let machine = system::describe();
    writeln!(stdout(), "{machine}\n")?;

    let mut tables = Vec::new();
    for part in Part::ALL.iter().filter(|part| options.runs(**part)) {
        for table in bench.measure(*part).into_iter().filter(|table| !table.is_empty()) {
            writeln!(stdout(), "{table}")?;
            plot::draw(&table, out)?;
            tables.push(table);
        }
    }
    headline::plotted(&tables).map_or(Ok(()), |table| plot::draw(&table, out))?;
    for table in [headline::table(&tables), targets::judge(&tables)] {
        if !table.is_empty() {
            writeln!(stdout(), "{table}")?;
            tables.push(table);
        }
    }

    let report: String =
        tables.iter().map(|table| format!("{table}\n{}", plot::link(table))).collect();
    fs::write(out.join("report.md"), format!("{machine}\n\n{report}"))?;
    let results = serde_json::json!({ "machine": machine, "tables": tables });
    fs::write(out.join("results.json"), format!("{results:#}\n"))?;
    writeln!(
        stdout(),
        "{}. The report, JSON and plots are in {}.",
        bench.verdict()?,
        out.display()
    )?;
    Ok(())
}
