//! What lies in the generator itself, and so in the `static` of a `Global`: the addresses of all else
//! that a call reads.
//!
//! A service asks for one ID a request, and finds its data out of the CPU's caches. The call then
//! costs the misses that must come *one after another*. With both addresses at hand, the shard, the
//! word and the wall clock are all fetched at once.
//!
//! # A lease that changes its node id
//!
//! The word, the node's bits and the limit must change together. They do, since they are all reached
//! through one pointer, to a shard that never changes its node id.
//!
//! - **The pointer may be out of date.** The lease's thread cannot write here, as a generator can move.
//!   But a replaced shard is as safe as any: its limit still ends where its lease did. The first call
//!   past that takes the slow path, which [refreshes](View::refresh) the view.
//! - **The word's address may belong to another shard**, when a call meets a refresh or two refreshes
//!   meet. It is only ever prefetched, so that costs a miss, until the next refresh.
//!
//! A copy of the whole shard here would save a miss, but only about a tenth of a rare call, since that
//! miss overlaps the word's. It would need a second protocol, to keep it whole and to tell it of
//! `close`, and a mistake in that one would repeat IDs.

use std::ptr;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::Table;
use super::hint::prefetch;
use super::shard::Shard;
use super::word::Word;
use crate::sync::AtomicPtr;

/// A table, with the addresses of its first shard and of that shard's word.
#[repr(C)]
pub(super) struct View {
    first: AtomicPtr<Shard>,
    /// Relaxed throughout: nothing is read through it.
    word: AtomicPtr<Word>,
    pub(super) table: Table,
}

impl View {
    pub(super) fn new(table: Table) -> Self {
        let (first, word) = addresses(table.shard(0));
        Self { first: AtomicPtr::new(first), word: AtomicPtr::new(word), table }
    }

    #[inline(always)]
    pub(super) fn first(&self) -> &Shard {
        // Acquire pairs with the Release in `refresh`, as in `Table::shard`.
        let shard = self.first.load(Acquire);
        // A call starts with the shard's second cache line, where the timer is. These two come later.
        prefetch(shard);
        prefetch(self.word.load(Relaxed));
        // SAFETY: the shard came from `table`, which keeps it.
        unsafe { shard.as_ref().unwrap_unchecked() }
    }

    pub(super) fn refresh(&self) -> &Shard {
        let shard = self.table.shard(0);
        let (first, word) = addresses(shard);
        // Relaxed: they are only compared, so that callers' cache line is not written for nothing.
        if (first, word) != (self.first.load(Relaxed), self.word.load(Relaxed)) {
            self.word.store(word, Relaxed);
            // Release: see `first`.
            self.first.store(first, Release);
        }
        shard
    }
}

fn addresses(shard: &Shard) -> (*mut Shard, *mut Word) {
    (ptr::from_ref(shard).cast_mut(), ptr::from_ref(shard.line.word).cast_mut())
}
