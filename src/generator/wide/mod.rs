//! What UUIDv7 and ULID share: a slot from the same engine as the 64-bit IDs, then random bits.
//!
//! Both start with 48 bits of Unix milliseconds, followed by an 18-bit counter. A word has room for
//! 46 bits of time beside that counter, which lasts until the year 4199.

mod afresh;
mod at;
mod front;
mod random;
#[cfg(feature = "ulid")]
pub mod ulid;
#[cfg(feature = "uuid")]
pub mod uuid;

use std::ops::Range;
use std::sync::OnceLock;
use std::time::{Duration, SystemTime};

use self::afresh::Afresh;
use crate::engine::clock::{Clock, Source};
use crate::engine::policy::{Policy, Rollback};
use crate::engine::word::Want;
use crate::engine::{Engine, Sharding, Sharing, Table};
use crate::error::Error;
use crate::process::fork;
use crate::report::health::Stats;
use crate::value::error::ValueError;
use crate::value::layout::Layout;

const COUNTER_BITS: u32 = 18;

static SHARED: OnceLock<Slots> = OnceLock::new();

/// The makings of one 128-bit ID.
struct Draw {
    unix_ms: u64,
    counter: u64,
    random: u64,
}

impl Draw {
    /// The layout has no node id, so the engine's IDs are its slots.
    #[inline(always)]
    fn new(slot: u64, random: u64) -> Self {
        Self { unix_ms: slot >> COUNTER_BITS, counter: slot % (1 << COUNTER_BITS), random }
    }
}

/// Where a millisecond's counter starts: at random, within its first quarter.
#[inline(always)]
fn first_count() -> u64 {
    random::for_a_counter() % (1 << (COUNTER_BITS - 2))
}

struct Slots {
    engine: Engine,
    afresh: Afresh,
}

impl Slots {
    fn new(clock: Clock, max_lead: Duration) -> Result<Self, Error> {
        let fields = [("time", u64::BITS - COUNTER_BITS), ("sequence", COUNTER_BITS)];
        let layout = Layout::new(&fields, Duration::from_millis(1), 0)?;
        let rollback = Rollback::CarryOn { max_gap: max_lead };
        let source = Source::start(&clock, &layout)?;
        let (sharing, pace) = (Sharing::Copied, source.pace);
        let sharding =
            Sharding { layout, bits: 0, sharing, pace, scatter: Some(|_, _, _, _| first_count()) };
        let table = Table::new(vec![sharding.unleased_node(0)?]);
        let policy = Policy::new(&layout, None, rollback);
        let engine = Engine::new(sharding, source, policy, table, 1, None)?;
        Ok(Self { engine, afresh: Afresh::new(max_lead) })
    }

    /// The process's own, made on first use.
    #[inline]
    fn shared() -> Result<&'static Self, Error> {
        #[cold]
        fn make() -> Result<&'static Slots, Error> {
            let source = Slots::new(Clock::tsc(), Duration::MAX)?;
            let _no_fork = fork::hold()?;
            Ok(SHARED.get_or_init(|| source))
        }
        SHARED.get().map_or_else(make, Ok)
    }

    /// Makes the process's own, with a limit.
    fn share(max_lead: Duration) -> Result<(), Error> {
        let source = Slots::new(Clock::tsc(), max_lead)?;
        let _no_fork = fork::hold()?;
        SHARED.set(source).map_err(|_| {
            Error::setting("set_max_lead", "call it once, before any other use of UUIDs or ULIDs")
        })
    }

    #[inline(always)]
    fn draw(&self) -> Result<Draw, Error> {
        let shard = self.engine.first_shard();
        match shard.take_scattered(shard.tick(&self.engine.source), Want::ONE, |_, _| first_count())
        {
            Some(run) => Ok(Draw::new(run.first, random::next(run.first >> COUNTER_BITS)?)),
            None => self.draw_slowly(),
        }
    }

    /// Out of line, so that a handle's own few instructions are inlined into its caller.
    #[cold]
    #[inline(never)]
    fn draw_for_a_handle(&self) -> Result<Draw, Error> {
        self.draw()
    }

    #[cold]
    #[inline(never)]
    fn draw_slowly(&self) -> Result<Draw, Error> {
        let slot = match self.engine.wait(Want::ONE) {
            Err(Error::ClockBehind { .. }) => {
                self.afresh.take(|| self.engine.source.wall.now(), random::for_a_counter())
            }
            taken => taken?.first,
        };
        // After a step back the IDs keep their time, so that jump is shown in the top bit.
        let time = slot >> COUNTER_BITS | u64::from(self.engine.is_behind()) << 63;
        Ok(Draw::new(slot, random::next(time)?))
    }

    fn stats(&self) -> Stats {
        let mut stats = self.engine.stats();
        if stats.lead > self.afresh.max_lead {
            stats.lead = self.afresh.lead(self.engine.source.wall.now());
        }
        stats
    }
}

/// One thread's last ID. While the coarse clock holds its tick, the next one is that plus one.
///
/// It counts only in the lowest byte, so a slot serves up to 256 IDs. Blocks of slots would not do: a
/// millisecond has fewer slots than a handle can use.
struct Counting<'a> {
    slots: &'a Slots,
    last: u128,
    /// [`fork::copies`] before that ID was drawn. A copy of the process has the same one.
    copies: u64,
}

impl<'a> Counting<'a> {
    fn new(slots: &'a Slots) -> Self {
        Self { slots, last: u128::MAX, copies: 0 }
    }

    #[inline(always)]
    fn next(&mut self, assemble: fn(Draw) -> u128) -> Result<u128, Error> {
        let is_held = self.slots.engine.first_shard().timer.held_tick() == (self.last >> 80) as u64;
        let copies = fork::copies();
        if is_held && copies == self.copies && self.last as u8 != u8::MAX {
            self.last += 1;
        } else {
            (self.last, self.copies) = (assemble(self.slots.draw_for_a_handle()?), copies);
        }
        Ok(self.last)
    }
}

/// The lowest 128-bit values of the first millisecond in `times` and of the first after it.
fn range(times: Range<SystemTime>) -> Result<Range<u128>, ValueError> {
    // This layout's time field is the same: 48 bits of Unix milliseconds.
    let ticks = Layout::MASTODON.tick_range(times)?;
    let lowest = |unix_ms: u64| u128::from(unix_ms).saturating_mul(1 << 80);
    Ok(lowest(ticks.start)..lowest(ticks.end))
}
