//! The per-thread handle.

use std::fmt;
use std::marker::PhantomData;

use super::handle::Handle;
use crate::engine::Engine;
use crate::engine::word::Want;
use crate::error::Error;
use crate::value::id::Id;
use crate::value::scheme::Standard;

/// A handle that takes blocks from a [`Generator`](crate::Generator) and hands them out to one
/// thread.
///
/// One handle's IDs rise strictly; across handles they are **ordered by tick only**. A block is
/// dropped when its tick has passed, so IDs keep true time. A closed generator and an ended lease
/// stop a handle too, and a forked child takes blocks of its own.
///
/// Each tick starts with a block of one ID, and each further block is twice the last, up to a
/// sixteenth of the tick. So a handle never wastes more IDs than it used.
///
/// Taking a block is one CAS, and the IDs within it need no atomic write. So a handle pays off for
/// a thread that makes many IDs in a tick, most of all on [`Clock::coarse`](crate::Clock::coarse).
/// At one ID a request it makes a CAS for each, as the generator does.
/// [`Global::next_local_id`](crate::Global::next_local_id) keeps a handle for each thread.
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
    handle: Handle<'a>,
    scheme: PhantomData<fn() -> S>,
}

impl<'a, S> Local<'a, S> {
    pub(super) fn new(engine: &'a Engine) -> Self {
        Self { engine, handle: Handle::EMPTY, scheme: PhantomData }
    }

    /// Issues an ID.
    ///
    /// # Errors
    ///
    /// As [`Generator::next_id`](crate::Generator::next_id).
    #[inline(always)]
    pub fn next_id(&mut self) -> Result<Id<S>, Error> {
        match self.handle.next_id(self.engine) {
            Some(id) => Ok(Id::trusted(id)),
            None => Ok(Id::trusted(self.engine.wait(Want::ONE)?.first)),
        }
    }

    /// Issues an ID without waiting.
    ///
    /// # Errors
    ///
    /// As [`Generator::try_next_id`](crate::Generator::try_next_id).
    #[inline(always)]
    pub fn try_next_id(&mut self) -> Result<Id<S>, Error> {
        match self.handle.next_id(self.engine) {
            Some(id) => Ok(Id::trusted(id)),
            None => Ok(Id::trusted(self.engine.try_everywhere(Want::ONE)?.first)),
        }
    }
}

impl<S> fmt::Debug for Local<'_, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Local").finish_non_exhaustive()
    }
}
