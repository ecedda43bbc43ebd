//! Setting up ticket ranges.

use std::fmt;
use std::ops::RangeInclusive;
use std::sync::Arc;

use super::Tickets;
use super::counter::StoredCounter;
use super::refill::Refiller;
use super::source::TicketSource;
use crate::error::Error;
use crate::os;
use crate::report::Reporter;
use crate::store::identity::Identity;
use crate::store::record::Monitor;
use crate::store::record::Namespace;
use crate::store::{Name, Store};
use crate::value::fingerprint::Fingerprint;

/// Sets up [`Tickets`].
#[must_use]
pub struct TicketsBuilder {
    stores: Vec<Arc<dyn Store>>,
    namespace: Name,
    expected: Vec<Fingerprint>,
    start: u64,
    last: u64,
    offset: u64,
    step: u64,
    sizes: RangeInclusive<u64>,
    name: Option<String>,
}

impl TicketsBuilder {
    pub(super) fn new(store: Arc<dyn Store>) -> Self {
        Self {
            stores: vec![store],
            namespace: Name::trusted("tickets"),
            expected: Vec::new(),
            start: 1,
            last: i64::MAX as u64,
            offset: 1,
            step: 1,
            sizes: 100..=1_000_000,
            name: None,
        }
    }

    /// Adds a store, so that any one of them can be down. With two, the first gives the odd tickets
    /// and the second the even ones. Every process must list the same stores in the same order,
    /// and all must be up the first time.
    pub fn or_store(mut self, store: impl Store) -> Self {
        self.stores.push(Arc::new(store));
        self
    }

    /// Names the counter. The default is `tickets`.
    pub fn namespace(self, namespace: Name) -> Self {
        Self { namespace, ..self }
    }

    /// Refuses a store or namespace that has another [`Fingerprint`], or none, with
    /// [`Error::WrongStore`]. With several stores, call it once for each.
    pub fn expect(mut self, fingerprint: Fingerprint) -> Self {
        self.expected.push(fingerprint);
        self
    }

    /// Sets the lowest ticket; the default is 1. A counter that is already higher stays there.
    pub fn start(self, start: u64) -> Self {
        Self { start, ..self }
    }

    /// Sets the highest ticket; the default is `i64::MAX`.
    pub fn last(self, last: u64) -> Self {
        Self { last, ..self }
    }

    /// Gives only `offset`, `offset + step`, `offset + 2 × step` and so on, as in multi-master
    /// auto-increment. The offset is from 1 to `step`.
    pub fn offset_and_step(self, offset: u64, step: u64) -> Self {
        Self { offset, step, ..self }
    }

    /// Sets the smallest and the largest block; the default is `100..=1_000_000`. The first block is
    /// the smallest, and later ones are sized to last about 10 s.
    pub fn block_size(self, sizes: RangeInclusive<u64>) -> Self {
        Self { sizes, ..self }
    }

    /// Sets the `generator` label of its metrics and events; see [the guide](crate::guide::monitoring). The default
    /// is the namespace.
    #[cfg(any(feature = "metrics", feature = "tracing"))]
    pub fn report_as(self, name: &str) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// Reserves a first block from each store. A new namespace gets its fingerprint within 10 s, or
    /// at the first [`check`](Tickets::check).
    ///
    /// # Errors
    ///
    /// If a setting is wrong or differs from the counter's, a store may forget or is not the expected
    /// one, or no store gives a block.
    pub fn build(self) -> Result<Tickets, Error> {
        os::need_threads().map_err(|why| Error::setting("store", why))?;
        let step = self.step.checked_mul(self.stores.len() as u64);
        let Some(step) = step.filter(|_| (1..=self.step).contains(&self.offset)) else {
            return Err(Error::setting("offset_and_step", "the offset is from 1 to the step"));
        };
        if self.sizes.is_empty() || *self.sizes.start() == 0 {
            return Err(Error::setting("block_size", "give a range of sizes from 1 up"));
        }
        let counter = |(index, store): (u64, _)| {
            let offset = self.offset + index * self.step;
            let end = self.last.checked_sub(offset).map_or(0, |room| room / step + 1);
            let bounds = self.start.saturating_sub(offset).div_ceil(step)..end;
            StoredCounter {
                space: Namespace { store, namespace: self.namespace.clone() },
                offset,
                step,
                bounds,
            }
        };
        let counters: Arc<[StoredCounter]> = (0_u64..).zip(self.stores).map(counter).collect();
        let reporter = Reporter::new(Some(self.name.as_deref().unwrap_or(self.namespace.as_str())));
        let (mut sources, mut outcome) = (Vec::new(), Err(Error::TicketsUsedUp));
        for index in 0..counters.len() {
            let mut refiller = Refiller::new(Arc::clone(&counters), index, self.sizes.clone());
            let identity = Identity::expecting(self.expected.iter().copied());
            refiller.monitor = Monitor::new(identity, reporter.clone());
            let (source, first) = TicketSource::start(refiller)?;
            if let Err(
                error @ (Error::Record { .. }
                | Error::StoreMayForget { .. }
                | Error::WrongStore { .. }),
            ) = first
            {
                return Err(error);
            }
            sources.push(source);
            outcome = outcome.or(first);
        }
        outcome.and_then(|()| Tickets::from_sources(sources, reporter))
    }

    /// [`build`](Self::build) on a thread of its own, so that it never blocks the executor. If it is
    /// cancelled, a block may be left unused.
    ///
    /// # Errors
    ///
    /// As [`build`](Self::build).
    #[cfg(feature = "tokio")]
    pub async fn build_async(self) -> Result<Tickets, Error> {
        crate::process::off_executor::run(|| self.build()).await
    }
}

impl fmt::Debug for TicketsBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TicketsBuilder").field("namespace", &self.namespace).finish_non_exhaustive()
    }
}
