//! Comparing layouts, and finding the tick of a time far in the future.

use std::time::{Duration, UNIX_EPOCH};

use super::ms;
use crate::Layout;
use crate::process::unix_time;

fn layout(text: &str) -> Layout {
    text.parse().unwrap()
}

#[test]
fn layouts_are_the_same_only_in_every_respect() {
    let all = [
        "time:41,sequence:12",
        "time:41,sequence:12,node:10",
        "time:41,sequence:12,host:10",
        "time:41,sequence:12,node:9",
        "time:41,sequence:12,tick=2ms",
        "time:41,sequence:12,epoch=0",
        "time:9,a:1,b:1,c:1,d:1,e:1,f:1,sequence:1",
    ];
    for (a, b) in all.iter().flat_map(|a| all.iter().map(move |b| (a, b))) {
        assert_eq!(layout(a).is(&layout(b)), a == b, "{a} and {b}");
    }
}

#[test]
fn a_time_past_64_bits_of_nanoseconds_finds_its_tick() {
    let read = |tick, time| {
        let layout = layout(&format!("time:41,sequence:1,tick={tick},epoch=0"));
        let reading = layout.timescale().read(time);
        (reading.ticks_begun, Duration::from_nanos(reading.nanos_left))
    };
    assert_eq!(read("10ms", ms(1 << 50)), ((1 << 50) / 10 + 1, ms(6)));
    assert_eq!(read("1ns", Duration::from_nanos(u64::MAX)), (u64::MAX, Duration::from_nanos(1)));
    assert_eq!(unix_time::to_system(Duration::MAX), UNIX_EPOCH + ms(253_402_300_800_000));
}
