//! A fleet with default settings, on real servers that go down and lose their writes.
//!
//! `RIMEID_TEST_OUTAGE=120` makes the outage so many seconds long.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::thread::{self, sleep};
use std::{env, fs};

use rimeid::Lease;
use rimeid_servers::{Etcd, Postgres, Redis, wait_until};

use crate::SECOND;
use crate::worker::{self, Fleet};

fn copy(from: &Path, to: &Path) {
    let _ = fs::remove_dir_all(to);
    assert!(Command::new("cp").arg("-a").args([from, to]).status().unwrap().success());
}

/// `set_up` crashes the server, or starts it again on what is in `data`.
fn outlasts(location: &str, data: PathBuf, mut set_up: impl FnMut(bool)) {
    let outage = env::var("RIMEID_TEST_OUTAGE").map_or(15, |seconds| seconds.parse().unwrap());
    let (mut fleet, copies) =
        (Fleet::on(location, Lease::DEFAULT_WINDOW), tempfile::tempdir().unwrap());
    fleet.order.is_usual = true;
    let [empty, backup, replica] = ["empty", "backup", "replica"].map(|it| copies.path().join(it));
    let mut while_down = |work: &mut dyn FnMut()| (set_up(false), work(), set_up(true)).1;
    while_down(&mut || copy(&data, &empty));
    let first = fleet.start(None);
    first.next_id();
    while_down(&mut || copy(&data, &backup));
    let holders = [first, fleet.start(None), fleet.start(None)];
    sleep(22 * SECOND);
    while_down(&mut || copy(&data, &replica));
    sleep(4 * SECOND);

    // A failover that loses the last renewals, and a process that starts just then.
    while_down(&mut || copy(&replica, &data));
    fleet.start(None).next_id();
    // A wipe and an old backup. Each time another machine takes a holder's node id before it notices.
    for (left, holder) in [(&empty, &holders[1]), (&backup, &holders[2])] {
        wait_until("it was settled", || holder.next_id().sequence < 2048);
        let node = holder.next_id().node;
        while_down(&mut || (holder.process.signal(libc::SIGSTOP), copy(left, &data)).1);
        let taker = fleet.start(Some(node));
        taker.next_id();
        holder.process.signal(libc::SIGCONT);
        wait_until("it moved", || {
            holder.has_said("may have repeated") && holder.next_id().node != node
        });
    }

    // An outage, in which a process starts on the first holder's machine and one on a new machine.
    sleep(3 * SECOND);
    let mut borrower = None;
    while_down(&mut || {
        let stranger = fleet.start(None);
        fleet.machine = Some(1);
        assert_eq!(borrower.insert(fleet.start(None)).next_id().node, holders[0].next_id().node);
        sleep(outage * SECOND);
        assert_eq!(stranger.next_id_within(SECOND), None);
    });
    let borrower = borrower.unwrap();
    wait_until("it had its own", || borrower.next_id().node != holders[0].next_id().node);
    assert_eq!(holders.iter().chain([&borrower]).map(|it| it.refusals()).sum::<usize>(), 0);
    fleet.assert_unique();
}

#[test]
#[ignore = "needs PostgreSQL, Redis and etcd"]
fn a_failover_a_wipe_an_old_backup_and_an_outage_neither_repeat_nor_stop_an_id() {
    worker::serve();
    let runs: [fn(); 3] = [
        || {
            let mut server = Postgres::start(None);
            outlasts(&server.url(), server.data(), |up| {
                if up { server.restart() } else { server.crash() }
            });
        },
        || {
            let mut server = Redis::start();
            outlasts(&server.url(), server.data(), |up| {
                if up { server.restart() } else { server.crash() }
            });
        },
        || {
            let mut server = Etcd::start(1, None);
            let url = format!("etcd://{}", server.endpoints());
            outlasts(&url, server.data(), |up| if up { server.restart() } else { server.crash() });
        },
    ];
    // Workers find their test by the thread's name.
    let named = || thread::Builder::new().name(thread::current().name().unwrap().into());
    thread::scope(|scope| {
        runs.into_iter().for_each(|run| _ = named().spawn_scoped(scope, run).unwrap())
    });
}
