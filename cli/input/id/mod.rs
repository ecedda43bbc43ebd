//! One ID, as people paste it and programs print it. Its kind is told by its shape.

mod binary;
mod link;
mod number;

use rimeid::masked::Keys;
use rimeid::ulid::{self, Ulid};
use rimeid::uuid::Uuid;
use rimeid::{Encoding, Layout, Prefix, prefixed, typeid};

use super::rounding::Rounding;
use super::shape::{self, LONG, TRY_SCAN};
use super::shown::quote;

/// No ID is longer, even in a URL.
const MAX_LEN: usize = 4096;

/// How databases, spreadsheets and statistics programs write that there is no value.
const MISSING: &str = r"null (null) <null> [null] ᴺᵁᴸᴸ \N nil none nan na <na> n/a #n/a .";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Value {
    /// A 64-bit ID, with the layout that its link tells.
    Number(u64, Option<&'static Layout>),
    Uuid(Uuid),
    Ulid(Ulid),
}

#[derive(Debug)]
pub struct AnyId {
    pub value: Value,
    /// The name of its form and its prefix, if it came in one of the library's forms that have one.
    pub form: Option<Box<(&'static str, Prefix)>>,
}

impl From<Value> for AnyId {
    fn from(value: Value) -> Self {
        Self { value, form: None }
    }
}

/// What a row holds. `None` is an empty cell.
pub type Row = Result<Option<AnyId>, Invalid>;

/// Why a text gave no ID.
#[derive(Debug)]
pub struct Invalid {
    pub why: String,
    /// Whether it is, or once was, an ID for all that.
    pub is_id: bool,
    pub rounded_by: Option<Rounding>,
}

impl<T: ToString> From<T> for Invalid {
    fn from(why: T) -> Self {
        Self { why: why.to_string(), is_id: false, rounded_by: None }
    }
}

pub struct Parser {
    pub encoding: Encoding,
    /// They need be good only if an ID is masked.
    pub keys: Result<Keys, rimeid::Error>,
}

impl Parser {
    #[inline]
    pub fn parse(&self, text: &str) -> Result<AnyId, Invalid> {
        match self.encoding.decode(text) {
            // From 26 characters up, a text of only digits is a ULID or a UUID.
            Ok(raw) if text.len() < 26 => Ok(Value::Number(raw, None).into()),
            _ => self.unwrap(text.trim()).map_err(|invalid| Invalid {
                why: format!("{}: {}", quote(text), invalid.why),
                ..invalid
            }),
        }
    }

    /// As [`parse`](Self::parse), for a cell that may be empty.
    #[inline]
    pub fn cell(&self, text: &str) -> Row {
        if text.len() < LONG && is_missing(text) {
            return Ok(None);
        }
        self.parse(text).map(Some).map_err(|invalid| self.advise(invalid, text))
    }

    /// Names the scan, if that would find an ID in the `text` that was refused.
    #[cold]
    pub fn advise(&self, mut invalid: Invalid, text: &str) -> Invalid {
        if invalid.rounded_by.is_none() && self.ids(text).any(|id| self.parse(id).is_ok()) {
            invalid.why += &format!("; {TRY_SCAN}");
        }
        invalid
    }

    /// How much of an ID `text` is: its length if it is one, and 0 if it is none.
    pub fn weight(&self, text: &str) -> usize {
        match self.parse(text) {
            Ok(_) => text.trim().len(),
            Err(invalid) => usize::from(invalid.is_id) * LONG,
        }
    }

    /// What has the shape of an ID in `text`.
    pub fn ids<'a>(&self, text: &'a str) -> impl Iterator<Item = &'a str> + use<'a> {
        shape::ids(text, self.encoding)
    }

    pub fn has_id(&self, text: &str) -> bool {
        self.ids(text).next().is_some()
    }

    fn unwrap(&self, text: &str) -> Result<AnyId, Invalid> {
        if text.len() > MAX_LEN {
            return Err("it is too long to be an ID".into());
        } else if text.trim_end_matches(['"', '\'']).ends_with("..") || text.ends_with('…') {
            let why = "it was cut short for display; export the IDs to a file";
            return Err(Invalid { is_id: text.len() > LONG, ..why.into() });
        }
        if let Some(value) = binary::parse(text).or_else(|| link::mention(text)) {
            return Ok(value.into());
        }
        let text = bare(without_call(text));
        if text.contains('/') {
            return link::url(text, self);
        } else if let Some(id) = self.in_form(text) {
            return id;
        }
        let plain = by_shape(text, self.encoding);
        if plain.is_err() && self.ids(text).nth(1).is_some() {
            return Err("it holds several IDs".into());
        }
        Ok(plain.or_else(|invalid| self.after_a_prefix(text).unwrap_or(Err(invalid)))?.into())
    }

    /// The ID in a text that has the shape of a masked ID, a TypeID or a prefixed ID.
    fn in_form(&self, text: &str) -> Option<Result<AnyId, Invalid>> {
        let number = |(prefix, raw)| (prefix, Value::Number(raw, None));
        let (form, read) = match text.split_at(text.rfind('_').map_or(0, |at| at + 1)) {
            (_, suffix) if suffix.len() == 28 && matches!(suffix.get(..2), Some("1m" | "1M")) => {
                let keys = self.keys.as_ref().map_err(|why| format!("it is masked; {why}"));
                let read = keys.and_then(|keys| keys.decode(text).map_err(|why| why.to_string()));
                ("masked", read.map(number).map_err(|why| Invalid { is_id: true, ..why.into() }))
            }
            ("", _) => return None,
            // A mistyped TypeID must not pass for a ULID, whose letters are forgiven.
            (_, suffix)
                if suffix.len() == 26
                    && suffix.bytes().all(|b| b.is_ascii_digit() || b.is_ascii_lowercase()) =>
            {
                let read =
                    typeid::decode(text).map_err(|why| format!("not a TypeID: {why}").into());
                ("typeid", read.map(|(prefix, uuid)| (prefix, Value::Uuid(uuid))))
            }
            // It has one spelling. In any other, the prefix is some other program's.
            _ => ("prefixed", Ok(number(prefixed::decode(text).ok()?))),
        };
        Some(read.map(|(prefix, value)| AnyId { value, form: Some(Box::new((form, prefix))) }))
    }

    /// The ID in `user-ID`, `cus_ID` or `urn:li:activity:ID`, if the text has that shape.
    fn after_a_prefix(&self, text: &str) -> Option<Result<Value, Invalid>> {
        let is_in_name = |c: char| c.is_ascii_alphanumeric() || "_-:#.".contains(c);
        let name_len = text.find(|c| !is_in_name(c)).unwrap_or(text.len()).min(80);
        let marks = text[..name_len].match_indices(['_', '-', ':', '#']);
        let mut rests = marks.map(|(at, _)| &text[at + 1..]).peekable();
        // A damaged UUID must not pass for a prefix and its last groups.
        let first_word = text.split(['_', '-', ':', '#']).next()?;
        let is_word =
            first_word.len() < 8 || first_word.bytes().any(|byte| !byte.is_ascii_hexdigit());
        // `t:` is a time in Discord's markup.
        if !(text.starts_with(|c: char| c.is_ascii_alphabetic()) && is_word)
            || text.starts_with("t:")
        {
            return None;
        }
        rests.peek()?;
        let found = rests
            .filter(|rest| rest.len() >= 11)
            .find_map(|rest| by_shape(rest, self.encoding).ok());
        Some(found.ok_or(
            "after a prefix, an ID has at least 11 characters and one of the known forms".into(),
        ))
    }
}

pub fn is_missing(text: &str) -> bool {
    let text = text.trim().trim_matches(['"', '\'']);
    text.is_empty() || MISSING.split(' ').any(|word| word.eq_ignore_ascii_case(text))
}

/// Without the quotes, brackets, commas and spaces around it, or a full stop after it.
pub fn bare(text: &str) -> &str {
    let wrapping = |c: char| c.is_whitespace() || "\"'`“”‘’,;=[]{}()<>\u{200b}\u{200e}".contains(c);
    text.trim_start_matches(wrapping).trim_end_matches(|c| wrapping(c) || c == '.')
}

/// The argument of `UUID('...')`, `NumberLong(...)` or `np.int64(...)`.
fn without_call(text: &str) -> &str {
    let is_name = |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || "._".contains(c));
    let call =
        text.trim_end_matches([',', ';']).strip_suffix(')').and_then(|text| text.split_once('('));
    call.filter(|(name, _)| !name.starts_with(char::is_numeric) && is_name(name))
        .map_or(text, |(_, argument)| argument)
}

fn by_shape(text: &str, encoding: Encoding) -> Result<Value, Invalid> {
    if let Some(raw) = number::spelt(text).filter(|_| encoding == Encoding::Decimal) {
        return Ok(Value::Number(raw?, None));
    }
    let is_word = text.bytes().all(|byte| byte.is_ascii_alphanumeric());
    match text.len() {
        26 => Ok(Value::Ulid(ulid::parse(text).map_err(|why| format!("not a ULID: {why}"))?)),
        32 | 36 | 45 => match Uuid::try_parse(&text.to_ascii_lowercase()) {
            Ok(uuid) => Ok(Value::Uuid(uuid)),
            Err(_) => Err("not a UUID, which has 32 hex digits in groups of 8-4-4-4-12".into()),
        },
        len @ 24.. if is_word || text.matches('-').count() == 4 => Err(format!(
            "{len} characters make no ID: a 64-bit ID has up to 20, a ULID 26 and a UUID 32 or 36"
        )
        .into()),
        _ => Ok(Value::Number(number::in_encoding(text, encoding)?, None)),
    }
}
