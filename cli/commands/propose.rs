//! Fitting a number of nodes, a rate and a lifetime into 63 bits.

use std::time::Duration;

use rimeid::Layout;

use crate::failure::{Failure, Outcome};
use crate::output::{self, YEAR_MS};

const BITS: u32 = 63;
const DAY_MS: u64 = 86_400_000;
/// Tried in turn. A longer tick saves bits only at low rates, or by rounding more kindly.
const TICKS_MS: [u64; 7] = [1, 5, 10, 25, 50, 100, 1000];

pub struct Needs {
    pub nodes: u64,
    /// IDs a second, for each node.
    pub rate: f64,
    pub years: f64,
}

impl Needs {
    /// The epoch is the start of today unless one is given.
    pub fn propose(&self, tick: Option<Duration>, epoch_ms: Option<u64>) -> Outcome<Layout> {
        let now = output::now_ms();
        let epoch_ms = epoch_ms.unwrap_or(now - now % DAY_MS);
        let life_ms = now.saturating_sub(epoch_ms) as f64 + self.years * YEAR_MS;
        let ticks = tick.map_or(TICKS_MS.map(Duration::from_millis).to_vec(), |tick| vec![tick]);
        let budgets = ticks.into_iter().map(|tick| (tick, self.bits(tick, life_ms)));
        let (tick, mut bits) =
            budgets.min_by_key(|(_, bits)| bits.iter().sum::<u32>().max(BITS)).unwrap_or_default();

        let total: u32 = bits.iter().sum();
        if total > BITS {
            return Err(Failure::runtime(self.explain(tick, bits, total - BITS)));
        }
        // Needs grow, so the spare bits go to each field in turn.
        (0..(BITS - total) as usize).for_each(|spare| bits[spare % 3] += 1);
        let fields =
            ["time", "node", "sequence"].into_iter().zip(bits).filter(|(_, bits)| *bits > 0);
        Layout::new(&fields.collect::<Vec<_>>(), tick, epoch_ms).map_err(Failure::usage)
    }

    /// The fewest bits of time, node and sequence.
    fn bits(&self, tick: Duration, life_ms: f64) -> [u32; 3] {
        let holding = |values: f64| {
            (values.ceil() as u128).saturating_sub(1).checked_ilog2().map_or(0, |log| log + 1)
        };
        let nanos = tick.as_nanos() as f64;
        [
            holding(life_ms * 1e6 / nanos).max(1),
            holding(self.nodes as f64),
            holding(self.rate * nanos / 1e9).max(1),
        ]
    }

    fn explain(&self, tick: Duration, [time, node, sequence]: [u32; 3], over: u32) -> String {
        let Self { nodes, rate, years } = self;
        format!(
            "this takes {} bits, {over} more than the {BITS} there are. With a tick of {tick:?}:\n  \
             {time} bits for {years} years\n  {node} bits for {nodes} nodes\n  \
             {sequence} bits for {rate} IDs a second on each\n\
             Halving any of the three saves one bit. UUIDv7 and ULID have 128 and need no node ids.",
            BITS + over
        )
    }
}
