//! One node id on one machine, with no store: kills, wrong clocks, and shared memory that is not as it
//! should be.

use std::collections::HashSet;
use std::process::{Command, Output};
use std::thread::sleep;
use std::time::{Duration, Instant};

use rimeid_servers::shift_clock;

use crate::SECOND;
use crate::worker::{self, Fleet};

#[test]
#[ignore = "needs libfaketime"]
fn processes_that_fill_one_node_id_are_killed_and_restarted_behind_the_clock() {
    worker::serve();
    let (mut fleet, folder, start) =
        (Fleet::on("", SECOND), tempfile::tempdir().unwrap(), Instant::now());
    (fleet.machine, fleet.order.is_dense) = (Some(0), true);
    for round in 0..20 {
        // Each round starts at 0.9 of the time that has passed, and so behind the last one's IDs.
        let clock = fleet.clock.insert(folder.path().join(round.to_string()));
        shift_clock(clock, -0.1 * start.elapsed().as_secs_f64()).unwrap();
        let workers = [(); 3].map(|()| fleet.start(Some(7)));
        workers.iter().for_each(|worker| _ = worker.next_id());
        sleep(Duration::from_millis(round * 7 % 40));
    }
    fleet.assert_unique();
}

/// Runs `script` where `/dev/shm` is a new file system with these `options`. It has the command as `$0`.
fn with_own_memory(options: &str, script: &str) -> (String, String) {
    let script = format!("mount -t tmpfs -o {options} shm /dev/shm && cd /dev/shm && {script}");
    let mut command = Command::new("unshare");
    command.args(["-rm", "sh", "-c", &script, env!("CARGO_BIN_EXE_rimeid")]);
    let state = tempfile::tempdir().unwrap();
    let Output { stdout, stderr, .. } =
        command.env("XDG_STATE_HOME", state.path()).env_remove("RIMEID_MACHINE").output().unwrap();
    (String::from_utf8(stdout).unwrap(), String::from_utf8(stderr).unwrap())
}

#[test]
#[ignore = "needs unshare"]
fn a_name_that_was_planted_is_passed_over_for_good() {
    let next = "$0 gen --node 1 --layout time:8,node:4,sequence:12,tick=87600h";
    for plant in
        ["touch rimeid-0", "mkdir -m 777 rimeid-0", "mkdir -m 700 trap; ln -s trap rimeid-0"]
    {
        let script = format!("{plant}; {next}; {next}; ls rimeid-0/; rm -r rimeid-0; {next}");
        let (out, err) = with_own_memory("size=1m", &script);
        let ids: Vec<u64> = out.lines().map(|id| id.parse().unwrap()).collect();
        assert!(ids.len() == 3 && ids.is_sorted_by(|a, b| a < b), "{plant}: {ids:?} {err}");
    }
}

#[test]
#[ignore = "needs unshare"]
fn full_memory_refuses_a_generator_without_a_lease_and_no_other() {
    let (out, err) = with_own_memory("size=4k", "echo > filler; $0 gen --node 1; $0 gen -n 3");
    assert!(err.contains("in shared memory (see `rimeid doctor`): no storage space"), "{err}");
    assert_eq!(out.lines().collect::<HashSet<_>>().len(), 3);
}

#[test]
#[ignore = "needs unshare"]
fn the_doctor_tells_whether_the_word_is_shared() {
    for (options, words) in
        [("rw", "share it, in /dev/shm/rimeid-0"), ("ro", "each process has its own")]
    {
        let (out, err) = with_own_memory(options, "$0 doctor");
        assert!(out.contains(words), "{out}{err}");
    }
}
