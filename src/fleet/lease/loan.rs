//! Borrowing: using another process's reservation while the store is down.
//!
//! Processes on one machine share a node id's word, so any of them can use the ticks that one has
//! reserved. A holder leaves a **note** of how far those reach, and the note outlives it. A process
//! that cannot reach the store draws on a note as a holder draws on its grace.
//!
//! # The race
//!
//! A release gives ticks back, which a borrower must not then use. So a borrower raises `drawn` and
//! then reads `until`, and the holder lowers `until` and then reads `drawn`. Both change `drawn`, so
//! one of them is first. If the borrower is, the holder keeps those ticks reserved. If the holder is,
//! the borrower finds the note withdrawn.

use std::cmp::Reverse;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::claim::{Claimer, Wanted};
use super::host::Cells;
use super::lane::{Lane, Lanes};
use crate::engine::{Node, Table};
use crate::process::splitmix::mix;
use crate::sync::AtomicU64;
use crate::value::fingerprint::Fingerprint;

/// How far one term's reservation reaches, in memory that the machine shares.
#[derive(Clone)]
pub(crate) struct Note(pub(crate) Arc<dyn Cells>);

impl Note {
    /// Offers the ticks before `until`, which the store has acknowledged.
    pub(crate) fn offer(&self, until: u64) {
        // Relaxed: it publishes nothing else.
        self.until().fetch_max(until, Relaxed);
    }

    /// Asks for the ticks before `end`, and returns the end of those that may be used.
    pub(crate) fn draw(&self, end: u64) -> u64 {
        // Acquire: see the race above.
        self.drawn().fetch_max(end, Acquire);
        self.until().load(Relaxed).min(end)
    }

    /// Ends the offer. No borrower uses the tick that this returns, or a later one.
    pub(crate) fn withdraw(&self) -> u64 {
        self.until().store(0, Relaxed);
        // Release: see the race above.
        self.drawn().fetch_add(0, Release)
    }

    fn until(&self) -> &AtomicU64 {
        &self.0.cells()[0]
    }

    fn drawn(&self) -> &AtomicU64 {
        &self.0.cells()[1]
    }
}

/// All that never changes in a note, which is its name.
#[derive(Clone, Copy)]
pub(super) struct Subject {
    node: u64,
    /// The nonce of the node id's words. With other words, a borrower would repeat the holder.
    words: u64,
    fingerprint: u64,
    from: u64,
}

impl Subject {
    /// `None` unless the node's words are the machine's.
    pub(super) fn of(node: &Node, from: u64, fingerprint: Option<Fingerprint>) -> Option<Self> {
        let fingerprint = fingerprint.map_or(0, |fingerprint| fingerprint.0);
        Some(Self { node: node.id(), words: node.nonce?, fingerprint, from })
    }

    /// `None` for a store that does not say where it is.
    pub(super) fn name(&self, claimer: &Claimer) -> Option<String> {
        let Self { node, words, fingerprint, from } = self;
        Some(format!("{}{words}-{fingerprint}-{from}.{node}", prefix(claimer)?))
    }

    fn parse(name: &str, prefix: &str) -> Option<Self> {
        let mut numbers = name.strip_prefix(prefix)?.split(['-', '.']).map(str::parse);
        let mut next = || numbers.next()?.ok();
        Some(Self { words: next()?, fingerprint: next()?, from: next()?, node: next()? })
    }
}

/// What the names of the notes of one layout, store and namespace start with.
fn prefix(claimer: &Claimer) -> Option<String> {
    let space = &claimer.records.space;
    let place = format!("{} {}", space.store.location()?, space.namespace);
    let hash = place.bytes().fold(0, |hash, byte| mix(hash ^ u64::from(byte)));
    Some(format!("{}.lease-{hash:016x}-", claimer.records.layout.shape()))
}

/// A node id that is used on another process's reservation.
#[derive(Clone)]
pub(super) struct Loan {
    pub(super) node: Arc<Node>,
    note: Note,
    from: u64,
}

impl Loan {
    /// The note on this machine that reaches farthest, if that is `beyond` a tick.
    pub(super) fn find(
        claimer: &Claimer,
        wanted: Wanted,
        beyond: u64,
        table: &Table,
    ) -> Option<Self> {
        let prefix = prefix(claimer)?;
        let will_do = |subject: &Subject| {
            let is_expected = claimer.expected.is_none_or(|it| it.0 == subject.fingerprint);
            is_expected
                && match wanted {
                    Wanted::Given(id) => id == subject.node,
                    _ => claimer.range.contains(&subject.node),
                }
        };
        let open = |name: String| {
            let subject = Subject::parse(&name, &prefix).filter(will_do)?;
            let note = claimer.host.note(&name, &claimer.records.layout)?;
            (note.until().load(Relaxed) > beyond).then_some((subject, note))
        };
        let mut notes: Vec<_> = claimer.host.names().into_iter().filter_map(open).collect();
        notes.sort_by_cached_key(|(_, note)| Reverse(note.until().load(Relaxed)));
        notes.into_iter().find_map(|(subject, note)| {
            let node = claimer.node(subject.node, table).ok()?;
            (node.nonce == Some(subject.words)).then_some(Self { node, note, from: subject.from })
        })
    }

    /// Removes the notes of a store. A snapshot has copied them, and a copy of their holder may release.
    pub(super) fn forget_all(claimer: &Claimer) {
        let Some(prefix) = prefix(claimer) else { return };
        let names = claimer.host.names().into_iter().filter(|name| name.starts_with(&prefix));
        names.for_each(|name| claimer.host.remove_note(&name));
    }

    /// The end of the reservation, as of a moment ago.
    pub(super) fn until(&self) -> u64 {
        self.note.until().load(Relaxed)
    }

    /// Lets the node use as many of the ticks before `end` as the note allows.
    pub(super) fn draw(&self, end: u64, lanes: &Lanes) {
        let end = self.note.draw(end);
        if end > self.node.limit() {
            lanes.enter(Lane::Grace, &self.node);
            self.node.grant(self.from..end);
        }
    }
}
