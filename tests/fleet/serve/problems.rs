//! A store that fails or forgets.

use std::process::Command;
use std::{fs, thread};

use rimeid::store::Directory;
use rimeid::{Generator, Lease};
use rimeid_servers::wait_until;

use super::{RIMEID, Server, output_of};

/// With a file in its place, the store can neither be read nor start afresh.
fn break_store(server: &Server) {
    let [store, away] = ["ids", "away"].map(|name| server.folder.path().join(name));
    wait_until("the store was gone", || {
        let _ = (fs::rename(&store, &away), fs::remove_dir_all(&store));
        fs::write(&store, "").is_ok()
    });
}

#[test]
fn an_expired_lease_gets_503_until_the_store_is_back() {
    let server = Server::start(&["--window=200ms", "--grace=0s"]);
    let store = server.folder.path().join("ids");
    break_store(&server);
    wait_until("the lease ran out", || server.ask("POST /ids").1.contains("lease_expired"));
    assert_eq!([server.ask("POST /ids").0, server.ask("GET /ready").0], [503; 2]);
    // The cause names the store.
    assert!(server.ask("POST /ids").1.contains(store.to_str().unwrap()));
    wait_until("it was logged", || server.has_said("has run out"));
    assert_eq!(server.ask("GET /live").0, 200);
    fs::remove_file(&store).unwrap();
    wait_until("IDs resumed", || server.ask("POST /ids").0 == 200);
    wait_until("it said so", || server.has_said("the problem is over"));
}

#[test]
fn a_harmless_loss_does_not_hide_that_ids_may_have_repeated() {
    let server = Server::start(&["--window=4s", "--namespace=n", "--within=0..1"]);
    let [ours, theirs] = ["ids", "theirs"].map(|name| server.folder.path().join(name));
    let mut print = Command::new(RIMEID);
    let fingerprint = output_of(print.args(["fingerprint", "--namespace=n", "--store"]).arg(&ours));
    assert!(server.has_said(fingerprint.trim()));
    assert_eq!(server.ask("GET /ready").1, "{\"ready\":true}\n");

    wait_until("the loss was logged", || {
        let _ = fs::remove_file(ours.join("n/node-0"));
        server.has_said("warning: the store lost")
    });
    let (status, body) = server.ask("GET /ready");
    assert!(status == 200 && body.contains("store_forgot") && !body.contains("repeated"), "{body}");

    let lease = Lease::new(Directory::new(&theirs)).namespace("n".parse().unwrap());
    let _other = Generator::builder().node(0).lease(lease).build().unwrap();
    wait_until("the alarm was logged", || {
        fs::copy(theirs.join("n/node-0"), theirs.join("copy")).unwrap();
        fs::rename(theirs.join("copy"), ours.join("n/node-0")).unwrap();
        server.has_said("IDs may have repeated")
    });
    wait_until("it was ready again", || server.ask("GET /ready").0 == 200);
    assert!(server.ask("GET /ready").1.contains("IDs may have repeated"));
    assert_eq!(server.process.end(libc::SIGTERM).code(), Some(1));
}

#[test]
fn a_lost_ticket_counter_is_logged_and_fails_the_run() {
    let server = Server::start(&[]);
    server.ids("?kind=ticket");
    fs::remove_dir_all(server.folder.path().join("ids/tickets")).unwrap();
    let Server { process, folder, .. } = server;
    assert_eq!(process.end(libc::SIGTERM).code(), Some(1));
    let log = fs::read_to_string(folder.path().join("log")).unwrap();
    assert!(log.contains("error: tickets: the store lost"), "{log}");
}

#[test]
fn sigterm_with_the_store_down_is_a_clean_end() {
    let server = Server::start(&[]);
    break_store(&server);
    assert!(server.process.end(libc::SIGTERM).success());
    let log = fs::read_to_string(server.folder.path().join("log")).unwrap();
    assert!(log.contains("warning: the lease was not given back"), "{log}");
    for line in log.lines() {
        assert!(line.split_once(' ').unwrap().0.parse::<jiff::Timestamp>().is_ok(), "{line}");
    }
}

#[test]
fn requests_for_the_first_ticket_share_one_wait_for_a_frozen_store() {
    let server = Server::start(&[]);
    let tickets = server.folder.path().join("ids/tickets");
    output_of(
        Command::new(RIMEID).args(["gen", "--kind=ticket", "--store"]).arg(tickets.join("..")),
    );
    let files = fs::read_dir(&tickets).unwrap().map(|entry| entry.unwrap().path());
    let locks = files.filter(|path| path.extension().is_some_and(|it| it == "lock"));
    let locks: Vec<_> = locks.map(|path| fs::File::open(path).unwrap()).collect();
    for lock in &locks {
        lock.lock().unwrap();
    }
    // One behind another, the last of them would outlast its client.
    thread::scope(|scope| {
        for _ in 0..40 {
            scope.spawn(|| assert_eq!(server.ask("POST /ids?kind=ticket").0, 503));
        }
    });
    drop(locks);
    assert_eq!(server.ids("?kind=ticket").len(), 1);
}
