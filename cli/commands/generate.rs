//! `rimeid gen`

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Duration;
use std::{process, thread};

use indicatif::ProgressBar;
use rimeid::scheme::Dynamic;
use rimeid::{Generator, Global, Id, Tickets};

use crate::alarms::{self, Alarms, with_cause};
use crate::args::kind::Kind;
use crate::args::lease::{LeaseOptions, note_if_quarantined};
use crate::args::options::{
    ClockOption, EncodingOption, LayoutOptions, SpreadOption, config, moment,
};
use crate::args::store::{ChosenStore, StoreOptions};
use crate::args::time::Time;
use crate::commands::uuid4;
use crate::failure::{Failure, INTERRUPTED, Outcome};
use crate::{output, signals};

/// IDs are made and written this many at a time.
const CHUNK: u64 = 4096;

static SNOWFLAKES: Global<Generator<Dynamic>> = Global::new();
static TICKETS: OnceLock<Tickets> = OnceLock::new();
static ALARMS: Alarms = Alarms::new();
/// Relaxed throughout: it only ends the loops.
static STOP: AtomicBool = AtomicBool::new(false);

/// Print IDs, one a line
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  rimeid gen -n 10
  rimeid gen -n 1000 --layout twitter --node 5 --encoding base32
  rimeid gen --store etcd://10.0.0.1:2379 --within 64..96
  rimeid gen --kind uuid7
  rimeid gen --kind ulid --at 2019-05-01T12:00:00Z
  rimeid gen --kind ticket --store postgres://app@db/orders

No two runs on one machine, or on one store, repeat an ID. If IDs may have repeated all the same,
it stops with status 1.")]
pub struct Args {
    /// How many
    #[arg(short = 'n', long, default_value_t = 1)]
    count: u64,
    /// The kind of ID
    #[arg(long, value_enum, ignore_case = true, default_value_t = Kind::Snowflake)]
    kind: Kind,
    /// Give UUIDv7s or ULIDs this time: a date, an RFC 3339 time or Unix milliseconds
    #[arg(long, value_name = "TIME")]
    at: Option<Time>,
    /// Threads that generate; with several, lines are not in order
    #[arg(long, value_name = "N", default_value_t = 1)]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=256))]
    threads: u16,
    #[command(flatten)]
    spread: SpreadOption,
    #[command(flatten)]
    clock: ClockOption,
    #[command(flatten)]
    encoding: EncodingOption,
    #[command(flatten)]
    layout: LayoutOptions,
    #[command(flatten)]
    store: StoreOptions,
    #[command(flatten)]
    lease: LeaseOptions,
}

pub fn run(args: &Args) -> Outcome {
    signals::on_stop(stop)?;
    if args.spread.get() && !matches!(args.kind, Kind::Snowflake) {
        return Err(Failure::usage(
            "--spread is for Snowflake IDs; this kind has no sequence number",
        ));
    }
    let at = args.at.map(|time| moment("--at", time)).transpose()?;
    let outcome = match (args.kind, at) {
        (Kind::Snowflake, None) => snowflakes(args),
        (Kind::Ticket, None) => tickets(args),
        (Kind::Uuid7, None) => wide(args, rimeid::uuid::next_id),
        (Kind::Uuid4, None) => uuid4s(args),
        (Kind::Ulid, None) => wide(args, rimeid::ulid::next_id),
        (Kind::Uuid7, Some(at)) => wide_from(args, rimeid::uuid::ids_at(at, args.count)?),
        (Kind::Ulid, Some(at)) => wide_from(args, rimeid::ulid::ids_at(at, args.count)?),
        (_, Some(_)) => Err(Failure::usage(
            "--at is for --kind uuid7 and ulid; the library's Backfill gives Snowflake IDs past times",
        )),
    };
    finish(if STOP.load(Relaxed) { Err(Failure::Interrupted) } else { outcome })
}

/// Ends the run from another thread, on Ctrl-C or because IDs may have repeated.
fn stop() {
    STOP.store(true, Relaxed);
    let _ = finish(Ok(()));
    // The writers end at the end of a line, unless one is stuck on a full pipe.
    thread::sleep(Duration::from_secs(1));
    process::exit(if ALARMS.may_have_repeated() { 1 } else { INTERRUPTED.into() });
}

fn finish(outcome: Outcome) -> Outcome {
    // The process must not end while another thread is half-way through this.
    static FINISHING: Mutex<()> = Mutex::new(());
    let _finishing = FINISHING.lock().unwrap_or_else(PoisonError::into_inner);
    ALARMS.close(SNOWFLAKES.get().ok(), TICKETS.get());
    ALARMS.verdict(outcome)
}

fn snowflakes(args: &Args) -> Outcome {
    let config = config(&[&args.layout, &args.store, &args.lease, &args.clock])?;
    let (layout, encoding) = (config.layout()?, args.encoding.get());
    let chosen = ChosenStore::open(&config)?;
    let builder = chosen.builder(&config)?.spread(args.spread.get());
    note_if_quarantined(&config)?;
    let generator = SNOWFLAKES.init(builder.build()?)?;
    if config.node()?.is_none() {
        chosen.note_if_default();
    }
    ALARMS.add("", move || generator.health());
    if ALARMS.may_have_repeated() {
        return Err(Failure::Reported);
    }
    ALARMS.watch(alarms::period(&config)?, stop)?;
    let explain = |error| Failure::runtime(with_cause(&error, || generator.health()));
    stream(args, CHUNK.min(layout.ids_per_tick()), |count, text| {
        let ids = &mut [Id::default(); CHUNK as usize][..count as usize];
        generator.fill(ids).map_err(explain)?;
        ids.iter().for_each(|id| push_line(text, &id.to_text(encoding)));
        Ok(())
    })
}

fn tickets(args: &Args) -> Outcome {
    args.lease.refuse()?;
    // A block as large as the run leaves the smallest gap.
    let size = args.count.clamp(1, 1_000_000);
    let config = config(&[&args.layout, &args.store])?;
    let chosen = ChosenStore::open(&config)?;
    let builder = config.tickets(Arc::clone(&chosen.store))?.block_size(size..=size);
    let tickets = chosen.start_tickets(builder)?;
    chosen.note_if_default();
    let tickets = TICKETS.get_or_init(|| tickets);
    ALARMS.add("", move || tickets.health());
    ALARMS.watch(alarms::PERIOD, stop)?;
    let explain = |error| Failure::runtime(with_cause(&error, || tickets.health()));
    stream(args, CHUNK, |count, text| {
        for _ in 0..count {
            push_line(text, &args.encoding.get().encode(tickets.next_id().map_err(explain)?));
        }
        Ok(())
    })
}

fn uuid4s(args: &Args) -> Outcome {
    stream_wide(args, |count, text| {
        let mut ids = uuid4::draw(count as usize).map_err(Failure::runtime)?;
        ids.try_for_each(|id| Ok(writeln!(text, "{id}")?))
    })
}

fn wide<T: Display>(args: &Args, next: impl Fn() -> Result<T, rimeid::Error> + Sync) -> Outcome {
    stream_wide(args, |count, text| (0..count).try_for_each(|_| Ok(writeln!(text, "{}", next()?)?)))
}

/// As [`wide`], for IDs that the threads must take in turn.
fn wide_from<T: Display>(
    args: &Args,
    ids: impl Iterator<Item = Result<T, rimeid::Error>> + Send,
) -> Outcome {
    let ids = Mutex::new(ids);
    let next = || ids.lock().unwrap_or_else(PoisonError::into_inner).next();
    wide(args, || next().unwrap_or(Err(rimeid::Error::Closed)))
}

fn push_line(text: &mut Vec<u8>, id: &str) {
    text.extend_from_slice(id.as_bytes());
    text.push(b'\n');
}

/// As [`stream`], for a kind that has one text form and no lease.
fn stream_wide(args: &Args, make: impl Fn(u64, &mut Vec<u8>) -> Outcome + Sync) -> Outcome {
    args.encoding.refuse()?;
    args.lease.refuse()?;
    stream(args, CHUNK, make)
}

/// Has each thread `make` and print chunks of lines, until there are enough.
fn stream(args: &Args, chunk: u64, make: impl Fn(u64, &mut Vec<u8>) -> Outcome + Sync) -> Outcome {
    let bar = if args.count > 1_000_000 && !io::stdout().is_terminal() {
        output::progress(Some(args.count), "{human_pos} IDs")
    } else {
        ProgressBar::hidden()
    };
    // Relaxed throughout: the count guards no other memory.
    let left = AtomicU64::new(args.count);
    let claim = || left.fetch_update(Relaxed, Relaxed, |left| Some(left.saturating_sub(chunk)));
    let work = || -> Outcome {
        let mut text = Vec::new();
        while let (Ok(before @ 1..), false) = (claim(), STOP.load(Relaxed)) {
            text.clear();
            make(before.min(chunk), &mut text)?;
            io::stdout().write_all(&text)?;
            bar.inc(before.min(chunk));
        }
        Ok(())
    };
    let work = || work().inspect_err(|_| left.store(0, Relaxed));
    thread::scope(|scope| {
        let helpers = (1..args.threads).map(|_| thread::Builder::new().spawn_scoped(scope, work));
        // A thread that cannot be started leaves its share to the others.
        let helpers: Vec<_> = helpers.flatten().collect();
        let join =
            |helper: thread::ScopedJoinHandle<_>| helper.join().unwrap_or(Err(Failure::Reported));
        helpers.into_iter().map(join).fold(work(), Result::and)
    })
}
