//! Theorems about the layouts that `Layout::new` accepts, with any widths, shards and node id.

use std::time::Duration;

use super::shard::Shard;
use super::sharding::{Sharding, Sharing};
use super::word::{Want, Word};
use crate::prover::{any, any_up_to, assume, case, claim, ignore, reach};
use crate::stand_ins::{Pace, Timer, for_ever};
use crate::value::layout::Layout;

/// A layout's order is how many fields it has, and which two are the time and the sequence. These
/// count the orders of up to 8 fields, and those of up to 3, or of 4 with the time on top.
const EVERY_ORDER: u64 = 168;
const USUAL_ORDERS: u64 = 11;

/// Any layout in one of the first `count` orders, cut into any number of shards.
fn any_sharding(count: u64) -> Sharding {
    let orders = |len: usize| len * (len - 1);
    let (mut len, mut order) = (2, case(count) as usize);
    while order >= orders(len) {
        (len, order) = (len + 1, order - orders(len));
    }
    let (time, other) = (order / (len - 1), order % (len - 1));
    let mut fields =
        ["a", "b", "c", "d", "e", "f", "g", "h"].map(|name| (name, any() as u8 as u32));
    (fields[time].0, fields[other + usize::from(other >= time)].0) = ("time", "sequence");
    // No tick or epoch allows a wider time field than these, and neither moves a bit.
    let layout =
        Layout::new(&fields[..len], Duration::from_nanos(1), 0).unwrap_or_else(|_| ignore());
    let bits = any_up_to(layout.sequence_field().bits().into()) as u32;
    Sharding { layout, bits, sharing: Sharing::Alone, pace: Pace, scatter: None }
}

/// In every layout, a word can count to the end of the last usable tick.
#[unsafe(no_mangle)]
pub fn theorem_limit() {
    let sharding = any_sharding(EVERY_ORDER);
    reach();
    let (limit, bits) = (sharding.tick_limit(), sharding.sequence().capacity.trailing_zeros());
    claim(bits <= 63 && limit <= u64::MAX >> bits && limit <= 1 << 63);
    claim(limit <= sharding.layout.tick_count());
}

/// Decoding undoes encoding, in every layout of up to 3 fields, or of 4 with the time on top.
#[unsafe(no_mangle)]
pub fn theorem_decoding() {
    let layout = any_sharding(USUAL_ORDERS).layout;
    let (tick, node, sequence) = (any(), any(), any());
    let Ok(id) = layout.encode(tick, node, sequence) else { ignore() };
    reach();
    claim(layout.decode(id).is_ok());
    let parts = layout.parts(id);
    claim(parts.tick == tick);
    claim(parts.node == node);
    claim(parts.sequence == sequence);
}

/// In those layouts a call's ID is the encoding of its tick, node id, shard and number, so no two of
/// those share an ID.
#[unsafe(no_mangle)]
pub fn theorem_distinct_ids() {
    let sharding = any_sharding(USUAL_ORDERS);
    let (layout, sequence) = (sharding.layout, sharding.sequence());
    let (node, index) = (any(), any_up_to(sharding.shards_per_node() as u64 - 1));
    let word = Word::new();
    let Ok(line) = sharding.line(for_ever(&word), node, index as usize) else { ignore() };
    let (tick, number) = (any(), any_up_to(sequence.capacity - 1));
    assume(tick < sharding.tick_limit());

    let shard = Shard::new(line, Timer, None, node);
    shard.grant(0..sharding.tick_limit());
    word.skip_to(sequence.first_slot(tick) | number);
    let id = shard.take(tick, Want::ONE).map(|run| run.first);
    reach();
    // The shard's number lies below the sequence number, so the two can be told apart.
    let in_sequence_field = number << sharding.bits | index;
    claim(in_sequence_field >> sharding.bits == number);
    claim(in_sequence_field & ((1 << sharding.bits) - 1) == index);
    claim(id.is_some() && id == layout.encode(tick, node, in_sequence_field).ok());
}
