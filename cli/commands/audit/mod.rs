//! `rimeid audit`

mod blame;
mod collection;
mod findings;
mod report;

use std::path::PathBuf;

use self::collection::Collection;
use self::findings::Findings;
use crate::args::files::{FileOptions, Source};
use crate::args::options::LayoutOptions;
use crate::failure::{Failure, Outcome, verdict};
use crate::input::{self, LookAhead, Search};
use crate::output;

/// Check IDs for duplicates, order, skew and rounding
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  rimeid audit ids.txt
  rimeid audit orders.csv refunds.csv --column order_id --layout twitter
  rimeid audit tweets.js --column tweet.id --layout twitter
  rimeid audit app.log.gz --format scan
  psql -c 'SELECT id FROM orders' | rimeid audit --json

It reads lists, JSON, CSV, pg_dump's output, and tables as databases and data frames print them.
Several files count as one list. The exit status is 1 if any ID is repeated or invalid.")]
pub struct Args {
    /// Files of IDs [default: standard input]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Measure skew under id % N
    #[arg(long, value_name = "N", default_value_t = 16)]
    #[arg(value_parser = clap::value_parser!(u32).range(2..=1 << 20))]
    buckets: u32,
    /// List at most this many duplicates, invalid lines and nodes
    #[arg(long, value_name = "N", default_value_t = 20)]
    list: usize,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    file: FileOptions,
    #[command(flatten)]
    layout: LayoutOptions,
}

pub fn run(args: &Args) -> Outcome {
    let (layout, parser) = (args.layout.layout()?, args.file.parser());
    let search = args.file.search(&parser, &layout, LookAhead::Full)?;
    let mut collection = Collection::new(layout);
    let mut found = Findings { is_scanned: args.file.scans(), ..Findings::default() };
    let standard_input = [PathBuf::from("-")];
    for path in if args.files.is_empty() { &standard_input[..] } else { &args.files } {
        read(Source::open(path)?, &search, args.list, &mut collection, &mut found)?;
    }
    let invalid = found.invalid;
    if invalid > args.list as u64 {
        output::error(format!("{invalid} lines in all are invalid; --list shows more"));
    }

    let spinner = output::progress(None, "sorting");
    spinner.enable_steady_tick(std::time::Duration::from_millis(100));
    let findings = findings::examine(collection, found, args.buckets, args.list);
    spinner.finish_and_clear();

    report::warn(&findings);
    let out = &mut output::stdout();
    let printed = if args.json {
        report::json(out, &findings)
    } else {
        report::text(out, &findings, args.list)
    };
    verdict(findings.duplicates > 0 || invalid > 0, printed.map_err(Failure::from))
}

fn read(
    Source { name, bytes, size }: Source,
    search: &Search<'_>,
    list: usize,
    collection: &mut Collection,
    found: &mut Findings,
) -> Outcome {
    collection.begin_file(name.clone());
    let bar = output::progress(size, "{bytes}");
    let notes = input::read(bar.wrap_read(bytes), search, &mut |line, row| {
        collection.make_room()?;
        let added = match row {
            Ok(Some(id)) => collection.add(id.value, line),
            Ok(None) => {
                found.empty += 1;
                Ok(())
            }
            Err(invalid) => {
                found.rounding = found.rounding.or(invalid.rounded_by);
                Err(invalid.why)
            }
        };
        if let Err(why) = added {
            found.invalid += 1;
            if found.invalid <= list as u64 {
                bar.suspend(|| output::error(format!("{name}, line {line}: {why}")));
            }
        }
        Ok(())
    });
    drop(bar);
    for note in notes.map_err(|why| Failure::runtime(format!("{name}: {why}")))? {
        output::note(format!("{name}: {note}"));
    }
    Ok(())
}
