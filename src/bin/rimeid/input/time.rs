//! A point in time, as typed.

use std::str::FromStr;

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::Offset;

#[derive(Clone, Copy, Debug)]
pub struct Time {
    pub at: Timestamp,
    pub form: Form,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    UnixMs,
    Exact,
    /// It named no zone, and was taken as UTC.
    Zoneless,
}

impl FromStr for Time {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        if text.eq_ignore_ascii_case("now") {
            return Ok(Self { at: Timestamp::now(), form: Form::Exact });
        }
        if !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit()) {
            let at = text.parse().ok().and_then(|ms| Timestamp::from_millisecond(ms).ok());
            let at = at.ok_or("as Unix milliseconds this is past the year 9999")?;
            return Ok(Self { at, form: Form::UnixMs });
        }
        if let Ok(at) = text.parse() {
            return Ok(Self { at, form: Form::Exact });
        }
        // jiff would read a zone's name in brackets, and then drop it.
        let civil = text.parse::<DateTime>().ok().filter(|_| !text.contains('['));
        let at = civil.and_then(|civil| Offset::UTC.to_timestamp(civil).ok()).ok_or(
            "give a real date (2026-01-31), an RFC 3339 time (2026-01-31T12:00:00Z), Unix \
             milliseconds or `now`",
        )?;
        Ok(Self { at, form: Form::Zoneless })
    }
}
