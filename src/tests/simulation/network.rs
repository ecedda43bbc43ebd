//! One process's way to the store, and all that can happen on it.

use std::sync::{Arc, Weak};
use std::time::SystemTime;

use super::disk::Write;
use super::fleet::Fleet;
use crate::store::{Name, Store, StoreError, Swap};

pub(super) struct Link {
    pub(super) fleet: Weak<Fleet>,
    pub(super) machine: usize,
    /// Which of the two stores it leads to.
    pub(super) store: usize,
}

impl Link {
    /// The process may be paused, and the message lost, on the way there and on the way back.
    fn request<T>(
        &self,
        ask: impl FnOnce(&Fleet) -> Result<T, StoreError>,
    ) -> Result<T, StoreError> {
        let fleet: Arc<Fleet> = self.fleet.upgrade().unwrap();
        let travel = || fleet.travel(self.machine).then_some(()).ok_or(StoreError::new("lost"));
        travel()?;
        let reply = ask(&fleet)?;
        travel().map(|()| reply)
    }
}

impl Store for Link {
    fn get(&self, namespace: &Name, key: &Name) -> Result<Option<String>, StoreError> {
        self.request(|fleet| fleet.records(self.store).get(namespace, key))
    }

    fn list(&self, namespace: &Name) -> Result<Vec<(Name, String)>, StoreError> {
        self.request(|fleet| fleet.records(self.store).list(namespace))
    }

    fn compare_and_swap(
        &self,
        namespace: &Name,
        key: &Name,
        expected: Option<&str>,
        new: &str,
    ) -> Result<bool, StoreError> {
        let write = Write(namespace.clone(), key.clone(), expected.map(Into::into), new.into());
        self.request(|fleet| {
            fleet.swap(self.machine, self.store, write).ok_or(StoreError::new("timed out"))
        })
    }

    /// One after another, since the simulation has one thread.
    fn compare_and_swap_each(
        &self,
        namespace: &Name,
        swaps: &[Swap<'_>],
    ) -> Vec<Result<bool, StoreError>> {
        swaps
            .iter()
            .map(|swap| self.compare_and_swap(namespace, swap.key, swap.expected, swap.new))
            .collect::<Vec<_>>()
    }

    fn now(&self) -> Result<Option<SystemTime>, StoreError> {
        self.request(|fleet| Ok(fleet.store_time()))
    }

    fn location(&self) -> Option<String> {
        self.fleet.upgrade()?.faults.outages.then(|| "store".into())
    }
}
