//! What a per-thread handle has left of one block, and when it must let go of it.

use std::ptr;

use crate::engine::Engine;
use crate::engine::shard::{Run, Shard};
use crate::engine::word::Want;
use crate::process::fork;

#[derive(Clone, Copy)]
pub(super) struct Handle<'a> {
    /// The ID last handed out, and the block's last.
    at: u64,
    last: u64,
    step: u64,
    len: u64,
    tick: u64,
    shard: Option<&'a Shard>,
    /// [`fork::copies`] when the block was taken. A copy of the process must not hand it out too.
    copies: u64,
}

impl<'a> Handle<'a> {
    pub(super) const EMPTY: Self =
        Self { at: 0, last: 0, step: 0, len: 0, tick: 0, shard: None, copies: 0 };

    /// The next ID, or `None` if the call needs the engine's slow path.
    #[inline(always)]
    pub(super) fn next_id(&mut self, engine: &'a Engine) -> Option<u64> {
        if let Some(id) = self.next_if_held() {
            return Some(id);
        }
        *self = self.advanced(engine);
        self.last_issued()
    }

    /// The hot path, while the coarse clock holds the block's tick: two loads from a cache line that
    /// changes once a tick, and no write to shared memory. `close` lowers the limit, and `fork` lets
    /// go of the tick.
    #[inline(always)]
    pub(super) fn next_if_held(&mut self) -> Option<u64> {
        let Self { at, last, step, tick, .. } = *self;
        let shard = self.shard?;
        if at == last || shard.timer.held_tick() != tick || tick >= shard.limit() {
            return None;
        }
        self.at = at + step;
        Some(self.at)
    }

    /// The handle at its next ID on any clock, in a new block if need be, or else an empty one.
    ///
    /// It takes and returns a value. A `&mut self` that reached a function or closure that is not
    /// inlined, however cold, would keep the caller's handle out of registers.
    #[cold]
    #[inline(never)]
    pub(super) fn advanced(self, engine: &'a Engine) -> Self {
        let shard = engine.first_shard();
        let tick = shard.tick(&engine.source);
        let copies = fork::copies();
        let goes_on = (tick, copies) == (self.tick, self.copies)
            && self.shard.is_some_and(|ours| ptr::eq(ours, shard));
        if goes_on && self.at != self.last && tick < shard.limit() && shard.ticks_used() <= tick + 1
        {
            return Self { at: self.at + self.step, ..self };
        }
        // Each tick starts with a block of one ID, which is used up at once.
        let most = if goes_on { (2 * self.len).min(engine.capacity() / 16) } else { 1 };
        shard.take(tick, Want::up_to(most)).map_or(
            Self::EMPTY,
            |Run { first, len, step, .. }| Self {
                at: first,
                last: first + (len - 1) * step,
                step,
                len,
                tick,
                shard: Some(shard),
                copies,
            },
        )
    }

    #[inline(always)]
    pub(super) fn last_issued(&self) -> Option<u64> {
        self.shard.map(|_| self.at)
    }
}
