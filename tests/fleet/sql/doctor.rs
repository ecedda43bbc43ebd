//! What `rimeid doctor` says of a database's node id.

use std::process::Command;

use rimeid_servers::Postgres;
use serde_json::Value;

use super::{WORD_1, rimeid, sql_for};

/// The findings of the check `database`, each as its grade and its words.
fn findings(server: &Postgres, options: &[&str]) -> String {
    let mut doctor = Command::new(env!("CARGO_BIN_EXE_rimeid"));
    let output = doctor.args(["doctor", "--json", "--store", &server.url()]).args(options).output();
    let printed = String::from_utf8(output.unwrap().stdout).unwrap();
    assert!(printed.contains("durability") && !printed.contains("hunter2"), "{printed}");
    let checks = printed.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let ours = checks.filter(|check| check["check"] == "database");
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    ours.map(|check| format!("{}: {}\n", text(&check["grade"]), text(&check["found"]))).collect()
}

#[track_caller]
fn assert_found(findings: String, grade: &str, words: &str) {
    assert!(findings.starts_with(grade) && findings.contains(words), "{findings}");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_node_id_must_still_be_set_aside_for_this_database() {
    let server = Postgres::start(None);
    let (url, sql) = (server.database("orders", ""), |options: &[&str]| rimeid(&server, options));
    let run =
        |options: &[&str]| server.script_through(&url, &sql_for(&server, &url, options)).unwrap();
    let doctor = || findings(&server, &["--database", &url]);
    assert_eq!(findings(&server, &[]), "");
    assert_found(doctor(), "fail", "has no next_id()");
    server.script_through(&url, &sql(&["sql", "--migration"])).unwrap();
    assert_found(doctor(), "fail", "has no node id");
    run(&["--claim", "--label=orders", "--node=1023"]);
    assert_found(doctor(), "ok", "has the node id 1023, which is set aside for \"orders\"");
    assert_found(findings(&server, &["--database", &url, "--layout=twitter"]), "note", "layout");

    let copy = server.database("copy", "TEMPLATE orders");
    assert_found(findings(&server, &["--database", &copy]), "fail", "this is a copy");
    assert_found(findings(&server, &["--database", &format!("{copy}2")]), "fail", "copy2");

    sql(&["nodes", "free", "1023"]);
    assert_found(doctor(), "fail", "is not set aside");
    sql(&["sql", "--label=billing", "--node=1023"]);
    assert_found(doctor(), "fail", "was set aside anew for \"billing\"");
    run(&["--claim", "--node=1023"]);
    assert_found(doctor(), "ok", "1023");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn the_stores_own_database_is_checked_even_with_released_functions() {
    let server = Postgres::start(None);
    server.script(WORD_1).unwrap();
    assert_found(findings(&server, &[]), "fail", "1023, which is not set aside");
    rimeid(&server, &["nodes", "reserve", "1023"]);
    assert_found(findings(&server, &[]), "ok", "1023, which is set aside");
    server.script(&WORD_1.replace("\"rimeid\"", "tenant")).unwrap();
    assert_found(findings(&server, &[]), "fail", "the schema tenant has too");
}
