//! What a holder watches for besides its own records, and what it has to say about it.

use super::claim::Claimer;
use super::clock::Moment;
use super::layouts::Neighbours;
use super::quarantine_length::QuarantineLength;
use super::records::{self, Binding};
use super::settings::Lease;
use super::write_back::{SetAside, write_back};
use crate::error::Error;
use crate::report::Reporter;
use crate::report::health::Findings;
use crate::store::Name;
use crate::store::identity::{self, Sighting};
use crate::store::record::Monitor;
use crate::value::layout::Layout;

/// About how many holders read the whole namespace in a window, however many there are.
const READERS: u64 = 16;

#[derive(Clone)]
pub(super) struct Watch {
    pub(super) monitor: Monitor,
    /// When the fingerprint was first found gone.
    fingerprint_lost: Option<Moment>,
    /// Whether the namespace is known to have its layout.
    is_bound: bool,
    pub(super) neighbours: Neighbours,
    set_aside: SetAside,
    pub(super) quarantine: QuarantineLength,
    surveyed: Option<Moment>,
    /// Whether the namespace is to be read at the next renewal.
    is_urgent: bool,
    layout_damage: Option<Error>,
}

impl Watch {
    pub(super) fn new(lease: &Lease, layout: &Layout, reporter: Reporter) -> Self {
        Self {
            monitor: Monitor::new(lease.identity(), reporter),
            fingerprint_lost: None,
            is_bound: false,
            neighbours: Neighbours::default(),
            set_aside: SetAside::default(),
            quarantine: QuarantineLength::new(lease, layout),
            surveyed: None,
            is_urgent: true,
            layout_damage: None,
        }
    }

    /// What is wrong without being in the way of renewals, for a holder of the node ids `ours`.
    pub(super) fn findings(&self, claimer: &Claimer, ours: &[u64]) -> Findings {
        let findings = self.monitor.findings(claimer.clock.now());
        let most_severe_first = [
            findings.warning.clone().filter(Error::may_have_repeated),
            self.neighbours.overlap(&claimer.records.layout, ours.iter().copied()),
            findings.warning,
            claimer.damage.clone(),
            self.layout_damage.clone(),
            self.quarantine.problem(),
        ];
        Findings { warning: most_severe_first.into_iter().flatten().next(), ..findings }
    }

    /// Fails on a store other than the one that the lease was told to expect.
    pub(super) fn check_store(&mut self, claimer: &Claimer) -> Result<(), Error> {
        self.monitor.identity.check(&claimer.records.space)
    }

    /// Before the first write, refuses a store that is known to forget, unless the quarantine is on.
    pub(super) fn check_durable(&self, claimer: &Claimer) -> Result<(), Error> {
        let is_settled = self.is_bound || claimer.quarantine.is_some();
        if is_settled { Ok(()) } else { claimer.records.space.check_not_forgetful() }
    }

    /// Makes sure that the store is the expected one, and that the namespace is this layout's.
    pub(super) fn bind(&mut self, claimer: &Claimer) -> Result<(), Error> {
        if !self.is_bound {
            self.check_store(claimer)?;
            self.layout_damage = match claimer.records.binding()? {
                Binding::Missing(vacant) => {
                    claimer.records.bind(vacant.as_deref())?;
                    None
                }
                Binding::Ours => None,
                Binding::Damaged(error) => Some(error),
            };
            self.is_bound = true;
        }
        Ok(())
    }

    /// Whether the store has lost something that only a [`survey`](Self::survey) puts back.
    pub(super) fn is_urgent(&self) -> bool {
        self.is_urgent
    }

    /// Once a window, looks for other layouts and reads the namespace. Uniqueness does not rest on
    /// it, so a failure is left for the next time.
    pub(super) fn survey(&mut self, claimer: &mut Claimer) {
        let is_first = self.surveyed.is_none();
        if self.surveyed.is_none_or(|then| claimer.clock.since(then) >= claimer.window) {
            self.surveyed = Some(claimer.clock.moment());
            self.neighbours.update(&claimer.records, &claimer.clock);
            let is_our_turn =
                claimer.holders <= READERS || claimer.host.random() % claimer.holders < READERS;
            let may_be_mended = claimer.damage.is_some() || self.monitor.is_at_risk();
            self.is_urgent |= is_our_turn || may_be_mended;
            self.is_bound &= is_first || self.layout_damage.is_none();
            let _ = self.bind(claimer);
        }
        if self.is_urgent {
            self.is_urgent = match self.read_namespace(claimer) {
                Ok(is_done) => !is_done,
                Err(error) => error.may_pass(),
            };
        }
    }

    /// Writes back what the store has lost, and tells whether nothing is left to write.
    fn read_namespace(&mut self, claimer: &mut Claimer) -> Result<bool, Error> {
        let space = claimer.records.space.clone();
        let listing = space.list()?;
        let fingerprint = listing.get(&identity::key()).map(String::as_str);
        let sighting = self.monitor.see_fingerprint(&space, fingerprint);
        if sighting.is_err() && self.monitor.identity.is_strict() {
            return Ok(true);
        }

        let (found, now) = (claimer.nodes_in(&listing), claimer.clock.now());
        self.quarantine.note(&space, &listing);

        let losses =
            self.set_aside.losses(&listing, &found, claimer.records.layout.ticks_begun(now));
        if let Some(loss) = losses.iter().max_by_key(|loss| loss.was_leased_since) {
            self.raise(
                claimer,
                Error::forgot(space.path(&records::key(loss.node)), loss.was_leased_since),
            );
        }
        let is_whole = write_back(&losses, &listing, &claimer.records)?;
        self.set_aside.is_in_doubt &= !is_whole;
        self.quarantine.publish(claimer)?;
        if claimer.quarantine.is_none() {
            self.monitor.read_durability(&space);
        }

        let may_write = match sighting {
            Ok(Sighting::Unmade) => true,
            Ok(Sighting::Lost) => is_whole && self.has_waited_for_neighbours(claimer),
            other => {
                if other == Ok(Sighting::Replaced) {
                    self.note_lost_fingerprint(claimer);
                }
                self.fingerprint_lost = None;
                return Ok(is_whole);
            }
        };
        if may_write {
            self.monitor.identity.write(&space)?;
            self.fingerprint_lost = None;
        }
        Ok(is_whole && may_write)
    }

    /// While the fingerprint is gone, no process that expects it starts. So it is written back last,
    /// when every holder has had time to write back its record.
    fn has_waited_for_neighbours(&mut self, claimer: &Claimer) -> bool {
        if self.fingerprint_lost.is_none() {
            self.note_lost_fingerprint(claimer);
        }
        let since = *self.fingerprint_lost.get_or_insert(claimer.clock.moment());
        claimer.clock.since(since) >= claimer.window / 2
    }

    /// Skipped if the loss of a record was already reported.
    fn note_lost_fingerprint(&mut self, claimer: &Claimer) {
        if self.monitor.recent_alarm(claimer.clock.now()).is_none() {
            self.raise(claimer, Error::forgot(claimer.records.space.path(&identity::key()), false));
        }
    }

    /// Fails on the wrong store, and on the expected one while it has lost its fingerprint.
    pub(super) fn check_claim(&mut self, claimer: &Claimer) -> Result<(), Error> {
        let space = &claimer.records.space;
        if self.monitor.identity.is_strict() && self.monitor.identity.look(space)? == Sighting::Lost
        {
            return Err(self.note_forgetting(claimer, &identity::key(), false));
        }
        Ok(())
    }

    pub(super) fn note_forgetting(
        &mut self,
        claimer: &Claimer,
        key: &Name,
        may_have_repeated: bool,
    ) -> Error {
        // The namespace may have lost more.
        (self.is_bound, self.is_urgent, self.set_aside.is_in_doubt) = (false, true, true);
        self.raise(claimer, Error::forgot(claimer.records.space.path(key), may_have_repeated))
    }

    pub(super) fn note_twin(&mut self, claimer: &Claimer, key: &Name) -> Error {
        let key = claimer.records.space.path(key);
        self.raise(claimer, Error::Twin { key })
    }

    fn raise(&mut self, claimer: &Claimer, alarm: Error) -> Error {
        self.monitor.raise(alarm, claimer.clock.now(), claimer.window)
    }
}
