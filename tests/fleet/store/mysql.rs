//! The MySQL store on a real server.

use std::time::Duration;
use std::{fs, thread};

use rimeid::store::{Durability, MySql, Store, StoreError, check_conformance};
use rimeid_servers::{Certificates, MariaDb, wait_until};

use crate::store::access::{
    assert_fails, assert_says, batches_stand_alone, is_refused_as_forgetful, name, serves, swap,
};
use crate::store::postgres::{assert_finds, bears_large_batches};

const LOGGED: [&str; 2] = ["--log-bin=binlog", "--sync-binlog=1"];

/// A store whose time-out no busy machine reaches.
pub fn patient(url: &str) -> MySql {
    MySql::new(url).unwrap().timeout(Duration::from_secs(60))
}

/// How many of the store's sessions meet `condition`.
fn sessions(server: &MariaDb, condition: &str) -> usize {
    let all = "SELECT COUNT(*) FROM information_schema.PROCESSLIST";
    server.sql(&format!("{all} WHERE USER = 'app' AND {condition}")).parse().unwrap()
}

#[test]
fn a_url_that_cannot_be_honoured_is_refused_and_not_echoed() {
    for (rest, words) in [
        ("", "a user and a database"),
        (":port/db", "host:port"),
        (",127.0.0.2/db", "one server"),
        ("/db&password=hunter2", "SCHEME://"),
        ("/db?password=hunter2", "options are"),
        ("/db?ssl-mod=required", "options are"),
        ("/db?ssl-mode=hunter2", "ssl-mode is"),
        ("/db?ssl-mode=VERIFY_CA", "use verify_identity"),
        ("/db?ssl-mode=required&ssl-ca=ca.pem", "only with"),
        ("/db?ssl-cert=cert.pem", "go together"),
        ("/db?ssl-ca=", "empty"),
    ] {
        let said = MySql::new(&format!("mysql://app:hunter2@127.0.0.1{rest}")).unwrap_err();
        assert!(said.to_string().contains(words) && !said.to_string().contains("hunter"), "{said}");
    }
    let store = MySql::new("MariaDB://app:hunter2/?#@[::1]/d%62?charset=utf8mb4").unwrap();
    assert_eq!(format!("{store:?}"), "mysql://[::1]:3306/db");
    assert_eq!(store.location().unwrap(), "mysql://[::1]:3306/db");
}

#[test]
#[ignore = "needs MariaDB and openssl"]
fn with_tls_a_password_and_the_fewest_rights() {
    let (ours, others) = (Certificates::generate(), Certificates::generate());
    let server = MariaDb::start_with(Some(&ours));
    let [ca, cert, key] = ["ca.pem", "cert.pem", "key.pem"].map(|file| others.path(file));
    let plain = server.url();
    let url = format!("{plain}?ssl-ca={ca}&ssl-cert={cert}&ssl-key={key}");
    assert_fails(&url, StoreError::permanent, "certificate");
    assert_fails(
        &format!("{plain}?ssl-mode=verify_identity"),
        StoreError::permanent,
        "certificate",
    );
    assert_fails(&format!("{plain}?ssl-ca=/missing"), StoreError::permanent, "/missing");
    assert_fails(&plain.replace("hunter2", "hunter3"), StoreError::permanent, "Access denied");
    assert_fails(&format!("{plain}x"), StoreError::permanent, "testx");
    patient(&format!("{plain}?socket={}", server.socket())).now().unwrap();

    // Renewed files are picked up.
    let store = patient(&url);
    store.now().unwrap_err();
    for file in ["ca.pem", "cert.pem", "key.pem"] {
        fs::copy(ours.path(file), others.path(file)).unwrap();
    }
    store.now().unwrap();

    let page = include_str!("../../../docs/stores/mysql.md");
    let setup = page.split("```sql").nth(1).unwrap().split("```").next().unwrap();
    server.sql("ALTER USER app REQUIRE X509; REVOKE ALL ON test.* FROM app");
    server.sql(&setup.replace("orders.", "test."));
    assert_fails(&format!("{plain}?ssl-mode=required"), StoreError::permanent, "Access denied");
    serves(&url);
    wait_until("the connection was closed", || sessions(&server, "TRUE") == 0);
    assert_eq!(server.sql("SHOW GLOBAL STATUS LIKE 'Aborted_clients'"), "Aborted_clients\t0");
}

#[test]
#[ignore = "needs MariaDB"]
fn the_servers_defaults_and_collations_change_nothing() {
    let mut server = MariaDb::start();
    server.restart_with(&[
        "--autocommit=0",
        "--completion-type=CHAIN",
        "--transaction-isolation=READ-UNCOMMITTED",
        "--sql-mode=ANSI,NO_BACKSLASH_ESCAPES",
        "--default-storage-engine=MyISAM",
        "--default-time-zone=+09:00",
        "--log-bin=binlog",
        "--sync-binlog=1",
        "--binlog-format=STATEMENT",
    ]);
    server.sql("SET GLOBAL sql_select_limit = 1");
    let store = patient(&server.url());
    assert_eq!(store.list(&name("n")), Ok(Vec::new()));
    batches_stand_alone(|| patient(&server.url()));
    serves(&server.url());

    let text = "\\'; -- \0 é";
    assert_eq!(swap(&store, "quotes", None, text), Ok(true));
    let uncommitted = server.hold("UPDATE rimeid_records SET record = 'dirty'");
    assert_eq!(store.get(&name("n"), &name("quotes")).unwrap().unwrap(), text);
    drop(uncommitted);

    server.sql(
        "DELETE FROM rimeid_records; ALTER TABLE rimeid_records \
         MODIFY record TEXT CHARACTER SET utf8mb4 COLLATE utf8mb4_general_ci NOT NULL",
    );
    check_conformance(&store, &name("scratch")).unwrap();
}

#[test]
#[ignore = "needs MariaDB"]
fn a_server_that_can_lose_a_commit_is_refused() {
    let mut server = MariaDb::start();
    let store = patient(&server.url());
    assert!(matches!(store.durability(), Ok(Durability::Sound | Durability::Unknown(_))));
    swap(&store, "a", None, "1").unwrap();
    server.sql("ALTER TABLE rimeid_records ENGINE = MyISAM");
    server.restart_with(&[
        "--log-bin=binlog",
        "--sync-binlog=0",
        "--innodb-flush-log-at-trx-commit=2",
    ]);
    let settings = ["innodb_flush_log_at_trx_commit is 2", "sync_binlog is 0", "is MyISAM"];
    is_refused_as_forgetful(&server.url(), &settings);

    server.sql("SET GLOBAL read_only = ON");
    assert_fails(&server.url(), StoreError::transient, "read_only");
    // As a reader of Aurora is. A server starts so only after a clean shutdown.
    let mut reader = MariaDb::start();
    reader.shut_down();
    reader.restart_with(&["--innodb-read-only"]);
    assert_fails(&reader.url(), StoreError::transient, "read_only");
    server.crash();
    assert_fails(&server.url(), StoreError::no_answer, "refused");
}

#[test]
#[ignore = "needs MariaDB"]
fn a_wait_for_a_lock_or_a_commit_keeps_one_session_at_most() {
    let mut server = MariaDb::start();
    let store = patient(&server.url());
    swap(&store, "a", None, "1").unwrap();
    let waiting = || sessions(&server, "COMMAND = 'Query'");
    for lock in ["LOCK TABLES rimeid_records WRITE", "SELECT * FROM rimeid_records FOR UPDATE"] {
        let _lock = server.hold(lock);
        let error = swap(&MySql::new(&server.url()).unwrap(), "a", Some("1"), "2").unwrap_err();
        assert_says(&error, StoreError::transient, "holds a lock");
        assert_eq!(waiting(), 0);
    }

    let lock = server.hold("SELECT * FROM rimeid_records FOR UPDATE");
    let race = || swap(&patient(&server.url()), "a", Some("1"), "2").unwrap();
    let winners = thread::scope(|scope| {
        let racers = [(); 4].map(|()| scope.spawn(race));
        wait_until("all waited", || sessions(&server, "INFO LIKE 'UPDATE%'") == 4);
        drop(lock);
        racers.map(|racer| usize::from(racer.join().unwrap()))
    });
    assert_eq!(winners.iter().sum::<usize>(), 1);

    wait_for_a_replica(&mut server);
    keeps_one_session_waiting(&server, &store);
    server.restart_with(&["--log-bin=binlog"]);
    assert_eq!(swap(&store, "a", Some("2"), "3"), Ok(true));
}

/// From now on commits wait for a replica. Gives the start of the settings' names.
fn wait_for_a_replica(server: &mut MariaDb) -> &'static str {
    // MySQL has semi-synchronous replication only as a plug-in.
    let source = if server.is_mariadb() {
        "rpl_semi_sync_master"
    } else {
        server.sql("INSTALL PLUGIN rpl_semi_sync_source SONAME 'semisync_source.so'");
        "rpl_semi_sync_source"
    };
    server.restart_with(&LOGGED);
    server.sql(&format!("SET GLOBAL {source}_timeout = 86400000, GLOBAL {source}_enabled = ON"));
    source
}

/// For a server whose commits hang.
fn keeps_one_session_waiting(server: &MariaDb, store: &MySql) {
    let hasty = store.clone().timeout(Duration::from_millis(500));
    let mut keys = 0..;
    for _ in 0..5 {
        wait_until("the error named the earlier request", || {
            let error = swap(&hasty, &keys.next().unwrap().to_string(), None, "1").unwrap_err();
            error.to_string().contains("earlier request")
        });
    }
    assert_eq!(sessions(server, "COMMAND = 'Query'"), 1);
}

#[test]
#[ignore = "needs MariaDB"]
fn a_commit_whose_wait_for_the_replica_was_ended_is_not_durable() {
    let mut server = MariaDb::start();
    swap(&patient(&server.url()), "a", None, "1").unwrap();
    let source = wait_for_a_replica(&mut server);
    let waits = "STATE LIKE '%semi-sync ACK%'";
    // In MySQL a killed commit goes on waiting, and holds up the next.
    let points =
        if server.is_mariadb() { &["AFTER_COMMIT", "AFTER_SYNC"][..] } else { &["AFTER_SYNC"] };
    for point in points {
        server.sql(&format!("SET GLOBAL {source}_wait_point = {point}"));
        let store = MySql::new(&server.url()).unwrap().timeout(Duration::from_secs(10));
        let writer = thread::spawn(move || swap(&store, "a", Some("1"), "1"));
        wait_until("the commit waited", || sessions(&server, waits) == 1);
        let id =
            server.sql(&format!("SELECT ID FROM information_schema.PROCESSLIST WHERE {waits}"));
        server.sql(&format!("KILL QUERY {id}"));
        let error = writer.join().unwrap().unwrap_err();
        if server.is_mariadb() {
            assert_says(&error, StoreError::transient, "cut short");
        }
    }
}

#[test]
#[ignore = "needs MariaDB"]
fn semi_synchronous_replication_that_gives_up_is_reported_and_not_refused() {
    let mut server = MariaDb::start();
    let store = patient(&server.url());
    swap(&store, "a", None, "1").unwrap();
    if server.is_mariadb() {
        assert_eq!(store.durability(), Ok(Durability::Sound));
    } else {
        assert_finds(&store, Durability::Unknown, "whether it has replicas");
    }
    let source = wait_for_a_replica(&mut server);
    server.sql("SET GLOBAL sql_select_limit = 1");
    let store = patient(&server.url());
    assert_eq!(store.durability(), Ok(Durability::Sound));

    let no_replica = if server.is_mariadb() { "wait_no_slave" } else { "wait_no_replica" };
    server.sql(&format!("SET GLOBAL {source}_{no_replica} = OFF"));
    assert_finds(&store, Durability::AtRisk, &format!("{source}_{no_replica} is OFF"));
    assert_eq!(swap(&store, "a", Some("1"), "2"), Ok(true));

    server.sql(&format!("SET GLOBAL {source}_{no_replica} = ON, GLOBAL {source}_timeout = 1"));
    assert_finds(&store, Durability::AtRisk, &format!("{source}_timeout is 1 ms"));
    assert_eq!(swap(&store, "a", Some("2"), "3"), Ok(true));
    assert_finds(&store, Durability::AtRisk, "not waiting");

    server.restart_with(&[&LOGGED[..], &["--skip-innodb-doublewrite"]].concat());
    assert_finds(&patient(&server.url()), Durability::Unknown, "innodb_doublewrite");
    server.restart_with(&["--innodb-flush-method=nosync", "--log-bin=binlog", "--sync-binlog=0"]);
    for setting in ["innodb_flush_method", "sync_binlog"] {
        assert_finds(&patient(&server.url()), Durability::Forgets, setting);
    }
    server.crash();
    store.durability().unwrap_err();
}

#[test]
#[ignore = "needs MariaDB"]
fn mariadb_shows_an_asynchronous_replica() {
    let mut server = MariaDb::start_never_mysql();
    server.restart_with(&LOGGED);
    let store = patient(&server.url());
    assert_eq!(store.durability(), Ok(Durability::Sound));
    server.sql("SET GLOBAL rpl_semi_sync_master_timeout = 86400000");
    server.sql("SET GLOBAL rpl_semi_sync_master_enabled = ON");
    let replica = server.replica();
    assert_eq!(swap(&store, "a", None, "1"), Ok(true));
    check_conformance(&store, &name("scratch")).unwrap();
    assert_eq!(store.durability(), Ok(Durability::Sound));
    assert_finds(&patient(&replica.url()), Durability::AtRisk, "read_only is OFF on a replica");

    server.sql("SET GLOBAL rpl_semi_sync_master_enabled = OFF");
    assert_finds(&store, Durability::AtRisk, "replication is asynchronous");
}

#[test]
#[ignore = "needs MariaDB and Galera"]
fn a_galera_cluster_is_read_afresh_and_asked_for_no_named_lock() {
    let mut server = MariaDb::start_never_mysql();
    server.restart_as_a_cluster(&LOGGED);
    server.sql("SET GLOBAL log_output = 'TABLE', GLOBAL general_log = ON");
    let store = patient(&server.url());
    check_conformance(&store, &name("scratch")).unwrap();
    assert_finds(&store, Durability::Unknown, "cluster");
    server.sql("SET GLOBAL general_log = OFF");
    let was_sent = |text: &str| {
        let log = "SELECT COUNT(*) FROM mysql.general_log";
        server.sql(&format!("{log} WHERE argument LIKE '%{text}%'")) != "0"
    };
    assert!(was_sent("wsrep_sync_wait = 1") && !was_sent("GET_LOCK") && !was_sent("RELEASE_LOCK"));

    server.sql("SET GLOBAL rpl_semi_sync_master_timeout = 86400000");
    server.sql("SET GLOBAL rpl_semi_sync_master_enabled = ON");
    keeps_one_session_waiting(&server, &store);
}

#[test]
#[ignore = "needs MariaDB"]
fn large_batches_are_swapped() {
    let server = MariaDb::start();
    bears_large_batches(&patient(&server.url()));
}
