//! Text forms and times, with a prefix as plain text and a time as Unix milliseconds.
//!
//! # Errors
//!
//! Each function refuses bad input with an error of [`Kind::Value`](crate::Kind::Value).

use std::ops::Range;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use rimeid::masked::Keys;
use rimeid::uuid::Uuid;
use rimeid::{Encoding, FormError, ManualClock, Prefix, ValueError, prefixed, typeid};

use crate::error::Error;

/// A UUIDv7 and a ULID start with 48 bits of Unix milliseconds, and this many follow.
const AFTER_THE_TIME: u32 = 80;

/// Writes an ID in the encoding of that name.
pub fn to_text(id: u64, encoding: &str) -> Result<String, Error> {
    Ok(encoding.parse::<Encoding>()?.encode(id).to_string())
}

/// Reads what [`to_text`] wrote.
pub fn from_text(text: &str, encoding: &str) -> Result<u64, Error> {
    Ok(encoding.parse::<Encoding>()?.decode(text)?)
}

/// Writes an ID after the name of its type.
pub fn to_prefixed(id: u64, prefix: &str) -> Result<String, Error> {
    Ok(prefixed::encode(&checked(prefix)?, id).to_string())
}

/// Reads what [`to_prefixed`] wrote with this prefix.
pub fn from_prefixed(text: &str, prefix: &str) -> Result<u64, Error> {
    with_prefix(prefix, prefixed::decode(text))
}

/// Writes a UUID as a TypeID.
pub fn to_typeid(uuid: &str, prefix: &str) -> Result<String, Error> {
    Ok(typeid::encode(&checked(prefix)?, read_uuid(uuid)?).to_string())
}

/// Reads a TypeID with this prefix.
pub fn from_typeid(text: &str, prefix: &str) -> Result<Uuid, Error> {
    with_prefix(prefix, typeid::decode(text))
}

/// Masks an ID with the first of `keys`.
pub fn mask(keys: &Keys, id: u64, prefix: &str) -> Result<String, Error> {
    Ok(keys.encode(&checked(prefix)?, id).to_string())
}

/// Reads what any of `keys` has masked with this prefix.
pub fn unmask(keys: &Keys, text: &str, prefix: &str) -> Result<u64, Error> {
    with_prefix(prefix, keys.decode(text))
}

/// The time of a UUIDv7.
pub fn uuid7_time(uuid: &str) -> Result<u64, Error> {
    let uuid = read_uuid(uuid)?;
    match uuid.get_version_num() {
        7 => Ok((uuid.as_u128() >> AFTER_THE_TIME) as u64),
        other => Err(invalid(format!("this UUID is of version {other}, not 7"))),
    }
}

/// The time of a ULID.
pub fn ulid_time(ulid: &str) -> Result<u64, Error> {
    Ok((rimeid::ulid::parse(ulid)?.0 >> AFTER_THE_TIME) as u64)
}

/// The times from `start` up to `end`. No ID is older than 1970, so an earlier time counts as that.
pub fn times(start: i64, end: i64) -> Result<Range<SystemTime>, Error> {
    if end < start {
        return Err(ValueError::BackwardRange.into());
    }
    Ok(time(start.max(0))?..time(end.max(0))?)
}

/// A time that a manual clock can show. The clock itself would take the nearest in silence.
pub fn manual_time(unix_ms: i64) -> Result<SystemTime, Error> {
    let fits = |time: &SystemTime| ManualClock::new(*time).now() == *time;
    time(unix_ms).ok().filter(fits).ok_or_else(|| invalid("a manual clock runs from 1970 to 2554"))
}

/// The time that a manual clock shows.
pub fn manual_now(clock: &ManualClock) -> i64 {
    clock.now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_millis() as i64)
}

fn time(unix_ms: i64) -> Result<SystemTime, Error> {
    let since = u64::try_from(unix_ms).ok().map(Duration::from_millis);
    let time = since.and_then(|since| UNIX_EPOCH.checked_add(since));
    Ok(time.ok_or(ValueError::TimeOutsideLayout)?)
}

fn read_uuid(text: &str) -> Result<Uuid, Error> {
    Uuid::try_parse(text).map_err(|_| invalid("a UUID is 32 hex digits, as 8-4-4-4-12"))
}

fn checked(prefix: &str) -> Result<Prefix, Error> {
    Prefix::new(prefix).map_err(invalid)
}

/// The value that was read, if its text had the prefix `expected`.
fn with_prefix<T>(expected: &str, read: Result<(Prefix, T), FormError>) -> Result<T, Error> {
    let expected = checked(expected)?;
    let (found, value) = read.map_err(invalid)?;
    if found != expected {
        return Err(invalid(format!(
            "the ID must have the prefix {expected:?}, and has {found:?}"
        )));
    }
    Ok(value)
}

fn invalid(problem: impl ToString) -> Error {
    Error::Value(problem.to_string())
}
