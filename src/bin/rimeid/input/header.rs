//! Telling a file's format, and the column of its IDs, from its first lines.

use rimeid::Encoding;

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

/// The format, and which of the lines is the header. Those above it are a title.
pub fn detect(
    head: &[&str],
    column: Option<&str>,
    encoding: Encoding,
) -> Result<(Format, Option<usize>), String> {
    let is_id = |line: &str| pasted::parse(line, encoding).is_ok();
    let start = head.first().map_or("", |line| line.trim());
    let is_object = |line: &&str| line.trim_start().starts_with('{') && line.contains(':');
    if start == "{" || start.starts_with('[') && head.iter().take(2).any(|line| line.contains('{'))
    {
        return Err("it is one JSON document; make JSON Lines of it, as with `jq -c '.[]'`".into());
    }
    if head.iter().take(2).any(is_object) {
        return Ok((Format::JsonLines, None));
    }

    // A title may hold the column's name too, so the last line that does before the data counts.
    let mut found = None;
    for (at, line) in head.iter().enumerate() {
        let record = split(line);
        // A title may have a number in it, so above the header only a bare ID is data.
        let is_data = match found {
            Some(_) => record.1.cells().any(is_id),
            None => column.is_none() && is_id(line),
        };
        if is_data {
            break;
        }
        if let Some(format) = find_column(&record, column.unwrap_or("id"))? {
            found = Some((format, Some(at)));
        }
    }
    if let Some(found) = found {
        return Ok(found);
    }

    let widest = head.iter().rev().map(|line| split(line).1).max_by_key(Record::len);
    let names =
        widest.iter().flat_map(Record::cells).take(12).map(quote).collect::<Vec<_>>().join(", ");
    let first_id = head.iter().position(|line| is_id(line));
    match (column, first_id) {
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

/// Splits at whichever delimiter gives the most cells.
fn split(line: &str) -> (u8, Record) {
    let at = |delimiter| {
        let mut record = Record::new(delimiter);
        record.push(line);
        (delimiter, record)
    };
    let most = |best: (u8, Record), next: (u8, Record)| {
        if next.1.len() > best.1.len() { next } else { best }
    };
    b",;|".map(at).into_iter().fold(at(b'\t'), most)
}

fn find_column((delimiter, record): &(u8, Record), name: &str) -> Result<Option<Format>, String> {
    let places = |same: &dyn Fn(&str) -> bool| -> Vec<usize> {
        record.cells().enumerate().filter(|(_, cell)| same(cell)).map(|(index, _)| index).collect()
    };
    let mut found = places(&|cell| cell == name);
    if found.is_empty() {
        found = places(&|cell| same_name(cell, name));
    }
    match found[..] {
        [] => Ok(None),
        [_] if record.len() == 1 => Ok(Some(Format::List)),
        [index] => Ok(Some(Format::Columns { delimiter: *delimiter, index, width: record.len() })),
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
    line.split(|c: char| !c.is_alphanumeric()).any(is_name)
}

/// Blank lines, and what database shells draw around a table.
pub fn is_decoration(line: &str) -> bool {
    let line = line.trim();
    if line.starts_with(|c: char| c.is_ascii_alphanumeric()) {
        return false;
    }
    let count = line.strip_prefix('(').and_then(|rest| rest.strip_suffix(" rows)"));
    line == "(1 row)"
        || count.is_some_and(|count| count.parse::<u64>().is_ok())
        || line.chars().all(|c| c.is_whitespace() || ",;|\"[]".contains(c))
        || line.contains("--") && line.chars().all(|c| "-+|: ".contains(c))
}
