//! Many processes on real stores, with real faults. No ID may repeat in any of them.
#![cfg(target_os = "linux")]

mod lease;
mod machine;
mod serve;
mod snapshot;
mod sql;
mod store;
mod worker;

use std::collections::HashSet;
use std::process::{Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use rimeid::Lease;
use rimeid::store::{check_conformance, open};
use rimeid_servers::{
    Etcd, Kubernetes, MariaDb, Postgres, Redis, away_from_clusters, shift_clock, wait_until,
};

use crate::worker::{Fleet, LAYOUT};

const SECOND: Duration = Duration::from_secs(1);

/// What every store must bear.
fn bears_a_crowd_and_a_pause(location: &str) {
    check_conformance(&open(location).unwrap(), &"scratch".parse().unwrap()).unwrap();

    let mut fleet = Fleet::on(location, 10 * SECOND);
    let workers: Vec<_> = (0..20).map(|_| fleet.start(None)).collect();
    let nodes: HashSet<_> = workers.iter().map(|worker| worker.next_id().node).collect();
    assert_eq!(nodes.len(), 20);
    drop(workers);
    fleet.assert_unique();

    for kind in ["snowflake", "ticket"] {
        let start = |_| {
            let mut command = Command::new(env!("CARGO_BIN_EXE_rimeid"));
            command.args(["gen", "-n", "1000", "--kind", kind, "--store", location]);
            command.stdout(Stdio::piped()).spawn().unwrap()
        };
        let outputs = (0..20)
            .map(start)
            .collect::<Vec<_>>()
            .into_iter()
            .map(|child| child.wait_with_output());
        let text =
            String::from_utf8(outputs.flat_map(|output| output.unwrap().stdout).collect()).unwrap();
        assert_eq!(text.lines().collect::<HashSet<_>>().len(), 20_000);
    }

    // The taker is given the stopped process's node id, and so waits for its lease to run out.
    let mut fleet = Fleet::on(location, SECOND);
    let stopped = fleet.start(None);
    let node = stopped.next_id().node;
    let taker = fleet.start(Some(node));
    // A process stopped in the middle of a write keeps that record locked, so try until it is not.
    wait_until("the node id was taken", || {
        stopped.process.signal(libc::SIGCONT);
        sleep(SECOND / 20);
        stopped.process.signal(libc::SIGSTOP);
        taker.next_id_within(5 * SECOND).is_some()
    });
    stopped.process.signal(libc::SIGCONT);
    wait_until("it moved to another node id", || stopped.next_id().node != node);
    assert_eq!(taker.next_id().node, node);
    fleet.assert_unique();
}

#[test]
fn a_directory_bears_a_crowd_and_a_pause() {
    worker::serve();
    bears_a_crowd_and_a_pause(tempfile::tempdir().unwrap().path().to_str().unwrap());
}

#[test]
#[ignore = "needs PostgreSQL"]
fn postgres_bears_a_crowd_and_a_pause() {
    worker::serve();
    bears_a_crowd_and_a_pause(&Postgres::start(None).url());
}

#[test]
#[ignore = "needs etcd"]
fn etcd_bears_a_crowd_and_a_pause() {
    worker::serve();
    let cluster = Etcd::start(1, None);
    bears_a_crowd_and_a_pause(&format!("etcd://{}", cluster.endpoints()));
}

#[test]
#[ignore = "needs libfaketime"]
fn two_hundred_kills_and_restarts_behind_the_clock() {
    worker::serve();
    let folder = tempfile::tempdir().unwrap();
    let location = folder.path().join("store").display().to_string();
    let (mut fleet, start) = (Fleet::on(&location, SECOND / 10), Instant::now());
    fleet.clock = Some(folder.path().join("clock"));
    let mut nodes = Vec::new();
    for round in 0..200_u32 {
        // Each starts 10 ms after the last one started, which is well before that one ended.
        let offset = f64::from(round) / 100.0 - start.elapsed().as_secs_f64();
        shift_clock(fleet.clock.as_ref().unwrap(), offset).unwrap();
        let worker = fleet.start((round % 10 == 9).then_some(0));
        // Every other one is killed without a look at how far it has come.
        if round % 2 == 0 {
            nodes.push(worker.next_id().node);
        }
        sleep(Duration::from_micros(u64::from(round) * 7919 % 40_000));
    }
    fleet.assert_unique();
    assert!(nodes.iter().collect::<HashSet<_>>().len() < nodes.len(), "no node id was used again");
    let lease = Lease::new(open(&location).unwrap()).namespace(fleet.namespace.clone());
    assert!(lease.holders(&LAYOUT).unwrap().len() > 1);
}

/// Each holder of one node id is killed, and the next has a clock that is behind the IDs it issued.
fn bears_clocks_that_differ(location: &str) {
    let (mut fleet, folder) = (Fleet::on(location, SECOND), tempfile::tempdir().unwrap());
    let ticks = [1.5, 0.0, -1.5].map(|offset| {
        shift_clock(fleet.clock.insert(folder.path().join("clock")), offset).unwrap();
        fleet.start(Some(63)).next_id().tick
    });
    assert!(ticks.is_sorted_by(|a, b| a < b), "{ticks:?}");
    fleet.assert_unique();
}

/// Workers come and go through `fault`, and those that stay all issue again afterwards.
fn under_load(location: &str, fault: impl FnOnce(&[worker::Worker])) {
    let mut fleet = Fleet::on(location, SECOND);
    let mut workers: Vec<_> = (0..6).map(|_| fleet.start(None)).collect();
    workers.iter().for_each(|worker| _ = worker.next_id());
    workers.truncate(4);
    workers.extend((0..2).map(|_| fleet.start(None)));
    fault(&workers[..4]);
    workers.extend((0..2).map(|_| fleet.start(None)));
    // By then every window from before the fault has ended.
    sleep(SECOND + SECOND / 10);
    workers.iter().for_each(|worker| _ = worker.next_id());
    fleet.assert_unique();
}

#[test]
#[ignore = "needs PostgreSQL"]
fn postgres_crashes_and_restarts_under_load() {
    worker::serve();
    let mut server = Postgres::start(None);
    under_load(&server.url(), |workers| {
        server.crash();
        wait_until("the windows ran out", || workers.iter().all(worker::Worker::is_refused));
        server.restart();
    });
}

#[test]
#[ignore = "needs etcd"]
fn etcds_leader_is_killed_under_load() {
    worker::serve();
    let mut cluster = Etcd::start(3, None);
    under_load(&format!("etcd://{}", cluster.endpoints()), |_| cluster.kill_leader());
}

/// `set_up` crashes the server, or starts it again.
fn bears_everything(location: &str, mut set_up: impl FnMut(bool)) {
    bears_a_crowd_and_a_pause(location);
    bears_clocks_that_differ(location);
    under_load(location, |workers| {
        set_up(false);
        wait_until("the windows ran out", || workers.iter().all(worker::Worker::is_refused));
        set_up(true);
    });
}

#[test]
#[ignore = "needs kube-apiserver and libfaketime"]
fn kubernetes_bears_a_crowd_a_pause_skew_and_a_crash() {
    worker::serve();
    away_from_clusters(|| {
        let mut server = Kubernetes::start();
        bears_everything(
            &server.url(),
            |is_up| if is_up { server.restart() } else { server.crash() },
        );
    });
}

#[test]
#[ignore = "needs MariaDB and libfaketime"]
fn mysql_bears_a_crowd_a_pause_skew_and_a_crash() {
    worker::serve();
    let mut server = MariaDb::start();
    bears_everything(&server.url(), |is_up| if is_up { server.restart() } else { server.crash() });
}

#[test]
#[ignore = "needs Redis and libfaketime"]
fn redis_bears_a_crowd_a_pause_skew_and_a_crash() {
    worker::serve();
    let mut server = Redis::start();
    bears_everything(&server.url(), |is_up| if is_up { server.restart() } else { server.crash() });
}
