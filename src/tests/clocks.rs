//! The default and the anchored clock, when the wall clock steps or is slewed and when the counter
//! drifts, stops or starts again lower.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::by_hand::Parts;
use super::{manual_clock, ms};
use crate::engine::Table;
use crate::engine::clock::{Kind, Source, Wall};
use crate::engine::{Engine, Node, Sharding};
use crate::process::fork::Exclusive;
use crate::{Error, Generator, Layout, ManualClock};

const MICROSECOND: Duration = Duration::from_micros(1);
const BOTH: [Kind; 2] = [Kind::Tsc, Kind::Anchored];
/// chrony's default limit, in ppm.
const A_TWELFTH: f64 = 83_333.0;

struct Machine {
    /// It fails at any rollback.
    ids: Generator,
    node: Arc<Node>,
    wall: ManualClock,
    /// It counts nanoseconds.
    counter: Arc<quanta::Mock>,
    readings: Arc<Readings>,
}

/// Of the wall clock.
struct Readings {
    count: AtomicU64,
    /// How many nanoseconds pass on both clocks just before one, and just after.
    pause: [AtomicU64; 2],
}

impl Machine {
    fn new(kind: Kind) -> Self {
        Self::of(kind, Layout::DEFAULT)
    }

    fn of(kind: Kind, layout: Layout) -> Self {
        let ((clock, counter), wall) = (quanta::Clock::mock(), manual_clock());
        counter.increment(1_u64 << 50);
        let readings = Arc::new(Readings { count: 0.into(), pause: [0.into(), 20.into()] });
        let theirs = (wall.clone(), counter.clone(), readings.clone());
        let read = move || {
            let (wall, counter, readings) = &theirs;
            readings.count.fetch_add(1, Relaxed);
            let pause = |side: usize| {
                let time = Duration::from_nanos(readings.pause[side].load(Relaxed));
                (wall.advance(time), counter.increment(time))
            };
            (pause(0), wall.now(), pause(1)).1
        };
        let source = Source::new(Wall::Custom(Arc::new(read)), kind, Some(clock), &layout);
        let parts = Parts::of(layout);
        let sharding = Sharding { pace: source.pace, ..parts.sharding() };
        let node = sharding.unleased_node(0).unwrap();
        let table = Table::new(vec![node.clone()]);
        let ids =
            Generator::on(Engine::new(sharding, source, parts.policy(), table, 1, None).unwrap());
        Self { ids, node, wall, counter, readings }
    }

    /// A machine whose clocks have kept pace, and that has just anchored.
    fn settled(kind: Kind) -> Self {
        let machine = Self::new(kind);
        for _ in 0..2 {
            machine.pass(ms(1000), 0.0);
            machine.age();
        }
        machine
    }

    /// Lets `time` pass on the counter, with the wall clock `ppm` fast.
    fn pass(&self, time: Duration, ppm: f64) {
        self.wall.advance(time.mul_f64(1.0 + ppm / 1e6));
        self.counter.increment(time);
    }

    /// How long ago the next ID's tick began. It panics if that is still to come.
    fn age(&self) -> Duration {
        let id = self.ids.try_next_id().unwrap().to_u64();
        let layout = self.ids.layout();
        self.wall.since_unix().checked_sub(layout.tick_start(layout.parts(id).tick)).expect("ahead")
    }

    /// The greatest age of so many IDs, `gap` apart.
    fn worst_age(&self, calls: u32, gap: Duration, ppm: f64) -> Duration {
        (0..calls).map(|_| (self.pass(gap, ppm), self.age()).1).max().unwrap()
    }

    /// The readings of the wall clock since the last time that this was asked.
    fn readings(&self) -> u64 {
        self.readings.count.swap(0, Relaxed)
    }
}

#[test]
fn the_default_clock_reads_the_wall_clock_about_once_a_tick() {
    let machine = Machine::new(Kind::Tsc);
    assert!(machine.worst_age(10_000, 10 * MICROSECOND, 0.0) < ms(1));
    assert!((101..150).contains(&machine.readings()));
}

#[test]
fn a_counter_100_ppm_off_stays_true_for_a_year() {
    for ppm in [-100.0, 100.0] {
        let machine = Machine::new(Kind::Tsc);
        for _hour in 0..365 * 24 {
            machine.pass(Duration::from_secs(3600), ppm);
            for step in [0, 999_950, 50] {
                machine.pass(Duration::from_nanos(step), ppm);
                assert!(machine.age() < ms(1) + MICROSECOND / 10);
            }
        }
    }
}

/// An ID is in the tick before only for that share of the new tick.
#[test]
fn the_default_clock_follows_a_fast_slew_within_a_tick() {
    for (ppm, most_late) in [(A_TWELFTH, 84), (-A_TWELFTH, 1)] {
        let age = Machine::new(Kind::Tsc).worst_age(100_000, 7 * MICROSECOND, ppm);
        assert!(age < (1000 + most_late) * MICROSECOND);
    }
}

/// A slew of 500 ppm can meet a calibration that was made during the opposite one.
#[test]
fn the_anchored_clock_is_under_a_tick_behind_and_never_ahead() {
    let machine = Machine::settled(Kind::Anchored);
    machine.readings();
    for ppm in [0.0, 500.0, -500.0, 1100.0, -1100.0, 1100.0] {
        assert!(machine.worst_age(54_054, 37 * MICROSECOND, ppm) < ms(2), "at {ppm} ppm");
        assert!((4..=6).contains(&machine.readings()), "it is five in two seconds");
    }
    assert_eq!(machine.ids.stats().rollbacks, 0);
}

#[test]
fn the_anchored_clock_keeps_to_a_tick_of_any_length() {
    for tick in [10 * MICROSECOND, ms(10), ms(1000), ms(3_600_000)] {
        let layout: Layout = "time:40,sequence:20,epoch=1799990000000".parse().unwrap();
        let machine = Machine::of(Kind::Anchored, layout.with_tick(tick).unwrap());
        for ppm in [500.0, -500.0] {
            assert!(machine.worst_age(20_000, tick / 7, ppm) < 2 * tick, "{tick:?}");
        }
    }
}

#[test]
fn in_a_fast_slew_the_anchored_clock_is_off_once_and_then_reads_once_a_tick() {
    let (fast, slow) = (Machine::settled(Kind::Anchored), Machine::settled(Kind::Anchored));
    assert!((ms(32)..ms(36)).contains(&fast.worst_age(4100, 100 * MICROSECOND, A_TWELFTH)));
    slow.pass(ms(399), -A_TWELFTH);
    slow.ids.next_id().unwrap();
    slow.pass(ms(2), -A_TWELFTH);
    assert!(matches!(slow.ids.next_id(), Err(Error::ClockBehind { gap, .. }) if gap < ms(34)));
    slow.pass(ms(40), -A_TWELFTH);
    for (machine, ppm) in [(fast, A_TWELFTH), (slow, -A_TWELFTH)] {
        assert!(machine.worst_age(10_000, 100 * MICROSECOND, ppm) < 1084 * MICROSECOND);
        assert!(machine.readings() > 900);
        machine.worst_age(10_000, 100 * MICROSECOND, 0.0);
        assert!(machine.readings() < 10, "the trust returns");
    }
}

#[test]
fn a_step_or_a_suspend_shows_within_a_tick_or_within_a_second() {
    let hourly = "time:20,sequence:20,tick=1h".parse().unwrap();
    let cases = [
        (Kind::Tsc, Layout::DEFAULT, ms(1)),
        (Kind::Tsc, hourly, ms(50)),
        (Kind::Anchored, Layout::DEFAULT, ms(401)),
        (Kind::Anchored, hourly, ms(1000)),
    ];
    for (kind, layout, within) in cases {
        let machine = Machine::of(kind, layout);
        machine.worst_age(2, ms(1000), 0.0);
        machine.wall.advance(ms(86_400_000));
        assert!(machine.worst_age(3, within, 0.0) < layout.tick());
        machine.wall.rewind(ms(86_400_000));
        machine.pass(within, 0.0);
        assert!(matches!(machine.ids.next_id(), Err(Error::ClockBehind { .. })));
    }
}

#[test]
fn a_restore_ends_the_trust_at_once() {
    for kind in BOTH {
        let machine = Machine::settled(kind);
        machine.wall.advance(ms(60_000));
        assert!(machine.age() >= ms(60_000));
        machine.node.after_restore();
        assert!(machine.age() < ms(1));
    }
}

#[test]
fn a_pause_on_either_side_of_a_reading_leaves_no_anchor() {
    for (kind, side) in BOTH.into_iter().flat_map(|kind| [(kind, 0), (kind, 1)]) {
        let machine = Machine::settled(kind);
        machine.pass(ms(3_600_000), 0.0);
        let usual = machine.readings.pause[side].swap(5_000_000, Relaxed);
        machine.age();
        machine.readings.pause[side].store(usual, Relaxed);
        assert!(machine.age() < ms(1));
    }
}

#[test]
fn a_counter_that_starts_again_lower_is_noticed_at_once() {
    for (kind, lower) in BOTH.into_iter().flat_map(|kind| [(kind, 1_u64 << 49), (kind, 1_000_000)])
    {
        let machine = Machine::settled(kind);
        machine.counter.decrement(lower);
        machine.wall.advance(Duration::from_secs(60));
        assert!(machine.age() < ms(1));
    }
}

#[test]
fn a_counter_that_stops_for_good_is_given_up_when_the_tick_is_full() {
    for kind in BOTH {
        let machine = Machine::settled(kind);
        machine.readings.pause[1].store(0, Relaxed);
        for call in 1..10_000 {
            machine.wall.advance(100 * MICROSECOND);
            assert!(machine.age() < ms(1) || call < 4096);
        }
    }
}

#[test]
fn a_counter_that_never_ran_is_never_trusted() {
    for kind in BOTH {
        let machine = Machine::new(kind);
        machine.readings.pause[1].store(0, Relaxed);
        for _ in 0..3 {
            assert!(machine.age() < ms(1));
            machine.wall.advance(Duration::from_secs(1));
        }
    }
}
