//! etcd: reaching it, its transactions, and what `doctor` sees of its history.

use std::io::{self, Read};
use std::net::{TcpListener, TcpStream};
use std::process::Command;
use std::time::Duration;
use std::{fs, thread};

use rimeid::Layout;
use rimeid::store::{self, Durability, Name, Store, StoreError, Swap};
use rimeid_servers::{Certificates, Etcd, free_port, wait_until};

use crate::store::access::{assert_fails, assert_says, name, serves};

fn open(cluster: &Etcd) -> store::Etcd {
    store::Etcd::new(&format!("etcd://{}", cluster.endpoints())).unwrap()
}

/// What the command printed. It must succeed.
#[track_caller]
fn rimeid(words: &str, location: &str) -> String {
    let mut command = Command::new(env!("CARGO_BIN_EXE_rimeid"));
    let output = command.args(words.split(' ')).args(["--store", location]).output().unwrap();
    let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert!(output.status.success(), "{said}");
    said
}

#[test]
#[ignore = "needs etcd and openssl"]
fn with_tls_a_password_and_a_member_that_is_down() {
    let (ours, others) = (Certificates::generate(), Certificates::generate());
    let cluster = Etcd::start(1, Some(&ours));
    cluster.require_password();
    let [cert, key] = ["cert.pem", "key.pem"].map(|file| ours.path(file));
    let down = format!("127.0.0.1:{},", free_port());
    let trusting = |tls: &Certificates| {
        let (up, ca) = (cluster.endpoints(), tls.path("ca.pem"));
        format!("etcds://root:hunter2@{down}{up}?cacert={ca}&cert={cert}&key={key}")
    };
    let url = trusting(&ours);
    serves(&url);
    assert_fails(&trusting(&others).replace(&down, ""), StoreError::permanent, "certificate");
    // The member that is down may come back, and with a certificate that is trusted.
    assert_fails(&trusting(&others), StoreError::no_answer, "certificate");
    assert_fails(
        &url.replace("hunter2", "hunter3"),
        StoreError::permanent,
        "authentication failed",
    );
    assert_fails(&url.replace("root:hunter2@", ""), StoreError::permanent, "asks for a login");
    // The authority's own certificate has a common name.
    let named = url.replace("/cert.pem", "/ca.pem").replace("/key.pem", "/ca-key.pem");
    assert_fails(&named, StoreError::permanent, "common name");
}

#[test]
#[ignore = "needs etcd and openssl"]
fn the_systems_authorities_are_trusted_unless_the_url_names_its_own() {
    let (ours, others) = (Certificates::generate(), Certificates::generate());
    let cluster = Etcd::start(1, Some(&ours));
    let [cert, key] = ["cert.pem", "key.pem"].map(|file| ours.path(file));
    let url = format!("etcds://{}?cert={cert}&key={key}", cluster.endpoints());
    let connects = |url: &str, system: &Certificates| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_rimeid"));
        command.args(["nodes", "--store", url]).env("SSL_CERT_FILE", system.path("ca.pem"));
        command.output().unwrap().status.success()
    };
    assert!(connects(&url, &ours));
    assert!(!connects(&url, &others));
    assert!(!connects(&format!("{url}&cacert={}", others.path("ca.pem")), &ours));
}

#[test]
#[ignore = "needs etcd and openssl"]
fn renewed_certificates_are_picked_up() {
    let (ours, stale) = (Certificates::generate(), Certificates::generate());
    let cluster = Etcd::start(1, Some(&ours));
    let [ca, cert, key] = ["ca.pem", "cert.pem", "key.pem"].map(|file| stale.path(file));
    let url = format!("etcds://{}?cacert={ca}&cert={cert}&key={key}", cluster.endpoints());
    let store = store::open(&url).unwrap();
    let renew = |file| fs::copy(ours.path(file), stale.path(file)).unwrap();
    for file in ["ca.pem", "cert.pem", "key.pem"] {
        let said = store.now().unwrap_err().to_string();
        assert!(!said.contains("panicked"), "{said}");
        renew(file);
    }
    store.now().unwrap();

    // In the middle of a renewal, the last files that were whole serve.
    fs::copy(stale.path("ca-key.pem"), &key).unwrap();
    store.now().unwrap();
    assert!(store::open(&url).err().unwrap().to_string().contains("do not fit"));
    fs::remove_file(&cert).unwrap();
    store.now().unwrap();
}

#[test]
#[ignore = "needs etcd"]
fn a_role_limited_to_one_namespace_is_enough_and_outlasts_its_token() {
    let cluster = Etcd::start(1, None);
    let namespace = Name::for_layout(&Layout::DEFAULT);
    for words in [
        "role add ids",
        &format!("role grant-permission ids --prefix readwrite rimeid/{namespace}/"),
        "user add app:hunter2",
        "user grant-role app ids",
    ] {
        cluster.control(words);
    }
    cluster.require_password();
    let url = format!("etcd://app:hunter2@{}", cluster.endpoints());
    assert_eq!(rimeid("gen -n 3", &url).lines().count(), 3);
    let found = rimeid("doctor", &url);
    assert!(found.contains("ok    store's clock") && found.contains("revisions"), "{found}");
    assert_fails(&url, StoreError::permanent, "readwrite on the prefix");

    let (store, keys) = (store::open(&url).unwrap(), ["a", "b"].map(name));
    let swaps = keys.each_ref().map(|key| Swap { key, expected: None, new: "1" });
    assert!(store.compare_and_swap_each(&name("other"), &swaps).iter().all(Result::is_err));
    // This ends every token.
    cluster.control("--user root:hunter2 auth disable");
    cluster.control("auth enable");
    assert_eq!(store.compare_and_swap_each(&namespace, &swaps), [Ok(true), Ok(true)]);
}

#[test]
#[ignore = "needs etcd"]
fn a_needless_login_and_a_gateway_that_is_off_are_named() {
    let (open, closed) = (
        Etcd::start(1, None),
        Etcd::start_with(1, None, |etcd| _ = etcd.arg("--enable-grpc-gateway=false")),
    );
    let (open, closed) = (open.endpoints(), closed.endpoints());
    assert_fails(&format!("etcd://app:hunter2@{open}"), StoreError::permanent, "out of the URL");
    assert_fails(&format!("etcd://{closed}"), StoreError::permanent, "gateway is off");
    assert_fails(&format!("etcd://127.0.0.1:{}", free_port()), StoreError::no_answer, "refused");
}

#[test]
#[ignore = "needs etcd"]
fn many_swaps_take_few_transactions_under_any_limit() {
    for (limit, transactions) in [("128", 2), ("20", 13)] {
        let cluster = Etcd::start_with(1, None, |etcd| _ = etcd.args(["--max-txn-ops", limit]));
        let (store, space) = (open(&cluster), name("space"));
        let keys: Vec<_> = (0..200).map(name).collect();
        for taken in [7, 150] {
            assert_eq!(store.compare_and_swap(&space, &keys[taken], None, ""), Ok(true));
        }
        let before = store.history().unwrap().revisions;
        let swaps: Vec<_> = keys.iter().map(|key| Swap { key, expected: None, new: "1" }).collect();
        let expected: Vec<_> = (0..200).map(|key| Ok(key != 7 && key != 150)).collect();
        assert_eq!(store.compare_and_swap_each(&space, &swaps), expected);
        assert_eq!(store.list(&space).unwrap().iter().filter(|pair| pair.1 == "1").count(), 198);
        assert_eq!(store.history().unwrap().revisions - before, transactions);
    }
}

#[test]
#[ignore = "needs etcd"]
fn a_list_has_all_its_pages() {
    let cluster = Etcd::start(1, None);
    let (store, space) = (open(&cluster).timeout(Duration::from_secs(60)), name("space"));
    let mut keys: Vec<_> = (0..5000).map(name).collect();
    keys.sort();
    let swaps: Vec<_> = keys.iter().map(|key| Swap { key, expected: None, new: "1" }).collect();
    store.compare_and_swap_each(&space, &swaps);
    let listed: Vec<_> = store.list(&space).unwrap().into_iter().map(|(key, _)| key).collect();
    assert_eq!(listed, keys);
}

#[test]
#[ignore = "needs etcd"]
fn a_swap_that_was_sent_twice_is_not_reported_as_lost() {
    let cluster = Etcd::start(1, None);
    // It stands for a member that passes one request on, and dies before it answers.
    let dying = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("etcd://{},{}", dying.local_addr().unwrap(), cluster.endpoints());
    let mut member = TcpStream::connect(cluster.endpoints()).unwrap();
    thread::spawn(move || {
        let (client, _) = dying.accept().unwrap();
        let (mut from, mut to) = (client.try_clone().unwrap(), member.try_clone().unwrap());
        thread::spawn(move || io::copy(&mut from, &mut to));
        member.read_exact(&mut [0]).unwrap();
        client.shutdown(std::net::Shutdown::Both).unwrap();
    });
    let store = store::Etcd::new(&url).unwrap().timeout(Duration::from_secs(60));
    let swap = || store.compare_and_swap(&name("a"), &name("b"), None, "1");
    assert!(swap().unwrap_err().to_string().contains("failed during a write"));
    assert_eq!(store.get(&name("a"), &name("b")), Ok(Some("1".into())));
    assert_eq!(swap(), Ok(false));
}

#[test]
#[ignore = "needs etcd"]
fn a_member_that_does_not_sync_is_a_risk_and_one_that_is_down_a_doubt() {
    let (sound, unsynced) =
        (Etcd::start(1, None), Etcd::start_with(1, None, |etcd| _ = etcd.arg("--unsafe-no-fsync")));
    sound.require_password();
    let (sound, unsynced) = (sound.endpoints(), unsynced.endpoints());
    let down = format!("127.0.0.1:{}", free_port());
    let at = |members: &str| store::open(&format!("etcd://root:hunter2@{members}")).unwrap();
    assert_eq!(at(&sound).durability(), Ok(Durability::Sound));
    assert_eq!(at(&sound).location(), Some(format!("etcd://{sound}")));

    let all = at(&format!("{sound},{down},{unsynced}"));
    let Ok(Durability::AtRisk(why)) = all.durability() else { panic!("no risk was seen") };
    assert!(why.contains(&format!("{unsynced} runs with --unsafe-no-fsync")), "{why}");

    let found = at(&format!("{sound},{down}")).durability().unwrap();
    assert!(matches!(found, Durability::Unknown(why) if why.contains(&format!("{down} gives no"))));
    assert_says(&at(&down).durability().unwrap_err(), StoreError::no_answer, "refused");
}

/// The line of `doctor` on the history, and the advice under it.
fn history(cluster: &Etcd) -> String {
    let found = rimeid("doctor", &format!("etcd://{}", cluster.endpoints()));
    let start = found.find("  history").unwrap() - "warn".len();
    found[start..].into()
}

/// Writes until `bytes` of the database are in use.
fn fill(cluster: &Etcd, bytes: u64) {
    let (store, text) = (open(cluster), "x".repeat(100_000));
    wait_until("the history grew", || {
        let old = store.get(&name("a"), &name("b")).unwrap();
        assert_eq!(store.compare_and_swap(&name("a"), &name("b"), old.as_deref(), &text), Ok(true));
        store.history().unwrap().bytes >= bytes
    });
}

const QUOTA: &str = "--quota-backend-bytes=20000000";

#[test]
#[ignore = "needs etcd"]
fn the_doctor_sees_a_history_that_nothing_compacts_and_leaves_it_alone() {
    let cluster = Etcd::start_with(1, None, |etcd| _ = etcd.arg(QUOTA));
    let found = history(&cluster);
    assert!(found.starts_with("note") && found.contains("--auto-compaction-retention"), "{found}");
    fill(&cluster, 3_500_000);
    let found = history(&cluster);
    assert!(found.starts_with("warn") && found.contains("no sign of auto-compaction"), "{found}");
    assert!(cluster.control("get rimeid/ --prefix --rev 2").contains("doctor"));
}

#[test]
#[ignore = "needs etcd"]
fn the_doctor_is_content_with_auto_compaction_until_the_quota_comes_near() {
    let by_flag = |etcd: &mut Command| _ = etcd.args([QUOTA, "--auto-compaction-retention=10m"]);
    let cluster = Etcd::start_with(1, None, by_flag);
    fill(&cluster, 3_500_000);
    assert!(history(&cluster).starts_with("ok"));
    fill(&cluster, 12_000_000);
    assert!(history(&cluster).contains("Shorten --auto-compaction-retention"));

    let cluster =
        Etcd::start_with(1, None, |etcd| _ = etcd.env("ETCD_AUTO_COMPACTION_RETENTION", "1s"));
    fill(&cluster, 0);
    wait_until("it compacted", || open(&cluster).history().unwrap().uncompacted_for.is_none());
    assert!(history(&cluster).starts_with("ok"));
}
