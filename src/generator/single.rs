//! The generator with one word.

use std::fmt;
use std::marker::PhantomData;

use super::{Block, Builder, Local};
use crate::engine::Engine;
use crate::engine::word::Want;
use crate::error::Error;
use crate::report::health::{Health, Stats};
use crate::value::id::Id;
use crate::value::layout::Layout;
use crate::value::scheme::{Scheme, Standard, assert_same_layout};

/// A lock-free Snowflake generator, to share among threads by reference or in an `Arc`.
///
/// Its IDs rise strictly, in the order the calls took effect. Only two things give that up: a change
/// of node id (a spare, or a new lease after one was lost), and a layout with the sequence above
/// the time. IDs of different nodes sort by time only as well as their clocks agree, and not at all
/// where the node is above the time.
///
/// Generators of one layout and node id in one process share their state, so they never repeat
/// each other. For the same across restarts and machines, give it a [`Lease`](crate::Lease).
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
    /// A generator with the default layout and policies. It does no I/O and starts no thread.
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
    /// If `node` is above 1023, or the clock is outside the layout's years.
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

impl<S> Generator<S> {
    pub(crate) fn on(engine: Engine) -> Self {
        Self { engine, scheme: PhantomData }
    }

    /// Issues an ID, waiting within the bounds of the [`Exhaustion`](crate::Exhaustion) and
    /// [`Rollback`](crate::Rollback) policies.
    ///
    /// ```
    /// let ids = rimeid::Generator::new(7)?;
    /// let [a, b] = std::thread::scope(|scope| {
    ///     [(); 2].map(|()| scope.spawn(|| ids.next_id())).map(|thread| thread.join().unwrap())
    /// });
    /// assert_ne!(a?, b?);
    /// # Ok::<(), rimeid::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If a policy says to fail or its wait runs out, the lease or the time field has ended, the
    /// generator is closed, or this is a forked child.
    #[inline(always)]
    pub fn next_id(&self) -> Result<Id<S>, Error> {
        match self.engine.next(Want::ONE) {
            Some(run) => Ok(Id::trusted(run.first)),
            None => Ok(Id::trusted(self.engine.wait(Want::ONE)?.first)),
        }
    }

    /// Issues an ID without waiting. It takes no lock, allocates nothing and does no I/O, so a
    /// signal handler may call it.
    ///
    /// ```
    /// use std::time::Duration;
    /// use rimeid::{Generator, ManualClock};
    ///
    /// let clock = ManualClock::from_unix_ms(1_800_000_000_000);
    /// let ids = Generator::builder().node(7).clock(&clock).build()?;
    /// for _ in 0..4096 {
    ///     ids.try_next_id()?;
    /// }
    /// let full = ids.try_next_id().unwrap_err();
    /// assert_eq!(full.retry_after(), Some(Duration::from_millis(1)));
    /// # Ok::<(), rimeid::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As [`next_id`](Self::next_id), and wherever that would wait. If the wait is for the clock,
    /// [`Error::retry_after`] says how long.
    #[inline(always)]
    pub fn try_next_id(&self) -> Result<Id<S>, Error> {
        match self.engine.next(Want::ONE) {
            Some(run) => Ok(Id::trusted(run.first)),
            None => Ok(Id::trusted(self.engine.try_everywhere(Want::ONE)?.first)),
        }
    }

    /// [`next_id`](Self::next_id), waiting on tokio's timer. It never blocks the executor, and a
    /// cancelled call issues nothing.
    ///
    /// ```
    /// async fn new_order(ids: &rimeid::Generator) -> Result<String, rimeid::Error> {
    ///     Ok(format!("/orders/{}", ids.next_id_async().await?))
    /// }
    /// # let ids = rimeid::Generator::new(7).unwrap();
    /// # tokio::runtime::Runtime::new().unwrap().block_on(new_order(&ids)).unwrap();
    /// # Ok::<(), rimeid::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As [`next_id`](Self::next_id).
    ///
    /// # Panics
    ///
    /// If it has to wait outside a tokio runtime that has its timer enabled.
    #[cfg(feature = "tokio")]
    pub async fn next_id_async(&self) -> Result<Id<S>, Error> {
        match self.engine.next(Want::ONE) {
            Some(run) => Ok(Id::trusted(run.first)),
            None => Ok(Id::trusted(self.engine.wait_async(Want::ONE).await?.first)),
        }
    }

    /// Takes exactly `count` IDs of one tick, with one CAS and no allocation. If the present tick
    /// has fewer left, the block comes from the next.
    ///
    /// ```
    /// let ids = rimeid::Generator::new(7)?;
    /// let rows: Vec<_> = ids.reserve(3)?.zip(["tea", "milk", "bread"]).collect();
    /// assert_eq!(rows[0].0.unix_ms(), rows[2].0.unix_ms());
    /// # Ok::<(), rimeid::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As [`next_id`](Self::next_id), and if a tick holds fewer IDs.
    #[inline]
    pub fn reserve(&self, count: usize) -> Result<Block<S>, Error> {
        Block::reserve(&self.engine, count)
    }

    /// Fills `ids`, of any length, with one CAS for each tick it draws on.
    ///
    /// ```
    /// let mut keys = vec![rimeid::Id::from_u64(0)?; 10_000];
    /// rimeid::Generator::new(7)?.fill(&mut keys)?;
    /// assert!(keys.is_sorted());
    /// # Ok::<(), rimeid::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As [`next_id`](Self::next_id), whose bounds apply to each tick. Nothing is issued then: what
    /// had been written is set to zero.
    pub fn fill(&self, ids: &mut [Id<S>]) -> Result<(), Error> {
        Block::fill(&self.engine, ids)
    }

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

    /// Its node id. With a lease on any free one, that can change.
    pub fn node(&self) -> u64 {
        self.engine.node()
    }

    /// The layout of its IDs.
    pub fn layout(&self) -> &Layout {
        &self.engine.sharding.layout
    }

    /// Its counters, for monitoring. Keeping them costs the hot path nothing.
    ///
    /// ```
    /// use std::time::Duration;
    /// use rimeid::{Generator, ManualClock};
    ///
    /// let clock = ManualClock::from_unix_ms(1_800_000_000_000);
    /// let ids = Generator::builder().node(7).clock(&clock).build()?;
    /// ids.next_id()?;
    /// clock.rewind(Duration::from_millis(5));
    /// ids.next_id()?; // waits the step out
    /// assert_eq!(ids.stats().rollbacks, 1);
    /// # Ok::<(), rimeid::Error>(())
    /// ```
    pub fn stats(&self) -> Stats {
        self.engine.stats()
    }

    /// Whether it can go on issuing IDs. It spends one ID to find out, and does no I/O.
    ///
    /// ```
    /// let ids = rimeid::Generator::new(7)?;
    /// let status = if ids.health().is_ready() { 200 } else { 503 };
    /// assert_eq!(status, 200);
    /// # Ok::<(), rimeid::Error>(())
    /// ```
    pub fn health(&self) -> Health {
        self.engine.health()
    }

    /// Makes every later call fail, ends any that are waiting, and gives the rest of a lease back
    /// to the store, so that the next holder can start at once. Dropping does the same; a `static`
    /// is never dropped, so close it at shutdown. With a lease, both block on the store.
    ///
    /// ```
    /// let ids = rimeid::Generator::new(7)?;
    /// ids.close()?;
    /// assert_eq!(ids.next_id(), Err(rimeid::Error::Closed));
    /// # Ok::<(), rimeid::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the store could not be told. The generator is closed all the same, and the lease runs out
    /// by itself. In a forked child it fails and releases nothing.
    pub fn close(&self) -> Result<(), Error> {
        self.engine.close()
    }

    /// [`close`](Self::close) on a thread of its own, so that it never blocks the executor.
    ///
    /// Once the future has been polled, the generator is closed and the lease is given back even if
    /// the future is dropped. Dropping the generator afterwards does not block.
    ///
    /// # Errors
    ///
    /// As [`close`](Self::close).
    #[cfg(feature = "tokio")]
    pub async fn close_async(&self) -> Result<(), Error> {
        crate::process::off_executor::run(self.engine.shut()?).await
    }
}

impl<S: Scheme> Generator<S> {
    /// This generator as one of another scheme with the same layout. So one node id, one lease and one
    /// thread serve every type of ID, and the types stay apart. It costs nothing.
    ///
    /// ```
    /// use rimeid::{Generator, Id, Layout};
    ///
    /// rimeid::scheme!(Orders = Layout::DEFAULT);
    /// rimeid::scheme!(Users = Layout::DEFAULT);
    ///
    /// let ids = Generator::new(7)?;
    /// let order: Id<Orders> = ids.for_scheme().next_id()?;
    /// let user: Id<Users> = ids.for_scheme().next_id()?;
    /// assert!(order.to_u64() < user.to_u64());
    /// # Ok::<(), rimeid::Error>(())
    /// ```
    ///
    /// A scheme of another layout does not compile:
    ///
    /// ```compile_fail,E0080
    /// rimeid::Generator::new(7).unwrap().for_scheme::<rimeid::scheme::Twitter>();
    /// ```
    #[inline(always)]
    pub fn for_scheme<T: Scheme>(&self) -> &Generator<T> {
        const { assert_same_layout::<S, T>() };
        // SAFETY: both types are `repr(transparent)` around an `Engine`.
        unsafe { &*std::ptr::from_ref(self).cast() }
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

impl<S> fmt::Debug for Generator<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.engine.describe("Generator", f)
    }
}

// A panic in a user's clock leaves every word and limit whole.
impl<S> std::panic::UnwindSafe for Generator<S> {}
impl<S> std::panic::RefUnwindSafe for Generator<S> {}
