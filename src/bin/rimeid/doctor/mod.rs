//! `rimeid doctor`

#[cfg(feature = "etcd")]
mod etcd;
#[cfg(test)]
mod tests;

use std::hint::black_box;
use std::io::Write;
use std::time::{Duration, Instant, SystemTime};
use std::{fs, thread};

use rimeid::store::{Name, Store};
use rimeid::{Error, Generator, Holder, Inspection, Layout, Lease};

use crate::failure::{Outcome, verdict};
use crate::input::escape;
use crate::options::{LayoutOptions, StoreOptions};
use crate::output::{self, BOLD, GREEN, RED, YELLOW};

/// Check whether this machine's clock and the store are fit to generate
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  rimeid doctor
  rimeid doctor --store postgres://app@db/orders --layout twitter

It leases nothing. To test writing, it rewrites the record `doctor` in the leases' namespace.")]
pub struct Args {
    #[command(flatten)]
    layout: LayoutOptions,
    #[command(flatten)]
    store: StoreOptions,
    /// The leases have their quarantine on, so a store that may forget will do
    #[arg(long)]
    quarantine: bool,
}

/// How bad a finding is, and what to do about it.
enum Grade {
    Fine,
    /// It may be wrong, but that cannot be told from here.
    Note(&'static str),
    Warn(&'static str),
    Fail(&'static str),
}

use Grade::{Fail, Fine, Note, Warn};

type Finding = (String, Grade);
type Check<'a> = (&'a str, &'a dyn Fn() -> Finding);

pub fn run(args: &Args) -> Outcome {
    let (layout, store) = (args.layout.layout()?, args.store.open()?);
    let lease = args.store.lease_from(store.clone());
    let namespace = args.store.namespace.clone().unwrap_or_else(|| Name::for_layout(&layout));
    let checks: [Check<'_>; 8] = [
        ("clock source", &clock_source),
        ("invariant TSC", &|| {
            invariant_tsc(&fs::read_to_string("/proc/cpuinfo").unwrap_or_default())
        }),
        ("drift", &drift),
        ("cost of an ID", &cost),
        ("layout", &|| life(&layout)),
        ("store", &|| reach(&*store, &lease, &layout, &namespace)),
        ("durability", &|| durability(&*store, args.quarantine)),
        ("store's clock", &|| offset(&*store)),
    ];
    #[cfg(feature = "etcd")]
    let history = args.store.location().and_then(|location| {
        let cluster = rimeid::store::Etcd::new(location).ok()?;
        Some(move || etcd::history(&cluster))
    });
    #[cfg(feature = "etcd")]
    let checks =
        checks.into_iter().chain(history.iter().map(|it| -> Check<'_> { ("history", it) }));
    let (out, mut failed) = (&mut output::stdout(), false);
    let printed = IntoIterator::into_iter(checks).try_for_each(|(name, check)| {
        let (found, grade) = check();
        failed |= matches!(grade, Fail(_));
        let (style, word, advice) = match grade {
            Fine => (GREEN, "ok", None),
            Note(advice) => (BOLD, "note", Some(advice)),
            Warn(advice) => (YELLOW, "warn", Some(advice)),
            Fail(advice) => (RED, "FAIL", Some(advice)),
        };
        writeln!(out, "{style}{word:<4}{style:#}  {name:<13}  {}", escape(&found))?;
        advice.map_or(Ok(()), |advice| Ok(writeln!(out, "{:21}{advice}", "")?))
    });
    verdict(failed, printed)
}

fn clock_source() -> Finding {
    let source =
        fs::read_to_string("/sys/devices/system/clocksource/clocksource0/current_clocksource");
    match source.as_deref().map(str::trim) {
        Ok(slow @ ("hpet" | "acpi_pm" | "jiffies" | "xen")) => (
            slow.into(),
            Warn("Reading it is slow. Boot with clocksource=tsc, or use the coarse clock."),
        ),
        Ok(source) => (source.into(), Fine),
        Err(_) => ("this system does not say".into(), Fine),
    }
}

fn invariant_tsc(cpuinfo: &str) -> Finding {
    match cpuinfo.lines().find(|line| line.starts_with("flags")) {
        Some(flags) if flags.contains(" nonstop_tsc") => ("yes".into(), Fine),
        Some(_) => (
            "no".into(),
            Warn("IDs are right but cost more. In a VM, expose invtsc; or use the coarse clock."),
        ),
        None => ("this system does not say".into(), Fine),
    }
}

/// How the counter's rate differs from the wall clock's.
fn drift() -> Finding {
    let counter = quanta::Clock::new();
    // Of several pairs of readings, the one with the least time between the two.
    let both = || {
        let pair = |_| (counter.raw(), SystemTime::now(), counter.raw());
        let pairs = (0..100).map(pair).min_by_key(|(before, _, after)| after.wrapping_sub(*before));
        pairs.unwrap_or_else(|| pair(0))
    };
    let (first, start, _) = both();
    thread::sleep(Duration::from_millis(300));
    let (last, end, _) = both();
    drift_between(counter.delta(first, last), end.duration_since(start).unwrap_or_default())
}

fn drift_between(counted: Duration, wall: Duration) -> Finding {
    let ppm = (counted.div_duration_f64(wall) - 1.0) * 1e6;
    let grade = match ppm.abs() {
        ..=900.0 => Fine,
        _ => Warn("The clock is being stepped or slewed hard. Check NTP; or use the system clock."),
    };
    (format!("{ppm:+.0} ppm, counter against wall clock; it starts afresh every tick"), grade)
}

fn cost() -> Finding {
    const CALLS: u32 = 2_000_000;
    let measure = || -> Result<f64, Error> {
        // A sequence too wide to fill, so that no call waits.
        let layout = "time:43,sequence:20,epoch=0".parse()?;
        let (ids, start) = (Generator::builder().layout(layout).node(0).build()?, Instant::now());
        (0..CALLS).try_for_each(|_| ids.next_id().map(|id| _ = black_box(id)))?;
        Ok(start.elapsed().as_nanos() as f64 / f64::from(CALLS))
    };
    match measure() {
        Ok(nanos @ ..=100.0) => (format!("{nanos:.1} ns"), Fine),
        Ok(nanos) => (
            format!("{nanos:.0} ns"),
            Warn("That is slow. Use a release build on an idle machine, or the coarse clock."),
        ),
        Err(error) => (error.to_string(), Fail("Correct this machine's clock.")),
    }
}

fn life(layout: &Layout) -> Finding {
    let (years, end) = (output::years_until(layout.end_ms()), output::time(layout.end_ms()));
    let lasts = format!("runs out in {years:.1} years, at {end}");
    match years {
        _ if layout.epoch_ms() > output::now_ms() => (
            format!("its epoch is in the future, at {}", output::time(layout.epoch_ms())),
            Fail("Correct the epoch or this machine's clock."),
        ),
        ..=0.0 => (format!("ran out at {end}"), Fail("Move to a layout with more bits of time.")),
        ..=5.0 => (lasts, Warn("Plan a move to a layout with more bits of time.")),
        _ => (lasts, Fine),
    }
}

fn reach(store: &dyn Store, lease: &Lease, layout: &Layout, namespace: &Name) -> Finding {
    let probe = || -> Result<_, Error> {
        let Inspection { holders, problems, .. } = lease.inspect(layout)?;
        // A role may be limited to this namespace. Leases pass over a key that is not theirs.
        let key: Name = "doctor".parse()?;
        // Creating and updating a record can be two permissions.
        let old = store.get(namespace, &key)?;
        if old.is_none() {
            store.compare_and_swap(namespace, &key, None, "probe")?;
        }
        let start = Instant::now();
        store.compare_and_swap(namespace, &key, old.as_deref().or(Some("probe")), "probe")?;
        let is_held =
            |holder: &&Holder| ["held", "reserved"].contains(&crate::nodes::state(holder));
        Ok((holders.iter().filter(is_held).count() as u64, start.elapsed(), problems))
    };
    let (held, took, problems) = match probe() {
        Ok(found) => found,
        Err(error) => {
            return (error.to_string(), Fail("Check --store, its credentials and --namespace."));
        }
    };
    let grade = if held == layout.node_count() {
        Fail("Stop a holder (see `rimeid nodes`), or move to a layout with more node ids.")
    } else if let Some(problem) = problems.first() {
        let grade = match problem {
            Error::LayoutsOverlap { .. } => Warn("IDs can repeat. Stop one layout's generators."),
            _ => Fail("Leases pass over that node id. `rimeid nodes` lists every such record."),
        };
        return (problem.to_string(), grade);
    } else if took > Duration::from_secs(1) {
        Warn("That is near the time-out. Use a nearer store, or a longer lease window.")
    } else {
        Fine
    };
    let held = format!("{held} of {} node ids are held in {namespace}", layout.node_count());
    (format!("a write took {took:.1?}; {held}"), grade)
}

fn durability(store: &dyn Store, has_quarantine: bool) -> Finding {
    match store.may_forget() {
        Ok(None) => ("no setting that rimeid knows of lets the store lose a write".into(), Fine),
        Ok(Some(settings)) if has_quarantine => {
            (settings, Note("Leases rest on the clocks alone, and tickets are refused."))
        }
        Ok(Some(settings)) => {
            (settings, Fail("The store may forget. Change that, or give every lease --quarantine."))
        }
        Err(_) => ("cannot be read".into(), Fail("Mend the store first.")),
    }
}

fn offset(store: &dyn Store) -> Finding {
    let (before, theirs, after) = (output::now_ms(), store.now(), output::now_ms());
    let theirs = match theirs {
        Ok(Some(time)) => output::unix_ms(time),
        Ok(None) => return ("it has none but this machine's".into(), Fine),
        Err(_) => return ("cannot be read".into(), Fail("Mend the store first.")),
    };
    let ours = theirs.clamp(before.min(after), after);
    let grade = match ours.abs_diff(theirs) {
        0..=1000 => Fine,
        1001..=5000 => Warn("Check NTP on both; at 5 s, leases are refused."),
        _ => Fail("Leases are refused. Correct whichever clock is wrong."),
    };
    let side = if theirs < ours { "behind" } else { "ahead of" };
    (format!("{} ms {side} this machine's", ours.abs_diff(theirs)), grade)
}
