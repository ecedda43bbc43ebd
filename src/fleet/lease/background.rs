//! A keeper on a thread.

use std::sync::Arc;
use std::time::Duration;

use super::host::ThisMachine;
use super::keeper::Keeper;
use super::settings::Lease;
use super::time;
use crate::engine::{Renewal, Table};
use crate::error::Error;
use crate::generator::Builder;
use crate::generator::node_source::{NodeRequest, NodeSource};
use crate::process::worker::Worker;
use crate::report::health::Findings;
use crate::sync::{Mutex, lock};
use crate::value::layout::Layout;

impl<S> Builder<S> {
    /// Reserves the node id in a store, or takes a free one from it. See [`Lease`].
    ///
    /// ```
    /// use rimeid::{Generator, Lease, store::Memory};
    ///
    /// let store = Memory::new();
    /// let start = || Generator::builder().lease(Lease::new(store.clone())).build();
    /// let (one, other) = (start()?, start()?);
    /// assert_ne!(one.node(), other.node());
    /// # Ok::<(), rimeid::Error>(())
    /// ```
    pub fn lease(mut self, lease: Lease) -> Self {
        self.settings.source = Some(Box::new(lease));
        self
    }
}

impl NodeSource for Lease {
    fn counts(&self) -> (usize, usize) {
        (self.count, self.spares)
    }

    fn name(&self, layout: &Layout) -> String {
        self.records(layout).space.namespace.to_string()
    }

    fn start(self: Box<Self>, request: NodeRequest) -> Result<(Table, Box<dyn Renewal>), Error> {
        let time = time::of(request.wall.clone());
        let mut keeper = Keeper::start(&self, &request, time, Arc::new(ThisMachine))?;
        keeper.serve_quarantine(&self)?;
        Ok((keeper.table(), Box::new(Background::start(keeper, self.window)?)))
    }
}

struct Background {
    keeper: Arc<Mutex<Keeper>>,
    /// Apart from the keeper, whose lock is held during requests.
    findings: Arc<Mutex<Findings>>,
    worker: Worker,
    period: Duration,
}

impl Background {
    fn start(keeper: Keeper, window: Duration) -> Result<Self, Error> {
        let (period, retry) = (window / 4, (window / 20).min(Duration::from_millis(500)));
        let is_due = keeper.claimer.clock.since_checked() > period / 2;
        let findings = Arc::new(Mutex::new(keeper.findings()));
        let keeper = Arc::new(Mutex::new(keeper));
        let theirs = (Arc::clone(&keeper), Arc::clone(&findings));
        let renew = move || {
            let mut keeper = lock(&theirs.0);
            let renewed = keeper.renew();
            *lock(&theirs.1) = keeper.findings();
            keeper.report_renewal(&renewed);
            renewed
        };
        let worker = Worker::start("rimeid-lease", period, retry, renew)
            .inspect_err(|_| drop(lock(&keeper).close()))?;
        // On a slow store, much of the first window has gone by already.
        if is_due {
            worker.nudge();
        }
        Ok(Self { keeper, findings, worker, period })
    }
}

impl Renewal for Background {
    fn nudge(&self) {
        self.worker.nudge();
    }

    fn is_failing(&self) -> bool {
        self.worker.is_failing()
    }

    fn period(&self) -> Duration {
        self.period
    }

    fn trouble(&self) -> Option<Error> {
        self.worker.trouble()
    }

    fn findings(&self) -> Findings {
        lock(&self.findings).clone()
    }

    fn close(&self) -> Result<(), Error> {
        self.worker.stop();
        let mut keeper = lock(&self.keeper);
        let closed = keeper.close();
        *lock(&self.findings) = keeper.findings();
        closed
    }
}
