use rimeid::Layout;

use crate::commands::rounded::{SAMPLE, signs};
use crate::input::rounding::Rounding::{self, JavaScript, Spreadsheet};

/// IDs whose low bits are all over the place.
fn ids(count: u64) -> impl Iterator<Item = u64> + Clone {
    (1..=count).map(|n| 1_294_030_472_427_831_297 + n * n * 1_234_567_891)
}

fn as_printed(id: u64) -> u64 {
    (id as f64).to_string().parse().unwrap()
}

/// Those of `count` IDs that, once JavaScript has printed them, show no other sign.
fn printed(count: u64) -> impl Iterator<Item = u64> {
    ids(count).map(as_printed).filter(|id| id % 256 != 0 && id % 10_000 != 0)
}

fn rounded_by(ids: impl Iterator<Item = u64>) -> Option<Rounding> {
    signs(ids.collect::<Vec<_>>().into_iter(), &Layout::TWITTER)
}

#[test]
fn a_sign_counts_once_it_shows_far_more_often_than_by_chance() {
    let among = |count, all| {
        let honest = ids(2 * all).filter(|id| as_printed(*id) != *id).take((all - count) as usize);
        rounded_by(honest.chain(printed(all).take(count as usize)))
    };
    // One such ID in 256 looks printed by JavaScript.
    assert_eq!([among(2, 10), among(3, 10)], [None, Some(JavaScript)]);
    assert_eq!([among(31, 2560), among(27, 2560)], [Some(JavaScript), None]);
    assert_eq!(rounded_by(ids(1).map(|id| id / 10_000 * 10_000)), Some(Spreadsheet));
}

#[test]
fn of_two_signs_the_commoner_names_the_cause() {
    let mixed = |short, long| {
        rounded_by(ids(short).map(|id| id / 10_000 * 10_000).chain(printed(100).take(long)))
    };
    assert_eq!([mixed(11, 10), mixed(10, 10)], [Some(Spreadsheet), Some(JavaScript)]);
}

#[test]
fn doubles_count_if_they_are_no_quiet_nodes_ids() {
    let doubles = |count| ids(count).map(|id| id as f64 as u64 | 256);
    assert_eq!([2, 3].map(|count| rounded_by(doubles(count))), [None, Some(JavaScript)]);
    let quiet = ids(10).map(|id| id >> 12 << 12);
    assert_eq!(rounded_by(quiet.flat_map(|id| [id; 5])), None, "its duplicates are real");
    assert_eq!(rounded_by([1 << 53; 3].into_iter()), None, "no double loses a digit of this");
}

#[test]
fn many_ids_are_sampled() {
    let short = (0..SAMPLE as u64).map(|n| 1_294_030_472_427_830_000 + n * 10_000);
    assert_eq!(rounded_by(short), Some(Spreadsheet));
}

#[test]
fn no_machine_id_makes_sound_ids_look_rounded() {
    for machine in (0..=260).chain([512, 4096, 65_535]) {
        let id = |n: u64| {
            Layout::SONYFLAKE.encode(33_212_000_000 + n / 5 * 139, machine, n % 5).unwrap()
        };
        let ids: Vec<_> = (0..300).map(id).collect();
        assert_eq!(signs(ids.into_iter(), &Layout::SONYFLAKE), None, "{machine}");
    }
}

#[test]
fn a_few_ids_of_17_digits_show_javascript() {
    let sound = || (0..20).map(|n| ((7_862_431_000 + n / 4 * 3) << 22) + (5 << 12) + n % 4 * 3);
    assert_eq!(rounded_by(sound()), None);
    assert_eq!(rounded_by(sound().map(as_printed)), Some(JavaScript));
}

#[test]
fn no_load_makes_sound_ids_look_rounded() {
    for bits in 53..63 {
        for (count, in_a_tick) in [(30, 1), (30, 3), (30, 30), (3000, 7), (3000, 300), (9000, 4096)]
        {
            let id =
                |n: u64| (1 << bits) + ((12_345 + n / in_a_tick) << 22) + (1 << 12) + n % in_a_tick;
            assert_eq!(rounded_by((0..count).map(id)), None, "{bits} {count} {in_a_tick}");
        }
    }
}
