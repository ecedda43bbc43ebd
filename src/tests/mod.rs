//! Tests that need the crate's insides: a false counter, a lease without its thread, a frozen caller.

mod counter;
mod frozen;
mod simulation;

use std::time::Duration;

use crate::clock::Timer;
use crate::engine::{Engine, Frame, Roster, Sharing};
use crate::policy::{Policy, Rollback};
use crate::sequence::{Start, mix};
use crate::ticket::source::resize;
use crate::{Generator, Layout};

/// Where clocks start.
const T: Duration = Duration::from_secs(1_800_000_000);

/// A generator of the default layout, which stands alone.
fn generator_on(timer: Timer) -> Generator {
    let frame = Frame::new(Layout::DEFAULT, 0, Sharing::Alone);
    let roster = Roster::new(vec![frame.node(0, 0..frame.tick_limit()).unwrap()]);
    let policy = Policy::new(&frame.layout, None, Rollback::Fail, Start::Zero);
    Generator::on(Engine::new(frame, timer, policy, roster, 1, None).unwrap())
}

#[test]
fn a_block_of_tickets_is_sized_to_last_ten_seconds() {
    let after = |seconds| resize(1000, Duration::from_secs(seconds), &(100..=3000));
    assert_eq!([0, 5, 10, 40, 1000].map(after), [3000, 2000, 1000, 250, 100]);
    assert_eq!(resize(1000, Duration::ZERO, &(1..=u64::MAX)), 4000);
}

#[test]
fn mix_gives_the_first_value_of_splitmix64() {
    assert_eq!(mix(0x9e37_79b9_7f4a_7c15), 0xe220_a839_7b1d_cdaf);
}
