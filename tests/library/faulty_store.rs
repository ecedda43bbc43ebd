//! One process's link to a store in memory, which goes wrong as a test says. The doctor's tests use
//! this file too.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, SystemTime};

use rimeid::store::{Durability, Memory, Name, Store, StoreError};

/// A request for records.
pub enum Request<'a> {
    Read,
    Write(&'a Name),
}

type Check = Box<dyn Fn(Request<'_>) -> Result<(), StoreError> + Send + Sync>;

pub struct FaultyStore {
    pub store: Mutex<Memory>,
    pub down: AtomicBool,
    pub panics: AtomicBool,
    /// How many of the next writes fail without being applied.
    pub lost_requests: AtomicUsize,
    /// How many of the next writes fail after being applied.
    pub lost_replies: AtomicUsize,
    pub writes: AtomicUsize,
    /// Runs once, before the next write.
    pub before_write: Mutex<Option<Box<dyn FnOnce() + Send>>>,
    /// Runs before every request for records, and can hold it up or fail it.
    pub before_each: Check,
    pub delay: Duration,
    pub clock: Option<Box<dyn Fn() -> SystemTime + Send + Sync>>,
    pub durability: Mutex<Result<Durability, StoreError>>,
}

impl Default for FaultyStore {
    fn default() -> Self {
        Self {
            store: Mutex::default(),
            down: AtomicBool::new(false),
            panics: AtomicBool::new(false),
            lost_requests: AtomicUsize::new(0),
            lost_replies: AtomicUsize::new(0),
            writes: AtomicUsize::new(0),
            before_write: Mutex::new(None),
            before_each: Box::new(|_| Ok(())),
            delay: Duration::ZERO,
            clock: None,
            durability: Mutex::new(Ok(Durability::Sound)),
        }
    }
}

impl FaultyStore {
    pub fn on(store: &Memory) -> Arc<Self> {
        Arc::new(Self { store: store.clone().into(), ..Self::default() })
    }

    /// An empty store that runs `check` before every request for records.
    pub fn checking(
        check: impl Fn(Request<'_>) -> Result<(), StoreError> + Send + Sync + 'static,
    ) -> Self {
        Self { before_each: Box::new(check), ..Self::default() }
    }

    pub fn set_down(&self, down: bool) {
        self.down.store(down, SeqCst);
    }

    /// From now on it leads to `store`, as after a restore or a failover.
    pub fn switch_to(&self, store: &Memory) {
        *self.store.lock().unwrap() = store.clone();
    }

    fn reach(&self) -> Result<Memory, StoreError> {
        thread::sleep(self.delay);
        assert!(!self.panics.load(SeqCst), "a bug in the store");
        let store = self.store.lock().unwrap().clone();
        if self.down.load(SeqCst) { Err(StoreError::new("it is down")) } else { Ok(store) }
    }
}

fn spend(faults: &AtomicUsize) -> Result<(), StoreError> {
    match faults.fetch_update(SeqCst, SeqCst, |left| left.checked_sub(1)) {
        Ok(_) => Err(StoreError::new("no answer")),
        Err(_) => Ok(()),
    }
}

impl Store for FaultyStore {
    fn get(&self, namespace: &Name, key: &Name) -> Result<Option<String>, StoreError> {
        (self.before_each)(Request::Read)?;
        self.reach()?.get(namespace, key)
    }

    fn list(&self, namespace: &Name) -> Result<Vec<(Name, String)>, StoreError> {
        (self.before_each)(Request::Read)?;
        self.reach()?.list(namespace)
    }

    fn compare_and_swap(
        &self,
        namespace: &Name,
        key: &Name,
        expected: Option<&str>,
        new: &str,
    ) -> Result<bool, StoreError> {
        self.writes.fetch_add(1, SeqCst);
        (self.before_each)(Request::Write(key))?;
        let hook = self.before_write.lock().unwrap().take();
        if let Some(hook) = hook {
            hook();
        }
        spend(&self.lost_requests)?;
        let swapped = self.reach()?.compare_and_swap(namespace, key, expected, new)?;
        spend(&self.lost_replies).map(|()| swapped)
    }

    fn now(&self) -> Result<Option<SystemTime>, StoreError> {
        self.reach().map(|_| self.clock.as_ref().map(|read| read()))
    }

    fn durability(&self) -> Result<Durability, StoreError> {
        self.durability.lock().unwrap().clone()
    }
}
