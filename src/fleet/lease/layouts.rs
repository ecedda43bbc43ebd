//! Noticing another layout on the same store whose IDs can equal ours.
//!
//! Each layout has a namespace of its own, and so leases its node ids with no regard for the others.
//! A store cannot list its namespaces, so generators register their layouts in one that they share.

use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::Duration;

use super::clock::LeaseClock;
use super::records::{Records, read_layout, write_layout};
use crate::error::Error;
use crate::store::error::StoreErrorKind;
use crate::store::record::Namespace;
use crate::store::record::node::{NodeRecord, State};
use crate::store::{Name, Store};
use crate::value::layout::Layout;

/// Two layouts meet if their IDs of this long before and after the present lie in the same range.
const NEAR: Duration = Duration::from_secs(86_400);

/// The other layouts whose IDs lie near ours, each with the node ids that are leased now or set aside.
#[derive(Clone, Default)]
pub(super) struct Neighbours {
    in_use: Vec<(Layout, Vec<u64>)>,
    /// Whether the store keeps us out of other namespaces.
    is_refused: bool,
}

impl Neighbours {
    /// Looks again, and registers our layout if that is missing.
    pub(super) fn update(&mut self, ours: &Records, clock: &LeaseClock) {
        let look = || {
            let known = registered(ours)?;
            if !known.iter().any(|known| known.shape() == ours.layout.shape()) {
                let (name, record) = (Name::for_layout(&ours.layout), write_layout(&ours.layout));
                registry(&ours.space.store).swap(&name, None, &record)?;
            }
            in_use(ours, known, clock.now())
        };
        if ours.is_layouts_own() && !self.is_refused {
            match look() {
                Ok(in_use) => self.in_use = in_use,
                Err(error) => self.is_refused = is_refusal(&error),
            }
        }
    }

    /// Looks once, and writes nothing.
    pub(super) fn search(ours: &Records, clock: &LeaseClock) -> Result<Self, Error> {
        match ours.is_layouts_own().then(|| in_use(ours, registered(ours)?, clock.now())) {
            Some(Err(error)) if !is_refusal(&error) => Err(error),
            found => Ok(Self {
                in_use: found.and_then(Result::ok).unwrap_or_default(),
                is_refused: false,
            }),
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.in_use.is_empty()
    }

    /// The first of `nodes` that can give the same IDs as a node id in use under another layout.
    pub(super) fn overlap(
        &self,
        layout: &Layout,
        mut nodes: impl Iterator<Item = u64>,
    ) -> Option<Error> {
        let overlaps = self.overlaps(layout);
        nodes.find_map(|node| {
            let (other, other_node) = overlaps(node)?;
            Some(Error::LayoutsOverlap { node, other_layout: other.to_string(), other_node })
        })
    }

    /// For a node id of `layout`, the other layout and node id that can give the same IDs.
    pub(super) fn overlaps(&self, layout: &Layout) -> impl Fn(u64) -> Option<(Layout, u64)> {
        let bits = |layout: &Layout, node| layout.encode(0, node, 0).unwrap_or_default();
        let mut others = Vec::new();
        for (other, theirs) in &self.in_use {
            // Time and sequence take every value, so only the bits of both node ids keep IDs apart.
            let both = bits(layout, layout.node_count() - 1) & bits(other, other.node_count() - 1);
            let theirs: HashMap<_, _> =
                theirs.iter().rev().map(|&node| (bits(other, node) & both, node)).collect();
            others.push((other, both, theirs));
        }
        move |node| {
            others.iter().find_map(|(other, both, theirs)| {
                Some((**other, *theirs.get(&(bits(layout, node) & both))?))
            })
        }
    }
}

fn is_refusal(error: &Error) -> bool {
    matches!(error, Error::Store(error) if error.kind() == StoreErrorKind::Permanent)
}

/// The namespace that has a record for each layout in use, under the name of its own namespace.
pub(crate) fn registry(store: &Arc<dyn Store>) -> Namespace {
    Namespace { store: Arc::clone(store), namespace: Name::trusted("rimeid.layouts") }
}

fn registered(ours: &Records) -> Result<Vec<Layout>, Error> {
    let listing = registry(&ours.space.store).list()?;
    Ok(listing.values().filter_map(|text| read_layout(text).ok()).collect())
}

fn in_use(
    ours: &Records,
    known: Vec<Layout>,
    now: Duration,
) -> Result<Vec<(Layout, Vec<u64>)>, Error> {
    let our_ids = ids_near(&ours.layout, now);
    let meets_ours = |other: &Layout| {
        let ids = ids_near(other, now);
        other.shape() != ours.layout.shape()
            && ids.start() <= our_ids.end()
            && our_ids.start() <= ids.end()
    };
    let with_nodes = |other: Layout| {
        let is_live =
            |record: &NodeRecord| record.is_leased(&other, now) || record.state == State::SetAside;
        let records = Records::new(&ours.space.store, None, &other).all()?.into_iter();
        let live = records.filter(|(_, record)| record.as_ref().is_ok_and(is_live));
        Ok((other, live.map(|(node, _)| node).collect()))
    };
    known.into_iter().filter(meets_ours).map(with_nodes).collect()
}

fn ids_near(layout: &Layout, now: Duration) -> RangeInclusive<u64> {
    let id = |time, node, sequence| {
        let tick = layout.ticks_begun(time).clamp(1, layout.tick_count()) - 1;
        layout.encode(tick, node, sequence).unwrap_or_default()
    };
    id(now.saturating_sub(NEAR), 0, 0)
        ..=id(now.saturating_add(NEAR), layout.node_count() - 1, layout.ids_per_tick() - 1)
}
