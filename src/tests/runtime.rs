//! Waiting, backing off and chance, which a generator shows only by its timing.

use std::time::Instant;

use super::ms;
use crate::engine::clock::Wall;
use crate::process::patience::Patience;
use crate::process::splitmix::mix;
use crate::process::worker;

#[test]
fn mix_gives_the_first_value_of_splitmix64() {
    assert_eq!(mix(0x9e37_79b9_7f4a_7c15), 0xe220_a839_7b1d_cdaf);
}

#[test]
fn patience_counts_the_time_that_really_passed() {
    let mut patience = Patience::default();
    patience.spend(ms(1));
    Wall::System.wait(ms(5), false);
    assert!(!patience.fits(ms(1), ms(5)));
}

#[test]
fn a_spin_does_not_end_early() {
    let start = Instant::now();
    Wall::System.wait(ms(50), true);
    assert!(start.elapsed() >= ms(50));
}

#[test]
fn a_worker_keeps_its_period_and_backs_off_while_it_fails() {
    let rest = |failures, took| worker::rest(ms(1000), ms(100), failures, ms(took));
    assert_eq!([rest(0, 0), rest(0, 900)], [ms(800)..ms(1000), ms(0)..ms(100)]);
    assert_eq!([rest(1, 900), rest(4, 0)], [ms(50)..ms(100), ms(200)..ms(400)]);
}
