//! The present tick, from a cheap counter and an occasional reading of the wall clock.
//!
//! The counter is the CPU's time-stamp counter (TSC). It runs at a known rate, but knows nothing of
//! wall time. So a call that reads the wall clock leaves an **anchor**: the `offset` between the two,
//! and when that `expires`. Until then, the time is `counter × scale + offset`.
//!
//! The clocks differ only in how long an anchor lasts: not at all for `system`, to the end of its tick
//! for `tsc`, and up to a second for `anchored`. Nothing here can repeat an ID, however wrong, since
//! only the word hands out slots.
//!
//! # The races
//!
//! - **A pause between the two readings** would make the offset wrong by its length. So the counter is
//!   read on both sides of the wall clock, and a wide sample is dropped. The offset goes by the later
//!   count and the expiry by the earlier, so the time is never ahead and the expiry never late.
//! - **A caller against a new anchor.** The offset is stored before the expiry and loaded after it.
//!   Otherwise a new expiry could vouch for an offset from before a step of the clock.
//! - **Two callers anchor at once.** Either one's offset is a true sample, and serves with either
//!   one's expiry. One that was paused stores an expiry that has passed, which costs another reading.

use std::mem::offset_of;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::time::Duration;

use super::Kind;
use super::scale::{Pace, Ruler, TOLERANCE};
use super::source::{Source, tsc};
use crate::engine::hint::cold_path;
use crate::os;
use crate::process::restore;
use crate::sync::AtomicU64;

/// In place of a tick, when the coarse clock holds none.
const NOT_HELD: u64 = u64::MAX;
/// In place of a tick, when only the slow path can say. Every limit forbids it.
const NO_TICK: u64 = u64::MAX;
/// An expiry that lies too far ahead to be believed.
const NO_ANCHOR: u64 = u64::MAX;

/// Times here are in the [`Ruler`]'s units, which are fractions of a tick.
#[repr(C)]
pub(crate) struct Timer {
    /// The tick that the coarse clock has cached. Relaxed throughout: a stale value is a tick that
    /// has just ended, or costs a reading of the clock.
    held_tick: AtomicU64,
    expires: AtomicU64,
    offset: AtomicU64,
    pace: Pace,
    /// When the offset was taken. Only the anchored clock looks at it, when its anchor has expired.
    anchored_at: AtomicU64,
}

impl Timer {
    pub(crate) const HOT_BYTES: usize = offset_of!(Self, anchored_at);

    pub(crate) fn new(pace: Pace) -> Self {
        let [held_tick, expires, offset, anchored_at] =
            [NOT_HELD, NO_ANCHOR, 0, 0].map(AtomicU64::new);
        Self { held_tick, expires, offset, pace, anchored_at }
    }

    /// The present tick. On the coarse clock, a shard that `is_busy` anchors on the slow path.
    #[inline(always)]
    pub(crate) fn tick(&self, source: &Source, ruler: &Ruler, is_busy: impl Fn() -> bool) -> u64 {
        match self.held_tick() {
            NOT_HELD if self.pace.is_builtin => self.tick_by(tsc, os::wall_time, ruler, is_busy),
            NOT_HELD => self.tick_by_the_source(source, ruler, is_busy),
            tick => tick,
        }
    }

    #[inline(always)]
    fn tick_by(
        &self,
        count: impl Fn() -> u64,
        wall: impl Fn() -> Duration,
        ruler: &Ruler,
        is_busy: impl Fn() -> bool,
    ) -> u64 {
        let now = self.pace.units(count());
        if let Some(time) = self.estimate(now) {
            return time >> self.pace.fraction;
        }
        if self.pace.kind == Kind::Coarse {
            cold_path();
            if is_busy() {
                return NO_TICK;
            }
        }
        self.anchor(now, wall(), count(), ruler).map_or(NO_TICK, |time| time >> self.pace.fraction)
    }

    #[cold]
    #[inline(never)]
    fn tick_by_the_source(
        &self,
        source: &Source,
        ruler: &Ruler,
        is_busy: impl Fn() -> bool,
    ) -> u64 {
        if restore::is_pending() {
            return NO_TICK;
        } else if self.pace.kind == Kind::WallAlone {
            return source.tick();
        }
        self.tick_by(|| source.count(), || source.wall.now(), ruler, is_busy)
    }

    /// The time when the scaled counter shows `now`, unless the anchor has expired. A counter that
    /// has gone back finds the expiry farther ahead than any anchor lasts.
    #[inline(always)]
    fn estimate(&self, now: u64) -> Option<u64> {
        // Acquire pairs with the Release in `anchor`.
        let left = self.expires.load(Acquire).wrapping_sub(now);
        // Relaxed: it is at least as new as the expiry.
        (left < u64::from(self.pace.span)).then(|| now.wrapping_add(self.offset.load(Relaxed)))
    }

    /// Anchors to `wall`, which was read after the scaled counter showed `before`, and before `count`.
    #[inline(always)]
    fn anchor(&self, before: u64, wall: Duration, count: u64, ruler: &Ruler) -> Option<u64> {
        let (after, tick) = (self.pace.units(count), 1_u64 << self.pace.fraction);
        let time = ruler.units(wall);
        // A counter that has not moved has stopped, and can measure nothing.
        let is_narrow = after.wrapping_sub(before).wrapping_sub(1) < tick / 32;
        let Some(time) = time.filter(|_| is_narrow) else {
            self.forget();
            return time;
        };
        let offset = time.wrapping_sub(after);
        // To the tick's end, less a margin for a wall clock that runs ahead of the counter.
        let left = !time & (tick - 1);
        let mut lasts = left - left / 256;
        if self.pace.kind == Kind::Anchored && self.has_kept_pace(after, offset) {
            lasts = u64::MAX;
        }
        // Relaxed: the expiry publishes it.
        self.offset.store(offset, Relaxed);
        // Release: see the races above.
        self.expires.store(before.wrapping_add(lasts.min(u64::from(self.pace.span) - 1)), Release);
        Some(time)
    }

    /// Whether the wall clock has kept pace with the counter since the last anchor. Until it has, as
    /// after a step or in a fast slew, the anchored clock trusts it no longer than the default does.
    #[cold]
    #[inline(never)]
    fn has_kept_pace(&self, now: u64, offset: u64) -> bool {
        // Relaxed: a mix of two callers' values only gives a wrong verdict on one anchor.
        let elapsed = now.wrapping_sub(self.anchored_at.swap(now, Relaxed));
        let gained = offset.wrapping_sub(self.offset.load(Relaxed));
        elapsed >= u64::from(self.pace.span) / 1024 && gained <= elapsed / (TOLERANCE / 2)
    }

    /// Reads the wall clock for the slow path, and puts right whatever the timer believed.
    pub(crate) fn read(&self, source: &Source, ruler: &Ruler) -> Duration {
        if self.pace.kind == Kind::WallAlone {
            return source.wall.now();
        }
        self.let_go();
        let (before, wall) = (self.pace.units(source.count()), source.wall.now());
        self.anchor(before, wall, source.count(), ruler);
        wall
    }

    /// Has the next call that looks at the counter read the wall clock too.
    #[cold]
    pub(crate) fn forget(&self) {
        // Relaxed: it vouches for nothing.
        self.expires.store(NO_ANCHOR, Relaxed);
    }

    /// The tick that the coarse clock holds, or else a number above every tick.
    #[inline(always)]
    pub(crate) fn held_tick(&self) -> u64 {
        self.held_tick.load(Relaxed)
    }
}

/// For the coarse clock.
impl Timer {
    /// Has callers take `tick` for the present one, and read no clock.
    pub(crate) fn hold(&self, tick: u64) {
        self.held_tick.store(tick, Relaxed);
    }

    pub(crate) fn let_go(&self) {
        if self.held_tick() != NOT_HELD {
            self.held_tick.store(NOT_HELD, Relaxed);
        }
    }

    /// Lets go of a held tick that the counter no longer vouches for. Tells whether one was held.
    pub(crate) fn watch(&self, source: &Source) -> bool {
        let (held, time) = (self.held_tick(), self.estimate(self.pace.units(source.count())));
        if time.map(|time| time >> self.pace.fraction) != Some(held) {
            self.let_go();
        }
        held != NOT_HELD
    }
}
