//! Where words live, so that generators of one layout and node id never repeat each other.
//!
//! A word outlives its generators. It lies in the [machine's](crate::process::machine) memory, or else
//! in memory of the process's own that `fork` shares. So a second generator, a rebuilt one and one in
//! another process all draw on the same word, and are to it as threads are.
//!
//! Two shard counts cover the same sequence numbers with different words. So a node id changes its
//! count only when the old shards have no users, and the new ones start after the last tick that
//! those used. In the process's own memory, users beyond a `fork` cannot be seen, and the count is final.

use std::collections::btree_map::{BTreeMap, Entry};
use std::mem::{self, MaybeUninit};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::{Arc, Mutex, PoisonError};
use std::{io, ptr};

use crossbeam_utils::CachePadded;

use super::sharding::{Sharding, Sharing};
use super::word::{Sequence, Word};
use crate::error::Error;
use crate::os;
use crate::process::fork;
use crate::process::machine::Machine;
use crate::sync::AtomicUsize;

/// A node's way to its words.
pub(crate) struct Words {
    /// One for each shard. They are valid for as long as `memory` is kept, and no longer.
    pub(super) each: Vec<&'static Word>,
    pub(super) memory: Box<dyn Send + Sync>,
    /// Keeps the shard count from changing. It is dropped once no caller can get an ID from them.
    pub(super) membership: Box<dyn Send + Sync>,
    /// What tells these words from any others, if they are the machine's.
    pub(crate) nonce: Option<u64>,
}

impl Words {
    /// The words of `node` that `sharding` asks for.
    pub(super) fn of(sharding: &Sharding, node: u64, is_leased: bool) -> Result<Self, Error> {
        let count = sharding.shards_per_node();
        let of_the_machine = match sharding.sharing {
            Sharing::Machine => Self::of_the_machine(sharding, node),
            Sharing::Process => Ok(None),
            _ => return Ok(Self::among((0..count).map(|_| Word::new().into()).collect())),
        };
        match of_the_machine {
            Ok(Some(words)) => Ok(words),
            // A lease keeps IDs unique by itself, so it does not stop because shared memory is full.
            Err(error) if !(is_leased && matches!(error, Error::System { .. })) => Err(error),
            _ => of_the_process(sharding, node),
        }
    }

    /// Words that are shared with whoever else has this slice.
    pub(crate) fn among(memory: Arc<[CachePadded<Word>]>) -> Self {
        // SAFETY: the slice does not move, and `memory` keeps it.
        let each = memory.iter().map(|word| unsafe { &*ptr::from_ref::<Word>(word) }).collect();
        Self { each, memory: Box::new(memory), membership: Box::new(()), nonce: None }
    }

    fn of_the_machine(sharding: &Sharding, node: u64) -> Result<Option<Self>, Error> {
        let Some(machine) = Machine::find()? else { return Ok(None) };
        let (layout, count) = (&sharding.layout, sharding.shards_per_node());
        let opened = machine.open(
            &format!("{}.{node}", layout.shape()),
            layout,
            layout.ids_per_tick(),
            count,
        );
        let (segment, lock) = opened.map_err(|error| match error.kind() {
            io::ErrorKind::AddrInUse => Error::NodeInUse { node },
            _ => Error::system("open the node id's file in shared memory (see `rimeid doctor`)")(
                error,
            ),
        })?;
        // SAFETY: a word is one atomic. The mapping does not move, and `memory` keeps it.
        let word = |index| unsafe { &*ptr::from_ref(&segment.line(count, index)[0]).cast() };
        let (each, nonce) = ((0..count).map(word).collect(), Some(segment.nonce()));
        Ok(Some(Self { each, memory: Box::new(segment), membership: Box::new(lock), nonce }))
    }
}

/// Locked only while `fork` is held off, so a child always finds it free.
static REGISTRY: Mutex<Registry> =
    Mutex::new(Registry { nodes: BTreeMap::new(), unused: &mut [], forks: 0 });

struct Registry {
    /// By the name of an ID space, and the node id.
    nodes: BTreeMap<(String, u64), NodeWords>,
    unused: &'static mut [MaybeUninit<CachePadded<Word>>],
    /// The count of forks at which `unused` was mapped.
    forks: u64,
}

struct NodeWords {
    /// The words of each shard count that the node id has had, and the count in use.
    by_count: BTreeMap<usize, Vec<&'static Word>>,
    count: usize,
    members: Arc<AtomicUsize>,
    /// The count of forks at which this was made.
    forks: u64,
}

struct Membership(Arc<AtomicUsize>);

impl Drop for Membership {
    fn drop(&mut self) {
        // Release pairs with the Acquire below: who sees no members sees the words as they left them.
        self.0.fetch_sub(1, Release);
    }
}

fn of_the_process(sharding: &Sharding, node: u64) -> Result<Words, Error> {
    let no_fork = fork::hold()?;
    let (forks, count) = (no_fork.count, sharding.shards_per_node());
    let registry = &mut *REGISTRY.lock().unwrap_or_else(PoisonError::into_inner);
    let first_use =
        || NodeWords { by_count: BTreeMap::new(), count, members: Arc::default(), forks };
    let entry = registry.nodes.entry((sharding.layout.shape(), node)).or_insert_with(first_use);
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
        vacant.insert(places.iter_mut().map(|place| &**place.write(Word::new().into())).collect());
    }
    let (each, old_count) = (entry.by_count[&count].clone(), mem::replace(&mut entry.count, count));
    if let Some(old) = entry.by_count.get(&old_count).filter(|_| old_count != count) {
        let before = Sequence { capacity: sharding.layout.ids_per_tick() / old_count as u64 };
        let used = old.iter().map(|word| before.ticks_used(word.peek())).fold(0, u64::max);
        let first = used.saturating_mul(sharding.sequence().capacity);
        each.iter().for_each(|word| word.skip_to(first));
    }
    // Relaxed: the lock orders this before the next look at it.
    entry.members.fetch_add(1, Relaxed);
    let membership = Box::new(Membership(Arc::clone(&entry.members)));
    Ok(Words { each, memory: Box::new(()), membership, nonce: None })
}
