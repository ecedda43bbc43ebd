//! The `RIMEID_*` variables, and the warnings of a store that was likely not meant.

use crate::{User, run};

#[test]
fn a_bad_variable_fails_only_what_needs_it_and_a_flag_overrides_it() {
    let user = User::new();
    for (variable, flag) in [
        ("RIMEID_STORE", "--store ."),
        ("RIMEID_NAMESPACE", "--namespace n"),
        ("RIMEID_NODE", "--node 1"),
        ("RIMEID_WITHIN", "--within 1.."),
        ("RIMEID_WINDOW", "--window PT1.5S"),
        ("RIMEID_MAX_SKEW", "--max-skew 00:00:02"),
        ("RIMEID_QUARANTINE", "--quarantine=false"),
        ("RIMEID_CLOCK", "--clock coarse"),
    ] {
        let empty = [(variable, "")];
        user.run_with(&empty, "gen").ends(2, &format!("{variable}: it is empty"));
        user.run_with(&empty, &format!("gen {flag}")).ends(0, "");
        user.run_with(&empty, "decode 1").ends(0, "");
        user.run_with(&empty, "gen --kind uuid7").ends(0, "");
    }
}

#[test]
fn the_epoch_and_the_tick_have_variables() {
    let variables = [("RIMEID_EPOCH", "2020-01-01"), ("RIMEID_TICK", "10ms")];
    let layout = |words: &str| {
        let output = User::new().run_with(&variables, &format!("layout --json {words}"));
        let layout = output.objects().remove(0);
        (layout["epoch_ms"].as_u64().unwrap(), layout["tick_ns"].as_u64().unwrap())
    };
    assert_eq!(layout(""), (1_577_836_800_000, 10_000_000));
    assert_eq!(layout("--nodes 1 --rate 1 --years 1"), (1_577_836_800_000, 10_000_000));
    assert_eq!(layout("--epoch 2020-01-01T01:00+01 --tick 1500ns"), (1_577_836_800_000, 1500));
    User::new().run_with(&variables, "layout --layout discord").ends(0, "RIMEID_EPOCH is set");
}

#[test]
fn help_shows_every_variable() {
    let help = run("gen --help").out;
    for variable in rimeid::Config::variables() {
        assert!(help.contains(&format!("[env: {variable}]")), "{variable}");
    }
}

#[test]
fn sql_never_takes_a_services_node_id() {
    let variables = [("RIMEID_NODE", "5"), ("RIMEID_WITHIN", "31..32")];
    User::new()
        .run_with(&variables, "sql --database 7/5")
        .ends(0, "")
        .shows("with the node id 31 ");
}

#[test]
fn a_store_that_was_likely_not_meant_is_warned_of() {
    run("sql --database 7/5").ends(0, "warning: no store was named");
    run("sql --database 7/5 --store .").ends(0, "").lacks("warning");
    let user = User::new();
    user.run("gen --store prod-db").ends(0, "warning: prod-db does not exist");
    user.run("gen --store prod-db").ends(0, "").lacks("warning");
    user.run("gen --store ./ids").ends(0, "note: ./ids does not exist").lacks("warning");
}
