//! `sql --migration` and `sql --claim`, and what becomes of a node id when its database is copied.

use rimeid_servers::Postgres;

use super::{
    NEXT_NODE, assert_refused, assert_rising, follow, numbers, rimeid, sql_for, with_functions,
};

/// A tick that outlasts the making of a copy, so that the copy's calls need no lock.
const LONG_TICK: &str = "--layout=time:31,node:10,sequence:12,tick=1h";

#[test]
#[ignore = "needs PostgreSQL"]
fn a_migration_fails_until_the_command_in_its_message_has_run() {
    let server = Postgres::start(None);
    assert_refused(server.script(&rimeid(&server, &["sql", "--claim"])), "sql --migration` first");

    let migration = rimeid(&server, &["sql", "--migration", "--schema=ids", "--layout=discord"]);
    server.script(&migration).unwrap();
    let call = "SELECT ids.id_node(ids.next_id())";
    server.script(&follow(&server, &server.script(call).unwrap_err())).unwrap();
    assert_eq!(
        numbers(&server, &format!("{call}; {migration} {call}")),
        [numbers(&server, call)[0]; 2]
    );
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_script_fails_in_any_other_database_with_the_command_to_run_there() {
    let (server, elsewhere) = (Postgres::start(None), Postgres::start(None));
    let migration = rimeid(&server, &["sql", "--migration"]);
    for (name, option) in [("a", "--claim"), ("b", "--spread")] {
        let script = rimeid(&server, &["sql", option, "--node=7"]);
        // One has the same cluster, and the other the same name and OID.
        for (home, url) in [(&server, server.database(name, "")), (&elsewhere, elsewhere.url())] {
            let run = |script: &str| home.script_through(&url, script);
            run(&migration).unwrap();
            let error = run(&script).unwrap_err();
            assert!(error.contains("of another database") && error.contains(option), "{error}");
            assert_ne!(run(&(follow(&server, &error) + NEXT_NODE)).unwrap(), "7\n");
        }
        assert_eq!(numbers(&server, &format!("{migration}{script}{NEXT_NODE}")), [7]);
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_copy_fails_until_it_has_a_claim_of_its_own() {
    let (server, elsewhere) = (Postgres::start(None), Postgres::start(None));
    let migration = rimeid(&server, &["sql", "--migration"]);
    for (name, before, option) in [("a", &*migration, "--claim"), ("b", "", "--spread")] {
        let first = server.database(name, "");
        let claim = sql_for(&server, &first, &[option]);
        let node = server.script_through(&first, &format!("{before}{claim}{NEXT_NODE}")).unwrap();

        let (dump, empty) = (server.dump(&first, &[]), server.dump(&first, &["--schema-only"]));
        for (home, url, restore) in [
            (&elsewhere, elsewhere.database(name, ""), &*dump),
            (&server, server.database(&format!("{name}_restored"), ""), &dump),
            (&server, server.database(&format!("{name}_empty"), ""), &empty),
            (&server, server.database(&format!("{name}_copy"), &format!("TEMPLATE {name}")), ""),
        ] {
            let run = |script: &str| home.script_through(&url, script);
            run(restore).unwrap();
            assert_refused(run(NEXT_NODE), "is a copy");
            assert_refused(run(&claim), "of another database");
            let error = run(&format!("{migration}{NEXT_NODE}")).unwrap_err();
            assert_ne!(run(&(follow(&server, &error) + NEXT_NODE)).unwrap(), node);
        }
        server.psql(&format!("ALTER DATABASE {name} RENAME TO {name}_renamed"));
        assert_eq!(server.script_through(&format!("{first}_renamed"), NEXT_NODE), Ok(node));
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_neon_branch_is_a_copy() {
    let server = Postgres::start(None);
    let branch =
        |id| server.psql(&format!("ALTER DATABASE postgres SET neon.timeline_id = '{id}'"));
    branch("b93d7329d4488763");
    let script = rimeid(&server, &["sql"]);
    let node = numbers(&server, &format!("{script}{NEXT_NODE}"));
    branch("4b4541ad75370114");
    assert_refused(server.script(&script), "of another database");
    let migration = rimeid(&server, &["sql", "--migration"]);
    let error = server.script(&(migration + NEXT_NODE)).unwrap_err();
    assert_ne!(numbers(&server, &(follow(&server, &error) + NEXT_NODE)), node);
}

#[test]
#[ignore = "needs PostgreSQL and libfaketime"]
fn a_copy_fails_within_the_tick_that_was_open() {
    let mut server = Postgres::start(None);
    let first = server.database("first", "");
    let script = sql_for(&server, &first, &[LONG_TICK]);
    server.shift_clock(7200.0);
    server.script_through(&first, &(script + NEXT_NODE)).unwrap();
    let copy = server.database("copy", "TEMPLATE first");
    assert_refused(server.script_through(&copy, NEXT_NODE), "is a copy");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_new_node_id_is_not_used_in_the_tick_that_was_open() {
    let layout = "--layout=time:31,node:10,sequence:12,tick=1s";
    let server = with_functions(&[layout]);
    let call = "SELECT rimeid.next_id() >> 22";
    let before = numbers(&server, call)[0];
    let claim = rimeid(&server, &["sql", layout, "--claim"]);
    assert_rising(&[before, numbers(&server, &(claim + call))[0]]);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_failover_keeps_the_claim_and_pg_upgrade_needs_it_again() {
    let mut server = Postgres::start(None);
    server.script(&rimeid(&server, &["sql", "--node=1023"])).unwrap();
    let call = "SELECT rimeid.next_id()";
    let mut ids = numbers(&server, call);

    let mut replica = server.replica();
    server.crash();
    replica.value("SELECT pg_promote()");
    ids.extend(numbers(&replica, call));

    replica.upgrade();
    assert_refused(replica.script(call), "as after pg_upgrade, add --node 1023");
    ids.extend(numbers(&replica, &(rimeid(&replica, &["sql", "--claim", "--node=1023"]) + call)));
    assert_rising(&ids);
}
