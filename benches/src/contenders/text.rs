//! Writing and reading an ID in Crockford's base 32. These issue no IDs, and are only in `cost`.

use std::hint::black_box;

use ferroid::base32::Base32Ext;
use ferroid::id::SnowflakeTwitterId;
use rimeid::{Encoding, Id};

use super::{Function, names};
use crate::entry::Entry;
use crate::part::Part::Cost;

const RAW: u64 = 1_541_815_603_606_036_480;
const TEXT: &str = "1ASD13XH1F800";

pub fn entries() -> Vec<Entry> {
    let (ours, theirs) = (<Id>::from_u64(RAW).expect("63 bits"), SnowflakeTwitterId::from_raw(RAW));
    vec![
        entry(names::WRITE, move || {
            Some(black_box(black_box(ours).to_text(Encoding::Base32).as_str()).len() as u64)
        })
        .highlight(),
        entry(names::FERROID_WRITE, move || {
            Some(black_box(black_box(theirs).encode().as_str()).len() as u64)
        }),
        entry(names::READ, || {
            Some(<Id>::from_text(black_box(TEXT), Encoding::Base32).ok()?.to_u64())
        })
        .highlight(),
        entry(names::FERROID_READ, || {
            Some(SnowflakeTwitterId::decode(black_box(TEXT)).ok()?.to_raw())
        }),
    ]
}

fn entry(name: &'static str, call: impl Fn() -> Option<u64> + Copy + Sync + 'static) -> Entry {
    Entry::new(name, move |_| Some(Function(call))).only(&[Cost]).floor()
}

#[test]
fn both_crates_convert_the_same_text() {
    assert_eq!(<Id>::from_u64(RAW).unwrap().to_text(Encoding::Base32).as_str(), TEXT);
    assert_eq!(SnowflakeTwitterId::from_raw(RAW).encode().as_str(), TEXT);
}
