//! Checking a generator's settings, and building its engine from them.

use super::configured::Configured;
use super::node_id::NodeSettings;
use super::node_source::{NodeRequest, NodeSource};
use crate::engine::clock::{Clock, Source, Wall};
use crate::engine::policy::{Exhaustion, Policy, Rollback};
use crate::engine::word::Sequence;
use crate::engine::{Engine, Sharding, Sharing, Table};
use crate::error::Error;
use crate::report::Reporter;
use crate::value::layout::Layout;

/// The most node ids, spares or sequence shards that one generator takes.
pub(super) const MAX_SHARDS: usize = 4096;

pub(crate) struct Settings {
    pub(super) layout: Layout,
    pub(super) nodes: NodeSettings,
    pub(super) spares: Vec<u64>,
    pub(super) sequence_shards: Option<usize>,
    pub(super) clock: Clock,
    pub(super) exhaustion: Option<Exhaustion>,
    pub(super) rollback: Rollback,
    pub(super) spread: bool,
    pub(super) above: Option<u64>,
    pub(super) name: Option<String>,
    pub(crate) source: Option<Box<dyn NodeSource>>,
    pub(crate) configured: Configured,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            layout: Layout::DEFAULT,
            nodes: NodeSettings::default(),
            spares: Vec::new(),
            sequence_shards: None,
            clock: Clock::default(),
            exhaustion: None,
            rollback: Rollback::default(),
            spread: false,
            above: None,
            name: None,
            source: None,
            configured: Configured::default(),
        }
    }
}

impl Settings {
    pub(super) fn engine(mut self, sharded: bool) -> Result<Engine, Error> {
        let layout = self.layout;
        self.configured.apply(&layout, &mut self.source)?;
        let (nodes, spares) = self.node_ids()?;
        let shard_bits = self.shard_bits(sharded, nodes.len())?;
        if self.spread && layout.sequence_field().shift() > 0 {
            let problem =
                "this layout's lowest bits are not its sequence, so they cannot be spread";
            return Err(Error::setting("spread", problem));
        }
        let scatter = self.spread.then_some(Sequence::spread as _);
        let policy = Policy::new(&layout, self.exhaustion, self.rollback);

        let clocks = Source::start(&self.clock, &layout)?;
        let sharing = match clocks.wall {
            Wall::System => Sharing::Machine,
            Wall::Custom(_) => Sharing::Process,
            Wall::Manual(_) => Sharing::Alone,
        };
        let sharding = Sharding { layout, bits: shard_bits, sharing, pace: clocks.pace, scatter };
        let now = clocks.wall.now();
        match layout.ticks_begun(now) {
            0 => return Err(Error::EpochInFuture { ahead: layout.until_next_tick(now) }),
            begun if begun > sharding.tick_limit() => return Err(sharding.time_used_up()),
            _ => {}
        }
        if let Some(highest) = self.above {
            super::above::wait_past(highest, &layout, &clocks.wall)?;
        }

        let name = self.name.or_else(|| Some(self.source.as_ref()?.name(&layout)));
        let (reporter, count) = (Reporter::new(name.as_deref()), nodes.len());
        let (table, renewal) = match self.source {
            Some(source) => {
                let (wall, lead, reporter) = (clocks.wall.clone(), policy.lead, reporter.clone());
                let request = NodeRequest { sharding, wall, lead, nodes, spares, reporter };
                let (table, renewal) =
                    source.start(request).map_err(|error| self.configured.blame(error))?;
                (table, Some(renewal))
            }
            None => {
                let ids = nodes.into_iter().chain(spares).flatten();
                let nodes = ids.map(|id| sharding.unleased_node(id));
                (Table::new(nodes.collect::<Result<_, _>>()?), None)
            }
        };
        Engine::new(sharding, clocks, policy, table, count, renewal)?.with_sampler(reporter)
    }

    /// The node ids in ordinary use and the spares; `None` is for the lease to pick.
    #[expect(clippy::type_complexity)]
    fn node_ids(&self) -> Result<(Vec<Option<u64>>, Vec<Option<u64>>), Error> {
        let given = self.nodes.resolve(&self.layout)?;
        let (picked, picked_spares) = self.source.as_ref().map_or((0, 0), |source| source.counts());
        if given.len().max(self.spares.len()).max(picked).max(picked_spares) > MAX_SHARDS {
            return Err(Error::setting(
                "nodes",
                format!("at most {MAX_SHARDS} node ids are allowed"),
            ));
        }
        let mut all = [&*given, &self.spares].concat();
        all.sort_unstable();
        if let Some(pair) = all.windows(2).find(|pair| pair[0] == pair[1]) {
            return Err(Error::setting("nodes", format!("node id {} is given twice", pair[0])));
        }
        self.layout.encode(0, all.last().copied().unwrap_or(0), 0)?;

        let mut nodes: Vec<_> = given.into_iter().map(Some).collect();
        nodes.resize(nodes.len().max(picked), None);
        let mut spares: Vec<_> = self.spares.iter().copied().map(Some).collect();
        spares.resize(spares.len() + picked_spares, None);
        if nodes.is_empty() {
            return Err(Error::NoNode);
        }
        if spares.is_empty() == (self.rollback == Rollback::Spare) {
            let problem = "`Rollback::Spare` and spare node ids go together; give both or neither";
            return Err(Error::setting("on_rollback", problem));
        }
        Ok((nodes, spares))
    }

    fn shard_bits(&self, sharded: bool, nodes: usize) -> Result<u32, Error> {
        let most = self.layout.sequence_field().bits().min(MAX_SHARDS.ilog2());
        match self.sequence_shards {
            shards if !sharded && (nodes > 1 || shards.is_some()) => {
                Err(Error::setting("build", "several node ids or shards need `build_sharded`"))
            }
            Some(shards) if shards.is_power_of_two() && shards.ilog2() <= most => {
                Ok(shards.ilog2())
            }
            Some(shards) => {
                let problem = format!("{shards} is not a power of two from 1 to {}", 1 << most);
                Err(Error::setting("sequence_shards", problem))
            }
            None if sharded && nodes == 1 => {
                let cores = std::thread::available_parallelism().map_or(1, usize::from);
                Ok(cores.next_power_of_two().ilog2().min(most.saturating_sub(4)))
            }
            None => Ok(0),
        }
    }
}
