//! One store's tickets: a dispenser, and the thread that keeps it supplied.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::counter::StoredCounter;
use super::dispenser::AtGap;
use super::refill::{BLOCK_LIFE, InHand, Refiller};
use crate::error::Error;
use crate::process::worker::Worker;
use crate::process::{fork, restore};
use crate::report::health::Findings;
use crate::sync::{Mutex, lock};

const RETRY: Duration = Duration::from_millis(100);

pub(super) struct TicketSource {
    pub(super) in_hand: Arc<InHand>,
    pub(super) worker: Worker,
    refiller: Arc<Mutex<Refiller>>,
    offset: u64,
    step: u64,
}

impl TicketSource {
    /// Fetches the first block, and tells how that went. If it failed, the thread keeps trying.
    pub(super) fn start(refiller: Refiller) -> Result<(Self, Result<(), Error>), Error> {
        let StoredCounter { offset, step, .. } = *refiller.counter();
        let in_hand = Arc::clone(&refiller.in_hand);
        restore::watch()?;
        fork::hold()?.tell_of_copies(Arc::<InHand>::downgrade(&in_hand));
        let refiller = Arc::new(Mutex::new(refiller));
        let theirs = Arc::clone(&refiller);
        let refill = move || {
            restore::notice();
            let mut refiller = lock(&theirs);
            refiller.run(Instant::now()).inspect_err(|error| {
                if *error != Error::TicketsUsedUp {
                    refiller.monitor.reporter.fetch_failed(error);
                }
            })
        };
        let first = refill();
        let worker = Worker::start("rimeid-tickets", BLOCK_LIFE, RETRY, refill)?;
        if first.is_err() {
            worker.nudge();
        }
        Ok((Self { in_hand, worker, refiller, offset, step }, first))
    }

    #[inline]
    pub(super) fn take(&self, at_gap: AtGap) -> Option<u64> {
        if restore::is_pending() {
            return None;
        }
        let (number, is_block_due) = self.in_hand.dispenser.take(at_gap)?;
        if is_block_due {
            self.worker.nudge();
        }
        Some(self.offset + number * self.step)
    }

    /// Reads the store now, on this thread.
    pub(super) fn refresh(&self) -> Result<(), Error> {
        lock(&self.refiller).refresh(Instant::now(), true)
    }

    /// Whether a call would get a ticket, at once or from a store that is not known to be failing.
    pub(super) fn can_serve(&self) -> bool {
        !(self.in_hand.dispenser.is_empty() && self.worker.is_failing())
    }
}

/// What has been seen in the stores of `sources`. One that forgot comes first.
pub(super) fn findings(sources: &[TicketSource]) -> Findings {
    let mut all = Findings::default();
    for seen in sources.iter().map(|source| source.in_hand.findings(Instant::now())) {
        all.warning = seen.problem(all.warning);
        all.alarm = all.alarm.or(seen.alarm);
        all.fingerprint = all.fingerprint.or(seen.fingerprint);
    }
    all
}

/// Why the last fetch of one of `sources` failed.
pub(super) fn trouble(sources: &[TicketSource]) -> Option<Error> {
    sources.iter().find_map(|source| source.worker.trouble())
}
