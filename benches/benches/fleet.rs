//! The load that a fleet puts on its store, as it starts all at once and while it runs.
//!
//! `cargo bench -p rimeid-bench -F stores --bench fleet -- [HOLDERS] [STORE]` starts servers of its own,
//! with default settings. Each holder is a thread with a client and a lease of its own.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Barrier};
use std::time::{Duration, Instant, SystemTime};
use std::{env, fs, thread};

use rimeid::store::{self, Durability, Name, Store, StoreError};
use rimeid::{Generator, Lease};
use rimeid_servers::{Etcd, PgBouncer, Postgres};

/// Two of the default windows.
const WATCH: Duration = Duration::from_secs(20);

fn main() {
    let words: Vec<_> = env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let holders = words.iter().find_map(|word| word.parse().ok()).unwrap_or(1024);
    let only = words.iter().find(|word| word.parse::<usize>().is_err());
    let is_wanted = |name: &str| only.is_none_or(|only| name.contains(only.as_str()));

    println!(
        "| Store | Started | In | Swaps each: mean, most | Then requests/s | Writes/s | Failed \
         | Not ready | Servers' cores |\n|---|--:|--:|--:|--:|--:|--:|--:|--:|"
    );
    if is_wanted("directory") {
        measure("directory", &tempfile::tempdir().unwrap().path().to_string_lossy(), holders);
    }
    if is_wanted("etcd") {
        let cluster = Etcd::start(1, None);
        measure("etcd", &format!("etcd://{}", cluster.endpoints()), holders);
    }
    if is_wanted("PgBouncer") {
        let server = Postgres::start(None);
        let pooler = PgBouncer::start_with(&server, "transaction", "max_client_conn = 2000");
        measure("PgBouncer", &pooler.url(), holders);
    }
    if is_wanted("PostgreSQL") {
        let server = Postgres::start(None);
        measure("PostgreSQL", &server.url(), holders);
    }
}

fn measure(name: &str, location: &str, holders: usize) {
    let open = |_| Arc::new(Counted::new(store::open(location).unwrap()));
    let (stores, together) = ((0..holders).map(open).collect::<Vec<_>>(), Barrier::new(holders));
    let start = |store: &Arc<Counted>| {
        together.wait();
        let ids = Generator::builder().lease(Lease::new(Arc::clone(store))).build();
        (ids.inspect_err(|why| eprintln!("{why}")), store.writes.load(Relaxed))
    };
    let began = Instant::now();
    let (fleet, swaps): (Vec<_>, Vec<_>) = thread::scope(|scope| {
        let threads: Vec<_> = stores.iter().map(|store| scope.spawn(|| start(store))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).unzip()
    });
    let (took, fleet) = (began.elapsed(), fleet.into_iter().flatten().collect::<Vec<_>>());

    let totals = || {
        let total = |count: fn(&Counted) -> &AtomicU64| {
            stores.iter().map(|store| count(store).load(Relaxed)).sum::<u64>() as f64
        };
        [total(|s| &s.requests), total(|s| &s.writes), total(|s| &s.failures), others_cpu_seconds()]
    };
    thread::sleep(WATCH / 4);
    let (before, mut not_ready) = (totals(), 0);
    for _ in 0..WATCH.as_secs() {
        thread::sleep(Duration::from_secs(1));
        not_ready = not_ready.max(fleet.iter().filter(|ids| !ids.health().is_ready()).count());
    }
    let after = totals();
    let [requests, writes, failures, cores] =
        [0, 1, 2, 3].map(|index| (after[index] - before[index]) / WATCH.as_secs_f64());
    println!(
        "| {name} | {} | {took:.1?} | {:.1}, {} | {requests:.0} | {writes:.0} | {:.1}% | {not_ready} \
         | {:.2} |",
        fleet.len(),
        swaps.iter().sum::<u64>() as f64 / holders as f64,
        swaps.iter().max().unwrap_or(&0),
        100.0 * failures / requests,
        cores.max(0.0),
    );
}

/// The CPU time that the machine has spent outside this process.
fn others_cpu_seconds() -> f64 {
    let sum = |text: &str, places: &[usize]| -> f64 {
        let words: Vec<_> = text.split_whitespace().collect();
        places.iter().map(|&place| words[place].parse::<f64>().unwrap()).sum()
    };
    let [machine, ours] =
        ["/proc/stat", "/proc/self/stat"].map(|path| fs::read_to_string(path).unwrap());
    // User, nice, system and interrupts, less our own user and system, in hundredths of a second.
    (sum(&machine, &[1, 2, 3, 6, 7]) - sum(&ours, &[13, 14])) / 100.0
}

/// A store that counts what is asked of it.
struct Counted {
    store: Arc<dyn Store>,
    requests: AtomicU64,
    writes: AtomicU64,
    failures: AtomicU64,
}

impl Counted {
    fn new(store: impl Store) -> Self {
        let [requests, writes, failures] = [0; 3].map(AtomicU64::new);
        Self { store: Arc::new(store), requests, writes, failures }
    }

    fn count<T>(&self, outcome: Result<T, StoreError>) -> Result<T, StoreError> {
        self.requests.fetch_add(1, Relaxed);
        outcome.inspect_err(|_| _ = self.failures.fetch_add(1, Relaxed))
    }
}

impl Store for Counted {
    fn get(&self, namespace: &Name, key: &Name) -> Result<Option<String>, StoreError> {
        self.count(self.store.get(namespace, key))
    }

    fn list(&self, namespace: &Name) -> Result<Vec<(Name, String)>, StoreError> {
        self.count(self.store.list(namespace))
    }

    fn compare_and_swap(
        &self,
        namespace: &Name,
        key: &Name,
        expected: Option<&str>,
        new: &str,
    ) -> Result<bool, StoreError> {
        self.writes.fetch_add(1, Relaxed);
        self.count(self.store.compare_and_swap(namespace, key, expected, new))
    }

    fn now(&self) -> Result<Option<SystemTime>, StoreError> {
        self.count(self.store.now())
    }

    fn durability(&self) -> Result<Durability, StoreError> {
        self.count(self.store.durability())
    }
}
