//! A 64-bit ID as a number, in the spellings of spreadsheets and programming languages.

use std::time::SystemTime;

use rimeid::{Encoding, Layout, ValueError};

use super::Invalid;
use crate::input::rounding::{Rounding, may_be_a_rounded_double};
use crate::input::shape::LONG;

pub fn in_encoding(text: &str, encoding: Encoding) -> Result<u64, String> {
    encoding.decode(text).map_err(|why| {
        let forms = [Encoding::Base32, Encoding::Base62, Encoding::Hex];
        // Other programs' codes are written in the same letters, and give a time far in the future.
        let latest = Layout::TWITTER.tick_at(SystemTime::now()).unwrap_or(0) << 22;
        let fits = |form: &Encoding| form.decode(text).is_ok_and(|raw| raw <= latest);
        match (why, forms.into_iter().filter(|_| text.len() >= 11).find(fits)) {
            (ValueError::BadCharacter { .. } | ValueError::BadLength { .. }, Some(form)) => {
                format!("{why}; it may be {form}. If rimeid wrote it, add --encoding {form}")
            }
            _ => why.to_string(),
        }
    })
}

/// The digits of `1,234,567` or `1 234 567`. A single point is a fraction's.
fn ungrouped(text: &str) -> Option<String> {
    let mark = text.chars().find(|c| !c.is_ascii_digit())?;
    let groups: Vec<&str> = text.split(mark).take(8).collect();
    let even =
        (1..=3).contains(&groups[0].len()) && groups[1..].iter().all(|group| group.len() == 3);
    let grouped = match mark {
        '.' => even && groups.len() > 2,
        _ => even && (mark.is_whitespace() || ",'’_".contains(mark)),
    };
    let digits = text.replace(mark, "");
    (grouped && digits.bytes().all(|byte| byte.is_ascii_digit())).then_some(digits)
}

/// The value of a number that is more than plain decimal digits, or `None` if it is no such number.
pub fn spelt(text: &str) -> Option<Result<u64, Invalid>> {
    let read = |text: &str, encoding| Some(in_encoding(text, encoding).map_err(Invalid::from));
    let is_digits = |text: &&str| {
        (1..=20).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_digit())
    };
    if let Some(digits) = ungrouped(text) {
        read(&digits, Encoding::Decimal)
    } else if let Some(digits) =
        text.strip_suffix(['L', 'n']).filter(is_digits).filter(|digits| digits.len() >= LONG)
    {
        read(digits, Encoding::Decimal)
    } else if matches!(text.get(..2), Some("0x" | "0X")) && text.len() < 24 {
        read(text, Encoding::Hex)
    } else {
        float(text)
    }
}

/// `123.0`, `1,7E+18` or `1.7e18`. It is read only if it shows every digit, and no float can have
/// changed them.
fn float(text: &str) -> Option<Result<u64, Invalid>> {
    let (mantissa, exponent) = match text.split_once(['e', 'E']) {
        Some((mantissa, exponent)) => (mantissa, exponent.parse::<u8>().ok()?),
        None => (text, 0),
    };
    // A comma may just as well be a delimiter, unless there is an exponent.
    let point = mantissa.rsplit_once(|c| c == '.' || c == ',' && exponent > 0);
    // Without a point or a sign, `12e34` is more likely hex.
    let (whole, fraction) = point.or(text.contains('+').then_some((mantissa, "")))?;
    let whole = ungrouped(whole).unwrap_or(whole.into());
    let digits = format!("{whole}{fraction}");
    if whole.is_empty() || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let raw = match digits.split_at_checked(whole.len() + usize::from(exponent)) {
        Some((_, rest)) if rest.contains(|c| c != '0') => {
            return Some(Err(ValueError::NotWhole.into()));
        }
        // `1.000` is a thousand in half the world.
        Some((_, "000")) if whole.len() <= 3 && exponent == 0 => {
            return Some(Err(ValueError::NotWhole.into()));
        }
        Some((integer, _)) => integer.parse().ok().filter(|raw| !may_be_a_rounded_double(*raw)),
        None => None,
    };
    let by = if text.contains("E+") { Rounding::Spreadsheet } else { Rounding::Float };
    let why = "this is a fraction or a float, which has lost digits; export the IDs again, as text";
    Some(raw.ok_or(Invalid { why: why.into(), is_id: true, rounded_by: Some(by) }))
}
