//! An ID of 8 or 16 bytes, as databases and their clients print binary.

use base64::prelude::{BASE64_STANDARD, Engine};
use rimeid::uuid::Uuid;

use super::Value;

pub fn parse(text: &str) -> Option<Value> {
    let text = text.trim_end_matches([',', ';']);
    let text = between(text, "\"", "\"").or_else(|| between(text, "'", "'")).unwrap_or(text);
    let bytes = hex(text).or_else(|| escaped(text)).or_else(|| base64(text))?;
    match bytes.len() {
        8 => Some(Value::Number(u64::from_be_bytes(bytes.try_into().ok()?), None)),
        _ => Uuid::from_slice(&bytes).ok().map(Value::Uuid),
    }
}

fn between<'a>(text: &'a str, start: &str, end: &str) -> Option<&'a str> {
    let (head, rest) = text.split_at_checked(start.len())?;
    rest.strip_suffix(end).filter(|_| head.eq_ignore_ascii_case(start))
}

/// PostgreSQL, its `COPY`, MySQL and SQL Server, SQLite, Oracle, Spark, and Node.js.
fn hex(text: &str) -> Option<Vec<u8>> {
    let marks = [
        ("\\x", ""),
        ("\\\\x", ""),
        ("0x", ""),
        ("x'", "'"),
        ("hextoraw('", "')"),
        ("[", "]"),
        ("<Buffer ", ">"),
    ];
    let (start, digits) =
        marks.into_iter().find_map(|(start, end)| Some((start, between(text, start, end)?)))?;
    let pairs = digits.as_bytes().chunks(if start.starts_with(['[', '<']) { 3 } else { 2 });
    pairs.map(|pair| byte(pair.strip_suffix(b" ").unwrap_or(pair))).collect()
}

fn byte(pair: &[u8]) -> Option<u8> {
    let digit = |digit: u8| char::from(digit).to_digit(16);
    let &[high, low] = pair else { return None };
    Some((digit(high)? << 4 | digit(low)?) as u8)
}

/// Python and DuckDB, which leave printable bytes as they are.
fn escaped(text: &str) -> Option<Vec<u8>> {
    let inner = between(text, "b'", "'").or_else(|| between(text, "b\"", "\"")).unwrap_or(text);
    let (mut rest, mut bytes) = (inner.contains("\\x").then_some(inner.as_bytes())?, Vec::new());
    while !rest.is_empty() {
        let (value, len) = match *rest {
            [b'\\', b'x', high, low, ..] => (byte(&[high, low])?, 4),
            [b'\\', letter, ..] => {
                (b"\n\r\t\\'\""[b"nrt\\'\"".iter().position(|it| *it == letter)?], 2)
            }
            _ => (rest[0], 1),
        };
        bytes.push(value);
        rest = &rest[len..];
    }
    // One escape and then hex digits is PostgreSQL's form, cut short.
    (inner.len() < text.len() || inner.matches("\\x").count() > 1).then_some(bytes)
}

/// BigQuery and JSON, alone or in MongoDB's `BinData(4, "...")`.
fn base64(text: &str) -> Option<Vec<u8>> {
    let is_call = text.starts_with("Bin") && text.ends_with(')');
    let word = if is_call { text.split(['"', '\'']).nth(1)? } else { text };
    BASE64_STANDARD.decode(word).ok().filter(|bytes| bytes.len() == 16)
}
