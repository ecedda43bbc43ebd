//! `Builder::from_env` and `Config`.

use std::time::Duration;

use rimeid::scheme::{Sonyflake, Standard, Twitter};
use rimeid::store::{Directory, Memory};
use rimeid::{Builder, Config, Error, Layout, Lease};

use crate::support::*;

fn config(settings: &[(&str, &str)]) -> Config {
    let mut config = Config::new();
    for (name, text) in settings {
        config.set(name, text).unwrap();
    }
    config
}

#[track_caller]
fn assert_names<T>(outcome: Result<T, Error>, origin: &str, words: &str) {
    match outcome.map(drop) {
        Err(Error::Setting { name, problem, .. }) if name == origin && problem.contains(words) => {}
        other => panic!("{other:?}"),
    }
}

#[test]
fn variables_reach_the_lease() {
    let folder = tempfile::tempdir().unwrap();
    let variables = [
        ("RIMEID_STORE", folder.path().to_str().unwrap()),
        ("RIMEID_NAMESPACE", "orders"),
        ("RIMEID_LAYOUT", "twitter"),
        ("RIMEID_EPOCH", "2020-01-01"),
        ("RIMEID_TICK", "2ms"),
        ("RIMEID_WITHIN", "64..96"),
        ("RIMEID_WINDOW", "1h 30m"),
        ("RIMEID_MAX_SKEW", "1.5s"),
        ("RIMEID_QUARANTINE", "Off"),
    ];
    in_own_process(
        |command| _ = command.envs(variables),
        || {
            let ids = Builder::from_env().unwrap().build().unwrap();
            assert!(ids.health().lease_left.unwrap() > Duration::from_secs(5000));
            let store = Directory::new(std::env::var("RIMEID_STORE").unwrap());
            let lease = Lease::new(store).namespace("orders".parse().unwrap());
            let layout = "twitter,tick=2ms,epoch=1577836800000".parse().unwrap();
            assert!((64..96).contains(&lease.holders(&layout).unwrap()[0].node));
            assert_eq!(Config::from_env().max_skew(), Ok(Some(Duration::from_millis(1500))));
        },
    );
}

#[test]
fn a_bad_variable_is_named_only_where_it_is_needed_and_can_be_overridden() {
    let variables = [("RIMEID_MAX_SKEW", "postgres://u:hunter2@h"), ("RIMEID_STORE", "")];
    in_own_process(
        |command| _ = command.envs(variables),
        || {
            assert_names(Builder::from_env(), "RIMEID_STORE", "it is empty");
            let mut config = Config::from_env();
            assert_eq!(config.layout(), Ok(Layout::DEFAULT));
            let refused = config.lease(Memory::new());
            assert!(!format!("{refused:?} {config:?}").contains("hunter2"));
            assert_names(refused, "RIMEID_MAX_SKEW", "such as 500ms");
            config.set("max_skew", "1s").unwrap();
            for name in ["max_skew", "max-skew", "--max-skew"] {
                assert_eq!((config.get(name), config.origin(name)), (Some("1s"), Some("max_skew")));
            }
            assert!(config.lease(Memory::new()).is_ok());
        },
    );
}

#[test]
fn a_clock_is_chosen_by_its_name() {
    for name in ["tsc", "anchored", "coarse", "system"] {
        let builder = config(&[("clock", &name.to_uppercase())]).builder().unwrap();
        assert!(format!("{builder:?}").contains(&format!("Clock::{name}")), "{builder:?}");
    }
    assert_names(config(&[("clock", "sundial")]).builder(), "clock", "coarse or system");
}

#[test]
fn without_a_store_there_is_no_lease_and_no_setting_of_one() {
    let ids = config(&[("node", " 7\n")]).builder().unwrap().build().unwrap();
    assert_eq!((ids.node(), ids.health().lease_left), (7, None));
    assert_eq!(Config::new().builder().unwrap().build().unwrap_err(), Error::NoNode);
    for name in
        ["namespace", "window", "grace", "patience", "max-skew", "quarantine", "within", "expect"]
    {
        assert_names(config(&[("node", "7"), (name, "1")]).builder(), name, "there is no store");
    }
}

#[test]
fn the_program_adds_to_the_settings_and_replaces_none() {
    let twitter = || config(&[("layout", "twitter"), ("node", "7")]).builder().unwrap();
    assert_eq!(twitter().scheme::<Twitter>().node(7).build().unwrap().node(), 7);
    assert_eq!(twitter().node_parts([("datacenter", 2)]).build().unwrap().node(), 71);
    assert!(twitter().lease(Lease::new(Memory::new())).build().is_ok());
    assert_names(twitter().scheme::<Standard>().build(), "layout", "the program uses");
    assert_names(twitter().layout(Layout::DISCORD).build_sharded(), "layout", "the program uses");
    assert_names(twitter().node(8).build(), "node", "the program gives another");
    assert!(twitter().node_from_env("HOSTNAME").build().is_err());
    let later = config(&[("epoch", "2026-01-01")]).builder().unwrap();
    assert_names(later.node(1).scheme::<Standard>().build(), "epoch", "the program uses");
    let leased = Config::new().builder_on(Memory::new()).unwrap();
    assert_names(leased.lease(Lease::new(Memory::new())).build(), "store", "keep one");
}

#[test]
fn node_ids_are_held_against_the_layout_that_is_built() {
    for (name, text) in [("--node", "5000"), ("--within", "5000..5001")] {
        let builder = || config(&[(name, text)]).builder_on(Memory::new()).unwrap();
        assert_eq!(builder().scheme::<Sonyflake>().build().unwrap().node(), 5000);
        assert_names(builder().build(), name, "node id");
    }
    let apart = config(&[("node", "4"), ("within", "0..4")]);
    assert_names(apart.builder_on(Memory::new()), "node", "lies outside within");
}

#[test]
fn an_epoch_is_read_with_its_zone() {
    let epoch = |text| config(&[("epoch", text)]).layout().map(|layout| layout.epoch_ms());
    for text in [
        "1577836800000",
        "2020-01-01",
        "2020-01-01T00:00:00Z",
        "2020-01-01t00:00:00.000z",
        "2020-01-01 00:00:00",
        "2020-01-01T02:00:00.000+02:00",
        "2019-12-31T18:30:00-05:30",
    ] {
        assert_eq!(epoch(text), Ok(1_577_836_800_000), "{text}");
    }
    for text in [
        "now",
        "-1",
        "1969-12-31",
        "2020-02-30",
        "2020-01-01T00:00:00.0001Z",
        "2020-01-01T00:00:00+02:00Z",
        "2020-01-01T00:00:00Z+02:00",
        "2020-01-01T00:00:00+2",
        "2020-01-0\u{e9}T00:00:00Z",
    ] {
        assert_names(epoch(text), "epoch", "give Unix milliseconds");
    }
    assert_names(epoch("1577836800"), "epoch", "1577836800000");
}

#[test]
fn grace_patience_and_rollback_are_settings() {
    let (clock, store) = (clock(), Memory::new());
    let build = |settings| config(settings).builder_on(store.clone())?.clock(&clock).build();
    let ids = build(&[("node", "7"), ("grace", "1m"), ("rollback", "Carry-On: 1s")]).unwrap();
    assert_eq!(ids.health().lease_left, Some(ms(70_002)));
    let spared = build(&[("rollback", "spare")]).unwrap();
    let [before, _] = [&ids, &spared].map(|ids| ids.next_id().unwrap());
    clock.rewind(ms(500));
    assert!(ids.try_next_id().unwrap() > before && spared.try_next_id().is_ok());
    ids.close().unwrap();
    assert_says(build(&[("node", "7"), ("patience", "0s")]), "is reserved by");
    assert_names(
        config(&[("node", "7"), ("rollback", "spare")]).builder(),
        "rollback",
        "needs a store",
    );
}

#[test]
fn bad_text_is_refused_under_its_name() {
    for (name, text, words) in [
        ("window", "10", "such as 500ms"),
        ("window", "99ms", "from 100 ms to 24 h"),
        ("max-skew", "-1s", "such as 500ms"),
        ("max-skew", "18446744073709551615s 1000ms", "such as 500ms"),
        ("grace", "25h", "at most 24 h"),
        ("patience", "soon", "such as 500ms"),
        ("rollback", "carry-on", "as in wait:2s"),
        ("quarantine", "maybe", "true or false"),
        ("quarantine", " ", "it is empty"),
        ("tick", "0s", "above zero"),
        ("within", "3..3", "leaves out B"),
        ("node", "-1", "whole number"),
        ("namespace", "Orders", "lower-case"),
    ] {
        assert_names(config(&[(name, text)]).builder_on(Memory::new()), name, words);
    }
    assert_names(Config::new().set("windo", "1s"), "an unknown setting", "window");
    for (text, is_on) in [("TRUE", true), ("1", true), ("Yes", true), ("no", false), ("0", false)] {
        assert_eq!(config(&[("quarantine", text)]).quarantine(), Ok(is_on));
    }
}

#[test]
fn one_expected_fingerprint_serves_leases_and_tickets() {
    let (ours, theirs) = (Memory::new(), Memory::new());
    let fingerprint = Config::new().fingerprint(ours.clone()).unwrap().to_string();
    let starts = |config: &Config, store: &Memory| {
        let leased = config.builder_on(store.clone()).unwrap().build().map(drop);
        let counted = config.tickets(store.clone()).unwrap().build().map(drop);
        [leased, counted].map(|outcome| outcome.map_err(|error| error.name()))
    };
    let mut config = config(&[("expect", &fingerprint)]);
    assert_eq!(starts(&config, &ours), [Ok(()); 2]);
    assert_eq!(starts(&config, &theirs), [Err("wrong_store"); 2]);
    config.set("namespace", "orders").unwrap();
    assert_eq!(starts(&config, &ours), [Err("wrong_store"); 2]);
}
