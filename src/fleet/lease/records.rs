//! The records of one namespace: its layout, and one for each node id.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use crate::error::Error;
use crate::store::closure;
use crate::store::record::node::NodeRecord;
pub(crate) use crate::store::record::node::{key, node_of};
use crate::store::record::{self, Listing, Namespace, RecordError};
use crate::store::{Name, Store, Swap};
use crate::value::layout::Layout;

/// What was found for each node id: its record, or why that cannot be read.
pub(crate) type RecordsByNode = BTreeMap<u64, Result<NodeRecord, Error>>;

/// A swap of one node id's record: the id, the record that must be there, and the new one.
pub(crate) type NodeSwap<'a> = (u64, Option<&'a NodeRecord>, &'a NodeRecord);

/// What a namespace says of its layout, if that is not another one.
pub(crate) enum Binding {
    /// It has none. A move may have left a vacant record in its place.
    Missing(Option<String>),
    Ours,
    /// The record is damaged, but the namespace is shown to be this layout's in another way.
    Damaged(Error),
}

#[derive(Clone)]
pub(crate) struct Records {
    pub(crate) space: Namespace,
    pub(crate) layout: Layout,
    shape: String,
    /// Whether the store has ever answered a question about the layout.
    pub(crate) has_answered: Cell<bool>,
}

impl Records {
    /// Without a name, the layout's own namespace.
    pub(crate) fn new(store: &Arc<dyn Store>, namespace: Option<Name>, layout: &Layout) -> Self {
        let namespace = namespace.unwrap_or_else(|| Name::for_layout(layout));
        let space = Namespace { store: Arc::clone(store), namespace };
        Self { space, layout: *layout, shape: layout.shape(), has_answered: Cell::new(false) }
    }

    pub(crate) fn is_layouts_own(&self) -> bool {
        self.space.namespace.as_str() == self.shape
    }

    pub(crate) fn binding(&self) -> Result<Binding, Error> {
        let key = layout_key();
        let text = self.space.get(&key)?;
        self.has_answered.set(true);
        let problem = match closure::if_open(&self.space, &key, text.as_deref())?.map(read_layout) {
            None => return Ok(Binding::Missing(text)),
            Some(Ok(theirs)) if theirs.shape() == self.shape => return Ok(Binding::Ours),
            Some(Ok(theirs)) => RecordError::Incompatible(format!(
                "is for the layout {theirs}, not {}; use that layout, or another namespace",
                self.layout
            )),
            Some(Err(problem)) => problem,
        };
        // The namespace's name and each node id's record also tell the layout.
        let is_ours = matches!(problem, RecordError::Damaged(_))
            && (self.is_layouts_own() || self.all()?.values().any(Result::is_ok));
        let error = self.space.blame(&key)(problem);
        if is_ours { Ok(Binding::Damaged(error)) } else { Err(error) }
    }

    /// Binds a namespace that has no layout to ours. It fails if another layout was quicker.
    pub(crate) fn bind(&self, vacant: Option<&str>) -> Result<(), Error> {
        let won = self.space.swap(&layout_key(), vacant, &write_layout(&self.layout))?;
        if won { Ok(()) } else { self.binding().map(drop) }
    }

    pub(crate) fn all(&self) -> Result<RecordsByNode, Error> {
        Ok(self.nodes_in(&self.space.list()?))
    }

    pub(crate) fn nodes_in(&self, listing: &Listing) -> RecordsByNode {
        let read = |(name, text): (&Name, &String)| {
            node_of(name).map(|node| (node, self.read(node, text)))
        };
        listing.iter().filter_map(read).collect()
    }

    /// Why the node id with this `record` cannot be had at `now`.
    pub(crate) fn in_the_way(&self, node: u64, record: &NodeRecord, now: Duration) -> Error {
        match record.closure() {
            Some(closure) => closure.error(self.space.path(&key(node))),
            None if record.is_endless() => Error::NodeReserved { node },
            None => Error::NodeHeld {
                node,
                holder: record.name(),
                remaining: record.free_in(&self.layout, now),
            },
        }
    }

    /// Why none of `nodes` is free: a move, if it has closed any of them.
    pub(crate) fn none_free(&self, found: &RecordsByNode, nodes: Range<u64>) -> Error {
        let closed = found.range(nodes.clone()).find_map(|(&node, record)| {
            Some(record.as_ref().ok()?.closure()?.error(self.space.path(&key(node))))
        });
        closed.unwrap_or(Error::NoFreeNode { first: nodes.start, last: nodes.end - 1 })
    }

    /// The records of `nodes`, and perhaps of others, in one request.
    pub(crate) fn some(&self, nodes: &[u64]) -> Result<RecordsByNode, Error> {
        match *nodes {
            [node] => Ok(self.one(node)?.map(|record| (node, record)).into_iter().collect()),
            _ => self.all(),
        }
    }

    pub(crate) fn one(&self, node: u64) -> Result<Option<Result<NodeRecord, Error>>, Error> {
        Ok(self.space.get(&key(node))?.map(|text| self.read(node, &text)))
    }

    /// Sends all the swaps at once, and gives their outcomes in order.
    pub(crate) fn swap_each(&self, swaps: &[NodeSwap<'_>]) -> Vec<Result<bool, Error>> {
        let texts = swaps.iter().map(|&(node, old, new)| {
            (key(node), old.map(|old| old.write(node, &self.shape)), new.write(node, &self.shape))
        });
        let texts: Vec<_> = texts.collect();
        let swaps = texts.iter().map(|(key, old, new)| Swap { key, expected: old.as_deref(), new });
        self.space.swap_each(&swaps.collect::<Vec<_>>())
    }

    fn read(&self, node: u64, text: &str) -> Result<NodeRecord, Error> {
        NodeRecord::read(text, node, &self.shape).map_err(self.space.blame(&key(node)))
    }
}

pub(crate) fn write_layout(layout: &Layout) -> String {
    record::write(&[("layout", layout)])
}

pub(crate) fn read_layout(text: &str) -> Result<Layout, RecordError> {
    record::read(text, ["layout"]).and_then(|[layout]| record::parse(layout))
}

pub(crate) fn layout_key() -> Name {
    Name::trusted("layout")
}
