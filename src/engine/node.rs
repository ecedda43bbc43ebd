//! The shards of one node id.

use std::ops::Range;
use std::sync::Arc;

use super::clock::Timer;
use super::registry::Words;
use super::shard::Shard;
use super::sharding::{Sharding, Sharing};
use crate::error::Error;
use crate::process::fork::{self, Exclusive, Origin};
use crate::sync::{Mutex, lock};

impl Sharding {
    pub(crate) fn time_used_up(&self) -> Error {
        Error::TimeUsedUp { end_ms: self.layout.tick_start(self.tick_limit()).as_millis() as u64 }
    }

    /// Makes the shards of a node id, with an empty window for a lease to fill.
    pub(crate) fn leased_node(&self, id: u64) -> Result<Arc<Node>, Error> {
        self.node(id, true, Words::of(self, id, true)?)
    }

    /// Makes the shards of a node id that needs no lease.
    pub(crate) fn unleased_node(&self, id: u64) -> Result<Arc<Node>, Error> {
        self.node(id, false, Words::of(self, id, false)?)
            .inspect(|node| node.grant(0..self.tick_limit()))
    }

    pub(crate) fn node(&self, id: u64, is_leased: bool, words: Words) -> Result<Arc<Node>, Error> {
        let shard = |(index, word)| {
            Ok(Shard::new(self.line(word, id, index)?, Timer::new(self.pace), self.scatter, id))
        };
        let node = Arc::new(Node {
            shards: words.each.into_iter().enumerate().map(shard).collect::<Result<_, Error>>()?,
            _memory: words.memory,
            nonce: words.nonce,
            tick_limit: self.tick_limit(),
            // A child has its own copy of a word that is shared with nobody.
            survives_fork: !is_leased && self.sharing != Sharing::Alone,
            is_leased,
            origin: Origin::here()?,
            state: Mutex::new(State::Open { _membership: words.membership }),
        });
        fork::hold()?.tell_of_copies(Arc::<Node>::downgrade(&node));
        Ok(node)
    }
}

pub(crate) struct Node {
    pub(super) shards: Box<[Shard]>,
    /// Keeps the shards' words.
    _memory: Box<dyn Send + Sync>,
    /// What tells the words from any others, if they are the machine's.
    pub(crate) nonce: Option<u64>,
    tick_limit: u64,
    survives_fork: bool,
    is_leased: bool,
    pub(super) origin: Origin,
    /// Its lock keeps a grant from opening a node that is being shut. No call for an ID takes it.
    state: Mutex<State>,
}

enum State {
    Open { _membership: Box<dyn Send + Sync> },
    Shut { ticks_used: u64 },
}

impl Node {
    pub(crate) fn id(&self) -> u64 {
        self.shards[0].node
    }

    /// Gives up every tick before `window`, and lets the shards use those within it.
    pub(crate) fn grant(&self, window: Range<u64>) {
        // A record may reach past this layout's end, since layouts of two lengths share a namespace.
        let [start, end] = [window.start, window.end].map(|tick| tick.min(self.tick_limit));
        if let State::Open { .. } = *lock(&self.state) {
            self.shards.iter().for_each(|shard| shard.grant(start..end));
        }
    }

    /// The slots of one shard in one tick.
    pub(crate) fn capacity(&self) -> u64 {
        self.shards[0].line.sequence.capacity
    }

    /// The first tick that it may not use.
    pub(crate) fn limit(&self) -> u64 {
        self.shards[0].limit()
    }

    /// Has each shard start its ticks at this sequence number.
    pub(crate) fn set_floor(&self, floor: u64) {
        self.shards.iter().for_each(|shard| shard.set_floor(floor));
    }

    /// One past the last tick used so far. It is final once the node is shut.
    pub(crate) fn ticks_used(&self) -> u64 {
        let used = self.shards.iter().map(|shard| shard.ticks_used().min(shard.limit()));
        match *lock(&self.state) {
            State::Open { .. } => used.max().unwrap_or(0),
            State::Shut { ticks_used } => ticks_used,
        }
    }

    /// One past the last tick that any generator has used on its words.
    pub(crate) fn ticks_used_by_anyone(&self) -> u64 {
        self.shards.iter().map(Shard::ticks_used).fold(0, u64::max)
    }

    /// Shuts callers out for good.
    pub(crate) fn shut(&self) {
        if self.was_shut_by_fork() {
            return;
        }
        let mut state = lock(&self.state);
        if let State::Open { .. } = *state {
            *state =
                State::Shut { ticks_used: self.shards.iter().map(Shard::shut).fold(0, u64::max) };
        }
    }

    pub(super) fn is_shut(&self) -> bool {
        self.was_shut_by_fork() || matches!(*lock(&self.state), State::Shut { .. })
    }

    /// If so, its lock may be held by a thread that is gone.
    fn was_shut_by_fork(&self) -> bool {
        !self.survives_fork && !self.origin.is_here()
    }
}

impl Exclusive for Node {
    fn after_fork(&self) -> bool {
        for shard in &self.shards {
            // The coarse clock's thread is not in the child.
            shard.timer.let_go();
            if !self.survives_fork {
                shard.shut();
            }
        }
        self.survives_fork
    }

    fn after_restore(&self) {
        for shard in &self.shards {
            shard.timer.forget();
            shard.timer.let_go();
        }
        if self.is_leased {
            self.shut();
        }
    }
}
