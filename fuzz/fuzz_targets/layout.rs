//! A layout's text, and then the arithmetic of whatever layout it gives.
#![no_main]

use rimeid::{Generator, Layout, ManualClock};

libfuzzer_sys::fuzz_target!(|input: (u64, u64, &str)| {
    let (raw, unix_ms, text) = input;
    let Ok(layout) = text.parse::<Layout>() else { return };
    assert_eq!(layout.to_string().parse(), Ok(layout));
    let raw = raw >> (64 - layout.bits());
    let parts = layout.decode(raw).unwrap();
    assert_eq!(layout.encode(parts.tick, parts.node, parts.sequence), Ok(raw));
    assert!((layout.epoch_ms()..=layout.end_ms()).contains(&parts.unix_ms));

    let clock = ManualClock::from_unix_ms(unix_ms % 2 * parts.unix_ms);
    if let Ok(ids) = layout.range(clock.now()..ManualClock::from_unix_ms(unix_ms).now()) {
        assert!(ids.start <= ids.end);
    }
    if let Ok(ids) = Generator::builder().layout(layout).node(parts.node).clock(clock).build() {
        let issued: Vec<_> = (0..5).flat_map(|_| ids.next_id()).map(u64::from).collect();
        let parts = issued.iter().map(|id| layout.decode(*id).unwrap());
        assert!(parts.map(|id| (id.tick, id.sequence)).is_sorted_by(|a, b| a < b));
    }
});
