//! Getting a keeper's node ids in the first place: what `build` waits for, and for how long.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use super::claim::{Claimer, Obstacle};
use super::clock::Moment;
use super::host::Host;
use super::keeper::Keeper;
use super::settings::Lease;
use super::time::Time;
use crate::error::Error;
use crate::generator::node_source::NodeRequest;
use crate::process::splitmix::SplitMix;
use crate::store::error::StoreErrorKind;
use crate::store::record::node::NodeRecord;

/// How soon held node ids are looked at again, for each hundred of them.
const POLL: Duration = Duration::from_millis(50);
/// The pause after a first failure. It doubles with each further one, up to a second.
const FIRST_RETRY: Duration = Duration::from_millis(10);
/// How long a store that has never answered is tried. It is always tried twice.
const SILENCE: Duration = Duration::from_secs(3);
/// Each lost race is another process's success, so only a store that is broken gives this many.
const MAX_LOST_RACES: u32 = 64;

impl Keeper {
    /// Claims every node id asked for, or none. They may still be in quarantine. If the store is
    /// down, they may be borrowed.
    pub(crate) fn start(
        lease: &Lease,
        request: &NodeRequest,
        time: Arc<dyn Time>,
        host: Arc<dyn Host>,
    ) -> Result<Self, Error> {
        let mut keeper = Self::new(lease, request, Claimer::new(lease, request, time, host)?);
        let limit = lease.patience_or_default().saturating_add(request.sharding.layout.tick());
        let mut renewed = keeper.claimer.clock.moment();
        keeper.persist(limit, |keeper| keeper.try_to_start(&mut renewed))?;
        keeper.fill_table();
        Ok(keeper)
    }

    fn try_to_start(&mut self, renewed: &mut Moment) -> Result<(), Obstacle> {
        self.notice_a_restore();
        self.admit()?;
        self.claimer.clock.check(&self.claimer.records.space)?;
        // Some node ids may be ours already, while we wait for the rest.
        if self.claimer.clock.since(*renewed) >= self.claimer.window / 4 {
            self.extend()?;
            *renewed = self.claimer.clock.moment();
        }
        self.claim_missing()?;
        self.give_way_to_other_layouts()
    }

    /// Looks for other layouts once more. Of two that start together, each may have looked before the
    /// other claimed, but at least one looks after.
    fn give_way_to_other_layouts(&mut self) -> Result<(), Obstacle> {
        let (layout, picked) = (self.claimer.records.layout, self.picked());
        let Self { claimer, watch, .. } = self;
        let was_last_resort = watch.neighbours.overlap(&layout, picked.iter().copied()).is_some();
        watch.neighbours.update(&claimer.records, &claimer.clock);
        match watch.neighbours.overlap(&layout, picked.into_iter()) {
            Some(Error::LayoutsOverlap { node, .. }) if !was_last_resort => {
                self.release()?;
                Err(Obstacle::LostRace(node))
            }
            _ => Ok(()),
        }
    }

    /// Renews until the quarantine is over, if there is one.
    pub(super) fn serve_quarantine(&mut self, lease: &Lease) -> Result<(), Error> {
        let Some(length) = self.claimer.quarantine else { return Ok(()) };
        let limit = lease.patience_or_default().saturating_add(length.saturating_mul(2));
        self.persist(limit, |keeper| Ok(keeper.renew()?))
    }

    /// Tries `step` for as long as waiting can help, within `limit`. If it fails, so does the keeper.
    fn persist(
        &mut self,
        limit: Duration,
        mut step: impl FnMut(&mut Self) -> Result<(), Obstacle>,
    ) -> Result<(), Error> {
        let (first, mut tries) = (self.claimer.clock.moment(), Tries { limit, ..Tries::default() });
        loop {
            let began = self.claimer.clock.moment();
            let Err(obstacle) = step(self) else { return Ok(()) };
            let took = self.claimer.clock.elapsed(began);
            if let Obstacle::Failed(error) = &obstacle
                && error.may_pass()
                && self.ride_out(took)
            {
                (self.failure, self.is_riding_out) = (Some(error.clone()), true);
                return Ok(());
            }
            tries.spent = tries.spent.max(self.claimer.clock.elapsed(first));
            if tries.wait(&obstacle, took, &self.claimer).is_none() {
                let _ = self.close();
                return Err(obstacle.into());
            }
        }
    }
}

/// How the tries have gone so far.
#[derive(Default)]
struct Tries {
    limit: Duration,
    /// The time that has passed, or the sum of the pauses if that is more.
    spent: Duration,
    failures: u32,
    lost_races: u32,
    /// Whether the store has said that it is busy, which shows that it is there.
    was_busy: bool,
    /// The records that were in the way last time, and the node ids whose holders were seen to renew.
    held: BTreeMap<u64, NodeRecord>,
    alive: BTreeSet<u64>,
}

impl Tries {
    /// Waits until the next try, after one that `took` so long. `None` means giving up.
    fn wait(&mut self, obstacle: &Obstacle, took: Duration, claimer: &Claimer) -> Option<()> {
        let (time, mut random) = (&claimer.clock.time, SplitMix(claimer.host.random()));
        match obstacle {
            // The more time there is between tries, the fewer of them meet.
            Obstacle::LostRace(_) => {
                self.lost_races += 1;
                let longest =
                    took.saturating_mul(1 << self.lost_races.min(8)).min(claimer.window / 4);
                time.back_off(random.jitter(Duration::ZERO..longest));
                (self.lost_races < MAX_LOST_RACES).then_some(())
            }
            Obstacle::Held(_, held) => {
                let hope = self.soonest_free(held, time.is_shared())?;
                let needed = hope.free_in(&claimer.records.layout, claimer.clock.now());
                let poll = POLL * (1 + held.len() as u32 / 100);
                let pause = if time.is_shared() { needed.min(poll) } else { needed };
                self.spend(needed, pause, self.limit).map(|pause| time.wait(pause))
            }
            Obstacle::Failed(Error::Quarantined { remaining, .. }) => {
                let pause = (*remaining).min(claimer.window / 4);
                self.spend(*remaining, pause, self.limit).map(|pause| time.wait(pause))
            }
            Obstacle::Failed(error) => {
                let kind = match error {
                    Error::Store(error) => error.kind(),
                    Error::StoreForgot { .. } | Error::Twin { .. } => StoreErrorKind::Transient,
                    _ => StoreErrorKind::Permanent,
                };
                self.was_busy |= kind == StoreErrorKind::Transient;
                let limit = match kind {
                    StoreErrorKind::Permanent => return None,
                    _ if self.was_busy || claimer.records.has_answered.get() => self.limit,
                    _ if self.failures == 0 => self.limit,
                    _ => self.limit.min(SILENCE),
                };
                let longest =
                    (FIRST_RETRY * (1 << self.failures.min(7))).min(Duration::from_secs(1));
                let pause = random.jitter(longest / 2..longest);
                self.failures += 1;
                self.spend(pause, pause, limit).map(|pause| time.back_off(pause))
            }
        }
    }

    /// Spends `pause`, if all that is `needed` fits within `limit`.
    fn spend(&mut self, needed: Duration, pause: Duration, limit: Duration) -> Option<Duration> {
        let fits = self.spent.saturating_add(needed) <= limit;
        self.spent = self.spent.saturating_add(pause);
        fits.then_some(pause)
    }

    /// The record that ends first, of those whose holders are not known to be alive. Unless a
    /// wait `shows_who_is_alive` all are taken to be, since waiting would only push the time past their leases.
    fn soonest_free<'a>(
        &mut self,
        held: &'a BTreeMap<u64, NodeRecord>,
        shows_who_is_alive: bool,
    ) -> Option<&'a NodeRecord> {
        let before = std::mem::replace(&mut self.held, held.clone());
        let renewed = held.iter().filter(|(id, now)| {
            before.get(id).is_some_and(|was| was.term == now.term && was != *now)
        });
        self.alive.extend(renewed.map(|(id, _)| id));
        let may_end = held.iter().filter(|(id, record)| {
            record.is_released() || shows_who_is_alive && !self.alive.contains(id)
        });
        may_end.map(|(_, record)| record).min_by_key(|record| record.until())
    }
}
