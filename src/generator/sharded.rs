//! The generator with a word for each core.

use std::fmt;
use std::marker::PhantomData;

use super::{Block, Builder};
use crate::engine::Engine;
use crate::engine::word::Want;
use crate::error::Error;
use crate::report::health::{Health, Stats};
use crate::value::id::Id;
use crate::value::layout::Layout;
use crate::value::scheme::{Scheme, Standard, assert_same_layout};

/// A generator with a shard for each core, so that threads share no cache line.
///
/// Its IDs are **ordered by tick only**: within a tick, a later call may get a lower ID, even on
/// one thread. In all else it is a [`Generator`](crate::Generator).
///
/// Shards either divide one node id's sequence, or have a node id each, which multiplies the IDs a
/// tick. A caller whose shard is used up takes from another before it waits, so one thread alone
/// can reach the whole capacity.
///
/// ```
/// use rimeid::{Generator, Sharded};
///
/// let within_one_node = Sharded::new(20)?;
/// assert_eq!(within_one_node.next_id()?.node(), 20);
///
/// let four_times_the_ids = Generator::builder().nodes(24..28).build_sharded()?;
/// assert!((24..28).contains(&four_times_the_ids.next_id()?.node()));
/// # Ok::<(), rimeid::Error>(())
/// ```
#[repr(transparent)]
pub struct Sharded<S = Standard> {
    pub(crate) engine: Engine,
    scheme: PhantomData<fn() -> S>,
}

impl Sharded {
    /// A generator with the default layout and policies, whose shards divide `node`'s sequence. For
    /// anything else see [`Builder::build_sharded`].
    ///
    /// # Errors
    ///
    /// As [`Generator::new`](crate::Generator::new), and if a generator with another number of
    /// shards is using `node` in this process.
    pub fn new(node: u64) -> Result<Self, Error> {
        Builder::default().node(node).build_sharded()
    }
}

impl<S> Sharded<S> {
    pub(crate) fn on(engine: Engine) -> Self {
        Self { engine, scheme: PhantomData }
    }

    /// As [`Generator::next_id`](crate::Generator::next_id).
    ///
    /// # Errors
    ///
    /// The same as there.
    #[inline(always)]
    pub fn next_id(&self) -> Result<Id<S>, Error> {
        match self.engine.next_of_many(Want::ONE) {
            Some(run) => Ok(Id::trusted(run.first)),
            None => Ok(Id::trusted(self.engine.wait(Want::ONE)?.first)),
        }
    }

    /// As [`Generator::try_next_id`](crate::Generator::try_next_id).
    ///
    /// # Errors
    ///
    /// The same as there.
    #[inline(always)]
    pub fn try_next_id(&self) -> Result<Id<S>, Error> {
        match self.engine.next_of_many(Want::ONE) {
            Some(run) => Ok(Id::trusted(run.first)),
            None => Ok(Id::trusted(self.engine.try_everywhere(Want::ONE)?.first)),
        }
    }

    /// As [`Generator::next_id_async`](crate::Generator::next_id_async).
    ///
    /// # Errors
    ///
    /// The same as there.
    #[cfg(feature = "tokio")]
    pub async fn next_id_async(&self) -> Result<Id<S>, Error> {
        match self.engine.next_of_many(Want::ONE) {
            Some(run) => Ok(Id::trusted(run.first)),
            None => Ok(Id::trusted(self.engine.wait_async(Want::ONE).await?.first)),
        }
    }

    /// As [`Generator::reserve`](crate::Generator::reserve). A block comes from one shard.
    ///
    /// # Errors
    ///
    /// The same as there.
    #[inline]
    pub fn reserve(&self, count: usize) -> Result<Block<S>, Error> {
        Block::reserve(&self.engine, count)
    }

    /// As [`Generator::fill`](crate::Generator::fill).
    ///
    /// # Errors
    ///
    /// The same as there.
    pub fn fill(&self, ids: &mut [Id<S>]) -> Result<(), Error> {
        Block::fill(&self.engine, ids)
    }

    /// Its node ids. With a lease on any free ones, they can change.
    pub fn nodes(&self) -> Vec<u64> {
        self.engine.nodes()
    }

    /// The layout of its IDs.
    pub fn layout(&self) -> &Layout {
        &self.engine.sharding.layout
    }

    /// As [`Generator::stats`](crate::Generator::stats).
    pub fn stats(&self) -> Stats {
        self.engine.stats()
    }

    /// As [`Generator::health`](crate::Generator::health).
    pub fn health(&self) -> Health {
        self.engine.health()
    }

    /// As [`Generator::close`](crate::Generator::close).
    ///
    /// # Errors
    ///
    /// The same as there.
    pub fn close(&self) -> Result<(), Error> {
        self.engine.close()
    }

    /// As [`Generator::close_async`](crate::Generator::close_async).
    ///
    /// # Errors
    ///
    /// The same as there.
    #[cfg(feature = "tokio")]
    pub async fn close_async(&self) -> Result<(), Error> {
        crate::process::off_executor::run(self.engine.shut()?).await
    }
}

impl<S: Scheme> Sharded<S> {
    /// As [`Generator::for_scheme`](crate::Generator::for_scheme).
    #[inline(always)]
    pub fn for_scheme<T: Scheme>(&self) -> &Sharded<T> {
        const { assert_same_layout::<S, T>() };
        // SAFETY: both types are `repr(transparent)` around an `Engine`.
        unsafe { &*std::ptr::from_ref(self).cast() }
    }
}

impl<S> Builder<S> {
    /// Builds a [`Sharded`].
    ///
    /// ```
    /// let ids = rimeid::Generator::builder().nodes([4, 5]).build_sharded()?; // 8,192 IDs a millisecond
    /// assert!([4, 5].contains(&ids.next_id()?.node()));
    /// # Ok::<(), rimeid::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As [`build`](Self::build).
    pub fn build_sharded(self) -> Result<Sharded<S>, Error> {
        self.settings.engine(true).map(Sharded::on)
    }

    /// As [`build_async`](Self::build_async), for a [`Sharded`].
    ///
    /// # Errors
    ///
    /// As [`build`](Self::build).
    #[cfg(feature = "tokio")]
    pub async fn build_sharded_async(self) -> Result<Sharded<S>, Error> {
        let settings = self.settings;
        crate::process::off_executor::run(|| settings.engine(true)).await.map(Sharded::on)
    }
}

impl<S> fmt::Debug for Sharded<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.engine.describe("Sharded", f)
    }
}

// As for `Generator`.
impl<S> std::panic::UnwindSafe for Sharded<S> {}
impl<S> std::panic::RefUnwindSafe for Sharded<S> {}
