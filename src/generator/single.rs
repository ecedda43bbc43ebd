//! The generator with one word.

use std::marker::PhantomData;

use super::calls::calls;
use super::{Builder, Local};
use crate::engine::Engine;
use crate::error::Error;
use crate::value::scheme::Standard;

/// A lock-free Snowflake generator, to share among threads by reference or in an `Arc`.
///
/// Its IDs rise strictly, in the order the calls took effect. Only two things give that up: a change
/// of node id (a spare, or a new lease after one was lost), and a layout with the sequence above
/// the time. IDs of different nodes sort by time only as well as their clocks agree, and not at all
/// where the node is above the time.
///
/// Generators of one layout and node id share their state among one user's processes on one
/// machine, so they never repeat each other. For the same across machines and reboots, give it a [`Lease`](crate::Lease).
///
/// ```
/// let ids = rimeid::Generator::new(7)?;
/// let (first, second) = (ids.next_id()?, ids.next_id()?);
/// assert!(first < second);
/// assert_eq!(first.node(), 7);
/// # Ok::<(), rimeid::Error>(())
/// ```
#[repr(transparent)]
pub struct Generator<S = Standard> {
    pub(crate) engine: Engine,
    scheme: PhantomData<fn() -> S>,
}

impl Generator {
    /// A generator with the default layout and policies. It needs no store and starts no thread.
    ///
    /// ```
    /// let ids = rimeid::Generator::new(7)?;
    /// assert_eq!(ids.node(), 7);
    /// assert!(rimeid::Generator::new(1024).is_err());
    /// # Ok::<(), rimeid::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If `node` is above 1023, the clock is outside the layout's years, or shared memory is full.
    pub fn new(node: u64) -> Result<Self, Error> {
        Self::builder().node(node).build()
    }

    /// Starts a generator with another layout, clock or policy, or with a lease.
    ///
    /// ```
    /// use rimeid::{Generator, Rollback};
    ///
    /// let ids = Generator::builder().node(7).on_rollback(Rollback::Fail).build()?;
    /// # Ok::<(), rimeid::Error>(())
    /// ```
    pub fn builder() -> Builder {
        Builder::default()
    }
}

calls!(Generator, Engine::next);

impl<S> Generator<S> {
    /// A handle for one thread, which is faster still and ordered by tick only.
    ///
    /// ```
    /// let ids = rimeid::Generator::new(7)?;
    /// let mut mine = ids.local();
    /// assert!(mine.next_id()? < mine.next_id()?);
    /// # Ok::<(), rimeid::Error>(())
    /// ```
    pub fn local(&self) -> Local<'_, S> {
        Local::new(&self.engine)
    }

    /// Its node id. With a lease on any free one, that can change. A forked child waits for its own.
    pub fn node(&self) -> u64 {
        self.engine.node()
    }

    /// As [`node`](Self::node), but it fails if a forked child has none. It is public for the bindings.
    #[doc(hidden)]
    pub fn own_node(&self) -> Result<u64, Error> {
        self.engine.wait_for_own_nodes().map(|()| self.node())
    }
}

impl<S> Builder<S> {
    /// Builds a [`Generator`]. With a lease, it blocks until the store has answered.
    ///
    /// # Errors
    ///
    /// If a setting is missing or does not fit the layout, the clock is outside the layout's years,
    /// or the lease cannot be had.
    pub fn build(self) -> Result<Generator<S>, Error> {
        self.settings.engine(false).map(Generator::on)
    }

    /// [`build`](Self::build) on a thread of its own, so that it never blocks the executor.
    ///
    /// It is safe to cancel: the thread goes on to its end, and gives back a lease that it got.
    ///
    /// ```
    /// use rimeid::{Generator, Lease, store::Memory};
    ///
    /// # tokio::runtime::Runtime::new().unwrap().block_on(async {
    /// let ids = Generator::builder().lease(Lease::new(Memory::new())).build_async().await?;
    /// let id = ids.next_id_async().await?;
    /// ids.close_async().await?;
    /// # Ok::<(), rimeid::Error>(()) }).unwrap();
    /// ```
    ///
    /// # Errors
    ///
    /// As [`build`](Self::build).
    #[cfg(feature = "tokio")]
    pub async fn build_async(self) -> Result<Generator<S>, Error> {
        let settings = self.settings;
        crate::process::off_executor::run(|| settings.engine(false)).await.map(Generator::on)
    }
}
