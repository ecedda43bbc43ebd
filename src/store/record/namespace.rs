//! The records of one namespace in a store, as leases, tickets and moves reach them.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::SystemTime;

use super::RecordError;
use crate::error::Error;
use crate::store::error::printable;
use crate::store::{Durability, Name, Store, StoreError, Swap};

/// The most swaps in one request, so that it fits any store's time-out.
const BATCH: usize = 256;

/// Every record of a namespace, by its key.
pub(crate) type Listing = BTreeMap<Name, String>;

/// A namespace in a store.
#[derive(Clone)]
pub(crate) struct Namespace {
    pub(crate) store: Arc<dyn Store>,
    pub(crate) namespace: Name,
}

/// A panic in a user's store becomes an error here, like any other failure whose outcome is unknown.
impl Namespace {
    pub(crate) fn get(&self, key: &Name) -> Result<Option<String>, Error> {
        Ok(unless_it_panics(|| self.store.get(&self.namespace, key))??)
    }

    pub(crate) fn list(&self) -> Result<Listing, Error> {
        Ok(unless_it_panics(|| self.store.list(&self.namespace))??.into_iter().collect())
    }

    pub(crate) fn now(&self) -> Result<Option<SystemTime>, Error> {
        Ok(unless_it_panics(|| self.store.now())??)
    }

    pub(crate) fn durability(&self) -> Result<Durability, Error> {
        Ok(unless_it_panics(|| self.store.durability())??)
    }

    /// Fails if the store's settings lose writes, or it will not show them.
    pub(crate) fn check_durable(&self) -> Result<(), Error> {
        match self.durability()? {
            Durability::Forgets(said) | Durability::Hidden(said) => Err(may_forget(&said)),
            _ => Ok(()),
        }
    }

    /// Fails if the store's settings are known to lose writes.
    pub(crate) fn check_not_forgetful(&self) -> Result<(), Error> {
        if let Durability::Forgets(said) = self.durability()? {
            Err(may_forget(&said))
        } else {
            Ok(())
        }
    }

    /// What is known that may make the store lose a write, whether or not it is refused for that.
    pub(crate) fn risk(&self) -> Result<Option<Error>, Error> {
        Ok(match self.durability()? {
            Durability::Forgets(said) | Durability::AtRisk(said) => Some(may_forget(&said)),
            Durability::Sound | Durability::Unknown(_) | Durability::Hidden(_) => None,
        })
    }

    pub(crate) fn swap(&self, key: &Name, old: Option<&str>, new: &str) -> Result<bool, Error> {
        Ok(unless_it_panics(|| self.store.compare_and_swap(&self.namespace, key, old, new))??)
    }

    /// Gives one outcome for each swap, whatever the store does.
    pub(crate) fn swap_each(&self, swaps: &[Swap<'_>]) -> Vec<Result<bool, Error>> {
        let mut outcomes: Vec<Result<bool, Error>> = Vec::new();
        for batch in swaps.chunks(BATCH) {
            let answers = self.swap_batch(batch);
            let failure = answers[0].clone().err().filter(|_| answers.iter().all(Result::is_err));
            outcomes.extend(answers);
            // A store that is down costs one time-out.
            if let Some(failure) = failure {
                outcomes.resize(swaps.len(), Err(failure));
                break;
            }
        }
        outcomes
    }

    fn swap_batch(&self, swaps: &[Swap<'_>]) -> Vec<Result<bool, Error>> {
        let failure =
            match unless_it_panics(|| self.store.compare_and_swap_each(&self.namespace, swaps)) {
                Ok(outcomes) if outcomes.len() == swaps.len() => {
                    return outcomes.into_iter().map(|outcome| Ok(outcome?)).collect();
                }
                Ok(_) => StoreError::permanent("the store did not give one outcome for each swap"),
                Err(panic) => panic,
            };
        vec![Err(failure.into()); swaps.len()]
    }

    /// How messages name the record under `key`.
    pub(crate) fn path(&self, key: &Name) -> String {
        format!("{}/{key}", self.namespace)
    }

    /// The error for a swap that another process got in the way of.
    pub(crate) fn changed(&self, key: &Name) -> Error {
        let path = self.path(key);
        StoreError::transient(format!("the record {path} changed meanwhile; try again")).into()
    }

    /// Turns what is wrong with the record under `key` into an error.
    pub(crate) fn blame(&self, key: &Name) -> impl FnOnce(RecordError) -> Error {
        move |problem| Error::Record { key: self.path(key), problem: problem.to_string() }
    }
}

fn may_forget(settings: &str) -> Error {
    Error::StoreMayForget { settings: printable(settings) }
}

/// The panic's message is left to the panic hook, since it could hold a password.
fn unless_it_panics<T>(request: impl FnOnce() -> T) -> Result<T, StoreError> {
    catch_unwind(AssertUnwindSafe(request)).map_err(|_| StoreError::new("the store panicked"))
}
