//! An engine's state, as its operators see it.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::Engine;
use super::word::Want;
use crate::error::Error;
use crate::process::restore;
use crate::report::health::{Health, Stats};
use crate::report::{Reporter, Sample, Sampler, Subject};

impl Engine {
    /// The first node id in ordinary use.
    pub(crate) fn node(&self) -> u64 {
        let _ = self.wait_for_own_nodes();
        self.view.refresh().node
    }

    /// Every node id in ordinary use.
    pub(crate) fn nodes(&self) -> Vec<u64> {
        let _ = self.wait_for_own_nodes();
        self.view.refresh();
        let firsts = (0..self.shards).step_by(self.sharding.shards_per_node());
        firsts.map(|index| self.shard(index).node).collect()
    }

    /// The `Debug` form of the generator called `name`.
    pub(crate) fn describe(&self, name: &str, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct(name)
            .field("layout", &self.sharding.layout)
            .field("node", &self.view.refresh().node)
            .finish_non_exhaustive()
    }

    /// Whether the clock was behind the last ID when the slow path last read it.
    #[cfg(any(feature = "uuid", feature = "ulid"))]
    pub(crate) fn is_behind(&self) -> bool {
        self.counters.is_behind()
    }

    pub(crate) fn stats(&self) -> Stats {
        let used = (0..self.shards).map(|index| self.shard(index).ticks_used());
        let last = used.fold(self.newest.load(Relaxed), u64::max).checked_sub(1);
        self.counters.stats(last.map_or(Duration::ZERO, |tick| self.time_until(tick)))
    }

    pub(crate) fn health(&self) -> Health {
        restore::notice();
        let refusal = self.try_everywhere(Want::ONE).err().filter(|error| match *error {
            Error::SequenceUsedUp { .. } => false,
            Error::ClockBehind { retry_after, .. } => retry_after > self.rules.policy.rollback_wait,
            _ => true,
        });
        let findings = self.renewal.as_ref().map(|renewal| renewal.findings()).unwrap_or_default();
        let (alarm, fingerprint) = (findings.alarm.clone(), findings.fingerprint);
        let renewal = match (&refusal, &self.renewal) {
            (Some(Error::Closed | Error::Forked), renewal) | (_, renewal @ None) => {
                let lease_left = renewal.as_ref().map(|_| Duration::ZERO);
                let ready = refusal.is_none();
                let cause =
                    refusal.as_ref().filter(|it| **it == Error::Forked).map(|_| self.adopt());
                let problem = cause.and_then(Result::err).or(refusal);
                return Health { problem, lease_left, alarm, fingerprint, ready };
            }
            (_, Some(renewal)) => renewal,
        };
        let ends = (0..self.shards).map(|index| self.shard(index).limit());
        let (trouble, left) =
            (renewal.trouble(), self.time_until(findings.end(ends.min().unwrap_or(0))));
        let ready = refusal.is_none() && (trouble.is_none() || left >= renewal.period());
        let problem = findings.problem(trouble.or(refusal));
        Health { problem, lease_left: Some(left), alarm, fingerprint, ready }
    }

    /// Starts reporting. Unlike [`health`](Self::health), a sample spends no ID.
    pub(crate) fn with_sampler(mut self, reporter: Reporter) -> Result<Self, Error> {
        let (table, wall) = (self.view.table.clone(), self.source.wall.clone());
        let (counters, renewal) = (Arc::clone(&self.counters), self.renewal.clone());
        let (sharding, count, closed) = (self.sharding, self.shards, Arc::clone(&self.closed));
        let period = renewal.as_ref().map_or(Duration::MAX, |renewal| renewal.period() / 4);
        self.sampler = Sampler::start(reporter, period, move || {
            let shards = (0..count).step_by(sharding.shards_per_node()).map(|at| table.shard(at));
            let ends = shards.clone().map(|shard| (shard.limit(), shard.node));
            let (end, node) = ends.min().unwrap_or_default();
            let findings = renewal.as_ref().map(|renewal| renewal.findings()).unwrap_or_default();
            let left = sharding.layout.tick_start(findings.end(end)).saturating_sub(wall.now());
            let open = renewal.as_deref().filter(|_| !closed.load(Relaxed));
            let expired = left.is_zero().then_some(Error::LeaseExpired { node });
            let problem = open.and_then(|renewal| findings.problem(renewal.trouble().or(expired)));
            let Stats { waits, rollbacks, largest_step, .. } = counters.stats(Duration::ZERO);
            let nodes = shards.map(|shard| shard.node).collect();
            let lease_left = renewal.is_some().then_some(left);
            let subject = Subject::Generator { nodes, rollbacks, largest_step, lease_left };
            Sample {
                problem,
                waits,
                fingerprints: findings.fingerprint.into_iter().collect(),
                subject,
            }
        })?;
        Ok(self)
    }

    fn time_until(&self, tick: u64) -> Duration {
        self.sharding.layout.tick_start(tick).saturating_sub(self.source.wall.now())
    }
}
