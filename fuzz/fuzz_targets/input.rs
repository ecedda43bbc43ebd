//! Pasted IDs and saved files, as `decode` and `audit` read them.
#![no_main]

#[allow(dead_code, unused_imports)]
#[path = "../../cli/input/mod.rs"]
mod input;

use input::id::Parser;
use input::{Format, LookAhead, Search};
use rimeid::Encoding::{Base32, Base62, Decimal, Hex};

/// Input that is echoed must be escaped and cut short.
fn check(message: &str) {
    assert!(message.len() < 10_000 && !message.contains(char::is_control), "{message:?}");
}

/// The numbers of the lines that are an ID alone, in a file that gives them nowhere to belong but the
/// column of IDs: no quotes, no JSON and no dump.
fn lone_ids(file: &[u8]) -> Vec<u32> {
    let is_plain =
        |byte: &u8| matches!(byte, b' '..=b'~' | b'\t' | b'\n') && !b"\"[{(".contains(byte);
    if !file.iter().all(is_plain) {
        return Vec::new();
    }
    let is_id =
        |line: &[u8]| line.len() == 19 && line[0] == b'1' && line.iter().all(u8::is_ascii_digit);
    let lines = (1..).zip(file.split(|byte| *byte == b'\n'));
    lines.filter(|(_, line)| is_id(line)).map(|(number, _)| number).collect()
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let &[options, format, ref file @ ..] = bytes else { return };
    let pick = |shift: u8| usize::from(options >> shift) % 4;
    let keys = Ok(rimeid::masked::Keys::new(&[0; 16]));
    let search = Search {
        parser: &Parser { encoding: [Decimal, Hex, Base32, Base62][pick(0)], keys },
        format: [Format::Lines, Format::Csv, Format::Json, Format::Scan]
            .get(usize::from(format % 8))
            .copied(),
        layout: &rimeid::Layout::TWITTER,
        is_wanted: |_| true,
        echo: &|_, _, _| Ok(()),
        column: [None, Some("a"), Some("2"), Some("a.b")][pick(2)],
        delimiter: [None, None, Some(b' '), Some(b'!')][pick(4)],
        look_ahead: [LookAhead::Full, LookAhead::Full, LookAhead::UntilAnId, LookAhead::Nothing]
            [pick(6)],
    };
    let has_the_rule = pick(0) == 0 && !matches!(search.format, Some(Format::Json | Format::Scan));
    let mut unread = if has_the_rule { lone_ids(file) } else { Vec::new() };
    let read = input::read(file, &search, &mut |line, row| {
        let is_packed = file.starts_with(b"\x1f\x8b");
        assert!(line > 0 && (line as usize <= file.len() || is_packed));
        unread.retain(|number| *number != line || matches!(row, Ok(None)));
        row.err().iter().for_each(|invalid| check(&invalid.why));
        Ok(())
    });
    assert!(read.is_err() || unread.is_empty(), "the IDs on lines {unread:?} were passed over");
    read.unwrap_or_else(|error| vec![error]).iter().for_each(|message| check(message));
});
