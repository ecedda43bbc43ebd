//! Each row of the table in `docs/moving.md`, against the crate that it names.

use std::time::{Duration, SystemTime};

use ferroid::base32::Base32Ext;
use ferroid::generator::BasicSnowflakeGenerator;
use ferroid::id::{
    SnowflakeDiscordId, SnowflakeInstagramId, SnowflakeMastodonId, SnowflakeTwitterId,
};
use ferroid::time::{CachedClock, DISCORD_EPOCH, DirectClock, INSTAGRAM_EPOCH, TWITTER_EPOCH};
use rimeid::{Encoding, Generator, Id, Layout};

/// The layout in the row that starts with `name`.
fn documented(name: &str) -> Layout {
    let page = include_str!("../../docs/moving.md");
    let row = page.lines().find_map(|line| line.strip_prefix(&format!("| {name} | `")));
    row.unwrap().split('`').next().unwrap().parse().unwrap()
}

/// `old` is the other crate's generator, with this node id and otherwise its defaults.
fn continues(layout: Layout, node: u64, mut old: impl FnMut() -> u64) {
    let ids: Vec<_> = (0..1000).map(|_| old()).collect();
    let parts: Vec<_> = ids.iter().map(|id| layout.decode(*id).unwrap()).collect();
    // An epoch that is wrong is so by months, and a field that is wrong doubles the time.
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap();
    for parts in &parts {
        assert!(Duration::from_millis(parts.unix_ms).abs_diff(now) < Duration::from_secs(60));
        assert_eq!(parts.node, node);
    }
    let same_tick: Vec<_> = parts.windows(2).filter(|pair| pair[0].tick == pair[1].tick).collect();
    assert!(!same_tick.is_empty());
    assert!(same_tick.iter().all(|pair| pair[1].sequence == pair[0].sequence + 1));

    let highest = *ids.iter().max().unwrap();
    let builder = || Generator::builder().node(node).above(highest);
    assert!(builder().layout(layout).build().unwrap().next_id().unwrap().to_u64() > highest);
    let swapped_in = Generator::new(node).unwrap().next_id().unwrap().to_u64();
    assert_eq!(builder().build().is_err(), swapped_in < highest);
}

#[test]
fn ferroid() {
    macro_rules! check {
        ($id:ident, $node:literal) => {
            let name = concat!("ferroid 3, `", stringify!($id), "`");
            let old = BasicSnowflakeGenerator::<$id, _>::new($node, CachedClock::default());
            continues(documented(name), $node, || old.next_id(std::thread::sleep).to_raw());
            let old = BasicSnowflakeGenerator::<$id, _>::new($node, DirectClock::default());
            continues(documented(name), $node, || old.next_id(std::thread::sleep).to_raw());
        };
    }
    check!(SnowflakeTwitterId, 777);
    check!(SnowflakeDiscordId, 777);
    check!(SnowflakeInstagramId, 777);
    check!(SnowflakeMastodonId, 0);
}

#[test]
fn ferroid_with_an_epoch_and_a_longer_tick() {
    let page = include_str!("../../docs/moving.md");
    let epochs =
        [("TWITTER", TWITTER_EPOCH), ("DISCORD", DISCORD_EPOCH), ("INSTAGRAM", INSTAGRAM_EPOCH)];
    for (name, epoch) in epochs {
        let after = page.split_once(&format!("`{name}_EPOCH`")).unwrap().1;
        let setting = after.split('`').nth(1).unwrap();
        let layout = format!("time:41,machine:10,sequence:12,{setting},tick=10ms").parse().unwrap();
        let clock = DirectClock::<10>::with_epoch(epoch);
        let old = BasicSnowflakeGenerator::<SnowflakeTwitterId, _>::new(777, clock);
        continues(layout, 777, || old.next_id(std::thread::sleep).to_raw());
    }
}

#[test]
fn ferroid_writes_the_same_base_32() {
    for raw in (0..63).flat_map(|bit| [1 << bit, (1 << bit) - 1]) {
        let text = SnowflakeTwitterId::from_raw(raw).encode();
        assert_eq!(<Id>::from_u64(raw).unwrap().to_text(Encoding::Base32).as_str(), text.as_str());
        assert_eq!(<Id>::from_text(text.as_str(), Encoding::Base32).unwrap().to_u64(), raw);
    }
    let too_big = "G000000000001";
    assert_eq!(SnowflakeTwitterId::decode(too_big).unwrap().to_raw(), 1);
    assert!(<Id>::from_text(too_big, Encoding::Base32).is_err());
}

#[test]
fn snowflake_me() {
    let old = snowflake_me::Snowflake::builder().data_center_id(&|| Ok(19)).machine_id(&|| Ok(21));
    let old = old.finalize().unwrap();
    continues(documented("snowflake_me 2"), 19 * 32 + 21, || old.next_id().unwrap().into());
}

#[test]
fn snowflaked() {
    let mut old = snowflaked::Generator::new(777);
    continues(documented("snowflaked 1, as `u64`"), 777, || old.generate());
    continues(documented("snowflaked 1, as `i64`"), 777, || {
        old.generate::<i64>().try_into().unwrap()
    });
}

#[test]
fn sonyflake() {
    let old = sonyflake::Sonyflake::builder().machine_id(&|| Ok(777)).finalize().unwrap();
    continues(documented("sonyflake 0.5"), 777, || old.next_id().unwrap().to_u64());
}
