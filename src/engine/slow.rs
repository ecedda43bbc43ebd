//! The slow path, for a call that its own shard cannot simply serve: other shards, the policies,
//! and waiting. It takes no lock either. This is the only place where a generating call sleeps.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::decide::{self, Refusal, Situation, decide};
use super::shard::Run;
use super::word::Want;
use super::{Engine, LAST_SHARD, Sharing};
use crate::error::Error;
use crate::process::patience::Patience;
use crate::process::restore;
use crate::sync;

/// The longest sleep between two tries, so that a wait ends soon after its cause does.
const LONGEST_SLEEP: Duration = Duration::from_millis(20);
/// How long a call waits for a renewal that is late, as after a pause.
const RENEWAL_WAIT: Duration = Duration::from_secs(3);
const RENEWAL_POLL: Duration = Duration::from_millis(1);

/// How long one call has waited, for each cause.
#[derive(Default)]
struct Waits {
    exhaustion: Patience,
    rollback: Patience,
    renewal: Patience,
    counted: bool,
}

impl Engine {
    /// Takes IDs from the core's own shard, else from another, else from a spare. It never waits.
    #[cold]
    #[inline(never)]
    pub(crate) fn try_everywhere(&self, want: Want) -> Result<Run, Error> {
        self.try_from_core(self.home(), want)
    }

    pub(crate) fn try_from_core(&self, core: usize, want: Want) -> Result<Run, Error> {
        self.check_open()?;
        self.view.refresh();
        let mut result = self.try_shards(0..self.shards, core, want);
        let per_node = self.sharding.shards_per_node();
        for first in (self.shards..self.view.table.len()).step_by(per_node) {
            if !matches!(result, Err(Error::ClockBehind { .. })) {
                break;
            }
            match self.try_shards(first..first + per_node, core, want) {
                Err(Error::ClockBehind { .. } | Error::LeaseExpired { .. }) => {}
                other => result = other,
            }
        }
        if let Err(Error::LeaseExpired { .. }) = result {
            // Closing lowers the limit too, and may have come meanwhile.
            self.check_open()?;
            self.renewal.iter().for_each(|renewal| renewal.nudge());
        }
        result
    }

    fn check_open(&self) -> Result<(), Error> {
        match &self.renewal {
            _ if self.closed.load(Relaxed) => Err(Error::Closed),
            None if self.sharding.sharing == Sharing::Alone => self.origin.check(),
            Some(renewal) if renewal.is_closed() => Err(Error::Closed),
            Some(renewal) if renewal.is_inherited() => Err(Error::Forked),
            // Acting on a restore takes locks, so that is left to the lease's thread.
            Some(renewal) if restore::is_pending() => {
                renewal.nudge();
                Err(Error::LeaseExpired { node: self.first_shard().node })
            }
            _ => Ok(()),
        }
    }

    /// Has a forked child take a lease of its own, and tells why if it has failed to.
    pub(super) fn adopt(&self) -> Result<(), Error> {
        let Some(renewal) = &self.renewal else { return Err(Error::Forked) };
        renewal.adopt()?;
        renewal.trouble().filter(|_| renewal.is_inherited()).map_or(Ok(()), Err)
    }

    /// Waits until this process has node ids of its own. A lease's patience bounds that.
    pub(crate) fn wait_for_own_nodes(&self) -> Result<(), Error> {
        while self.renewal.as_ref().is_some_and(|renewal| renewal.is_inherited()) {
            match self.check_open() {
                Err(Error::Closed) => return Err(Error::Closed),
                _ => self.adopt().map(|()| sync::sleep(RENEWAL_POLL))?,
            }
        }
        Ok(())
    }

    /// Tries each of these shards within the clock's time, and only then ahead of it.
    fn try_shards(&self, indexes: Range<usize>, core: usize, want: Want) -> Result<Run, Error> {
        let (len, spare) = (indexes.len(), indexes.start > 0);
        let rounds = 1 + usize::from(self.rules.policy.can_run_ahead());
        let mut reason = Error::Closed;
        for turn in 0..rounds * len {
            let index = indexes.start + (core + turn) % len;
            match self.try_shard(index, want, turn >= len) {
                Ok(run) => {
                    // The thread stays with this shard, unless it is a spare.
                    if !spare {
                        LAST_SHARD.with(|last| last.set(index));
                    }
                    return Ok(run);
                }
                // A shard that is only full will serve again soonest, so that is the reason to give.
                Err(_) if matches!(reason, Error::SequenceUsedUp { .. }) => {}
                Err(refusal) => reason = self.explain(refusal, self.shard(index).node),
            }
        }
        Err(reason)
    }

    /// Reads the wall clock, and takes IDs of the tick that [`decide`] picks. It goes round again only
    /// if the word or the limit has changed meanwhile.
    fn try_shard(&self, index: usize, want: Want, run_ahead: bool) -> Result<Run, Refusal> {
        // A spare goes by its own history, and not by the other shards'.
        let (shard, is_spare) = (self.shard(index), index >= self.shards);
        loop {
            let seen = Situation {
                limit: shard.limit(),
                word: shard.line.word.peek(),
                newest: if is_spare { 0 } else { self.newest.load(Relaxed) },
                last_step: self.last_step.load(Relaxed),
                // The clock is read last. Whoever wrote the word or `newest` read it earlier still, so
                // if this reading is behind them the clock has really gone back.
                now: self.rules.timescale.read(shard.timer.read(&self.source, &shard.line.ruler)),
            };
            let decision = decide(&self.rules, seen, want, run_ahead);
            if !is_spare {
                self.counters.note(&decision);
            }
            let tick = decision.tick?;
            let Some(run) = shard.take(tick, want) else { continue };
            if is_spare {
                return Ok(run);
            }
            self.newest.fetch_max(tick + 1, Relaxed);
            if tick >= seen.now.ticks_begun {
                if tick >= decision.used {
                    self.last_step.store(decide::step(tick, seen.now), Relaxed);
                }
            } else if let Some(coarse) = self.coarse.as_ref().filter(|_| self.origin.is_here()) {
                coarse.consider(self, index, seen, run);
            }
            return Ok(run);
        }
    }

    fn explain(&self, refusal: Refusal, node: u64) -> Error {
        let (policy, layout) = (&self.rules.policy, &self.sharding.layout);
        match refusal {
            Refusal::Full(time) => {
                Error::SequenceUsedUp { retry_after: layout.until_next_tick(time) }
            }
            Refusal::Behind(gap) => {
                let retry_after = gap - policy.max_gap.max(policy.lead);
                let shared = (self.sharding.sharing == Sharing::Machine).then_some(node);
                Error::ClockBehind { gap, retry_after, shared }
            }
            Refusal::PastLimit(tick) if tick >= self.sharding.tick_limit() => {
                self.sharding.time_used_up()
            }
            Refusal::PastLimit(_) => Error::LeaseExpired { node },
        }
    }

    /// [`try_everywhere`](Self::try_everywhere), waiting where the policies allow.
    #[cold]
    #[inline(never)]
    pub(crate) fn wait(&self, want: Want) -> Result<Run, Error> {
        let mut waits = Waits::default();
        restore::notice();
        loop {
            let error = match self.try_everywhere(want) {
                Ok(run) => return Ok(run),
                Err(error) => error,
            };
            let spin = self.rules.policy.spins && matches!(error, Error::SequenceUsedUp { .. });
            self.source.wall.wait(self.pause(error, &mut waits)?, spin);
        }
    }

    /// [`wait`](Self::wait) on tokio's timer. Nothing is taken before the last `await`, so the
    /// future may be dropped at any of them.
    #[cfg(feature = "tokio")]
    pub(crate) async fn wait_async(&self, want: Want) -> Result<Run, Error> {
        let mut waits = Waits::default();
        restore::notice();
        loop {
            let pause = match self.try_everywhere(want) {
                Ok(run) => return Ok(run),
                Err(error) => self.pause(error, &mut waits)?,
            };
            if !pause.is_zero() {
                tokio::time::sleep(pause).await;
            }
        }
    }

    /// How long to pause after `error`, or the error if the call must fail.
    fn pause(&self, error: Error, waits: &mut Waits) -> Result<Duration, Error> {
        let (policy, wall) = (&self.rules.policy, &self.source.wall);
        let (patience, needed, limit) = match error {
            Error::SequenceUsedUp { retry_after } => {
                (&mut waits.exhaustion, retry_after, policy.exhaustion_wait)
            }
            Error::ClockBehind { retry_after, .. } => {
                (&mut waits.rollback, retry_after, policy.rollback_wait)
            }
            Error::LeaseExpired { .. }
                if self.renewal.as_ref().is_some_and(|renewal| renewal.is_worth_a_wait()) =>
            {
                (&mut waits.renewal, RENEWAL_POLL, RENEWAL_WAIT)
            }
            // The lease's own patience bounds this wait.
            Error::Forked => return self.adopt().map(|()| RENEWAL_POLL),
            _ => return Err(error),
        };
        if !patience.fits(needed, limit) {
            return Err(error);
        }
        if !std::mem::replace(&mut waits.counted, true) {
            self.counters.note_wait();
        }
        let on_the_clock = error.retry_after().is_some();
        if on_the_clock && wall.advance_if_manual(needed) {
            patience.spend(needed);
            return Ok(Duration::ZERO);
        }
        patience.spend(needed.min(LONGEST_SLEEP));
        Ok(needed.min(LONGEST_SLEEP))
    }
}
