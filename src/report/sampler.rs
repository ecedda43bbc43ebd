//! Reading a generator's state at intervals.
//!
//! The sampler has a thread of its own and never waits for a store. So a lease's time left goes on
//! falling while a renewal hangs, which is when it matters.

use std::sync::Arc;
use std::time::Duration;

use super::{Reporter, metric};
use crate::error::Error;
use crate::process::fork::Origin;
use crate::process::worker::Worker;
use crate::sync::{Mutex, lock};
use crate::value::fingerprint::Fingerprint;

const LONGEST_PERIOD: Duration = Duration::from_secs(1);

/// The state at one moment. Counts are totals since the start.
pub(crate) struct Sample {
    pub(crate) problem: Option<Error>,
    pub(crate) waits: u64,
    pub(crate) fingerprints: Vec<Fingerprint>,
    pub(crate) subject: Subject,
}

pub(crate) enum Subject {
    Generator {
        nodes: Vec<u64>,
        rollbacks: u64,
        largest_step: Duration,
        lease_left: Option<Duration>,
    },
    Tickets {
        in_hand: u64,
        left: u64,
    },
}

/// Reports a first sample, one each period, and a last one when it is stopped or dropped.
pub(crate) struct Sampler {
    /// `None` once it is stopped.
    state: Arc<Mutex<Option<Sampling>>>,
    worker: Worker,
    origin: Origin,
}

/// How to take a sample, and what has been reported so far.
struct Sampling {
    reporter: Reporter,
    take: Box<dyn Fn() -> Sample + Send>,
    problem: Option<&'static str>,
    waits: u64,
    rollbacks: u64,
    nodes: Vec<u64>,
    fingerprints: Vec<Fingerprint>,
}

impl Sampler {
    /// A silent reporter needs no sampler, and gets no thread.
    pub(crate) fn start(
        reporter: Reporter,
        period: Duration,
        take: impl Fn() -> Sample + Send + 'static,
    ) -> Result<Option<Self>, Error> {
        if reporter.name.is_none() {
            return Ok(None);
        }
        let (take, period) = (Box::new(take), period.min(LONGEST_PERIOD));
        let (nodes, fingerprints) = (Vec::new(), Vec::new());
        let mut state =
            Sampling { reporter, take, problem: None, waits: 0, rollbacks: 0, nodes, fingerprints };
        state.report();
        let state = Arc::new(Mutex::new(Some(state)));
        let theirs = Arc::clone(&state);
        let worker = Worker::start("rimeid-monitor", period, period, move || {
            lock(&theirs).iter_mut().for_each(Sampling::report);
            Ok(())
        })?;
        Ok(Some(Self { state, worker, origin: Origin::here()? }))
    }

    pub(crate) fn stop(&self) {
        // A forked child may have been given the lock held.
        if self.origin.is_here() {
            self.worker.stop();
            lock(&self.state).take().iter_mut().for_each(Sampling::report);
        }
    }
}

impl Drop for Sampler {
    fn drop(&mut self) {
        self.stop();
    }
}

impl Sampling {
    fn report(&mut self) {
        let Sample { problem, waits, fingerprints, subject } = (self.take)();
        self.report_problem(problem);
        self.report_fingerprints(fingerprints);
        let count = waits - std::mem::replace(&mut self.waits, waits);
        self.reporter.add(&metric::WAITS, None, count);
        if count > 0 {
            event!(self.reporter, DEBUG, "calls_waited", count, "calls had to wait");
        }
        match subject {
            Subject::Generator { nodes, rollbacks, largest_step, lease_left } => {
                self.report_nodes(nodes);
                self.report_clock(rollbacks, largest_step);
                if let Some(left) = lease_left {
                    self.reporter.set(&metric::LEASE_LEFT, None, left.as_secs_f64());
                    self.reporter.add(&metric::TWINS, None, 0);
                    self.show_zeros(&metric::RENEWALS);
                }
            }
            Subject::Tickets { in_hand, left } => {
                self.reporter.set(&metric::IN_HAND, None, in_hand as f64);
                self.reporter.set(&metric::TICKETS_LEFT, None, left as f64);
                self.show_zeros(&metric::BLOCKS);
            }
        }
    }

    /// Prometheus sees a counter's first step only if it has seen the counter at 0.
    fn show_zeros(&self, successes: &metric::Metric) {
        self.reporter.add(successes, None, 0);
        for may_have_repeated in ["false", "true"] {
            self.reporter.add(&metric::STORE_FORGOT, Some(may_have_repeated), 0);
        }
    }

    fn report_problem(&mut self, problem: Option<Error>) {
        let (reporter, now) = (&self.reporter, problem.as_ref().map(Error::name));
        let before = std::mem::replace(&mut self.problem, now);
        for (name, level) in [(before.filter(|_| before != now), 0.0), (now, 1.0)] {
            if name.is_some() {
                reporter.set(&metric::PROBLEM, name, level);
            }
        }
        match problem {
            _ if before == now => {}
            Some(problem) => event!(reporter, WARN, "problem", error = now, "{problem}"),
            None => event!(reporter, INFO, "problem_over", error = before, "the problem is over"),
        }
    }

    fn report_fingerprints(&mut self, now: Vec<Fingerprint>) {
        for fingerprint in self.fingerprints.iter().chain(&now) {
            let level = u8::from(now.contains(fingerprint)).into();
            self.reporter.set(&metric::STORE, Some(&fingerprint.to_string()), level);
        }
        self.fingerprints = now;
    }

    fn report_nodes(&mut self, nodes: Vec<u64>) {
        let reporter = &self.reporter;
        if self.nodes.is_empty() {
            event!(reporter, INFO, "started", ?nodes, "the generator has started");
        }
        let mut changes = 0;
        for (from, to) in self.nodes.iter().zip(&nodes).filter(|(from, to)| from != to) {
            event!(
                reporter,
                WARN,
                "node_changed",
                from,
                to,
                "a lost or borrowed node id was replaced"
            );
            changes += 1;
        }
        reporter.add(&metric::NODE_CHANGES, None, changes);
        reporter.set(&metric::NODE, None, nodes[0] as f64);
        self.nodes = nodes;
    }

    fn report_clock(&mut self, rollbacks: u64, largest_step: Duration) {
        let count = rollbacks - std::mem::replace(&mut self.rollbacks, rollbacks);
        let reporter = &self.reporter;
        reporter.add(&metric::ROLLBACKS, None, count);
        reporter.set(&metric::LARGEST_STEP, None, largest_step.as_secs_f64());
        if count > 0 {
            event!(reporter, WARN, "clock_rollback", count, ?largest_step, "the clock went back");
        }
    }
}
