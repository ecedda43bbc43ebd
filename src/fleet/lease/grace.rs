//! Grace: going on while the store is down.
//!
//! A record's `until` goes far ahead, and the shards' limit stays one window ahead. The ticks between
//! are the **grace**. The store has acknowledged them, so the invariant is the same. A holder draws on
//! them a window at a time, and only after a renewal has failed. So a process that wakes from a pause
//! or a snapshot asks the store first, which tells it of a twin.

use std::time::Duration;

use super::keeper::Keeper;
use super::lane::Lane;
use super::loan::Loan;
use crate::process::fork;

/// A holder that is killed ties its node id up for its whole grace. So the default grows with the
/// holder's age, and a process that crashes again and again costs little.
const TIMES_THE_AGE: u32 = 10;
const LONGEST_DEFAULT: Duration = Duration::from_secs(3600);
/// A try that takes longer than this, and than a window, is more likely a pause than a time-out.
const LONGEST_TRY: Duration = Duration::from_secs(5);

/// How many of the node ids that a lease picks from are not set aside, and how many of those are held.
#[derive(Clone, Copy, Default)]
pub(super) struct Pool {
    pub(super) size: u64,
    pub(super) held: u64,
}

/// The grace of a node id that was picked, unless the lease was given one. With half of the pool
/// held there is none, so that a whole fleet can crash and start again.
pub(super) fn by_default(age: Duration, pool: Pool) -> Duration {
    let age = Duration::from_secs(age.as_secs());
    let has_room = pool.held.saturating_mul(2) < pool.size;
    if has_room { age.saturating_mul(TIMES_THE_AGE).min(LONGEST_DEFAULT) } else { Duration::ZERO }
}

impl Keeper {
    /// Keeps IDs flowing after a try at the store that `took` so long and failed. Tells whether every
    /// node id has grace left.
    pub(super) fn ride_out(&mut self, took: Duration) -> bool {
        let window = self.claimer.window;
        let (is_slow, was_slow) = (took > window.max(LONGEST_TRY), self.last_try_was_slow);
        self.last_try_was_slow = is_slow;
        let has_none =
            self.claimer.quarantine.is_some() || self.claimer.grace == Some(Duration::ZERO);
        if has_none || self.notice_a_restore() {
            return false;
        }
        let now = self.claimer.clock.now();
        // After a pause, only a try that began since counts. The next may hang as long as this one did.
        let soon = if is_slow && !was_slow { now.saturating_sub(took) } else { now + took };
        let layout = self.claimer.records.layout;
        let (due, mut is_covered) = (layout.ticks_begun(soon + window * 2 / 3), true);
        for index in 0..self.holdings.len() {
            let holding = &self.holdings[index];
            is_covered &= match holding.node().map(|node| node.limit()) {
                // A short failure costs no change of lane.
                Some(limit) if limit >= due => holding.reserved_until() > limit,
                _ => self.draw(index, soon).is_some(),
            };
        }
        is_covered
    }

    /// Opens a window that starts at `time` from a holding's own grace, or else from a loan.
    fn draw(&mut self, index: usize, time: Duration) -> Option<()> {
        let (claimer, holding) = (&self.claimer, &mut self.holdings[index]);
        let end = claimer.window_end(time, holding.node().map_or(0, |node| node.ticks_used()));
        if let Some(term) = &holding.term {
            let end = end.min(term.acknowledged.until());
            if end > term.node.limit() {
                claimer.lanes.enter(Lane::Grace, &term.node);
                term.node.grant(term.from..end);
            }
        }
        if holding.reserved_until() < end {
            let now = claimer.records.layout.ticks_begun(claimer.clock.now());
            let beyond = holding.reserved_until().max(now);
            let loan = Loan::find(claimer, holding.wanted, beyond, &self.table);
            // A restore from here on shuts its node. After an earlier one, each copy would borrow it.
            if let Some(loan) = loan.filter(|_| !fork::was_restored()) {
                loan.draw(end, &claimer.lanes);
                self.table.replace(index, &loan.node).ok()?;
                holding.loan = Some(loan);
            }
        }
        holding.loan.iter().for_each(|loan| loan.draw(end, &claimer.lanes));
        (holding.reserved_until() >= end).then_some(())
    }
}
