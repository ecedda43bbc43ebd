//! Pasted IDs and saved files, as `decode` and `audit` read them.
#![no_main]

#[allow(dead_code)]
#[path = "../../src/bin/rimeid/input/mod.rs"]
mod input;

use rimeid::Encoding::{Base32, Base62, Decimal, Hex};

/// Input that is echoed must be escaped and cut short.
fn check(message: &str) {
    assert!(message.len() < 10_000 && !message.contains(char::is_control), "{message:?}");
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((options, file)) = bytes.split_first() else { return };
    let encoding = [Decimal, Hex, Base32, Base62][usize::from(options % 4)];
    let (column, mut last) = ((options & 4 > 0).then_some("a"), 0);
    let read = input::table::read(file, column, encoding, |line, row| {
        assert!(std::mem::replace(&mut last, line) < line);
        row.err().iter().for_each(|message| check(message));
        Ok(())
    });
    read.err().iter().for_each(|message| check(message));
});
