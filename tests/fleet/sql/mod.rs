//! The script from `rimeid sql`, on a real server.

mod claims;
mod doctor;
mod faults;
mod installing;
mod lost_records;
mod recipes;
mod upgrades;

use std::collections::HashSet;
use std::process::Command;
use std::thread;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use rimeid::Layout;
use rimeid_servers::Postgres;

use crate::serve::{Server, python_client};

/// Four IDs a tick, so that every test overflows one.
const TIGHT: &str = "--layout=time:41,node:10,sequence:2";

/// What the release `47ceef0` prints with the node id 1023, for the default layout and for `TIGHT`.
const WORD_1: &str = include_str!("../../fixtures/sql-word-1.sql");
const WORD_1_TIGHT: &str = include_str!("../../fixtures/sql-word-1-tight.sql");

/// What the release `e1b7550` prints with the node id 1023: as `sql`, and as `sql --claim`.
const WORD_2: &str = include_str!("../../fixtures/sql-word-2.sql");
const WORD_2_CLAIM: &str = include_str!("../../fixtures/sql-word-2-claim.sql");

const NEXT_NODE: &str = "SELECT rimeid.id_node(rimeid.next_id())";

/// Runs the command. `sql` is kept to the highest free node id, so that a test knows which it gets.
fn rimeid(server: &Postgres, words: &[&str]) -> String {
    let mut command = Command::new(env!("CARGO_BIN_EXE_rimeid"));
    let is_ours =
        |word: &&str| ["--node", "--layout", "--within"].iter().any(|it| word.starts_with(it));
    if words[0] == "sql" && !words.iter().any(is_ours) {
        let lease = rimeid::Lease::new(rimeid::store::open(&server.url()).unwrap());
        let holders = lease.holders(&rimeid::Layout::DEFAULT).unwrap_or_default();
        let is_free = |node: &u64| !holders.iter().any(|it| it.node == *node && it.reserved);
        command.env("RIMEID_WITHIN", (0..1024).rfind(is_free).unwrap().to_string());
    }
    let output = command.args(words).args(["--store", &server.url()]).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// What `rimeid sql` prints for the database at `url`.
fn sql_for(server: &Postgres, url: &str, options: &[&str]) -> String {
    rimeid(server, &[&["sql", "--database", url], options].concat())
}

/// What the command prints that `error` tells its reader to run.
fn follow(server: &Postgres, error: &str) -> String {
    let command = error.lines().next().unwrap().split_once("prints: rimeid ").unwrap().1;
    let words = command.split(' ').filter(|it| !["--store", "STORE"].contains(it));
    rimeid(server, &words.collect::<Vec<_>>())
}

/// The `sql` blocks under a heading of the manual.
fn recipe(heading: &str) -> Vec<&'static str> {
    let section = include_str!("../../../docs/sql.md").split_once(heading).unwrap().1;
    let blocks = section.split("\n## ").next().unwrap().split("```sql").skip(1);
    blocks.map(|block| block.split("```").next().unwrap()).collect()
}

fn with_functions(options: &[&str]) -> Postgres {
    let server = Postgres::start(None);
    server.script(&rimeid(&server, &[&["sql"], options].concat())).unwrap();
    server
}

fn numbers(server: &Postgres, sql: &str) -> Vec<u64> {
    server.script(sql).unwrap().lines().map(|line| line.parse().unwrap()).collect()
}

fn some_ids(server: &Postgres, count: usize, end: &str) -> Vec<u64> {
    let select = format!("SELECT rimeid.next_id() FROM generate_series(1, {count})");
    numbers(server, &format!("BEGIN; {select}; {end}"))
}

#[track_caller]
fn assert_rising(ids: &[u64]) {
    assert!(ids.len() > 1 && ids.is_sorted_by(|a, b| a < b));
}

#[track_caller]
fn assert_refused(outcome: Result<String, String>, words: &str) {
    assert!(outcome.as_ref().is_err_and(|error| error.contains(words)), "{outcome:?}");
}

fn assert_unique_under_load(server: &Postgres, each: usize) {
    let runs = thread::scope(|scope| {
        let ends = ["COMMIT", "ROLLBACK"].into_iter().cycle().take(16);
        let runs: Vec<_> =
            ends.map(|end| scope.spawn(move || some_ids(server, each, end))).collect();
        runs.into_iter().map(|run| run.join().unwrap()).collect::<Vec<_>>()
    });
    for run in &runs {
        assert_rising(run);
    }
    assert_eq!(HashSet::<_>::from_iter(runs.concat()).len(), 16 * each);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn many_connections_neither_repeat_nor_run_ahead_nor_wait_for_a_commit() {
    for (options, each) in [(&[TIGHT][..], 300), (&[], 10_000)] {
        let server = with_functions(options);
        let _open = server.hold("SELECT rimeid.next_id()");
        assert_eq!(server.value("SELECT count(*) FROM pg_locks WHERE locktype = 'advisory'"), "0");
        assert_unique_under_load(&server, each);
        let ahead = "SELECT count(*) FROM generate_series(1, 200) \
            WHERE rimeid.id_time(rimeid.next_id()) > clock_timestamp()";
        assert_eq!(server.value(ahead), "0");
    }
}

#[test]
#[ignore = "needs PostgreSQL and libfaketime"]
fn ids_rise_through_a_clock_set_back_a_crash_and_a_failover() {
    let mut server = with_functions(&[TIGHT]);
    let script = rimeid(&server, &["sql", TIGHT, "--node=1023"]);
    let floor = SystemTime::now();
    server.shift_clock(-3600.0);
    server.script(&script).unwrap();
    let mut ids = some_ids(&server, 50, "ROLLBACK");
    let layout: Layout = TIGHT["--layout=".len()..].parse().unwrap();
    assert!(layout.decode(ids[0]).unwrap().tick + 60_000 > layout.tick_at(floor).unwrap());

    let insert = "INSERT INTO t SELECT FROM generate_series(1, 50) RETURNING id";
    server.psql("CREATE TABLE t (id bigint PRIMARY KEY DEFAULT rimeid.next_id())");
    for offset in [0.0, -0.05, -60.0, 600.0, 0.0] {
        server.shift_clock(offset);
        ids.extend(some_ids(&server, 50, "ROLLBACK"));
        ids.extend(numbers(&server, insert));
        server.restart();
        server.script(&script).unwrap();
    }
    assert_unique_under_load(&server, 30);

    let replica = server.replica();
    server.set("synchronous_standby_names", "*");
    ids.extend(numbers(&server, insert));
    server.crash();
    replica.value("SELECT pg_promote()");
    ids.extend(numbers(&replica, insert));
    assert_rising(&ids);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_cancelled_call_leaves_no_lock_and_a_caller_needs_no_rights() {
    let server = with_functions(&[]);
    let cancelled = "DO $$ BEGIN PERFORM rimeid.next_id() FROM generate_series(1, 300000); \
        EXCEPTION WHEN query_canceled THEN END $$;";
    let locks = "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory'";
    let script = format!("BEGIN; SET statement_timeout = 100; {} {locks}", cancelled.repeat(10));
    assert_eq!(numbers(&server, &script), [0]);

    server.script(recipe("# IDs from PostgreSQL")[0]).unwrap();
    server.psql("CREATE ROLE clerk; GRANT INSERT ON orders TO clerk");
    server.script("SET ROLE clerk; INSERT INTO orders (item) VALUES ('jam')").unwrap();
    let plan = "SET enable_seqscan = off; \
        EXPLAIN SELECT * FROM orders WHERE id >= rimeid.first_id(now() - interval '1 hour')";
    assert!(server.script(plan).unwrap().contains("Index Cond"));
    server.psql("CREATE INDEX ON orders (rimeid.id_time(id), rimeid.id_node(id))");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn the_functions_agree_with_the_library() {
    let server = Postgres::start(None);
    let mut random = 1_u64;
    let mut next = || {
        random = random.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        random.rotate_left(17)
    };
    let odd = "time:40,a:3,sequence:9,b:5,tick=1500us";
    let presets = "default twitter discord instagram sonyflake mastodon tsid js53".split(' ');
    // These leave no bit beside a tick and a sequence number.
    let full = ["time:62,sequence:1,tick=1us", "time:33,sequence:31,tick=1s"];
    for name in presets.chain([odd]).chain(full) {
        let (layout, schema): (Layout, _) = (name.parse().unwrap(), format!("\"{name}\""));
        server.script(&rimeid(&server, &["sql", "--layout", name, "--schema", name])).unwrap();
        let ids =
            numbers(&server, &format!("SELECT {schema}.next_id() FROM generate_series(1, 600)"));
        assert_rising(&ids);
        let holders =
            rimeid::Lease::new(rimeid::store::open(&server.url()).unwrap()).holders(&layout);
        let [set_aside] = &holders.unwrap()[..] else { panic!("{name} has not one node id") };
        assert!(ids.iter().all(|id| layout.decode(*id).unwrap().node == set_aside.node));
        let (new, a_minute) =
            (layout.decode(ids[599]), 60_000_000 / layout.tick().as_micros() as u64);
        assert!(new.unwrap().tick.abs_diff(layout.tick_at(SystemTime::now()).unwrap()) < a_minute);

        let (mut script, mut expected) = ("SET timezone = 'Europe/Oslo';".to_owned(), Vec::new());
        let last = i64::MAX as u64 >> 63_u32.saturating_sub(layout.bits());
        for id in [0, last].into_iter().chain((0..200).map(|_| next() & last).collect::<Vec<_>>()) {
            let parts = layout.decode(id).unwrap();
            let start = layout.epoch_ms() * 1000 + parts.tick * layout.tick().as_micros() as u64;
            script += &format!(
                "SELECT (extract(epoch FROM {schema}.id_time({id})) * 1000000)::bigint; \
                 SELECT {schema}.id_node({id});"
            );
            expected.extend([start, parts.node]);
            for micros in [start.saturating_sub(1), start, start + 1] {
                let time = UNIX_EPOCH + Duration::from_micros(micros);
                let moment = format!("timestamp 'epoch' + interval '{micros} microseconds'");
                script += &format!("SELECT {schema}.first_id(timezone('UTC', {moment}));");
                expected.push(layout.range(time..time).unwrap().start.min(last));
            }
        }
        script += &format!(
            "SELECT {schema}.first_id(t) FROM unnest('{{-infinity,infinity}}'::timestamptz[]) t"
        );
        assert_eq!(numbers(&server, &script), [expected, vec![0, last]].concat(), "{name}");
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn the_lock_is_taken_only_to_change_the_tick() {
    let server = Postgres::start(None);
    for layout in ["default", "mastodon", "sonyflake", "time:40,node:8,sequence:9,tick=1500us"] {
        server.script(&rimeid(&server, &["sql", "--layout", layout, "--schema", layout])).unwrap();
        let script = format!(
            "SET track_functions = 'all'; SET search_path = \"{layout}\"; BEGIN; \
             SELECT count(DISTINCT id_time(next_id())) FROM generate_series(1, 5000); \
             SELECT pg_stat_get_xact_function_calls('next_id_locked'::regproc)"
        );
        let [ticks, locks] = numbers(&server, &script)[..] else { panic!() };
        assert_eq!(locks, ticks, "{layout}");
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn spread_fills_every_bucket_at_low_traffic_and_keeps_the_order() {
    let server = with_functions(&[]);
    let quiet = "SELECT rimeid.next_id() FROM generate_series(1, 400) WHERE pg_sleep(0.001 + 0 * \
                 generate_series) IS NOT NULL";
    let buckets = |ids: &[u64]| ids.iter().map(|id| id % 16).collect::<HashSet<_>>().len();
    assert_eq!(buckets(&numbers(&server, quiet)), 1);
    server.script(&rimeid(&server, &["sql", "--spread", "--node=1023"])).unwrap();
    let ids = numbers(&server, quiet);
    assert_rising(&ids);
    assert!(buckets(&ids) == 16 && ids.iter().all(|id| id % 4096 < 1024));
    assert_unique_under_load(&server, 3000);
}

#[test]
#[ignore = "needs PostgreSQL and libfaketime"]
fn spread_costs_only_the_first_tick_of_a_burst() {
    let mut server = with_functions(&["--spread", "--layout=time:41,node:10,sequence:6"]);
    // No tick is left because its time is over.
    server.shift_clock(-60.0);
    let ids = some_ids(&server, 1000, "COMMIT");
    let first = ids[0] % 64;
    assert!(ids.iter().zip(first..).all(|(id, count)| id % 64 == count % 64));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn any_name_stays_a_name_and_another_layout_is_refused() {
    let server = Postgres::start(None);
    let name = r#"Ü"; DROP $body$ $script$ $body_$ '\! :x -- %I {}"#;
    let script = rimeid(&server, &["sql", "--schema", name]);
    assert!(!script.contains('%'));
    let call = format!("SELECT \"{}\".next_id()", name.replace('"', "\"\""));
    let ids = ["on", "off"].map(|setting| {
        let script = format!("SET standard_conforming_strings = {setting};\n{script}{call}");
        numbers(&server, &script)[0]
    });
    assert_rising(&ids);
    let other = rimeid(&server, &["sql", "--schema", name, "--layout", "twitter"]);
    assert!(server.script(&other).unwrap_err().contains("another layout"));
    assert!(numbers(&server, &call)[0] > ids[1]);
}

#[test]
#[ignore = "needs PostgreSQL and Python"]
fn python_sql_and_the_command_fill_one_table_at_once() {
    let database = with_functions(&[]);
    let server = Server::start(&["--store", &database.url()]);
    database.psql("CREATE TABLE t (id bigint PRIMARY KEY DEFAULT rimeid.next_id(), writer text)");
    let copy = |writer: &str, ids: String| {
        let rows = String::from_iter(ids.lines().map(|id| format!("{id}\t{writer}\n")));
        database.script(&format!("COPY t FROM STDIN;\n{rows}\\.\n")).unwrap();
    };
    let writers: [&(dyn Fn() + Sync); 3] = [
        &|| copy("python", python_client(&server, 5000)),
        &|| copy("gen", rimeid(&database, &["gen", "-n5000"])),
        &|| _ = database.psql("INSERT INTO t (writer) SELECT 'sql' FROM generate_series(1, 5000)"),
    ];
    thread::scope(|scope| {
        for write in writers.into_iter().cycle().take(6) {
            scope.spawn(move || (0..5).for_each(|_| write()));
        }
    });
    assert_eq!(database.value("SELECT count(DISTINCT id) FROM t"), "150000");
    let shared = "SELECT rimeid.id_node(id) FROM t GROUP BY 1 HAVING count(DISTINCT writer) > 1";
    assert_eq!(database.value(shared), "");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn what_no_quarantine_covers_is_warned_of_on_a_store_that_is_not_seen_to_be_sound() {
    let server = Postgres::start(None);
    let view = "ALTER TABLE rimeid_records RENAME TO t; CREATE VIEW rimeid_records AS TABLE t";
    for (change, words) in [
        ("SELECT 1", None),
        ("ALTER TABLE rimeid_records SET UNLOGGED", Some("UNLOGGED")),
        (view, Some("not a plain table")),
    ] {
        server.psql(change);
        for command in ["sql", "nodes reserve 1", "gen --kind ticket"] {
            let mut rimeid = Command::new(env!("CARGO_BIN_EXE_rimeid"));
            let output = rimeid.args(command.split(' ')).args(["--store", &server.url()]);
            let output = output.output().unwrap();
            let said = String::from_utf8(output.stderr).unwrap();
            assert!(output.status.success(), "{said}");
            assert_eq!(said.matches("warning").count(), usize::from(words.is_some()), "{said}");
            assert!(words.is_none_or(|words| said.contains(words)), "{said}");
        }
    }
}
