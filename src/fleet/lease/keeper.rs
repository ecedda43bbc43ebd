//! Holding node ids: renewing, replacing and releasing them. [`grace`](super::grace) has what a keeper
//! does when that fails.
//!
//! A keeper has no thread of its own, so the simulation and the models drive it step by step.

use std::sync::Arc;

use super::claim::{Claimer, Obstacle, Wanted};
use super::loan::Loan;
use super::quarantine::{Acknowledged, Quarantine};
use super::records;
use super::settings::Lease;
use super::term::{Finding, Term};
use super::watch::Watch;
use crate::engine::{Node, Table};
use crate::error::Error;
use crate::generator::node_source::NodeRequest;
use crate::process::{fork, restore};
use crate::report::health::Findings;
use crate::store::record::node::{NodeRecord, Reserved, State, Tenure};
use crate::store::{StoreError, identity};

/// How often a swap is tried. Each refusal is a write of ours landing late, or the store forgetting.
const MAX_TRIES: usize = 4;

/// One of the generator's node ids.
#[derive(Clone)]
pub(super) struct Holding {
    pub(super) wanted: Wanted,
    /// `None` until it is claimed, and again once it is lost.
    pub(super) term: Option<Term>,
    /// What stands in for the term while the store is down, if that reaches farther.
    pub(super) loan: Option<Loan>,
}

impl Holding {
    /// The node that callers use.
    pub(super) fn node(&self) -> Option<&Arc<Node>> {
        self.loan.as_ref().map(|loan| &loan.node).or(self.term.as_ref().map(|term| &term.node))
    }

    pub(super) fn reserved_until(&self) -> u64 {
        let own = self.term.as_ref().map_or(0, |term| term.acknowledged.until());
        own.max(self.loan.as_ref().map_or(0, Loan::until))
    }
}

#[cfg_attr(test, derive(Clone))]
pub(crate) struct Keeper {
    pub(super) claimer: Claimer,
    pub(super) holdings: Vec<Holding>,
    pub(super) table: Table,
    pub(super) watch: Watch,
    /// [`fork::copies`] when the terms began.
    copies: u64,
    /// Whether the store has passed the checks that come before a first claim.
    is_admitted: bool,
    /// Why the last try at the store failed, if it did.
    pub(super) failure: Option<Error>,
    /// Whether there was grace enough to go on after that.
    pub(crate) is_riding_out: bool,
    pub(super) last_try_was_slow: bool,
    /// Nodes that another process has claimed too, and that are shut once this renewal has replaced them.
    contested: Vec<Arc<Node>>,
}

impl Keeper {
    pub(super) fn new(lease: &Lease, request: &NodeRequest, claimer: Claimer) -> Self {
        let nodes = request.nodes.iter().map(|id| id.map_or(Wanted::Any, Wanted::Given));
        let spares = request.spares.iter().map(|id| id.map_or(Wanted::Spare, Wanted::Given));
        Self {
            claimer,
            holdings: nodes
                .chain(spares)
                .map(|wanted| Holding { wanted, term: None, loan: None })
                .collect(),
            table: Table::new(Vec::new()),
            watch: Watch::new(lease, &request.sharding.layout, request.reporter.clone()),
            copies: fork::copies(),
            is_admitted: false,
            failure: None,
            is_riding_out: false,
            last_try_was_slow: false,
            contested: Vec::new(),
        }
    }

    pub(crate) fn table(&self) -> Table {
        self.table.clone()
    }

    /// Puts the nodes in a table, once all have been claimed.
    pub(super) fn fill_table(&mut self) {
        self.table = Table::new(self.holdings.iter().filter_map(Holding::node).cloned().collect());
    }

    /// Puts the nodes in the places of those that a forked child has inherited.
    pub(super) fn move_into(&mut self, table: &Table) -> Result<(), Error> {
        self.table = table.clone();
        let nodes = self.holdings.iter().filter_map(Holding::node);
        nodes.enumerate().try_for_each(|(index, node)| table.replace(index, node))
    }

    /// Renews every window, and replaces every node id that was lost. If the store fails, it draws on
    /// the grace.
    pub(crate) fn renew(&mut self) -> Result<(), Error> {
        if self.holdings.is_empty() {
            return Ok(());
        }
        let began = self.claimer.clock.moment();
        let outcome = self.try_to_renew();
        self.contested.drain(..).for_each(|node| node.shut());
        let took = self.claimer.clock.since(began);
        self.is_riding_out = match outcome {
            Err(Error::Store(_)) => {
                self.claimer.clock.check_against_monotonic();
                self.ride_out(took)
            }
            Err(Error::ClockSkew { .. }) => !self.claimer.clock.has_jumped() && self.ride_out(took),
            _ => false,
        };
        self.last_try_was_slow &= outcome.is_err();
        self.failure = outcome.clone().err();
        outcome
    }

    /// Makes sure that the store is fit, and is the one that was meant.
    pub(super) fn admit(&mut self) -> Result<(), Error> {
        let Self { claimer, watch, .. } = self;
        watch.check_durable(claimer)?;
        watch.bind(claimer)?;
        watch.survey(claimer);
        watch.quarantine.publish(claimer)?;
        self.is_admitted = true;
        Ok(())
    }

    fn try_to_renew(&mut self) -> Result<(), Error> {
        self.notice_a_restore();
        // A process that started on a loan has not reached the store yet.
        if !self.is_admitted {
            self.admit()?;
        }
        let began = self.claimer.clock.moment();
        let (may_claim, skew) = match self.claimer.clock.check(&self.claimer.records.space) {
            // The wrong clock may be the store's, which must not stop a whole fleet. So what is held
            // is renewed by the monotonic clock. Only the quarantine's proof needs clocks that agree.
            Err(skew @ Error::ClockSkew { .. }) if self.claimer.quarantine.is_none() => {
                (false, Some(skew))
            }
            checked => (true, checked?),
        };
        if self.check_quarantine().is_err() {
            self.watch.quarantine.publish(&mut self.claimer)?;
        }
        let renewed = self.extend().and(if may_claim { self.replace_lost() } else { Ok(()) });
        // This can wait, and on a slow store it would hold up the next renewal.
        let took = self.claimer.clock.elapsed(began);
        let has_time = took < self.claimer.window / if self.watch.is_urgent() { 4 } else { 8 };
        let has_answered =
            matches!(renewed, Ok(()) | Err(Error::StoreForgot { .. } | Error::Twin { .. }));
        if has_answered && has_time && self.watch.bind(&self.claimer).is_ok() {
            self.watch.survey(&mut self.claimer);
        }
        renewed.and(self.check_quarantine()).and(skew.map_or(Ok(()), Err))
    }

    /// A closed keeper has renewed nothing.
    pub(super) fn report_renewal(&self, outcome: &Result<(), Error>) {
        if !self.holdings.is_empty() {
            self.watch.monitor.reporter.renewal(outcome);
        }
    }

    /// Shuts callers out and gives back what they did not use. Nothing is renewed afterwards.
    pub(crate) fn close(&mut self) -> Result<(), Error> {
        self.holdings.iter().filter_map(Holding::node).for_each(|node| node.shut());
        // A release that gets no answer may land later, so it ends the note. That is kept for a
        // successor unless the store is seen to take writes.
        let is_worth_keeping = |term: &Term| {
            let has_grace = term.acknowledged.until() > term.acknowledged.window_end();
            term.note.is_some() && (has_grace || self.failure.is_some())
        };
        let renewed = if self.terms().any(is_worth_keeping) { self.extend() } else { Ok(()) };
        let released = match renewed {
            Err(Error::Store(_)) => {
                self.watch.monitor.reporter.release(&renewed);
                renewed
            }
            _ => renewed.and(self.release()),
        };
        self.holdings.clear();
        released
    }

    /// Ends every term.
    pub(super) fn release(&mut self) -> Result<(), Error> {
        let terms = self.holdings.iter_mut().map(|holding| holding.term.as_mut());
        let ends: Vec<_> = terms.map(|term| term.map_or(0, |it| it.shut(&self.claimer))).collect();
        self.notice_a_restore();
        let released = self.rewrite(State::Released, |_, index, _, _| (ends[index], ends[index]));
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
            Loan::forget_all(&self.claimer);
        }
        was_restored
    }

    /// Gives up every term, with no release: a copy of this process may be using the same windows.
    pub(crate) fn start_afresh(&mut self) {
        self.copies = fork::copies();
        self.table.nodes().for_each(|node| node.shut());
        for holding in &mut self.holdings {
            holding.term.take().map(|mut term| term.shut(&self.claimer));
            holding.loan = None;
        }
        self.claimer.start_afresh();
    }

    pub(crate) fn findings(&self) -> Findings {
        let findings = self.watch.findings(&self.claimer, &self.nodes());
        // A clock that has jumped gets no grace.
        let has_grace =
            self.is_riding_out || !matches!(self.failure, Some(Error::ClockSkew { .. }));
        let end = self.holdings.iter().map(Holding::reserved_until).min().filter(|_| has_grace);
        let warning = findings.warning.or(self.failure.clone().filter(|_| self.is_riding_out));
        Findings { warning, grace_end: end.unwrap_or(0), ..findings }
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
        self.rewrite(State::Leased, |claimer, _, wanted, term| {
            let used = term.node.ticks_used().max(term.from);
            let (window_end, until) = claimer.reserve(wanted, claimer.clock.now(), used);
            (window_end.max(term.acknowledged.window_end()), until.max(term.farthest_until()))
        })
    }

    /// Moves the `ends` of all our windows and reservations at once. A term that turns out to be over is dropped.
    fn rewrite(
        &mut self,
        state: fn(Reserved) -> State,
        ends: impl Fn(&Claimer, usize, Wanted, &Term) -> (u64, u64),
    ) -> Result<(), Error> {
        let (mut left, mut outcome): (Vec<_>, _) = ((0..self.holdings.len()).collect(), Ok(()));
        for _ in 0..MAX_TRIES {
            let (claimer, mut changes) = (&self.claimer, Vec::new());
            let sent_at = claimer.clock.now();
            for (index, holding) in self.holdings.iter_mut().enumerate() {
                let Some(term) = holding.term.as_mut() else { continue };
                if left.binary_search(&index).is_ok() {
                    let (window_end, until) = ends(claimer, index, holding.wanted, term);
                    let tenure = Some(Tenure { since: term.since, window_end });
                    let reserved = Reserved { until, by: term.write_id.next(), tenure };
                    let new = NodeRecord { term: term.acknowledged.term, state: state(reserved) };
                    changes.push((index, term, new, &mut holding.loan));
                }
            }
            let swaps: Vec<_> = changes
                .iter()
                .map(|(_, term, new, _)| (term.node.id(), term.stored.as_ref(), new))
                .collect();
            let results = claimer.records.swap_each(&swaps);
            let write = Acknowledged { sent_at, answered_at: claimer.clock.time.wall() };

            let mut refused = Vec::new();
            for ((index, term, new, loan), result) in changes.into_iter().zip(results) {
                match result {
                    Ok(true) => {
                        term.acknowledge(new, write, claimer);
                        if loan.take().is_some() {
                            outcome = outcome.and(self.table.replace(index, &term.node));
                        }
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
                term.shut(&self.claimer);
                self.start_afresh();
                return Err(self.watch.note_twin(&self.claimer, &records::key(id)));
            }
            Finding::Forgotten => {
                term.quarantine = term.quarantine.after_a_break();
                self.watch.note_forgetting(&self.claimer, &records::key(id), false);
            }
            Finding::Contested => {
                // The lanes keep the two apart for a moment longer, so that no call need fail.
                let Claimer { lanes, quarantine, .. } = &self.claimer;
                let is_given = matches!(self.holdings[index].wanted, Wanted::Given(_));
                if lanes.are_needed && quarantine.is_none() && !is_given {
                    term.withdraw_note(&self.claimer);
                    self.contested.push(term.node);
                } else {
                    term.shut(&self.claimer);
                }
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
        self.claimer.fingerprint = self.watch.monitor.identity.known;
        let ours =
            Vec::from_iter(self.nodes().into_iter().chain(self.contested.iter().map(|it| it.id())));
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
                    (self.holdings[index].term, self.holdings[index].loan) = (Some(term), None);
                }
                Err(obstacle) => outcome = outcome.and(Err(obstacle)),
            }
        }
        outcome
    }

    /// Fails while any node id is in quarantine.
    pub(super) fn check_quarantine(&self) -> Result<(), Error> {
        let Some(length) = self.claimer.quarantine else { return Ok(()) };
        self.terms().try_for_each(|term| {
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
        store: Arc<dyn crate::store::Store>,
        time: Arc<dyn super::time::Time>,
        host: Arc<dyn super::host::Host>,
    ) -> Self {
        let mut copy = self.clone();
        copy.claimer.records.space.store = store;
        (copy.claimer.clock.time, copy.claimer.host) = (time, host);
        copy.table = self.table.copy(|node| node.copy(&self.claimer.sharding));
        for term in copy.holdings.iter_mut().filter_map(|holding| holding.term.as_mut()) {
            (term.node, term.note) = (copy.table.find(term.node.id()).unwrap(), None);
        }
        copy
    }
}
