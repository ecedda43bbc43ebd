//! Telling a file's format, and the column of its IDs, from its first lines.

use rimeid::{Encoding, ValueError};

use super::pasted::{self, bare};
use super::quote;
use super::record::Record;

pub enum Format {
    /// An ID a line.
    List,
    JsonLines,
    /// The IDs are in cell `index` of `width`.
    Columns {
        delimiter: u8,
        index: usize,
        width: usize,
    },
}

/// The shortest text that is taken for an ID where a small number could be anything.
pub const LONG_ID: usize = 13;
const DELIMITERS: [u8; 4] = *b"\t,;|";

/// The format, and the last line before the data: the header, or the end of a title.
pub fn detect(
    head: &[&str],
    column: Option<&str>,
    encoding: Encoding,
) -> Result<(Format, Option<usize>), String> {
    let start = head.first().map_or("", |line| line.trim());
    if start == "{" || start.starts_with('[') && head.iter().take(2).any(|line| line.contains('{'))
    {
        return Err("it is one JSON document; make JSON Lines of it, as with `jq -c '.[]'`".into());
    } else if head.iter().any(|line| line.starts_with("-[ RECORD")) {
        return Err("it is psql's expanded display; turn that off with \\x".into());
    }
    if let Some((format, at)) = best_header(head, column.unwrap_or("id"), encoding)? {
        return Ok((format, Some(at)));
    }
    let is_object = |line: &&str| line.trim_start().starts_with('{') && line.contains("\":");
    if let Some(first) = head.iter().take(10).position(is_object) {
        return Ok((Format::JsonLines, first.checked_sub(1)));
    }

    // `1,100` may be two cells, and `1,000,000,000` hardly is.
    let is_one_cell =
        |line: &str| widest(line).cells().filter(|cell| !cell.is_empty()).count() == 1;
    let is_id = |line: &&str| {
        pasted::parse(line, encoding).is_ok() && (line.len() >= LONG_ID || is_one_cell(line))
    };
    let widest = head.iter().rev().map(|line| widest(line)).max_by_key(Record::len);
    let names =
        widest.iter().flat_map(Record::cells).take(12).map(quote).collect::<Vec<_>>().join(", ");
    match (column, head.iter().position(is_id)) {
        _ if head.is_empty() => Ok((Format::List, None)),
        (Some(name), _) => Err(format!("it has no column {}; it starts with {names}", quote(name))),
        (None, None) if widest.is_some_and(|record| record.len() > 1) => {
            Err(format!("it has several columns ({names}); name one with --column"))
        }
        (None, first_id) => {
            let above = first_id.and_then(|first| first.checked_sub(1));
            Ok((Format::List, above.filter(|&at| names_ids(head[at]))))
        }
    }
}

/// A title or a cell may hold the column's name too, so the header is the line, and the delimiter,
/// that has the most ID beneath it.
fn best_header(
    head: &[&str],
    name: &str,
    encoding: Encoding,
) -> Result<Option<(Format, usize)>, String> {
    let mut found = Vec::new();
    for (at, line) in head.iter().enumerate().filter(|(_, line)| !line.contains("\":")) {
        for delimiter in DELIMITERS {
            let header = split(line, delimiter);
            let Some(index) = find_column(&header, name)? else { continue };
            let digits = |line: &&str| match split(line, delimiter) {
                row if row.len() > header.len() && header.len() == 1 => 0,
                row => id_length(row.cell(index), encoding),
            };
            let format = match header.len() {
                1 => Format::List,
                width => Format::Columns { delimiter, index, width },
            };
            found.push((head[at + 1..].iter().map(digits).sum::<usize>(), format, at));
        }
    }
    Ok(found.into_iter().max_by_key(|(digits, ..)| *digits).map(|(_, format, at)| (format, at)))
}

/// The length of a cell that is an ID, or was one until a spreadsheet rounded it; else 0.
pub fn id_length(cell: &str, encoding: Encoding) -> usize {
    match Encoding::Decimal.decode(cell) {
        Err(ValueError::NotWhole) if cell.contains(['e', 'E']) => LONG_ID,
        _ => pasted::parse(cell, encoding).map_or(0, |_| cell.len()),
    }
}

/// Whether a line that was taken for a title has an ID for a cell.
pub fn holds_an_id(line: &str, encoding: Encoding) -> bool {
    widest(line).cells().any(|cell| id_length(cell, encoding) >= LONG_ID)
}

fn split(line: &str, delimiter: u8) -> Record {
    let mut record = Record::new(delimiter);
    record.push(line);
    record
}

/// Splits at whichever delimiter gives the most cells.
fn widest(line: &str) -> Record {
    let most = |best: Record, next: Record| if next.len() > best.len() { next } else { best };
    DELIMITERS[1..]
        .iter()
        .map(|delimiter| split(line, *delimiter))
        .fold(split(line, DELIMITERS[0]), most)
}

fn find_column(record: &Record, name: &str) -> Result<Option<usize>, String> {
    let places = |same: &dyn Fn(&str) -> bool| -> Vec<usize> {
        record.cells().enumerate().filter(|(_, cell)| same(cell)).map(|(index, _)| index).collect()
    };
    let mut found = places(&|cell| cell == name);
    if found.is_empty() {
        found = places(&|cell| same_name(cell, name));
    }
    match found[..] {
        [] => Ok(None),
        [index] => Ok(Some(index)),
        _ => {
            Err(format!("it has {} columns named {}; rename all but one", found.len(), quote(name)))
        }
    }
}

pub fn same_name(found: &str, name: &str) -> bool {
    bare(found).trim_start_matches(['#', ' ']).to_lowercase() == bare(name).to_lowercase()
}

/// Whether a line reads like `order_id` or `userId`. Any other counts as a bad ID.
fn names_ids(line: &str) -> bool {
    let is_name = |word: &str| {
        word.ends_with("Id")
            || word.ends_with("ID")
            || ["id", "ids", "uuid", "ulid", "snowflake"].contains(&&*word.to_lowercase())
    };
    line.split_whitespace().count() <= 2 && line.split(|c: char| !c.is_alphanumeric()).any(is_name)
}
