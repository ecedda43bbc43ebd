//! What the tests share.

use std::collections::HashSet;
use std::hash::{BuildHasher, Hash, RandomState};
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};
use std::{env, thread};

use rimeid::store::Name;
use rimeid::{Builder, Generator, Lease, ManualClock};

pub use crate::faulty_store::{FaultyStore, Request};

/// Where manual clocks start, in Unix milliseconds.
pub const T: u64 = 1_800_000_000_000;

pub const DAY: Duration = Duration::from_secs(86_400);

rimeid::scheme! {
    /// Four node ids, and four IDs a millisecond.
    pub Tiny { time: 41, node: 2, sequence: 2 },
    tick = Duration::from_millis(1),
    epoch_ms = 1_751_760_000_000,
}

pub const fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

pub fn at(unix_ms: u64) -> SystemTime {
    UNIX_EPOCH + ms(unix_ms)
}

pub fn name(name: &str) -> Name {
    name.parse().unwrap()
}

pub fn clock() -> ManualClock {
    ManualClock::from_unix_ms(T)
}

pub fn tiny(clock: &ManualClock) -> Builder<Tiny> {
    Generator::builder().scheme::<Tiny>().clock(clock)
}

/// A node id that no other test has on a real clock.
pub fn own_node() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(100);
    NEXT.fetch_add(1, SeqCst)
}

#[track_caller]
pub fn assert_distinct<I: Eq + Hash>(ids: &[I]) {
    assert!(ids.len() > 1);
    assert_eq!(ids.iter().collect::<HashSet<_>>().len(), ids.len(), "an ID was repeated");
}

#[track_caller]
pub fn assert_rising<I: PartialOrd>(ids: &[I]) {
    assert!(ids.len() > 1 && ids.is_sorted_by(|a, b| a < b), "the IDs do not rise strictly");
}

#[track_caller]
pub fn assert_says<V, E: ToString>(result: Result<V, E>, words: &str) {
    let message = result.err().expect("an error").to_string();
    assert!(message.contains(words), "{message:?} does not say {words:?}");
}

/// What each of `threads` threads returned.
pub fn on_threads<V: Send>(threads: usize, run: impl Fn() -> V + Sync) -> Vec<V> {
    thread::scope(|scope| {
        let running: Vec<_> = (0..threads).map(|_| scope.spawn(&run)).collect();
        running.into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}

/// Waits for a background thread. The limit only keeps a failure from hanging.
#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(10), "it never happened that {what}");
        thread::sleep(ms(1));
    }
}

/// Runs the calling test again in a process and on a machine of its own, and `test` there.
pub fn in_own_process(prepare: impl FnOnce(&mut Command), test: impl FnOnce()) {
    if env::var_os("RIMEID_TEST_CHILD").is_some() {
        return test();
    }
    // Under an emulator, the child needs one too.
    let (runner, this) = (env::var_os("RIMEID_TEST_RUNNER"), env::current_exe().unwrap());
    let mut command = Command::new(runner.as_deref().unwrap_or(this.as_ref()));
    command.args(runner.map(|_| this));
    command.args([thread::current().name().unwrap(), "--exact", "--include-ignored"]);
    command.env("RIMEID_MACHINE", format!("test-{:x}", RandomState::new().hash_one(())));
    prepare(command.env("RIMEID_TEST_CHILD", "1"));
    let output = command.output().unwrap();
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success() && said.contains("1 passed"), "{said}");
}

/// Runs `work` while this process can open nothing.
#[cfg(target_os = "linux")]
pub fn without_descriptors<V>(work: impl FnOnce() -> V) -> V {
    let mut usual = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: the pointer is to a live value of the right type.
    assert_eq!(unsafe { libc::getrlimit(libc::RLIMIT_NOFILE, &mut usual) }, 0);
    // SAFETY: as above.
    let set = |limit| assert_eq!(unsafe { libc::setrlimit(libc::RLIMIT_NOFILE, &limit) }, 0);
    set(libc::rlimit { rlim_cur: 0, ..usual });
    (work(), set(usual)).0
}

/// A lease that renews every 25 ms of real time, and ends with its window.
pub fn short(link: &Arc<FaultyStore>) -> Lease {
    Lease::new(link.clone()).window(ms(100)).grace(ms(0))
}
