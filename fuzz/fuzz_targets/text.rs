//! The text forms of 64-bit IDs, and ULIDs.
#![no_main]

use rimeid::Encoding::{Base32, Base62, Decimal, Hex};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let canonical = text.to_ascii_uppercase().replace(['I', 'L'], "1").replace('O', "0");
    let digits = text.strip_prefix("0x").or(text.strip_prefix("0X")).unwrap_or(text);
    // The standard library also takes a sign.
    let theirs = |text: &str, radix| {
        u64::from_str_radix(text, radix).ok().filter(|_| !text.starts_with('+'))
    };
    assert_eq!(Decimal.decode(text).ok(), theirs(text, 10));
    assert_eq!(Hex.decode(text).ok(), theirs(digits, 16));
    assert!(Base32.decode(text).into_iter().all(|value| *Base32.encode(value) == canonical));
    assert!(Base62.decode(text).into_iter().all(|value| *Base62.encode(value) == *text));
    assert!(rimeid::ulid::parse(text).into_iter().all(|id| format!("{id}") == canonical));
});
