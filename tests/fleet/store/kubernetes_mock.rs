//! What a real API server does not do on demand, and kubeconfigs that must be refused.

use std::fmt::Display;
use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use rimeid::store::{Durability, Kubernetes, Store, StoreError};
use rimeid_servers::{Certificates, away_from_clusters, kubeconfig};
use serde_json::{Value, json};

use crate::store::canned_answers::{answering, http};
use crate::store::kubernetes::{assert_says, name};
use crate::store::postgres_url::connect;

fn open(config: impl ToString, options: &str) -> Result<Kubernetes, rimeid::Error> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, config.to_string()).unwrap();
    Kubernetes::new(&format!("k8s://rimeid?kubeconfig={}{options}", file.path().display()))
}

/// A store on the mock at `address`, with the certificates that it names.
fn on_mock(address: impl Display, user: Value, timeout: Duration) -> (Kubernetes, Certificates) {
    let (server, tls) = (format!("http://{address}"), Certificates::generate());
    let cluster = json!({ "server": server, "certificate-authority": tls.path("ca.pem") });
    (open(kubeconfig(cluster, user), "").unwrap().timeout(timeout), tls)
}

/// Gives these answers in turn, and then ends with the requests that it got.
fn serve(listener: TcpListener, answers: Vec<(u16, Value)>) -> JoinHandle<Vec<String>> {
    let answer = move |(status, body): (u16, Value)| {
        let mut socket = BufReader::new(listener.accept().unwrap().0);
        let mut request = String::new();
        while socket.read_line(&mut request).unwrap() > 2 {}
        let length = request.lines().find_map(|line| line.strip_prefix("content-length: "));
        let length = length.map_or(0, |length| length.parse().unwrap());
        socket.by_ref().take(length).read_to_string(&mut request).unwrap();
        write!(socket.get_mut(), "HTTP/1.1 {status} X\r\nconnection: close\r\n\r\n{body}").unwrap();
        request
    };
    thread::spawn(move || answers.into_iter().map(answer).collect())
}

/// The outcome of a swap from `old` to `new`, which must use up `answers`, and its requests.
fn swap(answers: &[&(u16, Value)]) -> (Result<bool, StoreError>, Vec<String>) {
    let (listener, user) =
        (TcpListener::bind("127.0.0.1:0").unwrap(), json!({ "token": "hunter2" }));
    let (store, _tls) = on_mock(listener.local_addr().unwrap(), user, Duration::from_secs(30));
    let requests = serve(listener, answers.iter().copied().cloned().collect());
    let outcome = store.compare_and_swap(&name("a"), &name("b"), Some("old"), "new");
    rimeid_servers::wait_until("every answer was asked for", || requests.is_finished());
    (outcome, requests.join().unwrap())
}

fn lease(version: &str, record: &str) -> (u16, Value) {
    let annotations = json!({ "rimeid/record": record });
    let metadata = json!({ "uid": "u1", "resourceVersion": version, "annotations": annotations });
    (200, json!({ "kind": "Lease", "metadata": metadata }))
}

fn status(code: u16, reason: &str) -> (u16, Value) {
    (code, json!({ "kind": "Status", "reason": reason, "message": reason }))
}

#[test]
#[ignore = "needs openssl"]
fn a_kubernetes_write_is_sent_again_only_if_it_was_not_applied() {
    away_from_clusters(|| {
        let (old, new, conflict) =
            (&lease("1", "old"), &lease("9", "new"), &status(409, "Conflict"));
        let (outcome, requests) = swap(&[old, conflict, &lease("2", "old"), new]);
        assert_eq!(outcome, Ok(true));
        assert_says(&requests[0], "/leases/rimeid.a.b HTTP/1.1");
        assert_says(&requests[1], r#""resourceVersion":"1""#);
        assert_says(&requests[3], r#""resourceVersion":"2""#);
        assert_says(&requests[3], r#""uid":"u1""#);

        assert_eq!(swap(&[old, conflict, &lease("2", "other")]).0, Ok(false));
        assert_says(swap(&[old, conflict].repeat(8)).0.unwrap_err(), "keeps changing");
        assert_eq!(swap(&[old, &status(429, "TooManyRequests"), new]).0, Ok(true));
        for code in [500, 503, 504] {
            assert_says(swap(&[old, &status(code, "Timeout")]).0.unwrap_err(), &code.to_string());
        }
        assert_says(swap(&[old, old]).0.unwrap_err(), "stored with another record");
    });
}

#[test]
#[ignore = "needs openssl"]
fn a_strangers_answer_does_not_pass_for_kubernetes() {
    away_from_clusters(|| {
        let echo = json!({ "message": "hunter2" });
        for code in [200, 302, 404] {
            assert_says(swap(&[&(code, echo.clone())]).0.unwrap_err(), "not an answer of an API");
        }
        assert_says(swap(&[&status(404, "NotFound")]).0.unwrap_err(), "HTTP 404");
    });
}

#[test]
#[ignore = "needs openssl"]
fn a_wait_that_would_outlast_the_time_out_is_not_begun() {
    away_from_clusters(|| {
        let (address, _) = answering(http("429 Too Many Requests\r\nretry-after: 2", "{}"));
        let (store, _tls) = on_mock(address, json!({}), Duration::from_millis(1500));
        let says_why = || store.now().unwrap_err().to_string().contains("HTTP 429");
        rimeid_servers::wait_until("the answer was passed on", says_why);
    });
}

#[test]
#[ignore = "needs openssl"]
fn no_cluster_is_known_to_keep_its_leases_and_k3s_is_named() {
    away_from_clusters(|| {
        let durability = |answer| {
            let (store, _tls) = on_mock(answering(answer).0, json!({}), Duration::from_secs(30));
            assert!(store.location().unwrap().starts_with("k8s://rimeid(http"));
            store.durability()
        };
        for (version, words) in [("v1.34.1", "thrown away"), ("v1.34.1+k3s1", "SQLite")] {
            let found = durability(http("200 OK", &json!({ "gitVersion": version }).to_string()));
            let Ok(Durability::Unknown(why)) = found else { panic!("{found:?}") };
            assert_says(why, words);
        }
        assert_says(durability(http("503 Service Unavailable", "")).unwrap_err(), "HTTP 503");
    });
}

#[test]
#[ignore = "needs openssl"]
fn a_list_that_never_ends_is_given_up() {
    away_from_clusters(|| {
        let page = json!({ "kind": "LeaseList", "metadata": { "continue": "more" } });
        let (address, _) = answering(http("200 OK", &page.to_string()));
        let (store, _tls) = on_mock(address, json!({}), Duration::from_secs(30));
        assert_says(store.list(&name("a")).unwrap_err(), "has not ended");
    });
}

#[test]
fn in_a_pod_a_kubeconfig_that_is_asked_for_goes_before_the_service_account() {
    for (options, variable) in [("?kubeconfig=/nowhere", ""), ("?context=a", ""), ("", "/nowhere")]
    {
        let variables = [("KUBERNETES_SERVICE_HOST", "127.0.0.1"), ("KUBECONFIG", variable)];
        let said = connect(&format!("k8s://rimeid{options}"), &variables).unwrap_err();
        assert!(said.contains("kubeconfig") && !said.contains("service account"), "{said}");
    }
}

#[test]
fn a_kubernetes_url_means_one_cluster_or_is_refused() {
    away_from_clusters(|| {
        let refused = |config: &dyn ToString, options, words| {
            assert_says(open(config.to_string(), options).unwrap_err(), words);
        };
        let cluster =
            |port: u16| json!({ "server": format!("https://u:hunter2@127.0.0.1:{port}") });
        let mut two = kubeconfig(cluster(1), json!({ "token": "hunter2" }));
        let mut add = |list: &str, item| two[list].as_array_mut().unwrap().push(item);
        add("clusters", json!({ "name": "b", "cluster": cluster(2) }));
        add("contexts", json!({ "name": "b", "context": { "cluster": "b", "user": "test" } }));
        refused(&two, "", "add context=NAME to the URL's options, with one of: test, b");
        refused(&two, "&context=c", "has no context \"c\"");
        let chosen = open(&two, "&context=b").unwrap();
        assert_eq!(format!("{chosen:?}"), "k8s://rimeid at https://127.0.0.1:2");

        for options in ["&token=hunter2", "&context=", "&context=b&context=b", "&hunter2"] {
            refused(&two, options, "options are kubeconfig and context");
        }
        for url in ["k8s://", "k8s://Ids", "k8s://a/b", "k8s://-a", "k8s://u:hunter2@a", "k8s:a"] {
            assert_says(Kubernetes::new(url).unwrap_err(), "write k8s://NAMESPACE");
        }
        assert_says(Kubernetes::new("k8s://rimeid").unwrap_err(), "/nonexistent/.kube/config");
        refused(&"users:\n- token: hunter2\n  name: [", "", "malformed");
        refused(&kubeconfig(cluster(1), json!({ "token": "hunter2\n" })), "", "line break");
        for (field, value, words) in [
            ("server", json!("127.0.0.1:1"), "must start with https://"),
            ("insecure-skip-tls-verify", json!(true), "give its certificate-authority"),
            ("proxy-url", json!("http://127.0.0.1:1"), "uses no proxy"),
        ] {
            let mut cluster = cluster(1);
            cluster[field] = value;
            refused(&kubeconfig(cluster, json!({})), "", words);
        }
    });
}
