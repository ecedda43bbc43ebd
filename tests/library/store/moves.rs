//! Moving namespaces to another store.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::time::SystemTime;

use rimeid::store::{self, Directory, Memory, Name, Store};
use rimeid::{Error, Generator, Layout, Lease, ManualClock, Move, NodeState, Scheme, Tickets};

use crate::support::*;

const LAYOUT: &Layout = &Tiny::LAYOUT;

fn moving(from: &(impl Store + Clone), to: &(impl Store + Clone)) -> Move {
    Move::new(from.clone(), to.clone(), [Name::for_layout(LAYOUT), name("tickets")])
}

/// A clock that is ahead, so that only a record can keep its IDs from coming again.
fn ahead() -> ManualClock {
    ManualClock::new(SystemTime::now() + DAY)
}

fn start(store: &(impl Store + Clone), node: Option<u64>) -> Result<Generator<Tiny>, Error> {
    let lease = Lease::new(store.clone()).patience(2 * DAY);
    tiny(&ManualClock::new(SystemTime::now())).nodes(node).lease(lease).build()
}

fn ticket(store: &(impl Store + Clone)) -> Result<u64, Error> {
    Tickets::builder(store.clone()).build()?.next_id()
}

fn states(store: &Memory) -> Vec<NodeState> {
    Lease::new(store.clone())
        .inspect(LAYOUT)
        .unwrap()
        .holders
        .into_iter()
        .map(|it| it.state)
        .collect()
}

/// A store with the ticket 1 issued, node id 3 set aside, and this last ID from node id 1.
fn used() -> (Memory, u64) {
    let store = Memory::new();
    let lease = Lease::new(store.clone()).label("orders database");
    lease.reserve_nodes(LAYOUT, 3..4).unwrap();
    assert_eq!(ticket(&store), Ok(1));
    let last = tiny(&ahead()).node(1).lease(lease).build().unwrap().next_id().unwrap();
    (store, last.into())
}

/// Checks that `new` has taken the place of a store made by [`used`].
fn assert_moved(old: &Memory, new: &Memory, last: u64) {
    assert!(u64::from(start(new, Some(1)).unwrap().next_id().unwrap()) > last);
    assert!(ticket(new).unwrap() > 100);
    let holders = Lease::new(new.clone()).holders(LAYOUT).unwrap();
    assert_eq!(
        (&holders[3].state, holders[3].label.as_deref()),
        (&NodeState::Reserved, Some("orders database"))
    );
    for namespace in [Name::for_layout(LAYOUT), name("tickets")] {
        let [was, is] = [old, new].map(|it| store::fingerprint(it.clone(), &namespace).unwrap());
        assert_eq!(was, is);
    }
    let operator = Lease::new(old.clone());
    let refusals = [
        start(old, None).err(),
        start(old, Some(0)).err(),
        ticket(old).err(),
        operator.reserve_free_node(LAYOUT).err(),
        operator.reserve_nodes(LAYOUT, 3..4).err(),
        operator.free_node(LAYOUT, 3).err(),
    ];
    assert!(refusals.iter().all(|it| matches!(it, Some(Error::Moved { .. }))), "{refusals:?}");
}

#[test]
fn each_node_id_moves_when_its_holder_has_gone_and_starts_where_it_ended() {
    let ((old, last), new) = (used(), Memory::new());
    let holder = start(&old, Some(0)).unwrap();
    for _ in 0..2 {
        let held = moving(&old, &new).run().unwrap();
        assert_eq!((held.len(), held[0].node, &held[0].state), (1, 0, &NodeState::Held));
    }
    assert_eq!(states(&new)[..3], [NodeState::Arriving, NodeState::Released, NodeState::Released]);
    assert!(matches!(start(&new, Some(0)), Err(Error::Arriving { .. })));
    assert_ne!(start(&new, None).unwrap().node(), 0);

    let theirs = holder.next_id().unwrap();
    holder.close().unwrap();
    assert_eq!(moving(&old, &new).run(), Ok(vec![]));
    assert!(start(&new, Some(0)).unwrap().next_id().unwrap() > theirs);
    assert_moved(&old, &new, last);
}

#[test]
fn a_run_that_dies_at_any_write_leaves_nothing_open_twice_and_the_next_finishes() {
    for writes in 0.. {
        let ((old, last), new) = (used(), Memory::new());
        let links = [&old, &new].map(FaultyStore::on);
        die_after(writes, links.clone());
        let is_done = moving(&links[0], &links[1]).run().is_ok();

        // Before its first records are closed, the new store is like any empty one.
        if new.get(&name("tickets"), &name("tickets")).unwrap().is_some() {
            assert!(ticket(&old).is_err() || ticket(&new).is_err());
            assert!(start(&old, Some(0)).is_err() || start(&new, Some(0)).is_err());
        }
        assert_eq!(moving(&old, &new).run(), Ok(vec![]), "after {writes} writes");
        assert_moved(&old, &new, last);
        if is_done {
            return assert!(writes > 20);
        }
    }
}

/// Takes both links down once they have been asked for so many writes together.
fn die_after(writes: usize, links: [Arc<FaultyStore>; 2]) {
    for link in &links {
        let links = links.clone();
        *link.before_write.lock().unwrap() = Some(Box::new(move || {
            if links.iter().map(|link| link.writes.load(SeqCst)).sum::<usize>() > writes {
                links.iter().for_each(|link| link.set_down(true));
            } else {
                die_after(writes, links);
            }
        }));
    }
}

#[test]
fn a_fleet_can_move_on_and_back_and_an_old_run_changes_nothing() {
    let ((first, last), second, third) = (used(), Memory::new(), Memory::new());
    for (from, to) in [(&first, &second), (&second, &third)] {
        assert_eq!(moving(from, to).run(), Ok(vec![]));
    }
    assert_eq!(moving(&first, &second).run(), Ok(vec![]));
    assert_moved(&second, &third, last);
    assert_eq!(moving(&third, &first).run(), Ok(vec![]));
    assert_moved(&third, &first, last);
}

#[test]
fn what_the_old_store_never_had_starts_only_in_the_new_one() {
    let (first, second) = (Memory::new(), Memory::new());
    start(&first, None).unwrap();
    for (from, to) in [(&first, &second), (&second, &first)] {
        assert_eq!(moving(from, to).run(), Ok(vec![]));
        assert!(matches!(ticket(from), Err(Error::Moved { .. })));
    }
    assert_eq!(ticket(&first), Ok(1));

    let (first, second) = (Memory::new(), Memory::new());
    ticket(&first).unwrap();
    for (from, to) in [(&first, &second), (&second, &first)] {
        assert_eq!(moving(from, to).run(), Ok(vec![]));
        assert!(matches!(start(from, None), Err(Error::Moved { .. })));
    }
    assert!(start(&first, None).is_ok());
}

#[test]
fn use_of_the_new_store_raises_the_alarm_once_and_is_kept() {
    let ((old, last), new) = (used(), Memory::new());
    let trial = tiny(&ahead()).node(2).lease(Lease::new(new.clone())).build().unwrap();
    let tried = trial.next_id().unwrap();
    assert_says(moving(&old, &new).run(), "has a lease there already");
    assert!(ticket(&old).is_ok(), "nothing was closed");

    drop(trial);
    Tickets::builder(new.clone()).start(9000).build().unwrap();
    assert!(moving(&old, &new).run().unwrap_err().may_have_repeated());
    assert_eq!(moving(&old, &new).run(), Ok(vec![]));
    assert!(start(&new, Some(2)).unwrap().next_id().unwrap() > tried);
    assert!(ticket(&new).unwrap() > 9000);
    assert_moved(&old, &new, last);
}

#[test]
fn of_two_opposite_moves_one_is_refused_wherever_the_other_has_got_to() {
    for writes in 0..20 {
        let (one, other) = (used().0, used().0);
        let link = FaultyStore::on(&other);
        let stores = (one.clone(), other.clone());
        after(writes, &link, Box::new(move || _ = moving(&stores.1, &stores.0).run()));
        let _ = moving(&one, &link).run();
        let finishes = |from, to| (0..2).any(|_| moving(from, to).run() == Ok(vec![]));
        let last = if finishes(&one, &other) { &other } else { &one };
        assert!(std::ptr::eq(last, &other) || finishes(&other, &one), "after {writes} writes");
        assert!(start(last, None).is_ok() && ticket(last).is_ok(), "after {writes} writes");
    }
}

/// Runs `meanwhile` before the write that follows so many.
fn after(writes: usize, link: &Arc<FaultyStore>, meanwhile: Box<dyn FnOnce() + Send>) {
    let theirs = Arc::clone(link);
    let next =
        move || if writes == 0 { meanwhile() } else { after(writes - 1, &theirs, meanwhile) };
    *link.before_write.lock().unwrap() = Some(Box::new(next));
}

#[test]
fn a_holder_that_was_killed_does_not_hold_a_move_up_and_keeps_its_grace() {
    let (old, new) = (Memory::new(), Memory::new());
    let (link, then) = (FaultyStore::on(&old), ManualClock::new(SystemTime::now() - ms(11_000)));
    let killed = tiny(&then).node(0).lease(Lease::new(link.clone()).grace(DAY / 24)).build();
    link.set_down(true);
    drop(killed);
    assert_eq!(states(&old), [NodeState::InGrace]);
    assert_eq!(moving(&old, &new).run(), Ok(vec![]));
    let arrived = &Lease::new(new).holders(LAYOUT).unwrap()[0];
    assert!(arrived.until > then.now() + DAY / 24);
}

#[test]
fn a_mistyped_move_is_refused() {
    let ((old, _), new, other) = (used(), Memory::new(), Memory::new());
    assert_says(moving(&other, &new).run(), "nothing to move");
    assert_says(moving(&old, &FaultyStore::on(&old)).run(), "the old store itself");
    let mistyped = [Name::for_layout(&Layout::TWITTER), name("tickets")];
    assert_says(Move::new(old.clone(), new.clone(), mistyped).run(), "check the layout");
    let strange = store::fingerprint(other.clone(), &name("other")).unwrap();
    assert!(matches!(moving(&old, &new).expect(strange).run(), Err(Error::WrongStore { .. })));
    Tickets::builder(other.clone()).offset_and_step(1, 2).build().unwrap();
    assert_says(moving(&old, &other).run(), "another offset or step");

    let _holder = start(&old, Some(0)).unwrap();
    let ours = store::fingerprint(old.clone(), &Name::for_layout(LAYOUT)).unwrap();
    assert_eq!(moving(&old, &new).expect(ours).run().unwrap().len(), 1);
    assert!(matches!(moving(&old, &Memory::new()).run(), Err(Error::Moved { .. })));
    assert!(matches!(moving(&new, &Memory::new()).run(), Err(Error::Arriving { .. })));
    assert!(matches!(moving(&used().0, &new).run(), Err(Error::Arriving { .. })));
}

#[test]
fn the_old_store_says_where_to_go() {
    let ((old, _), folder) = (used(), tempfile::tempdir().unwrap());
    let new = Directory::new(&folder);
    assert_eq!(moving(&old, &new).run(), Ok(vec![]));
    assert_says(start(&old, None), &format!("has moved to {}", new.location().unwrap()));
}

#[test]
fn an_old_store_that_is_restored_in_the_middle_raises_the_alarm_and_is_closed_again() {
    let ((old, _), new) = (used(), Memory::new());
    let (space, key) = (Name::for_layout(LAYOUT), name("node-1"));
    let record = || old.get(&space, &key).unwrap().unwrap();
    let backup = record();
    moving(&old, &new).run().unwrap();
    assert_eq!(old.compare_and_swap(&space, &key, Some(&record()), &backup), Ok(true));
    assert!(moving(&old, &new).run().unwrap_err().may_have_repeated());
    assert!(matches!(states(&old)[1], NodeState::Moved(_)));
}

#[test]
fn tickets_that_the_old_store_forgets_before_or_after_the_move_raise_the_alarm() {
    let (old, new, key) = (Memory::new(), Memory::new(), name("tickets"));
    let record = || old.get(&key, &key).unwrap().unwrap();
    let restore =
        |backup| assert_eq!(old.compare_and_swap(&key, &key, Some(&record()), backup), Ok(true));
    ticket(&old).unwrap();
    let (backup, live) = (record(), Tickets::builder(old.clone()).build().unwrap());
    restore(&backup);
    moving(&old, &new).run().unwrap();
    assert!(live.check().unwrap_err().may_have_repeated());

    restore(&backup);
    let repeated = ticket(&old).unwrap();
    assert!(moving(&old, &new).run().unwrap_err().may_have_repeated());
    assert!(ticket(&new).unwrap() > repeated);
}
