//! Node ids that are set aside or closed have no holder to renew them, so every holder remembers them.
//!
//! Setting one aside again is always safe. If it has been leased since, its holder finds a record
//! that reaches past its own, stops, and raises the alarm.

use std::collections::BTreeMap;

use super::label::Label;
use super::records::{Records, RecordsByNode};
use crate::error::Error;
use crate::store::record::Listing;
use crate::store::record::node::{NodeRecord, State};

/// The records without an end that have been seen.
#[derive(Clone, Default)]
pub(super) struct SetAside {
    seen: BTreeMap<u64, SeenRecord>,
    /// Whether the store is known to have lost writes since all these were last in it.
    pub(super) is_in_doubt: bool,
}

#[derive(Clone)]
struct SeenRecord {
    record: NodeRecord,
    label: Option<Label>,
    first_seen_in: u64,
}

pub(super) struct LostRecord {
    pub(super) node: u64,
    pub(super) was_leased_since: bool,
    found: Option<NodeRecord>,
    record: NodeRecord,
    label: Option<Label>,
}

impl SetAside {
    /// Compares what was `found` in the present `tick` with what was seen before, and remembers it.
    pub(super) fn losses(
        &mut self,
        listing: &Listing,
        found: &RecordsByNode,
        tick: u64,
    ) -> Vec<LostRecord> {
        let mut losses = Vec::new();
        self.seen.retain(|&node, seen| {
            // No lease takes a damaged record.
            let Ok(found) = found.get(&node).cloned().transpose() else { return true };
            match &found {
                Some(found) if found.is_endless() && found.term == seen.record.term => return true,
                // Freeing starts a later term. So do a few claims after a loss, which is the likelier.
                Some(found) if found.term > seen.record.term => {
                    let is_set_aside = seen.record.state == State::SetAside;
                    if !(self.is_in_doubt && is_set_aside && found.token().is_some())
                        || found.is_endless()
                    {
                        return false;
                    }
                }
                _ => {}
            }
            let term = seen.record.term.max(found.as_ref().map_or(0, |found| found.term + 1));
            let was_leased_since = found
                .as_ref()
                .is_some_and(|it| !it.is_endless() && it.until() > seen.first_seen_in);
            let record = NodeRecord { term, ..seen.record.clone() };
            losses.push(LostRecord {
                node,
                was_leased_since,
                found,
                record,
                label: seen.label.clone(),
            });
            true
        });
        for (&node, record) in found {
            let Some(record) = record.as_ref().ok().filter(|it| it.is_endless()) else { continue };
            let first = || SeenRecord { record: record.clone(), label: None, first_seen_in: tick };
            let seen = self.seen.entry(node).or_insert_with(first);
            seen.label = Label::of(listing, node, seen.record.term).or(seen.label.take());
        }
        losses
    }
}

/// Tells whether every record was written. Another holder may have been quicker, or a lease.
pub(super) fn write_back(
    losses: &[LostRecord],
    listing: &Listing,
    records: &Records,
) -> Result<bool, Error> {
    let swaps: Vec<_> = losses.iter().map(|it| (it.node, it.found.as_ref(), &it.record)).collect();
    let written: Vec<_> = records.swap_each(&swaps).into_iter().collect::<Result<_, _>>()?;
    let labels = losses.iter().filter_map(|it| Some((it.node, it.record.term, it.label.clone()?)));
    Label::write_each(&records.space, listing, labels)?;
    Ok(!written.contains(&false))
}
