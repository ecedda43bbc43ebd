//! The core under every kind of generator.
//!
//! [`Engine::next`] leads through the generator's [`view`] into the three files of the hot path:
//!
//! - [`shard`] has the path itself, and the **limit** that a lease, `close` and `fork` set on it.
//! - [`clock`]'s `timer.rs` finds the **tick**, from a counter and an **anchor**.
//! - [`word`] has the CAS loop, and the argument that the **word** hands out no **slot** twice.
//!
//! [`slow`] takes over when that gives no ID, and asks [`decide`] what the policies allow. The other
//! files set shards up and keep them.

pub(crate) mod clock;
pub(crate) mod coarse;
#[cfg(test)]
#[path = "../tests/copies.rs"]
mod copies;
mod counters;
mod decide;
pub(crate) mod hint;
mod monitor;
mod node;
pub(crate) mod policy;
mod registry;
mod renewal;
pub(crate) mod shard;
mod sharding;
mod slow;
mod table;
mod view;
pub(crate) mod word;

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

pub(crate) use node::Node;
#[cfg(test)]
pub(crate) use registry::Words;
pub(crate) use renewal::Renewal;
pub(crate) use sharding::{Sharding, Sharing};
pub(crate) use table::Table;

use self::clock::Source;
use self::coarse::Coarse;
use self::counters::Counters;
use self::decide::Rules;
use self::policy::Policy;
use self::shard::{Run, Shard};
use self::view::View;
use self::word::Want;
use crate::error::Error;
use crate::os;
use crate::process::fork::Origin;
use crate::process::splitmix::mix;
use crate::report::Sampler;
use crate::sync::{AtomicBool, AtomicU64, thread_local};

thread_local! {
    /// The index of the shard that last served this thread. Any shard is a correct one.
    static LAST_SHARD: Cell<usize> = const { Cell::new(usize::MAX) };
}

/// What a call needs to find its shard comes first, on one cache line.
#[repr(C, align(64))]
pub(crate) struct Engine {
    view: View,
    /// The table's shards in ordinary use. Those after them are spares.
    shards: usize,
    /// One past the newest tick that the slow path or a sharded call has used. Relaxed throughout: a
    /// call that happens after another sees what that one wrote to this atomic.
    newest: AtomicU64,
    pub(crate) source: Source,
    pub(crate) sharding: Sharding,
    rules: Rules,
    /// See [`decide::step`]. Relaxed throughout: a stale value allows one step early, within `max_gap`.
    last_step: AtomicU64,
    /// Relaxed throughout: the limits that are lowered next publish it.
    closed: Arc<AtomicBool>,
    counters: Arc<Counters>,
    coarse: Option<Coarse>,
    renewal: Option<Arc<dyn Renewal>>,
    sampler: Option<Sampler>,
    origin: Origin,
}

impl Engine {
    /// IDs from the only shard, or `None` if the call needs the slow path.
    #[inline(always)]
    pub(crate) fn next(&self, want: Want) -> Option<Run> {
        self.view.first().next(&self.source, want)
    }

    /// As [`next`](Self::next), from the shard that last served this thread. A call notes its tick
    /// before it returns and uses none below those noted, so no later call gets an earlier tick.
    #[inline(always)]
    pub(crate) fn next_of_many(&self, want: Want) -> Option<Run> {
        let index = LAST_SHARD.with(Cell::get);
        let shard = (index < self.shards).then(|| self.shard(index))?;
        // While `newest` is 0 this wraps, so that the first call goes on to the slow path.
        let (tick, last) = (shard.tick(&self.source), self.newest.load(Relaxed).wrapping_sub(1));
        let run = (tick >= last).then(|| shard.take(tick, want))??;
        if tick > last {
            self.newest.fetch_max(tick + 1, Relaxed);
        }
        let moves_on = tick > last && self.sharding.scatter.is_some();
        // Only a busy shard is worth the cost of asking whether the thread has changed cores.
        if moves_on || run.number % 256 + run.len >= 256 {
            self.follow_the_core();
        }
        Some(run)
    }

    #[cold]
    pub(crate) fn follow_the_core(&self) {
        LAST_SHARD.with(|last| last.set(self.home() % self.shards));
    }

    /// A shard's number is in an ID's lowest bits. So to spread those, cores change shards each tick.
    fn home(&self) -> usize {
        let turn = self.sharding.scatter.map_or(0, |_| mix(!self.newest.load(Relaxed)) as u16);
        os::current_core() + usize::from(turn)
    }

    /// Several IDs at once, waiting where the policies allow.
    #[inline]
    pub(crate) fn take(&self, want: Want) -> Result<Run, Error> {
        let run = if self.shards == 1 { self.next(want) } else { self.next_of_many(want) };
        run.map_or_else(|| self.wait(want), Ok)
    }

    /// The shard that [`next`](Self::next) uses.
    #[inline(always)]
    pub(crate) fn first_shard(&self) -> &Shard {
        self.view.first()
    }

    #[inline(always)]
    pub(crate) fn shard(&self, index: usize) -> &Shard {
        self.view.table.shard(index)
    }

    /// The slots of one shard in one tick.
    #[inline(always)]
    pub(crate) fn capacity(&self) -> u64 {
        self.rules.sequence.capacity
    }
}

impl Engine {
    /// The table's first `nodes` are in ordinary use, and the rest are spares.
    pub(crate) fn new(
        sharding: Sharding,
        source: Source,
        policy: Policy,
        table: Table,
        nodes: usize,
        renewal: Option<Arc<dyn Renewal>>,
    ) -> Result<Self, Error> {
        let (timescale, sequence) = (sharding.layout.timescale(), sharding.sequence());
        let mut engine = Self {
            view: View::new(table),
            shards: nodes * sharding.shards_per_node(),
            newest: AtomicU64::new(0),
            source,
            sharding,
            rules: Rules { policy, timescale, sequence },
            last_step: AtomicU64::new(0),
            closed: Arc::default(),
            counters: Arc::default(),
            coarse: None,
            renewal,
            sampler: None,
            origin: Origin::here()?,
        };
        if engine.source.is_coarse() {
            engine.coarse = Some(Coarse::start(&engine)?);
        }
        Ok(engine)
    }

    /// Shuts callers out. The job that it returns gives back what is left of a lease, and blocks.
    pub(crate) fn shut(&self) -> impl FnOnce() -> Result<(), Error> + use<> {
        let was_closed = self.closed.swap(true, Relaxed);
        for node in self.view.table.nodes() {
            // A fork in the middle of an earlier call may have copied its lock while that was held.
            // A node of this process must take the lock, to note the ticks that its release keeps.
            if was_closed && !node.origin.is_here() {
                node.shards.iter().for_each(|shard| _ = shard.shut());
            } else {
                node.shut();
            }
        }
        self.sampler.iter().for_each(Sampler::stop);
        let renewal = self.renewal.clone();
        move || renewal.map_or(Ok(()), |renewal| renewal.close())
    }

    pub(crate) fn close(&self) -> Result<(), Error> {
        self.shut()()
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        // Whoever closed it sees to the lease. One that cannot be given back runs out by itself.
        if !self.closed.load(Relaxed) {
            let _ = self.close();
        }
    }
}
