//! A database that is its own store, and loses the record of its node id.

use std::process::{Command, Output};

use rimeid::store::{Directory, Store};
use rimeid::{Error, Generator, Layout, Lease, NodeState, store};
use rimeid_servers::Postgres;

use super::{WORD_2, rimeid, with_functions};

fn run(words: &str, store: &str) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_rimeid"));
    command.args(words.split(' ')).args(["--store", store]).output().unwrap()
}

fn state(store: impl Store, node: u64) -> Option<NodeState> {
    let holders = Lease::new(store).inspect(&Layout::DEFAULT).unwrap().holders;
    holders.into_iter().find(|holder| holder.node == node).map(|holder| holder.state)
}

#[test]
#[ignore = "needs PostgreSQL"]
fn no_lease_takes_the_node_id_of_the_stores_own_database() {
    let server = Postgres::start(None);
    rimeid(&server, &["gen", "--node=1023"]);
    server.psql("CREATE TABLE backup AS TABLE rimeid_records");
    server.script(WORD_2).unwrap();
    server.script(&rimeid(&server, &["sql", "--schema=b", "--namespace=b", "--node=7"])).unwrap();
    let lease = || Lease::new(store::open(&server.url()).unwrap());
    let restore = "TRUNCATE rimeid_records; INSERT INTO rimeid_records TABLE backup";
    for loss in [restore, "TRUNCATE rimeid_records", "DROP TABLE rimeid_records"] {
        server.psql(loss);
        let given = Generator::builder().node(1023).lease(lease()).build();
        assert!(matches!(given, Err(Error::NodeReserved { node: 1023, .. })), "{given:?}");
        server.psql(loss);
        for words in [
            "gen --within 1023..1024",
            "sql --within 1023..1024",
            "gen --namespace b --within 7..8",
        ] {
            let said = String::from_utf8(run(words, &server.url()).stderr).unwrap();
            assert!(said.contains("no free node id"), "{words}: {said}");
        }
        assert_eq!(
            server.value("SELECT count(*) FROM rimeid_records WHERE key = 'node-1023'"),
            "1"
        );
        rimeid(&server, &["gen", "--node=7"]);
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn it_is_freed_only_once_the_database_has_another() {
    let server = with_functions(&["--node=7"]);
    let said = String::from_utf8(run("nodes free 7", &server.url()).stderr).unwrap();
    assert!(said.contains("next_id() has the node id 7"), "{said}");
    server.script(&rimeid(&server, &["sql", "--claim", "--node=8"])).unwrap();
    rimeid(&server, &["nodes", "free", "7"]);
    rimeid(&server, &["gen", "--node=7"]);

    // A role that may not read the catalog still has a store.
    server.psql(
        "CREATE ROLE guest LOGIN PASSWORD 'hunter2'; GRANT ALL ON rimeid_records TO guest; \
         REVOKE SELECT ON pg_proc FROM PUBLIC",
    );
    assert!(run("gen", &server.url().replace("app:", "guest:")).status.success());
}

#[test]
#[ignore = "needs PostgreSQL"]
fn it_stays_set_aside_through_a_move_to_the_database_and_back() {
    let (server, folder) = (Postgres::start(None), tempfile::tempdir().unwrap());
    let (url, path) = (server.url(), folder.path().to_str().unwrap());
    let script = run(&format!("sql --node 7 --database {url}"), path).stdout;
    server.script(&String::from_utf8(script).unwrap()).unwrap();
    for (from, to) in [(path, &*url), (&url, path)] {
        let mut command = Command::new(env!("CARGO_BIN_EXE_rimeid"));
        let moved = command.args(["move", "--from", from, "--to", to]).output().unwrap();
        assert!(moved.status.success(), "{}", String::from_utf8_lossy(&moved.stderr));
    }
    assert_eq!(state(Directory::new(path), 7), Some(NodeState::Reserved));
}
