//! Processes that issue IDs until they are killed: the calling test, started again.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, thread};

use rimeid::store::{self, Name};
use rimeid::{Generator, Layout, Lease, Parts, Scheme};
use rimeid_servers::{Process, fake_time};
use tempfile::TempDir;

rimeid::scheme! {
    Small { time: 41, node: 6, sequence: 4 },
    tick = Duration::from_millis(1),
    epoch_ms = 1_751_760_000_000,
}
pub const LAYOUT: Layout = Small::LAYOUT;

const VARIABLE: &str = "RIMEID_TEST_WORKER";
/// Stands in a worker's file for a call that failed.
const REFUSED: u64 = 0;

/// If this process is a worker, works and never returns.
pub fn serve() {
    let Ok(order) = env::var(VARIABLE) else { return };
    let (location, namespace, window, node, path): (String, String, _, Option<u64>, PathBuf) =
        serde_json::from_str(&order).unwrap();
    let lease = Lease::new(store::open(&location).unwrap()).namespace(namespace.parse().unwrap());
    let builder =
        || Generator::builder().scheme::<Small>().nodes(node).lease(lease.clone().window(window));
    let ids = loop {
        match builder().build() {
            Ok(ids) => break ids,
            Err(_) => thread::sleep(Duration::from_millis(50)),
        }
    };
    let mut file = File::create(path).unwrap();
    loop {
        let some = [(); 4].map(|()| ids.next_id().map_or(REFUSED, u64::from).to_le_bytes());
        file.write_all(some.as_flattened()).unwrap();
        thread::sleep(Duration::from_millis(1));
    }
}

pub struct Fleet {
    location: String,
    pub namespace: Name,
    window: Duration,
    /// The file that shifts the workers' clock, if any.
    pub clock: Option<PathBuf>,
    outputs: TempDir,
    started: usize,
}

pub struct Worker {
    pub process: Process,
    output: PathBuf,
}

impl Fleet {
    pub fn on(location: &str, window: Duration) -> Self {
        let namespace = format!("window-{}", window.as_millis()).parse().unwrap();
        let outputs = tempfile::tempdir().unwrap();
        Self { location: location.into(), namespace, window, clock: None, outputs, started: 0 }
    }

    pub fn start(&mut self, node: Option<u64>) -> Worker {
        self.started += 1;
        let output = self.outputs.path().join(self.started.to_string());
        let order = (&self.location, self.namespace.as_str(), self.window, node, &output);
        let mut command = Command::new(env::current_exe().unwrap());
        command.args([thread::current().name().unwrap(), "--exact", "--include-ignored"]);
        command.env(VARIABLE, serde_json::to_string(&order).unwrap()).stdout(Stdio::null());
        self.clock.iter().for_each(|clock| fake_time(&mut command, clock).unwrap());
        Worker { process: Process::start(&mut command), output }
    }

    pub fn assert_unique(&self) {
        let files = fs::read_dir(&self.outputs).unwrap().map(|file| read(&file.unwrap().path()));
        let ids: Vec<u64> = files.flatten().filter(|id| *id != REFUSED).collect();
        println!("{} processes issued {} IDs", self.started, ids.len());
        assert!(!ids.is_empty());
        assert_eq!(ids.iter().collect::<HashSet<_>>().len(), ids.len(), "an ID was repeated");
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
                return LAYOUT.decode(*id).ok();
            }
            thread::sleep(Duration::from_millis(2));
        }
        None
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
