//! `gen` ends with status 1 whenever IDs may have repeated, however the run ends.

use std::fs;
use std::io::{BufRead, BufReader, Read};
use std::process::{Child, ChildStdout};

use rimeid::store::Directory;
use rimeid::{Generator, Lease};

use crate::User;

const ALARM: &str = "IDs may have repeated";

/// A `gen` that has printed its first ID, and is soon stuck on a full pipe.
fn start(user: &User, words: &str) -> (Child, BufReader<ChildStdout>) {
    let mut child = user.command(&format!("gen -n 100000 --store ./s {words}")).spawn().unwrap();
    let mut out = BufReader::new(child.stdout.take().unwrap());
    assert_ne!(out.read_line(&mut String::new()).unwrap(), 0);
    (child, out)
}

/// Has the store forget everything, and another run take node id 0 or the first ticket.
fn forget(user: &User, words: &str) {
    fs::rename(user.0.path().join("s"), user.0.path().join("lost")).unwrap();
    user.run(&format!("gen --store ./s {words}")).ends(0, "");
}

#[track_caller]
fn assert_fails(child: Child, words: &str) {
    let output = child.wait_with_output().unwrap();
    let said = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.code() == Some(1) && said.matches(words).count() == 1, "{said}");
}

#[test]
fn the_last_request_finds_it_at_the_end_behind_a_closed_pipe_and_on_ctrl_c() {
    for words in ["--window 1h --within 0..1", "--kind ticket"] {
        for end in ["read", "close", "interrupt"] {
            let user = User::new();
            let (child, mut out) = start(&user, words);
            forget(&user, words);
            match end {
                "read" => drop(out.read_to_end(&mut Vec::new())),
                "close" => drop(out),
                // SAFETY: the call takes no pointers.
                _ => assert_eq!(unsafe { libc::kill(child.id() as i32, libc::SIGINT) }, 0),
            }
            assert_fails(child, ALARM);
        }
    }
}

#[test]
fn a_lost_counter_is_found_even_if_it_has_been_counted_as_far_again() {
    let user = User::new();
    let (child, out) = start(&user, "--kind ticket");
    forget(&user, "--kind ticket -n 500000");
    drop(out);
    assert_fails(child, ALARM);
}

#[test]
fn a_renewal_finds_it_behind_a_full_pipe() {
    let user = User::new();
    user.run("gen --store ./other --namespace n --node 0").ends(0, "");
    let (mut child, _unread) = start(&user, "--window 2s --namespace n --node 0");
    let path = |path| user.0.path().join(path);
    // A renewal that is under way may write over the first copy.
    rimeid_servers::wait_until("it ended", || {
        fs::copy(path("other/n/node-0"), path("copy")).unwrap();
        fs::rename(path("copy"), path("s/n/node-0")).unwrap();
        child.try_wait().unwrap().is_some()
    });
    assert_fails(child, ALARM);
}

#[test]
fn an_overlap_that_turns_up_later_ends_the_run() {
    let user = User::new();
    let (child, _unread) = start(&user, "--window 1s --node 0 --layout time:41,node:3,sequence:9");
    let layout = "time:41,node:6,sequence:6".parse().unwrap();
    let lease = Lease::new(Directory::new(user.0.path().join("s")));
    let _service = Generator::builder().layout(layout).node(0).lease(lease).build().unwrap();
    assert_fails(child, "can give the same IDs");
}
