//! Looking at a namespace, as an operator does.

use std::time::{Duration, SystemTime};

use super::label::Label;
use super::layouts::Neighbours;
use super::quarantine_length;
use super::records::Binding;
use super::set_aside::MAX_NODES;
use super::settings::Lease;
use super::time;
use crate::engine::clock::Wall;
use crate::error::Error;
use crate::process::unix_time;
use crate::store::closure::Side;
use crate::store::identity;
use crate::store::record::node::{NodeRecord, State};
use crate::value::fingerprint::Fingerprint;
use crate::value::layout::Layout;

/// What a store says of one node id.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Holder {
    /// The node id.
    pub node: u64,
    /// Its last holder's host name and process id.
    pub name: String,
    /// The end of the reserved time, with the grace.
    pub until: SystemTime,
    /// Whether that holder closed cleanly.
    pub released: bool,
    /// Whether no lease can take it: it is set aside by [`Lease::reserve_nodes`], or closed for a move.
    pub reserved: bool,
    /// All that in one word, by this machine's clock.
    pub state: NodeState,
    /// What it was set aside for, if it was given a [`Lease::label`].
    pub label: Option<String>,
    /// When its last holder claimed it. Or when it was set aside, if it was given a label, even an
    /// empty one.
    pub since: Option<SystemTime>,
}

/// Where a node id stands.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum NodeState {
    /// A lease has it.
    Held,
    /// Its last holder closed cleanly.
    Released,
    /// Its holder has stopped renewing, and its grace runs. It has died, or cannot reach the store.
    InGrace,
    /// Its last holder stopped renewing, and all that it reserved is over.
    Expired,
    /// It is set aside.
    Reserved,
    /// A [`Move`](crate::Move) has taken it to the store at this location.
    Moved(String),
    /// A [`Move`](crate::Move) has yet to bring it from the old store.
    Arriving,
}

/// What [`Lease::inspect`] found.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Inspection {
    /// Every node id that has a record that can be read, lowest first.
    pub holders: Vec<Holder>,
    /// An [`Error::LayoutsOverlap`] if there is one, an [`Error::Moved`] if the whole namespace has
    /// moved, and an [`Error::Record`] for each record that cannot be read.
    pub problems: Vec<Error>,
    /// The namespace's fingerprint, if it has one yet.
    pub fingerprint: Option<Fingerprint>,
    /// The length of the namespace's quarantine, if its leases have one.
    pub quarantine: Option<Duration>,
}

impl Lease {
    /// Lists every node id of `layout` that has ever been leased in this namespace, lowest first.
    /// It writes nothing.
    ///
    /// ```
    /// use rimeid::{Generator, Layout, Lease, store::Memory};
    ///
    /// let lease = Lease::new(Memory::new());
    /// let ids = Generator::builder().node(7).lease(lease.clone()).build()?;
    /// assert_eq!(lease.holders(&Layout::DEFAULT)?[0].node, 7);
    /// # Ok::<(), rimeid::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the store cannot be read, a record is damaged, or the namespace is another layout's.
    /// [`inspect`](Self::inspect) goes on past a damaged record.
    pub fn holders(&self, layout: &Layout) -> Result<Vec<Holder>, Error> {
        let Inspection { holders, problems, .. } = self.read(layout)?;
        problems.into_iter().next().map_or(Ok(holders), Err)
    }

    /// As [`holders`](Self::holders), with all that a generator would warn of. The node ids that are
    /// leased now or set aside are compared with those of other layouts; if none is leased, so are all
    /// that could be.
    ///
    /// # Errors
    ///
    /// If the store cannot be read, or the namespace is another layout's.
    pub fn inspect(&self, layout: &Layout) -> Result<Inspection, Error> {
        let clock = self.clock(time::of(Wall::System))?;
        let mut found = self.read(layout)?;
        let nodes = |keep: fn(&&Holder) -> bool| -> Vec<_> {
            found.holders.iter().filter(keep).map(|holder| holder.node).collect()
        };
        let reserved = nodes(|holder| holder.reserved);
        let mut ours = nodes(|holder| matches!(holder.state, NodeState::Held | NodeState::InGrace));
        if ours.is_empty() {
            let free = self.nodes(layout)?.filter(|node| reserved.binary_search(node).is_err());
            ours.extend(free.take(MAX_NODES));
        }
        ours.extend(nodes(|holder| holder.state == NodeState::Reserved));
        let neighbours = Neighbours::search(&self.records(layout), &clock)?;
        found.problems.splice(..0, neighbours.overlap(layout, ours.into_iter()));
        Ok(found)
    }

    fn read(&self, layout: &Layout) -> Result<Inspection, Error> {
        let (records, mut identity) = (self.records(layout), self.identity());
        let (space, mut problems) = (&records.space, Vec::new());
        identity.check(space)?;
        match records.binding() {
            Ok(Binding::Damaged(error)) | Err(error @ Error::Moved { .. }) => problems.push(error),
            binding => _ = binding?,
        }
        let (listing, now, mut holders) = (space.list()?, Wall::System.now(), Vec::new());
        for (node, record) in records.nodes_in(&listing) {
            match record {
                Ok(record) => {
                    let mut holder = Holder::new(node, &record, layout, now);
                    if let Some(Label { since, text }) = Label::of(&listing, node, record.term) {
                        holder.since = Some(unix_time::to_system(since));
                        holder.label = Some(text).filter(|text| !text.is_empty());
                    }
                    holders.push(holder);
                }
                Err(error) => problems.push(error),
            }
        }
        let text = |key| listing.get(&key).map(String::as_str);
        problems.extend(identity.judge(space, text(identity::key())).err());
        let quarantine = quarantine_length::read(space, text(quarantine_length::key()));
        problems.extend(quarantine.clone().err());
        let quarantine = quarantine.ok().filter(|length| !length.is_zero());
        Ok(Inspection { holders, problems, fingerprint: identity.known, quarantine })
    }
}

impl Holder {
    pub(crate) fn new(node: u64, record: &NodeRecord, layout: &Layout, now: Duration) -> Self {
        let state = match &record.state {
            State::Closed(closure) => match &closure.side {
                Side::MovedTo(location) => NodeState::Moved(location.clone()),
                Side::Arriving => NodeState::Arriving,
            },
            State::SetAside => NodeState::Reserved,
            State::Released(_) => NodeState::Released,
            State::Leased(_) if record.is_in_its_window(layout, now) => NodeState::Held,
            State::Leased(_) if record.is_leased(layout, now) => NodeState::InGrace,
            State::Leased(_) => NodeState::Expired,
        };
        Self {
            node,
            name: record.name(),
            until: unix_time::to_system(layout.tick_start(record.until())),
            released: record.is_released(),
            reserved: record.is_endless(),
            state,
            label: None,
            since: record.tenure().map(|it| unix_time::to_system(layout.tick_start(it.since))),
        }
    }
}
