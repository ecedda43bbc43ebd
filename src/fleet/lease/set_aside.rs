//! What an operator changes in a namespace: setting node ids aside, and giving them back.

use std::ops::RangeBounds;
use std::time::Duration;

use super::claim::from_anywhere;
use super::clock::LeaseClock;
use super::label::Label;
use super::layouts::Neighbours;
use super::quarantine_length::QuarantineLength;
use super::records::{Binding, Records};
use super::settings::{LONGEST_WINDOW, Lease, node_range};
use super::time;
use crate::engine::clock::Wall;
use crate::error::Error;
use crate::os;
use crate::store::StoreError;
use crate::store::record::node::{NodeRecord, State, WriteId};
use crate::value::layout::Layout;

/// The most node ids that one call sets aside, moves, or compares with another layout's.
pub(crate) const MAX_NODES: usize = 1 << 16;

impl Lease {
    /// Sets node ids aside for generators that have no lease, such as a [`Backfill`](crate::Backfill)
    /// or one of another library. No lease takes them until [`free_node`](Self::free_node). Give
    /// them a [`label`](Self::label). Live holders write them back if the store loses them.
    ///
    /// ```
    /// use rimeid::{Generator, Layout, Lease, store::Memory};
    ///
    /// let lease = Lease::new(Memory::new());
    /// lease.reserve_nodes(&Layout::DEFAULT, 0..32)?;
    /// assert!(Generator::builder().lease(lease).build()?.node() >= 32);
    /// # Ok::<(), rimeid::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If one of them is leased now or has a damaged record, or the store may forget; then nothing is
    /// written. If the store fails, or a lease comes in between, some may be set aside; calling it
    /// again does the rest.
    pub fn reserve_nodes(
        &self,
        layout: &Layout,
        nodes: impl RangeBounds<u64>,
    ) -> Result<(), Error> {
        let nodes = node_range("reserve_nodes", &nodes, layout)?;
        if nodes.end - nodes.start > MAX_NODES as u64 {
            return Err(Error::setting(
                "reserve_nodes",
                format!("give at most {MAX_NODES} node ids at a time"),
            ));
        }
        let (records, clock) = self.open(layout)?;
        let mut found = records.all()?;
        let mut free = Vec::new();
        for node in nodes {
            match found.remove(&node).transpose()? {
                Some(old) if old.state == State::SetAside => {}
                Some(old) if !old.free_in(layout, clock.now()).is_zero() => {
                    return Err(records.in_the_way(node, &old, clock.now()));
                }
                old => free.push((node, old)),
            }
        }
        self.set_aside(&records, &clock, &free)
    }

    /// Sets aside a free node id [`within`](Self::within) the lease's range, at random, and returns
    /// it. No other caller gets the same one, no lease has used it for a tick after the present, and no other
    /// layout in the store uses a node id that overlaps it.
    ///
    /// ```
    /// use rimeid::{Layout, Lease, store::Memory};
    ///
    /// let lease = Lease::new(Memory::new());
    /// let orders = lease.reserve_free_node(&Layout::DEFAULT)?;
    /// assert_ne!(lease.reserve_free_node(&Layout::DEFAULT)?, orders);
    /// # Ok::<(), rimeid::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If none is free, another process took it just then, or the store fails or may forget.
    pub fn reserve_free_node(&self, layout: &Layout) -> Result<u64, Error> {
        let (nodes, (records, clock)) = (self.nodes(layout)?, self.open(layout)?);
        let found = records.all()?;
        let neighbours = Neighbours::search(&records, &clock)?;
        let overlap = neighbours.overlaps(layout);
        let free = from_anywhere(nodes.clone(), os::random())
            .filter(|&node| overlap(node).is_none())
            .find_map(|node| {
                let old = found.get(&node).cloned().transpose().ok()?;
                let is_free = |old: &NodeRecord| {
                    !old.is_endless() && old.free_in(layout, clock.now()).is_zero()
                };
                old.as_ref().is_none_or(is_free).then_some((node, old))
            });
        let free = free.ok_or_else(|| records.none_free(&found, nodes))?;
        self.set_aside(&records, &clock, std::slice::from_ref(&free)).map(|()| free.0)
    }

    /// Lets leases take a node id that was set aside, or that a wrong clock has reserved into the
    /// far future. A node id that is free already is left as it is.
    ///
    /// **Be sure first** that no generator without a lease still uses it, that no stopped process
    /// holds it, and that no ID with this node id and a time later than now has been kept. The next
    /// holder will issue such IDs again when their time comes.
    ///
    /// It takes no node id from a holder that is renewing. Where it cannot tell otherwise, it
    /// watches the record for one [`window`](Self::window).
    ///
    /// # Errors
    ///
    /// If the node id is held, its record is damaged, or the store fails.
    pub fn free_node(&self, layout: &Layout, node: u64) -> Result<(), Error> {
        layout.encode(0, node, 0)?;
        self.free_nodes(layout, node..=node)
    }

    /// As [`free_node`](Self::free_node), for each of `nodes`.
    ///
    /// # Errors
    ///
    /// If one is held or has a damaged record; the others are freed even so. If the store fails.
    pub fn free_nodes(&self, layout: &Layout, nodes: impl RangeBounds<u64>) -> Result<(), Error> {
        let nodes = node_range("free_nodes", &nodes, layout)?;
        let (records, clock) = self.open(layout)?;
        let (mut to_free, mut outcome) = (Vec::new(), Ok(()));
        for (&node, record) in records.all()?.range(nodes) {
            match record.clone().and_then(|old| self.abandoned(&records, &clock, node, old)) {
                Ok(None) => {}
                Ok(old) => to_free.push((node, old)),
                Err(error) => outcome = outcome.and(Err(error)),
            }
        }
        let by = WriteId::of_an_operator("freed", None);
        replace_each(&records, &to_free, State::free_from(layout.ticks_begun(clock.now()), by))
            .and(outcome)
    }

    /// Makes the namespace's quarantine as long as this lease's window and skew need, or ends it if
    /// this lease has none. It grows by itself, so this is for after a longer window was given up. A
    /// holder that needs more raises it again.
    ///
    /// # Errors
    ///
    /// If a lease with a longer window is still held, or the store fails.
    pub fn reset_quarantine(&self, layout: &Layout) -> Result<(), Error> {
        let ((records, clock), length) = (self.open(layout)?, QuarantineLength::new(self, layout));
        for (node, record) in records.all()? {
            let (record, now) = (record?, clock.now());
            let reach = layout.tick_start(record.window_end()).saturating_sub(now);
            if record.is_leased(layout, now) && length.is_too_short_for(reach) {
                return Err(records.in_the_way(node, &record, now));
            }
        }
        length.reset(&records.space)
    }

    /// The record to replace in freeing a node id, or `None` if it is free already.
    fn abandoned(
        &self,
        records: &Records,
        clock: &LeaseClock,
        node: u64,
        old: NodeRecord,
    ) -> Result<Option<NodeRecord>, Error> {
        // Anything shorter than this may be a healthy lease, and runs out by itself.
        let far = if old.is_released() {
            self.window
        } else {
            LONGEST_WINDOW + Duration::from_secs(3600)
        };
        let left = old.free_in(&records.layout, clock.now());
        let can_be_freed = match old.state {
            State::SetAside => true,
            State::Closed(_) => false,
            _ if left.is_zero() => return Ok(None),
            State::Released(_) => left > far,
            State::Leased(_) => left > far && self.stays_unchanged(records, clock, node, &old)?,
        };
        if can_be_freed { Ok(Some(old)) } else { Err(records.in_the_way(node, &old, clock.now())) }
    }

    /// Watches a record for a window. A live holder changes it with each renewal.
    fn stays_unchanged(
        &self,
        records: &Records,
        clock: &LeaseClock,
        node: u64,
        old: &NodeRecord,
    ) -> Result<bool, Error> {
        let began = clock.moment();
        while clock.elapsed(began) < self.window {
            clock.time.wait(self.window / 40);
            if records.one(node)?.transpose()?.as_ref() != Some(old) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The records, unless they are another layout's, and a clock that the store agrees with.
    fn open(&self, layout: &Layout) -> Result<(Records, LeaseClock), Error> {
        let (records, mut clock) = (self.records(layout), self.clock(time::of(Wall::System))?);
        self.identity().check(&records.space)?;
        records.binding()?;
        clock.check(&records.space)?;
        Ok((records, clock))
    }

    /// Replaces each of these records, which must still be there, with one that never ends.
    fn set_aside(
        &self,
        records: &Records,
        clock: &LeaseClock,
        free: &[(u64, Option<NodeRecord>)],
    ) -> Result<(), Error> {
        let label = self.label.as_ref().map(|text| Label::new(clock.now(), text)).transpose()?;
        // No quarantine can stand in for such a record, since no holder renews it.
        records.space.check_durable()?;
        if !free.is_empty() {
            if let Binding::Missing(vacant) = records.binding()? {
                records.bind(vacant.as_deref())?;
            }
            // Nothing here depends on it, and the first holder would make it too.
            let _ = self.identity().establish(&records.space);
        }
        Neighbours::default().update(records, clock);
        let outcome = replace_each(records, free, State::SetAside);
        if let Some(label) = label.filter(|_| outcome.is_ok() && !free.is_empty()) {
            let term = |old: &Option<NodeRecord>| old.as_ref().map_or(0, |old| old.term) + 1;
            let labels = free.iter().map(|(node, old)| (*node, term(old), label.clone()));
            // The node ids are the caller's by now, so it must hear of them even without a label.
            let space = &records.space;
            let _ = space.list().and_then(|listing| Label::write_each(space, &listing, labels));
        }
        outcome
    }
}

/// Starts a term of each node id that no process holds.
fn replace_each(
    records: &Records,
    old: &[(u64, Option<NodeRecord>)],
    state: State,
) -> Result<(), Error> {
    let new: Vec<_> =
        old.iter().map(|(_, old)| NodeRecord::after(old.as_ref(), state.clone())).collect();
    let swaps: Vec<_> =
        old.iter().zip(&new).map(|((node, old), new)| (*node, old.as_ref(), new)).collect();
    let outcomes = records.swap_each(&swaps);
    old.iter().zip(outcomes).try_for_each(|((node, _), done)| unless_changed(*node, done?))
}

fn unless_changed(node: u64, swapped: bool) -> Result<(), Error> {
    let changed = || {
        StoreError::transient(format!("the record of node id {node} changed meanwhile; try again"))
    };
    if swapped { Ok(()) } else { Err(changed().into()) }
}
