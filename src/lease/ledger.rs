//! The records of one namespace: its layout, and an entry for each node id.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Lease;
use crate::error::Error;
use crate::layout::Layout;
use crate::store::Name;
use crate::store::record::{self, Namespace};

/// The record of one node id.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Entry {
    /// How many claims there have been.
    pub(super) term: u64,
    /// One past the last reserved tick.
    pub(super) until: u64,
    pub(super) released: bool,
    pub(super) holder: String,
}

pub(super) struct Ledger {
    pub(super) space: Namespace,
    layout: Layout,
    shape: String,
}

impl Ledger {
    pub(super) fn new(lease: &Lease, layout: &Layout) -> Self {
        let shape = layout.shape();
        let namespace = lease.namespace.clone().unwrap_or_else(|| Name::trusted(&shape));
        Self {
            space: Namespace { store: Arc::clone(&lease.store), namespace },
            layout: *layout,
            shape,
        }
    }

    /// Whether the namespace has a layout yet. Another one than ours is an error.
    pub(super) fn is_set_up(&self) -> Result<bool, Error> {
        let key = Name::trusted("layout");
        let Some(text) = self.space.get(&key)? else { return Ok(false) };
        let theirs =
            record::read(&text, ["layout"]).and_then(|[layout]| record::parse::<Layout>(layout));
        let checked = theirs.and_then(|theirs| match theirs.shape() == self.shape {
            true => Ok(true),
            false => Err(format!(
                "is for the layout {theirs}, not {}; use that layout, or another namespace",
                self.layout
            )),
        });
        checked.map_err(self.space.blame(&key))
    }

    /// Binds the namespace to our layout, if it is new.
    pub(super) fn set_up(&self) -> Result<(), Error> {
        let text = record::write(&[("layout", &self.layout)]);
        if !self.is_set_up()? && !self.space.swap(&Name::trusted("layout"), None, &text)? {
            self.is_set_up()?;
        }
        Ok(())
    }

    pub(super) fn entry(&self, node: u64) -> Result<Option<Entry>, Error> {
        self.space.get(&key(node))?.map(|text| self.read(node, &text)).transpose()
    }

    pub(super) fn entries(&self) -> Result<BTreeMap<u64, Entry>, Error> {
        let records = self.space.store.list(&self.space.namespace)?;
        let entries = records.iter().filter_map(|(key, text)| {
            let node = key.as_str().strip_prefix("node-")?.parse().ok()?;
            Some(self.read(node, text).map(|entry| (node, entry)))
        });
        entries.collect()
    }

    pub(super) fn swap(&self, node: u64, old: Option<&Entry>, new: &Entry) -> Result<bool, Error> {
        let old = old.map(|old| self.write(node, old));
        self.space.swap(&key(node), old.as_deref(), &self.write(node, new))
    }

    fn write(&self, node: u64, entry: &Entry) -> String {
        record::write(&[
            ("node", &node),
            ("layout", &self.shape),
            ("term", &entry.term),
            ("until", &entry.until),
            ("released", &entry.released),
            ("holder", &entry.holder),
        ])
    }

    fn read(&self, node: u64, text: &str) -> Result<Entry, Error> {
        let names = ["node", "layout", "term", "until", "released", "holder"];
        let read =
            record::read(text, names).and_then(|[_, shape, term, until, released, holder]| {
                if shape != self.shape {
                    return Err(format!("is for another layout ({shape}); use another namespace"));
                }
                let entry = Entry {
                    term: record::parse(term)?,
                    until: record::parse(until)?,
                    released: record::parse(released)?,
                    holder: holder.into(),
                };
                // A swap names the old record by writing it again, so that must give the same text.
                if self.write(node, &entry) != text || entry.term == u64::MAX {
                    return Err(record::damaged(
                        "it is another node id's, or a value is malformed",
                    ));
                }
                Ok(entry)
            });
        read.map_err(|problem| self.space.blame(&key(node))(problem))
    }
}

fn key(node: u64) -> Name {
    Name::trusted(format!("node-{node}"))
}
