//! Every binding on every kind of server, in one ID space with Rust and SQL.
//!
//! `.ci/bindings` builds a program of each. It reads the environment, takes two leases, prints one ID under
//! each, and closes nothing. C and Python take the second lease by forking.
#![cfg(all(unix, feature = "remote-stores"))]

use std::collections::BTreeSet;
use std::process::Command;

use rimeid::{Generator, Id, Layout, Lease, NodeState, store};
use rimeid_servers::{Etcd, Kubernetes, MariaDb, Postgres, Redis, away_from_clusters};

const PROGRAMS: &str = concat!(env!("CARGO_TARGET_TMPDIR"), "/programs");

fn is_shared_with_every_binding(url: &str) {
    let lease = Lease::new(store::open(url).unwrap());
    // This is how `rimeid sql` gets a node id for a database.
    let of_sql = lease.reserve_free_node(&Layout::DEFAULT).unwrap();
    let ours = Generator::builder().lease(lease.clone()).build().unwrap();
    let fingerprint = ours.health().fingerprint.unwrap().to_string();
    for language in ["c", "python", "java", "node"] {
        let mut program = Command::new(format!("{PROGRAMS}/{language}"));
        program.env_clear().env("RIMEID_STORE", url).env("RIMEID_EXPECT", &fingerprint);
        let output = program.env("RIMEID_WINDOW", "5m").output().unwrap();
        assert!(output.status.success(), "{language}: {}", String::from_utf8_lossy(&output.stderr));

        let ids = String::from_utf8(output.stdout).unwrap();
        let nodes: BTreeSet<_> = ids.lines().map(|id| id.parse::<Id>().unwrap().node()).collect();
        assert!(nodes.len() == 2 && nodes.is_disjoint(&[of_sql, ours.node()].into()), "{nodes:?}");
        let holders = lease.holders(&Layout::DEFAULT).unwrap();
        let released = holders.iter().filter(|holder| holder.state == NodeState::Released);
        assert!(nodes.is_subset(&released.map(|holder| holder.node).collect()), "{holders:?}");
    }
    let mut daemons = Command::new(format!("{PROGRAMS}/daemons"));
    let output = daemons.env_clear().env("RIMEID_STORE", url).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

#[test]
#[ignore = "needs PostgreSQL, and .ci/bindings"]
fn postgres() {
    is_shared_with_every_binding(&Postgres::start(None).url());
}

#[test]
#[ignore = "needs MariaDB, and .ci/bindings"]
fn mysql() {
    is_shared_with_every_binding(&MariaDb::start().url());
}

#[test]
#[ignore = "needs Redis, and .ci/bindings"]
fn redis() {
    is_shared_with_every_binding(&Redis::start().url());
}

#[test]
#[ignore = "needs etcd, and .ci/bindings"]
fn etcd() {
    let etcd = Etcd::start(1, None);
    is_shared_with_every_binding(&format!("etcd://{}", etcd.endpoints()));
}

#[test]
#[ignore = "needs kube-apiserver, and .ci/bindings"]
fn kubernetes() {
    away_from_clusters(|| is_shared_with_every_binding(&Kubernetes::start().url()));
}
