use std::collections::HashSet;
use std::io::{BufRead, BufReader};

use rimeid::store::Directory;
use rimeid::{Generator, Lease};

use crate::{User, finish, pipe, run};

#[test]
fn it_prints_rising_ids_and_says_how_far_they_are_unique() {
    let output = run("gen -n 10000").ends(0, "unique on this machine only");
    let ids: Vec<u64> = output.out.lines().map(|line| line.parse().unwrap()).collect();
    assert!(ids.len() == 10_000 && ids.is_sorted_by(|a, b| a < b));
    assert_eq!(run("gen -n 0 --node 1").ends(0, "").out, "");
}

#[test]
fn run_in_a_loop_it_repeats_nothing() {
    let user = User::new();
    for words in ["gen", "gen --node 3", "gen --layout twitter", "gen --kind ticket -n 1"] {
        let ids: HashSet<_> = (0..15).map(|_| user.run(words).ends(0, "").out).collect();
        assert_eq!(ids.len(), 15);
    }
}

#[test]
fn every_kind_decodes_as_itself_on_several_threads() {
    for kind in ["snowflake", "uuid7", "uuid4", "ulid"] {
        let ids = run(&format!("gen -n 9000 --threads 3 --kind {kind}")).ends(0, "").out;
        assert_eq!(ids.lines().collect::<HashSet<_>>().len(), 9000);
        assert_eq!(pipe(ids.lines().next().unwrap(), "decode --json").objects()[0]["kind"], kind);
    }
    assert_eq!(run("gen --kind ticket -n 3").out, "1\n2\n3\n");
}

#[test]
fn ids_of_a_given_time_rise_and_all_have_it() {
    for kind in ["uuid7", "ulid"] {
        let ids = run(&format!("gen -n 5000 --kind {kind} --at 2019-05-01T12:00:00.123Z")).out;
        let ids: Vec<_> = ids.lines().collect();
        assert!(ids.len() == 5000 && ids.is_sorted_by(|a, b| a < b));
        for object in run(&format!("decode --json {} {}", ids[0], ids[4999])).ends(0, "").objects()
        {
            assert_eq!([&object["kind"], &object["time"]], [kind, "2019-05-01T12:00:00.123Z"]);
        }
    }
    run("gen --kind ulid --at 1969-12-31").ends(2, "1970 to 10889");
    run("gen --kind ulid --at 1556712000").ends(2, "write 2019-05-01T12:00:00Z");
    run("gen --at now").ends(2, "--kind uuid7 and ulid");
}

#[test]
fn options_and_variables_reach_the_id() {
    let user = User::new();
    let variables = [
        ("RIMEID_LAYOUT", "sonyflake"),
        ("RIMEID_NODE", "300"),
        ("RIMEID_STORE", "here"),
        ("RIMEID_NAMESPACE", "n"),
    ];
    let id = finish(user.command("gen --encoding base62").envs(variables), b"").ends(0, "").out;
    assert_eq!(
        pipe(id, "decode --json --layout sonyflake --encoding base62").objects()[0]["node"],
        300
    );
    assert!(user.0.path().join("here/n/node-300").exists());
    user.run("gen --store here --namespace n").ends(1, "is for the layout");
}

#[test]
fn it_shares_a_namespace_with_a_service() {
    let user = User::new();
    let service =
        Generator::builder().node(0).lease(Lease::new(Directory::new(&user.0))).build().unwrap();
    let id = user.run("gen --store . --within 0..2").out;
    assert_eq!((service.node(), &pipe(id, "decode --json").objects()[0]["node"]), (0, &1.into()));
    user.run("gen --store . --node 0").ends(1, &format!(":{} for another", std::process::id()));
    let nodes = user.run("nodes --store . --json").objects();
    assert_eq!([&nodes[0]["state"], &nodes[1]["state"]], ["held", "released"]);
}

#[cfg(target_os = "linux")]
#[test]
fn runs_with_one_node_id_need_no_store_and_repeat_nothing() {
    let user = User::new();
    let run =
        || user.run("gen -n 2000 --node 1 --layout time:41,node:2,sequence:2").ends(0, "").out;
    let all =
        std::thread::scope(|scope| [(); 3].map(|()| scope.spawn(run)).map(|it| it.join().unwrap()));
    assert_eq!(std::collections::HashSet::<_>::from_iter(all.concat().lines()).len(), 6000);
    assert_eq!(std::fs::read_dir(user.0.path()).unwrap().count(), 0);
}

#[test]
fn bad_settings_are_named() {
    run("gen --node 1024").ends(2, "node id 1024 does not fit");
    run("gen --epoch 1401277473").ends(2, "1401277473000");
    run("layout --epoch 2024").ends(0, "which makes it 1970");
    run("nodes --store typo").ends(0, "typo does not exist");
    run("gen --epoch 2090-01-01").ends(1, "in the future");
    run("gen --layout time:28,worker:22,sequence:13 --tick 1s --epoch 1463673600000")
        .ends(1, "ran out");
    run("gen --kind ulid --encoding hex").ends(2, "64-bit IDs");
    for words in [
        "gen --store mongodb://u:hunter2@h",
        "gen postgres://u:hunter2@h",
        "gen -n etcd://u:hunter2@h",
    ] {
        assert!(!run(words).ends(2, "error").err.contains("hunter2"));
    }
}

#[cfg(unix)]
#[test]
fn a_closed_pipe_and_ctrl_c_both_release_the_lease() {
    for (interrupt, code) in [(false, 0), (true, 130)] {
        let user = User::new();
        let mut child = user.command("gen -n 1000000000000 --node 1 --window 10s").spawn().unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
        lines.next().unwrap().unwrap();
        if interrupt {
            // SAFETY: the call takes no pointers.
            unsafe { libc::kill(child.id() as i32, libc::SIGINT) };
            assert!(lines.by_ref().all(|line| line.unwrap().len() >= 18));
        }
        drop(lines);
        let output = child.wait_with_output().unwrap();
        assert_eq!((output.status.code(), &*output.stderr), (Some(code), &b""[..]));
        user.run("nodes").shows("released");
    }
}

#[cfg(unix)]
#[test]
fn a_signal_ends_it_unless_it_was_started_with_that_one_ignored() {
    for signal in [libc::SIGHUP, libc::SIGINT, libc::SIGTERM] {
        for (action, code) in [(libc::SIG_IGN, 0), (libc::SIG_DFL, 130)] {
            let user = User::new();
            let mut command = user.command("gen -n 100000");
            crate::set_signal(&mut command, signal, action);
            let mut child = command.spawn().unwrap();
            let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
            lines.next().unwrap().unwrap();
            // SAFETY: the call takes no pointers.
            unsafe { libc::kill(child.id() as i32, signal) };
            // Until its output is read, only the signal can end it.
            if action == libc::SIG_IGN {
                assert_eq!(lines.by_ref().count(), 99_999);
            }
            assert_eq!(child.wait().unwrap().code(), Some(code));
        }
    }
}

#[test]
fn spread_scatters_the_ids_of_separate_runs() {
    let user = User::new();
    let bucket = |_| user.run("gen --spread").ends(0, "").out.trim().parse::<u64>().unwrap() % 64;
    assert!((0..20).map(bucket).collect::<HashSet<_>>().len() > 5);
    run("gen --spread --kind ulid").ends(2, "--spread is for Snowflake IDs");
}
