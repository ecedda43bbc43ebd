//! Lengths, times, switches, clocks and policies, as text. No error quotes the text.

use std::time::{Duration, UNIX_EPOCH};

use crate::{Clock, Rollback};

pub(super) fn length(text: &str) -> Result<Duration, &'static str> {
    // humantime panics on a sum just past `Duration::MAX`, which takes more digits than this.
    let is_short = text.bytes().filter(u8::is_ascii_digit).count() < 20;
    let length = is_short.then(|| humantime::parse_duration(text).ok()).flatten();
    length.ok_or("give a length of time, such as 500ms, 10s or 1h")
}

pub(super) fn switch(text: &str) -> Result<bool, &'static str> {
    match text.to_ascii_lowercase().as_str() {
        "true" | "1" | "yes" | "on" => Ok(true),
        "false" | "0" | "no" | "off" => Ok(false),
        _ => Err("give true or false; 1, 0, yes, no, on and off do too"),
    }
}

pub(super) fn clock(text: &str) -> Result<Clock, &'static str> {
    match text.to_ascii_lowercase().as_str() {
        "tsc" => Ok(Clock::tsc()),
        "anchored" => Ok(Clock::anchored()),
        "coarse" => Ok(Clock::coarse()),
        "system" => Ok(Clock::system()),
        _ => Err("give tsc, anchored, coarse or system"),
    }
}

pub(super) fn rollback(text: &str) -> Result<Rollback, &'static str> {
    let text = text.to_ascii_lowercase().replace('_', "-");
    let (name, max) = text.split_once([':', '=', ' ']).unwrap_or((&text, ""));
    match (name, max.trim()) {
        ("fail", "") => Ok(Rollback::Fail),
        ("spare", "") => Ok(Rollback::Spare),
        ("wait", "") => Ok(Rollback::default()),
        ("wait", max) => length(max).map(|max| Rollback::Wait { max }),
        ("carry-on", max) if !max.is_empty() => {
            length(max).map(|max_gap| Rollback::CarryOn { max_gap })
        }
        _ => Err("give fail, spare, or the longest step to bear, as in wait:2s or carry-on:1m"),
    }
}

pub(super) fn unix_ms(text: &str) -> Result<u64, &'static str> {
    let from_date = || {
        let time = since_1970(text).filter(|time| time.subsec_nanos() % 1_000_000 == 0)?;
        time.as_millis().try_into().ok()
    };
    text.parse().ok().or_else(from_date).ok_or(
        "give Unix milliseconds, a date (2026-01-31) or an RFC 3339 time (2026-01-31T12:00:00Z) \
         in whole milliseconds, from 1970 on",
    )
}

/// A date or a time. One that names no zone is in UTC.
fn since_1970(text: &str) -> Option<Duration> {
    let text = text.to_ascii_uppercase();
    let (date, time) = text.split_once(['T', ' ']).unwrap_or((&text, "00:00:00"));
    // humantime reads no offset but UTC's, so the offset is read as a time of day of its own.
    let (clock, offset) = time.split_once(['+', '-']).unwrap_or((time, "00:00"));
    let clock = time.strip_suffix('Z').unwrap_or(clock);
    let read = |text: String| humantime::parse_rfc3339(&text).ok()?.duration_since(UNIX_EPOCH).ok();
    let is_plain = |text: &str| text.bytes().all(|c| c.is_ascii_digit() || b":.".contains(&c));
    if !is_plain(clock) || !is_plain(offset) {
        return None;
    }
    let local = read(format!("{date}T{clock}Z"))?;
    let offset = read(format!("1970-01-01T{offset}:00Z"))?;
    if time.contains('+') { local.checked_sub(offset) } else { local.checked_add(offset) }
}
