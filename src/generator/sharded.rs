//! The generator with a word for each core.

use std::marker::PhantomData;

use super::Builder;
use super::calls::calls;
use crate::engine::Engine;
use crate::error::Error;
use crate::value::scheme::Standard;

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
    /// shards is using `node` on this machine.
    pub fn new(node: u64) -> Result<Self, Error> {
        Builder::default().node(node).build_sharded()
    }
}

calls!(Sharded, Engine::next_of_many);

impl<S> Sharded<S> {
    /// Its node ids. With a lease on any free ones, they can change.
    pub fn nodes(&self) -> Vec<u64> {
        self.engine.nodes()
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
