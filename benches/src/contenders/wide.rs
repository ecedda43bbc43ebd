//! 128-bit IDs.

use std::sync::Mutex;

use ferroid::generator::thread_local::{cached, direct};
use rimeid::Clock;
use uuid::Uuid;

use super::{function, names};
use crate::contender::Contender;
use crate::entry::Entry;
use crate::part::Part::{Cost, Faults, Instructions, Latency, SystemCalls, Throughput};

macro_rules! entry {
    ($name:expr, $call:expr) => {
        Entry::new($name, |_| Some(function!($call))).unlimited()
    };
}

pub fn entries() -> Vec<Entry> {
    static ULIDS: Mutex<ulid::Generator> = Mutex::new(ulid::Generator::new());
    vec![
        entry!(names::UUID, Some(rimeid::uuid::next_id().ok()?.as_u128())).highlight(),
        Entry::new("rimeid UUIDv7, anchored", |_| {
            rimeid::uuid::Generator::new(Clock::anchored()).ok()
        })
        .only(&[Latency, Instructions, SystemCalls, Cost])
        .highlight(),
        entry!(names::NOW_V7, Some(Uuid::now_v7().as_u128())),
        // They come from `SmallRng`, so one can predict the next ID from some earlier ones.
        entry!(names::FAST_V7, Some(fast_uuid_v7::gen_id())),
        entry!("uuid new_v4", Some(Uuid::new_v4().as_u128())),
        entry!("rimeid ULID", Some(rimeid::ulid::next_id().ok()?.0)).highlight(),
        Entry::new("rimeid ULID handle, coarse", |_| {
            rimeid::ulid::Generator::new(Clock::coarse()).ok().map(UlidHandles)
        })
        .only(&[Instructions, Cost, Throughput, Faults])
        .highlight(),
        Entry::new("ulid Generator", |_| Some(UlidPerThread)).unlimited(),
        entry!("ulid behind a mutex", Some(ULIDS.lock().ok()?.generate().ok()?.0)),
        entry!("ferroid ULID, unordered", Some(direct::Ulid::new_ulid().to_raw())),
        entry!("ferroid ULID, per thread, cached", {
            Some(cached::Ulid::new_ulid_mono(std::thread::sleep).to_raw())
        }),
    ]
}

impl Contender for rimeid::uuid::Generator {
    type Id = u128;

    fn caller(&self, _: u16) -> impl FnMut() -> Option<u128> {
        #[inline(always)]
        || Some(self.next_id().ok()?.as_u128())
    }
}

struct UlidHandles(rimeid::ulid::Generator);

impl Contender for UlidHandles {
    type Id = u128;

    fn caller(&self, _: u16) -> impl FnMut() -> Option<u128> {
        let mut local = self.0.local();
        #[inline(always)]
        move || Some(local.next_id().ok()?.0)
    }
}

/// `ulid::Generator` takes `&mut self`, so each thread gets one of its own, with no lock.
struct UlidPerThread;

impl Contender for UlidPerThread {
    type Id = u128;

    fn caller(&self, _: u16) -> impl FnMut() -> Option<u128> {
        let mut ids = ulid::Generator::new();
        #[inline(always)]
        move || Some(ids.generate().ok()?.0)
    }
}
