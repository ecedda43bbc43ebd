//! Yardsticks: the least that a way of generating could cost.

use std::hint::black_box;
use std::sync::OnceLock;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::{mem, ptr};

use crossbeam_utils::CachePadded;

use super::{function, names};
use crate::contender::Contender;
use crate::entry::Entry;
use crate::part::Part::{Cost, Instructions, Latency, Throughput};

pub fn entries() -> Vec<Entry> {
    vec![
        Entry::new("floor: TSC read", |_| Some(quanta::Clock::new()))
            .only(&[Instructions, Cost, Throughput])
            .floor(),
        Entry::new("floor: CAS", |_| Some(Cas::default())).only(&[Cost, Throughput]).floor(),
        Entry::new(names::TSC_AND_CAS, |_| Some(TscAndCas(quanta::Clock::new(), Cas::default())))
            .only(&[Cost, Throughput])
            .floor(),
        Entry::new("floor: counting loop", |_| Some(Counting)).only(&[Cost]).floor(),
        Entry::new("floor: the timer alone", |_| Some(Counting)).only(&[Latency]).floor(),
        Entry::new(names::SHARED_CAS, |_| share().map(|()| function!(raise_shared(0))))
            .only(&[Latency, Cost])
            .floor(),
        Entry::new(names::WALL_AND_CAS, |_| share().map(|()| function!(raise_shared(seconds()))))
            .only(&[Latency])
            .floor(),
        Entry::new("floor: an empty call", |_| Some(Counting)).only(&[Instructions]).floor(),
    ]
}

impl Contender for quanta::Clock {
    type Id = u64;

    fn caller(&self, _: u16) -> impl FnMut() -> Option<u64> {
        #[inline(always)]
        || Some(self.raw())
    }
}

#[derive(Default)]
struct Cas(CachePadded<AtomicU64>);

impl Contender for Cas {
    type Id = u64;

    fn caller(&self, _: u16) -> impl FnMut() -> Option<u64> {
        #[inline(always)]
        || self.0.fetch_update(Relaxed, Relaxed, |count| Some(count + 1)).ok()
    }
}

/// All that a shared generator must do if it looks at the time in each call.
struct TscAndCas(quanta::Clock, Cas);

impl Contender for TscAndCas {
    type Id = u64;

    fn caller(&self, _: u16) -> impl FnMut() -> Option<u64> {
        #[inline(always)]
        || {
            let now = self.0.raw();
            self.1.0.fetch_update(Relaxed, Relaxed, |last| Some(now.max(last + 1))).ok()
        }
    }
}

/// A word that other processes could map, found from a `static`. A generator that is safe across
/// processes must reach at least so far.
static SHARED: OnceLock<&AtomicU64> = OnceLock::new();

fn share() -> Option<()> {
    let (access, kind) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_SHARED | libc::MAP_ANON);
    // SAFETY: a mapping at an address of the kernel's choice overlaps nothing.
    let page = unsafe { libc::mmap(ptr::null_mut(), 8, access, kind, -1, 0) };
    // SAFETY: it is aligned, holds zeros, and is never removed.
    (page != libc::MAP_FAILED).then(|| _ = SHARED.set(unsafe { AtomicU64::from_ptr(page.cast()) }))
}

#[inline(always)]
fn raise_shared(least: u64) -> Option<u64> {
    SHARED.get()?.fetch_update(Relaxed, Relaxed, |last| Some(least.max(last + 1))).ok()
}

/// The wall clock, by the shortest way that the C library offers.
#[inline(always)]
fn seconds() -> u64 {
    // SAFETY: all zeros is a valid `timespec`, and the call only fills it.
    unsafe {
        let mut time = mem::zeroed();
        libc::clock_gettime(libc::CLOCK_REALTIME, &mut time);
        time.tv_sec as u64
    }
}

struct Counting;

impl Contender for Counting {
    type Id = u64;

    fn caller(&self, _: u16) -> impl FnMut() -> Option<u64> {
        #[inline(always)]
        || Some(0)
    }

    fn filler(&self, _: u16) -> impl FnMut(&mut [u64]) -> Option<()> {
        |ids| {
            let first = black_box(0);
            ids.iter_mut().enumerate().for_each(|(index, id)| *id = first + index as u64);
            Some(())
        }
    }
}
