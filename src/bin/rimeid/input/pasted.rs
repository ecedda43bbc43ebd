//! One ID, as people paste it. Its kind is told by its shape.

use rimeid::ulid::{self, Ulid};
use rimeid::uuid::Uuid;
use rimeid::{Encoding, Layout, ValueError};

use super::quote;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pasted {
    /// A 64-bit ID, with the layout that its URL tells.
    Number(u64, Option<&'static Layout>),
    Uuid(Uuid),
    Ulid(Ulid),
}

/// Without the quotes, brackets, commas and spaces around it, or a full stop after it.
pub fn bare(text: &str) -> &str {
    let wrapping = |c: char| c.is_whitespace() || "\"'`“”‘’,;=[]{}()<>\u{200b}\u{200e}".contains(c);
    text.trim_start_matches(wrapping).trim_end_matches(|c| wrapping(c) || c == '.')
}

#[inline]
pub fn parse(text: &str, encoding: Encoding) -> Result<Pasted, String> {
    match encoding.decode(text) {
        // From 26 characters up, a text of only digits is a ULID or a UUID.
        Ok(raw) if text.len() < 26 => Ok(Pasted::Number(raw, None)),
        _ => by_shape(bare(text), encoding).map_err(|why| format!("{}: {why}", quote(text))),
    }
}

fn by_shape(text: &str, encoding: Encoding) -> Result<Pasted, String> {
    if text.contains('/') {
        return from_url(text);
    }
    if let Some(digits) = ungrouped(text).filter(|_| encoding == Encoding::Decimal) {
        return number(&digits, encoding);
    }
    let is_word = text.bytes().all(|byte| byte.is_ascii_alphanumeric());
    match text.len() {
        26 => ulid::parse(text).map(Pasted::Ulid).map_err(|why| format!("not a ULID: {why}")),
        32 | 36 | 45 => match Uuid::try_parse(&text.to_ascii_lowercase()) {
            Ok(uuid) => Ok(Pasted::Uuid(uuid)),
            Err(_) => Err("not a UUID, which has 32 hex digits in groups of 8-4-4-4-12".into()),
        },
        len @ 24.. if is_word || text.matches('-').count() == 4 => Err(format!(
            "{len} characters make no ID: a 64-bit ID has up to 20, a ULID 26 and a UUID 32 or 36"
        )),
        _ if encoding == Encoding::Decimal && matches!(text.get(..2), Some("0x" | "0X")) => {
            number(text, Encoding::Hex)
        }
        _ => number(text, encoding),
    }
}

fn number(text: &str, encoding: Encoding) -> Result<Pasted, String> {
    encoding.decode(text).map(|raw| Pasted::Number(raw, None)).map_err(|why| {
        let forms = [Encoding::Base32, Encoding::Base62, Encoding::Hex];
        let fits = |form: &Encoding| text.len() >= 11 && form.decode(text).is_ok();
        match (why, forms.into_iter().find(fits)) {
            (ValueError::BadCharacter { .. } | ValueError::BadLength { .. }, Some(form)) => {
                format!("{why}; if it is {form}, add --encoding {form}")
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

/// The ID in the address of a tweet or a Discord message. Nothing is fetched.
fn from_url(url: &str) -> Result<Pasted, String> {
    let url = url.to_ascii_lowercase();
    let address = url.split_once("://").map_or(&*url, |(_, rest)| rest);
    let mut parts = address.split(['?', '#']).next().unwrap_or_default().split('/');
    let host = parts.next().unwrap_or_default();
    let is = |site: &str| {
        host.strip_suffix(site).is_some_and(|sub| sub.is_empty() || sub.ends_with('.'))
    };
    let (id, layout) = if is("twitter.com") || is("x.com") {
        (parts.skip_while(|part| !matches!(*part, "status" | "statuses")).nth(1), &Layout::TWITTER)
    } else if (is("discord.com") || is("discordapp.com")) && parts.next() == Some("channels") {
        (parts.rfind(|part| !part.is_empty()), &Layout::DISCORD)
    } else {
        return Err("only a tweet's or a Discord message's URL can be read".into());
    };
    let raw = Encoding::Decimal.decode(id.unwrap_or_default());
    raw.map(|raw| Pasted::Number(raw, Some(layout)))
        .map_err(|why| format!("no ID in this URL: {why}"))
}
