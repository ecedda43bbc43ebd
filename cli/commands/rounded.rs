//! Signs that IDs have been through a floating-point number.
//!
//! Any one ID may end in zeros by chance, and a layout makes some endings common. So a sign counts only
//! if far more IDs show it than would with the same nodes and sequences at other times.

use rimeid::Layout;

use crate::input::rounding::{Rounding, SAFE, is_double};

/// At most about this many IDs are looked at, evenly spaced.
pub const SAMPLE: usize = 200_000;

/// JavaScript prints the fewest digits that name the same double, and pads them with zeros.
fn is_kept(id: u64) -> bool {
    (id as f64).to_string().parse() == Ok(id)
}

fn is_printed(id: u64) -> bool {
    id.is_multiple_of(10) && !is_double(id) && is_kept(id)
}

/// A spreadsheet keeps 15 digits, as JavaScript does for a few.
fn is_short(id: u64) -> bool {
    id.is_multiple_of(10_u64.pow(id.ilog10() - 14))
}

pub fn signs(ids: impl ExactSizeIterator<Item = u64>, layout: &Layout) -> Option<Rounding> {
    // An odd step does not fall in with a sequence's low bits.
    let step = (ids.len() / SAMPLE) | 1;
    let mut ids: Vec<u64> = ids.step_by(step).filter(|id| *id >= 10_u64.pow(15)).collect();
    ids.sort_unstable();
    ids.dedup();
    let count = |sign: fn(u64) -> bool| ids.iter().filter(|id| sign(**id)).count();
    let beyond = |seen: usize, expected: f64| {
        seen as f64 > 1.5 * expected + 4.0 * expected.sqrt() && (seen > 2 || seen == ids.len())
    };

    // What the layout would give anyway shows in the same IDs, some ticks later.
    let tick = layout.encode(1, 0, 0).unwrap_or(1);
    let rounds = (2000 / ids.len().max(1)).clamp(1, 125);
    let later = (0..rounds as u64).flat_map(|round| {
        // Each moves by another count, which must not fall in with its last digits.
        let ticks =
            move |id: u64| 1 + (round + (id.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32)) % 125;
        ids.iter().map(move |id| id.saturating_add(tick.saturating_mul(ticks(*id))))
    });
    let anyway =
        |sign: fn(u64) -> bool| later.clone().filter(|id| sign(*id)).count() as f64 / rounds as f64;
    // Most short IDs come through JavaScript unchanged, so with few the sign is that none would change.
    let are_all = count(is_printed) > 1
        && ids.iter().all(|id| is_kept(*id))
        && (anyway(is_kept) / ids.len() as f64).powi(ids.len() as i32) < 1e-3;
    let printed = are_all || beyond(count(is_printed), anyway(is_printed));

    // Quiet IDs are multiples of a power of two anyway, so only the fives in a power of ten are unlikely.
    let by_chance = ids.iter().map(|id| 0.2_f64.powi(id.ilog10() as i32 - 14)).sum();
    if beyond(count(is_short), by_chance)
        && (!printed || count(is_short) > count(|id| is_printed(id) && !is_short(id)))
    {
        return Some(Rounding::Spreadsheet);
    }

    // Or the double was turned back into an integer. That shows only where a sequence lost its low bits.
    let sequence = |id: u64| layout.decode(id).map_or(0, |parts| parts.sequence);
    let busy = ids
        .iter()
        .filter(|id| **id > SAFE && sequence(**id) > 0 && sequence(**id ^ 1) != sequence(**id));
    let converted = count(is_double) == ids.len()
        && ids.len() > 2
        && busy.map(|id| id.ilog2() - 52).sum::<u32>() >= 7;
    (printed || converted).then_some(Rounding::JavaScript)
}
