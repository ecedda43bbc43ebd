//! One process's way to the store, and all that can happen on it.

use std::sync::{Arc, Weak};
use std::time::SystemTime;

use super::fleet::Fleet;
use crate::store::{Name, Store, StoreError};

/// A write whose sender has given up on it: the namespace, key, expected record and new record.
pub(super) struct Stray(Name, Name, Option<String>, String);

impl Stray {
    pub(super) fn arrive(self, store: &impl Store) -> bool {
        store.compare_and_swap(&self.0, &self.1, self.2.as_deref(), &self.3) == Ok(true)
    }
}

pub(super) struct Link {
    pub(super) fleet: Weak<Fleet>,
    pub(super) machine: usize,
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
        self.request(|fleet| fleet.store.get(namespace, key))
    }

    fn list(&self, namespace: &Name) -> Result<Vec<(Name, String)>, StoreError> {
        self.request(|fleet| fleet.store.list(namespace))
    }

    fn compare_and_swap(
        &self,
        namespace: &Name,
        key: &Name,
        expected: Option<&str>,
        new: &str,
    ) -> Result<bool, StoreError> {
        self.request(|fleet| {
            if fleet.holds_back(|| {
                Stray(namespace.clone(), key.clone(), expected.map(Into::into), new.into())
            }) {
                return Err(StoreError::new("timed out"));
            }
            fleet.store.compare_and_swap(namespace, key, expected, new)
        })
    }

    fn now(&self) -> Result<Option<SystemTime>, StoreError> {
        self.request(|fleet| Ok(fleet.store_time()))
    }
}
