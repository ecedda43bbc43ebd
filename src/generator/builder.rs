//! Collecting a generator's settings.

use std::fmt;
use std::marker::PhantomData;

use super::node_id::Number;
use super::settings::{MAX_SHARDS, Settings};
use crate::engine::clock::Clock;
use crate::engine::policy::{Exhaustion, Rollback};
use crate::value::layout::Layout;
use crate::value::scheme::{Dynamic, Scheme, Standard};

/// Sets up a [`Generator`](crate::Generator) or a [`Sharded`](crate::Sharded). It needs a node id,
/// a [`lease`](Self::lease), or both.
///
/// ```
/// use std::time::Duration;
/// use rimeid::{Generator, Rollback, scheme::Twitter};
///
/// let ids = Generator::builder()
///     .scheme::<Twitter>()
///     .node_parts([("datacenter", 1), ("worker", 9)])
///     .on_rollback(Rollback::CarryOn { max_gap: Duration::from_secs(60) })
///     .build()?;
/// assert_eq!(ids.next_id()?.field("worker"), Some(9));
/// # Ok::<(), rimeid::Error>(())
/// ```
#[must_use]
pub struct Builder<S = Standard> {
    pub(crate) settings: Settings,
    scheme: PhantomData<fn() -> S>,
}

impl Default for Builder {
    fn default() -> Self {
        Self { settings: Settings::default(), scheme: PhantomData }
    }
}

impl<S> Builder<S> {
    /// Uses a layout fixed at compile time.
    ///
    /// ```
    /// use rimeid::{Generator, Id, scheme::Twitter};
    ///
    /// let id: Id<Twitter> = Generator::builder().scheme::<Twitter>().node(7).build()?.next_id()?;
    /// # Ok::<(), rimeid::Error>(())
    /// ```
    pub fn scheme<T: Scheme>(self) -> Builder<T> {
        Builder { settings: Settings { layout: T::LAYOUT, ..self.settings }, scheme: PhantomData }
    }

    /// Uses a layout known only at run time.
    ///
    /// ```
    /// let layout: rimeid::Layout = "time:41,node:6,sequence:16,epoch=1751760000000".parse()?;
    /// let id = rimeid::Generator::builder().layout(layout).node(7).build()?.next_id()?;
    /// assert_eq!(layout.decode(id.to_u64())?.node, 7);
    /// # Ok::<(), rimeid::Error>(())
    /// ```
    pub fn layout(self, layout: Layout) -> Builder<Dynamic> {
        Builder { settings: Settings { layout, ..self.settings }, scheme: PhantomData }
    }

    /// Sets the node id. No other machine or user may use it at the same time, unless both have a lease.
    pub fn node(self, node: u64) -> Self {
        self.nodes([node])
    }

    /// Sets the layout's named node fields. Any that it leaves out are filled by the number from
    /// [`node`](Self::node), [`node_from_env`](Self::node_from_env) or
    /// [`node_from_pod_name`](Self::node_from_pod_name), of which only one may be used.
    ///
    /// ```
    /// let ids = rimeid::Generator::builder().node_parts([("datacenter", 2)]).node(7).build()?;
    /// assert_eq!(ids.node(), 2 * 32 + 7);
    /// # Ok::<(), rimeid::Error>(())
    /// ```
    pub fn node_parts<'a>(mut self, parts: impl IntoIterator<Item = (&'a str, u64)>) -> Self {
        let parts = parts.into_iter().take(MAX_SHARDS).map(|(name, value)| (name.into(), value));
        self.settings.nodes.add_parts(parts.collect());
        self
    }

    /// Reads the node id from an environment variable that holds a number.
    ///
    /// ```
    /// let built = rimeid::Generator::builder().node_from_env("ORDERS_NODE").build();
    /// assert!(built.unwrap_err().to_string().contains("ORDERS_NODE")); // it is not set
    /// ```
    pub fn node_from_env(mut self, variable: &str) -> Self {
        self.settings.nodes.add_number(Number::Variable(variable.into()));
        self
    }

    /// Reads the node id from an environment variable that holds the name of a StatefulSet's pod,
    /// usually `HOSTNAME`: `orders-7` is node 7. A Deployment's pods have no such number, and a
    /// name made from an address, such as `ip-10-0-3-17`, is refused.
    pub fn node_from_pod_name(mut self, variable: &str) -> Self {
        self.settings.nodes.add_number(Number::PodName(variable.into()));
        self
    }

    /// Sets several node ids, for [`build_sharded`](Self::build_sharded): a shard each.
    pub fn nodes(mut self, nodes: impl IntoIterator<Item = u64>) -> Self {
        let nodes: Vec<_> = nodes.into_iter().take(MAX_SHARDS + 1).collect();
        self.settings.configured.see_nodes(&nodes);
        self.settings.nodes.add_number(Number::Literal(nodes));
        self
    }

    /// Sets the node ids that [`Rollback::Spare`] switches to, in order. They must be this
    /// machine's alone, like its own.
    pub fn spare_nodes(mut self, nodes: impl IntoIterator<Item = u64>) -> Self {
        self.settings.spares = nodes.into_iter().take(MAX_SHARDS + 1).collect();
        self
    }

    /// Sets how many shards [`build_sharded`](Self::build_sharded) cuts each node id's sequence
    /// into: a power of two. By default one node id gets a shard for each core, as far as each
    /// keeps 16 IDs a tick, and several node ids are not cut.
    pub fn sequence_shards(mut self, shards: usize) -> Self {
        self.settings.sequence_shards = Some(shards);
        self
    }

    /// Sets the clock: a [`Clock`] or a [`ManualClock`](crate::ManualClock).
    pub fn clock(mut self, clock: impl Into<Clock>) -> Self {
        self.settings.clock = clock.into();
        self
    }

    /// Sets what a call does when the tick's sequence is used up.
    ///
    /// ```
    /// use std::time::Duration;
    /// use rimeid::{Exhaustion, Generator, ManualClock};
    ///
    /// let clock = ManualClock::from_unix_ms(1_800_000_000_000);
    /// let borrow = Exhaustion::Borrow { max_lead: Duration::from_millis(10) };
    /// let ids = Generator::builder().node(7).clock(&clock).on_exhaustion(borrow).build()?;
    /// let whole_tick = ids.reserve(4096)?;
    /// assert_eq!(ids.try_next_id()?.unix_ms(), 1_800_000_000_001);
    /// # Ok::<(), rimeid::Error>(())
    /// ```
    pub fn on_exhaustion(mut self, policy: Exhaustion) -> Self {
        self.settings.exhaustion = Some(policy);
        self
    }

    /// Sets what a call does when the clock has gone back.
    ///
    /// ```
    /// use std::time::Duration;
    /// use rimeid::{Generator, ManualClock, Rollback};
    ///
    /// let clock = ManualClock::from_unix_ms(1_800_000_000_000);
    /// let carry_on = Rollback::CarryOn { max_gap: Duration::from_secs(60) };
    /// let ids = Generator::builder().node(7).clock(&clock).on_rollback(carry_on).build()?;
    /// let before = ids.next_id()?;
    /// clock.rewind(Duration::from_secs(30));
    /// assert!(before < ids.try_next_id()?);
    /// # Ok::<(), rimeid::Error>(())
    /// ```
    pub fn on_rollback(mut self, policy: Rollback) -> Self {
        self.settings.rollback = policy;
        self
    }

    /// Starts each quiet tick at a scattered sequence number, for data sharded by `id % N`.
    ///
    /// Without it, low traffic gives nearly every ID the sequence number 0. With it, buckets are
    /// even for any `N` up to a quarter of a tick's IDs (of one shard's, in a `Sharded`). Order
    /// holds, and a tick that follows a busy one starts at 0, so only the first tick of a burst
    /// loses any capacity. While a lease is in an upper [lane](crate::guide::stores#lanes), they are
    /// even up to a thirty-second.
    pub fn spread(mut self, spread: bool) -> Self {
        self.settings.spread = spread;
        self
    }

    /// Has `build` fail unless new IDs will sort above `highest`, the highest ID that exists already.
    /// This catches a wrong layout or epoch in a move from another generator; see [the guide](crate::guide::moving).
    ///
    /// If that ID's tick ends within 2 s, `build` waits for it. Of several calls, the highest counts.
    ///
    /// ```
    /// use rimeid::{Generator, scheme::Twitter};
    ///
    /// let after_a_tweet = || Generator::builder().node(7).above(1_541_815_603_606_036_480);
    /// assert!(after_a_tweet().scheme::<Twitter>().build().is_ok());
    /// assert!(after_a_tweet().build().is_err());
    /// ```
    pub fn above(mut self, highest: u64) -> Self {
        self.settings.above = self.settings.above.max(Some(highest));
        self
    }

    /// Sets the `generator` label of its metrics and events; see [the guide](crate::guide::monitoring).
    ///
    /// A generator with a lease reports in any case, by default under the lease's namespace. One
    /// without reports only if it is given a name, since that takes a background thread.
    #[cfg(any(feature = "metrics", feature = "tracing"))]
    pub fn report_as(mut self, name: &str) -> Self {
        self.settings.name = Some(name.into());
        self
    }
}

impl<S> fmt::Debug for Builder<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Settings { layout, clock, .. } = &self.settings;
        f.debug_struct("Builder")
            .field("layout", layout)
            .field("clock", clock)
            .finish_non_exhaustive()
    }
}
