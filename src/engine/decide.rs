//! The policies: which tick a call is to use when the timer's will not do, or why it gets none.
//! Everything here is pure: it loads no atomic, reads no clock and counts nothing.

use std::time::Duration;

use super::policy::Policy;
use super::word::{Sequence, Want};
use crate::value::layout::{Reading, Timescale};

/// What stays the same for a generator's life.
#[derive(Clone, Copy, Debug)]
pub(super) struct Rules {
    pub(super) policy: Policy,
    pub(super) timescale: Timescale,
    /// The sequence of one shard.
    pub(super) sequence: Sequence,
}

/// What a caller saw. Any of it may be out of date, since taking the slots checks word and limit anew.
#[derive(Clone, Copy, Debug)]
pub(super) struct Situation {
    pub(super) word: u64,
    pub(super) limit: u64,
    /// One past the newest tick used in any shard.
    pub(super) newest: u64,
    /// The last [`step`] ahead of the clock.
    pub(super) last_step: u64,
    pub(super) now: Reading,
}

/// Why a shard gave no ID.
#[derive(Clone, Copy, Debug)]
pub(super) enum Refusal {
    /// Every tick that the policy allows is used up, until the tick after this time begins.
    Full(Duration),
    /// The clock is this far behind the last ID.
    Behind(Duration),
    /// The call needs this tick, which the limit forbids.
    PastLimit(u64),
}

pub(super) struct Decision {
    pub(super) tick: Result<u64, Refusal>,
    /// One past the last tick that is in use.
    pub(super) used: u64,
    /// How far the clock is behind that tick, unless the policy's lead covers it.
    pub(super) gap: Option<Duration>,
}

/// Names a step to `tick`, taken at the time `now`. A false match only puts the next one off by a tick.
pub(super) fn step(tick: u64, now: Reading) -> u64 {
    tick ^ (now.ticks_begun << 32)
}

/// A tick that has room: the clock's, or one in use. With `run_ahead`, a new one if the policy allows.
pub(super) fn decide(rules: &Rules, seen: Situation, want: Want, run_ahead: bool) -> Decision {
    let Rules { policy, timescale, sequence } = rules;
    let Reading { time: now, ticks_begun: begun, .. } = seen.now;
    // A clock before the epoch is behind tick 0, so that one always counts as used.
    let used = sequence.ticks_used(seen.word).max(seen.newest).max(1);
    let lead = (used > begun).then(|| timescale.tick_start(used - 1).saturating_sub(now));
    let gap = lead.filter(|lead| *lead > policy.lead);

    let begun_in = |time| timescale.read(now.saturating_add(time)).ticks_begun;
    let end = match gap {
        Some(by) if by > policy.max_gap && seen.limit > 0 => {
            return Decision { tick: Err(Refusal::Behind(by)), used, gap };
        }
        // A tick that is in use may be finished, even if it is ahead of the clock.
        _ if !run_ahead => begun.max(used),
        None => begun_in(policy.lead),
        // Behind the clock, a new tick is begun only as often as the clock ticks.
        Some(_) if seen.last_step == step(used - 1, seen.now) => used,
        Some(_) => begun_in(policy.max_gap).min(used.saturating_add(1)),
    };
    let mut tick = sequence.tick(seen.word).max(begun.max(seen.newest).saturating_sub(1));
    if tick < seen.limit && sequence.slots_in(tick, seen.word, want, 0, |_| 0).is_none() {
        // The tick after the word's own is untouched, and so has room.
        tick += 1;
    }
    let tick = if tick >= seen.limit {
        Err(Refusal::PastLimit(tick))
    } else if tick >= end {
        Err(Refusal::Full(if gap.is_some() { now } else { now.saturating_add(policy.lead) }))
    } else {
        Ok(tick)
    };
    Decision { tick, used, gap }
}
