//! Settings as text: by name as in the environment, and as the list that a C program gives.
#![no_main]

use rimeid::store::Memory;
use rimeid::{Config, ManualClock};
use rimeid_binding::Settings;

/// All but the store, which has a target of its own.
const NAMES: [&str; 11] = [
    "namespace",
    "layout",
    "epoch",
    "tick",
    "node",
    "window",
    "max-skew",
    "quarantine",
    "within",
    "expect",
    "clock",
];

libfuzzer_sys::fuzz_target!(|text: &str| {
    let mut config = Config::new();
    let mut list = String::new();
    // A line is a letter that picks the setting, and then its text.
    for line in text.lines() {
        let mut letters = line.chars();
        let Some(letter) = letters.next() else { continue };
        let name = NAMES[letter as usize % NAMES.len()];
        config.set(name, letters.as_str()).unwrap();
        list += &format!("{name}={} ", letters.as_str());
    }
    for list in [text, &list] {
        let mut settings = Settings::default();
        let _ = settings.set_list(list).and_then(|()| settings.layout());
    }

    // Such a quarantine is allowed, and even on a manual clock it takes too many renewals.
    let is_long = |skew: std::time::Duration| (10..=3600).contains(&skew.as_secs());
    if config.quarantine() == Ok(true) && config.max_skew().is_ok_and(|it| it.is_some_and(is_long))
    {
        return;
    }
    let clock = ManualClock::from_unix_ms(1_800_000_000_000);
    match config.builder_on(Memory::new()).and_then(|builder| builder.clock(&clock).build()) {
        Ok(ids) => {
            assert_eq!(Ok(*ids.layout()), config.layout());
            assert!(config.node().unwrap().is_none_or(|node| node == ids.node()));
            assert!(config.within().unwrap().is_none_or(|nodes| nodes.first() <= ids.node()));
        }
        Err(error) => assert!(!error.to_string().contains(char::is_control), "{error:?}"),
    }
});
