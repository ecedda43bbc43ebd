//! A keeper on a thread, in the process that built the generator and in each that it forks.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::host::ThisMachine;
use super::keeper::Keeper;
use super::settings::Lease;
use super::time;
use crate::engine::{Renewal, Table};
use crate::error::Error;
use crate::generator::Builder;
use crate::generator::node_source::{NodeRequest, NodeSource};
use crate::process::append_only::AppendOnly;
use crate::process::exit;
use crate::process::fork::{self, Exclusive, Latch, Origin};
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

    fn start(self: Box<Self>, request: NodeRequest) -> Result<(Table, Arc<dyn Renewal>), Error> {
        let keeper = start_keeper(&self, &request)?;
        let table = keeper.table();
        let plan = Plan { lease: *self, request, table: table.clone(), is_closed: false.into() };
        let background = Arc::new(Background { plan: Arc::new(plan), runs: AppendOnly::new() });
        let job = Job::new(Some(keeper));
        let started = fork::hold().and_then(|mut latch| {
            latch.tell_of_copies(Arc::<Background>::downgrade(&background));
            background.run(&job, &latch)
        });
        started.inspect_err(|_| drop(job.close()))?;
        Ok((table, background))
    }
}

fn start_keeper(lease: &Lease, request: &NodeRequest) -> Result<Keeper, Error> {
    let time = time::of(request.wall.clone());
    let mut keeper = Keeper::start(lease, request, time, Arc::new(ThisMachine))?;
    keeper.serve_quarantine(lease)?;
    Ok(keeper)
}

struct Background {
    plan: Arc<Plan>,
    /// One for each process between the first and this. Any lock in an ancestor's may be held for good.
    runs: AppendOnly<Run>,
}

/// What a forked child needs to take a lease of its own.
struct Plan {
    lease: Lease,
    request: NodeRequest,
    table: Table,
    /// Relaxed throughout: the keeper's lock, or the limits that are lowered next, publish it.
    is_closed: AtomicBool,
}

struct Run {
    origin: Origin,
    job: Arc<Job>,
    worker: Worker,
}

/// What one process's thread works on.
struct Job {
    /// `None` in a forked child, until it has its node ids.
    keeper: Mutex<Option<Keeper>>,
    /// Whether there is a keeper. Relaxed throughout: the latch orders it against closing.
    has_started: AtomicBool,
    /// [`Keeper::is_riding_out`]. Relaxed throughout: it only decides who waits.
    is_riding_out: AtomicBool,
    /// Apart from the keeper, whose lock is held during requests.
    findings: Mutex<Findings>,
}

impl Job {
    fn new(keeper: Option<Keeper>) -> Arc<Self> {
        let findings = Mutex::new(keeper.as_ref().map(Keeper::findings).unwrap_or_default());
        Arc::new(Self {
            has_started: keeper.is_some().into(),
            is_riding_out: false.into(),
            keeper: Mutex::new(keeper),
            findings,
        })
    }

    fn work(&self, plan: &Plan) -> Result<(), Error> {
        let mut slot = lock(&self.keeper);
        let Some(keeper) = &mut *slot else {
            return self.start(plan, &mut slot);
        };
        let renewed = keeper.renew();
        self.is_riding_out.store(keeper.is_riding_out, Relaxed);
        *lock(&self.findings) = keeper.findings();
        keeper.report_renewal(&renewed);
        renewed
    }

    /// Takes a forked child's lease. `close` does not wait for that, so it may have to be given back here.
    fn start(&self, plan: &Plan, slot: &mut Option<Keeper>) -> Result<(), Error> {
        if plan.is_closed.load(Relaxed) {
            return Ok(());
        }
        let keeper = slot.insert(start_keeper(&plan.lease, &plan.request)?);
        if !plan.is_closed.load(Relaxed) {
            keeper.move_into(&plan.table)?;
            *lock(&self.findings) = keeper.findings();
        }
        // Under the latch, so either `close` finds it started, or this finds it closed.
        let is_open = fork::hold().map(|_latch| {
            self.has_started.store(!plan.is_closed.load(Relaxed), Relaxed);
            self.has_started.load(Relaxed)
        })?;
        if is_open { Ok(()) } else { keeper.close() }
    }

    fn close(&self) -> Result<(), Error> {
        if !self.has_started.load(Relaxed) {
            return Ok(());
        }
        let Some(keeper) = &mut *lock(&self.keeper) else { return Ok(()) };
        let closed = keeper.close();
        *lock(&self.findings) = keeper.findings();
        closed
    }
}

impl Background {
    /// Starts this process's thread.
    fn run(&self, job: &Arc<Job>, latch: &Latch) -> Result<(), Error> {
        let retry = (self.plan.lease.window / 20).min(Duration::from_millis(500));
        // On a slow store, much of the first window has gone by already. A loan is soon replaced.
        let is_late = |keeper: &Keeper| {
            keeper.is_riding_out || keeper.claimer.clock.since_checked() > self.period() / 2
        };
        let is_due = lock(&job.keeper).as_ref().is_none_or(is_late);
        let (theirs, plan) = (Arc::clone(job), Arc::clone(&self.plan));
        let worker =
            Worker::start("rimeid-lease", self.period(), retry, move || theirs.work(&plan))?;
        if is_due {
            worker.nudge();
        }
        self.runs.push(Run { origin: Origin::here()?, job: Arc::clone(job), worker }, latch);
        exit::note_a_lease();
        Ok(())
    }

    fn here(&self) -> Option<&Run> {
        self.runs.iter().last().filter(|run| run.origin.is_here())
    }
}

impl Renewal for Background {
    fn is_inherited(&self) -> bool {
        !self.here().is_some_and(|run| run.job.has_started.load(Relaxed))
    }

    fn adopt(&self) -> Result<(), Error> {
        let latch = fork::hold()?;
        let is_settled = self.here().is_some() || self.is_closed();
        if is_settled { Ok(()) } else { self.run(&Job::new(None), &latch) }
    }

    fn nudge(&self) {
        self.here().inspect(|run| run.worker.nudge());
    }

    fn is_worth_a_wait(&self) -> bool {
        self.here()
            .is_some_and(|run| !run.worker.is_failing() || run.job.is_riding_out.load(Relaxed))
    }

    fn period(&self) -> Duration {
        self.plan.lease.window / 4
    }

    fn trouble(&self) -> Option<Error> {
        self.here()?.worker.trouble()
    }

    fn findings(&self) -> Findings {
        self.here().map(|run| lock(&run.job.findings).clone()).unwrap_or_default()
    }

    fn is_closed(&self) -> bool {
        self.plan.is_closed.load(Relaxed)
    }

    fn close(&self) -> Result<(), Error> {
        // Under the latch, so that no thread is started after this.
        fork::hold().map(|_latch| self.plan.is_closed.store(true, Relaxed))?;
        self.here().map_or(Ok(()), |run| (run.worker.stop(), run.job.close()).1)
    }
}

impl Exclusive for Background {
    fn after_fork(&self) -> bool {
        true
    }

    /// The nodes are shut, and the keeper finds that out for itself.
    fn after_restore(&self) {}

    fn holds_a_lease(&self) -> bool {
        self.here().is_some() && !self.is_closed()
    }

    fn before_exit(&self) {
        let _ = self.close();
    }
}
