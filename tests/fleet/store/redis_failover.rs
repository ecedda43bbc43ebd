//! The Redis store on a real cluster and behind real Sentinels, through a failover of each.

use std::time::Duration;

use rimeid::store::{self, Durability, Store, StoreError};
use rimeid::{Generator, Lease};
use rimeid_servers::{Certificates, Redis, free_port, wait_until};

use crate::store::access::{assert_fails, batches_stand_alone, name, serves, swap};

const DURABLE: &str = "--appendonly yes --appendfsync always --masterauth hunter2 \
    --repl-diskless-sync-delay 0";

fn patient(url: &str) -> store::Redis {
    store::Redis::new(url).unwrap().timeout(Duration::from_secs(60))
}

fn addresses(servers: &[&Redis]) -> String {
    let each: Vec<_> = servers.iter().map(|it| format!("127.0.0.1:{}", it.port())).collect();
    each.join(",")
}

/// The first member has all but two slots, and so the records. The next two have one each.
fn cluster<const N: usize>(tls: Option<&Certificates>, options: &str) -> [Redis; N] {
    let buses = [(); N].map(|()| free_port());
    let members = buses.map(|bus| {
        let cluster = "--cluster-enabled yes --cluster-node-timeout 2000";
        Redis::start_with(tls, &format!("{DURABLE} {cluster} --cluster-port {bus} {options}"))
    });
    let page = include_str!("../../../docs/stores/redis.md");
    let user = page.lines().filter(|line| line.starts_with("ACL SETUSER"));
    for (at, member) in members.iter().enumerate() {
        for line in user.clone() {
            assert_eq!(member.command(&line.replace("PASSWORD", "hunter2")), "OK");
        }
        member.command(&format!("CLUSTER SET-CONFIG-EPOCH {}", at + 1));
        if let Some(slots) = ["2 16383", "0 0", "1 1"].get(at) {
            assert_eq!(member.command(&format!("CLUSTER ADDSLOTSRANGE {slots}")), "OK");
        }
        for (other, bus) in members.iter().zip(buses).take(at) {
            member.command(&format!("CLUSTER MEET 127.0.0.1 {} {bus}", other.port()));
        }
    }
    let is_up = |member: &Redis| member.command("CLUSTER INFO").contains("cluster_state:ok");
    wait_until("the cluster was up", || members.iter().all(is_up));
    members
}

/// Crashes the primary beside a generator, once its replica has all that it wrote.
fn outlives_a_failover(url: &str, primary: &mut Redis, replica: &Redis) {
    wait_until("it replicated", || replica.command("INFO replication").contains("link_status:up"));
    let store = patient(url);
    assert!(matches!(store.durability(), Ok(Durability::AtRisk(why)) if why.contains("replicas")));
    let lease = || Lease::new(store.clone()).window(Duration::from_secs(600)).within(0..2);
    let build = || Generator::builder().lease(lease()).build().unwrap();
    let before = build();
    assert_eq!(swap(&store, "last", None, "replicated"), Ok(true));
    let offset = |server: &Redis| {
        let info = server.command("INFO replication");
        let line = info.lines().find_map(|line| line.strip_prefix("master_repl_offset:"));
        line.unwrap().trim().parse::<u64>().unwrap()
    };
    let written = offset(primary);
    wait_until("the replica caught up", || offset(replica) >= written);

    primary.crash();
    // An attempt that no other address answers waits out a silent one.
    let hasty = store.clone().timeout(Duration::from_secs(2));
    wait_until("the replica took a write", || {
        swap(&hasty, "last", Some("replicated"), "replicated") == Ok(true)
    });
    assert!(replica.command("ROLE").starts_with("master"));
    assert_ne!(build().node(), before.node());
    before.next_id().unwrap();
    before.close().unwrap();

    // The old primary comes back with the records as they were.
    assert_eq!(swap(&store, "last", Some("replicated"), "new"), Ok(true));
    primary.restart();
    wait_until("the store answered", || {
        hasty.get(&name("n"), &name("last")).map(|it| assert_eq!(it.unwrap(), "new")).is_ok()
    });
}

#[test]
#[ignore = "needs Redis"]
fn a_cluster_serves_through_any_member_and_outlives_the_one_that_was_named() {
    let [mut first, second, third, replica] = cluster(None, "");
    let url = |members: &[&Redis]| format!("redis://rimeid:hunter2@{}", addresses(members));
    serves(&url(&[&second]));
    batches_stand_alone(|| patient(&url(&[&third, &first])));
    assert_fails(&format!("{}/2", url(&[&first])), StoreError::permanent, "must be 0");

    let store = patient(&url(&[&second]));
    assert_eq!(store.durability(), Ok(Durability::Sound));
    first.command("CONFIG SET appendfsync no");
    assert!(matches!(store.durability(), Ok(Durability::Forgets(_))));
    first.command("CONFIG SET appendfsync always");

    let id = first.command("CLUSTER MYID");
    assert_eq!(replica.command(&format!("CLUSTER REPLICATE {id}")), "OK");
    let knows = |member: &&Redis| member.command("CLUSTER NODES").contains(&format!("slave {id}"));
    wait_until("all knew the replica", || [&first, &second, &third].iter().all(knows));
    assert_eq!(swap(&patient(&url(&[&replica])), "a", None, "1"), Ok(true));
    outlives_a_failover(&url(&[&first]), &mut first, &replica);
}

#[test]
#[ignore = "needs Redis"]
fn records_are_followed_while_their_slot_moves() {
    let [from, to, _third] = cluster(None, "");
    let store = patient(&format!("redis://rimeid:hunter2@{}", addresses(&[&from])));
    let slot = format!("CLUSTER SETSLOT {}", from.command("CLUSTER KEYSLOT rimeid:n"));
    let [from_id, to_id] = [&from, &to].map(|member| member.command("CLUSTER MYID"));
    assert_eq!(swap(&store, "a", None, "0"), Ok(true));
    let steps = [
        (&to, format!("{slot} IMPORTING {from_id}")),
        (&from, format!("{slot} MIGRATING {to_id}")),
        (&from, format!("MIGRATE 127.0.0.1 {} rimeid:n 0 60000 AUTH hunter2", to.port())),
        (&to, format!("{slot} NODE {to_id}")),
        (&from, format!("{slot} NODE {to_id}")),
    ];
    for (count, (member, step)) in steps.iter().enumerate() {
        assert_eq!(member.command(step), "OK");
        let [old, new] = [count, count + 1].map(|it| it.to_string());
        assert_eq!(swap(&store, "a", None, "again"), Ok(false), "{step}");
        assert_eq!(swap(&store, "a", Some(&old), &new), Ok(true), "{step}");
    }
    assert_eq!(to.command("HGET rimeid:n a"), "5");
}

#[test]
#[ignore = "needs Redis and openssl"]
fn members_that_are_known_by_address_may_show_the_certificate_of_the_urls_name() {
    let tls = Certificates::generate_for("DNS:localhost");
    let [_first, second, _third] = cluster(Some(&tls), "--tls-cluster yes");
    let [ca, cert, key] = ["ca.pem", "cert.pem", "key.pem"].map(|file| tls.path(file));
    let port = second.port();
    let url = format!("rediss://rimeid:hunter2@localhost:{port}?cacert={ca}&cert={cert}&key={key}");
    serves(&url);
    assert_fails(&url.replace("localhost", "127.0.0.1"), StoreError::permanent, "certificate");
}

#[test]
#[ignore = "needs Redis"]
fn sentinels_name_the_primary_before_and_after_a_failover() {
    let mut primary = Redis::start_with(None, DURABLE);
    let of_primary = format!("{DURABLE} --replicaof 127.0.0.1 {}", primary.port());
    let replica = Redis::start_with(None, &of_primary);
    wait_until("it replicated", || replica.command("INFO replication").contains("link_status:up"));
    let sentinels = [(); 3].map(|()| primary.sentinel(Some("hunter2")));
    wait_until("the Sentinels had met", || {
        let knows = |state: String| state.contains("slaves=1,sentinels=3");
        sentinels.iter().all(|sentinel| knows(sentinel.command("INFO sentinel")))
    });
    let [one, two, three] = &sentinels;
    let url = format!("redis://:hunter2@{}/3?master=ids", addresses(&[one, two, three]));
    assert_eq!(patient(&url).location(), Some(url.replace(":hunter2@", "")));

    // A silent Sentinel hides none of the others.
    one.signal(libc::SIGSTOP);
    assert_eq!(swap(&store::Redis::new(&url).unwrap(), "a", None, "1"), Ok(true));
    assert_eq!(primary.command("-n 3 HGET rimeid:n a"), "1");
    outlives_a_failover(&url, &mut primary, &replica);
}

#[test]
#[ignore = "needs Redis"]
fn sentinels_have_any_login_and_a_wrong_address_says_so() {
    let (primary, other) = (Redis::start(), Redis::start());
    let url = |at: &[&Redis], options| format!("redis://:hunter2@{}?{options}", addresses(at));
    let (open, closed) = (primary.sentinel(None), primary.sentinel(Some("hunter3")));
    serves(&url(&[&open], "master=ids"));
    patient(&url(&[&closed], "master=ids&sentinel_password=hunter3")).now().unwrap();
    for (url, words) in [
        (url(&[&closed], "master=ids"), "refuses the user or the password"),
        (url(&[&closed], "").replace("hunter2", "hunter3"), "?master="),
        (url(&[&open], "master=orders"), "watches no master of that name"),
        (url(&[&primary], "master=ids"), "address of a Sentinel"),
        (url(&[&primary, &other], ""), "several servers"),
    ] {
        assert_fails(&url, StoreError::permanent, words);
    }
}
