//! The generator with a word for each core.

use std::fmt;
use std::marker::PhantomData;
use std::sync::atomic::Ordering::Relaxed;

use super::calls::{SlowPath, Taken};
use super::{Block, Builder};
use crate::engine::{Engine, Grant, Health, Stats};
use crate::error::Error;
use crate::id::Id;
use crate::layout::Layout;
use crate::os;
use crate::scheme::Standard;
use crate::sequence::Want;
use crate::sync::AtomicUsize;

/// Cores beyond this many share routes.
const ROUTES: usize = 256;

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
pub struct Sharded<S = Standard> {
    engine: Engine,
    /// For each core, the shard that last served it. Relaxed throughout: any shard is a correct one.
    routes: Box<[AtomicUsize; ROUTES]>,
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
        let routes = Box::new(std::array::from_fn(|core| AtomicUsize::new(core % engine.shards)));
        Self { engine, routes, scheme: PhantomData }
    }

    /// Its node ids. With a lease on any free ones, they can change.
    pub fn nodes(&self) -> Vec<u64> {
        let seats = (0..self.engine.shards).step_by(self.engine.frame.shards());
        seats.map(|seat| self.engine.node(seat)).collect()
    }

    #[inline]
    fn quick(&self, want: Want) -> Option<Grant<'_>> {
        self.engine.quick_in_step(self.routes[os::current_core() % ROUTES].load(Relaxed), want)
    }

    /// Starts from the core's own shard, so a route returns home with each new tick.
    #[cold]
    fn slowly(&self, path: SlowPath, want: Want) -> Taken<'_> {
        let core = os::current_core() % ROUTES;
        let grant = path(&self.engine, core, want)?;
        if self.routes[core].load(Relaxed) != grant.seat {
            self.routes[core].store(grant.seat, Relaxed);
        }
        Ok(grant)
    }
}

calls!(Sharded);
