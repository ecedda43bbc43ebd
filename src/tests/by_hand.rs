//! Engines from parts that no builder offers: a false counter, a lease without its thread. The loom
//! models use this file too.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use crossbeam_utils::CachePadded;

use crate::engine::clock::{Kind, ManualClock, Source, Wall};
use crate::engine::policy::{Exhaustion, Policy, Rollback};
use crate::engine::word::Word;
use crate::engine::{Engine, Node, Sharding, Sharing, Table, Words};
use crate::error::Error;
use crate::fleet::lease::Lease;
use crate::fleet::lease::host::{Cells, Host};
use crate::fleet::lease::keeper::Keeper;
use crate::fleet::lease::loan::Note;
use crate::fleet::lease::time::Time;
use crate::generator::node_source::NodeRequest;
use crate::process::splitmix::SplitMix;
use crate::sync::AtomicU64;
use crate::value::layout::Layout;

/// What the processes of one machine share. They all cut a node id into as many shards.
#[derive(Default)]
pub(crate) struct SharedMemory {
    words: Mutex<BTreeMap<u64, Arc<[CachePadded<Word>]>>>,
    notes: Mutex<BTreeMap<String, Note>>,
}

impl Cells for [AtomicU64; 2] {
    fn cells(&self) -> &[AtomicU64] {
        self
    }
}

/// One process's view of a machine on which no real clock or chance enters, so that a run replays.
pub(crate) struct Machine {
    pub(crate) wall: ManualClock,
    monotonic: ManualClock,
    /// Its waits move only its own clocks.
    waited: Mutex<Duration>,
    /// Without it every draw is 0, and a lease picks the lowest free node id.
    random: Option<Mutex<SplitMix>>,
    memory: Arc<SharedMemory>,
}

impl Machine {
    /// One that no other process is on.
    pub(crate) fn new(wall: &ManualClock, monotonic: &ManualClock, seed: Option<u64>) -> Arc<Self> {
        Self::sharing(&Arc::default(), wall, monotonic, seed)
    }

    pub(crate) fn sharing(
        memory: &Arc<SharedMemory>,
        wall: &ManualClock,
        monotonic: &ManualClock,
        seed: Option<u64>,
    ) -> Arc<Self> {
        let (random, memory) = (seed.map(|seed| Mutex::new(SplitMix(seed))), Arc::clone(memory));
        Arc::new(Self {
            wall: wall.clone(),
            monotonic: monotonic.clone(),
            waited: Mutex::default(),
            random,
            memory,
        })
    }
}

impl Time for Machine {
    fn wall(&self) -> Duration {
        self.wall.since_unix()
    }

    fn monotonic(&self) -> Duration {
        self.monotonic.since_unix() + *self.waited.lock().unwrap()
    }

    fn wait(&self, time: Duration) {
        self.wall.advance(time);
        *self.waited.lock().unwrap() += time;
    }

    fn back_off(&self, _: Duration) {}

    fn is_shared(&self) -> bool {
        false
    }
}

impl Host for Machine {
    fn random(&self) -> u64 {
        self.random.as_ref().map_or(0, |random| random.lock().unwrap().next())
    }

    fn node(&self, sharding: &Sharding, id: u64) -> Result<Arc<Node>, Error> {
        let fresh = || (0..sharding.shards_per_node()).map(|_| Word::new().into()).collect();
        let shared = Arc::clone(self.memory.words.lock().unwrap().entry(id).or_insert_with(fresh));
        let mut words = Words::among(shared);
        words.nonce = Some(id);
        sharding.node(id, true, words)
    }

    fn note(&self, name: &str, _: &Layout) -> Option<Note> {
        let fresh = || Note(Arc::new([0, 0].map(AtomicU64::new)));
        Some(self.memory.notes.lock().unwrap().entry(name.into()).or_insert_with(fresh).clone())
    }

    fn remove_note(&self, name: &str) {
        self.memory.notes.lock().unwrap().remove(name);
    }

    fn names(&self) -> Vec<String> {
        self.memory.notes.lock().unwrap().keys().cloned().collect()
    }
}

/// How to build an engine that shares its words with no other.
#[derive(Clone, Copy)]
pub(crate) struct Parts {
    pub(crate) layout: Layout,
    pub(crate) shard_bits: u32,
    pub(crate) exhaustion: Option<Exhaustion>,
    pub(crate) rollback: Rollback,
}

impl Parts {
    pub(crate) fn of(layout: Layout) -> Self {
        Self { layout, shard_bits: 0, exhaustion: None, rollback: Rollback::Fail }
    }

    pub(crate) fn sharding(&self) -> Sharding {
        let (layout, pace) = (self.layout, self.source(Wall::System).pace);
        Sharding { layout, bits: self.shard_bits, sharing: Sharing::Alone, pace, scatter: None }
    }

    pub(crate) fn policy(&self) -> Policy {
        Policy::new(&self.layout, self.exhaustion, self.rollback)
    }

    pub(crate) fn source(&self, wall: Wall) -> Source {
        Source::new(wall, Kind::WallAlone, None, &self.layout)
    }

    /// An engine on node id 0.
    pub(crate) fn on(&self, source: Source) -> Engine {
        let sharding = Sharding { pace: source.pace, ..self.sharding() };
        let table = Table::new(vec![sharding.unleased_node(0).unwrap()]);
        Engine::new(sharding, source, self.policy(), table, 1, None).unwrap()
    }

    /// An engine on a manual clock and a false counter, with a way to let time pass on both.
    pub(crate) fn on_counter(
        &self,
        clock: &ManualClock,
        kind: Kind,
    ) -> (Engine, impl Fn(Duration) + use<>) {
        let (clock, (quanta, counter)) = (clock.clone(), quanta::Clock::mock());
        let theirs = (clock.clone(), counter.clone());
        // A counter that stood still during a reading would not be trusted.
        let wall = Wall::Custom(Arc::new(move || (theirs.1.increment(16_u64), theirs.0.now()).1));
        let engine = self.on(Source::new(wall, kind, Some(quanta), &self.layout));
        (engine, move |time| (clock.advance(time), counter.increment(time)).1)
    }

    /// An engine whose lease the caller renews.
    pub(crate) fn leased(
        &self,
        lease: &Lease,
        machine: &Arc<Machine>,
        node: Option<u64>,
    ) -> Result<(Keeper, Engine), Error> {
        let (sharding, policy, wall) =
            (self.sharding(), self.policy(), Wall::Manual(machine.wall.clone()));
        let spares = vec![None; usize::from(self.rollback == Rollback::Spare)];
        let request = NodeRequest {
            sharding,
            wall: wall.clone(),
            lead: policy.lead,
            nodes: vec![node],
            spares,
            reporter: Default::default(),
        };
        let keeper = Keeper::start(lease, &request, machine.clone(), machine.clone())?;
        let engine = self.on_table(keeper.table(), wall);
        Ok((keeper, engine))
    }

    pub(crate) fn on_table(&self, table: Table, wall: Wall) -> Engine {
        Engine::new(self.sharding(), self.source(wall), self.policy(), table, 1, None).unwrap()
    }
}
