use std::io::{Read, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::{io, thread};

use rimeid::store::Directory;
use rimeid::{Clock, Error, Generator, Global, Layout, Lease, Sharded, Tickets};

use crate::support::*;

/// Runs `child` in a forked child, and returns a way to wait for what it returned.
fn fork(child: impl FnOnce() -> Vec<u128>) -> impl FnOnce() -> Vec<u128> {
    let (mut reader, mut writer) = io::pipe().unwrap();
    // SAFETY: the child runs the code under test, which is meant to bear `fork`, and then exits.
    let pid = unsafe { libc::fork() };
    if pid == 0 {
        // SAFETY: no arguments are pointers. The alarm turns a hang into a failure.
        unsafe { libc::alarm(20) };
        let bytes =
            |ids: Vec<u128>| ids.into_iter().flat_map(u128::to_le_bytes).collect::<Vec<_>>();
        let sent = catch_unwind(AssertUnwindSafe(|| writer.write_all(&bytes(child())).unwrap()));
        // SAFETY: it ends the process, without running the parent's exit handlers.
        unsafe { libc::_exit(sent.is_err().into()) };
    }
    move || {
        let (mut bytes, mut status) = (Vec::new(), 0);
        reader.read_to_end(&mut bytes).unwrap();
        // SAFETY: `status` is writable.
        assert_eq!((unsafe { libc::waitpid(pid, &mut status, 0) }, status), (pid, 0));
        bytes.as_chunks().0.iter().copied().map(u128::from_le_bytes).collect()
    }
}

pub fn check_in_child(check: impl FnOnce()) {
    fork(|| (check(), Vec::new()).1)();
}

#[test]
fn every_inherited_way_to_call_goes_on_in_the_child_and_repeats_nothing() {
    static IDS: Global<Generator<rimeid::scheme::Dynamic>> = Global::new();
    in_own_process(
        |_| {},
        || {
            // In so long a tick, nothing but the fork sends the child off the hot path.
            let layout = "time:20,node:10,sequence:20,tick=1h".parse().unwrap();
            let on = |node| Generator::builder().layout(layout).node(node);
            let coarse = IDS.init(on(1).clock(Clock::coarse()).build().unwrap()).unwrap();
            let (plain, sharded) = (on(2).build().unwrap(), on(3).build_sharded().unwrap());
            let (manual, mut local) = (on(4).clock(clock()).build().unwrap(), coarse.local());
            let mut all = || {
                let shared = [plain.next_id(), sharded.next_id(), coarse.next_id()];
                let all = shared.into_iter().chain([local.next_id(), IDS.next_local_id()]);
                all.map(|id| u128::from(id.unwrap().to_u64())).collect::<Vec<_>>()
            };
            let mut many = || (0..300).flat_map(|_| all()).collect::<Vec<_>>();
            let (before, child) = (many(), fork(&mut many)());
            assert_distinct(&[before, many(), child].concat());
            // Its word is not shared, and so was copied.
            check_in_child(|| assert_eq!(manual.next_id(), Err(Error::Forked)));
        },
    );
}

#[test]
fn a_worker_sets_a_global_again_and_only_once() {
    static IDS: Global = Global::new();
    let takes_over = |node| {
        IDS.init(Generator::new(node).unwrap()).unwrap();
        assert_eq!(IDS.init(Generator::new(9).unwrap()).unwrap_err(), Error::AlreadyInitialized);
        assert_eq!([IDS.next_id(), IDS.next_local_id()].map(|id| id.unwrap().node()), [node; 2]);
    };
    in_own_process(
        |_| {},
        || {
            takes_over(1);
            check_in_child(|| {
                takes_over(2);
                check_in_child(|| {
                    assert_eq!(IDS.next_id().unwrap().node(), 2);
                    takes_over(3);
                });
            });
            assert_eq!(IDS.next_id().unwrap().node(), 1);
        },
    );
}

#[test]
fn a_generator_built_in_the_child_does_not_repeat_the_parent() {
    in_own_process(
        |_| {},
        || {
            let issue = |node| {
                let ids = Generator::new(node).unwrap();
                (0..50_000).map(|_| u128::from(ids.next_id().unwrap().to_u64())).collect::<Vec<_>>()
            };
            let before = issue(1);
            let child = fork(|| [issue(1), issue(2)].concat());
            assert_distinct(&[before, issue(1), issue(3), child()].concat());
        },
    );
}

#[test]
fn node_ids_that_are_new_after_a_fork_each_have_their_whole_sequence() {
    in_own_process(
        |_| {},
        || {
            let first_number = |node| {
                let ids = Generator::builder().node(node).clock(Clock::custom(|| at(T)));
                assert_eq!(ids.build().unwrap().next_id().unwrap().sequence(), 0);
            };
            first_number(1);
            check_in_child(|| first_number(2));
            first_number(3);
        },
    );
}

#[test]
fn forking_while_another_thread_builds_never_hangs() {
    in_own_process(
        |_| {},
        || {
            let done = AtomicBool::new(false);
            thread::scope(|scope| {
                scope.spawn(|| {
                    while !done.load(SeqCst) {
                        Sharded::new(5).unwrap().next_id().unwrap();
                    }
                });
                let build = || assert_eq!(Generator::new(6).unwrap().next_id().unwrap().node(), 6);
                let forked = catch_unwind(|| (0..100).for_each(|_| check_in_child(build)));
                done.store(true, SeqCst);
                assert!(forked.is_ok());
            });
        },
    );
}

#[test]
fn the_child_takes_a_lease_of_its_own_and_leaves_its_parents_and_the_tickets_alone() {
    in_own_process(
        |_| {},
        || {
            let folder = tempfile::tempdir().unwrap();
            let lease = Lease::new(Directory::new(&folder));
            let ids = Generator::builder().lease(lease.clone()).build().unwrap();
            let (tickets, ours) =
                (Tickets::builder(Directory::new(&folder)).build().unwrap(), ids.node());
            check_in_child(|| assert_eq!(ids.close(), Ok(())));
            check_in_child(|| {
                assert_eq!(ids.try_next_id(), Err(Error::Forked));
                let theirs = ids.next_id().unwrap().node();
                check_in_child(|| {
                    assert!(![ours, theirs].contains(&ids.node()) && ids.close().is_ok())
                });
                assert!(theirs != ours && ids.health().is_ready());
                assert_eq!(
                    (tickets.next_id(), tickets.health().problem),
                    (Err(Error::Forked), Some(Error::Forked))
                );
                // SAFETY: it ends the process, with its handlers, as a worker's return from `main` does.
                unsafe { libc::exit(0) }
            });
            let holders = lease.holders(&Layout::DEFAULT).unwrap();
            assert!(holders.len() > 1 && holders.iter().all(|it| it.released == (it.node != ours)));
            assert_eq!((ids.next_id().unwrap().node(), tickets.next_id()), (ours, Ok(1)));
        },
    );
}

#[test]
fn a_child_that_gets_no_lease_is_told_why_and_can_close() {
    in_own_process(
        |_| {},
        || {
            let folder = tempfile::tempdir().unwrap();
            let lease = Lease::new(Directory::new(&folder)).within(0..1).patience(ms(0));
            let ids = Generator::builder().lease(lease).build().unwrap();
            let patient = Lease::new(Directory::new(&folder)).window(DAY).within(1..2);
            let waiting = Generator::builder().lease(patient).build().unwrap();
            check_in_child(|| {
                assert_eq!(waiting.health().problem, Some(Error::Forked));
                thread::sleep(ms(20));
                assert_eq!(waiting.close(), Ok(()));
                assert_says(ids.next_id(), "no free node id");
                assert_says(ids.health().problem.map_or(Ok(()), Err), "no free node id");
            });
        },
    );
}

#[cfg(all(feature = "uuid", feature = "ulid"))]
#[test]
fn the_child_has_a_random_stream_and_a_clock_of_its_own() {
    use rimeid::{ulid, uuid};
    in_own_process(
        |_| {},
        || {
            let (uuids, ulids) =
                (uuid::Generator::new(clock()).unwrap(), ulid::Generator::new(clock()).unwrap());
            let two = |_| [uuids.next_id().unwrap().as_u128(), ulids.next_id().unwrap().0];
            let issue = || (0..1000).flat_map(two).collect::<Vec<_>>();
            let (before, child) = (issue(), fork(issue));
            assert_distinct(&[before, issue(), child()].concat());

            // So many calls have the coarse clock hold the tick, so that the handle counts on.
            let dense = ulid::Generator::new(Clock::coarse()).unwrap();
            let mine = std::cell::RefCell::new(dense.local());
            let issue = || (0..100_000).map(|_| mine.borrow_mut().next_id().unwrap().0).collect();
            let (before, child): (Vec<_>, _) = (issue(), fork(issue));
            assert_distinct(&[before, issue(), child()].concat());

            let coarse = ulid::Generator::new(Clock::coarse()).unwrap();
            let time = || coarse.next_id().unwrap().timestamp_ms();
            time();
            check_in_child(|| assert_rising(&[(); 3].map(|()| (thread::sleep(ms(3)), time()).1)));
        },
    );
}
