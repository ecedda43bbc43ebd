//! What looks like an ID in running text, whatever its layout.

use jiff::Timestamp;
use jiff::civil::DateTime;
use rimeid::uuid::Uuid;
use rimeid::{Encoding, prefixed, typeid};

/// The shortest text that is taken for an ID where a small number could be anything.
pub const LONG: usize = 13;

/// The advice for text in which IDs can be told by their shape alone.
pub const TRY_SCAN: &str = "--format scan takes every ID in any text";

/// Each UUID, ULID, ID in one of rimeid's forms and long number in `text`.
pub fn shapes(text: &str, encoding: Encoding) -> impl Iterator<Item = &str> {
    let (bytes, mut end) = (text.as_bytes(), 0);
    std::iter::from_fn(move || {
        loop {
            let start = end + bytes[end..].iter().position(u8::is_ascii_alphanumeric)?;
            end = start + bytes[start..].iter().take_while(|b| b.is_ascii_alphanumeric()).count();
            if end - start >= 8
                && bytes.get(end) == Some(&b'-')
                && let Some(uuid) = text.get(end - 8..end + 28)
                && Uuid::try_parse(uuid).is_ok()
            {
                end += 28;
                return Some(uuid);
            } else if end - start >= 11
                && let Some(shape) = in_word(text, start, end, encoding)
            {
                return Some(shape);
            }
        }
    })
}

/// The [`shapes`] that are no times.
pub fn ids(text: &str, encoding: Encoding) -> impl Iterator<Item = &str> {
    shapes(text, encoding).filter(|shape| !is_a_time(shape))
}

fn in_word(text: &str, start: usize, end: usize, encoding: Encoding) -> Option<&str> {
    let (before, word) = (&text[..start], &text[start..end]);
    let digits = word.split(|c: char| !c.is_ascii_digit()).max_by_key(|digits| digits.len())?;
    let prefix = before.bytes().rev().take(64).take_while(|b| b.is_ascii_lowercase() || *b == b'_');
    let prefix_len = if before.ends_with('_') { prefix.count() } else { 0 };
    let typed = text[start - prefix_len..end].trim_start_matches('_');
    let is_hex = |word: &str| word.bytes().all(|byte| byte.is_ascii_hexdigit());
    let ulid = &word[word.len().saturating_sub(26)..];
    let whole_part = before.strip_suffix('.').unwrap_or_default().bytes().rev();
    match word.len() {
        _ if digits.is_empty() => None,
        13 if prefix_len > 0 && prefixed::decode(typed).is_ok() && !is_a_time(word) => Some(typed),
        26 if prefix_len > 0 && typeid::decode(typed).is_ok() => Some(typed),
        28 if word.starts_with("1m") => Some(typed),
        26 if word.starts_with('0') => Some(word),
        32 if is_hex(word) => Some(word),
        18 | 34 if word.starts_with("0x") && is_hex(&word[2..]) => Some(word),
        27.. if !is_hex(word) && ulid.starts_with("01") => Some(ulid),
        _ if encoding != Encoding::Decimal => encoding.decode(word).ok().map(|_| word),
        // A fraction, or digits that fall together in a hash.
        _ if (1..LONG).contains(&whole_part.take_while(u8::is_ascii_digit).count()) => None,
        len if is_hex(word) && (len > digits.len() + 2 || !word.ends_with(digits)) => None,
        // In a URL, `%20` is a space.
        _ if before.ends_with('%') => Some(&word[2..]).filter(|_| digits.len() >= LONG + 2),
        _ => Some(digits).filter(|_| digits.len() >= LONG),
    }
}

/// Whether a number reads as Unix milliseconds or microseconds of these years, or as `20250301120000`.
pub fn is_a_time(digits: &str) -> bool {
    let is_recent = |at| (1_200_000_000..Timestamp::now().as_second() + 86_400).contains(&at);
    match (digits.len(), digits.get(..10), digits.get(..14)) {
        _ if !digits.bytes().all(|byte| byte.is_ascii_digit()) => false,
        (13 | 16, Some(seconds), _) => seconds.parse().is_ok_and(is_recent),
        (14 | 17, _, Some(date)) => {
            date.starts_with("20") && DateTime::strptime("%Y%m%d%H%M%S", date).is_ok()
        }
        _ => false,
    }
}
