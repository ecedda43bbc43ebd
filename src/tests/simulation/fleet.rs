//! The machines, and what happens to them step by step.

use std::collections::HashSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};
use std::time::{Duration, Instant, SystemTime};

use super::disk::{Disk, Write};
use super::ledger::{Ends, Ledger, Owner};
use super::moves::Moving;
use super::network::Link;
use super::{Faults, Tally};
use crate::engine::Engine;
use crate::engine::word::Want;
use crate::fleet::lease::keeper::Keeper;
use crate::fleet::ticket::refill::Refiller;
use crate::process::splitmix::{SplitMix, mix};
use crate::process::unix_time;
use crate::store::{Memory, Store};
use crate::tests::T;
use crate::tests::by_hand::{self, Parts, SharedMemory};
use crate::{Error, Exhaustion, Layout, Lease, ManualClock, Rollback};

/// Ticks are long beside a window, so that overlapping windows soon show as equal IDs.
const TICK: Duration = Duration::from_millis(100);
pub(super) const WINDOW: Duration = Duration::from_secs(1);
/// The farthest a clock is off, in either direction.
const MAX_SKEW: Duration = Duration::from_secs(8);
/// What a quarantine allows for. Clocks that agree differ by up to two ticks, and a process that
/// starts may wait for a third.
const ALLOWED_SKEW: Duration = Duration::from_millis(300);

pub(super) struct Fleet {
    pub(super) faults: Faults,
    seed: u64,
    /// With outages, machines `2 × n` and `2 × n + 1` are two processes on one, each with its own clock.
    memories: Vec<Arc<SharedMemory>>,
    /// The monotonic clock of every machine.
    pub(super) monotonic: ManualClock,
    pub(super) layout: Layout,
    /// Whether the store can tell the time.
    has_clock: bool,
    /// Whether node ids are so many that processes take spares.
    roomy: bool,
    /// How many steps a store that forgets goes without doing so, on average.
    steps_to_forget: usize,
    /// For tickets, whose time stands still.
    began: Instant,
    world: Mutex<World>,
    /// A check that failed while a process was paused in a request. The lease would take that panic
    /// for the store's own, and go on.
    failure: OnceLock<String>,
}

pub(super) struct World {
    pub(super) random: SplitMix,
    pub(super) time: Duration,
    pub(super) faulty: bool,
    /// Whether some process is paused in the middle of a request.
    pub(super) pausing: bool,
    is_down: bool,
    pub(super) machines: Vec<Machine>,
    /// A fleet that does not move uses only the first.
    pub(super) disks: [Disk; 2],
    pub(super) moving: Moving,
    /// Writes whose senders have given up on them, each with its store.
    pub(super) strays: Vec<(usize, Write)>,
    pub(super) ledger: Ledger,
    pub(super) seen: HashSet<u64>,
    pub(super) tickets: HashSet<u64>,
    pub(super) tally: Tally,
}

pub(super) struct Machine {
    pub(super) clock: ManualClock,
    /// `MAX_SKEW` plus the clock's error.
    pub(super) offset: Duration,
    pub(super) cut_off: bool,
    pub(super) busy: bool,
    /// A copy may be resumed long after it was made.
    pub(super) wakes_at: Duration,
    /// How far its process's writes have reached.
    pub(super) sent: Ends,
    pub(super) process: Option<Process>,
}

pub(super) struct Process {
    pub(super) owner: Owner,
    pub(super) keeper: Keeper,
    pub(super) engine: Engine,
    pub(super) given: Option<u64>,
    pub(super) parts: Parts,
    pub(super) store: usize,
    pub(super) tickets: Option<Refiller>,
}

impl World {
    pub(super) fn below(&mut self, bound: usize) -> usize {
        (self.random.next() % bound as u64) as usize
    }

    fn mishap(&mut self, one_in: usize) -> bool {
        self.faulty && self.below(one_in) == 0
    }

    fn maybe_forget(&mut self, one_in: usize) {
        if self.mishap(one_in) {
            let (now, kind, size) = (self.time, self.below(3), self.below(30));
            match kind {
                0 => self.disks[0].wipe(now),
                1 => self.disks[0].lose_last(1 + size),
                // This may bring back what a wipe took, and so must be older than a window.
                _ => self.disks[0]
                    .restore(now - WINDOW - 2 * TICK - ALLOWED_SKEW - TICK * size as u32),
            }
        }
    }

    fn swap(&mut self, store: usize, write: Write) -> bool {
        let applied = self.disks[store].swap(write.clone(), self.time);
        self.check_open_in_one_store(&write);
        applied
    }

    fn set_clock(&self, machine: usize) {
        let Machine { clock, offset, .. } = &self.machines[machine];
        clock.set(unix_time::to_system(self.time + *offset - MAX_SKEW));
    }
}

impl Fleet {
    pub(super) fn new(seed: u64, size: usize, faults: Faults) -> Arc<Self> {
        let roomy = size < 64 && seed.is_multiple_of(3);
        let sequence = if faults.outages { 8 } else { 2 };
        // A move reads every node id, which is slow if they are many.
        let room = if faults.twins_and_moves { size.ilog2() + 1 } else { 6 };
        let room = if faults.outages { size.ilog2() + 2 } else { room };
        let node_bits = if roomy { room } else { size.ilog2() };
        let layout =
            Layout::new(&[("time", 40), ("node", node_bits), ("sequence", sequence)], TICK, 0)
                .unwrap();
        let machine = |_| {
            let clock = ManualClock::from_unix_ms(0);
            let (offset, sent) = (MAX_SKEW, Ends::new());
            Machine { clock, offset, cut_off: false, busy: false, wakes_at: T, sent, process: None }
        };
        let world = World {
            random: SplitMix(mix(seed)),
            time: T,
            faulty: true,
            pausing: false,
            is_down: false,
            machines: (0..size).map(machine).collect(),
            disks: Default::default(),
            moving: Moving::default(),
            strays: Vec::new(),
            ledger: Ledger::default(),
            seen: HashSet::new(),
            tickets: HashSet::new(),
            tally: Tally::default(),
        };
        // A store's clock would refuse nearly every wild one that a quarantine's skew is held to.
        let has_clock = seed.is_multiple_of(2) && (faults.store_forgets || !faults.quarantine);
        let (monotonic, world) = (ManualClock::new(unix_time::to_system(T)), Mutex::new(world));
        Arc::new(Self {
            faults,
            seed,
            memories: (0..size).map(|_| Arc::default()).collect(),
            monotonic,
            layout,
            has_clock,
            roomy,
            // In some runs it forgets between most renewals, so that two claimers never meet.
            steps_to_forget: if seed % 5 == 2 { size } else { 15 * size },
            began: Instant::now(),
            world,
            failure: OnceLock::new(),
        })
    }

    pub(super) fn run(self: Arc<Self>) -> Tally {
        let size = self.world().machines.len();
        (0..size).for_each(|machine| self.on(machine, |process| *process = self.start(machine)));
        // A run of a move is many requests, and counts as one step.
        let steps = if self.faults.twins_and_moves { 200 } else { 400 };
        let length = if self.faults.outages { 1 } else { self.slowness() };
        (0..(steps + 4 * size) * length).for_each(|_| self.step());
        self.heal();
        if self.faults.twins_and_moves {
            self.finish_move();
        }
        self.world().tally
    }

    /// Where there is a quarantine to sit out or a grace to earn, processes end less often.
    fn slowness(&self) -> usize {
        if self.faults.quarantine || self.faults.outages { 4 } else { 1 }
    }

    pub(super) fn world(&self) -> MutexGuard<'_, World> {
        if let Some(failure) = self.failure.get() {
            panic!("{failure}");
        }
        self.world.lock().unwrap()
    }

    pub(super) fn below(&self, bound: usize) -> usize {
        self.world().below(bound)
    }

    /// Lets `machine` act, unless it is the one that is paused.
    pub(super) fn on(&self, machine: usize, act: impl FnOnce(&mut Option<Process>)) {
        let mut world = self.world();
        if !std::mem::replace(&mut world.machines[machine].busy, true) {
            world.set_clock(machine);
            let mut process = world.machines[machine].process.take();
            drop(world);
            act(&mut process);
            let machine = &mut self.world().machines[machine];
            (machine.process, machine.busy) = (process, false);
        }
    }

    fn step(self: &Arc<Self>) {
        let mut world = self.world();
        let size = world.machines.len();
        // Each machine acts a few times in a window, whatever the fleet's size.
        let (machine, passing) = (world.below(size), world.below(200_000 / size));
        world.time += Duration::from_micros(passing as u64);
        self.monotonic.set(unix_time::to_system(world.time));
        if self.faults.store_forgets {
            world.machines[machine].offset = MAX_SKEW + TICK * 2 * world.below(101) as u32 / 100;
            world.maybe_forget(self.steps_to_forget);
        } else if world.mishap(12) {
            // Mostly small jumps, since those make two processes meet in one tick.
            let (reach, by) = ([300, 2000, 8000][world.below(3)], world.below(2001));
            let jump = Duration::from_millis(reach) * by as u32 / 1000;
            world.machines[machine].offset = MAX_SKEW + jump - Duration::from_millis(reach);
        }
        let one_in = if world.is_down { 20 } else { 40 } * size;
        world.is_down ^= self.faults.outages && world.mishap(one_in);
        let cut_off = world.machines[machine].cut_off;
        world.machines[machine].cut_off ^=
            world.mishap(if cut_off { 10 } else { 30 * self.slowness() });
        if !world.strays.is_empty() && world.mishap(5) {
            let stray = world.strays.len();
            let stray = world.below(stray);
            let (store, write) = world.strays.swap_remove(stray);
            world.tally.late_writes_applied += u64::from(world.swap(store, write));
        }
        if world.machines[machine].wakes_at > world.time {
            return;
        }
        drop(world);

        let action = match self.below(20) {
            0 | 1 if self.below(self.slowness()) > 0 => 2,
            action => action,
        };
        self.on(machine, |slot| match (slot.as_mut(), action) {
            (_, 19) if self.faults.twins_and_moves => _ = self.run_move(machine),
            (None, _) => *slot = self.start(machine),
            (Some(process), 18) if self.faults.twins_and_moves => self.copy(process, machine),
            (Some(process), 17) if self.faults.twins_and_moves => {
                self.take_ticket(process, self.began)
            }
            (Some(_), 0) => *slot = None,
            (Some(process), 1) => {
                self.world().ledger.give_back(process.owner, &process.keeper.table());
                let _ = process.keeper.close();
                // A call that comes just too late.
                let _ = self.issue(process);
                *slot = None;
            }
            (Some(process), action) if action < 6 + self.slowness() => self.renew(process),
            (Some(process), _) => (0..=self.below(6)).for_each(|_| _ = self.issue(process)),
        });
    }

    pub(super) fn link(self: &Arc<Self>, machine: usize, store: usize) -> Arc<dyn Store> {
        Arc::new(Link { fleet: Arc::downgrade(self), machine, store })
    }

    fn start(self: &Arc<Self>, machine: usize) -> Option<Process> {
        let store = self.world().store_to_start_on();
        self.start_on(machine, store)
    }

    /// As `Builder::build_sharded` does, but with no thread.
    pub(super) fn start_on(self: &Arc<Self>, machine: usize, store: usize) -> Option<Process> {
        self.world().machines[machine].sent.clear();
        // Picking a free node id lists them all, so in a large fleet most are given one.
        let nodes = self.layout.node_count() as usize;
        let given = (!self.roomy && (self.below(nodes) >= 64 || self.below(3) == 0))
            .then(|| self.below(nodes) as u64);
        // Processes that share words cut them alike, and a lane lasts only as long as its own settings need.
        let choose = |bit: u64| {
            if self.faults.outages { (self.seed >> bit & 1) as usize } else { self.below(2) }
        };
        let exhaustion = [Exhaustion::Fail, Exhaustion::Borrow { max_lead: 3 * TICK }][choose(3)];
        let rollback = [Rollback::Fail, Rollback::CarryOn { max_gap: 5 * WINDOW }, Rollback::Spare];
        let rollback = rollback[self.below(2 + usize::from(self.roomy))];
        let (layout, shard_bits) = (self.layout, choose(4) as u32);
        let parts = Parts { layout, shard_bits, exhaustion: Some(exhaustion), rollback };

        let clock = self.world().machines[machine].clock.clone();
        let lease = Lease::new(self.link(machine, store)).window(WINDOW);
        let number = self.world().random.next();
        let (memory, owner) = match self.faults.outages {
            true => {
                (&self.memories[machine / 2], Owner { process: number, memory: machine as u64 / 2 })
            }
            false => (&Arc::default(), Owner { process: number, memory: number }),
        };
        let host = by_hand::Machine::sharing(memory, &clock, &self.monotonic, Some(number));
        // Waiting moves this machine's clock alone, which clocks that agree cannot afford.
        let lease =
            lease.patience(if self.faults.store_forgets { Duration::ZERO } else { 600 * WINDOW });
        let lease = lease.quarantine(self.faults.quarantine);
        let is_strict = self.faults.quarantine || self.faults.store_forgets;
        let lease = if is_strict { lease.max_skew(ALLOWED_SKEW) } else { lease };
        let has_grace = self.faults.outages && self.below(3) > 0;
        let lease =
            if has_grace { lease.grace(WINDOW * (1 + self.below(8) as u32)) } else { lease };
        let (keeper, engine) = parts.leased(&lease, &host, given).ok()?;
        let tickets = self.faults.twins_and_moves.then(|| self.ticket_source(machine, store));
        self.world().tally.starts_on_a_loan += u64::from(keeper.is_riding_out);
        Some(Process { owner, keeper, engine, given, parts, store, tickets })
            .inspect(|process| self.audit(process))
    }

    /// With a store that forgets and no quarantine, the invariant holds for the lowest lane alone.
    fn audit(&self, process: &Process) {
        let floor = match self.faults {
            Faults { store_forgets: false, .. } | Faults { quarantine: true, .. } => u64::MAX,
            Faults { outages: true, .. } => 0,
            _ => return,
        };
        self.world().ledger.enter(process.owner, &process.keeper.table(), floor);
    }

    fn renew(&self, process: &mut Process) {
        let before = process.engine.nodes();
        let renewed = process.keeper.renew();
        self.audit(process);
        let warning = process.keeper.findings().warning;
        let forgot = matches!(warning, Some(Error::StoreForgot { .. }));
        let found_twin = matches!(renewed, Err(Error::Twin { .. }));
        // A twin's release lets others into the window, which looks like a store that forgot.
        let may_repeat =
            self.world().ledger.has_twins() && warning.is_some_and(|it| it.may_have_repeated());
        assert!(self.faults.store_forgets || !forgot || may_repeat, "a false alarm");
        assert!(self.faults.twins_and_moves || !found_twin, "a false twin");
        self.world().tally.forgetting_reported += u64::from(forgot);
        self.world().tally.contests += u64::from(renewed.is_err_and(|it| it.may_have_repeated()));
        self.world().tally.twins_found += u64::from(found_twin);
        self.world().tally.moves_to_another_node += u64::from(process.engine.nodes() != before);
    }

    /// Issues an ID, checks it, and returns its node id.
    pub(super) fn issue(&self, process: &Process) -> Result<u64, Error> {
        // As `Sharded::try_next_id` does, but the seed picks the core.
        let (engine, core, mut world) = (&process.engine, self.below(2), self.world());
        let shard = engine.shard(core % engine.sharding.shards_per_node());
        let id = match shard.next(&engine.source, Want::ONE) {
            Some(run) => Ok(run.first),
            None => engine.try_from_core(core, Want::ONE).map(|run| run.first),
        };
        world.tally.refused_past_window += u64::from(matches!(id, Err(Error::LeaseExpired { .. })));
        let id = id?;
        let parts = self.layout.parts(id);
        let is_new = world.seen.insert(id);
        let Faults { outages, store_forgets, .. } = self.faults;
        // These callers never reach from one lane into the next.
        let in_one_lane = outages && store_forgets && parts.sequence >= 128;
        let by_twins = parts.tick < world.ledger.horizon(parts.node);
        assert!(is_new || in_one_lane || by_twins, "a duplicate: {parts:?}");
        world.tally.repeats_by_twins += u64::from(!is_new && by_twins);
        world.tally.repeats_in_one_lane += u64::from(!is_new && in_one_lane);
        world.tally.ids_in_grace += u64::from(parts.sequence >= 224);
        world.tally.ids += 1;
        Ok(parts.node)
    }

    /// Ends the faults, and checks that whoever does not issue has a reason.
    fn heal(self: &Arc<Self>) {
        let mut world = self.world();
        (world.faulty, world.is_down) = (false, false);
        world.time += 3600 * WINDOW;
        self.monotonic.set(unix_time::to_system(world.time));
        world
            .machines
            .iter_mut()
            .for_each(|machine| (machine.offset, machine.cut_off) = (MAX_SKEW, false));
        let machines = 0..world.machines.len();
        drop(world);

        // Long enough to trust a clock that was set right, or to find a record contested, claim another and sit out its quarantine.
        for _ in 0..if self.faults.quarantine { 12 } else { 3 } {
            let now = {
                self.world().time += WINDOW / 2;
                self.world().time
            };
            self.monotonic.set(unix_time::to_system(now));
            machines.clone().for_each(|machine| {
                self.on(machine, |process| {
                    process.iter_mut().for_each(|process| self.renew(process))
                })
            });
        }
        let (mut issuing, mut waiting) = (HashSet::new(), Vec::new());
        for machine in machines {
            self.on(machine, |process| {
                let Some(process) = process else { return };
                self.renew(process);
                match self.issue(process) {
                    Ok(node) => assert!(issuing.insert(node)),
                    Err(_) => waiting.push(process.given),
                }
            });
        }
        // In the middle of a move, the rest are closed.
        if self.faults.twins_and_moves {
            return;
        }
        let all_taken = issuing.len() as u64 == self.layout.node_count();
        assert!(
            waiting.iter().all(|given| given.map_or(all_taken, |node| issuing.contains(&node)))
        );
    }

    /// Whether a message to or from `machine` arrives. The others may go on for a while first.
    pub(super) fn travel(self: &Arc<Self>, machine: usize) -> bool {
        let mut world = self.world();
        if !world.pausing && world.mishap(30) {
            world.pausing = true;
            drop(world);
            let others = AssertUnwindSafe(|| (0..self.below(40)).for_each(|_| self.step()));
            if let Err(panic) = catch_unwind(others) {
                self.failure.get_or_init(|| panic.downcast_ref().cloned().unwrap_or_default());
            }
            world = self.world();
            world.pausing = false;
            world.set_clock(machine);
        }
        !world.is_down && !world.machines[machine].cut_off && !world.mishap(40)
    }

    pub(super) fn records(&self, store: usize) -> Memory {
        self.world().disks[store].records.clone()
    }

    /// Whether the swap was applied; `None` if it is held back, to arrive at any later time.
    pub(super) fn swap(&self, machine: usize, store: usize, write: Write) -> Option<bool> {
        let world = &mut *self.world();
        if let Some((node, until)) = write.lease() {
            let sent = world.machines[machine].sent.entry(node).or_default();
            *sent = until.max(*sent);
        }
        if world.mishap(15) {
            world.strays.push((store, write));
            return None;
        }
        Some(world.swap(store, write))
    }

    pub(super) fn store_time(&self) -> Option<SystemTime> {
        self.has_clock.then(|| unix_time::to_system(self.world().time))
    }
}
