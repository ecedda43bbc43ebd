//! Settings, sockets and signals.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::os::unix::net::UnixStream;
use std::process::Command;
use std::{fs, thread};

use rimeid::store::Directory;
use rimeid::{Layout, Lease};
use rimeid_servers::{Process, wait_until};
use tempfile::TempDir;

use super::{RIMEID, Server, ids_in, next_reply, until_closed};

fn command(folder: &TempDir, address: &str) -> Command {
    let mut command = Command::new(RIMEID);
    command.args(["serve", "--store=./ids", "--listen", address]).current_dir(folder);
    command
}

#[test]
fn a_bad_setting_is_a_mistake_in_the_arguments() {
    let folder = TempDir::new().unwrap();
    for (address, variable, words) in [
        ("127.0.0.1", None, "HOST:PORT"),
        ("unix:", None, "unix:PATH"),
        ("127.0.0.1:0", Some(("RIMEID_IDLE_TIMEOUT", "0s")), "longer than 0"),
        ("127.0.0.1:0", Some(("RIMEID_KEY", "hunter2")), "32 hex digits"),
    ] {
        let output = command(&folder, address).envs(variable).output().unwrap();
        let said = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.code() == Some(2) && said.contains(words), "{said}");
        assert!(!said.contains("hunter2"));
    }
}

#[test]
fn a_server_for_other_machines_picks_no_node_id_from_the_default_folder() {
    let mut command = Command::new(RIMEID);
    command.args(["serve", "--listen", "0.0.0.0:0"]).env_remove("RIMEID_STORE");
    let output = command.output().unwrap();
    let said = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.code() == Some(2) && said.contains("--store or RIMEID_STORE"), "{said}");
}

#[test]
fn a_unix_socket_replaces_only_a_dead_one_and_is_removed_at_the_end() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("socket");
    let start = || {
        let process = Process::start_quietly(&mut command(&folder, "unix:socket"));
        wait_until("it listened", || UnixStream::connect(&path).is_ok());
        let mut socket = UnixStream::connect(&path).unwrap();
        socket.write_all(b"POST /ids HTTP/1.1\r\nhost: ids\r\n\r\n").unwrap();
        assert!(next_reply(&mut socket).unwrap().starts_with("HTTP/1.1 200"));
        process
    };
    let is_refused = || command(&folder, "./socket").output().unwrap().status.code() == Some(1);
    start().end(libc::SIGKILL);
    let server = start();
    assert!(is_refused());
    assert!(server.end(libc::SIGTERM).success() && !path.exists());
    fs::write(&path, "notes").unwrap();
    assert!(is_refused() && fs::read_to_string(&path).unwrap() == "notes");
}

#[test]
fn it_is_live_through_a_quarantine_and_can_be_stopped_in_it() {
    let server = Server::launch("", &["--quarantine", "--window=10m"]);
    assert_eq!(server.ask("GET /live").0, 200);
    assert!(!server.has_said("is listening"));
    assert!(server.process.end(libc::SIGTERM).success());
}

#[test]
fn an_ignored_signal_stays_ignored() {
    let server =
        Server::start_after("trap '' HUP INT", &["--layout", "time:41,node:10,sequence:2"]);
    server.process.signal(libc::SIGHUP);
    server.process.signal(libc::SIGINT);
    // Each takes a quarter of a second, by when it would have stopped accepting.
    assert_eq!([server.ids("?count=1000").len(), server.ids("?count=1000").len()], [1000; 2]);
    assert!(server.process.end(libc::SIGTERM).success());
}

#[test]
fn sigterm_lets_a_request_finish_and_releases_the_lease() {
    // At four IDs a tick, this request takes half a second.
    let layout = "time:41,node:10,sequence:2";
    let server = Server::start(&["--layout", layout]);
    let mut slow = server
        .send("POST /ids?count=2000 HTTP/1.1\r\nhost: ids\r\nexpect: 100-continue\r\ncontent-length: 2\r\n\r\n");
    slow.read_exact(&mut [0; "HTTP/1.1 100 Continue\r\n\r\n".len()]).unwrap();
    let idle = server.send("");
    let Server { process, address, folder } = server;
    let ending = thread::spawn(|| process.end(libc::SIGTERM));
    wait_until("it stopped accepting", || TcpStream::connect(&address).is_err());
    slow.write_all(b"{}").unwrap();
    assert_eq!(ids_in(until_closed(slow).split_once("\r\n\r\n").unwrap().1).len(), 2000);
    assert!(ending.join().unwrap().success());
    assert_eq!(until_closed(idle), "");
    assert!(!fs::read_to_string(folder.path().join("log")).unwrap().contains("cut off"));
    let lease = Lease::new(Directory::new(folder.path().join("ids")));
    assert!(lease.holders(&layout.parse::<Layout>().unwrap()).unwrap()[0].released);
}
