//! The per-thread handle.

use std::cell::Cell;
use std::fmt;
use std::marker::PhantomData;

use super::calls::SlowPath;
use crate::engine::Engine;
use crate::engine::lane::Lane;
use crate::error::Error;
use crate::id::Id;
use crate::scheme::Standard;
use crate::sequence::Want;

/// A handle that takes blocks from a [`Generator`](crate::Generator) and hands them out with no
/// atomic write.
///
/// One handle's IDs rise strictly; across handles they are **ordered by tick only**. A block is
/// dropped when its tick has passed, so IDs keep true time, and a closed generator, an ended lease
/// and `fork` stop a handle as they stop the generator.
///
/// Each tick starts with a block of one ID, and each further block is twice the last, up to a
/// sixteenth of the tick. So a handle never wastes more IDs than it used.
///
/// It pays off with [`Clock::coarse`](crate::Clock::coarse); on other clocks, reading the time
/// takes most of a call. [`Global::next_local_id`](crate::Global::next_local_id) keeps a handle for
/// each thread.
///
/// ```
/// use rimeid::{Clock, Generator};
///
/// let ids = Generator::builder().node(7).clock(Clock::coarse()).build()?;
/// let mut local = ids.local();
/// assert!(local.next_id()? < local.next_id()?);
/// # Ok::<(), rimeid::Error>(())
/// ```
pub struct Local<'a, S = Standard> {
    engine: &'a Engine,
    stock: Stock<'a>,
    scheme: PhantomData<fn() -> S>,
}

impl<'a, S> Local<'a, S> {
    pub(super) fn new(engine: &'a Engine) -> Self {
        Self { engine, stock: Stock::empty(), scheme: PhantomData }
    }

    /// Issues an ID.
    ///
    /// # Errors
    ///
    /// As [`Generator::next_id`](crate::Generator::next_id).
    #[inline]
    pub fn next_id(&mut self) -> Result<Id<S>, Error> {
        self.next(Engine::wait)
    }

    /// Issues an ID without waiting.
    ///
    /// # Errors
    ///
    /// As [`Generator::try_next_id`](crate::Generator::try_next_id).
    #[inline]
    pub fn try_next_id(&mut self) -> Result<Id<S>, Error> {
        self.next(Engine::slow)
    }

    #[inline]
    fn next(&mut self, path: SlowPath) -> Result<Id<S>, Error> {
        match self.stock.pop(self.engine) {
            Some(raw) => Ok(Id::trusted(raw)),
            None => Ok(Id::trusted(self.stock.refill(self.engine, path)?)),
        }
    }
}

impl<S> fmt::Debug for Local<'_, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Local").finish_non_exhaustive()
    }
}

/// What is left of one block. It is made of cells so that it can sit in a `thread_local!`.
pub(super) struct Stock<'a> {
    lane: Cell<Option<&'a Lane>>,
    tick: Cell<u64>,
    /// The ID last handed out, and the block's last.
    at: Cell<u64>,
    last: Cell<u64>,
    size: Cell<u64>,
}

impl<'a> Stock<'a> {
    pub(super) const fn empty() -> Self {
        let (at, last) = (Cell::new(0), Cell::new(0));
        Self { lane: Cell::new(None), tick: Cell::new(0), at, last, size: Cell::new(0) }
    }

    pub(super) fn clear(&self) {
        self.lane.set(None);
    }

    #[inline]
    pub(super) fn pop(&self, engine: &Engine) -> Option<u64> {
        let at = self.at.get();
        if at == self.last.get() || !self.is_current(engine) {
            return None;
        }
        self.at.set(at + engine.frame.step);
        Some(self.at.get())
    }

    /// Takes a new block and hands out its first ID.
    #[cold]
    #[inline(never)]
    pub(super) fn refill(&self, engine: &'a Engine, path: SlowPath) -> Result<u64, Error> {
        let largest = (engine.frame.sequence.capacity() / 16).max(1);
        let doubled = Want::up_to((2 * self.size.get()).min(largest));
        // The slow path may move on to a new tick, where a handle starts small again.
        let want = if self.is_current(engine) { doubled } else { Want::ONE };
        let grant = match engine.quick(0, want) {
            Some(grant) => grant,
            None => path(engine, 0, Want::ONE)?,
        };
        let first = engine.id(&grant);
        self.lane.set(Some(grant.lane));
        self.tick.set(engine.frame.sequence.tick(grant.slots.start));
        self.at.set(first);
        self.last.set(first + (grant.len() - 1) * engine.frame.step);
        self.size.set(grant.len());
        Ok(first)
    }

    #[inline]
    fn is_current(&self, engine: &Engine) -> bool {
        self.lane.get().is_some_and(|lane| engine.is_current(lane, self.tick.get()))
    }
}
