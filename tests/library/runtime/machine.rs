//! The words that one user's processes share, and the kernel's count of restores.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::time::Instant;
use std::{env, thread};

use rimeid::scheme::Dynamic;
use rimeid::store::{Memory, Name};
use rimeid::{Builder, Clock, Error, Generator, Layout, Lease, Tickets};

use super::fork::check_in_child;
use crate::support::*;

/// Its ticks outlast any test, so an ID's sequence number shows what the word has handed out.
fn layout() -> Layout {
    "time:8,node:4,sequence:12,tick=87600h,epoch=1751760000000".parse().unwrap()
}

fn on(node: u64) -> Builder<Dynamic> {
    Generator::builder().layout(layout()).node(node)
}

fn number(ids: &Generator<Dynamic>) -> u64 {
    layout().decode(ids.next_id().unwrap().to_u64()).unwrap().sequence
}

fn file(node: u64) -> PathBuf {
    let (machine, shape) = (env::var("RIMEID_MACHINE").unwrap(), Name::for_layout(&layout()));
    rimeid::machine_folder().unwrap().unwrap().join(format!("{machine}@{shape}.{node}"))
}

#[test]
fn a_process_goes_on_where_another_has_ended() {
    in_own_process(
        |_| {},
        || {
            for expected in 0..3 {
                check_in_child(|| assert_eq!(number(&on(1).build().unwrap()), expected));
            }
        },
    );
}

#[test]
fn a_machine_can_be_named_or_be_none() {
    let twice =
        || (0..2).for_each(|_| check_in_child(|| assert_eq!(number(&on(1).build().unwrap()), 0)));
    in_own_process(|command| _ = command.env("RIMEID_MACHINE", "none"), twice);
}

#[test]
fn a_machines_name_is_no_path() {
    in_own_process(
        |command| _ = command.env("RIMEID_MACHINE", "../other"),
        || assert_says(Generator::new(1), "RIMEID_MACHINE: give `none`, or a name"),
    );
}

#[test]
fn another_process_cuts_a_node_id_anew_only_when_it_is_alone_and_then_after_the_last_tick() {
    in_own_process(
        |_| {},
        || {
            let cut = |shards| on(1).sequence_shards(shards).build_sharded();
            let ours = cut(2).unwrap();
            ours.next_id().unwrap();
            check_in_child(|| assert!(matches!(cut(4), Err(Error::NodeInUse { node: 1, .. }))));
            ours.close().unwrap();
            for shards in [4, 1, 2] {
                check_in_child(|| assert_says(cut(shards).unwrap().try_next_id(), "used up"));
            }
        },
    );
}

#[test]
fn a_damaged_or_removed_file_gives_a_fresh_word_or_an_error() {
    in_own_process(
        |_| {},
        || {
            let whole = (on(1).build().unwrap(), fs::read(file(1)).unwrap()).1;
            let with_a_huge_count = [&whole[..8], &[0xff; 8], &whole[16..]].concat();
            for damage in [&[][..], &whole[..100], &[0x55; 5000], &with_a_huge_count] {
                fs::write(file(1), damage).unwrap();
                assert_eq!(number(&on(1).build().unwrap()), 0);
            }
            let running = on(1).build().unwrap();
            File::options().write(true).open(file(1)).unwrap().write_all_at(b"junk", 0).unwrap();
            assert_says(on(1).build(), "in shared memory");
            fs::remove_file(file(1)).unwrap();
            assert_eq!([number(&running), number(&on(1).build().unwrap())], [1, 0]);
        },
    );
}

#[test]
fn a_word_that_is_far_ahead_is_passed_over_by_a_lease_and_else_explained() {
    in_own_process(
        |_| {},
        || {
            // Unless somebody uses it, another test's sweep may remove it.
            let (_user, ahead) = (on(0).build().unwrap(), (200_u64 << 12).to_ne_bytes());
            File::options().write(true).open(file(0)).unwrap().write_all_at(&ahead, 128).unwrap();
            assert_says(
                on(0).build().unwrap().next_id(),
                "stop whatever uses the node id, and delete /",
            );
            for _ in 0..20 {
                let lease = Lease::new(Memory::new()).within(0..2);
                assert_eq!(
                    Generator::builder().layout(layout()).lease(lease).build().unwrap().node(),
                    1
                );
            }
        },
    );
}

#[test]
fn a_new_layout_for_each_run_neither_fills_the_memory_nor_costs_a_word_that_is_needed() {
    in_own_process(
        |_| {},
        || {
            let (running, folder) =
                (on(1).build().unwrap(), rimeid::machine_folder().unwrap().unwrap());
            // Nobody holds this one, but its tick is the present one.
            assert_eq!(number(&on(2).build().unwrap()), 0);
            for epoch in 0..3000 {
                let layout = Layout::DEFAULT.with_epoch_ms(1_751_760_000_000 - epoch).unwrap();
                Generator::builder().layout(layout).node(0).build().unwrap();
            }
            assert!(fs::read_dir(folder).unwrap().count() < 2500);
            assert_eq!([number(&running), number(&on(1).build().unwrap())], [0, 1]);
            assert_eq!(number(&on(2).build().unwrap()), 1);
        },
    );
}

#[test]
#[ignore = "needs libfaketime"]
fn a_process_that_is_held_up_while_it_makes_a_word_still_starts() {
    // Every reading of a clock is 3 s after the last.
    let clock = tempfile::NamedTempFile::new().unwrap();
    fs::write(&clock, "+0 i3\n").unwrap();
    in_own_process(
        |command| {
            rimeid_servers::fake_time(command, clock.path()).unwrap();
            command.env("FAKETIME_DONT_FAKE_MONOTONIC", "0");
        },
        || {
            assert!(Instant::now().elapsed() >= ms(3000));
            assert_eq!(number(&on(1).clock(Clock::system()).build().unwrap()), 0);
        },
    );
}

/// A file stands in for `/dev/vmclock0`.
#[test]
fn a_restore_that_the_kernel_counts_needs_no_call() {
    let device = tempfile::NamedTempFile::new().unwrap();
    let mut page = [0; 4096];
    page[..4].copy_from_slice(b"VCLK");
    page[0x19] = 1;
    fs::write(&device, page).unwrap();
    in_own_process(
        |command| _ = command.env("RIMEID_VMCLOCK", device.path()),
        || {
            let device =
                File::options().write(true).open(env::var("RIMEID_VMCLOCK").unwrap()).unwrap();
            let builder = Generator::builder().clock(Clock::coarse());
            let ids = builder.lease(Lease::new(Memory::new())).build().unwrap();
            let tickets = Tickets::builder(Memory::new()).build().unwrap();
            let (unleased, mut local) = (Generator::new(own_node()).unwrap(), ids.local());
            for count in 1..=3 {
                let before = (0..5000).map(|_| local.next_id().unwrap().node()).last().unwrap();
                let ticket = tickets.next_id().unwrap();
                device.write_all_at(&[count], 0x68).unwrap();
                assert!(local.try_next_id().map_or(true, |id| id.node() != before));
                assert!(unleased.try_next_id().is_ok());
                assert_ne!(ids.next_id().unwrap().node(), before);
                assert!(tickets.next_id().unwrap() > ticket + 1);
                thread::sleep(ms(20));
            }
        },
    );
}
