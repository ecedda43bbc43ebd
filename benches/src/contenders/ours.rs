//! rimeid's ways to call.

use std::time::Duration;

use rimeid::scheme::Dynamic;
use rimeid::store::Directory;
use rimeid::{Builder, Clock, Generator, Global, Id, Lease, Sharded};

use crate::contender::Part::{Cost, Faults, Idle, Latency, Saturation, Throughput};
use crate::contender::{Contender, Entry, Setup};

pub fn entries() -> Vec<Entry> {
    let coarse = |setup: &Setup| builder(setup).clock(Clock::coarse());
    let nodes = |name, count: u32| {
        Entry::new(name, move |setup| builder(setup).nodes(1..=count.into()).build_sharded().ok())
            .limit(4096 * count, Duration::from_millis(1))
            .only(&[Saturation])
    };
    vec![
        Entry::new("rimeid", |setup| builder(setup).build().ok()),
        Entry::new("rimeid, leased", leased).only(&[Cost, Latency, Idle, Faults]),
        Entry::new("rimeid, coarse", move |setup| coarse(setup).build().ok()),
        Entry::new("rimeid, system clock", |setup| {
            builder(setup).clock(Clock::system()).build().ok()
        })
        .only(&[Cost]),
        Entry::new("rimeid sharded", |setup| builder(setup).build_sharded().ok())
            .only(&[Cost, Throughput, Saturation, Latency, Idle]),
        Entry::new("rimeid sharded, coarse", move |setup| coarse(setup).build_sharded().ok())
            .only(&[Cost, Throughput]),
        nodes("rimeid, 2 node ids", 2),
        nodes("rimeid, 8 node ids", 8),
        Entry::new("rimeid handle, coarse", move |setup| coarse(setup).build().ok().map(Handles)),
        Entry::new("rimeid handle in a static", move |setup| {
            // It lives on, so it gets a node id that no other entry cuts into shards.
            let init = || IDS.init(coarse(setup).node(100).build()?);
            IDS.get().or_else(|_| init()).ok().map(|_| Static)
        })
        .only(&[Cost, Throughput]),
        Entry::new("rimeid fill", |setup| builder(setup).build().ok().map(Fill)).only(&[Cost]),
    ]
}

fn builder(setup: &Setup) -> Builder<Dynamic> {
    Generator::builder().layout(super::layout(setup)).node(setup.node.into())
}

/// The window is short, so that waiting out a dead holder does not count as a hang.
fn leased(setup: &Setup) -> Option<Generator<Dynamic>> {
    let lease = Lease::new(Directory::new(setup.folder.join("store")));
    builder(setup).lease(lease.window(Duration::from_secs(1))).build().ok()
}

impl Contender for Generator<Dynamic> {
    type Id = Id<Dynamic>;

    fn caller(&self, _: u16) -> impl FnMut() -> Option<Self::Id> {
        || self.next_id().ok()
    }
}

impl Contender for Sharded<Dynamic> {
    type Id = Id<Dynamic>;

    fn caller(&self, _: u16) -> impl FnMut() -> Option<Self::Id> {
        || self.next_id().ok()
    }
}

struct Handles(Generator<Dynamic>);

impl Contender for Handles {
    type Id = Id<Dynamic>;

    fn caller(&self, _: u16) -> impl FnMut() -> Option<Self::Id> {
        let mut local = self.0.local();
        move || local.next_id().ok()
    }
}

static IDS: Global<Generator<Dynamic>> = Global::new();

struct Static;

impl Contender for Static {
    type Id = Id<Dynamic>;

    fn caller(&self, _: u16) -> impl FnMut() -> Option<Self::Id> {
        || IDS.next_local_id().ok()
    }
}

struct Fill(Generator<Dynamic>);

impl Contender for Fill {
    type Id = Id<Dynamic>;

    fn caller(&self, thread: u16) -> impl FnMut() -> Option<Self::Id> {
        self.0.caller(thread)
    }

    fn filler(&self, _: u16) -> impl FnMut(&mut [Self::Id]) -> Option<()> {
        |ids| self.0.fill(ids).ok()
    }
}
