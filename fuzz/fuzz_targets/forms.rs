//! Prefixed IDs, TypeIDs, masked IDs and masking keys, in the library and as the command reads them.
#![no_main]

#[allow(dead_code, unused_imports)]
#[path = "../../cli/input/mod.rs"]
mod input;

use rimeid::masked::Keys;
use rimeid::typeid::TypeId;
use rimeid::{Encoding, Prefix, prefixed, typeid};

struct Short;
rimeid::prefix!(Short = "a");

libfuzzer_sys::fuzz_target!(|text: &str| {
    let keys = Keys::new(&[7; 16]);
    // Whatever is read has no other spelling.
    assert!(
        prefixed::decode(text).iter().all(|(prefix, id)| *prefixed::encode(prefix, *id) == *text)
    );
    assert!(typeid::decode(text).iter().all(|(prefix, id)| *typeid::encode(prefix, *id) == *text));
    let untyped = typeid::decode(text).ok().filter(|(prefix, _)| prefix.as_str() == "a");
    assert_eq!(text.parse().ok().map(TypeId::<Short>::uuid), untyped.map(|(_, id)| id));

    assert!(keys.decode(text).is_err(), "a masked ID was forged");
    if let Ok(prefix) = Prefix::new(text) {
        assert_eq!(keys.decode(&keys.encode(&prefix, 13_587)), Ok((prefix, 13_587)));
    }
    let is_key = |key: &str| key.len() == 32 && key.chars().all(|c| c.is_ascii_hexdigit());
    let are_keys = text.split(',').map(str::trim).all(is_key) && text.split(',').count() <= 16;
    assert_eq!(text.parse::<Keys>().is_ok(), are_keys);
    let parser = input::id::Parser { encoding: Encoding::Decimal, keys: Ok(keys) };
    if let Err(message) = parser.parse(text).map_err(|invalid| invalid.why) {
        assert!(message.len() < 10_000 && !message.contains(char::is_control), "{message:?}");
    }
});
