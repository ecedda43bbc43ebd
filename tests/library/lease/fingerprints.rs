//! A process that is pointed at the wrong store, or whose store is emptied.

use rimeid::store::{self, Memory, Name, Store};
use rimeid::{Error, Fingerprint, Lease, Scheme, Tickets};

use crate::support::*;

fn leases() -> Name {
    Name::for_layout(&Tiny::LAYOUT)
}

fn of(store: &Memory, namespace: &Name) -> Fingerprint {
    store::fingerprint(store.clone(), namespace).unwrap()
}

#[test]
fn a_namespace_gets_its_own_at_first_use_and_keeps_it() {
    let store = Memory::new();
    let lease = Lease::new(store.clone());
    assert_eq!(lease.inspect(&Tiny::LAYOUT).unwrap().fingerprint, None);
    let seen = tiny(&clock()).lease(lease.clone()).build().unwrap().health().fingerprint;
    assert_eq!(
        [seen, lease.inspect(&Tiny::LAYOUT).unwrap().fingerprint],
        [Some(of(&store, &leases())); 2]
    );
    assert_distinct(&[
        of(&store, &leases()),
        of(&store, &name("other")),
        of(&Memory::new(), &leases()),
    ]);
}

#[test]
fn it_is_read_as_people_paste_it() {
    let fingerprint: Fingerprint = " 00C0FFEE12345678\n".parse().unwrap();
    assert_eq!(fingerprint.to_string(), "00c0ffee12345678");
    for text in ["", "c0ffee12345678", "+0c0ffee12345678", "00c0ffee123456789"] {
        assert_says(text.parse::<Fingerprint>(), "16 hex digits");
    }
}

#[test]
fn any_other_store_is_refused_and_left_as_it_was() {
    let (ours, named, empty) = (Memory::new(), Memory::new(), Memory::new());
    let space = name("orders");
    let (expected, other) = (of(&ours, &space), of(&named, &space));
    for (store, has) in [(&named, Some(other)), (&empty, None)] {
        let before = store.list(&space);
        let lease = Lease::new(store.clone()).namespace(space.clone()).expect(expected);
        let refusals = [
            tiny(&clock()).lease(lease.clone()).build().err(),
            lease.reserve_free_node(&Tiny::LAYOUT).err(),
            lease.inspect(&Tiny::LAYOUT).err(),
            Tickets::builder(store.clone()).namespace(space.clone()).expect(expected).build().err(),
        ];
        for refusal in refusals {
            assert!(matches!(refusal, Some(Error::WrongStore { found, .. }) if found == has));
        }
        assert_eq!(store.list(&space), before);
    }
    let both = Tickets::builder(ours).or_store(named).namespace(space).expect(expected);
    assert_eq!(both.expect(other).build().unwrap().health().fingerprint, Some(expected));
}

#[test]
fn a_live_holder_writes_it_back_after_its_record() {
    let (store, emptied, clock) = (Memory::new(), Memory::new(), clock());
    let (link, expected) = (FaultyStore::on(&store), of(&store, &leases()));
    let ids = tiny(&clock).lease(short(&link).expect(expected)).build().unwrap();
    link.switch_to(&emptied);
    let mut newcomer = None;
    eventually("a newcomer was let in", || {
        newcomer = tiny(&clock).lease(short(&link).expect(expected)).build().ok();
        newcomer.is_some()
    });
    assert_ne!(ids.node(), newcomer.unwrap().node());
    assert!(ids.health().alarm.is_some_and(|alarm| !alarm.may_have_repeated()));
}

#[test]
fn a_holder_whose_store_is_swapped_for_another_stops_and_writes_nothing_there() {
    let (store, other) = (Memory::new(), Memory::new());
    let (link, expected) = (FaultyStore::on(&store), of(&store, &leases()));
    let ids = tiny(&clock()).lease(short(&link).expect(expected)).build().unwrap();
    let node = ids.node();
    of(&other, &leases());
    link.switch_to(&other);
    eventually("it stopped", || ids.try_next_id().is_err());
    eventually("it said so", || ids.health().alarm.is_some_and(|it| it.may_have_repeated()));
    assert_eq!(other.list(&leases()).unwrap().len(), 1);

    link.switch_to(&store);
    eventually("it went on", || ids.next_id().is_ok_and(|id| id.node() != node));
}

#[test]
fn tickets_notice_an_emptied_store_even_if_its_counter_has_caught_up() {
    let (link, emptied) = (FaultyStore::on(&Memory::new()), Memory::new());
    let tickets = Tickets::builder(link.clone()).build().unwrap();
    tickets.check().unwrap();
    let fingerprint = tickets.health().fingerprint.unwrap();
    let _other = Tickets::builder(emptied.clone()).start(5000).build().unwrap();
    link.switch_to(&emptied);
    assert!(tickets.check().unwrap_err().may_have_repeated());
    assert_eq!(of(&emptied, &name("tickets")), fingerprint);
    assert!(tickets.next_id().unwrap() > 5000 && tickets.check().is_err());
}
