//! `nodes`, and the options of `gen` that choose a node id.

use std::fs;

use rimeid::store::Directory;
use rimeid::{Generator, Lease};

use crate::{User, pipe, run};

fn node_of(id: String) -> u64 {
    pipe(id, "decode --json").objects()[0]["node"].as_u64().unwrap()
}

#[test]
fn gen_leases_within_a_range() {
    for (range, nodes) in
        [("64..96", 64..96), ("1000..", 1000..1024), ("..4", 0..4), ("7..=7", 7..8), ("9", 9..10)]
    {
        assert!(nodes.contains(&node_of(run(&format!("gen --within {range}")).ends(0, "").out)));
    }
    run("gen --within 3-7").ends(2, "give A..B");
    run("gen --within 3..3").ends(2, "leaves out B");
    run("gen --within 0..1025").ends(2, "node ids 0 to 1023");
    run("gen --within 0..4 --node 4").ends(2, "lies outside --within");
    run("gen --kind ticket --quarantine").ends(2, "this kind has no lease");
    run("gen --window 10").ends(2, "such as 500ms");
    run("gen --window 99ms").ends(2, "from 100 ms to 24 h");
}

#[test]
fn gen_sits_out_a_quarantine() {
    let before = std::time::UNIX_EPOCH.elapsed().unwrap().as_millis() as u64;
    let id = run("gen --quarantine --window 400ms --max-skew 100ms").ends(0, "quarantine").out;
    assert!(pipe(id, "decode --json").objects()[0]["unix_ms"].as_u64().unwrap() >= before + 600);
}

#[test]
fn node_ids_are_set_aside_and_freed() {
    let user = User::new();
    user.run("nodes reserve 0..3 --store .").ends(0, "");
    user.run("nodes --store . reserve 2..4").ends(0, "");
    assert_eq!(node_of(user.run("gen --store . --within ..5").out), 4);
    user.run("gen --store . --node 1").ends(1, "is set aside");
    let listed = user.run("nodes --store . --json").objects();
    assert!(listed[3]["state"] == "reserved" && listed[3]["until"].is_null());

    user.run("nodes free 1 --store .").ends(0, "be sure that no generator without a lease");
    assert_eq!(node_of(user.run("gen --store . --node 1").out), 1);
    user.run("nodes free 1024 --store .").ends(2, "does not fit");
}

#[test]
fn a_live_holder_is_neither_freed_nor_reserved() {
    let user = User::new();
    let service = Generator::builder().node(5).lease(Lease::new(Directory::new(&user.0))).build();
    let holder = format!(":{} for another", std::process::id());
    user.run("nodes free 5 --store .").ends(1, &holder);
    user.run("nodes reserve 4..8 --store .").ends(1, &holder);
    assert_eq!(user.run("nodes --store . --json").objects().len(), 1);
    assert_eq!(service.unwrap().health().problem, None);
}

#[test]
fn a_damaged_record_is_reported_and_passed_over() {
    let user = User::new();
    let run = |words: &str| user.run(&format!("{words} --store . --namespace n"));
    run("gen --node 2").ends(0, "");
    fs::write(user.0.path().join("n/node-0"), "junk").unwrap();
    fs::create_dir(user.0.path().join("n/node-1")).unwrap();
    assert!(node_of(run("gen").ends(0, "record n/node-0 is damaged").out) > 1);
    run("nodes").ends(1, "n/node-1 is damaged").shows("released");
    run("doctor").ends(1, "").shows("n/node-0 is damaged");
}

#[test]
fn another_split_of_the_same_bits_is_avoided_or_refused() {
    let user = User::new();
    let layout = "time:41,node:6,sequence:6".parse().unwrap();
    let lease = Lease::new(Directory::new(&user.0));
    let _old = Generator::builder().layout(layout).node(0).lease(lease).build().unwrap();
    let run =
        |words: &str| user.run(&format!("{words} --store . --layout time:41,node:3,sequence:9"));
    let warning = "can give the same IDs as node id 0 of the layout time:41,node:6,sequence:6";
    assert_eq!(run("gen --node 0").ends(1, warning).out, "");
    assert_eq!(run("gen").ends(0, "").err, "");
    run("doctor --node 0").ends(1, "").shows(warning);
}

#[test]
fn a_migration_is_always_the_same_and_needs_no_store() {
    let user = User::new();
    let migration = user.run("sql --migration").ends(0, "");
    assert_eq!(migration.err, "");
    assert_eq!(user.run("sql --migration").out, migration.out);
    assert_eq!(fs::read_dir(user.0.path()).unwrap().count(), 0);

    // These would stand for parameters, to SQLAlchemy's `exec_driver_sql` and to its `text`.
    let is_word = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_';
    let is_named = |it: &[u8]| it[1] == b':' && it[0] != b':' && !is_word(it[0]) && is_word(it[2]);
    for options in
        ["--database 7/5", "--spread --database 7/5", "--migration", "--claim --database 7/5"]
    {
        let script = user.run(&format!("sql {options}")).ends(0, "").out;
        assert!(!script.contains('%') && !script.as_bytes().windows(3).any(is_named), "{script}");
    }
    for bad in ["--migration --node 1", "--migration --claim", "--claim --spread"] {
        user.run(&format!("sql {bad}")).ends(2, "cannot be used with");
    }
    user.run("sql --spread --layout sonyflake").ends(2, "cannot be spread");
}

#[test]
fn sql_sets_a_node_id_aside_for_each_script() {
    let user = User::new();
    for bad in
        ["--layout node:10,time:41,sequence:12", "--tick 1500ns", "--layout time:20,sequence:1"]
    {
        assert_eq!(user.run(&format!("sql {bad}")).ends(2, "").out, "");
    }
    user.run(&format!("sql --schema {}", "n".repeat(64))).ends(2, "1 to 63 bytes");
    for (options, node) in [
        ("--within 1023..", 1023),
        ("--within 1022..", 1022),
        ("--node 1023", 1023),
        ("--within 4..5", 4),
    ] {
        user.run(&format!("sql --database 7/5 {options}"))
            .ends(0, "")
            .shows(&format!("with the node id {node} "));
    }
    user.run("sql --database 7/5 --within 4..5").ends(1, "no free node id");
    user.run("sql").ends(2, "a node id is for one database");
    for bad in ["orders", "7", "7/5/", "7/5/a'b", "mysql://app:hunter2@127.0.0.1/orders"] {
        user.run(&format!("sql --database {bad}")).ends(2, "--database takes").lacks("hunter2");
    }
    let states = user.run("nodes --json").objects();
    assert!(states.len() == 3 && states.iter().all(|node| node["state"] == "reserved"));
}

#[test]
fn a_lease_that_ran_out_is_shown_as_expired() {
    let (user, clock) = (User::new(), rimeid::ManualClock::from_unix_ms(1_760_000_000_000));
    let service = Generator::builder().clock(&clock).lease(Lease::new(Directory::new(&user.0)));
    let _service = service.build().unwrap();
    let listed = &user.run("nodes --store . --json").objects()[0];
    assert_eq!(
        [&listed["since_ms"], &listed["until_ms"]],
        [1_760_000_000_000_u64, 1_760_000_010_002]
    );
    assert_eq!(listed["state"], "expired");
}

#[test]
fn a_kind_without_a_lease_refuses_each_of_a_leases_options() {
    for option in ["--within 0..2", "--window 1s", "--grace 1s", "--max-skew 1s", "--quarantine"] {
        run(&format!("gen --kind ulid {option}")).ends(2, "this kind has no lease");
    }
}

#[test]
fn a_problem_that_lasts_is_told_once() {
    let user = User::new();
    let space =
        user.0.path().join(rimeid::store::Name::for_layout(&rimeid::Layout::DEFAULT).as_str());
    fs::create_dir(&space).unwrap();
    fs::write(space.join("node-9"), "rubbish").unwrap();
    assert_eq!(user.run("gen --store .").ends(0, "").err.matches("node-9").count(), 1);
}

#[test]
fn a_range_is_set_aside_with_a_label_and_a_date_and_freed_at_once() {
    let user = User::new();
    let mut reserve = user.command("nodes reserve 0..3 --label");
    crate::finish(reserve.arg("orders database"), b"").ends(0, "");
    user.run("sql --within 1023 --database 7/5 --schema b\u{fc}ro").ends(0, "");
    user.run("sql --within 1022 --database 7/5 --label billing").ends(0, "");
    let listed = user.run("nodes --json").objects();
    assert_eq!([&listed[3]["label"], &listed[4]["label"]], ["billing", "rimeid sql, schema b?ro"]);
    let since = listed[0]["since"].as_str().unwrap();
    user.run("nodes").shows(&format!("{since}  until freed")).shows("by \"orders database\"\n");
    user.run("nodes reserve 9 --label a#b").ends(2, "label");

    user.run("nodes free 0..2000").ends(2, "error: give some of the node ids 0 to 1023");
    user.run("nodes free 1..1023").ends(0, "");
    let mut listed = user.run("nodes --json").objects();
    listed.retain(|node| node["state"] == "reserved");
    assert!(matches!(&listed[..], [low, high] if low["node"] == 0 && high["node"] == 1023));
}

#[test]
fn a_namespaces_quarantine_fails_settings_without_one_until_it_is_reset() {
    let user = User::new();
    user.run("gen --quarantine --window 400ms --max-skew 100ms").ends(0, "");
    user.run("doctor").ends(1, "").shows("FAIL  quarantine");
    user.run_with(&[("RIMEID_QUARANTINE", "on")], "doctor").ends(0, "").shows("ok    quarantine");
    user.run("nodes reset-quarantine --quarantine --window 200ms --max-skew 0s").ends(0, "is 20");
    user.run("nodes reset-quarantine").ends(0, "has no quarantine");
    user.run("doctor").ends(0, "");
}
