//! The recipes of `docs/sql.md`, as they are printed there.

use super::upgrades::run_among_inserts;
use super::{numbers, recipe, with_functions};

#[test]
#[ignore = "needs PostgreSQL"]
fn a_live_table_leaves_bigserial_and_goes_back() {
    let server = with_functions(&[]);
    server.psql("CREATE TABLE t (id bigserial PRIMARY KEY)");
    let steps = recipe("## Leaving `bigserial`").into_iter().map(|it| it.replace("invoices", "t"));
    let [leave, back] = &steps.collect::<Vec<_>>()[..] else { panic!() };
    let is_serial = "INSERT INTO t DEFAULT VALUES RETURNING (id = nextval('t_id_seq') - 1)::int";
    for (step, expected) in [(leave, 0), (back, 1), (leave, 0)] {
        run_among_inserts(&server, &[step]);
        assert_eq!(numbers(&server, is_serial), [expected]);
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_partition_holds_its_month_and_a_query_reads_no_other() {
    let server = with_functions(&[]);
    let [tables, query] = recipe("## Partitioning by time")[..] else { panic!() };
    server.script(tables).unwrap();
    let placed = server.script(
        "INSERT INTO events (id) SELECT rimeid.first_id('2026-02-01Z') + n \
         FROM generate_series(-1, 0) n RETURNING tableoid::regclass; \
         INSERT INTO events DEFAULT VALUES RETURNING tableoid::regclass",
    );
    assert_eq!(placed.unwrap(), "events_2026_01\nevents_2026_02\nevents_rest\n");
    let plan = server.script(&format!("EXPLAIN {query}")).unwrap();
    assert!(plan.contains("events_2026_02") && !plan.contains("2026_01") && !plan.contains("rest"));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_serial_key_beside_an_id_can_be_read_back() {
    let server = with_functions(&[]);
    server.psql("CREATE TABLE t (id serial, public_id bigint DEFAULT rimeid.next_id())");
    let insert = "INSERT INTO t DEFAULT VALUES RETURNING id; SELECT currval('t_id_seq');";
    let expected: Vec<_> = (1..=200).flat_map(|id| [id, id]).collect();
    assert_eq!(numbers(&server, &insert.repeat(200)), expected);
}
