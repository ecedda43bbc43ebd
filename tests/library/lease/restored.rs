//! A process that is resumed from a snapshot. Each test runs in a process of its own, since
//! `after_restore` reaches every generator there is.

use std::sync::Arc;

use rimeid::store::{self, Memory, Name};
use rimeid::{Error, Lease, NodeState, Scheme, Tickets, after_restore};

use crate::support::*;

fn alone(test: impl FnOnce()) {
    in_own_process(|_| {}, test);
}

fn states(lease: &Lease) -> Vec<(u64, NodeState)> {
    lease.holders(&Tiny::LAYOUT).unwrap().into_iter().map(|it| (it.node, it.state)).collect()
}

#[test]
fn a_lease_claims_afresh_before_its_next_id_and_leaves_the_old_window_to_its_twins() {
    alone(|| {
        let (lease, clock) = (Lease::new(Memory::new()), clock());
        let ids = tiny(&clock).lease(lease.clone()).build().unwrap();
        let (unleased, mut handle) = (tiny(&clock).node(3).build().unwrap(), ids.local());
        let old = handle.next_id().unwrap().node();

        after_restore();
        assert!(!handle.try_next_id().is_ok_and(|id| id.node() == old));
        assert_ne!(ids.next_id().unwrap().node(), old);
        assert_eq!((ids.health().problem, unleased.next_id().unwrap().node()), (None, 3));
        ids.close().unwrap();
        assert!(
            lease.holders(&Tiny::LAYOUT).unwrap().iter().all(|it| it.released == (it.node != old))
        );
    });
}

#[test]
fn closing_after_a_restore_gives_nothing_back() {
    alone(|| {
        let lease = Lease::new(Memory::new());
        let ids = tiny(&clock()).lease(lease.clone()).build().unwrap();
        let before = states(&lease);
        after_restore();
        ids.close().unwrap();
        assert_eq!(states(&lease), before);
    });
}

#[test]
fn a_given_node_id_comes_back_only_after_its_old_window() {
    alone(|| {
        let (link, clock) = (FaultyStore::on(&Memory::new()), clock());
        let ids = tiny(&clock).node(2).lease(short(&link)).build().unwrap();
        after_restore();
        eventually("it said why", || matches!(ids.health().problem, Some(Error::NodeHeld { .. })));
        clock.advance(ms(102));
        eventually("it went on", || ids.next_id().is_ok_and(|id| id.node() == 2));
    });
}

#[test]
fn a_lease_that_expects_its_store_waits_for_its_neighbours_in_an_emptied_one() {
    alone(|| {
        let link = FaultyStore::on(&Memory::new());
        let expected = store::fingerprint(link.clone(), &Name::for_layout(&Tiny::LAYOUT)).unwrap();
        let ids = tiny(&clock()).lease(Lease::new(link.clone()).window(DAY).expect(expected));
        let ids = ids.build().unwrap();
        link.switch_to(&Memory::new());
        after_restore();
        assert!(ids.next_id().is_err() && ids.health().alarm.is_some());
    });
}

/// A store on which the process is restored in the middle of its next write.
fn restore_during_next_write(link: &Arc<FaultyStore>) {
    *link.before_write.lock().unwrap() = Some(Box::new(after_restore));
}

#[test]
fn a_claim_that_was_under_way_is_not_used() {
    alone(|| {
        let (link, clock) = (FaultyStore::on(&Memory::new()), clock());
        let start = || tiny(&clock).lease(Lease::new(link.clone())).build().unwrap();
        let _first = start();
        restore_during_next_write(&link);
        let second = start();
        let holders = Lease::new(link.clone()).holders(&Tiny::LAYOUT).unwrap();
        let others = holders.iter().filter(|it| it.node != second.next_id().unwrap().node());
        assert_eq!(others.count(), 2, "the first one's, and the claim that was left");
    });
}

#[test]
fn tickets_in_hand_and_a_block_on_its_way_are_dropped() {
    alone(|| {
        let link = FaultyStore::on(&Memory::new());
        let tickets = Tickets::builder(link.clone()).block_size(10..=10).build().unwrap();
        assert_eq!(tickets.next_id(), Ok(1));
        after_restore();
        assert_eq!(tickets.next_id(), Ok(11));

        restore_during_next_write(&link);
        after_restore();
        assert_eq!((tickets.next_id(), tickets.health().problem), (Ok(31), None));
    });
}

/// Whether this process and a copy that `fork` knows nothing of get the same from `draw`.
#[cfg(all(target_os = "linux", target_arch = "x86_64", feature = "uuid", feature = "ulid"))]
fn is_same_in_a_copy(draw: impl Fn() -> u128) -> bool {
    use std::io::{Read, Write};

    let (mut reader, mut writer) = std::io::pipe().unwrap();
    // SAFETY: the child draws one ID, which takes no lock that another thread holds, and exits.
    let pid = unsafe { libc::syscall(libc::SYS_fork) };
    let ours = draw().to_le_bytes();
    if pid == 0 {
        // SAFETY: it ends the process, without running the parent's exit handlers.
        unsafe { libc::_exit(writer.write_all(&ours).is_err().into()) };
    }
    drop(writer);
    let mut theirs = [0; 16];
    reader.read_exact(&mut theirs).unwrap();
    ours == theirs
}

#[test]
#[cfg(all(target_os = "linux", target_arch = "x86_64", feature = "uuid", feature = "ulid"))]
fn random_bits_are_new_after_the_hook_and_after_a_jump_of_the_clock() {
    alone(|| {
        let clock = clock();
        let uuids = rimeid::uuid::Generator::new(&clock).unwrap();
        let ulids = rimeid::ulid::Generator::new(&clock).unwrap();
        let draws: [&dyn Fn() -> u128; 2] =
            [&|| uuids.next_id().unwrap().as_u128(), &|| ulids.next_id().unwrap().0];
        for draw in draws {
            let is_same_after = |event: &dyn Fn()| {
                draw();
                is_same_in_a_copy(|| (event(), draw()).1)
            };
            assert!(is_same_after(&|| clock.advance(ms(1))), "it is a true copy");
            assert!(!is_same_after(&after_restore));
            assert!(!is_same_after(&|| clock.advance(ms(100))));
            assert!(!is_same_after(&|| clock.rewind(ms(100))));
            clock.advance(DAY);
        }
    });
}
