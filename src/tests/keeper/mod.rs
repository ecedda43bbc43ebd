//! A lease's keeper, one renewal at a time, on a store that follows the test's script.

mod findings;
mod neighbours;
mod outages;
mod requests;
mod start;
mod twins;

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use super::by_hand::{Machine, Parts};
use super::{T, manual_clock, ms};
use crate::engine::Engine;
use crate::fleet::lease::keeper::Keeper;
use crate::store::{Memory, Name, Store, StoreError, Swap, record};
use crate::{Error, Layout, Lease, ManualClock};

/// The tick in which a test starts.
const NOW: u64 = T.as_millis() as u64;
/// Where a window of 800 ms ends if it is reserved in that tick.
const END: u64 = NOW + 802;

/// A layout with these `fields` below the time, whose ticks are Unix milliseconds.
fn layout(fields: &str) -> Layout {
    format!("time:41,{fields},epoch=0").parse().unwrap()
}

fn ours() -> Layout {
    layout("node:10,sequence:2")
}

/// Runs before each request, which it is given as `now`, `get KEY`, `swap KEY` or `list NAMESPACE`.
type Script = Box<dyn FnMut(&Stage, &str) -> Result<(), StoreError> + Send>;

/// A store, and the two clocks of the process that uses it.
struct Stage {
    records: Memory,
    wall: ManualClock,
    steady: ManualClock,
    /// What the store's clock shows, if that is not the process's time.
    wrong_time: Mutex<Option<SystemTime>>,
    script: Mutex<Script>,
    requests: Mutex<Vec<String>>,
    lose_next_answer: AtomicBool,
}

impl Stage {
    fn new() -> Arc<Self> {
        Arc::new(Self {
            records: Memory::new(),
            wall: manual_clock(),
            steady: manual_clock(),
            wrong_time: Mutex::default(),
            script: Mutex::new(Box::new(|_, _| Ok(()))),
            requests: Mutex::default(),
            lose_next_answer: AtomicBool::new(false),
        })
    }

    fn lease(self: &Arc<Self>) -> Lease {
        Lease::new(self.clone()).window(ms(800))
    }

    fn machine(&self) -> Arc<Machine> {
        Machine::new(&self.wall, &self.steady, None)
    }

    fn start(self: &Arc<Self>, node: Option<u64>) -> (Keeper, Engine) {
        self.start_with(&self.lease(), node).unwrap()
    }

    fn start_with(&self, lease: &Lease, node: Option<u64>) -> Result<(Keeper, Engine), Error> {
        Parts::of(ours()).leased(lease, &self.machine(), node)
    }

    fn pass(&self, millis: u64) {
        self.wall.advance(ms(millis));
        self.steady.advance(ms(millis));
    }

    fn follow(&self, script: impl FnMut(&Self, &str) -> Result<(), StoreError> + Send + 'static) {
        *self.script.lock().unwrap() = Box::new(script);
    }

    /// The requests since the last look that start with these words.
    fn asked(&self, words: &str) -> Vec<String> {
        self.requests.lock().unwrap().drain(..).filter(|it| it.starts_with(words)).collect()
    }

    /// Writes as another process would.
    fn put(&self, space: &Name, key: &str, text: &str) {
        let key = Name::trusted(key);
        let old = self.records.get(space, &key).unwrap();
        assert_eq!(self.records.compare_and_swap(space, &key, old.as_deref(), text), Ok(true));
    }

    fn record(&self, node: u64) -> String {
        let key = Name::trusted(format!("node-{node}"));
        self.records.get(&Name::for_layout(&ours()), &key).unwrap().unwrap()
    }

    fn put_node(&self, layout: &Layout, node: u64, held: Held) {
        self.put(&Name::for_layout(layout), &format!("node-{node}"), &held.text(layout, node));
    }

    fn hear(&self, request: String) -> Result<(), StoreError> {
        self.requests.lock().unwrap().push(request.clone());
        self.script.lock().unwrap()(self, &request)
    }
}

/// A node id's record.
#[derive(Clone, Copy, Debug)]
struct Held<'a> {
    term: u64,
    until: u64,
    released: bool,
    holder: &'a str,
}

const fn held(term: u64, until: u64, holder: &str) -> Held<'_> {
    Held { term, until, released: false, holder }
}

impl Held<'_> {
    fn text(&self, layout: &Layout, node: u64) -> String {
        record::write(&[
            ("node", &node),
            ("layout", &layout.shape()),
            ("term", &self.term),
            ("until", &self.until),
            ("released", &self.released),
            ("holder", &self.holder),
        ])
    }
}

impl Store for Stage {
    fn get(&self, space: &Name, key: &Name) -> Result<Option<String>, StoreError> {
        self.hear(format!("get {key}"))?;
        self.records.get(space, key)
    }

    fn list(&self, space: &Name) -> Result<Vec<(Name, String)>, StoreError> {
        self.hear(format!("list {space}"))?;
        self.records.list(space)
    }

    fn compare_and_swap(
        &self,
        space: &Name,
        key: &Name,
        expected: Option<&str>,
        new: &str,
    ) -> Result<bool, StoreError> {
        self.hear(format!("swap {key}"))?;
        let swapped = self.records.compare_and_swap(space, key, expected, new);
        if self.lose_next_answer.swap(false, SeqCst) {
            Err(StoreError::new("lost"))
        } else {
            swapped
        }
    }

    fn compare_and_swap_each(&self, space: &Name, swaps: &[Swap]) -> Vec<Result<bool, StoreError>> {
        swaps.iter().map(|it| self.compare_and_swap(space, it.key, it.expected, it.new)).collect()
    }

    fn now(&self) -> Result<Option<SystemTime>, StoreError> {
        let now = self.wrong_time.lock().unwrap().unwrap_or(self.wall.now());
        self.hear("now".into()).map(|()| Some(now))
    }

    fn location(&self) -> Option<String> {
        Some("stage".into())
    }
}
