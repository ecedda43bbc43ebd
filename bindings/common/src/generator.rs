//! A generator whose IDs are plain numbers, for a program that has its own use for signals.

use std::sync::Arc;
use std::time::Duration;

use rimeid::scheme::Dynamic;
use rimeid::{Fingerprint, Id, Layout, without_signals};

use crate::error::Error;
use crate::settings::Settings;

/// A [`rimeid::Generator`] of any layout.
pub struct Generator {
    inner: rimeid::Generator<Dynamic>,
    has_store: bool,
}

/// As [`rimeid::Health`], with the node id.
#[derive(Clone, Debug, Default)]
pub struct Health {
    /// The answer for a readiness probe.
    pub is_ready: bool,
    /// What is wrong, even if IDs are still being issued.
    pub problem: Option<Error>,
    /// Whether the store has shown, at any time, that IDs may have repeated.
    pub may_have_repeated: bool,
    /// This process's node id, if it has one.
    pub node: Option<u64>,
    /// How long IDs go on without the store.
    pub lease_left: Option<Duration>,
    /// The fingerprint of the namespace in the store.
    pub fingerprint: Option<Fingerprint>,
}

impl Generator {
    /// With a store, it blocks until it has a lease. The calling thread takes no signal meanwhile,
    /// since a C program would die of the `SIGPIPE` from a store's broken connection.
    pub fn open(settings: Settings) -> Result<Arc<Self>, Error> {
        let (builder, has_store) = (settings.builder()?, settings.has_store());
        Ok(Arc::new(Self { inner: without_signals(|| builder.build())?, has_store }))
    }

    /// The hot path: an ID if there is one at once. Else the other calls wait, or tell why not.
    #[inline(always)]
    pub fn id_at_hand(&self) -> Option<u64> {
        self.inner.try_next_id().ok().map(Id::to_u64)
    }

    /// Issues an ID without waiting. A forked child takes its lease in the background meanwhile.
    pub fn try_next_id(&self) -> Result<u64, Error> {
        match self.inner.try_next_id() {
            Err(rimeid::Error::Forked) if !self.is_started() => Err(Error::Starting),
            Err(rimeid::Error::Forked) => self.next_id(),
            outcome => Ok(outcome?.to_u64()),
        }
    }

    /// Issues an ID, waiting within the library's bounds.
    pub fn next_id(&self) -> Result<u64, Error> {
        Ok(self.inner.next_id()?.to_u64())
    }

    /// As [`rimeid::Generator::fill`].
    pub fn fill(&self, ids: &mut [Id<Dynamic>]) -> Result<(), Error> {
        Ok(self.inner.fill(ids)?)
    }

    /// This process's node id. A forked child waits for its lease.
    pub fn node(&self) -> Result<u64, Error> {
        Ok(self.inner.own_node()?)
    }

    /// The layout of its IDs.
    pub fn layout(&self) -> &Layout {
        self.inner.layout()
    }

    /// Whether each process takes a lease.
    pub fn has_store(&self) -> bool {
        self.has_store
    }

    /// Whether `node` and `health` answer at once. If not, this forked child begins to take its lease.
    pub fn is_started(&self) -> bool {
        !self.has_store || self.inner.health().problem != Some(rimeid::Error::Forked)
    }

    /// Whether this process can go on issuing IDs. A forked child waits for its lease.
    pub fn health(&self) -> Health {
        let (node, health) = (self.node().ok(), self.inner.health());
        Health {
            is_ready: health.is_ready(),
            problem: health.problem.map(Error::from),
            may_have_repeated: health.alarm.is_some_and(|alarm| alarm.may_have_repeated()),
            node,
            lease_left: health.lease_left,
            fingerprint: health.fingerprint,
        }
    }

    /// Makes later calls fail, in this process and in those that it forks from now on, and gives this
    /// process's lease back. Calls may be under way, and it may be called again.
    pub fn close(&self) -> Result<(), Error> {
        Ok(without_signals(|| self.inner.close())?)
    }
}
