//! Turns a clock back under an unprotected generator and under each rollback policy.
//!
//! `cargo run --example clock_breaker`
//!
//! The clock is a manual one, so the machine's is not touched and every run prints the same.

use std::collections::HashSet;
use std::time::Duration;

use rimeid::{Error, Generator, Id, Layout, ManualClock, Rollback};

const MILLISECOND: Duration = Duration::from_millis(1);

fn main() -> Result<(), Error> {
    println!("10 IDs a millisecond for 400 ms; after 200 ms the clock steps 50 ms back.\n");
    println!(
        "{:<12} {:>6} {:>8} {:>11} {:>13}",
        "", "issued", "refused", "duplicates", "out of order"
    );

    // The usual mistake: any tick other than the last one starts its sequence at 0.
    let (clock, mut last) = (start(), (0, 0));
    let duplicates = report("unprotected", &clock, || {
        let tick = Layout::DEFAULT.tick_at(clock.now())?;
        last = (tick, if tick == last.0 { last.1 + 1 } else { 0 });
        Ok(Id::from_parts(tick, 1, last.1)?)
    });
    assert!(duplicates > 0);

    for (name, policy) in [
        ("Wait", Rollback::default()),
        ("Fail", Rollback::Fail),
        ("CarryOn", Rollback::CarryOn { max_gap: Duration::from_secs(1) }),
        ("Spare", Rollback::Spare),
    ] {
        let (clock, spare) = (start(), (policy == Rollback::Spare).then_some(2));
        let ids = Generator::builder().node(1).spare_nodes(spare).on_rollback(policy);
        let ids = ids.clock(&clock).build()?;
        assert_eq!(report(name, &clock, || ids.next_id()), 0);
    }
    Ok(())
}

fn start() -> ManualClock {
    ManualClock::from_unix_ms(1_800_000_000_000)
}

/// Prints one row, and returns its count of duplicates.
fn report(name: &str, clock: &ManualClock, mut next: impl FnMut() -> Result<Id, Error>) -> usize {
    let mut calls = Vec::new();
    for millisecond in 0..400 {
        if millisecond == 200 {
            clock.rewind(50 * MILLISECOND);
        }
        calls.extend((0..10).map(|_| next()));
        clock.advance(MILLISECOND);
    }
    let ids: Vec<&Id> = calls.iter().flatten().collect();
    let duplicates = ids.len() - ids.iter().collect::<HashSet<_>>().len();
    let mut highest = Id::default();
    let out_of_order = ids.iter().filter(|id| {
        highest = highest.max(***id);
        ***id < highest
    });
    let (issued, refused, out_of_order) =
        (ids.len(), calls.len() - ids.len(), out_of_order.count());
    println!("{name:<12} {issued:>6} {refused:>8} {duplicates:>11} {out_of_order:>13}");
    duplicates
}
