//! The PostgreSQL store on a real server: its statements and its connection.

use std::thread;
use std::time::Duration;

use rimeid::store::{self, Durability, Store, StoreError, Swap, check_conformance};
use rimeid::{Generator, Lease};
use rimeid_servers::{PgBouncer, Postgres, wait_until};

use crate::store::access::{batches_stand_alone, refusal, serves};
pub use crate::store::access::{is, name, swap};

/// A store whose time-out no busy machine reaches.
pub fn patient(url: &str) -> store::Postgres {
    store::Postgres::new(url).unwrap().timeout(Duration::from_secs(60))
}

/// How many backends, other than those of `psql`, meet `condition`.
pub fn backends(server: &Postgres, condition: &str) -> usize {
    let ours = "backend_type = 'client backend' AND application_name <> 'psql'";
    let sql = format!("SELECT count(*) FROM pg_stat_activity WHERE {ours} AND {condition}");
    server.value(&sql).parse().unwrap()
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_roles_settings_neither_move_the_table_nor_weaken_a_commit() {
    let server = Postgres::start(None);
    let lease = || Lease::new(patient(&server.url()));
    let first = Generator::builder().lease(lease()).build().unwrap();
    server.psql(
        "CREATE SCHEMA own; ALTER ROLE app SET search_path = own; \
         ALTER ROLE app SET synchronous_commit = local; \
         ALTER ROLE app SET default_transaction_isolation = serializable; \
         ALTER ROLE app SET standard_conforming_strings = off; \
         ALTER ROLE app SET lock_timeout = '7s'; \
         ALTER TABLE rimeid_records ADD CHECK (current_setting('synchronous_commit') = 'on' \
         AND current_setting('transaction_isolation') = 'read committed' \
         AND current_setting('lock_timeout') = '7s') NOT VALID",
    );
    assert_ne!(Generator::builder().lease(lease()).build().unwrap().node(), first.node());

    let (store, text) = (patient(&server.url()), r"\'; -- $$ \\ '' é");
    assert_eq!(swap(&store, "quotes", None, text), Ok(true));
    assert_eq!(store.get(&name("n"), &name("quotes")).unwrap().unwrap(), text);
    assert_eq!(swap(&store, "quotes", Some(text), ""), Ok(true));
    assert!(swap(&store, "quotes", Some(""), "\0").is_err());
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_renewal_of_many_node_ids_opens_one_connection_and_keeps_none() {
    let server = Postgres::start(None);
    let (store, keys) = (patient(&server.url()), (0..64).map(name).collect::<Vec<_>>());
    let renew = |expected, new| {
        let before = server.connections();
        store.now().unwrap();
        let swaps: Vec<_> = keys.iter().map(|key| Swap { key, expected, new }).collect();
        assert_eq!(store.clone().compare_and_swap_each(&name("n"), &swaps), vec![Ok(true); 64]);
        assert_eq!(store.list(&name("n")).unwrap().len(), 64);
        let opened = server.connections() - before;
        wait_until("the connection was closed", || backends(&server, "true") == 0);
        opened
    };
    renew(None, "1");
    // A thread that the machine holds up between two requests does open a second connection.
    wait_until("a renewal opened one connection", || renew(Some("1"), "1") == 1);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn swaps_sent_together_each_stand_alone_and_never_deadlock() {
    let server = Postgres::start(None);
    swap(&patient(&server.url()), "a", None, "1").unwrap();
    // Slow rows make the transactions overlap.
    server.psql(
        "CREATE FUNCTION slow() RETURNS trigger LANGUAGE plpgsql AS \
         'BEGIN PERFORM pg_sleep(0.001); RETURN NEW; END'; \
         CREATE TRIGGER slow BEFORE INSERT OR UPDATE ON rimeid_records \
         FOR EACH ROW EXECUTE FUNCTION slow()",
    );
    batches_stand_alone(|| patient(&server.url()));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn of_holders_that_wait_for_one_row_one_wins() {
    let server = Postgres::start(None);
    swap(&patient(&server.url()), "a", None, "old").unwrap();
    let lock = server.hold("SELECT FROM rimeid_records FOR UPDATE");
    let race = || swap(&patient(&server.url()), "a", Some("old"), "new").unwrap();
    let winners = thread::scope(|scope| {
        let racers = [(); 4].map(|()| scope.spawn(race));
        wait_until("all waited", || backends(&server, "wait_event_type = 'Lock'") == 4);
        drop(lock);
        racers.map(|racer| usize::from(racer.join().unwrap()))
    });
    assert_eq!(winners.iter().sum::<usize>(), 1);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_child_of_fork_leaves_its_parents_connection_alone() {
    let server = Postgres::start(None);
    let (used, dropped) = (patient(&server.url()), patient(&server.url()));
    swap(&used, "a", None, "old").unwrap();
    let lock = server.hold("LOCK rimeid_records");
    let clones = [used.clone(), dropped.clone()];
    let waiting = clones.map(|store| thread::spawn(move || store.list(&name("n"))));
    wait_until("both waited", || backends(&server, "wait_event_type = 'Lock'") == 2);

    // SAFETY: the child uses only the store, and ends with `_exit`.
    let child = unsafe { libc::fork() };
    if child == 0 {
        drop(dropped);
        let failed = used.now().is_err();
        drop(used);
        // SAFETY: the call has no preconditions.
        unsafe { libc::_exit(failed.into()) };
    }
    let mut status = -1;
    // SAFETY: `status` outlives the call.
    assert_eq!((unsafe { libc::waitpid(child, &raw mut status, 0) }, status), (child, 0));
    drop(lock);
    for parent in waiting {
        assert_eq!(parent.join().unwrap(), Ok(vec![(name("a"), "old".into())]));
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn an_error_says_whether_a_retry_can_help() {
    let mut server = Postgres::start(None);
    server.psql("CREATE ROLE guest LOGIN PASSWORD 'hunter2'");
    server.psql("ALTER SYSTEM SET max_connections = 4");
    server.restart();
    let (url, store) = (server.url(), patient(&server.url()));
    let guest = url.replace("app:", "guest:");
    let failure = |url: &str| swap(&patient(url), "a", None, "1").unwrap_err();
    for (url, cause) in [
        (url.replace("hunter2", "hunter3"), "password authentication failed"),
        (format!("{url}x"), "does not exist"),
        (format!("{url}?sslmode=require"), "does not support TLS"),
    ] {
        let error = failure(&url);
        assert!(is(&error, StoreError::permanent) && error.to_string().contains(cause), "{error}");
    }
    swap(&store, "a", None, "1").unwrap();
    wait_until("the guest was let in, and denied the table", || {
        let error = failure(&guest);
        is(&error, StoreError::permanent) && error.to_string().contains("permission denied")
    });

    // Three of the four connections are kept for superusers.
    let other = server.hold("SELECT 1");
    let error = failure(&guest);
    assert!(is(&error, StoreError::transient) && error.to_string().contains("slots"), "{error}");
    drop(other);

    store.now().unwrap();
    server.crash();
    // The first request may still find the old connection, and that reset.
    store.now().unwrap_err();
    assert!(is(&store.now().unwrap_err(), StoreError::no_answer));
    server.restart();
    assert_eq!(swap(&store, "a", Some("1"), "2"), Ok(true));
}

#[test]
#[ignore = "needs PostgreSQL and PgBouncer"]
fn a_stock_pgbouncer_serves_in_session_and_transaction_mode() {
    let server = Postgres::start(None);
    for mode in ["session", "transaction"] {
        let pooler = PgBouncer::start(&server, mode);
        serves(&pooler.url());
        let url = pooler.url();
        for wrong in [url.replace("hunter2", "hunter3"), format!("{url}x")] {
            let error = patient(&wrong).now().unwrap_err();
            assert!(is(&error, StoreError::permanent), "{error}");
        }
        // The pool's connections go on to serve the application, with nothing of ours left on them.
        let left = "SELECT current_setting('lock_timeout'), current_setting('statement_timeout'), \
            (SELECT count(*) FROM pg_locks WHERE locktype = 'advisory')";
        assert_eq!(server.value_through(&url, left), "0|0|0");
        server.psql("DROP TABLE rimeid_records");
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn of_several_hosts_the_primary_is_used_before_and_after_a_failover() {
    let mut primary = Postgres::start(None);
    let replica = primary.replica();
    primary.set("synchronous_standby_names", "*");
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let ports = [replica.port(), silent.local_addr().unwrap().port(), primary.port()];
    let hosts = ports.map(|port| format!("127.0.0.1:{port}")).join(",");
    let store = store::Postgres::new(&format!("postgres://app:hunter2@{hosts}/postgres")).unwrap();
    wait_until("the primary answered", || store.now().is_ok());
    check_conformance(&store, &name("scratch")).unwrap();
    assert_eq!(swap(&store, "a", None, "1"), Ok(true));

    assert!(patient(&replica.url()).now().is_ok());
    let demanding = format!("{}?target_session_attrs=read-write", replica.url());
    assert!(refusal(&demanding).contains("does not allow writes"));

    primary.crash();
    assert!(is(&store.now().unwrap_err(), StoreError::transient));
    replica.psql("SELECT pg_promote()");
    wait_until("the replica answered", || store.now().is_ok());
    assert_eq!(swap(&store, "a", Some("1"), "2"), Ok(true));
}

/// `store` finds this kind of durability, and its text has `words`.
#[track_caller]
pub fn assert_finds(store: &dyn Store, kind: fn(String) -> Durability, words: &str) {
    let found = store.durability().unwrap();
    let (Durability::AtRisk(text) | Durability::Unknown(text) | Durability::Forgets(text)) = &found
    else {
        panic!("{found:?}, not {words:?}");
    };
    assert!(found == kind(text.clone()) && text.contains(words), "{found:?}");
}

/// The URL of a role with only the rights that the docs ask for.
fn plain_role(server: &Postgres) -> String {
    let page = include_str!("../../../docs/stores/postgres.md");
    let setup = page.split("```sql").nth(1).unwrap().split("```").next().unwrap();
    server.psql("CREATE ROLE guest LOGIN PASSWORD 'hunter2'");
    server.psql(&setup.replace("TO app", "TO guest"));
    server.url().replace("app:", "guest:")
}

#[test]
#[ignore = "needs PostgreSQL"]
fn settings_that_can_lose_a_commit_are_reported_and_not_refused() {
    let mut server = Postgres::start(None);
    assert_eq!(patient(&server.url()).durability(), Ok(Durability::Sound));
    let store = patient(&plain_role(&server));
    let lock = server.hold("LOCK rimeid_records");
    assert_eq!(store.durability(), Ok(Durability::Sound));
    drop(lock);

    let (risk, unknown): (fn(_) -> _, fn(_) -> _) = (Durability::AtRisk, Durability::Unknown);
    for (setting, bad, good, kind) in [
        ("fsync", "off", "on", risk),
        ("zero_damaged_pages", "on", "off", risk),
        ("full_page_writes", "off", "on", unknown),
    ] {
        server.set(setting, bad);
        let store = patient(&server.url().replace("app:", "guest:"));
        assert_finds(&store, kind, &format!("{setting} is {bad}"));
        server.set(setting, good);
    }
    let store = patient(&server.url().replace("app:", "guest:"));
    server.psql("ALTER TABLE rimeid_records SET UNLOGGED");
    assert_finds(&store, risk, "UNLOGGED");
    server.psql("ALTER TABLE rimeid_records RENAME TO t; CREATE VIEW rimeid_records AS TABLE t");
    assert_finds(&store, unknown, "not a plain table");
    server.psql("REVOKE SELECT ON pg_stat_replication FROM PUBLIC");
    assert_finds(&store, unknown, "pg_stat_replication");
    server.crash();
    store.durability().unwrap_err();
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_plain_role_sees_the_standbys_that_a_commit_does_not_wait_for() {
    let primary = Postgres::start(None);
    let url = plain_role(&primary);
    let has_standbys = |count| {
        let standbys = "SELECT count(*) FROM pg_stat_replication";
        wait_until("the standbys connected", || primary.value(standbys) == count);
    };
    primary.psql("SELECT pg_create_physical_replication_slot('away')");
    assert_finds(&patient(&url), Durability::Unknown, "idle replication slot");
    primary.psql("SELECT pg_drop_replication_slot('away')");

    let replica = primary.replica();
    has_standbys("1");
    assert_finds(&patient(&replica.url()), Durability::Unknown, "is a standby");
    assert_finds(&patient(&url), Durability::AtRisk, "every standby is asynchronous");
    primary.set("synchronous_standby_names", "archive");
    assert_finds(&patient(&url), Durability::AtRisk, "every standby is asynchronous");
    primary.set("synchronous_standby_names", "WalReceiver");
    assert_eq!(patient(&url).durability(), Ok(Durability::Sound));

    let _second = primary.replica();
    has_standbys("2");
    assert_finds(&patient(&url), Durability::Unknown, "only some of the 2 standbys");
    primary.set("synchronous_standby_names", "ANY 2 (*)");
    assert_eq!(patient(&url).durability(), Ok(Durability::Sound));
}

/// Writes and changes 1,024 long records, 256 to a request.
pub fn bears_large_batches(store: &dyn Store) {
    let keys: Vec<_> = (0..1024).map(name).collect();
    let (first, second) = ("a".repeat(500), "b".repeat(500));
    for (expected, new) in [(None, &first), (Some(&*first), &second)] {
        for chunk in keys.chunks(256) {
            let swaps: Vec<_> = chunk.iter().map(|key| Swap { key, expected, new }).collect();
            assert_eq!(store.compare_and_swap_each(&name("large"), &swaps), vec![Ok(true); 256]);
        }
    }
    let records = store.list(&name("large")).unwrap();
    assert_eq!(records.iter().filter(|(_, record)| *record == second).count(), keys.len());
}

#[test]
#[ignore = "needs PostgreSQL"]
fn large_batches_are_swapped() {
    let server = Postgres::start(None);
    bears_large_batches(&patient(&server.url()));
}

/// Each provider is a real server with the setting that tells it from others.
#[test]
#[ignore = "needs PostgreSQL"]
fn a_providers_own_set_up_raises_no_alarm() {
    let primary = Postgres::start(None);
    let (url, _read_replica) = (plain_role(&primary), primary.replica());
    let is_at_risk = || matches!(patient(&url).durability(), Ok(Durability::AtRisk(_)));
    wait_until("the replica was seen", is_at_risk);
    let set = |setting| {
        primary.psql(&format!(
            "ALTER DATABASE postgres RESET ALL; ALTER DATABASE postgres SET {setting}"
        ))
    };
    for setting in
        ["cloudsql.iam_authentication = off", "rds.extensions = 'hstore'", "azure.extensions = ''"]
    {
        set(setting);
        assert_finds(&patient(&url), Durability::Unknown, "promoting a read replica");
    }
    primary.set("fsync", "off");
    primary.set("full_page_writes", "off");
    assert!(is_at_risk());
    set("neon.timeline_id = 'b93d7329d4488763'");
    assert_eq!(patient(&url).durability(), Ok(Durability::Sound));
}
