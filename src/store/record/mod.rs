//! The envelope of every record: `rimeid/1 name=value ... crc=1a2b3c4d`.

pub(crate) mod closure;
pub(crate) mod identity;
mod monitor;
mod namespace;
pub(crate) mod node;

use std::fmt::{self, Display, Write};
use std::str::FromStr;

pub(crate) use monitor::Monitor;
pub(crate) use namespace::{Listing, Namespace};

const VERSION: u64 = 1;

/// Why a record cannot be used. Its text follows the record's name in a message.
#[derive(Debug)]
pub(crate) enum RecordError {
    Damaged(String),
    /// It is whole, but of a newer format or made with other settings.
    Incompatible(String),
}

impl RecordError {
    pub(crate) fn damaged(why: impl Into<String>) -> Self {
        Self::Damaged(why.into())
    }
}

impl Display for RecordError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Damaged(why) => {
                write!(f, "is damaged: {why}; rimeid's docs/operating.md tells how to recover")
            }
            Self::Incompatible(why) => f.write_str(why),
        }
    }
}

/// No value may hold a space.
pub(crate) fn write(fields: &[(&str, &dyn Display)]) -> String {
    write_in(VERSION, fields)
}

fn write_in(format: u64, fields: &[(&str, &dyn Display)]) -> String {
    let mut text = format!("rimeid/{format}");
    for (name, value) in fields {
        let _ = write!(text, " {name}={value}");
    }
    let crc = crc32(text.as_bytes());
    let _ = write!(text, " crc={crc:08x}");
    text
}

/// The values of exactly these fields, or what is wrong with the record.
pub(crate) fn read<'a, const N: usize>(
    text: &'a str,
    names: [&str; N],
) -> Result<[&'a str; N], RecordError> {
    read_in(VERSION, text, names)
}

fn read_in<'a, const N: usize>(
    format: u64,
    text: &'a str,
    names: [&str; N],
) -> Result<[&'a str; N], RecordError> {
    // The version comes first: a later format may have another envelope.
    let version =
        text.strip_prefix("rimeid/").and_then(|rest| rest.split(' ').next()?.parse().ok());
    match version {
        Some(version) if version == format => {}
        Some(newer @ 2..) => {
            let why = format!("has format {newer}, and this rimeid reads {VERSION}; upgrade it");
            return Err(RecordError::Incompatible(why));
        }
        _ => return Err(RecordError::damaged("it does not start with a format version")),
    }
    let (body, crc) =
        text.rsplit_once(" crc=").ok_or_else(|| RecordError::damaged("it is cut short"))?;
    if crc.len() != 8 || u32::from_str_radix(crc, 16) != Ok(crc32(body.as_bytes())) {
        return Err(RecordError::damaged("its checksum is wrong"));
    }
    let mut fields = body.split(' ').skip(1);
    let mut values = [""; N];
    for (name, value) in names.iter().zip(&mut values) {
        let found = fields.next().and_then(|field| field.strip_prefix(name)?.strip_prefix('='));
        *value = found.ok_or_else(|| RecordError::damaged(format!("it has no {name}")))?;
    }
    if fields.next().is_some() || !body.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
        return Err(RecordError::damaged("it has an unknown field or character"));
    }
    Ok(values)
}

pub(crate) fn parse<T: FromStr>(value: &str) -> Result<T, RecordError> {
    value.parse().map_err(|_| RecordError::damaged("a value is malformed"))
}

/// CRC-32 as in zlib. Written out to spare the default build a dependency.
fn crc32(bytes: &[u8]) -> u32 {
    const TABLE: [u32; 256] = {
        let mut table = [0; 256];
        let mut i = 0;
        while i < 256 * 8 {
            let crc = if i % 8 == 0 { i as u32 / 8 } else { table[i / 8] };
            table[i / 8] = crc >> 1 ^ ((crc & 1) * 0xedb8_8320);
            i += 1;
        }
        table
    };
    !bytes.iter().fold(!0, |crc, &byte| crc >> 8 ^ TABLE[usize::from(crc as u8 ^ byte)])
}
