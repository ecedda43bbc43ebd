//! Moving node ids, each when its last holder has let go.

use std::time::Duration;

use super::prepare::Plan;
use super::{NamespaceMove, replace};
use crate::error::Error;
use crate::fleet::lease::label::Label;
use crate::fleet::lease::records::{self, Records, layout_key, read_layout};
use crate::fleet::lease::{Holder, MAX_NODES};
use crate::store::closure::{self, Closure};
use crate::store::record::node::{NodeRecord, SET_ASIDE, State, WriteId};
use crate::store::record::{Listing, Namespace, RecordError};
use crate::value::layout::Layout;

/// How often the stores are read in one run. Each repeat follows a claim that got in between.
const MAX_PASSES: usize = 4;

/// A record that is to be replaced: its node id, what it is, and what it will be.
type Change = (u64, Option<NodeRecord>, NodeRecord);

impl NamespaceMove {
    pub(super) fn check_nodes(&self, plan: &Plan) -> Result<(), Error> {
        let (old, new) = (layout(&self.from, &plan.old)?, layout(&self.to, &plan.new)?);
        if let Some(new) = new.filter(|new| old.is_some_and(|old| old.shape() != new.shape())) {
            let problem = RecordError::Incompatible(format!("is for {new} in the new store"));
            return Err(self.to.blame(&layout_key())(problem));
        }
        let Some(layout) = old.or(new) else {
            let has_nodes = plan.old.keys().any(|key| records::node_of(key).is_some());
            let missing = || self.from.blame(&layout_key())(RecordError::damaged("it is missing"));
            return if has_nodes { Err(missing()) } else { Ok(()) };
        };
        if layout.node_count() > MAX_NODES as u64 {
            let problem = format!("a move closes each node id, of which there may be {MAX_NODES}");
            return Err(Error::setting("layout", problem));
        }
        let (from, to, now) =
            (self.records(&self.from, &layout), self.records(&self.to, &layout), self.now());
        for (node, record) in from.nodes_in(&plan.old) {
            // A damaged one holds up only itself.
            if let Some(record) = record.ok().filter(|record| record.closure().is_some()) {
                return Err(from.in_the_way(node, &record, now));
            }
        }
        for (node, record) in to.nodes_in(&plan.new) {
            let record = record?;
            if record.is_leased(&layout, now) {
                let problem = format!(
                    "{} has a lease there already, so its IDs may repeat the old store's; stop it",
                    record.name()
                );
                return Err(Error::setting("to", problem));
            }
            if record.closure().is_some_and(|closure| self.is_anothers(closure)) {
                return Err(to.in_the_way(node, &record, now));
            }
        }
        Ok(())
    }

    /// Whether a process has had a node id from the new store, in a namespace that the old one has too.
    pub(super) fn has_leased(&self, plan: &Plan) -> bool {
        let Ok(Some(layout)) = layout(&self.from, &plan.old) else { return false };
        let records = self.records(&self.to, &layout).nodes_in(&plan.new);
        records.values().flatten().any(|record| record.token().is_some())
    }

    pub(super) fn close_new_layout(&self, plan: &Plan) -> Result<(), Error> {
        let new = plan.new.get(&layout_key());
        let layout = layout(&self.from, &plan.old)?.or(layout(&self.to, &plan.new)?);
        // An empty place stays empty if nothing will arrive, since no record can be deleted.
        if new.is_none() && layout.is_none() {
            return Ok(());
        }
        let closure = self.arriving(layout.map(|layout| layout.to_string()).unwrap_or_default());
        replace(&self.to, &layout_key(), new, &closure.to_record())
    }

    pub(super) fn close_new_nodes(&self, plan: &Plan) -> Result<(), Error> {
        let Some(layout) = layout(&self.from, &plan.old)? else { return Ok(()) };
        let to = self.records(&self.to, &layout);
        let (mut found, mut changes) = (to.nodes_in(&plan.new), Vec::new());
        for node in 0..layout.node_count() {
            let old = found.remove(&node).transpose()?;
            let was = match old.as_ref().and_then(NodeRecord::closure) {
                Some(closure) if self.is_arriving(closure) => continue,
                // It is coming back. If it left set aside, the old store knows whether it still is.
                Some(closure) if end(closure) == SET_ASIDE => 0,
                Some(closure) => end(closure),
                None => until(old.as_ref()),
            };
            let closed = closed(old.as_ref(), &self.arriving(was.to_string()));
            changes.push((node, old, closed));
        }
        match apply(&to, &changes)?.iter().position(|swapped| !swapped) {
            Some(index) => Err(self.to.changed(&records::key(changes[index].0))),
            None => Ok(()),
        }
    }

    /// Closes and opens all that no lease holds, and returns the leases.
    pub(super) fn move_nodes(&self) -> Result<Vec<Holder>, Error> {
        for _ in 0..MAX_PASSES {
            // In this order: what is open in the new store was closed in the old one before.
            let (new, old) = (self.to.list()?, self.from.list()?);
            self.open_new_layout(&new)?;
            let Some(layout) = layout(&self.from, &old)? else { return Ok(Vec::new()) };
            if let Some(held) = self.pass(&layout, &old, &new)? {
                if held.is_empty() {
                    let closed = self.moved(layout.to_string()).to_record();
                    replace(&self.from, &layout_key(), old.get(&layout_key()), &closed)?;
                }
                return Ok(held);
            }
        }
        Err(self.from.changed(&records::key(0)))
    }

    fn open_new_layout(&self, new: &Listing) -> Result<(), Error> {
        let text = new.get(&layout_key());
        if !text.and_then(|text| Closure::of_record(text)).is_some_and(|it| self.is_arriving(&it)) {
            return Ok(());
        }
        let layout = layout(&self.to, new)?;
        let open = layout.as_ref().map_or_else(closure::vacant, records::write_layout);
        replace(&self.to, &layout_key(), text, &open)
    }

    /// The leases that are left, or `None` if a record changed meanwhile.
    fn pass(
        &self,
        layout: &Layout,
        old: &Listing,
        new: &Listing,
    ) -> Result<Option<Vec<Holder>>, Error> {
        let (from, to, now) =
            (self.records(&self.from, layout), self.records(&self.to, layout), self.now());
        let (mut leaving, coming) = (from.nodes_in(old), to.nodes_in(new));
        let arriving = |node: u64| {
            let record = coming.get(&node)?.as_ref().ok()?;
            Some((record, record.closure().filter(|closure| self.is_arriving(closure))?))
        };
        let (mut held, mut to_close, mut ends) = (Vec::new(), Vec::new(), Vec::new());
        let (mut damage, mut open_in_both) = (None, None);
        for node in 0..layout.node_count().min(MAX_NODES as u64) {
            let is_readable = coming.get(&node).cloned().transpose();
            let record = match is_readable.and(leaving.remove(&node).transpose()) {
                Ok(record) => record,
                Err(error) => {
                    damage = damage.or(Some(error));
                    continue;
                }
            };
            match record.as_ref().and_then(NodeRecord::closure) {
                Some(closure) if self.has_moved(closure) => {
                    ends.push((
                        node,
                        end(closure),
                        record.as_ref().map_or(0, |closed| closed.term.saturating_sub(1)),
                    ));
                    continue;
                }
                Some(closure) => return Err(closure.error(self.from.path(&records::key(node)))),
                None => {}
            }
            // The old store has lost a closed record.
            if arriving(node).is_none() {
                open_in_both = Some(Error::forgot(self.from.path(&records::key(node)), true));
            }
            match record {
                // One in its grace may be dead. It takes its whole reservation along, in case it is not.
                Some(record) if record.is_in_its_window(layout, now) => {
                    held.push(Holder::new(node, &record, layout, now));
                }
                record => {
                    let closed =
                        closed(record.as_ref(), &self.moved(until(record.as_ref()).to_string()));
                    to_close.push((node, record, closed));
                }
            }
        }

        let were_closed = apply(&from, &to_close);
        // The evidence is gone now, so no other error may come first.
        if let Some(alarm) = open_in_both {
            return Err(alarm);
        }
        let were_closed = were_closed?;
        for ((node, record, _), _) in to_close.iter().zip(&were_closed).filter(|(_, done)| **done) {
            ends.push((*node, until(record.as_ref()), record.as_ref().map_or(0, |it| it.term)));
        }
        let (mut to_open, mut labels) = (Vec::new(), Vec::new());
        for (node, old_end, old_term) in ends {
            let Some((record, closure)) = arriving(node) else { continue };
            let until = end(closure).max(old_end);
            // A holder that slept through a move and the move back looks for this term's first tick.
            let arrived = State::free_from(until, WriteId::of_an_operator("arrived", Some(until)));
            let state = if until == SET_ASIDE { State::SetAside } else { arrived };
            let open = NodeRecord::after(Some(record), state);
            labels.extend(Label::of(old, node, old_term).map(|label| (node, open.term, label)));
            to_open.push((node, Some(record.clone()), open));
        }
        Label::write_each(&self.to, new, labels)?;
        let were_opened = apply(&to, &to_open)?;
        match damage {
            Some(error) => Err(error),
            None => Ok(were_closed.iter().chain(&were_opened).all(|&done| done).then_some(held)),
        }
    }

    fn records(&self, space: &Namespace, layout: &Layout) -> Records {
        Records::new(&space.store, Some(space.namespace.clone()), layout)
    }

    fn now(&self) -> Duration {
        self.wall.now()
    }
}

/// The end that a closure keeps. One that cannot be read counts as set aside, which is always safe.
fn end(closure: &Closure) -> u64 {
    closure.was.parse().unwrap_or(SET_ASIDE)
}

fn until(record: Option<&NodeRecord>) -> u64 {
    record.map_or(0, NodeRecord::until)
}

fn closed(old: Option<&NodeRecord>, closure: &Closure) -> NodeRecord {
    NodeRecord::after(old, State::Closed(closure.clone()))
}

/// Tells of each change whether it was made.
fn apply(records: &Records, changes: &[Change]) -> Result<Vec<bool>, Error> {
    let swaps: Vec<_> = changes.iter().map(|(node, old, new)| (*node, old.as_ref(), new)).collect();
    records.swap_each(&swaps).into_iter().collect()
}

/// The namespace's layout, whether its record is closed or not.
fn layout(space: &Namespace, listing: &Listing) -> Result<Option<Layout>, Error> {
    let text = listing.get(&layout_key()).map(String::as_str);
    if let Some(closure) = text.and_then(Closure::of_record) {
        return Ok(closure.was.parse().ok());
    }
    let open = closure::if_open(space, &layout_key(), text)?;
    open.map(read_layout).transpose().map_err(space.blame(&layout_key()))
}
