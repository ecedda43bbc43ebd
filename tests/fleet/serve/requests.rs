//! What each request gives.

use std::collections::HashSet;
use std::process::Command;

use serde_json::Value;

use super::{KEY, RIMEID, Server, output_of};

#[test]
fn it_issues_what_its_description_says() {
    let server = Server::start(&[]);
    let api: Value = serde_json::from_str(&server.ask("GET /openapi.json").1).unwrap();
    let [count, kind] = [0, 1].map(|at| &api["paths"]["/ids"]["post"]["parameters"][at]["schema"]);
    let most = count["maximum"].as_u64().unwrap() as usize;
    for kind in kind["enum"].as_array().unwrap().iter().map(|kind| kind.as_str().unwrap()) {
        let query = format!("?count={most}&kind={kind}");
        let ids = [server.ids(&query), server.ids(&query)].concat();
        assert_eq!(HashSet::<_>::from_iter(ids).len(), 2 * most);
        let served = format!("rimeid_served_ids_total{{kind=\"{kind}\"}} {}", 2 * most);
        assert!(server.ask("GET /metrics").1.contains(&served));
    }
    assert_eq!(server.ask(&format!("POST /ids?count={}", most + 1)).0, 400);
    let [one] = &server.ids("")[..] else { panic!("the default count is not 1") };
    assert!(server.has_said(&format!("node id {} is", one.parse::<rimeid::Id>().unwrap().node())));
    assert!(server.ask("GET /metrics").1.contains("rimeid_lease_left_seconds{"));
    assert!(!server.has_said("loopback") && !server.has_said("problem"));
}

#[test]
fn a_bad_request_is_told_its_cause() {
    let server = Server::start(&[]);
    for (request, body, status, words) in [
        ("GET /ids", "", 405, "use POST"),
        ("POST /", "", 404, "/ids"),
        ("POST /ids?count=0", "", 400, "from 1 to 10000"),
        ("POST /ids?count=-1", "", 400, "from 1 to 10000"),
        ("POST /ids?count=", "", 400, "from 1 to 10000"),
        ("POST /ids?count=99999999999999999999", "", 400, "from 1 to 10000"),
        ("POST /ids?count=1&count=2", "", 400, "at most once"),
        ("POST /ids?kind=ulid&kind=ulid", "", 400, "at most once"),
        ("POST /ids", &" ".repeat(1024), 200, "ids"),
        ("POST /ids?n=2", "", 400, "no parameter \\\"n\\\""),
        ("POST /ids?form=hex", "", 400, "prefixed, masked or typeid"),
        ("POST /ids?form=prefixed", "", 400, "needs a prefix"),
        ("POST /ids?prefix=order", "", 400, "needs a form"),
        ("POST /ids?form=prefixed&prefix=a%22b", "", 400, "lower-case letters"),
        ("POST /ids?form=masked", "", 400, "RIMEID_KEY"),
        ("POST /ids?form=prefixed&prefix=a&kind=ulid", "", 400, "form=typeid"),
        ("POST /ids?form=typeid", "", 400, "UUIDs and ULIDs"),
        ("GET /decode", "", 400, "id=TEXT"),
        ("GET /decode?id=1&id=2", "", 400, "at most once"),
        ("GET /decode?id=18446744073709551615", "", 400, "layout"),
        ("GET /decode?id=order_1m77pjcca1y9w0kbkntq1evtkc8p", "", 400, "RIMEID_KEY"),
        ("GET /decode?id=1", "", 200, "snowflake"),
        ("POST /ids?kind=%ff%0d%0a", "", 400, "uuid7"),
        ("POST /ids", "count=2", 400, "in the URL"),
        ("POST /ids", &" ".repeat(1025), 413, "in the URL"),
        ("POST /ids?kind=ULID", "{}", 200, "ids"),
    ] {
        let (got, said) = server.ask_with(request, body);
        assert!(got == status && said.contains(words), "{request}: {got} {said}");
    }
}

#[test]
fn texts_and_decode_agree_with_the_command() {
    let server = Server::start_with_key();
    let run = |words: &[&str]| output_of(Command::new(RIMEID).args(words).env("RIMEID_KEY", KEY));
    for (kind, form, prefix) in [
        ("snowflake", "prefixed", "order"),
        ("snowflake", "masked", "order"),
        ("ticket", "masked", ""),
        ("uuid4", "typeid", "user"),
        ("ulid", "typeid", ""),
    ] {
        let request = format!("POST /ids?count=3&kind={kind}&form={form}&prefix={prefix}");
        let reply: Value = serde_json::from_str(&server.ask(&request).1).unwrap();
        for at in 0..3 {
            let [id, text] = ["ids", "texts"].map(|list| reply[list][at].as_str().unwrap());
            assert_eq!(run(&["convert", id, "--to", form, "--prefix", prefix]).trim(), text);
            let decoded = server.ask(&format!("GET /decode?id={text}"));
            assert_eq!(decoded, (200, run(&["decode", "--json", text])));
        }
    }
    let (status, body) = server.ask("GET /decode?id=other_1m77pjcca1y9w0kbkntq1evtkc8p");
    assert!(status == 400 && body.contains("another key or prefix"), "{body}");
    assert!(!server.ask("POST /ids").1.contains("texts") && !server.has_said(KEY));
}

#[test]
fn decode_goes_by_the_servers_layout_and_encoding() {
    let server = Server::start(&["--layout=sonyflake", "--node=300", "--encoding=base62"]);
    let (_, body) = server.ask(&format!("GET /decode?id={}", server.ids("")[0]));
    assert!(body.contains("\"node\":300,"), "{body}");
}

#[test]
fn spread_fills_the_buckets_at_low_traffic() {
    let server = Server::start(&["--spread"]);
    let bucket = |_| {
        std::thread::sleep(std::time::Duration::from_millis(3));
        server.ids("")[0].parse::<u64>().unwrap() % 16
    };
    assert!((0..100).map(bucket).collect::<HashSet<_>>().len() > 8);
}
