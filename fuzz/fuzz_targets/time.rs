//! A time, as the command reads it.
#![no_main]

#[path = "../../cli/args/time.rs"]
mod time;

use time::{Form, Time};

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(Time { at, form }) = text.parse() {
        assert_eq!(
            at.to_string().parse::<Time>().map(|time| (time.at, time.form)),
            Ok((at, Form::Exact))
        );
        assert!(form != Form::UnixMs || text.trim().parse() == Ok(at.as_millisecond()));
    }
});
