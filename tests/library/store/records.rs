//! What is stored. `tests/fixtures/format-1` was written by the first release, and every later one
//! must open it as it is. `format-1-extended` has the kinds of record that came after that.
//! `moving-from` and `moving-to` are two stores in the middle of a move, with all the other kinds.

use std::fs;
use std::path::Path;

use rimeid::store::{Directory, Memory, Name, Store};
use rimeid::{Error, Generator, Layout, Lease, ManualClock, Move, NodeState, Tickets};

use crate::support::*;

const DEFAULT: &str = "tn10s12-1000000ns-1751760000000";

fn released() -> tempfile::TempDir {
    copy_of("format-1")
}

/// A copy of a fixture, since opening a store writes to it.
fn copy_of(name: &str) -> tempfile::TempDir {
    let copy = tempfile::tempdir().unwrap();
    let fixture = format!("{}/tests/fixtures/{name}", env!("CARGO_MANIFEST_DIR"));
    let entries = |folder: &Path| fs::read_dir(folder).unwrap().map(Result::unwrap);
    for namespace in entries(fixture.as_ref()) {
        let folder = copy.path().join(namespace.file_name());
        fs::create_dir(&folder).unwrap();
        for record in entries(&namespace.path()) {
            fs::copy(record.path(), folder.join(record.file_name())).unwrap();
        }
    }
    copy
}

#[test]
fn the_first_releases_store_opens_whole() {
    let folder = released();
    let lease = Lease::new(Directory::new(&folder));
    let holders = lease.holders(&Layout::DEFAULT).unwrap();
    let summary: Vec<_> =
        holders.iter().map(|holder| (holder.node, holder.until, holder.released)).collect();
    assert_eq!(summary, [(0, at(T + 10_002), false), (7, at(T + 1), true)]);

    let build = |node| Generator::builder().node(node).clock(clock()).lease(lease.clone()).build();
    assert_says(build(0), &holders[0].name);
    assert_eq!(build(7).unwrap().next_id().unwrap().unix_ms(), T + 1);

    let named = lease.clone().namespace("orders".parse().unwrap());
    let holders = named.holders(&Layout::SONYFLAKE).unwrap();
    assert_eq!((holders.len(), holders[0].node, holders[0].until), (1, 300, at(T + 10)));
    let tickets = Tickets::builder(Directory::new(&folder)).offset_and_step(2, 3).build().unwrap();
    assert_eq!(tickets.next_id(), Ok(302));
}

#[test]
fn todays_records_are_the_first_releases() {
    let (store, folder) = (Memory::new(), released());
    let ids = Generator::builder().node(7).clock(clock()).lease(Lease::new(store.clone())).build();
    ids.unwrap().next_id().unwrap();
    let _tickets = Tickets::builder(store.clone()).offset_and_step(2, 3).build().unwrap();
    for (namespace, key) in [(DEFAULT, "layout"), (DEFAULT, "node-7"), ("tickets", "tickets")] {
        let record = |store: &dyn Store| {
            let record =
                store.get(&namespace.parse().unwrap(), &key.parse().unwrap()).unwrap().unwrap();
            record.split("holder=").next().map(String::from)
        };
        assert_eq!(record(&store), record(&Directory::new(&folder)));
    }
}

#[test]
fn a_node_id_set_aside_a_holders_token_and_a_registered_layout_are_read_and_still_written() {
    let (folder, today) = (copy_of("format-1-extended"), Memory::new());
    let lease = Lease::new(Directory::new(&folder));
    let inspection = lease.inspect(&Layout::DEFAULT).unwrap();
    assert_eq!(inspection.problems, []);
    let holders = inspection.holders.iter().map(|it| (it.node, it.reserved, it.name.as_str()));
    assert_eq!(Vec::from_iter(holders), [(0, true, "reserved"), (7, false, "orders-1:1381")]);
    let build = |lease| Generator::builder().clock(clock()).lease(lease).build().unwrap();
    assert_eq!(build(lease.within(..2)).node(), 1);

    Lease::new(today.clone()).reserve_nodes(&Layout::DEFAULT, 0..1).unwrap();
    build(Lease::new(today.clone()));
    for (namespace, key) in [(DEFAULT, "node-0"), ("rimeid.layouts", DEFAULT)] {
        let record =
            |store: &dyn Store| store.get(&namespace.parse().unwrap(), &key.parse().unwrap());
        assert_eq!(
            record(&today).unwrap().unwrap(),
            record(&Directory::new(&folder)).unwrap().unwrap()
        );
    }
}

#[test]
fn a_stored_move_can_be_finished_with_its_fingerprint_quarantine_label_and_counter() {
    let layout: Layout = "time:41,node:2,sequence:12".parse().unwrap();
    let folders = [copy_of("moving-from"), copy_of("moving-to")];
    let [old, new] = folders.each_ref().map(Directory::new);
    let inspect = |store: &Directory| Lease::new(store.clone()).inspect(&layout).unwrap();
    let (was, will_be) = (inspect(&old).holders.remove(1), inspect(&new).holders.remove(1));
    assert_eq!((&*was.name, will_be.state), ("orders-1:23850", NodeState::Arriving));

    let moving = Move::new(old.clone(), new.clone(), [Name::for_layout(&layout), name("tickets")]);
    assert!(moving.run().unwrap().is_empty());
    let found = inspect(&new);
    assert_eq!(found.problems, []);
    assert_eq!(found.fingerprint, "19f944866111dcee".parse().ok());
    assert_eq!(found.quarantine, Some(ms(20_002)));
    assert_eq!(found.holders[1].until, at(1_754_049_630_640));
    assert_eq!(found.holders[3].label.as_deref(), Some("orders database"));
    assert_eq!(found.holders[3].since, Some(at(1_754_049_600_567)));
    assert_eq!(Tickets::builder(new).build().unwrap().next_id(), Ok(3));
    assert_says(Tickets::builder(old).build(), "/srv/new");
}

#[test]
fn a_damaged_or_newer_record_is_reported_and_left_alone() {
    let folder = released();
    let store = Directory::new(&folder);
    let read = |path: &str| fs::read_to_string(folder.path().join(path)).unwrap();
    let (path, good) = (format!("{DEFAULT}/node-7"), read(&format!("{DEFAULT}/node-7")));
    for (record, words) in [
        (String::new(), "does not start with a format version"),
        (good[..40].into(), "cut short"),
        (good.replace("term=1", "term=0"), "checksum is wrong"),
        (good.replace("rimeid/1", "rimeid/2"), "has format 2, and this rimeid reads 1"),
        (read(&format!("{DEFAULT}/node-0")), "another node id's"),
        (read("orders/node-300"), "is for another layout"),
        (read("tickets/tickets"), "it has no node"),
    ] {
        fs::write(folder.path().join(&path), &record).unwrap();
        let clock = ManualClock::new(at(T + 20_000));
        let build = |node: Option<u64>, within| {
            let lease = Lease::new(store.clone()).within(within);
            Generator::builder().nodes(node).clock(&clock).lease(lease).build()
        };
        let another = build(None, 7..9).unwrap();
        assert_eq!((another.node(), another.health().is_ready()), (8, true));
        let problems = [
            build(Some(7), 0..9).err(),
            build(None, 7..8).err(),
            another.health().problem,
            Lease::new(store.clone()).inspect(&Layout::DEFAULT).unwrap().problems.pop(),
        ];
        for problem in problems.map(Option::unwrap) {
            assert!(matches!(&problem, Error::Record { key, .. } if *key == path), "{problem}");
            assert!(problem.to_string().contains(words), "{problem}");
        }
        drop(another);
        fs::remove_file(folder.path().join(format!("{DEFAULT}/node-8"))).unwrap();
        assert_eq!(read(&path), record);
    }
    let tickets: Name = "tickets".parse().unwrap();
    fs::write(folder.path().join("tickets/tickets"), "17").unwrap();
    assert_says(Tickets::builder(store.clone()).build(), "is damaged");
    assert_eq!(store.get(&tickets, &tickets), Ok(Some("17".into())));
}
