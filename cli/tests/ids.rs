//! One ID's text, at the edges of each form.

use super::parser;
use crate::input::id::Value;
use crate::input::shape::LONG;
use crate::input::{quote, sanitize};

#[test]
fn these_are_ids() {
    for (text, raw) in [
        ("1.234.567", 1_234_567),
        ("1234.000", 1234),
        ("1.000000e3", 1000),
        ("0000000000000000000000007", 7),
        (r"b'\x00\x00\x00\x00\n\r\t\\'", 0x0a0d_095c),
        (r"b'\x00AAAAAAA'", 0x41_4141_4141_4141),
        ("https://discord.com/channels/1/2/3", 3),
        ("https://social.example/@ann/3", 3),
        ("face-1724551110457561089", 1_724_551_110_457_561_089),
        ("customer-1724551110457561089", 1_724_551_110_457_561_089),
        ("a_long_prefix_of_words-1724551110457561089", 1_724_551_110_457_561_089),
    ] {
        let value = parser().parse(text).map(|id| id.value);
        assert!(matches!(value, Ok(Value::Number(found, _)) if found == raw), "{text}: {value:?}");
    }
    assert!(matches!(parser().parse(&"0".repeat(26)).unwrap().value, Value::Ulid(_)));
}

#[test]
fn these_are_none_and_the_message_says_why() {
    for (text, words) in [
        ("1.000", "fraction"),
        ("1.234", "fraction"),
        ("12.34.56", "character 3"),
        ("1234,567", "character 5"),
        ("1,23", "character 2"),
        ("1,0", "character 2"),
        ("12a.0", "character 3"),
        ("abcdefghijklmL", "character 1"),
        ("a b(5)", "character 1"),
        ("2x(5)", "character 2"),
        ("1morning", "character 2"),
        (r"\x00AAAAAAA", "character 1"),
        ("AAAAAAAAAAE=", "character 1"),
        ("f(x, 'AX8i4nmwfMOYxNwMDAc5jw==')", "not a ULID"),
        ("https://chat.example/channels/1/2/3", "no ID in this URL"),
        ("04w86bb0g4007", "add --encoding base32"),
        ("0x0000000000000000000001", "24 characters make no ID"),
        ("1234567-1234-1234-1234-12345", "28 characters make no ID"),
        ("123456789 123456789 12345", "character 10"),
        ("123456789012345678901234567890L", "31 characters make no ID"),
        (&"x".repeat(4096), "4096 characters make no ID"),
        (&"x".repeat(4097), "too long"),
    ] {
        let why = parser().parse(text).unwrap_err().why;
        assert!(why.contains(words), "{why}");
    }
    // The last two are in the style of Instagram and Bluesky.
    for text in ["abc", "CxYz12AbCdE", "3kf2wq7hxyz2a"] {
        assert!(!parser().parse(text).unwrap_err().why.contains("--encoding"), "{text}");
    }
}

#[test]
fn what_once_was_an_id_still_marks_its_column() {
    let masked = format!("1m{}", "0".repeat(26));
    let texts = ["17245511104...", &masked, "1.72455E+18", "and so on ...", "word"];
    assert_eq!(texts.map(|text| parser().weight(text)), [LONG, LONG, LONG, 0, 0]);
}

#[test]
fn a_quote_shows_where_it_was_cut_and_hides_only_the_password() {
    assert_eq!([sanitize("abc", 3), sanitize("abcd", 3)], ["abc", "abc..."]);
    assert_eq!(quote("host=db password=hunter2"), "\"host=db password=***\"");
    assert_eq!(sanitize("Server=db;Pwd=x", 60), "Server=db;Pwd=***");
    assert_eq!(sanitize("app/x@db:1521/orders", 60), "app/***@db:1521/orders");
    for harmless in ["Server=db;Uid=app", "mastodon.social/@ann/1", "/exports/ann@work.csv"] {
        assert_eq!(sanitize(harmless, 60), harmless);
    }
}
