//! Ticket ranges: compact counter IDs, reserved from a store a block at a time.

mod builder;
pub(crate) mod counter;
pub(crate) mod dispenser;
pub(crate) mod refill;
mod source;

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

pub use builder::TicketsBuilder;

use self::dispenser::AtGap;
use self::source::TicketSource;
use crate::error::Error;
use crate::process::fork::Origin;
use crate::process::patience::Patience;
use crate::report::health::Health;
use crate::report::{Reporter, Sample, Sampler, Subject};
use crate::store::Store;
use crate::sync::{self, AtomicU64, AtomicUsize};

/// How long a call waits for a store that is slow but has not failed.
const MAX_WAIT: Duration = Duration::from_secs(10);
/// How long it waits for one that has failed, so that a single failure is ridden out.
const GRACE: Duration = Duration::from_millis(250);
const POLL: Duration = Duration::from_millis(1);

/// Compact counter IDs (1, 2, 3, ...) that are unique among all who share the store.
///
/// A call is lock-free, and the next block is fetched in the background when half of this one is
/// gone. From one store, a process's tickets rise; across processes or stores they have no order.
/// What a process has not used when it ends is never issued, so **expect gaps**. [The guide](crate::guide::operating#restore-a-ticket-counter)
/// says what happens when a store forgets.
///
/// ```
/// use rimeid::{Tickets, store::Memory};
///
/// let tickets = Tickets::builder(Memory::new()).start(1000).build()?;
/// assert_eq!((tickets.next_id()?, tickets.next_id()?), (1000, 1001));
/// # Ok::<(), rimeid::Error>(())
/// ```
pub struct Tickets {
    sources: Arc<[TicketSource]>,
    /// The source in use. Relaxed throughout: any is a correct one.
    active: AtomicUsize,
    origin: Origin,
    /// Calls that had to wait. Relaxed: it is only shown.
    waits: Arc<AtomicU64>,
    _sampler: Option<Sampler>,
}

impl Tickets {
    /// Starts a counter in `store`.
    pub fn builder(store: impl Store) -> TicketsBuilder {
        TicketsBuilder::new(Arc::new(store))
    }

    fn from_sources(sources: Vec<TicketSource>, reporter: Reporter) -> Result<Self, Error> {
        // The first call finds no block begun, and moves on to the store after this: the first.
        let active = AtomicUsize::new(sources.len() - 1);
        let (sources, waits) = (Arc::<[_]>::from(sources), Arc::new(AtomicU64::new(0)));
        let theirs = (Arc::clone(&sources), Arc::clone(&waits));
        let sampler = Sampler::start(reporter, Duration::MAX, move || {
            let (sources, waits) = &theirs;
            let in_hand = sources.iter().map(|source| source.in_hand.dispenser.len());
            let left = sources.iter().map(|source| source.in_hand.left());
            let subject = Subject::Tickets {
                in_hand: in_hand.fold(0, u64::saturating_add),
                left: left.fold(0, u64::saturating_add),
            };
            let problem = source::findings(sources).problem(source::trouble(sources));
            let seen = sources.iter().map(|source| source.in_hand.findings(Instant::now()));
            let fingerprints = seen.filter_map(|findings| findings.fingerprint).collect();
            Sample { problem, waits: waits.load(Relaxed), fingerprints, subject }
        })?;
        Ok(Self { sources, active, origin: Origin::here()?, waits, _sampler: sampler })
    }

    /// Issues a ticket, waiting up to 10 s for a block if none is at hand.
    ///
    /// ```
    /// let tickets = rimeid::Tickets::builder(rimeid::store::Memory::new()).build()?;
    /// assert_eq!((tickets.next_id()?, tickets.next_id()?), (1, 2));
    /// # Ok::<(), rimeid::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If every store fails or is too slow, the counter has ended, or this is a forked child.
    #[inline]
    pub fn next_id(&self) -> Result<u64, Error> {
        let mut patience = Patience::default();
        loop {
            match self.try_next_id() {
                Ok(ticket) => return Ok(ticket),
                Err(error) => sync::sleep(self.pause(error, &mut patience)?),
            }
        }
    }

    /// [`next_id`](Self::next_id), waiting on tokio's timer. A cancelled call issues nothing.
    ///
    /// # Errors
    ///
    /// As [`next_id`](Self::next_id).
    ///
    /// # Panics
    ///
    /// If it has to wait outside a tokio runtime that has its timer enabled.
    #[cfg(feature = "tokio")]
    pub async fn next_id_async(&self) -> Result<u64, Error> {
        let mut patience = Patience::default();
        loop {
            match self.try_next_id() {
                Ok(ticket) => return Ok(ticket),
                Err(error) => tokio::time::sleep(self.pause(error, &mut patience)?).await,
            }
        }
    }

    /// Issues a ticket without locking, waiting, allocating or doing I/O.
    ///
    /// # Errors
    ///
    /// [`Error::TicketsPending`] if no ticket is at hand; [`health`](Self::health) tells of trouble.
    /// Also if the counter has ended, and in a forked child.
    #[inline]
    pub fn try_next_id(&self) -> Result<u64, Error> {
        self.origin.check()?;
        let active = self.active.load(Relaxed);
        self.sources[active].take(AtGap::Stop).map_or_else(|| self.move_on(active), Ok)
    }

    /// It is ready while calls can be served: until no ticket is in hand and every store is failing.
    ///
    /// It has a problem earlier: from when any store fails to give a block, while one may forget, and
    /// for a minute after one was found to have forgotten its counter ([`Error::StoreForgot`]).
    pub fn health(&self) -> Health {
        if let Err(forked) = self.origin.check() {
            let problem = Some(forked);
            return Health {
                problem,
                lease_left: None,
                alarm: None,
                fingerprint: None,
                ready: false,
            };
        }
        let findings = source::findings(&self.sources);
        Health {
            problem: findings.problem(source::trouble(&self.sources)),
            lease_left: None,
            alarm: findings.alarm,
            fingerprint: findings.fingerprint,
            ready: self.sources.iter().any(TicketSource::can_serve),
        }
    }

    /// Reads every store now, and blocks meanwhile. Call it at the end of a job, which may be over
    /// before the background thread would have noticed that a store forgot.
    ///
    /// # Errors
    ///
    /// [`Error::StoreForgot`] if a store has forgotten at any time since `build`, so that tickets may
    /// have repeated. Otherwise if a store fails, and in a forked child.
    pub fn check(&self) -> Result<(), Error> {
        self.origin.check()?;
        let read = self.sources.iter().map(TicketSource::refresh).fold(Ok(()), Result::and);
        source::findings(&self.sources).alarm.map_or(read, Err)
    }

    fn is_failing(&self) -> bool {
        self.sources.iter().all(|source| source.worker.is_failing())
    }

    /// Takes the stores in turn, a block each, so that their counters stay close.
    #[cold]
    fn move_on(&self, active: usize) -> Result<u64, Error> {
        let ended = self.sources.iter().all(|source| source.in_hand.dispenser.has_ended());
        for turn in 1..=self.sources.len() {
            let index = (active + turn) % self.sources.len();
            if let Some(ticket) = self.sources[index].take(AtGap::Cross) {
                self.active.store(index, Relaxed);
                return Ok(ticket);
            }
            // The caller whose ticket made a block due may be frozen short of its nudge.
            self.sources[index].worker.nudge();
        }
        Err(if ended { Error::TicketsUsedUp } else { Error::TicketsPending })
    }

    #[cold]
    fn pause(&self, error: Error, patience: &mut Patience) -> Result<Duration, Error> {
        if error != Error::TicketsPending {
            return Err(error);
        }
        self.waits.fetch_add(patience.is_whole().into(), Relaxed);
        if patience.allows(POLL, if self.is_failing() { GRACE } else { MAX_WAIT }) {
            return Ok(POLL);
        }
        Err(source::trouble(&self.sources).unwrap_or(error))
    }
}

impl fmt::Debug for Tickets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tickets").field("stores", &self.sources.len()).finish_non_exhaustive()
    }
}
