//! Processes that issue IDs until they are killed: the calling test, started again.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, thread};

use rimeid::store::{self, Name};
use rimeid::{Builder, Error, Generator, Layout, Lease, Parts, Scheme};
use rimeid_servers::{Process, fake_time};
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use crate::snapshot::Snapshot;

rimeid::scheme! {
    Small { time: 41, node: 6, sequence: 4 },
    tick = Duration::from_millis(1),
    epoch_ms = 1_751_760_000_000,
}
pub const LAYOUT: Layout = Small::LAYOUT;

const VARIABLE: &str = "RIMEID_TEST_WORKER";
/// Stands in a worker's file for a call that failed.
const REFUSED: u64 = 0;

/// What a worker is to do.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Order {
    /// Empty for no store.
    pub location: String,
    pub expect: Option<String>,
    pub quarantine: bool,
    /// It takes every slot, and not four a millisecond.
    pub is_dense: bool,
    /// It has the default layout, and not [`LAYOUT`].
    pub is_usual: bool,
    /// It is copied once it has its lease.
    pub has_twin: bool,
    namespace: String,
    window: Duration,
    node: Option<u64>,
    output: PathBuf,
}

impl Order {
    fn layout(&self) -> Layout {
        if self.is_usual { Layout::DEFAULT } else { LAYOUT }
    }

    fn lease(&self) -> Lease {
        let mut lease = Lease::new(store::open(&self.location).unwrap())
            .namespace(self.namespace.parse().unwrap())
            .window(self.window);
        // A test that shortens the window wants to see it run out.
        if self.window < Lease::DEFAULT_WINDOW {
            lease = lease.grace(Duration::ZERO);
        }
        if let Some(fingerprint) = &self.expect {
            lease = lease.expect(fingerprint.parse().unwrap());
        }
        if self.quarantine { lease.quarantine(true).max_skew(self.window / 2) } else { lease }
    }
}

/// If this process is a worker, works and never returns.
pub fn serve() {
    let Ok(order) = env::var(VARIABLE) else { return };
    let order: Order = serde_json::from_str(&order).unwrap();
    let lease = (!order.location.is_empty()).then(|| order.lease());
    let snapshot = order.has_twin.then(Snapshot::prepare);
    let ids = loop {
        let builder = Generator::builder().layout(order.layout()).nodes(order.node);
        match lease.clone().into_iter().fold(builder, Builder::lease).build() {
            Ok(ids) => break ids,
            Err(error) => tell(&order.output, &error),
        }
        thread::sleep(Duration::from_millis(50));
    };
    let is_copy = snapshot.is_some_and(Snapshot::resume_twice);
    let output = if is_copy { order.output.with_extension("twin") } else { order.output };
    let (mut file, mut told) = (File::create(&output).unwrap(), None);
    loop {
        let some = (0..if order.is_dense { 160 } else { 4 })
            .map(|_| ids.next_id().map_or(REFUSED, u64::from));
        file.write_all(&some.flat_map(u64::to_le_bytes).collect::<Vec<_>>()).unwrap();
        let health = ids.health();
        if let Some(alarm) = health.alarm.clone().filter(|_| health.alarm != told) {
            tell(&output, told.insert(alarm));
        }
        if !order.is_dense || !health.is_ready() {
            thread::sleep(Duration::from_millis(1));
        }
    }
}

fn tell(output: &Path, error: &Error) {
    let log = File::options().create(true).append(true).open(output.with_extension("log"));
    log.unwrap().write_all(format!("{error}\n").as_bytes()).unwrap();
}

pub struct Fleet {
    /// What the workers that start from now on are told.
    pub order: Order,
    pub namespace: Name,
    /// The file that shifts the workers' clock, if any.
    pub clock: Option<PathBuf>,
    /// The machine that they start on. Otherwise each has its own, so that no shared word hides a fault.
    pub machine: Option<usize>,
    outputs: TempDir,
    started: usize,
}

pub struct Worker {
    pub process: Process,
    layout: Layout,
    output: PathBuf,
}

impl Fleet {
    pub fn on(location: &str, window: Duration) -> Self {
        let namespace = format!("window-{}", window.as_millis());
        let order = Order {
            location: location.into(),
            namespace: namespace.clone(),
            window,
            ..Order::default()
        };
        let outputs = tempfile::tempdir().unwrap();
        Self {
            order,
            namespace: namespace.parse().unwrap(),
            clock: None,
            machine: None,
            outputs,
            started: 0,
        }
    }

    pub fn start(&mut self, node: Option<u64>) -> Worker {
        self.started += 1;
        let output = self.outputs.path().join(self.started.to_string());
        let order = Order { node, output: output.clone(), ..self.order.clone() };
        let mut command = Command::new(env::current_exe().unwrap());
        command.args([thread::current().name().unwrap(), "--exact", "--include-ignored"]);
        command.env(VARIABLE, serde_json::to_string(&order).unwrap()).stdout(Stdio::null());
        self.clock.iter().for_each(|clock| fake_time(&mut command, clock).unwrap());
        let fleet = &self.outputs.path().file_name().unwrap().to_str().unwrap()[1..];
        command.env("RIMEID_MACHINE", format!("{fleet}-{}", self.machine.unwrap_or(self.started)));
        Worker { process: Process::start(&mut command), layout: order.layout(), output }
    }

    pub fn assert_unique(&self) {
        assert_eq!(self.repeats(), [], "an ID was repeated");
    }

    /// The IDs that were issued more than once.
    pub fn repeats(&self) -> Vec<Parts> {
        let files = fs::read_dir(&self.outputs).unwrap().map(|file| file.unwrap().path());
        let files = files.filter(|path| path.extension().is_none_or(|it| it != "log"));
        let mut ids: Vec<u64> =
            files.flat_map(|path| read(&path)).filter(|id| *id != REFUSED).collect();
        println!("{} processes issued {} IDs", self.started, ids.len());
        assert!(!ids.is_empty());
        let mut seen = HashSet::new();
        ids.retain(|id| !seen.insert(*id));
        ids.into_iter().map(|id| self.order.layout().decode(id).unwrap()).collect()
    }
}

impl Worker {
    /// An ID that it issues from now on.
    pub fn next_id(&self) -> Parts {
        self.next_id_within(Duration::from_secs(60)).expect("the worker issues nothing")
    }

    pub fn next_id_within(&self, limit: Duration) -> Option<Parts> {
        let (start, before) = (Instant::now(), read(&self.output).len());
        while start.elapsed() < limit {
            if let Some(id) = read(&self.output)[before..].iter().rfind(|id| **id != REFUSED) {
                return self.layout.decode(*id).ok();
            }
            thread::sleep(Duration::from_millis(2));
        }
        None
    }

    /// Whether it or its twin has failed to start, or raised an alarm, with these words.
    pub fn has_said(&self, words: &str) -> bool {
        fs::read_to_string(self.output.with_extension("log")).is_ok_and(|log| log.contains(words))
    }

    /// The first and the last ID of itself, and of its twin.
    pub fn ends_with_twin(&self) -> Option<[[Parts; 2]; 2]> {
        let ends = |path: &Path| {
            let mut ids = read(path).into_iter().filter(|id| *id != REFUSED);
            Some([ids.next()?, ids.next_back()?].map(|id| self.layout.decode(id).unwrap()))
        };
        Some([ends(&self.output)?, ends(&self.output.with_extension("twin"))?])
    }

    pub fn refusals(&self) -> usize {
        read(&self.output).into_iter().filter(|id| *id == REFUSED).count()
    }

    pub fn is_refused(&self) -> bool {
        read(&self.output).last() == Some(&REFUSED)
    }
}

fn read(path: &Path) -> Vec<u64> {
    fs::read(path)
        .unwrap_or_default()
        .as_chunks()
        .0
        .iter()
        .copied()
        .map(u64::from_le_bytes)
        .collect()
}
