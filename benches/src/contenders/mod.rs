//! The generators that the harness comes with.
//!
//! Every closure that wraps a call is inlined into the timed loop. Left to the compiler, some would
//! be and some not, and those would pay for a page of the harness's own code.

mod floors;
mod global;
pub mod names;
mod ours;
mod peers;
mod text;
mod wide;

use std::sync::LazyLock;
use std::time::{Duration, UNIX_EPOCH};

use rimeid::Layout;

pub use self::global::close_statics;
use crate::contender::{Contender, Number, Setup};
use crate::entry::Entry;

/// rimeid in each of its modes, its peers, and the floors.
pub fn entries() -> Vec<Entry> {
    [
        floors::entries(),
        global::entries(),
        ours::entries(),
        peers::entries(),
        wide::entries(),
        text::entries(),
    ]
    .into_iter()
    .flatten()
    .collect()
}

/// A layout with 24 bits of sequence, which nothing fills. That leaves 49 days of time, so its
/// epoch is a minute before the first call.
pub fn wide_layout() -> Layout {
    static LAYOUT: LazyLock<Layout> = LazyLock::new(|| {
        let epoch_ms = UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64 - 60_000;
        let fields = [("time", 32), ("node", 7), ("sequence", 24)];
        Layout::new(&fields, Duration::from_millis(1), epoch_ms).expect("63 bits")
    });
    *LAYOUT
}

fn layout(setup: &Setup) -> Layout {
    if setup.wide { wide_layout() } else { Layout::DEFAULT }
}

/// A generator that is one function for all threads.
struct Function<F>(F);

/// The [`Function`] that makes this call.
macro_rules! function {
    ($call:expr) => {
        super::Function(
            #[inline(always)]
            || $call,
        )
    };
}
use function;

impl<I: Number, F: Fn() -> Option<I> + Sync + 'static> Contender for Function<F> {
    type Id = I;

    fn caller(&self, _: u16) -> impl FnMut() -> Option<I> {
        #[inline(always)]
        || (self.0)()
    }
}
