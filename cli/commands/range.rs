//! `rimeid range`

use std::io::Write;
use std::ops::Range;
use std::time::SystemTime;

use rimeid::ValueError;
use serde_json::json;

use crate::args::options::{EncodingOption, LayoutOptions, moment};
use crate::args::time::Time;
use crate::failure::{Failure, Outcome};
use crate::output::{self, row};

/// Print the half-open range of the IDs made in a half-open range of time
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  rimeid range --from 2026-01-01 --to 2026-02-01
  rimeid range --from '24 hours ago' --to now
  rimeid range --from 2026-01-31T09:00:00+01:00 --to now --kind uuid7 --json

Use it as: WHERE id >= start AND id < end")]
pub struct Args {
    /// The first moment inside: an RFC 3339 time, a date (UTC), Unix milliseconds, `now` or
    /// `24 hours ago`
    #[arg(long, value_name = "TIME")]
    from: Time,
    /// The first moment outside
    #[arg(long, value_name = "TIME")]
    to: Time,
    /// The kind of ID
    #[arg(long, value_enum, ignore_case = true, default_value_t = Kind::Snowflake)]
    kind: Kind,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    encoding: EncodingOption,
    #[command(flatten)]
    layout: LayoutOptions,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Kind {
    Snowflake,
    Uuid7,
    Ulid,
}

pub fn run(args: &Args) -> Outcome {
    let times = moment("--from", args.from)?..moment("--to", args.to)?;
    let [start, end] = match args.kind {
        Kind::Snowflake => snowflakes(args, times)?,
        Kind::Uuid7 => {
            args.encoding.refuse().and(texts(rimeid::uuid::range(times), |id| id.to_string()))?
        }
        Kind::Ulid => {
            args.encoding.refuse().and(texts(rimeid::ulid::range(times), |id| format!("{id}")))?
        }
    };
    let out = &mut output::stdout();
    if args.json {
        return Ok(writeln!(out, "{}", json!({ "start": start, "end": end }))?);
    }
    row(out, "start", start)?;
    Ok(row(out, "end", end)?)
}

fn snowflakes(args: &Args, times: Range<SystemTime>) -> Outcome<[String; 2]> {
    let layout = args.layout.layout()?;
    let ids =
        texts(layout.range(times.clone()), |raw| args.encoding.get().encode(raw).to_string())?;
    if layout.tick_at(times.start).and(layout.tick_at(times.end)).is_err() {
        let (epoch, end) = (output::time(layout.epoch_ms()), output::time(layout.end_ms()));
        output::note(format!("the range is clamped to the layout's years, {epoch} to {end}"));
    }
    Ok(ids)
}

fn texts<T>(ids: Result<Range<T>, ValueError>, text: impl Fn(T) -> String) -> Outcome<[String; 2]> {
    ids.map(|ids| [ids.start, ids.end].map(text)).map_err(Failure::usage)
}
