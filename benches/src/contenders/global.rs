//! rimeid as its README sets it up: a leased generator in a `static`, with a layout that is a type.

use std::cell::RefCell;
use std::time::Duration;

use rimeid::scheme::Standard;
use rimeid::{Clock, Generator, Global, Id, Scheme};

use super::{function, names, ours};
use crate::contender::{Contender, Setup};
use crate::entry::Entry;
use crate::fault::Fault;
use crate::part::Part::{
    Cost, Faults, Idle, Instructions, Latency, Saturation, SystemCalls, Throughput,
};
use crate::scene::Backend;

// Its epoch is a constant, so its time needs more bits than that of `wide_layout`.
rimeid::scheme!(
    Wide { time: 40, node: 2, sequence: 22 },
    tick = Duration::from_millis(1),
    epoch_ms = 1_751_760_000_000
);

/// An entry with a `static` of its own, which its calls name as a program's would.
macro_rules! global {
    ($name:expr, $scheme:ty, $clock:expr, |$ids:ident| $contender:expr) => {{
        static $ids: Global<Generator<$scheme>> = Global::new();
        Entry::new($name, |setup| set_once(&$ids, setup, $clock).map(|()| $contender))
            .store(Backend::Folder)
            .spare(Fault::Rebuilt, "set once")
            .highlight()
    }};
    ($name:expr, $scheme:ty, $clock:expr) => {
        global!($name, $scheme, $clock, |IDS| function!(IDS.next_id().ok()))
    };
}

pub fn entries() -> Vec<Entry> {
    let wide = &[Cost, Throughput];
    let per_thread = "rimeid Global, coarse, next_local_id";
    vec![
        global!(names::GLOBAL, Wide, None).only(wide),
        global!(names::GLOBAL, Standard, None).only(&[
            Latency,
            Instructions,
            SystemCalls,
            Saturation,
            Idle,
            Faults,
        ]),
        global!(names::ANCHORED, Wide, Some(Clock::anchored)).only(wide),
        global!(names::ANCHORED, Standard, Some(Clock::anchored)).only(&[
            Latency,
            Instructions,
            SystemCalls,
            Idle,
            Faults,
        ]),
        global!(names::COARSE, Wide, Some(Clock::coarse)).only(wide),
        global!(names::HANDLE, Wide, Some(Clock::coarse), |IDS| Handles(&IDS)).only(wide),
        global!(per_thread, Wide, Some(Clock::coarse), |IDS| function!(IDS.next_local_id().ok()))
            .only(wide),
    ]
}

thread_local! {
    /// Closes each `static` that this thread has set.
    static CLOSERS: RefCell<Vec<Box<dyn FnOnce()>>> = RefCell::default();
}

/// Gives the leases back. Left to the exit, that would make their folders again.
pub fn close_statics() {
    CLOSERS.take().into_iter().for_each(|close| close());
}

fn set_once<S: Scheme>(
    ids: &'static Global<Generator<S>>,
    setup: &Setup,
    clock: Option<fn() -> Clock>,
) -> Option<()> {
    if ids.get().is_err() {
        let mut builder = Generator::builder().scheme::<S>().lease(ours::lease(setup)?);
        if let Some(clock) = clock {
            builder = builder.clock(clock());
        }
        ids.init(builder.build().ok()?).ok()?;
        CLOSERS.with_borrow_mut(|all| all.push(Box::new(|| _ = ids.close())));
    }
    Some(())
}

struct Handles(&'static Global<Generator<Wide>>);

impl Contender for Handles {
    type Id = Id<Wide>;

    fn caller(&self, _: u16) -> impl FnMut() -> Option<Self::Id> {
        let mut local = self.0.get().expect("it was set").local();
        #[inline(always)]
        move || local.next_id().ok()
    }
}
