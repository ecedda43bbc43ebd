//! Today's scripts over what each release installed.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;

use rimeid_servers::{Postgres, wait_until};

use super::{
    NEXT_NODE, TIGHT, WORD_1, WORD_1_TIGHT, WORD_2, WORD_2_CLAIM, assert_refused, assert_rising,
    numbers, rimeid, some_ids,
};

/// Runs each of `scripts` while four connections insert, and sees each connection's IDs rise.
pub(super) fn run_among_inserts(server: &Postgres, scripts: &[&str]) {
    server.psql("CREATE TABLE IF NOT EXISTS t (id bigint PRIMARY KEY DEFAULT rimeid.next_id())");
    let inserts = "INSERT INTO t SELECT FROM generate_series(1, 20) RETURNING id;".repeat(10);
    let is_done = AtomicBool::new(false);
    let write = || {
        let mut ids = numbers(server, "SELECT coalesce(max(id), 0) FROM t");
        while ids.len() == 1 || !is_done.load(Relaxed) {
            ids.extend(numbers(server, &inserts));
        }
        assert_rising(&ids);
    };
    thread::scope(|scope| {
        let writers = [(); 4].map(|()| scope.spawn(write));
        let outcome = scripts.iter().try_for_each(|script| {
            let rows = server.value("SELECT count(*) FROM t");
            let has_failed = || writers.iter().any(|writer| writer.is_finished());
            let has_grown = || server.value("SELECT count(*) FROM t") != rows;
            wait_until("rows were added", || has_grown() || has_failed());
            server.script(script).map(drop)
        });
        is_done.store(true, Relaxed);
        outcome.unwrap();
    });
}

#[test]
#[ignore = "needs PostgreSQL and libfaketime"]
fn the_script_goes_on_above_each_released_one_while_others_insert() {
    let default = "--layout=default";
    for (released, layout) in [(WORD_1, default), (WORD_1_TIGHT, TIGHT), (WORD_2, default)] {
        let mut server = Postgres::start(None);
        let new = rimeid(&server, &["sql", layout, "--node=1023"]);
        // The last ID is a minute ahead of the clock.
        server.shift_clock(60.0);
        server.script(&format!("{released}{NEXT_NODE}")).unwrap();
        let last = some_ids(&server, 1, "COMMIT")[0];
        server.shift_clock(0.0);
        run_among_inserts(&server, &[&new, &new]);
        assert_rising(&[last, numbers(&server, "SELECT min(id) FROM t")[0]]);
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_released_call_that_is_under_way_shares_the_word() {
    let server = Postgres::start(None);
    server.script(WORD_1_TIGHT).unwrap();
    server.psql("ALTER FUNCTION rimeid.next_id RENAME TO released");
    server.script(&rimeid(&server, &["sql", TIGHT])).unwrap();
    server.psql("CREATE TABLE t (id bigint PRIMARY KEY)");
    thread::scope(|scope| {
        for function in ["released", "next_id"].repeat(3) {
            let insert =
                format!("INSERT INTO t SELECT rimeid.{function}() FROM generate_series(1, 500)");
            let server = &server;
            scope.spawn(move || server.psql(&insert));
        }
    });
    assert_eq!(server.value("SELECT count(*) FROM t"), "3000");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn the_migration_keeps_only_a_node_id_that_was_claimed() {
    let server = Postgres::start(None);
    let migration = rimeid(&server, &["sql", "--migration"]);
    // Every database that ran one of these may have its node id.
    for (name, script) in [("a", WORD_1), ("b", WORD_2)] {
        let url = server.database(name, "");
        assert!(server.warnings(&url, &format!("{script}{migration}")).contains("sql --claim"));
        assert_refused(server.script_through(&url, NEXT_NODE), "has no node id");
    }

    server.script(WORD_1).unwrap();
    let claim = rimeid(&server, &["sql", "--claim", "--node=7"]);
    assert_refused(server.script(&claim), "sql --migration` first");
    server.psql("ALTER DATABASE postgres SET neon.timeline_id = 'b93d'");
    server.script(&format!("{WORD_2}{WORD_2_CLAIM}")).unwrap();
    run_among_inserts(&server, &[&migration]);
    assert_eq!(server.value(NEXT_NODE), "1023");
    server.psql("ALTER DATABASE postgres SET neon.timeline_id = '4b45'");
    assert_refused(server.script(NEXT_NODE), "is a copy");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn the_last_releases_functions_take_a_claim() {
    let server = Postgres::start(None);
    server.script(WORD_2).unwrap();
    let claim = rimeid(&server, &["sql", "--claim", "--node=7"]);
    run_among_inserts(&server, &[&claim, &rimeid(&server, &["sql", "--migration"])]);
    assert_eq!(server.value(NEXT_NODE), "7");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn the_owner_and_the_grants_stay_when_another_role_upgrades() {
    let server = Postgres::start(None);
    server.psql("CREATE ROLE owner; CREATE ROLE guest; GRANT CREATE ON DATABASE postgres TO owner");
    let close =
        "GRANT USAGE ON SCHEMA rimeid TO guest; REVOKE ALL ON FUNCTION rimeid.next_id FROM PUBLIC";
    server.script(&format!("SET ROLE owner; {WORD_1} {close}")).unwrap();
    let mut ids = some_ids(&server, 2, "COMMIT");
    server.script(&rimeid(&server, &["sql"])).unwrap();
    ids.extend(some_ids(&server, 2, "COMMIT"));
    server.script(&format!("SET ROLE owner; {}", rimeid(&server, &["sql", "--claim"]))).unwrap();
    ids.extend(some_ids(&server, 2, "COMMIT"));
    assert_rising(&ids);
    assert_refused(server.script(&format!("SET ROLE guest; {NEXT_NODE}")), "permission denied");
}
