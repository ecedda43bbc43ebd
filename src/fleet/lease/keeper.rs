//! Holding node ids: renewing, replacing and releasing them.
//!
//! A keeper has no thread of its own, so the simulation and the models drive it step by step.

use super::claim::{Claimer, Obstacle, Wanted};
use super::node_record::{NodeRecord, Reserved, State};
use super::quarantine::{Acknowledged, Quarantine};
use super::records;
use super::settings::Lease;
use super::term::{Finding, Term};
use super::watch::Watch;
use crate::engine::Table;
use crate::error::Error;
use crate::generator::node_source::NodeRequest;
use crate::process::{fork, restore};
use crate::report::health::Findings;
use crate::store::{StoreError, identity};

/// How often a swap is tried. Each refusal is a write of ours landing late, or the store forgetting.
const MAX_TRIES: usize = 4;

/// One of the generator's node ids.
#[derive(Clone)]
struct Holding {
    wanted: Wanted,
    /// `None` until it is claimed, and again once it is lost.
    term: Option<Term>,
}

#[cfg_attr(test, derive(Clone))]
pub(crate) struct Keeper {
    pub(super) claimer: Claimer,
    holdings: Vec<Holding>,
    table: Table,
    pub(super) watch: Watch,
    /// [`fork::copies`] when the terms began.
    copies: u64,
}

impl Keeper {
    pub(super) fn new(lease: &Lease, request: &NodeRequest, claimer: Claimer) -> Self {
        let nodes = request.nodes.iter().map(|id| id.map_or(Wanted::Any, Wanted::Given));
        let spares = request.spares.iter().map(|id| id.map_or(Wanted::Spare, Wanted::Given));
        Self {
            claimer,
            holdings: nodes.chain(spares).map(|wanted| Holding { wanted, term: None }).collect(),
            table: Table::new(Vec::new()),
            watch: Watch::new(lease, &request.sharding.layout, request.reporter.clone()),
            copies: fork::copies(),
        }
    }

    pub(crate) fn table(&self) -> Table {
        self.table.clone()
    }

    /// Puts the nodes in a table, once all have been claimed.
    pub(super) fn fill_table(&mut self) {
        self.table = Table::new(self.terms().map(|term| term.node.clone()).collect());
    }

    /// Puts the nodes in the places of those that a forked child has inherited.
    pub(super) fn move_into(&mut self, table: &Table) -> Result<(), Error> {
        self.table = table.clone();
        self.terms().enumerate().try_for_each(|(index, term)| table.replace(index, &term.node))
    }

    /// Renews every window, and replaces every node id that was lost.
    pub(crate) fn renew(&mut self) -> Result<(), Error> {
        if self.holdings.is_empty() {
            return Ok(());
        }
        self.notice_a_restore();
        let began = self.claimer.clock.moment();
        let jump = self.claimer.clock.check(&self.claimer.records.space)?;
        if self.check_quarantine().is_err() {
            self.watch.quarantine.publish(&mut self.claimer)?;
        }
        let renewed = self.extend().and(self.replace_lost());
        // This can wait, and on a slow store it would hold up the next renewal.
        let took = self.claimer.clock.elapsed(began);
        let has_time = took < self.claimer.window / if self.watch.is_urgent() { 4 } else { 8 };
        let has_answered =
            matches!(renewed, Ok(()) | Err(Error::StoreForgot { .. } | Error::Twin { .. }));
        if has_answered && has_time && self.watch.bind(&mut self.claimer).is_ok() {
            self.watch.survey(&mut self.claimer);
        }
        renewed.and(self.check_quarantine()).and(jump.map_or(Ok(()), Err))
    }

    /// A closed keeper has renewed nothing.
    pub(super) fn report_renewal(&self, outcome: &Result<(), Error>) {
        if !self.holdings.is_empty() {
            self.watch.monitor.reporter.renewal(outcome);
        }
    }

    /// Shuts callers out and gives back what they did not use. Nothing is renewed afterwards.
    pub(crate) fn close(&mut self) -> Result<(), Error> {
        let released = self.release();
        self.holdings.clear();
        released
    }

    /// Ends every term.
    pub(super) fn release(&mut self) -> Result<(), Error> {
        self.terms().for_each(|term| term.node.shut());
        self.notice_a_restore();
        let released =
            self.rewrite(State::Released, |_, term| term.node.ticks_used().max(term.from));
        if self.terms().next().is_some() {
            self.watch.monitor.reporter.release(&released);
        }
        for holding in &mut self.holdings {
            holding.term = None;
        }
        released
    }

    /// Starts afresh if [`after_restore`](fork::after_restore) was called, and tells whether it was.
    pub(super) fn notice_a_restore(&mut self) -> bool {
        restore::notice();
        let was_restored = self.copies != fork::copies();
        if was_restored {
            self.start_afresh();
        }
        was_restored
    }

    /// Gives up every term, with no release: a copy of this process may be using the same windows.
    pub(crate) fn start_afresh(&mut self) {
        self.copies = fork::copies();
        self.table.nodes().for_each(|node| node.shut());
        for term in self.holdings.iter_mut().filter_map(|holding| holding.term.take()) {
            term.node.shut();
        }
        self.claimer.start_afresh();
    }

    pub(crate) fn findings(&self) -> Findings {
        self.watch.findings(&self.claimer, &self.nodes())
    }

    pub(super) fn nodes(&self) -> Vec<u64> {
        self.terms().map(|term| term.node.id()).collect()
    }

    /// The node ids that were picked, and not given.
    pub(super) fn picked(&self) -> Vec<u64> {
        let picked = self.holdings.iter().filter(|it| !matches!(it.wanted, Wanted::Given(_)));
        picked.filter_map(|holding| Some(holding.term.as_ref()?.node.id())).collect()
    }

    /// Moves the end of every window forward.
    pub(super) fn extend(&mut self) -> Result<(), Error> {
        self.rewrite(State::Leased, |claimer, term| {
            let until =
                claimer.window_end(claimer.clock.now(), term.node.ticks_used().max(term.from));
            until.max(term.farthest_until())
        })
    }

    /// Moves the ends of all our records at once. A term that turns out to be over is dropped.
    fn rewrite(
        &mut self,
        state: fn(Reserved) -> State,
        until: impl Fn(&Claimer, &Term) -> u64,
    ) -> Result<(), Error> {
        let (mut left, mut outcome): (Vec<_>, _) = ((0..self.holdings.len()).collect(), Ok(()));
        for _ in 0..MAX_TRIES {
            let (claimer, mut changes) = (&self.claimer, Vec::new());
            let sent_at = claimer.clock.now();
            for (index, holding) in self.holdings.iter_mut().enumerate() {
                let Some(term) = holding.term.as_mut() else { continue };
                if left.binary_search(&index).is_ok() {
                    let reserved =
                        Reserved { until: until(claimer, term), by: term.write_id.next() };
                    let new = NodeRecord { term: term.acknowledged.term, state: state(reserved) };
                    changes.push((index, term, new));
                }
            }
            let swaps: Vec<_> = changes
                .iter()
                .map(|(_, term, new)| (term.node.id(), term.stored.as_ref(), new))
                .collect();
            let results = claimer.records.swap_each(&swaps);
            let write = Acknowledged { sent_at, answered_at: claimer.clock.time.wall() };

            let mut refused = Vec::new();
            for ((index, term, new), result) in changes.into_iter().zip(results) {
                match result {
                    Ok(true) => {
                        term.acknowledge(new, write, claimer.quarantine, &claimer.records.layout)
                    }
                    Ok(false) => refused.push((index, term.node.id())),
                    Err(error) => {
                        term.note_unanswered(new);
                        outcome = outcome.and(Err(error));
                    }
                }
            }
            // A process that has been told of a restore expects twins.
            if refused.is_empty() || self.notice_a_restore() {
                return outcome;
            }
            match self.watch.check_store(&self.claimer) {
                // It may be our own store, emptied and since used by others. We write nothing there.
                Err(Error::WrongStore { .. }) => {
                    self.start_afresh();
                    return Err(self.watch.note_forgetting(&self.claimer, &identity::key(), true));
                }
                checked => checked?,
            }
            let ids: Vec<_> = refused.iter().map(|(_, id)| *id).collect();
            let mut found = self.claimer.records.some(&ids)?;
            for &(index, id) in &refused {
                outcome = outcome.and(self.reconcile(index, found.remove(&id).transpose()));
            }
            left = refused.into_iter().map(|(index, _)| index).collect();
        }
        outcome.and(Err(StoreError::new("the record of a node id keeps changing").into()))
    }

    /// Acts on what was `found` where a swap was refused.
    fn reconcile(
        &mut self,
        index: usize,
        found: Result<Option<NodeRecord>, Error>,
    ) -> Result<(), Error> {
        // Unless it is put back, the term is over. Its shards keep what is left of their window.
        let Some(mut term) = self.holdings[index].term.take() else { return Ok(()) };
        let Claimer { records, clock, window, .. } = &self.claimer;
        let is_overdue = term.acknowledged.free_in(&records.layout, clock.now()) < *window / 4;
        let (found, id) = (found?, term.node.id());
        match term.judge(found.as_ref(), is_overdue) {
            Finding::OwnLateWrite => {}
            Finding::TakenOver => return Ok(()),
            Finding::Twin => {
                term.node.shut();
                self.start_afresh();
                return Err(self.watch.note_twin(&self.claimer, &records::key(id)));
            }
            Finding::Forgotten => {
                term.quarantine = term.quarantine.after_a_break();
                self.watch.note_forgetting(&self.claimer, &records::key(id), false);
            }
            Finding::Contested => {
                term.node.shut();
                return Err(self.watch.note_forgetting(&self.claimer, &records::key(id), true));
            }
        }
        self.holdings[index].term = Some(Term { stored: found, ..term });
        Ok(())
    }

    /// Callers are waiting, and copies that were restored together race for the same node ids.
    fn replace_lost(&mut self) -> Result<(), Error> {
        for _ in 1..MAX_TRIES {
            match self.claim_missing() {
                Err(Obstacle::LostRace(_)) => {}
                outcome => return Ok(outcome?),
            }
        }
        Ok(self.claim_missing()?)
    }

    /// Claims a node id for every holding that has none.
    pub(super) fn claim_missing(&mut self) -> Result<(), Obstacle> {
        let missing = (0..self.holdings.len()).filter(|&index| self.holdings[index].term.is_none());
        let (missing, wanted): (Vec<_>, Vec<_>) =
            missing.map(|index| (index, self.holdings[index].wanted)).unzip();
        if missing.is_empty() {
            return Ok(());
        }
        self.watch.check_claim(&self.claimer)?;
        let ours = self.nodes();
        let mut outcome = Ok(());
        let claims = self.claimer.claim(&wanted, &ours, &self.table, &self.watch.neighbours)?;
        // A restore from here on shuts these nodes. After an earlier one, a twin may have them too.
        if self.notice_a_restore() {
            return self.claim_missing();
        }
        for (index, claimed) in missing.into_iter().zip(claims) {
            match claimed {
                Ok(term) => {
                    outcome =
                        outcome.and(self.table.replace(index, &term.node).map_err(Into::into));
                    self.holdings[index].term = Some(term);
                }
                Err(obstacle) => outcome = outcome.and(Err(obstacle)),
            }
        }
        outcome
    }

    /// Fails while any node id is in quarantine.
    pub(super) fn check_quarantine(&self) -> Result<(), Error> {
        self.terms().try_for_each(|term| {
            let length = self.claimer.quarantine.unwrap_or_default();
            let remaining = match term.quarantine {
                Quarantine::Served(_) => return Ok(()),
                Quarantine::Running(start) => {
                    start.saturating_add(length).saturating_sub(self.claimer.clock.now())
                }
                Quarantine::Due => length,
            };
            Err(Error::Quarantined { node: term.node.id(), remaining })
        })
    }

    fn terms(&self) -> impl Iterator<Item = &Term> + Clone {
        self.holdings.iter().filter_map(|holding| holding.term.as_ref())
    }
}

#[cfg(test)]
impl Keeper {
    /// The keeper as a copy of the process has it, on another machine.
    pub(crate) fn copy(
        &self,
        store: std::sync::Arc<dyn crate::store::Store>,
        time: std::sync::Arc<dyn super::time::Time>,
        host: std::sync::Arc<dyn super::host::Host>,
    ) -> Self {
        let mut copy = self.clone();
        copy.claimer.records.space.store = store;
        (copy.claimer.clock.time, copy.claimer.host) = (time, host);
        copy.table = self.table.copy(|node| node.copy(&self.claimer.sharding));
        for term in copy.holdings.iter_mut().filter_map(|holding| holding.term.as_mut()) {
            term.node = copy.table.find(term.node.id()).unwrap();
        }
        copy
    }
}
