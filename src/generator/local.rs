//! The per-thread handle.

use std::fmt;
use std::marker::PhantomData;

use super::calls::SlowPath;
use super::stock::Stock;
use crate::engine::Engine;
use crate::error::Error;
use crate::id::Id;
use crate::scheme::Standard;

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
        match self.stock.pop() {
            Some(raw) => Ok(Id::trusted(raw)),
            None => self.stock.next(self.engine, path).map(Id::trusted),
        }
    }
}

impl<S> fmt::Debug for Local<'_, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Local").finish_non_exhaustive()
    }
}
