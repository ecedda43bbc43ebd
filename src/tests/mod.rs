//! Tests that need the crate's insides: a false counter, a lease without its thread, a frozen caller.

mod by_hand;
mod clocks;
mod frozen;
mod hot_path;
mod keeper;
mod layout;
mod runtime;
mod simulation;
mod store;
mod tickets;

use std::time::Duration;

use crate::ManualClock;
use crate::process::unix_time;

/// Where clocks start.
const T: Duration = Duration::from_secs(1_800_000_000);

const fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

fn manual_clock() -> ManualClock {
    ManualClock::new(unix_time::to_system(T))
}
