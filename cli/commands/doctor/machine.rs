//! The checks of this machine's clock, and of the layout against it.

use std::hint::black_box;
use std::time::{Duration, Instant, SystemTime};
use std::{fs, thread};

use rimeid::{Error, Generator, Layout};

use super::Finding;
use super::Grade::{Fail, Fine, Note, Warn};
use crate::output;

fn unsaid() -> Finding {
    ("this system does not say".into(), Note("It bears only on the cost of an ID, which is below."))
}

pub fn clock_source() -> Finding {
    let source =
        fs::read_to_string("/sys/devices/system/clocksource/clocksource0/current_clocksource");
    match source.as_deref().map(str::trim) {
        Ok(slow @ ("hpet" | "acpi_pm" | "jiffies" | "xen")) => (
            slow.into(),
            Warn("Reading it is slow. Boot with clocksource=tsc, or use the coarse clock."),
        ),
        Ok(source) => (source.into(), Fine),
        Err(_) => unsaid(),
    }
}

pub fn invariant_tsc(cpuinfo: &str) -> Finding {
    match cpuinfo.lines().find(|line| line.starts_with("flags")) {
        Some(flags) if flags.contains(" nonstop_tsc") => ("yes".into(), Fine),
        Some(_) => (
            "no".into(),
            Warn("IDs are right but cost more. In a VM, expose invtsc; or use the coarse clock."),
        ),
        None => unsaid(),
    }
}

/// How the counter's rate differs from the wall clock's.
pub fn drift() -> Finding {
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

pub fn drift_between(counted: Duration, wall: Duration) -> Finding {
    let ppm = (counted.div_duration_f64(wall) - 1.0) * 1e6;
    let grade = match ppm.abs() {
        ..=900.0 => Fine,
        _ => Warn("The clock is being stepped or slewed hard. Check NTP; or use the system clock."),
    };
    (format!("{ppm:+.0} ppm, counter against wall clock; it starts afresh every tick"), grade)
}

pub fn cost() -> Finding {
    const CALLS: u32 = 2_000_000;
    let measure = || -> Result<f64, Error> {
        // A sequence too wide to fill, so that no call waits.
        let layout = "time:43,sequence:20,epoch=0".parse()?;
        let (ids, start) = (Generator::builder().layout(layout).node(0).build()?, Instant::now());
        for _ in 0..CALLS {
            black_box(ids.next_id()?);
        }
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

pub fn shared_word() -> Finding {
    match rimeid::machine_folder() {
        Ok(Some(folder)) => {
            (format!("this user's processes share it, in {}", folder.display()), Fine)
        }
        Ok(None) => (
            "each process has its own".into(),
            Warn("Two processes with one node id repeat each other here. Give them a store."),
        ),
        Err(error) => (error.to_string(), Fail("Correct that; a generator without a store fails.")),
    }
}

pub fn life(layout: &Layout) -> Finding {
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
