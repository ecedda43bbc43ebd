//! A point in time, as typed.

use std::str::FromStr;

use jiff::civil::DateTime;
use jiff::tz::{Offset, TimeZone};
use jiff::{Span, Timestamp};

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
    /// It is another time in each run.
    Relative,
}

impl FromStr for Time {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim().to_ascii_lowercase();
        if !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit()) {
            let at = text.parse().ok().and_then(|ms| Timestamp::from_millisecond(ms).ok());
            let advice = advice(&text).unwrap_or_default();
            let at =
                at.ok_or(format!("as Unix milliseconds this is past the year 9999{advice}"))?;
            return Ok(Self { at, form: Form::UnixMs });
        }
        let relative = relative(&text).map(|at| Self { at, form: Form::Relative });
        relative.or_else(|| absolute(&text)).ok_or_else(|| {
            "give a real date (2026-01-31), an RFC 3339 time (2026-01-31T12:00:00Z), Unix \
             milliseconds, `now` or a time such as `24 hours ago`"
                .into()
        })
    }
}

fn relative(text: &str) -> Option<Timestamp> {
    let span: Span = match text {
        "now" => Span::new(),
        _ if text.ends_with(" ago") => text.parse().ok()?,
        _ => return None,
    };
    Some(Timestamp::now().to_zoned_datetime(TimeZone::UTC).checked_add(span).ok()?.timestamp())
}

fn absolute(text: &str) -> Option<Time> {
    let in_utc = text.strip_suffix("utc").or_else(|| text.strip_suffix("gmt"));
    let text = in_utc.unwrap_or(text).trim_end().replace(" +", "+").replace(" -", "-");
    if let Ok(at) = text.parse() {
        return Some(Time { at, form: Form::Exact });
    }
    // jiff would read a zone's name in brackets, and then drop it.
    let civil = text.parse::<DateTime>().ok().filter(|_| !text.contains('['))?;
    let form = if in_utc.is_some() { Form::Exact } else { Form::Zoneless };
    Some(Time { at: Offset::UTC.to_timestamp(civil).ok()?, form })
}

/// The end of a message with the spelling of `digits`, if they read as a date or as another unit of
/// Unix time than milliseconds.
pub fn advice(digits: &str) -> Option<String> {
    let number: i64 = digits.parse().ok()?;
    let date = || {
        let whole = format!("{digits}{}", "00000101000000".get(digits.len()..)?);
        let civil = DateTime::strptime("%Y%m%d%H%M%S", whole).ok()?;
        let at = Offset::UTC.to_timestamp(civil).ok()?;
        (1970..2100).contains(&civil.year()).then_some(("a date", at))
    };
    let unix = match digits.len() {
        9 | 10 => Timestamp::from_second(number).ok().map(|at| ("Unix seconds", at)),
        16 => Timestamp::from_microsecond(number).ok().map(|at| ("Unix microseconds", at)),
        19 => Timestamp::from_nanosecond(number.into()).ok().map(|at| ("Unix nanoseconds", at)),
        _ => None,
    };
    let (what, at) =
        unix.or_else(|| date().filter(|_| [4, 6, 8, 12, 14].contains(&digits.len())))?;
    Some(format!("; if it is {what}, write {at}"))
}
