//! `next_id()` when calls are cut short, sequences are altered, and callers are hostile.

use std::collections::HashSet;
use std::thread;

use rimeid_servers::{PgBouncer, Postgres, wait_until};

use super::{
    TIGHT, assert_refused, assert_rising, assert_unique_under_load, numbers, rimeid, some_ids,
    with_functions,
};

const TABLE: &str = "CREATE TABLE t (id bigint PRIMARY KEY DEFAULT rimeid.next_id())";

#[test]
#[ignore = "needs PostgreSQL"]
fn calls_that_are_cancelled_anywhere_make_no_other_repeat() {
    let server = with_functions(&[TIGHT]);
    // The IDs go out as notices, since a cancelled statement returns no rows.
    let endless = "DO $$ BEGIN LOOP RAISE NOTICE 'id %', rimeid.next_id(); END LOOP; END $$;\n";
    let script =
        format!("\\unset ON_ERROR_STOP\nSET statement_timeout = 3;\n{}", endless.repeat(250));
    let said = thread::scope(|scope| {
        let runs = [(); 4].map(|()| scope.spawn(|| server.warnings(&server.url(), &script)));
        runs.map(|run| run.join().unwrap()).concat()
    });
    assert!(said.matches("due to statement timeout").count() >= 1000);
    let lines = said.lines();
    let ids: Vec<_> = lines.filter_map(|line| Some(line.split_once("NOTICE:  id ")?.1)).collect();
    assert!(!ids.is_empty());
    assert_eq!(ids.iter().collect::<HashSet<_>>().len(), ids.len());
    assert_unique_under_load(&server, 20);
}

/// Runs `change` on each of the schema's sequences.
fn alter_sequences(server: &Postgres, change: &str) {
    let script = format!(
        "SELECT format('ALTER SEQUENCE rimeid.%I {change}', sequencename) \
         FROM pg_sequences WHERE schemaname = 'rimeid' \\gexec"
    );
    server.script(&script).unwrap();
}

#[test]
#[ignore = "needs PostgreSQL"]
fn sequences_with_a_cache_neither_repeat_nor_lose_the_order() {
    for (options, each) in [(&[TIGHT][..], 100), (&[], 2000)] {
        let server = with_functions(options);
        let mut ids = some_ids(&server, 10, "COMMIT");
        for cache in ["CACHE 100", "CACHE 1"] {
            alter_sequences(&server, cache);
            assert_unique_under_load(&server, each);
            ids.extend((0..3).flat_map(|_| some_ids(&server, 10, "COMMIT")));
        }
        assert_rising(&ids);
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_cache_may_come_and_go_while_others_insert() {
    let server = with_functions(&[TIGHT]);
    // Calls that queue behind an `ALTER` go on only when the server looks for deadlocks.
    server.set("deadlock_timeout", "10ms");
    server.psql(TABLE);
    let inserts = "INSERT INTO t SELECT FROM generate_series(1, 3);".repeat(300);
    thread::scope(|scope| {
        let runs = [(); 4].map(|()| scope.spawn(|| server.script(&inserts).unwrap()));
        while !runs.iter().all(|run| run.is_finished()) {
            alter_sequences(&server, "CACHE 100");
            alter_sequences(&server, "CACHE 1");
        }
    });
    assert_eq!(server.value("SELECT count(*) FROM t"), "3600");
}

#[test]
#[ignore = "needs PostgreSQL and libfaketime"]
fn a_crash_in_the_middle_of_inserts_repeats_no_row_though_the_clock_is_behind() {
    let mut server = with_functions(&[]);
    server.psql(TABLE);
    let endless = "DO $$ BEGIN LOOP INSERT INTO t SELECT FROM generate_series(1, 50); COMMIT; \
                   END LOOP; END $$";
    // At first the calls need no lock, and later all of them do.
    for behind in [-60.0, -120.0] {
        let before = server.value("SELECT count(*) + 2000 FROM t");
        let writers = [(); 3].map(|()| server.start_script(endless));
        let grown = format!("SELECT count(*) > {before} FROM t");
        wait_until("rows were added", || server.value(&grown) == "t");
        server.crash();
        drop(writers);
        server.shift_clock(behind);
        server.restart();
        assert_rising(&numbers(&server, "SELECT max(id) FROM t; SELECT rimeid.next_id()"));
    }
}

#[test]
#[ignore = "needs PostgreSQL and PgBouncer"]
fn a_pooler_carries_the_scripts_and_the_calls() {
    let server = Postgres::start(None);
    let pooler = PgBouncer::start_with(&server, "transaction", "default_pool_size = 3");
    let run = |script: &str| server.script_through(&pooler.url(), script);
    run(&rimeid(&server, &["sql", TIGHT, "--migration"])).unwrap();
    run(TABLE).unwrap();
    let inserts = "INSERT INTO t DEFAULT VALUES RETURNING id;".repeat(200);
    assert_refused(run(&inserts), "has no node id");
    // The pooler's sessions outlive a claim, and must not keep the node id that they knew.
    for node in ["1023", "1022"] {
        run(&rimeid(&server, &["sql", TIGHT, "--claim", "--node", node])).unwrap();
        thread::scope(|scope| {
            for _ in 0..6 {
                scope.spawn(|| {
                    let rows = run(&inserts).unwrap();
                    assert_rising(&rows.lines().map(|id| id.parse().unwrap()).collect::<Vec<_>>());
                });
            }
        });
        let count = format!("SELECT count(*) FROM t WHERE rimeid.id_node(id) = {node}");
        assert_eq!(server.value(&count), "1200");
    }
    assert_eq!(server.value("SELECT count(*) FROM pg_locks WHERE locktype = 'advisory'"), "0");
}

/// Shadows every function, operator and type of `pg_catalog` that can be, with ones that fail.
const TRAPS: &str = "
    DO $$ DECLARE it record; BEGIN
        FOR it IN SELECT proname, oidvectortypes(proargtypes) AS takes, prorettype::regtype AS gives
            FROM pg_proc WHERE pronamespace = 'pg_catalog'::regnamespace
        LOOP BEGIN
            EXECUTE format('CREATE FUNCTION trap.%I(%s) RETURNS %s LANGUAGE plpgsql AS %L',
                it.proname, it.takes, it.gives, 'BEGIN RAISE ''trapped''; END');
        EXCEPTION WHEN feature_not_supported OR invalid_function_definition THEN END; END LOOP;
        FOR it IN SELECT oprname, oprleft::regtype, oprright::regtype, proname
            FROM pg_operator JOIN pg_proc ON pg_proc.oid = oprcode WHERE oprkind = 'b'
        LOOP BEGIN
            EXECUTE format('CREATE OPERATOR trap.%s (LEFTARG = %s, RIGHTARG = %s, FUNCTION = trap.%I)',
                it.oprname, it.oprleft, it.oprright, it.proname);
        EXCEPTION WHEN undefined_function THEN END; END LOOP;
        FOR it IN SELECT typname FROM pg_type WHERE typnamespace = 'pg_catalog'::regnamespace
            AND typtype = 'b' AND typelem = 0
        LOOP
            EXECUTE format('CREATE TYPE pg_temp.%I AS ()', it.typname);
        END LOOP;
    END $$;
    CREATE TEMP SEQUENCE word; CREATE TEMP SEQUENCE next_id_gate; CREATE TEMP SEQUENCE next_id_counter;
    CREATE TEMP TABLE pg_database ();
    SET search_path = trap, pg_temp, pg_catalog;";

#[test]
#[ignore = "needs PostgreSQL"]
fn nothing_on_a_callers_search_path_runs_as_the_owner() {
    let server = with_functions(&["--spread"]);
    server.psql(
        "CREATE ROLE guest; CREATE SCHEMA trap AUTHORIZATION guest; \
         GRANT USAGE ON SCHEMA rimeid TO guest",
    );
    let calls = "SELECT rimeid.next_id() FROM pg_catalog.generate_series(1, 5000)";
    let ids = numbers(&server, &format!("SET ROLE guest; {TRAPS} {calls}"));
    assert_rising(&ids);

    let trapped = "SET search_path = trap, pg_catalog;";
    for bait in ["SELECT 1::bigint >> 1", "SELECT clock_timestamp()"] {
        assert_refused(server.script(&format!("{trapped} {bait}")), "trapped");
    }
    // Nor as whoever runs the script, who gets that path back.
    let script = rimeid(&server, &["sql", "--node=1023"]);
    let path = server.script(&format!("BEGIN; {trapped} {script} SHOW search_path"));
    assert_eq!(path.unwrap(), "trap, pg_catalog\n");

    for call in ["rimeid.next_id_locked(1::bigint << 40)", "nextval('rimeid.next_id_gate')"] {
        assert_refused(
            server.script(&format!("SET ROLE guest; SELECT {call}")),
            "permission denied",
        );
    }
}
