//! The store on an application's sqlx pool.

use std::thread;
use std::time::Duration;

use rimeid::store::{Durability, SqlxPool, Store, StoreError, check_conformance};
use rimeid::{Error, Generator, Lease};
use rimeid_servers::{Certificates, MariaDb, PgBouncer, Postgres, wait_until};
use sqlx::pool::PoolOptions;
use sqlx::{Database, Executor, Pool};
use tokio::runtime::{self, Runtime};

use crate::store::access::{assert_says, is, name, swap};
use crate::store::postgres::{assert_finds, backends, patient};
use crate::store::postgres_waits::{ON_A_LOCK, ON_THE_REPLICA, without_its_replica};

const HASTY: Duration = Duration::from_millis(500);

/// A service with a pool, as a rule of one connection, and a store on it.
struct Service<DB: Database> {
    store: SqlxPool,
    pool: Pool<DB>,
    runtime: Runtime,
}

type Wrap<DB> = fn(Pool<DB>) -> Result<SqlxPool, Error>;

impl<DB: Database> Service<DB> {
    fn start(url: &str, wrap: Wrap<DB>) -> Self {
        Self::on(Runtime::new().unwrap(), url, wrap, 1)
    }

    fn on(runtime: Runtime, url: &str, wrap: Wrap<DB>, connections: u32) -> Self {
        let _inside = runtime.enter();
        let pool = PoolOptions::new().max_connections(connections).connect_lazy(url).unwrap();
        Self { store: wrap(pool.clone()).unwrap().timeout(Duration::from_secs(60)), pool, runtime }
    }

    fn hasty(&self) -> SqlxPool {
        self.store.clone().timeout(HASTY)
    }

    /// Runs `sql` as the application, and waits until the connection is back in the pool.
    fn run(&self, sql: &'static str) -> Result<(), sqlx::Error>
    where
        for<'c> &'c mut DB::Connection: Executor<'c, Database = DB>,
    {
        let outcome = self.runtime.block_on(sqlx::raw_sql(sql).execute(&self.pool));
        wait_until("it was back", || self.pool.num_idle() == self.pool.size() as usize);
        outcome.map(drop)
    }
}

/// What a store on any pool must bear. `by_url` is the other kind of store on the same server.
fn serves_a_service<DB: Database>(url: &str, wrap: Wrap<DB>, by_url: impl Store) {
    let service = Service::start(url, wrap);
    assert!(wrap(service.pool.clone()).unwrap_err().to_string().contains("tokio runtime"));
    assert_eq!(service.store.location().unwrap(), by_url.location().unwrap());
    assert_eq!(service.store.list(&name("n")), Ok(Vec::new()));
    assert_eq!(swap(&service.store, "a", Some("1"), "2"), Ok(false));
    check_conformance(&service.store, &name("scratch")).unwrap();

    let other = Generator::builder().lease(Lease::new(by_url)).build().unwrap();
    let lease = Lease::new(service.hasty()).window(Duration::from_secs(1)).grace(Duration::ZERO);
    let ids = Generator::builder().lease(lease.patience(Duration::from_secs(60))).build().unwrap();
    assert_ne!(ids.node(), other.node());

    let hog = service.runtime.block_on(service.pool.acquire()).unwrap();
    assert_says(
        &service.store.clone().timeout(4 * HASTY).now().unwrap_err(),
        StoreError::transient,
        "exhausted",
    );
    wait_until("the window ran out", || ids.next_id().is_err());
    service.runtime.block_on(async { drop(hog) });
    wait_until("IDs resumed", || ids.next_id().is_ok());
    drop(ids);

    service.runtime.block_on(service.pool.close());
    assert_says(&service.store.now().unwrap_err(), StoreError::permanent, "pool is closed");

    let one_thread = runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let service = Service::on(one_thread, url, wrap, 1);
    service.runtime.block_on(async {
        let error = service.hasty().now().unwrap_err();
        for words in ["the pool for", "500ms", "is blocked"] {
            assert_says(&error, StoreError::no_answer, words);
        }
        let lease = Lease::new(service.store.clone());
        let ids = Generator::builder().lease(lease).build_async().await.unwrap();
        ids.next_id_async().await.unwrap();
        ids.close_async().await.unwrap();
    });

    let service = Service::start(&url.replace("app:", "app%3A"), wrap);
    assert_says(&service.store.now().unwrap_err(), StoreError::permanent, "app:***");
    let service = Service::start(&url.replace("hunter2", "hunter3"), wrap);
    assert_says(&service.store.now().unwrap_err(), StoreError::permanent, "app");
    service.pool.set_connect_options(url.parse().unwrap());
    service.store.now().unwrap();
}

/// Each of `openings` adds a row to the table `work`, in a transaction that it leaves open. `ask`
/// runs a statement in another session.
fn leaves_open_transactions_alone<DB: Database>(
    url: &str,
    wrap: Wrap<DB>,
    openings: &[&'static str],
    ask: impl Fn(&str) -> String,
) where
    for<'c> &'c mut DB::Connection: Executor<'c, Database = DB>,
{
    ask("CREATE TABLE work (n int)");
    let done = || ask("SELECT count(*) FROM work").parse::<usize>().unwrap();
    let service = Service::start(url, wrap);
    for (before, opening) in openings.iter().enumerate() {
        service.run(opening).unwrap();
        let write = swap(&service.store, &before.to_string(), None, "1").unwrap_err();
        for error in [write, service.store.list(&name("n")).unwrap_err()] {
            assert_says(&error, StoreError::transient, "inside a transaction");
        }
        assert_eq!(done(), before, "the work was committed");
        service.run("COMMIT").unwrap();
        assert_eq!(done(), before + 1, "the work was rolled back");
        assert_eq!(swap(&service.store, &before.to_string(), None, "1"), Ok(true));
    }

    let service = Service::on(Runtime::new().unwrap(), url, wrap, 2);
    service.run(openings[0]).unwrap();
    assert_eq!(swap(&service.store, "0", Some("1"), "kept"), Ok(true));
    assert_eq!(ask("SELECT count(*) FROM rimeid_records WHERE record = 'kept'"), "1");
    assert_eq!(done(), openings.len());
}

#[test]
#[ignore = "needs PostgreSQL and PgBouncer"]
fn a_postgres_pool_neither_joins_nor_ends_an_open_transaction() {
    let server = Postgres::start(None);
    let pooler = PgBouncer::start_with(
        &server,
        "transaction",
        "ignore_startup_parameters = extra_float_digits",
    );
    let openings = [
        "BEGIN; INSERT INTO work VALUES (1)",
        "BEGIN ISOLATION LEVEL REPEATABLE READ; INSERT INTO work VALUES (1)",
    ];
    for url in [server.url(), pooler.url()] {
        server.psql("DROP TABLE IF EXISTS work, rimeid_records");
        leaves_open_transactions_alone(&url, SqlxPool::postgres, &openings, |sql| {
            server.value(sql)
        });
    }

    let service = Service::start(&server.url(), SqlxPool::postgres);
    service.run("BEGIN; SELECT 1 / 0").unwrap_err();
    assert_says(&service.store.now().unwrap_err(), StoreError::transient, "inside a transaction");
    service.run("ROLLBACK").unwrap();
    assert_eq!(service.store.durability(), Ok(Durability::Sound));
    server.psql("ALTER TABLE rimeid_records SET UNLOGGED");
    assert_finds(&service.store, Durability::AtRisk, "UNLOGGED");
}

#[test]
#[ignore = "needs MariaDB"]
fn a_mysql_pool_neither_joins_nor_ends_an_open_transaction() {
    let server = MariaDb::start();
    let openings =
        ["BEGIN; INSERT INTO work VALUES (1)", "SET autocommit = 0; INSERT INTO work VALUES (1)"];
    leaves_open_transactions_alone(&server.url(), SqlxPool::mysql, &openings, |sql| {
        server.sql(sql)
    });

    let service = Service::start(&server.url(), SqlxPool::mysql);
    for step in ["XA START 'x'; INSERT INTO work VALUES (1)", "XA END 'x'"] {
        service.run(step).unwrap();
        let error = service.store.now().unwrap_err();
        assert_says(&error, StoreError::transient, "inside a transaction");
    }
    service.run("XA COMMIT 'x' ONE PHASE").unwrap();
}

#[test]
#[ignore = "needs MariaDB"]
fn a_mysql_pool_keeps_to_one_database() {
    let server = MariaDb::start();
    server.sql("CREATE DATABASE tenant; GRANT ALL ON tenant.* TO app");
    let service = Service::start(&server.url(), SqlxPool::mysql);
    assert_eq!(swap(&service.store, "a", None, "1"), Ok(true));
    service.run("USE tenant").unwrap();
    let error = swap(&service.store, "a", None, "2").unwrap_err();
    assert_says(&error, StoreError::transient, "another database");

    let _inside = service.runtime.enter();
    let late = SqlxPool::mysql(service.pool.clone()).unwrap().timeout(Duration::from_secs(60));
    assert_finds(&late, Durability::Unknown, "another database");
}

fn value(service: &Service<sqlx::Postgres>, sql: &'static str) -> String {
    service.runtime.block_on(sqlx::query_scalar(sql).fetch_one(&service.pool)).unwrap()
}

#[test]
#[ignore = "needs PostgreSQL and openssl"]
fn a_postgres_pool_serves_a_service() {
    let tls = Certificates::generate();
    let server = Postgres::start(Some(&tls));
    let url = format!("{}?sslmode=verify-full&sslrootcert={}", server.url(), tls.path("ca.pem"));
    serves_a_service(&url, SqlxPool::postgres, patient(&url));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_postgres_pool_gets_its_connection_back_as_it_was() {
    let mut server = Postgres::start(None);
    let service = Service::start(&server.url(), SqlxPool::postgres);
    let state = "SELECT concat(pg_backend_pid(), current_setting('lock_timeout'), \
        current_setting('statement_timeout'), \
        (SELECT count(*) FROM pg_locks WHERE locktype = 'advisory'))";
    let before = value(&service, state);
    assert_eq!(swap(&service.store, "a", None, "1"), Ok(true));
    let lock = server.hold("LOCK rimeid_records");
    let error = swap(&service.store.clone().timeout(4 * HASTY), "a", Some("1"), "2").unwrap_err();
    assert_says(&error, StoreError::transient, "lock timeout");
    assert_eq!(backends(&server, ON_A_LOCK), 0);
    drop(lock);
    assert_eq!(value(&service, state), before);

    server.crash();
    wait_until("it gave no answer", || {
        is(&service.hasty().now().unwrap_err(), StoreError::no_answer)
    });
    server.restart();
    assert_eq!(swap(&service.store, "a", Some("1"), "2"), Ok(true));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn commits_that_wait_for_a_replica_neither_count_nor_keep_the_pool() {
    let server = without_its_replica();
    let service = Service::start(&server.url(), SqlxPool::postgres);
    for _ in 0..4 {
        swap(&service.hasty(), "a", Some("1"), "1").unwrap_err();
        assert_eq!(value(&service, "SELECT 'served'"), "served");
        assert!(backends(&server, ON_THE_REPLICA) <= 1);
    }
    let end = |function| {
        let sql = format!("SELECT {function}(pid) FROM pg_stat_activity WHERE {ON_THE_REPLICA}");
        server.psql(&sql)
    };
    end("pg_terminate_backend");
    wait_until("none waited", || backends(&server, ON_THE_REPLICA) == 0);

    let store = service.store.clone();
    let writer = thread::spawn(move || swap(&store, "a", Some("1"), "2"));
    wait_until("the commit waited", || backends(&server, ON_THE_REPLICA) == 1);
    end("pg_cancel_backend");
    let again = format!("{ON_THE_REPLICA} AND query LIKE '%KEY SHARE'");
    wait_until("it waited again", || backends(&server, &again) == 1);
    end("pg_terminate_backend");
    writer.join().unwrap().unwrap_err();
}

#[test]
#[ignore = "needs MariaDB"]
fn a_mysql_pool_serves_a_service_and_gets_its_connection_back_as_it_was() {
    let server = MariaDb::start();
    let service = Service::start(&server.url(), SqlxPool::mysql);
    // Such a connection counts the rows that an update changed, not those that it matched.
    service.pool.set_connect_options((*service.pool.connect_options()).clone().found_rows(false));
    let state = || -> String {
        let sql = "SELECT CONCAT_WS(' ', CONNECTION_ID(), @@lock_wait_timeout, @@wait_timeout, \
            @@innodb_lock_wait_timeout, @@net_write_timeout, @@sql_select_limit, \
            RELEASE_ALL_LOCKS())";
        service.runtime.block_on(sqlx::query_scalar(sql).fetch_one(&service.pool)).unwrap()
    };
    service.run("SET sql_select_limit = 7").unwrap();
    let before = state();
    assert_eq!(swap(&service.store, "b", Some("1"), "1"), Ok(false));
    assert_eq!(state(), before);
    assert_eq!(swap(&service.store, "b", None, "1"), Ok(true));
    assert_eq!(swap(&service.store, "b", Some("1"), "1"), Ok(true));
    assert_eq!(state(), before);
    assert_eq!(server.sql("SELECT writes FROM rimeid_records; DROP TABLE rimeid_records"), "1");

    serves_a_service(&server.url(), SqlxPool::mysql, crate::store::mysql::patient(&server.url()));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_pool_sees_the_node_id_of_its_own_database() {
    let server = Postgres::start(None);
    server.script(include_str!("../../fixtures/sql-word-2.sql")).unwrap();
    let service = Service::start(&server.url(), SqlxPool::postgres);
    let built = Generator::builder().node(1023).lease(Lease::new(service.store.clone())).build();
    assert!(matches!(built, Err(Error::NodeReserved { .. })), "{built:?}");
}
