//! Handing out a block of tickets without a lock, and swapping in the next.
//!
//! The word holds the next number, and `end` the end of its block. A store's blocks only rise, so a
//! swap moves the word up to the new block's start and *then* publishes its end. A caller reads the
//! end first. With the old end it finds the block empty; with the new end it must also see the moved
//! word. So nobody counts through the gap between two blocks, which is other processes'.

use std::ops::Range;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use crate::sequence::Word;
use crate::sync::{AtomicU64, Mutex, lock};

pub(crate) struct Dispenser {
    word: Word,
    end: AtomicU64,
    /// The number whose taker asks for the next block.
    halfway: AtomicU64,
    next_block: Mutex<Option<Range<u64>>>,
}

impl Dispenser {
    pub(crate) fn new() -> Self {
        let (end, halfway) = (AtomicU64::new(0), AtomicU64::new(0));
        Self { word: Word::new(), end, halfway, next_block: Mutex::new(None) }
    }

    /// The next number of the present block, and whether it is time to fetch another block.
    #[inline]
    pub(crate) fn take(&self) -> Option<(u64, bool)> {
        // Acquire pairs with the Release in `swap`; see above.
        let end = self.end.load(Acquire);
        let taken = self.word.take(|next| if next < end { Ok(next..next + 1) } else { Err(()) });
        // Relaxed: a missed prefetch is made up for when the block runs out.
        taken.ok().map(|taken| (taken.start, taken.start == self.halfway.load(Relaxed)))
    }

    /// Moves on to the next block, if the present one is empty and the next has come. It does not
    /// wait for a caller that is doing the same.
    pub(crate) fn swap(&self) {
        let Ok(mut next_block) = self.next_block.try_lock() else { return };
        // Relaxed: the lock orders this after the last swap.
        if self.word.peek() >= self.end.load(Relaxed)
            && let Some(block) = next_block.take()
        {
            // Relaxed: see `take`.
            self.halfway.store(block.start.midpoint(block.end), Relaxed);
            self.word.skip_to(block.start);
            // Release: see above.
            self.end.store(block.end, Release);
        }
    }

    pub(crate) fn has_next_block(&self) -> bool {
        lock(&self.next_block).is_some()
    }

    pub(crate) fn supply(&self, block: Range<u64>) {
        *lock(&self.next_block) = Some(block);
    }
}
