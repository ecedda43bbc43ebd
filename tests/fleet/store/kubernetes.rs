//! The Kubernetes store on a real API server, as the example's service account.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;
use std::thread::sleep;
use std::time::Duration;

use rimeid::store::{self, Name, Store, Swap};
use rimeid_servers::{Certificates, Kubernetes, away_from_clusters, kubeconfig, wait_until};
use serde_json::{Value, json};

use crate::store::access::{refusal, serves};

const LEASES: &str = "/apis/coordination.k8s.io/v1/namespaces/rimeid/leases";

pub fn name(text: &str) -> Name {
    text.parse().unwrap()
}

/// The URL of a store with this kubeconfig.
fn url_with(server: &Kubernetes, config: &Value) -> String {
    let path = server.tls.path("other-kubeconfig");
    fs::write(&path, config.to_string()).unwrap();
    format!("k8s://rimeid?kubeconfig={path}")
}

fn url_as(server: &Kubernetes, user: Value) -> String {
    url_with(server, &kubeconfig(server.cluster(), user))
}

#[track_caller]
pub fn assert_says(said: impl ToString, words: &str) {
    let said = said.to_string();
    assert!(said.contains(words) && !said.contains("hunter"), "{said}");
}

/// A server takes seconds to start, so these share one.
#[test]
#[ignore = "needs kube-apiserver"]
fn kubernetes_keeps_records() {
    away_from_clusters(|| {
        let server = &Kubernetes::start();
        serves(&server.url());
        every_name_is_legal(server);
        a_list_has_all_its_pages(server);
        others_may_label_a_lease_but_not_empty_it(server);
        a_deleted_lease_is_not_written_back(server);
        an_outage_leaves_nothing_behind(server);
        the_role_has_no_verb_to_spare(server);
    });
}

fn every_name_is_legal(server: &Kubernetes) {
    let store = store::open(&server.url()).unwrap();
    // The last three have one label.
    let long = |end| format!("a{}{end}", "_.".repeat(49));
    let names = ["0", "a..b", "a-.b", &long('x'), &long('y'), "a"].map(name);
    for namespace in &names {
        let mut all: Vec<_> =
            names.iter().map(|key| (key.clone(), namespace.to_string())).collect();
        for (key, record) in &all {
            assert_eq!(store.compare_and_swap(namespace, key, None, record), Ok(true));
        }
        let mut listed = store.list(namespace).unwrap();
        listed.sort();
        all.sort();
        assert_eq!(listed, all);
    }
}

fn a_list_has_all_its_pages(server: &Kubernetes) {
    let store = store::Kubernetes::new(&server.url()).unwrap().timeout(Duration::from_secs(30));
    let keys: Vec<_> = (0..501).map(|node| name(&format!("node-{node}"))).collect();
    let swaps: Vec<_> = keys.iter().map(|key| Swap { key, expected: None, new: "1" }).collect();
    assert_eq!(store.compare_and_swap_each(&name("many"), &swaps), vec![Ok(true); 501]);
    assert_eq!(store.list(&name("many")).unwrap().len(), 501);
}

fn others_may_label_a_lease_but_not_empty_it(server: &Kubernetes) {
    let (store, space, key) = (store::open(&server.url()).unwrap(), name("space"), name("kept"));
    let path = format!("{LEASES}/rimeid.space.kept");
    store.compare_and_swap(&space, &key, None, "1").unwrap();
    server.admin("PATCH", &path, json!({ "metadata": { "labels": { "team": "shop" } } }));
    assert_eq!(store.compare_and_swap(&space, &key, Some("1"), "2"), Ok(true));
    assert_eq!(server.admin("GET", &path, Value::Null)["metadata"]["labels"]["team"], "shop");

    let emptied = json!({ "metadata": { "annotations": { "rimeid/record": null } } });
    server.admin("PATCH", &path, emptied);
    assert_says(store.get(&space, &key).unwrap_err(), "has no annotation rimeid/record");
    assert_says(store.list(&space).unwrap_err(), "has no annotation rimeid/record");
}

/// A swap rests on this, for a Lease that goes between its read and its write.
fn a_deleted_lease_is_not_written_back(server: &Kubernetes) {
    let (store, space, key) = (store::open(&server.url()).unwrap(), name("space"), name("gone"));
    let path = format!("{LEASES}/rimeid.space.gone");
    store.compare_and_swap(&space, &key, None, "1").unwrap();
    let read = server.admin("GET", &path, Value::Null);
    server.admin("DELETE", &path, Value::Null);
    assert_says(server.try_admin("PUT", &path, read).unwrap_err(), "409");
    assert_eq!(store.compare_and_swap(&space, &key, Some("1"), "2"), Ok(false));
    assert_eq!(store.get(&space, &key), Ok(None));
}

fn an_outage_leaves_nothing_behind(server: &Kubernetes) {
    let count = |folder| fs::read_dir(folder).unwrap().count();
    let in_use = || count("/proc/self/task") + count("/proc/self/fd");
    let store = store::Kubernetes::new(&server.url()).unwrap();
    let (hasty, before) = (store.clone().timeout(Duration::from_millis(20)), in_use());
    let keys: Vec<_> = (0..100).map(|key| name(&key.to_string())).collect();
    let swaps: Vec<_> = keys.iter().map(|key| Swap { key, expected: None, new: "1" }).collect();
    server.signal(libc::SIGSTOP);
    for _ in 0..20 {
        assert_says(hasty.now().unwrap_err(), "no answer within 20ms");
        assert!(hasty.compare_and_swap_each(&name("outage"), &swaps).iter().all(Result::is_err));
    }
    wait_until("its threads and sockets were gone", || in_use() <= before);
    server.signal(libc::SIGCONT);
    wait_until("it answered again", || store.list(&name("outage")) == Ok(Vec::new()));
}

fn the_role_has_no_verb_to_spare(server: &Kubernetes) {
    const ROLE: &str = "/apis/rbac.authorization.k8s.io/v1/namespaces/rimeid/roles/rimeid";
    let rule = server.admin("GET", ROLE, Value::Null)["rules"][0].clone();
    let verbs: Vec<String> = serde_json::from_value(rule["verbs"].clone()).unwrap();
    assert_eq!(verbs.len(), 4);
    for verb in &verbs {
        let mut less = rule.clone();
        less["verbs"] = verbs.iter().filter(|other| *other != verb).cloned().collect();
        server.admin("PATCH", ROLE, json!({ "rules": [less] }));
        server.wait_for_permission(verb, false);
        let mut doctor = Command::new(env!("CARGO_BIN_EXE_rimeid"));
        doctor.args(["doctor", "--store", &server.url(), "--namespace", verb]);
        let said = String::from_utf8(doctor.output().unwrap().stdout).unwrap();
        assert_says(&said, &format!("cannot {verb} resource"));
        assert_says(&said, "docs/stores/kubernetes.md has the Role");
    }
}

#[test]
#[ignore = "needs kube-apiserver and unshare"]
fn kubernetes_logs_in() {
    away_from_clusters(|| {
        let server = &Kubernetes::start();
        as_a_pod(server);
        with_a_token_that_rotates(server);
        with_a_certificate(server);
        with_a_plugin(server);
        only_to_the_right_server(server);
        assert!(rustls::crypto::CryptoProvider::get_default().is_none());
    });
}

/// The command runs with a `/var/run` of its own, which holds what the kubelet would mount.
fn as_a_pod(server: &Kubernetes) {
    const MOUNT: &str =
        "mount -t tmpfs none /var/run; to=/var/run/secrets/kubernetes.io/serviceaccount
        mkdir -p $to; cp ca.pem $to/ca.crt; cp token $to; printf default >$to/namespace";
    let pod = |setup: &str| {
        let mut pod = Command::new("unshare");
        pod.args([
            "--map-root-user",
            "--mount",
            "sh",
            "-ec",
            &format!("{setup}; exec \"$@\""),
            "-",
        ]);
        pod.args([env!("CARGO_BIN_EXE_rimeid"), "gen", "--kind", "ticket"]);
        pod.env("KUBERNETES_SERVICE_HOST", "127.0.0.1").env("RIMEID_STORE", "k8s://rimeid");
        pod.env("KUBERNETES_SERVICE_PORT", server.port.to_string());
        let output = pod.current_dir(server.tls.path("")).output().unwrap();
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
    };
    assert!(pod(MOUNT).starts_with("1\nwarning:"));
    assert_says(pod("mount -t tmpfs none /var/run"), "automountServiceAccountToken");
}

/// The first token is bound to a Secret, so that deleting the Secret ends it.
fn with_a_token_that_rotates(server: &Kubernetes) {
    const SECRETS: &str = "/api/v1/namespaces/default/secrets";
    server.admin("POST", SECRETS, json!({ "metadata": { "name": "bond" } }));
    let bond = json!({ "apiVersion": "v1", "kind": "Secret", "name": "bond" });
    let first = server.token(json!({ "boundObjectRef": bond }));
    server.write_token(&first);
    let store = store::open(&server.url()).unwrap();
    store.list(&name("space")).unwrap();

    server.admin("DELETE", &format!("{SECRETS}/bond"), Value::Null);
    // The server remembers a token as good for 10 s.
    wait_until("the token was refused", || {
        sleep(Duration::from_millis(200));
        store.list(&name("space")).is_err_and(|error| error.to_string().contains("has expired"))
    });
    server.write_token(&server.token(json!({})));
    store.list(&name("space")).unwrap();

    assert_says(refusal(&url_as(server, json!({ "token": "hunter2" }))), "HTTP 401");
    assert_says(refusal(&url_as(server, json!({ "tokenFile": "/lost" }))), "/lost cannot be read");
    let as_ann = json!({ "token": server.token(json!({})), "as": "ann" });
    let store = store::open(&url_as(server, as_ann)).unwrap();
    assert_says(store.list(&name("space")).unwrap_err(), "cannot impersonate");
}

/// The certificate names a user whom no Role is bound to.
fn with_a_certificate(server: &Kubernetes) {
    let [cert, key] = server.tls.client("ann");
    let files = json!({ "client-certificate": cert, "client-key": key });
    let base64 = |path| Command::new("base64").args(["-w0", path]).output().unwrap().stdout;
    let [cert, key] = [&*cert, &key].map(|path| String::from_utf8(base64(path)).unwrap());
    for user in [files, json!({ "client-certificate-data": cert, "client-key-data": key })] {
        let store = store::open(&url_as(server, user)).unwrap();
        assert_says(store.list(&name("space")).unwrap_err(), "User \"ann\" cannot list");
    }
    let swapped = json!({ "client-certificate-data": key, "client-key-data": cert });
    assert_says(refusal(&url_as(server, swapped)), "client-certificate is not PEM");
}

fn with_a_plugin(server: &Kubernetes) {
    let (plugin, runs) = (server.tls.path("plugin"), server.tls.path("runs"));
    let open = |script: &str| {
        fs::write(&plugin, format!("#!/bin/sh\nprintf x >>{runs}\n{script}")).unwrap();
        fs::set_permissions(&plugin, fs::Permissions::from_mode(0o700)).unwrap();
        fs::write(&runs, "").unwrap();
        let version = "client.authentication.k8s.io/v1";
        let exec = json!({ "apiVersion": version, "command": plugin, "args": ["hunter2"] });
        store::Kubernetes::new(&url_as(server, json!({ "exec": exec }))).unwrap()
    };
    let store =
        open(&format!("echo '{}'", json!({ "status": { "token": server.token(json!({})) } })));
    for _ in 0..2 {
        store.list(&name("space")).unwrap();
        // Long enough for the connection to close.
        sleep(Duration::from_millis(300));
    }
    assert_eq!(fs::read_to_string(&runs).unwrap(), "x");

    let token = server.token(json!({}));
    let expired = open(&format!(
        "echo 'status: {{token: {token}, expirationTimestamp: \"2020-01-01T01:00:00+01:00\"}}'"
    ));
    (0..2).for_each(|_| drop(expired.list(&name("space")).unwrap()));
    assert_eq!(fs::read_to_string(&runs).unwrap(), "xx");

    assert_says(open("echo hunter2; echo hunter2 >&2; exit 3").now().unwrap_err(), "status: 3");
    assert_says(open("echo hunter2").now().unwrap_err(), "gave no credentials");
    assert_says(open("echo '{\"status\": {}}'").now().unwrap_err(), "gave no token");

    // This one hangs until its count of runs is deleted.
    let hanging = open(&format!("while [ -e {runs} ]; do sleep 0.1; done"));
    let hanging = hanging.timeout(Duration::from_millis(50));
    (0..5).for_each(|_| assert_says(hanging.now().unwrap_err(), "no answer"));
    wait_until("the plugin started", || !fs::read_to_string(&runs).unwrap().is_empty());
    assert_eq!(fs::read_to_string(&runs).unwrap(), "x");
    fs::remove_file(runs).unwrap();
}

fn only_to_the_right_server(server: &Kubernetes) {
    let with = |field: &str, value: String| {
        let mut config = server.kubeconfig();
        config["clusters"][0]["cluster"][field] = value.into();
        url_with(server, &config)
    };
    let stranger = Certificates::generate();
    assert_says(refusal(&with("certificate-authority", stranger.path("ca.pem"))), "TLS failed");
    assert_says(refusal(&with("tls-server-name", "other".into())), "not valid for name");
    store::open(&with("tls-server-name", "localhost".into())).unwrap().now().unwrap();
}
