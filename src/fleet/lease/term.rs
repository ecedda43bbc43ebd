//! One term of one node id, and what its holder can tell from a record that is not as it left it.

use std::collections::VecDeque;
use std::sync::Arc;

use super::claim::Claimer;
use super::lane::Lane;
use super::loan::{Note, Subject};
use super::quarantine::{Acknowledged, Quarantine};
use crate::engine::Node;
use crate::store::record::node::{NodeRecord, WriteId};

/// How many writes that had no answer are kept in mind. An older one that lands is a false alarm.
const MAX_UNANSWERED: usize = 1024;

#[derive(Clone)]
pub(super) struct Term {
    pub(super) node: Arc<Node>,
    /// Where the term before ended.
    pub(super) from: u64,
    /// The tick in which it was claimed.
    pub(super) since: u64,
    /// The id of our last write.
    pub(super) write_id: WriteId,
    /// Our last write that the store acknowledged.
    pub(super) acknowledged: NodeRecord,
    /// What the store was last seen to hold, which the next swap expects.
    pub(super) stored: Option<NodeRecord>,
    /// What we have sent since the acknowledged write without getting an answer.
    pub(super) unanswered: VecDeque<NodeRecord>,
    /// The record that we claimed.
    pub(super) predecessor: Option<NodeRecord>,
    pub(super) quarantine: Quarantine,
    /// What tells the machine's other processes of the reservation, and its name.
    pub(super) note: Option<(Note, String)>,
}

/// Why the store refused a holder's swap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Finding {
    /// A write of ours whose answer was lost has been applied.
    OwnLateWrite,
    /// Our window ran out and another process claimed the node id. What is left of the window is
    /// still ours.
    TakenOver,
    /// The record is gone, or older than our last write. Nobody else is using the node id.
    Forgotten,
    /// The store forgot our write, and another process has claimed ticks that are ours.
    Contested,
    /// A copy of this process has written under our token.
    Twin,
}

impl Term {
    /// Notes a write, and lets the shards use its window. Only ticks that came by here are ever used.
    pub(super) fn acknowledge(
        &mut self,
        record: NodeRecord,
        write: Acknowledged,
        claimer: &Claimer,
    ) {
        let (layout, ended) = (&claimer.records.layout, self.acknowledged.window_end());
        let length = claimer.quarantine.unwrap_or(claimer.settling);
        self.quarantine = self.quarantine.after(write, ended, length, layout);
        let start = match self.quarantine {
            _ if record.is_released() => None,
            _ if claimer.quarantine.is_none() && !claimer.lanes.are_needed => {
                Some((Lane::Settled, 0))
            }
            // Ticks that it drew from its grace may still lie beyond the window.
            Quarantine::Served(_)
                if self.node.limit() > record.window_end() && claimer.quarantine.is_none() =>
            {
                Some((Lane::New, 0))
            }
            Quarantine::Served(first_tick) => Some((Lane::Settled, first_tick)),
            _ => claimer.quarantine.is_none().then_some((Lane::New, 0)),
        };
        if let Some((lane, first_tick)) = start {
            claimer.lanes.enter(lane, &self.node);
            self.node.grant(first_tick.max(self.from)..record.window_end());
            self.lend(record.until(), claimer);
        }
        (self.stored, self.acknowledged) = (Some(record.clone()), record);
        self.unanswered.clear();
    }

    /// A quarantine's proof has no room for a borrower.
    fn lend(&mut self, until: u64, claimer: &Claimer) {
        let open = || {
            let name = Subject::of(&self.node, self.from, claimer.fingerprint)?.name(claimer)?;
            Some((claimer.host.note(&name, &claimer.records.layout)?, name))
        };
        if self.note.is_none() && claimer.quarantine.is_none() {
            self.note = open();
        }
        self.note.iter().for_each(|(note, _)| note.offer(until));
    }

    /// Shuts callers and borrowers out. None of them uses the tick that this returns, or a later one.
    pub(super) fn shut(&mut self, claimer: &Claimer) -> u64 {
        self.node.shut();
        self.withdraw_note(claimer).max(self.node.ticks_used()).max(self.from)
    }

    /// Returns the end of what was borrowed.
    pub(super) fn withdraw_note(&mut self, claimer: &Claimer) -> u64 {
        self.note.take().map_or(0, |(note, name)| {
            claimer.host.remove_note(&name);
            note.withdraw().min(self.acknowledged.until())
        })
    }

    /// Notes a write that may have been applied, or may be yet.
    pub(super) fn note_unanswered(&mut self, record: NodeRecord) {
        if self.unanswered.len() == MAX_UNANSWERED {
            self.unanswered.pop_front();
        }
        self.unanswered.push_back(record);
    }

    /// The least that a renewal may write. It does not lower a write of ours whose answer was lost,
    /// since a twin may have heard that answer.
    pub(super) fn farthest_until(&self) -> u64 {
        let ours =
            self.stored.as_ref().filter(|stored| stored.token() == self.acknowledged.token());
        ours.map_or(0, NodeRecord::until).max(self.acknowledged.until())
    }

    /// Judges what was `found` in our record's place. `is_overdue` says that our window is nearly
    /// over by our own clock.
    pub(super) fn judge(&self, found: Option<&NodeRecord>, is_overdue: bool) -> Finding {
        let ours = &self.acknowledged;
        let Some(found) = found else { return Finding::Forgotten };
        if found == ours || self.unanswered.contains(found) {
            return Finding::OwnLateWrite;
        }
        if found.token() == ours.token() {
            let is_older = found.serial().is_some_and(|serial| Some(serial) < ours.serial());
            return if is_older { Finding::Forgotten } else { Finding::Twin };
        }
        // A claim of the record as we left it has a higher term, and starts where our window ends.
        // An operator's record does not say where it starts, and is judged by whether ours was due.
        let starts_after_us = found.first_tick().map_or(is_overdue, |first| first >= ours.until());
        if found.term > ours.term && found.until() >= ours.until() && starts_after_us {
            return Finding::TakenOver;
        }
        // An earlier term ends before ours. Only a release moves an end back, so a record that
        // reaches farther is harmless only if we saw that very term released, or it was last renewed
        // long before our claim.
        let was_released = self.predecessor.as_ref().is_some_and(|before| {
            before.is_released() && (before.term, before.token()) == (found.term, found.token())
        });
        let is_stale = found.tenure().is_some_and(|tenure| tenure.window_end <= self.since);
        if found.term < ours.term && (found.until() <= self.from || was_released || is_stale) {
            Finding::Forgotten
        } else {
            Finding::Contested
        }
    }
}
