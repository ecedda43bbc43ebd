//! Processes in Rust, C, Python, Java and Node.js, and the command, on one node id with no store.
//!
//! `.ci/bindings` builds the programs. Each prints IDs, and ends if a call fails.
#![cfg(target_os = "linux")]

use std::collections::HashSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Child, Command};

use rimeid_servers::{fake_time, shift_clock, wait_until};

const PROGRAMS: &str = concat!(env!("CARGO_TARGET_TMPDIR"), "/programs");
/// Two IDs a millisecond, so that any one of the programs fills every slot.
const LAYOUT: &str = "time:41,node:10,sequence:1";
/// How many IDs each program issues before all are killed.
const ENOUGH: usize = 300;

/// A program that is started again whenever it ends, as a service would be.
struct Service {
    command: Command,
    folder: PathBuf,
    runs: usize,
    process: Option<Child>,
}

impl Service {
    fn new(words: &[&str], folder: &Path, clock: &Path) -> Self {
        let mut command = Command::new(format!("{PROGRAMS}/{}", words[0]));
        command.args(&words[1..]).env_clear().env("RIMEID_NODE", "7").env("RIMEID_LAYOUT", LAYOUT);
        fake_time(&mut command, clock).unwrap();
        let folder = folder.join(words[0]);
        fs::create_dir_all(&folder).unwrap();
        Self { command, folder, runs: 0, process: None }
    }

    fn keep_running(&mut self) {
        if self.process.as_mut().is_none_or(|process| process.try_wait().unwrap().is_some()) {
            let output = File::create(self.folder.join(self.runs.to_string())).unwrap();
            let errors = File::create(self.folder.join("errors")).unwrap();
            self.process = Some(self.command.stdout(output).stderr(errors).spawn().unwrap());
            self.runs += 1;
        }
    }

    fn kill(&mut self) {
        if let Some(mut process) = self.process.take() {
            process.kill().unwrap();
            process.wait().unwrap();
        }
    }

    /// The IDs of every run, less a line that a kill has cut short.
    fn ids(&self) -> Vec<u64> {
        let output = |run: usize| fs::read_to_string(self.folder.join(run.to_string())).unwrap();
        let outputs: Vec<_> = (0..self.runs).map(output).collect();
        let lines = outputs.iter().flat_map(|output| output.split_inclusive('\n'));
        lines.filter_map(|line| line.strip_suffix('\n')).map(|id| id.parse().unwrap()).collect()
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        self.kill();
    }
}

/// Runs all the programs until each has issued enough, kills them, and gives their IDs.
fn round(folder: &Path, clock: &Path, set_up: fn(&mut Command)) -> Vec<u64> {
    let programs: [&[&str]; 6] = [
        &["draw-rust"],
        &["draw-c"],
        &["draw-python"],
        &["draw-java"],
        &["draw-node"],
        &["command", "gen", "-n", "100"],
    ];
    let mut services = programs.map(|words| Service::new(words, folder, clock));
    services.iter_mut().for_each(|service| set_up(&mut service.command));
    wait_until("each program has issued enough IDs", || {
        services.iter_mut().for_each(Service::keep_running);
        services.iter().all(|service| service.ids().len() >= ENOUGH)
    });
    services.iter_mut().for_each(Service::kill);
    services.iter().flat_map(Service::ids).collect()
}

fn repeats(ids: &[u64]) -> usize {
    ids.len() - ids.iter().collect::<HashSet<_>>().len()
}

#[test]
#[ignore = "needs libfaketime, and .ci/bindings"]
fn every_language_is_killed_and_restarted_behind_the_clock_and_repeats_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let clock = folder.path().join("clock");
    let mut ids = Vec::new();
    for restarts in 0..3 {
        shift_clock(&clock, -f64::from(restarts)).unwrap();
        let issued = round(&folder.path().join(restarts.to_string()), &clock, |_| ());
        assert!(issued.iter().min() > ids.iter().max());
        ids.extend(issued);
    }
    assert_eq!(repeats(&ids), 0);

    // The same programs do repeat each other once they share nothing.
    let apart = |command: &mut Command| _ = command.env("RIMEID_MACHINE", "none");
    assert!(repeats(&round(&folder.path().join("apart"), &clock, apart)) > 0);
}
