//! The grades of machines and stores that a test cannot have.

use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, SystemTime};

use rimeid::Config;
use rimeid::store::{Durability, StoreError};

use super::Grade::{Fail, Fine, Note, Warn};
use super::machine::{drift_between, invariant_tsc, life};
use super::*;
use crate::tests::faulty_store::{FaultyStore, Request};

fn setup(store: FaultyStore, name: &str, text: &str) -> ExaminedStore {
    let mut config = Config::new();
    config.set(name, text).unwrap();
    ExaminedStore::new(&config, Arc::new(store)).ok().unwrap()
}

/// A store whose clock is this many milliseconds ahead.
fn ahead(millis: i64) -> FaultyStore {
    let unix_ms = move || output::now_ms().saturating_add_signed(millis);
    let clock = move || SystemTime::UNIX_EPOCH + Duration::from_millis(unix_ms());
    FaultyStore { clock: Some(Box::new(clock)), ..FaultyStore::default() }
}

#[test]
fn a_stores_clock_is_graded_by_how_far_off_it_is() {
    let grade = |ahead_ms, max_skew| setup(ahead(ahead_ms), "max-skew", max_skew).clock();
    assert!(matches!(grade(0, "5s"), (found, Fine) if found.starts_with("0 ms ahead of")));
    assert!(matches!(grade(4000, "5s"), (found, Warn(_)) if found.contains("ms ahead of")));
    assert!(matches!(grade(4000, "2s").1, Fail(_)));
    assert!(matches!(grade(-60_000, "5s"), (found, Fail(_)) if found.contains("ms behind")));
}

#[test]
fn only_a_store_that_was_seen_to_be_sound_is_ok() {
    let grade = |durability, quarantine| {
        let store = FaultyStore { durability: Mutex::new(durability), ..FaultyStore::default() };
        setup(store, "quarantine", quarantine).durability().1
    };
    let at_risk = || Ok(Durability::AtRisk("fsync is off".into()));
    assert!(matches!(grade(Ok(Durability::Sound), "off"), Fine));
    assert!(matches!(grade(Ok(Durability::Unknown("a proxy".into())), "off"), Note(_)));
    assert!(matches!(grade(at_risk(), "on"), Note(_)));
    assert!(matches!(grade(at_risk(), "off"), Fail(_)));
    assert!(matches!(grade(Err(StoreError::new("down")), "on"), Fail(_)));
}

#[test]
fn a_slow_store_is_warned_of() {
    let store = FaultyStore::checking(|request| {
        if let Request::Write(_) = request {
            thread::sleep(Duration::from_millis(1001));
        }
        Ok(())
    });
    let setup = setup(store, "window", "10s");
    let grade = setup.reach(&setup.inspect()).1;
    assert!(matches!(grade, Warn(advice) if advice.contains("near the time-out")));
}

#[test]
fn a_layout_is_graded_by_the_time_that_it_has_left() {
    // 2^38 ms are 8.7 years.
    let begun = |years_ago: f64| {
        let epoch = output::now_ms() as f64 - years_ago * output::YEAR_MS;
        life(&format!("time:38,sequence:1,epoch={epoch:.0}").parse().unwrap())
    };
    assert!(matches!(begun(-1.0), (found, Fail(_)) if found.contains("in the future")));
    assert!(matches!(begun(1.0), (found, Fine) if found.contains("in 7.7 years")));
    assert!(matches!(begun(5.0), (found, Warn(_)) if found.contains("in 3.7 years")));
    assert!(matches!(begun(9.0), (found, Fail(_)) if found.contains("ran out")));
}

#[test]
fn the_counter_is_graded_by_the_cpus_flags_and_by_its_rate() {
    assert!(matches!(invariant_tsc("flags : fpu nonstop_tsc").1, Fine));
    assert!(matches!(invariant_tsc("flags : fpu").1, Warn(_)));
    assert!(matches!(invariant_tsc("").1, Note(_)));
    let grade = |micros| drift_between(Duration::from_micros(micros), Duration::from_secs(2));
    assert!(matches!(grade(2_001_000), (found, Fine) if found.starts_with("+500 ppm")));
    assert!(matches!(grade(1_998_000), (found, Warn(_)) if found.starts_with("-1000 ppm")));
}
