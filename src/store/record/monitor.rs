//! What a lease or a source of tickets has seen of its namespace: the fingerprint, the store's
//! durability, and alarms. Times here are those of the caller's clock.

use std::time::Duration;

use super::Namespace;
use super::identity::{self, Identity, Sighting};
use crate::error::Error;
use crate::report::Reporter;
use crate::report::health::Findings;

/// The shortest time for which IDs that may have repeated are reported, so that a probe sees it.
const ALARM: Duration = Duration::from_secs(60);

#[derive(Clone, Default)]
pub(crate) struct Monitor {
    pub(crate) identity: Identity,
    pub(crate) reporter: Reporter,
    /// Why the fingerprint would not do when it was last read.
    wrong_fingerprint: Option<Error>,
    /// What may make the store lose a write.
    risk: Option<Error>,
    /// The most severe recent alarm, and until when it is reported as a problem.
    recent: Option<(Error, Duration)>,
    /// The most severe alarm ever.
    worst: Option<Error>,
}

impl Monitor {
    pub(crate) fn new(identity: Identity, reporter: Reporter) -> Self {
        Self { identity, reporter, ..Self::default() }
    }

    /// Compares the fingerprint's `record` with the one that is known or expected.
    pub(crate) fn see_fingerprint(
        &mut self,
        space: &Namespace,
        record: Option<&str>,
    ) -> Result<Sighting, Error> {
        let sighting = self.identity.judge(space, record);
        self.wrong_fingerprint = sighting.clone().err();
        sighting
    }

    pub(crate) fn read_fingerprint(&mut self, space: &Namespace) -> Result<Sighting, Error> {
        self.see_fingerprint(space, space.get(&identity::key())?.as_deref())
    }

    /// If the store does not answer, its last answer stands.
    pub(crate) fn read_durability(&mut self, space: &Namespace) {
        self.risk = space.risk().unwrap_or(self.risk.take());
    }

    pub(crate) fn is_at_risk(&self) -> bool {
        self.risk.is_some()
    }

    /// Reports an alarm, which is a problem for `at_least` so long. No harmless one takes the place
    /// of an alarm that IDs may have repeated. Returns the one that stands.
    pub(crate) fn raise(&mut self, alarm: Error, now: Duration, at_least: Duration) -> Error {
        self.reporter.alarm(&alarm);
        self.prolong(alarm, now, at_least)
    }

    /// As [`raise`](Self::raise), for an alarm that has been logged and counted already.
    pub(crate) fn prolong(&mut self, alarm: Error, now: Duration, at_least: Duration) -> Error {
        let more_severe = |old: Option<Error>| {
            let stands = |old: &Error| old.may_have_repeated() && !alarm.may_have_repeated();
            old.filter(stands).unwrap_or_else(|| alarm.clone())
        };
        let recent = more_severe(self.recent_alarm(now));
        self.worst = Some(more_severe(self.worst.take()));
        let length = if recent.may_have_repeated() { ALARM.max(at_least) } else { at_least };
        self.recent = Some((recent.clone(), now + length));
        recent
    }

    pub(crate) fn recent_alarm(&self, now: Duration) -> Option<Error> {
        self.recent.clone().filter(|(_, until)| now < *until).map(|(alarm, _)| alarm)
    }

    pub(crate) fn findings(&self, now: Duration) -> Findings {
        let lasting = || self.wrong_fingerprint.clone().or(self.risk.clone());
        let warning = self.recent_alarm(now).or_else(lasting);
        Findings {
            warning,
            alarm: self.worst.clone(),
            fingerprint: self.identity.known,
            grace_end: 0,
        }
    }
}
