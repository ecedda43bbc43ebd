use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;

use rimeid::Generator;

use crate::alarms::Alarms;

#[test]
fn health_is_looked_at_first_and_last_and_not_for_every_chunk() {
    let (ids, looks) = (Generator::new(1).unwrap(), AtomicUsize::new(0));
    let health = || (looks.fetch_add(1, SeqCst), ids.health()).1;
    let alarms = Alarms::of(&health);
    let looks_in = |calls, last| {
        (0..calls).for_each(|_| assert!(alarms.check(last).is_ok()));
        looks.swap(0, SeqCst)
    };
    assert!((1..500).contains(&looks_in(1000, false)));
    assert_eq!(looks_in(1000, true), 1000);
}
