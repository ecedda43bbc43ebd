//! The Redis store on a real server.

use std::fs;
use std::time::Duration;

use rimeid::store::{self, Durability, Store, StoreError};
use rimeid_servers::{Certificates, Redis, free_port, wait_until};

use crate::store::access::{
    assert_fails, assert_says, batches_stand_alone, is_refused_as_forgetful, name, serves, swap,
};

fn patient(url: &str) -> store::Redis {
    store::Redis::new(url).unwrap().timeout(Duration::from_secs(60))
}

/// The clients besides the one that asks.
fn clients(server: &Redis) -> usize {
    server.command("CLIENT LIST").lines().count() - 1
}

#[track_caller]
fn assert_is_unknown(store: &store::Redis, words: &str) {
    let found = store.durability();
    assert!(matches!(&found, Ok(Durability::Unknown(why)) if why.contains(words)), "{found:?}");
}

#[test]
fn a_url_that_cannot_be_honoured_is_refused_and_not_echoed() {
    for (url, words) in [
        ("redis://hunter2@127.0.0.1", "needs a password"),
        ("redis://:hunter2@127.0.0.1/orders", "database's number"),
        ("redis://127.0.0.1?master=ids%26sentinel_password:hunter2", "master has letters"),
        ("redis://127.0.0.1?sentinel_password=hunter2", "need the option master"),
        ("redis://:hunter2@127.0.0.1?master=a&master=b", "at most once"),
        ("redis://:hunter2@", "not host:port"),
        ("redis://127.0.0.1?password=hunter2", "options are"),
        ("redis://:hunter2@127.0.0.1?cacert=ca.pem", "need TLS"),
        ("rediss://:hunter2@127.0.0.1?cert=cert.pem", "go together"),
        ("rediss://:hunter2@127.0.0.1/#insecure", "database's number"),
    ] {
        let said = store::Redis::new(url).unwrap_err().to_string();
        assert!(said.contains(words) && !said.contains("hunter"), "{said}");
    }
    assert_eq!(format!("{:?}", patient("REDISS://app:hunter2@[::1]/3")), "rediss://[::1]:6379/3");
    let watched = patient("redis://127.0.0.1,[::1]:7?sentinel_password=hunter2&master=ids");
    assert_eq!(format!("{watched:?}"), "redis://127.0.0.1:26379,[::1]:7/0?master=ids");
}

#[test]
#[ignore = "needs Redis and openssl"]
fn with_tls_a_password_and_the_fewest_rights() {
    let (ours, others) = (Certificates::generate(), Certificates::generate());
    let server = Redis::start_with(Some(&ours), "--appendonly yes --appendfsync always");
    let page = include_str!("../../../docs/stores/redis.md");
    let setup = page.lines().find(|line| line.starts_with("ACL SETUSER")).unwrap();
    assert_eq!(server.command(&setup.replace("PASSWORD", "hunter2")), "OK");

    let [ca, cert, key] = ["ca.pem", "cert.pem", "key.pem"].map(|file| others.path(file));
    let bare = format!("rediss://rimeid:hunter2@127.0.0.1:{}/2", server.port());
    let url = format!("{bare}?cacert={ca}&cert={cert}&key={key}");
    assert_fails(&url, StoreError::permanent, "certificate");
    assert_fails(&bare, StoreError::permanent, "certificate");
    assert_fails(&format!("{bare}?cacert=/missing"), StoreError::permanent, "/missing");

    // Renewed files are picked up.
    let store = patient(&url);
    store.now().unwrap_err();
    for file in ["ca.pem", "cert.pem", "key.pem"] {
        fs::copy(ours.path(file), others.path(file)).unwrap();
    }
    store.now().unwrap();

    assert_fails(&url.replace("hunter2", "hunter3"), StoreError::permanent, "the password");
    assert_fails(&url.replace("rimeid:hunter2@", ""), StoreError::permanent, "needs a password");
    serves(&url);
    assert_eq!(store.durability(), Ok(Durability::Sound));
    assert_eq!(store.location(), Some(format!("rediss://127.0.0.1:{}/2", server.port())));
    assert_eq!(server.command("ACL SETUSER rimeid -info"), "OK");
    assert_is_unknown(&store, "may not run INFO");
    batches_stand_alone(|| patient(&url));
    assert!(server.command("INFO keyspace").lines().nth(1).unwrap().starts_with("db2:"));
    wait_until("the connection was closed", || clients(&server) == 0);
}

#[test]
#[ignore = "needs Redis"]
fn a_server_that_forgets_is_refused_and_one_that_does_not_say_gives_only_leases() {
    let stock = Redis::start_with(None, "");
    is_refused_as_forgetful(
        &stock.url(),
        &["appendonly is no, not yes", "appendfsync is everysec"],
    );
    let managed = Redis::start_with(None, "--rename-command CONFIG hidden");
    let store = || rimeid::store::open(&managed.url()).unwrap();
    let ids = rimeid::Generator::builder().lease(rimeid::Lease::new(store())).build().unwrap();
    assert_eq!(ids.health().problem, None);
    let refusal = rimeid::Tickets::builder(store()).build().unwrap_err();
    assert!(refusal.to_string().contains("appendonly is not shown to be yes"), "{refusal}");
    assert!(matches!(patient(&managed.url()).durability(), Ok(Durability::Hidden(_))));

    let server = Redis::start();
    for (setting, is_a_risk) in [
        ("maxmemory-policy volatile-lru", false),
        ("maxmemory-policy allkeys-lru", true),
        ("maxmemory-policy noeviction", false),
        ("no-appendfsync-on-rewrite yes", true),
    ] {
        assert_eq!(server.command(&format!("CONFIG SET {setting}")), "OK");
        let found = patient(&server.url()).durability().unwrap();
        assert_eq!(matches!(found, Durability::Forgets(_)), is_a_risk, "{setting}");
    }
}

#[test]
#[ignore = "needs Redis"]
fn a_primary_with_a_replica_is_at_risk_but_not_refused() {
    let (mut primary, replica) = (Redis::start(), Redis::start_with(None, "--masterauth hunter2"));
    let store = patient(&primary.url());
    assert_eq!(store.durability(), Ok(Durability::Sound));

    replica.command(&format!("REPLICAOF 127.0.0.1 {}", primary.port()));
    let is_at_risk = || matches!(store.durability(), Ok(Durability::AtRisk(why)) if why.contains("replicas is 1"));
    wait_until("the replica was seen", is_at_risk);

    drop(replica);
    wait_until("the replica was gone", || !is_at_risk());
    assert_is_unknown(&store, "has had a replica");
    primary.crash();
    store.durability().unwrap_err();
}

#[test]
#[ignore = "needs Redis"]
fn settings_that_a_restart_would_undo_are_doubted() {
    let mut server = Redis::start_with(None, "--appendonly yes");
    let store = patient(&server.url());
    server.command("CONFIG SET appendfsync always");
    assert_is_unknown(&store, "CONFIG REWRITE");
    // This fails, since the server has no file.
    server.command("CONFIG REWRITE");
    assert_is_unknown(&store, "CONFIG REWRITE");

    server.restart();
    wait_until(
        "the old setting was seen",
        || matches!(store.durability(), Ok(Durability::Forgets(why)) if why.contains("everysec")),
    );
}

#[test]
#[ignore = "needs Redis"]
fn what_is_no_primary_or_has_no_room_says_so() {
    let mut server = Redis::start();
    let store = patient(&server.url());
    server.command("SET rimeid:a text");
    assert_fails(&server.url(), StoreError::permanent, "WRONGTYPE");
    server.command("CONFIG SET maxmemory 1");
    assert_says(&swap(&store, "a", None, "1").unwrap_err(), StoreError::transient, "OOM");
    server.command(&format!("REPLICAOF 127.0.0.1 {}", free_port()));
    assert_fails(&server.url(), StoreError::transient, "replica");
    server.crash();
    assert_fails(&server.url(), StoreError::no_answer, "refused");

    let member =
        Redis::start_with(None, &format!("--cluster-enabled yes --cluster-port {}", free_port()));
    assert_fails(&member.url(), StoreError::no_answer, "the cluster is down");
}

#[test]
#[ignore = "needs Redis"]
fn a_write_outlives_a_crash_and_an_outage_leaves_nothing_behind() {
    let mut server = Redis::start();
    let store = patient(&server.url());
    assert_eq!(swap(&store, "a", None, ""), Ok(true));
    assert_eq!(swap(&store, "a", None, "1"), Ok(false));
    server.restart();
    wait_until("the record was back", || store.get(&name("n"), &name("a")) == Ok(Some("".into())));

    let hasty = store.clone().timeout(Duration::from_millis(200));
    let fails = || {
        let error = swap(&hasty, "a", Some(""), "").unwrap_err();
        assert_says(&error, StoreError::no_answer, "no answer within");
    };
    server.command("CLIENT PAUSE 60000 WRITE");
    (0..5).for_each(|_| fails());
    wait_until("no client was left waiting", || clients(&server) == 0);
    server.command("CLIENT UNPAUSE");

    server.signal(libc::SIGSTOP);
    (0..5).for_each(|_| fails());
    server.signal(libc::SIGCONT);
    assert_eq!(swap(&store, "a", Some(""), "2"), Ok(true));
    wait_until("every connection was closed", || clients(&server) == 0);
}
