//! Other Snowflake generators, each with an explicit node id and as its README sets it up.

use std::marker::PhantomData;
use std::sync::Mutex;
use std::time::{Duration, UNIX_EPOCH};
use std::{hint, thread};

use ferroid::generator::{AtomicSnowflakeGenerator, BasicSnowflakeGenerator};
use ferroid::id::{SnowflakeId, SnowflakeTwitterId as Usual};
use ferroid::time::{CachedClock, DirectClock, TimeSource};
use rimeid::Layout;

use super::{layout, names};
use crate::contender::{Contender, Setup};
use crate::entry::Entry;
use crate::part::Part::{
    Cost, Faults, Idle, Instructions, Latency, Saturation, SystemCalls, Throughput,
};

ferroid::define_snowflake_id!(WideId, u64, reserved: 1, timestamp: 32, machine_id: 7, sequence: 24);

pub fn entries() -> Vec<Entry> {
    let wide = &[Cost, Throughput];
    let usual = &[Latency, Instructions, SystemCalls, Saturation, Idle, Faults];
    let fixed = "its layout is fixed, so its sequence cannot be widened";
    vec![
        Entry::new(names::DIRECT, |s| Some(Atomic::<WideId, _, false>::new(s, direct(s))))
            .only(wide),
        Entry::new(names::DIRECT, |s| Some(Atomic::<Usual, _, false>::new(s, direct(s))))
            .only(usual),
        Entry::new(names::CACHED, |s| Some(Atomic::<WideId, _, false>::new(s, cached(s))))
            .only(wide),
        Entry::new(names::CACHED, |s| Some(Atomic::<Usual, _, false>::new(s, cached(s))))
            .only(usual),
        Entry::new("ferroid atomic, CachedClock, sleeping", |s| {
            Some(Atomic::<Usual, _, true>::new(s, cached(s)))
        })
        .only(&[Saturation]),
        Entry::new(names::BASIC, Basic::<WideId>::new).only(wide),
        Entry::new(names::BASIC, Basic::<Usual>::new)
            .only(usual)
            .cannot(&[Saturation], "each thread has a node id, and so a limit, of its own"),
        Entry::new(names::SNOWFLAKE_ME, snowflake_me),
        Entry::new("snowflaked", |setup| snowflaked::sync::Generator::new_checked(setup.node))
            .cannot(wide, fixed),
        Entry::new("sonyflake", |setup| {
            sonyflake::Sonyflake::builder().machine_id(&|| Ok(setup.node)).finalize().ok()
        })
        .limit(256, Duration::from_millis(10))
        .cannot(wide, fixed),
        Entry::new("mutex and SystemTime", |setup| {
            Some(Locked { layout: layout(setup), node: setup.node.into(), last: Mutex::default() })
        }),
    ]
}

fn direct(setup: &Setup) -> DirectClock {
    DirectClock::with_epoch(Duration::from_millis(layout(setup).epoch_ms()))
}

fn cached(setup: &Setup) -> CachedClock {
    CachedClock::with_epoch(Duration::from_millis(layout(setup).epoch_ms()))
}

/// ferroid leaves waiting to its caller. No time at all stands for a lost race.
fn wait<const SLEEP: bool>(time: Duration) {
    match time {
        Duration::ZERO => hint::spin_loop(),
        _ if SLEEP => thread::sleep(time),
        _ => thread::yield_now(),
    }
}

struct Atomic<I: SnowflakeId<Ty = u64>, C: TimeSource<u64>, const SLEEP: bool>(
    AtomicSnowflakeGenerator<I, C>,
);

impl<I: SnowflakeId<Ty = u64>, C: TimeSource<u64>, const SLEEP: bool> Atomic<I, C, SLEEP> {
    fn new(setup: &Setup, clock: C) -> Self {
        Self(AtomicSnowflakeGenerator::new(setup.node.into(), clock))
    }
}

impl<I, C, const SLEEP: bool> Contender for Atomic<I, C, SLEEP>
where
    I: SnowflakeId<Ty = u64> + Sync + 'static,
    C: TimeSource<u64> + Sync + 'static,
{
    type Id = u64;

    fn caller(&self, _: u16) -> impl FnMut() -> Option<u64> {
        #[inline(always)]
        || Some(self.0.next_id(wait::<SLEEP>).to_raw())
    }
}

/// It is not thread-safe, so each thread gets a generator and a node id of its own.
struct Basic<I>(u16, CachedClock, PhantomData<I>);

impl<I> Basic<I> {
    fn new(setup: &Setup) -> Option<Self> {
        Some(Self(setup.node, cached(setup), PhantomData))
    }
}

impl<I: SnowflakeId<Ty = u64> + Sync + 'static> Contender for Basic<I> {
    type Id = u64;

    fn caller(&self, thread: u16) -> impl FnMut() -> Option<u64> {
        let node = u64::from(self.0 + thread);
        let ids = BasicSnowflakeGenerator::<I, _>::new(node, self.1.clone());
        #[inline(always)]
        move || (node <= I::max_machine_id()).then(|| ids.next_id(wait::<false>).to_raw())
    }
}

fn snowflake_me(setup: &Setup) -> Option<snowflake_me::Snowflake> {
    let (layout, machine) = (layout(setup), || Ok(setup.node));
    let bits = |name| layout.field(name).map(|field| field.bits() as u8);
    let (time, sequence) = (bits("time")?, bits("sequence")?);
    snowflake_me::Snowflake::builder()
        .start_time(layout.epoch_ms() as i64)
        .bit_len_time(time)
        .bit_len_sequence(sequence)
        .bit_len_machine_id(5)
        .bit_len_data_center_id(63 - time - sequence - 5)
        .machine_id(&machine)
        .data_center_id(&|| Ok(0))
        .finalize()
        .ok()
}

impl Contender for snowflake_me::Snowflake {
    type Id = u64;

    fn caller(&self, _: u16) -> impl FnMut() -> Option<u64> {
        #[inline(always)]
        || self.next_id().ok().map(u64::from)
    }
}

impl Contender for snowflaked::sync::Generator {
    type Id = u64;

    fn caller(&self, _: u16) -> impl FnMut() -> Option<u64> {
        #[inline(always)]
        || Some(self.generate())
    }
}

impl Contender for sonyflake::Sonyflake {
    type Id = u64;

    fn caller(&self, _: u16) -> impl FnMut() -> Option<u64> {
        #[inline(always)]
        || self.next_id().ok().map(|id| id.to_u64())
    }
}

/// The generator that one would write first: it refuses a clock that went back, and spins when
/// the tick is full.
struct Locked {
    layout: Layout,
    node: u64,
    /// The last tick, and how many of its IDs are taken.
    last: Mutex<(u64, u64)>,
}

impl Contender for Locked {
    type Id = u64;

    fn caller(&self, _: u16) -> impl FnMut() -> Option<u64> {
        let (epoch_ms, per_tick) = (self.layout.epoch_ms(), self.layout.ids_per_tick());
        let (tick_step, node) = (per_tick * self.layout.node_count(), per_tick * self.node);
        #[inline(always)]
        move || {
            let (last, taken) = &mut *self.last.lock().ok()?;
            loop {
                let tick = UNIX_EPOCH.elapsed().ok()?.as_millis() as u64 - epoch_ms;
                if tick.checked_sub(*last)? > 0 {
                    (*last, *taken) = (tick, 0);
                }
                if *taken < per_tick {
                    *taken += 1;
                    return Some(tick * tick_step + node + *taken - 1);
                }
            }
        }
    }
}
