//! What a script finds in the database that it runs in.

use std::thread;

use rimeid_servers::{Postgres, wait_until};

use super::{NEXT_NODE, WORD_1, assert_refused, assert_rising, numbers, rimeid, sql_for};

#[test]
#[ignore = "needs PostgreSQL"]
fn a_second_schema_is_refused_the_node_id_of_the_first() {
    let server = Postgres::start(None);
    for name in ["word_1", "today"] {
        let url = server.database(name, "");
        let sql = |options: &[&str]| sql_for(&server, &url, options);
        let run = |script: &str| server.script_through(&url, script);
        run(&if name == "today" { sql(&["--node=1023"]) } else { WORD_1.into() }).unwrap();
        run(&rimeid(&server, &["sql", "--schema=tenant", "--migration"])).unwrap();
        for options in [&["--schema=other"][..], &["--schema=tenant", "--claim"]] {
            let second = sql(&[options, &["--node=1023"]].concat());
            assert_refused(run(&second), "the schema rimeid has this node id already");
        }
        run(&sql(&["--schema=tenant", "--claim", "--node=102"])).unwrap();
        run(&sql(&["--schema=other", "--layout=twitter", "--node=1023"])).unwrap();
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn of_two_schemas_at_once_only_one_gets_the_node_id() {
    let server = Postgres::start(None);
    let [first, second] =
        ["--schema=a", "--schema=b"].map(|it| rimeid(&server, &["sql", "--node=7", it]));
    let waiting = "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND NOT granted";
    // The first stays open until it sees the second wait.
    let until_waited_for = format!(
        "DO $$ BEGIN FOR n IN 1..6000 LOOP EXIT WHEN ({waiting}) > 0; PERFORM pg_sleep(0.01); END LOOP; END $$"
    );
    thread::scope(|scope| {
        scope.spawn(|| {
            server.script(&format!("BEGIN; {first} {until_waited_for}; COMMIT")).unwrap()
        });
        let held = "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory'";
        wait_until("the first was under way", || server.value(held) != "0");
        let isolated = format!("BEGIN ISOLATION LEVEL REPEATABLE READ; {second}");
        assert_refused(server.script(&isolated), "try again");
        assert_refused(server.script(&second), "the schema a has this node id already");
    });
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_script_runs_again_after_a_dump_without_comments() {
    let server = Postgres::start(None);
    for name in ["word_1", "today"] {
        let (url, copy) = (server.database(name, ""), server.database(&format!("{name}2"), ""));
        let first =
            if name == "today" { sql_for(&server, &url, &["--node=1023"]) } else { WORD_1.into() };
        let [new, other] = ["--layout=default", "--layout=twitter"]
            .map(|it| sql_for(&server, &copy, &[it, "--node=1023"]));
        let ahead = "SELECT setval('rimeid.word', (rimeid.next_id() >> 22) + 60000 << 12) \\gset";
        let last = server.script_through(&url, &format!("{first}{ahead}\nSELECT rimeid.next_id()"));
        server.script_through(&copy, &server.dump(&url, &["--no-comments"])).unwrap();
        assert_refused(server.script_through(&copy, &other), "another layout");
        let next = server.script_through(&copy, &format!("{new} SELECT rimeid.next_id()"));
        assert_rising(&[last, next].map(|id| id.unwrap().trim().parse().unwrap()));
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn whatever_else_is_called_word_is_left_alone() {
    let server = Postgres::start(None);
    server.psql(
        "CREATE SCHEMA a; CREATE TABLE a.word AS SELECT 7 AS last_value; \
         CREATE SCHEMA b; CREATE SEQUENCE b.word START 7; COMMENT ON SEQUENCE b.word IS 'mine'",
    );
    for schema in ["a", "b"] {
        let dump = || server.dump(&server.url(), &["--table", &format!("{schema}.word")]);
        // Each dump has a random key, on lines for psql.
        let state = || dump().lines().filter(|line| !line.starts_with('\\')).collect::<String>();
        let (before, script) = (state(), rimeid(&server, &["sql", "--schema", schema]));
        let calls = format!("{script} SELECT {schema}.next_id() FROM generate_series(1, 3);");
        assert_rising(&numbers(&server, &calls.repeat(2)));
        assert_eq!(state(), before);
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_role_without_powers_installs_in_silence() {
    let server = Postgres::start(None);
    server.psql("CREATE ROLE owner; GRANT CREATE ON DATABASE postgres TO owner");
    let [migration, claim] = ["--migration", "--claim"].map(|it| rimeid(&server, &["sql", it]));
    let script = format!("SET ROLE owner; {migration}{claim}{migration}{claim}{NEXT_NODE}");
    assert_eq!(server.warnings(&server.url(), &script), "");
}
