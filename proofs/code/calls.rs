//! Theorems about one call on one shard, for any state that other threads may have left it in.
//!
//! A CAS that fails changes nothing, so only a call's last try matters. That sees one value of the
//! word. Here it is arbitrary, but for the **invariant**: neither the word, the shard's limit nor the
//! newest tick lies past the layout's end. Every call is proved to keep the word there, and
//! `Node::grant` cuts a window to that end. A request for slots has only three constructors, which the
//! theorems call.

use std::time::Duration;

use super::decide::{Rules, Situation, decide};
use super::shard::{Line, Run, Shard};
use super::word::{Scatter, Sequence, Want, Word};
use crate::engine::policy::Policy;
use crate::prover::{any, any_bool, any_up_to, assume, case, claim, reach};
use crate::stand_ins::{Ruler, Timer, any_duration, for_ever};
use crate::value::layout::Timescale;

/// What a call begins with.
struct Before {
    sequence: Sequence,
    bits: u32,
    /// One past the layout's last tick. `theorem_limit` shows that every layout's is as assumed here.
    end: u64,
    word: u64,
    limit: u64,
    want: Want,
}

fn any_state() -> Before {
    let bits = case(64) as u32;
    let (sequence, end) =
        (Sequence { capacity: 1 << bits }, any_up_to((u64::MAX >> bits).min(1 << 63)));
    let (word, limit) = (any_up_to(end << bits), any_up_to(end));
    // Every `Want` comes from one of these three.
    let want = match any() {
        0 => Some(Want::ONE),
        1 => Want::exactly(any(), sequence.capacity),
        _ => Some(Want::up_to(any())),
    };
    assume(want.is_some());
    Before { sequence, bits, end, word, limit, want: want.unwrap_or(Want::ONE) }
}

/// Whatever tick a call asks for, it only raises the word, gets slots of that tick between the old
/// word and the new, stays above the floor and below the limit, and never overflows.
#[unsafe(no_mangle)]
pub fn theorem_taking() {
    let Before { sequence, bits, end, word, limit, want } = any_state();
    // With no fixed bits, an ID is its slot.
    let own = Word::new();
    let line = Line {
        word: for_ever(&own),
        sequence,
        fixed_bits: 0,
        tick_step: 1 << bits,
        step: 1,
        ruler: Ruler,
    };
    let scatter: Scatter = |sequence, tick, word, floor| {
        if any_bool() { sequence.spread(tick, word, floor) } else { any() }
    };
    let shard = Shard::new(line, Timer, any_bool().then_some(scatter), 0);
    let floor = any();
    shard.set_floor(floor);
    shard.grant(0..limit);
    own.skip_to(word);
    let tick = any();
    let run = shard.take(tick, want);
    // The word only rises, and the invariant is kept.
    let new_word = own.peek();
    claim(word <= new_word && new_word <= end << bits);

    let Some(Run { first, len, .. }) = run else { return };
    reach();
    // The slots lie between the old word and the new, so no other call can have them.
    claim(word <= first && first + len == new_word);
    claim(want.least <= len && len <= want.most);
    // They start at or above the floor, unless so many do not fit there.
    claim(first & (sequence.capacity - 1) >= floor.min(sequence.capacity - want.least));
    // They are all of that tick, which lies below the limit, and which a closer will find in the word.
    claim(first >> bits == tick && (new_word - 1) >> bits == tick);
    claim(tick < limit && tick < sequence.ticks_used(new_word));
}

/// Under any policy and any clock, the slow path picks a tick that has room, lies below the limit and
/// is not before another shard's. So it goes round again only if the word or the limit has changed.
#[unsafe(no_mangle)]
pub fn theorem_deciding() {
    let Before { sequence, end, word, limit, want, .. } = any_state();
    let (lead, max_gap, wait) = (any_duration(), any_duration(), Duration::ZERO);
    let policy = Policy { lead, max_gap, exhaustion_wait: wait, rollback_wait: wait, spins: false };
    let rules = Rules { policy, timescale: Timescale, sequence };
    let (newest, now) = (any_up_to(end), Timescale.read(any_duration()));
    let seen = Situation { word, limit, newest, last_step: any(), now };
    let Ok(tick) = decide(&rules, seen, want, any_bool()).tick else { return };
    reach();
    claim(tick < limit && tick + 1 >= newest);
    claim(sequence.slots_in(tick, word, want, any(), |_| 0).is_some());
}
