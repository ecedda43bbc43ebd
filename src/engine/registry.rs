//! The process's words, so that generators of one layout and node id never repeat each other.
//!
//! A word outlives its generators, and lies in memory that `fork` shares. So a rebuilt generator, a
//! second one beside it and one built in a forked child all draw on the same word.
//!
//! Two shard counts cover the same sequence numbers with different words. So a node id changes its
//! count only when the old shards have no users, and the new ones start after the last tick that
//! those used. After `fork`, users in the other process cannot be seen, and the count is final.

use std::collections::btree_map::{BTreeMap, Entry};
use std::mem::{self, MaybeUninit};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::{Arc, Mutex, PoisonError};

use crossbeam_utils::CachePadded;

use super::shard::Line;
use crate::error::Error;
use crate::os;
use crate::process::fork;
use crate::sync::AtomicUsize;

/// Locked only while `fork` is held off, so a child always finds it free.
static REGISTRY: Mutex<Registry> =
    Mutex::new(Registry { nodes: BTreeMap::new(), unused: &mut [], forks: 0 });

struct Registry {
    /// By the name of an ID space, and the node id.
    nodes: BTreeMap<(String, u64), NodeLines>,
    unused: &'static mut [MaybeUninit<CachePadded<Line>>],
    /// The count of forks at which `unused` was mapped.
    forks: u64,
}

struct NodeLines {
    /// The lines of each shard count that the node id has had, and the count in use.
    by_count: BTreeMap<usize, Vec<&'static Line>>,
    count: usize,
    members: Arc<AtomicUsize>,
    /// The count of forks at which this was made.
    forks: u64,
}

/// The right to use a node id's lines. It is dropped once no caller can get an ID from them.
pub(super) struct Membership {
    pub(super) lines: Vec<&'static Line>,
    members: Arc<AtomicUsize>,
}

impl Drop for Membership {
    fn drop(&mut self) {
        // Release pairs with the Acquire in `join`: who sees no members sees the words as they left them.
        self.members.fetch_sub(1, Release);
    }
}

/// Joins the users of a node id's lines. If it has none yet of that count, they are `fresh`.
pub(super) fn join(
    space: String,
    node: u64,
    fresh: Vec<CachePadded<Line>>,
) -> Result<Membership, Error> {
    let no_fork = fork::hold()?;
    let (forks, count) = (no_fork.count, fresh.len());
    let registry = &mut *REGISTRY.lock().unwrap_or_else(PoisonError::into_inner);
    let first_use =
        || NodeLines { by_count: BTreeMap::new(), count, members: Arc::default(), forks };
    let entry = registry.nodes.entry((space, node)).or_insert_with(first_use);
    // Acquire: see `Membership::drop`. Members join under the lock, so none is missed.
    if entry.count != count && (entry.members.load(Acquire) > 0 || entry.forks != forks) {
        return Err(Error::NodeInUse { node });
    }
    if let Entry::Vacant(vacant) = entry.by_count.entry(count) {
        // Across a fork both sides would hand out the same unused places.
        if registry.unused.len() < count || registry.forks != forks {
            let places = os::leak_shared(count.max(os::SHARED_BATCH));
            (registry.unused, registry.forks) =
                (places.map_err(Error::system("map memory"))?, forks);
        }
        let places;
        (places, registry.unused) = mem::take(&mut registry.unused).split_at_mut(count);
        vacant.insert(
            places.iter_mut().zip(fresh).map(|(place, line)| &**place.write(line)).collect(),
        );
    }
    let (lines, old_count) =
        (entry.by_count[&count].clone(), mem::replace(&mut entry.count, count));
    if let Some(old) = entry.by_count.get(&old_count).filter(|_| old_count != count) {
        let used =
            old.iter().map(|line| line.sequence.ticks_used(line.word.peek())).fold(0, u64::max);
        for line in &lines {
            line.word.skip_to(used.saturating_mul(line.sequence.capacity));
        }
    }
    // Relaxed: the lock orders this before the next look at it.
    entry.members.fetch_add(1, Relaxed);
    Ok(Membership { lines, members: Arc::clone(&entry.members) })
}
