//! How a layout's sequence is cut into shards. Everything here is pure.

use super::clock::{Pace, Ruler};
use super::shard::Line;
use super::word::{Scatter, Sequence, Word};
use crate::value::error::ValueError;
use crate::value::layout::Layout;

/// Whom a generator's words are shared with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Sharing {
    /// Every generator of the same layout and node id, in this user's processes on this machine.
    Machine,
    /// The same, in this process and its forks. For a user's clock, whose time may be any.
    Process,
    /// Nobody.
    Alone,
    /// Nobody, and a forked child goes on with its copy. For IDs that have random bits of their own.
    #[cfg(any(feature = "uuid", feature = "ulid"))]
    Copied,
}

/// How a generator cuts each node id into shards.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sharding {
    pub(crate) layout: Layout,
    /// How many of the sequence field's low bits number the shards. They are the low ones so that a
    /// floor means the same however a node id is cut.
    pub(crate) bits: u32,
    pub(crate) sharing: Sharing,
    pub(crate) pace: Pace,
    pub(crate) scatter: Option<Scatter>,
}

impl Sharding {
    pub(crate) fn shards_per_node(&self) -> usize {
        1 << self.bits
    }

    /// The sequence of one shard.
    pub(crate) fn sequence(&self) -> Sequence {
        Sequence { capacity: 1 << (self.layout.sequence_field().bits() - self.bits) }
    }

    /// One past the last usable tick. Where time and sequence fill all 64 bits the layout's last
    /// tick is given up, since a word could not count past it. No layout goes past 2⁶³ − 4.
    pub(crate) fn tick_limit(&self) -> u64 {
        let no_room = self.layout.bits() == u64::BITS && self.layout.node_count() == 1;
        (self.layout.tick_count() - u64::from(no_room)).min((1 << 63) - 4)
    }

    /// The line of a node id's shard.
    pub(super) fn line(
        &self,
        word: &'static Word,
        node: u64,
        shard: usize,
    ) -> Result<Line, ValueError> {
        let (layout, sequence) = (&self.layout, self.sequence());
        Ok(Line {
            word,
            sequence,
            fixed_bits: layout.encode(0, node, shard as u64)?,
            tick_step: 1 << layout.time_field().shift(),
            // This wraps only for shards of one slot, which never add it.
            step: 1_u64.wrapping_shl(layout.sequence_field().shift() + self.bits),
            ruler: Ruler::new(layout),
        })
    }
}
