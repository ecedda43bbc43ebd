//! `fingerprint`, and `--expect` wherever a store is used.

use std::fs;

use crate::User;
use crate::lease::doctor::row;

#[test]
fn it_is_made_once_and_shown_by_commands_that_make_none() {
    let user = User::new();
    user.run("nodes --store .").ends(0, "no fingerprint yet");
    let doctor = || row(&user.run("doctor --store . --json").ends(0, ""), "fingerprint");
    assert_eq!([doctor(), doctor()].map(|row| row["found"].clone()), ["there is none yet"; 2]);
    let line = user.run("fingerprint --store .").ends(0, "").out;
    let fingerprint = line.strip_suffix('\n').unwrap();
    user.run("gen --store .").ends(0, "");
    assert_eq!(user.run("fingerprint --store .").out, line);
    assert_ne!(user.run("fingerprint --store . --namespace n").out, line);
    assert_eq!(doctor()["found"], fingerprint);
    let nodes = user.run("nodes --store . --json").ends(0, fingerprint);
    assert_eq!(nodes.objects()[0]["fingerprint"], fingerprint);
}

#[test]
fn one_expected_fingerprint_serves_every_command_and_keeps_each_from_a_wrong_store() {
    let user = User::new();
    let fingerprint = user.run("fingerprint --store ./ours").out;
    user.run("gen --store ./theirs").ends(0, "");
    fs::create_dir(user.0.path().join("empty")).unwrap();
    for words in [
        "gen",
        "gen --kind ticket",
        "fingerprint",
        "nodes",
        "nodes reserve 7",
        "nodes free 7",
        "nodes reset-quarantine",
        "sql --database 7/5",
        "doctor",
    ] {
        let run =
            |place| user.run_with(&[("RIMEID_EXPECT", &fingerprint)], &format!("{words} {place}"));
        run("--store ./ours").ends(0, "");
        for place in ["--store ./theirs", "--store ./empty", "--store ./ours --namespace n"] {
            let output = run(place).ends(1, "");
            assert!((output.out + &output.err).contains("was expected"), "{words} {place}");
        }
    }
    assert_eq!(fs::read_dir(user.0.path().join("empty")).unwrap().count(), 0);
    let tickets = user.run("fingerprint --store ./ours --namespace tickets").out;
    user.run(&format!("gen --kind ticket --store ./ours --expect {tickets}")).ends(0, "");
    user.run_with(&[("RIMEID_EXPECT", "xyz")], "gen").ends(2, "RIMEID_EXPECT: invalid value");
}
