//! UUIDv7 and ULID.

use rimeid::{ulid, uuid};

use crate::support::*;

#[test]
fn on_a_frozen_clock_they_rise_as_numbers_and_as_text() {
    // 10,000 IDs carry the counter across the variant bits every 64.
    let uuids = uuid::Generator::new(clock()).unwrap();
    let all: Vec<_> = (0..10_000).map(|_| uuids.next_id().unwrap()).collect();
    assert_rising(&Vec::from_iter(all.iter().map(|id| id.into_bytes())));
    assert_rising(&Vec::from_iter(all.iter().map(|id| id.to_string())));
    for id in all {
        assert_eq!((id.get_version_num(), id.get_variant()), (7, ::uuid::Variant::RFC4122));
        assert_eq!(id.get_timestamp().unwrap().to_unix(), (T / 1000, 0));
    }

    let ulids = ulid::Generator::new(clock()).unwrap();
    let all: Vec<_> = (0..10_000).map(|_| ulids.next_id().unwrap()).collect();
    assert_rising(&Vec::from_iter(all.iter().map(|id| id.to_bytes())));
    assert_rising(&Vec::from_iter(all.iter().map(|id| format!("{id}"))));
    assert!(all.iter().all(|id| id.timestamp_ms() == T));
}

#[test]
fn they_rise_through_a_clock_step_and_a_full_counter() {
    let clock = clock();
    let ids = ulid::Generator::new(&clock).unwrap();
    let mut all = vec![ids.next_id().unwrap()];
    clock.rewind(ms(8 * 3_600_000));
    all.extend((0..1 << 18).map(|_| ids.next_id().unwrap()));
    assert_rising(&all);
    assert_eq!(all[1 << 18].timestamp_ms(), T + 1);
}

#[test]
fn the_counter_starts_at_random_and_the_rest_is_fresh() {
    let clock = clock();
    let (uuids, ulids) =
        (uuid::Generator::new(&clock).unwrap(), ulid::Generator::new(&clock).unwrap());
    // The bits that change at some point in 200 steps, the clock moving `step` ms in each.
    let changing = |step, next: &dyn Fn() -> u128| {
        let all = [(); 200].map(|()| (clock.advance(ms(step)), next()).1);
        all.iter().fold(0, |bits, id| bits | id ^ all[0]) & ((1 << 80) - 1)
    };
    let (uuid, ulid) = (|| uuids.next_id().unwrap().as_u128(), || ulids.next_id().unwrap().0);
    assert_eq!([changing(1, &uuid), changing(1, &ulid)].map(u128::count_ones), [16 + 56, 16 + 62]);
    assert!(changing(0, &uuid).trailing_ones() >= 56 && changing(0, &ulid).trailing_ones() >= 62);
}

#[test]
fn they_rise_across_threads() {
    let last = std::sync::Mutex::new(uuid::next_id().unwrap());
    let each = on_threads(4, || {
        let next = |_| {
            let earlier = *last.lock().unwrap();
            let id = uuid::next_id().unwrap();
            assert!(id > earlier);
            *last.lock().unwrap() = id;
            id.as_u128() >> 56
        };
        Vec::from_iter((0..10_000).map(next))
    });
    assert_distinct(&each.concat());
}

#[test]
fn a_time_range_is_half_open() {
    let (uuids, ulids) =
        (uuid::range(at(T)..at(T + 2)).unwrap(), ulid::range(at(T)..at(T + 2)).unwrap());
    for (time, inside) in [(T - 1, false), (T, true), (T + 1, true), (T + 2, false)] {
        let clock = rimeid::ManualClock::new(at(time));
        assert_eq!(
            uuids.contains(&uuid::Generator::new(&clock).unwrap().next_id().unwrap()),
            inside
        );
        assert_eq!(
            ulids.contains(&ulid::Generator::new(&clock).unwrap().next_id().unwrap()),
            inside
        );
    }
    assert_eq!(ulid::range(at(0)..at(1 << 50)).unwrap().end.0, u128::MAX);
}

#[test]
fn ulid_parsing_is_strict() {
    let z = "Z".repeat(25);
    assert_eq!(ulid::parse(&format!("7{}", z.to_lowercase())).unwrap().0, u128::MAX);
    assert_says(ulid::parse(&format!("8{z}")), "more than 128 bits");
    assert_says(ulid::parse(&format!("{z}U").replace('Z', "0")), "character 26");
    assert_says(ulid::parse(&z), "26 characters, not 25");
}
