//! The timed loops. They are compiled anew for each contender, so no call is indirect.

use std::hint::black_box;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Mutex, OnceLock};
use std::thread;
use std::time::{Duration, Instant};

use hdrhistogram::Histogram;

use crate::contender::{Contender, Number};
use crate::ledger::Ledger;
use crate::system;

/// IDs between two looks at the deadline.
const BATCH: usize = 2048;
/// A buffer that stays in the core's own cache.
const BURST: usize = 16 * BATCH;

/// What a loop did.
#[derive(Default)]
pub struct Run {
    pub ids: Ledger,
    pub elapsed: Duration,
    /// The whole process's, so that a generator's own threads count.
    pub cpu: Duration,
    pub per_thread: Vec<usize>,
    pub latencies: Option<Histogram<u64>>,
    /// Whether a call gave an error.
    pub failed: bool,
}

/// A [`Contender`] of any type.
pub trait Drive {
    /// One thread fills a small buffer over and over, until `time` has been spent on that.
    fn bursts(&self, time: Duration) -> Run;
    /// `threads` threads call without pause, until `time` has passed or `most` IDs are made.
    fn race(&self, threads: usize, time: Duration, most: usize) -> Run;
    /// One thread calls once every `interval`. A call's latency counts from when it was due, so
    /// one that is late also shows in all that queue behind it.
    fn paced(&self, interval: Duration, time: Duration) -> Run;
    /// A caller, for work that is not timed.
    fn untimed(&self) -> Box<dyn FnMut() -> Option<u128> + '_>;
}

impl<C: Contender> Drive for C {
    fn bursts(&self, time: Duration) -> Run {
        let (mut run, mut ids, mut fill) = (Run::default(), touched(BURST), self.filler(0));
        while run.elapsed < time && !run.failed {
            let start = Instant::now();
            run.failed = fill(black_box(&mut ids)).is_none();
            run.elapsed += start.elapsed();
            run.ids.add(&ids);
        }
        run
    }

    fn race(&self, threads: usize, time: Duration, most: usize) -> Run {
        let mut ids = touched::<C::Id>(most.next_multiple_of(BURST));
        let (pages, ready) = (Mutex::new(ids.chunks_mut(BURST)), AtomicUsize::new(0));
        let start = OnceLock::new();
        let work = |thread: usize| {
            if (2..=system::cores()).contains(&threads) {
                system::pin(system::THIS_THREAD, thread);
            }
            let (mut fill, mut filled) =
                (self.filler(thread as u16), Vec::with_capacity(most / BATCH));
            ready.fetch_add(1, SeqCst);
            while ready.load(SeqCst) < threads {
                thread::yield_now();
            }
            let (start, _) = *start.get_or_init(|| (Instant::now(), system::cpu_time()));
            let pages = std::iter::from_fn(|| pages.lock().unwrap().next());
            for batch in pages.flat_map(|page| page.chunks_mut(BATCH)) {
                if fill(batch).is_none() {
                    return (filled, start.elapsed(), true);
                }
                filled.push(&*batch);
                if start.elapsed() >= time {
                    break;
                }
            }
            (filled, start.elapsed(), false)
        };
        let outcomes: Vec<_> = thread::scope(|scope| {
            let racers: Vec<_> = (0..threads).map(|n| scope.spawn(move || work(n))).collect();
            racers.into_iter().map(|racer| racer.join().ok()).collect()
        });

        let cpu = system::cpu_time() - start.get().map_or(Duration::ZERO, |(_, cpu)| *cpu);
        let mut run = Run { cpu, ..Run::default() };
        for outcome in outcomes {
            let (filled, elapsed, failed) = outcome.unwrap_or((Vec::new(), time, true));
            filled.iter().for_each(|batch| run.ids.add(batch));
            run.per_thread.push(filled.len() * BATCH);
            run.elapsed = run.elapsed.max(elapsed);
            run.failed |= failed;
        }
        run
    }

    fn paced(&self, interval: Duration, time: Duration) -> Run {
        system::on_a_core_alone(|| paced(self, interval, time))
    }

    fn untimed(&self) -> Box<dyn FnMut() -> Option<u128> + '_> {
        let mut next = self.caller(0);
        Box::new(move || next().map(Number::value))
    }
}

fn paced<C: Contender>(generator: &C, interval: Duration, time: Duration) -> Run {
    let calls = (time.as_nanos() / interval.as_nanos()) as usize;
    let (mut ids, mut nanos) = (touched::<C::Id>(calls), touched::<u64>(calls));
    let (clock, mut next, mut run) = (quanta::Clock::new(), generator.caller(0), Run::default());
    run.failed = next().is_none();
    let mut due = clock.now();
    for (id, nanos) in ids.iter_mut().zip(&mut nanos) {
        due += interval;
        while clock.now() < due {}
        match next() {
            Some(issued) => *id = issued,
            None => run.failed = true,
        }
        *nanos = (clock.now() - due).as_nanos() as u64;
    }
    let mut latencies = Histogram::new(3).expect("3 digits are allowed");
    nanos.into_iter().for_each(|nanos| latencies += nanos);
    run.ids.add(&ids);
    Run { latencies: Some(latencies), ..run }
}

/// A buffer whose pages are already in memory.
fn touched<T: Number>(len: usize) -> Vec<T> {
    let mut buffer = Vec::with_capacity(len);
    buffer.resize(len, black_box(T::default()));
    buffer
}
