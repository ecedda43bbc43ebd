//! Choosing node ids and claiming them. Every choice here is about waiting less; none is about
//! uniqueness, which rests on the swap in [`Claimer::claim`].

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use super::clock::{LeaseClock, Moment};
use super::grace::{self, Pool};
use super::host::Host;
use super::lane::Lanes;
use super::layouts::Neighbours;
use super::quarantine::{self, Acknowledged, Quarantine};
use super::records::{Records, RecordsByNode};
use super::settings::{LONGEST_WINDOW, Lease};
use super::term::Term;
use super::time::Time;
use crate::engine::{Node, Sharding, Table};
use crate::error::Error;
use crate::generator::node_source::NodeRequest;
use crate::store::StoreError;
use crate::store::record::Listing;
use crate::store::record::node::{NodeRecord, Reserved, State, Tenure, WriteId};
use crate::value::fingerprint::Fingerprint;

/// A pick is among at least so many node ids. Those that have a record come first, so that records stay
/// in proportion to the fleet. With fewer, a restored store would often give out a live holder's.
const FEWEST_CHOICES: usize = 16;
/// How many node ids that have no record are looked at.
const UNUSED_CHOICES: usize = 8192;

/// How far ahead of the clock a word may be, which a call waits out by default.
const WORD_AHEAD: Duration = Duration::from_millis(100);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Wanted {
    Given(u64),
    Any,
    Spare,
}

/// Why a node id is not ready for use.
pub(super) enum Obstacle {
    Failed(Error),
    /// Another process claimed it between our read and our swap.
    LostRace(u64),
    /// These records are in the way.
    Held(Error, BTreeMap<u64, NodeRecord>),
}

impl From<Error> for Obstacle {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

impl From<Obstacle> for Error {
    fn from(obstacle: Obstacle) -> Self {
        match obstacle {
            Obstacle::Failed(error) | Obstacle::Held(error, _) => error,
            Obstacle::LostRace(node) => {
                StoreError::transient(format!("another process claimed node id {node} first"))
                    .into()
            }
        }
    }
}

#[derive(Clone)]
pub(super) struct Claimer {
    pub(super) records: Records,
    pub(super) clock: LeaseClock,
    pub(super) host: Arc<dyn Host>,
    pub(super) window: Duration,
    /// How long a quarantine lasts, if there is one.
    pub(super) quarantine: Option<Duration>,
    /// Without one, how long a holder stays in the lane of the new.
    pub(super) settling: Duration,
    pub(super) lanes: Lanes,
    /// The grace that the lease was given.
    pub(super) grace: Option<Duration>,
    /// When this process, or this copy of it, began to lease.
    began: Moment,
    /// The fingerprint that the namespace must have, and the one that it was seen to have.
    pub(super) expected: Option<Fingerprint>,
    pub(super) fingerprint: Option<Fingerprint>,
    /// The first record in our range that could not be read, when they were last listed.
    pub(super) damage: Option<Error>,
    /// How many node ids were leased then.
    pub(super) holders: u64,
    pool: Pool,
    pub(super) sharding: Sharding,
    lead: Duration,
    pub(super) range: Range<u64>,
    /// Node ids that the generator was given by number, which are not free for picking.
    given: Vec<u64>,
    /// Claims whose answer was lost. If one was applied, its node id is free for us alone.
    unanswered: BTreeMap<u64, NodeRecord>,
}

impl Claimer {
    pub(super) fn new(
        lease: &Lease,
        request: &NodeRequest,
        time: Arc<dyn Time>,
        host: Arc<dyn Host>,
    ) -> Result<Self, Error> {
        let layout = &request.sharding.layout;
        let clock = lease.clock(time)?;
        let records = lease.records(layout);
        Ok(Self {
            lanes: Lanes { random: host.random(), are_needed: !records.space.store.is_local() },
            records,
            began: clock.moment(),
            clock,
            window: lease.window,
            quarantine: lease
                .quarantine
                .then(|| quarantine::length(layout, lease.window, lease.max_skew)),
            settling: lease.settling(layout).saturating_add(request.lead.saturating_mul(2)),
            grace: lease.grace,
            expected: lease.expected,
            fingerprint: None,
            pool: Pool::default(),
            damage: None,
            holders: 0,
            sharding: request.sharding,
            lead: request.lead,
            range: lease.nodes(layout)?,
            given: request.nodes.iter().chain(&request.spares).flatten().copied().collect(),
            unanswered: BTreeMap::new(),
            host,
        })
    }

    /// Drops all that a copy of this process knows too.
    pub(super) fn start_afresh(&mut self) {
        self.unanswered.clear();
        self.clock.trust();
        (self.began, self.lanes.random) = (self.clock.moment(), self.host.random());
    }

    /// Where a window reserved at `now` ends, for a node that has `used` these ticks.
    pub(super) fn window_end(&self, now: Duration, used: u64) -> u64 {
        let layout = &self.records.layout;
        // A quarantine must outlast every window, so none may reach farther than its length.
        let start = match self.quarantine {
            Some(_) => now,
            None => now.max(layout.tick_start(used.saturating_sub(1))).saturating_add(self.lead),
        };
        let end = layout.ticks_begun(start.saturating_add(self.window)).saturating_add(1);
        end.min(self.sharding.tick_limit())
    }

    /// What a term that has `used` these ticks is to reserve at `now`: a window, and the grace.
    pub(super) fn reserve(&self, wanted: Wanted, now: Duration, used: u64) -> (u64, u64) {
        let grace = match (self.grace, wanted) {
            _ if self.quarantine.is_some() => Duration::ZERO,
            (Some(given), _) => given,
            // Its successor on another machine has no other node id to take.
            (None, Wanted::Given(_)) => Duration::ZERO,
            (None, _) => grace::by_default(self.clock.elapsed(self.began), self.pool),
        };
        let grace = grace.min(LONGEST_WINDOW - self.window);
        let window_end = self.window_end(now, used);
        (window_end, self.window_end(now.saturating_add(grace), used).max(window_end))
    }

    /// Reads the records of node ids, and notes whether one is damaged and how many are leased.
    pub(super) fn nodes_in(&mut self, listing: &Listing) -> RecordsByNode {
        let found = self.records.nodes_in(listing);
        self.damage = found.range(self.range.clone()).find_map(|(_, record)| record.clone().err());
        let (layout, now) = (&self.records.layout, self.clock.now());
        self.holders =
            found.values().flatten().filter(|it| it.is_leased(layout, now)).count() as u64;
        let ours = found.range(self.range.clone()).filter_map(|(_, record)| record.as_ref().ok());
        let endless = ours.clone().filter(|record| record.is_endless()).count() as u64;
        let held = ours.filter(|record| !record.free_in(layout, now).is_zero()).count() as u64;
        self.pool =
            Pool { size: self.range.end - self.range.start - endless, held: held - endless };
        found
    }

    /// Claims a node id for each of `wanted`, other than those in `ours`, with one read and one
    /// request to write. `table` has the nodes that can be used again.
    pub(super) fn claim(
        &mut self,
        wanted: &[Wanted],
        ours: &[u64],
        table: &Table,
        neighbours: &Neighbours,
    ) -> Result<Vec<Result<Term, Obstacle>>, Error> {
        let found = match *wanted {
            [Wanted::Given(id)] => self.records.some(&[id])?,
            _ => self.nodes_in(&self.records.space.list()?),
        };
        let now = self.clock.now();
        let mut free = self.free(&found, ours, now);
        self.pool.held += wanted.len() as u64;
        let (mut plans, mut by_rest) = (Vec::new(), false);
        for &wanted in wanted {
            if wanted == Wanted::Spare && !std::mem::replace(&mut by_rest, true) {
                let until = |id: &u64| Some(found.get(id)?.as_ref().ok()?.until());
                free.make_contiguous().sort_by_key(until);
            }
            // One that another layout overlaps is the last resort.
            if !neighbours.is_empty() {
                let overlap = neighbours.overlaps(&self.records.layout);
                free.make_contiguous().sort_by_cached_key(|&id| overlap(id).is_some());
            }
            let node = match wanted {
                Wanted::Given(id) => {
                    self.check_given(id, &found, now).and_then(|()| Ok(self.node(id, table)?))
                }
                _ => self
                    .pick(&mut free, table, now)
                    .ok_or_else(|| self.none_free(&found, ours, now))
                    .flatten(),
            };
            plans.push(node.map(|node| self.plan(node, wanted, &found, now)));
        }

        let swaps = plans
            .iter()
            .flatten()
            .map(|term| (term.node.id(), term.stored.as_ref(), &term.acknowledged));
        let mut outcomes = self.records.swap_each(&swaps.collect::<Vec<_>>()).into_iter();
        let write = Acknowledged { sent_at: now, answered_at: self.clock.time.wall() };
        let settle = |plan: Result<Term, Obstacle>| {
            let (mut term, outcome) = (plan?, outcomes.next().unwrap_or(Ok(false)));
            let (id, record) = (term.node.id(), term.acknowledged.clone());
            match outcome {
                Ok(true) => {
                    self.unanswered.remove(&id);
                    term.acknowledge(record, write, self);
                    Ok(term)
                }
                Ok(false) => Err(Obstacle::LostRace(id)),
                Err(error) => {
                    self.unanswered.insert(id, record);
                    Err(error.into())
                }
            }
        };
        Ok(plans.into_iter().map(settle).collect())
    }

    /// The term that a claim of `node` would start. Its shards have no window yet.
    fn plan(&self, node: Arc<Node>, wanted: Wanted, found: &RecordsByNode, now: Duration) -> Term {
        let old = found.get(&node.id()).and_then(|record| record.clone().ok());
        let from = old.as_ref().map_or(0, |old| self.end_of_use(node.id(), old));
        let (window_end, until) = self.reserve(wanted, now, from);
        let since = self.records.layout.ticks_begun(now).saturating_sub(1);
        let (tenure, mut write_id) =
            (Some(Tenure { since, window_end }), WriteId::for_a_term(from));
        let state = State::Leased(Reserved { until: until.max(from), by: write_id.next(), tenure });
        Term {
            node,
            from,
            since,
            write_id,
            acknowledged: NodeRecord::after(old.as_ref(), state),
            stored: old.clone(),
            unanswered: VecDeque::new(),
            predecessor: old,
            quarantine: Quarantine::Due,
            note: None,
        }
    }

    /// One past the last tick that a record's holder may have used.
    fn end_of_use(&self, id: u64, record: &NodeRecord) -> u64 {
        let is_unanswered = self.unanswered.get(&id) == Some(record);
        record.first_tick().filter(|_| is_unanswered).unwrap_or(record.until())
    }

    fn is_held(&self, id: u64, record: &NodeRecord, now: Duration) -> bool {
        self.records.layout.tick_start(self.end_of_use(id, record)) > now
    }

    fn check_given(&self, id: u64, found: &RecordsByNode, now: Duration) -> Result<(), Obstacle> {
        match found.get(&id).cloned().transpose()? {
            Some(record) if self.is_held(id, &record, now) => {
                let error = self.records.in_the_way(id, &record, now);
                Err(Obstacle::Held(error, [(id, record)].into()))
            }
            _ => Ok(()),
        }
    }

    /// The node ids to pick from, in the order in which they are tried. The first is one at random,
    /// so that two stores, or one before and after a loss, seldom give the same.
    fn free(&self, found: &RecordsByNode, ours: &[u64], now: Duration) -> VecDeque<u64> {
        let taken: BTreeSet<_> = ours.iter().chain(&self.given).collect();
        let recorded = found.range(self.range.clone()).filter_map(|(id, record)| {
            let is_free = !taken.contains(id) && !self.is_held(*id, record.as_ref().ok()?, now);
            is_free.then_some(*id)
        });
        let mut unused = from_anywhere(self.range.clone(), self.host.random())
            .filter(|id| !taken.contains(id) && !found.contains_key(id));
        let mut free: Vec<_> = recorded.collect();
        let lacking = FEWEST_CHOICES.max(self.holders as usize).saturating_sub(free.len());
        free.extend(unused.by_ref().take(lacking));
        free.sort_unstable();
        let turn = self.host.random() as usize % free.len().max(1);
        free.rotate_left(turn);
        free.extend(unused.take(UNUSED_CHOICES));
        free.sort_by_key(|id| !self.unanswered.contains_key(id));
        free.into()
    }

    /// The next of `free` that this machine does not cut into other shards. One whose word a wrong
    /// clock has left ahead of `now` is the last resort.
    fn pick(
        &self,
        free: &mut VecDeque<u64>,
        table: &Table,
        now: Duration,
    ) -> Option<Result<Arc<Node>, Obstacle>> {
        let latest = self
            .records
            .layout
            .ticks_begun(now.saturating_add(self.lead).saturating_add(WORD_AHEAD));
        let mut ahead = None;
        while let Some(id) = free.pop_front() {
            match self.node(id, table) {
                Err(Error::NodeInUse { .. }) => {}
                Ok(node) if node.ticks_used_by_anyone() > latest => ahead = ahead.or(Some(node)),
                node => return Some(node.map_err(Into::into)),
            }
        }
        ahead.map(Ok)
    }

    pub(super) fn node(&self, id: u64, table: &Table) -> Result<Arc<Node>, Error> {
        table.find(id).map_or_else(|| self.host.node(&self.sharding, id), Ok)
    }

    fn none_free(&self, found: &RecordsByNode, ours: &[u64], now: Duration) -> Obstacle {
        let records = found.range(self.range.clone()).filter(|(id, _)| !ours.contains(id));
        let records = records.filter_map(|(&id, record)| Some((id, record.clone().ok()?)));
        let held: BTreeMap<_, _> =
            records.filter(|(id, record)| self.is_held(*id, record, now)).collect();
        let none = self.records.none_free(found, self.range.clone());
        // Where only damaged records are in the way, those are the cause.
        Obstacle::Held(self.damage.clone().filter(|_| held.is_empty()).unwrap_or(none), held)
    }
}

/// Each of `nodes` once, going round from a `random` one.
pub(super) fn from_anywhere(nodes: Range<u64>, random: u64) -> impl Iterator<Item = u64> {
    let first = nodes.start + random % (nodes.end - nodes.start);
    (first..nodes.end).chain(nodes.start..first)
}
