//! rimeid's ways to call.

use std::time::Duration;

use rimeid::scheme::Dynamic;
use rimeid::{Builder, Clock, Error, Generator, Id, Lease, Local, Sharded};

use crate::contender::{Contender, Setup};
use crate::entry::Entry;
use crate::part::Part::{
    self, Cost, Faults, Idle, Instructions, Latency, Saturation, SystemCalls, Throughput,
};
use crate::scene::Backend;

pub fn entries() -> Vec<Entry> {
    let single = |name, builder: Configure| Entry::new(name, move |s| builder(s).build().ok());
    let sharded =
        |name, builder: Configure| Entry::new(name, move |s| builder(s).build_sharded().ok());
    let handle = |name, builder: Configure| {
        Entry::new(name, move |setup| builder(setup).build().ok().map(Handles))
    };
    let leased = |name, builder: Configure| {
        Entry::new(name, move |s| builder(s).lease(lease(s)?).build().ok()).store(Backend::Folder)
    };
    let nodes = |name, count: u32| {
        Entry::new(name, move |setup| plain(setup).nodes(1..=count.into()).build_sharded().ok())
            .limit(4096 * count, Duration::from_millis(1))
            .only(&[Saturation])
    };
    let one_thread: &[Part] = &[Latency, Instructions, SystemCalls, Cost];
    let entries = [
        single("rimeid", plain),
        Entry::new("rimeid, behind a call", |setup| plain(setup).build().ok().map(BehindACall))
            .only(&[Cost]),
        leased("rimeid, leased", any_node).only(&[
            Latency,
            Instructions,
            SystemCalls,
            Cost,
            Idle,
            Faults,
        ]),
        leased("rimeid, leased on Redis", any_node)
            .store(Backend::Redis)
            .only(&[Saturation, Idle, Faults]),
        single("rimeid, anchored", anchored),
        single("rimeid, coarse", coarse),
        leased("rimeid, coarse, leased", |s| any_node(s).clock(Clock::coarse())).only(one_thread),
        single("rimeid, system clock", |setup| plain(setup).clock(Clock::system()))
            .only(one_thread),
        sharded("rimeid sharded", plain).only(&[
            Latency,
            Instructions,
            SystemCalls,
            Cost,
            Throughput,
            Saturation,
            Idle,
        ]),
        Entry::new("rimeid sharded, leased", |s| any_node(s).lease(lease(s)?).build_sharded().ok())
            .store(Backend::Folder)
            .only(one_thread),
        sharded("rimeid sharded, anchored", anchored).only(one_thread),
        sharded("rimeid sharded, coarse", coarse).only(&[
            Latency,
            Instructions,
            SystemCalls,
            Cost,
            Throughput,
            Idle,
        ]),
        nodes("rimeid, 2 node ids", 2),
        nodes("rimeid, 8 node ids", 8),
        handle("rimeid handle", plain).only(one_thread),
        handle("rimeid handle, coarse", coarse),
        Entry::new("rimeid handle, coarse, behind a call", |setup| {
            coarse(setup).build().ok().map(HandleBehindACall)
        })
        .only(&[Cost]),
        Entry::new("rimeid fill", |setup| plain(setup).build().ok().map(Fill)).only(&[Cost]),
    ];
    entries.map(Entry::highlight).into()
}

type Configure = fn(&Setup) -> Builder<Dynamic>;

fn any_node(setup: &Setup) -> Builder<Dynamic> {
    Generator::builder().layout(super::layout(setup))
}

fn plain(setup: &Setup) -> Builder<Dynamic> {
    any_node(setup).node(setup.node.into())
}

fn anchored(setup: &Setup) -> Builder<Dynamic> {
    plain(setup).clock(Clock::anchored())
}

fn coarse(setup: &Setup) -> Builder<Dynamic> {
    plain(setup).clock(Clock::coarse())
}

pub fn lease(setup: &Setup) -> Option<Lease> {
    Some(Lease::new(rimeid::store::open(&setup.store).ok()?))
}

impl Contender for Generator<Dynamic> {
    type Id = Id<Dynamic>;

    fn caller(&self, _: u16) -> impl FnMut() -> Option<Self::Id> {
        #[inline(always)]
        || self.next_id().ok()
    }
}

impl Contender for Sharded<Dynamic> {
    type Id = Id<Dynamic>;

    fn caller(&self, _: u16) -> impl FnMut() -> Option<Self::Id> {
        #[inline(always)]
        || self.next_id().ok()
    }
}

/// A second call site: a function that is not inlined, and passes the whole `Result` on.
struct BehindACall(Generator<Dynamic>);

impl Contender for BehindACall {
    type Id = Id<Dynamic>;

    fn caller(&self, _: u16) -> impl FnMut() -> Option<Self::Id> {
        #[inline(never)]
        fn new_order_id(ids: &Generator<Dynamic>) -> Result<Id<Dynamic>, Error> {
            ids.next_id()
        }
        #[inline(always)]
        || new_order_id(&self.0).ok()
    }
}

struct Handles(Generator<Dynamic>);

impl Contender for Handles {
    type Id = Id<Dynamic>;

    fn caller(&self, _: u16) -> impl FnMut() -> Option<Self::Id> {
        let mut local = self.0.local();
        #[inline(always)]
        move || local.next_id().ok()
    }
}

/// A handle whose state must lie in memory, since a function that is not inlined uses it.
struct HandleBehindACall(Generator<Dynamic>);

impl Contender for HandleBehindACall {
    type Id = Id<Dynamic>;

    fn caller(&self, _: u16) -> impl FnMut() -> Option<Self::Id> {
        #[inline(never)]
        fn new_order_id(local: &mut Local<'_, Dynamic>) -> Option<Id<Dynamic>> {
            local.next_id().ok()
        }
        let mut local = self.0.local();
        #[inline(always)]
        move || new_order_id(&mut local)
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
