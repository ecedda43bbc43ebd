//! The shards of one node id.

use std::ops::Range;
use std::ptr;
use std::sync::Arc;

use crossbeam_utils::CachePadded;

use super::clock::Timer;
use super::registry::{self, Membership};
use super::shard::{Line, Shard};
use super::sharding::{Sharding, Sharing};
use crate::error::Error;
use crate::process::fork::{self, Exclusive};
use crate::sync::{Mutex, lock};

impl Sharding {
    pub(crate) fn time_used_up(&self) -> Error {
        Error::TimeUsedUp { end_ms: self.layout.tick_start(self.tick_limit()).as_millis() as u64 }
    }

    /// Makes the shards of a node id, with an empty window for a lease to fill.
    pub(crate) fn leased_node(&self, id: u64) -> Result<Arc<Node>, Error> {
        self.node(id, true)
    }

    /// Makes the shards of a node id that needs no lease.
    pub(crate) fn unleased_node(&self, id: u64) -> Result<Arc<Node>, Error> {
        self.node(id, false).inspect(|node| node.grant(0..self.tick_limit()))
    }

    fn node(&self, id: u64, is_leased: bool) -> Result<Arc<Node>, Error> {
        let lines =
            (0..self.shards_per_node()).map(|shard| self.line(id, shard).map(CachePadded::new));
        let mut own_lines: Vec<_> = lines.collect::<Result<_, _>>()?;
        let (lines, membership) = if self.sharing == Sharing::Process {
            let membership =
                registry::join(self.layout.shape(), id, std::mem::take(&mut own_lines))?;
            (membership.lines.clone(), Some(membership))
        } else {
            // SAFETY: only the node's shards keep these references. The node keeps the vector
            // unchanged for as long as they live, and moving a vector does not move its items.
            (own_lines.iter().map(|line| unsafe { &*ptr::from_ref::<Line>(line) }).collect(), None)
        };
        let shard = |line| Shard::new(line, Timer::new(self.pace), self.scatter, id);
        let node = Arc::new(Node {
            shards: lines.into_iter().map(shard).collect(),
            _own_lines: own_lines,
            tick_limit: self.tick_limit(),
            survives_fork: self.survives_fork(),
            is_leased,
            state: Mutex::new(State::Open { _membership: membership }),
        });
        fork::hold()?.tell_of_copies(Arc::<Node>::downgrade(&node));
        Ok(node)
    }
}

pub(crate) struct Node {
    pub(super) shards: Box<[Shard]>,
    /// The shards' lines, unless they are the process's.
    _own_lines: Vec<CachePadded<Line>>,
    tick_limit: u64,
    survives_fork: bool,
    is_leased: bool,
    /// Its lock keeps a grant from opening a node that is being shut. No call for an ID takes it.
    state: Mutex<State>,
}

enum State {
    Open { _membership: Option<Membership> },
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

    /// One past the last tick used so far. It is final once the node is shut.
    pub(crate) fn ticks_used(&self) -> u64 {
        let used = self.shards.iter().map(|shard| shard.ticks_used().min(shard.limit()));
        match *lock(&self.state) {
            State::Open { .. } => used.max().unwrap_or(0),
            State::Shut { ticks_used } => ticks_used,
        }
    }

    /// Shuts callers out for good.
    pub(crate) fn shut(&self) {
        let mut state = lock(&self.state);
        if let State::Open { .. } = *state {
            *state =
                State::Shut { ticks_used: self.shards.iter().map(Shard::shut).fold(0, u64::max) };
        }
    }

    pub(super) fn is_shut(&self) -> bool {
        matches!(*lock(&self.state), State::Shut { .. })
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
