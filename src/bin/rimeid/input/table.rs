//! The IDs in a plain list, CSV, TSV, JSON Lines or a database shell's table.

use std::collections::BTreeMap;
use std::io::Read;

use rimeid::Encoding;
use serde_json::value::RawValue;

use super::decoration::{is_continued, is_decoration, is_footer, unboxed};
use super::header::{self, Format, LONG_ID, id_length, same_name};
use super::lines::{Lines, MAX_LINE};
use super::pasted::{self, Pasted};
use super::record::Record;
use super::{quote, tame};

/// The header is looked for in this many lines.
const HEAD: usize = 50;

/// A row's ID, or why it has none.
pub type Row = Result<Pasted, String>;

/// Passes each row to `visit` with its line number. An error is about the file as a whole.
pub fn read(
    source: impl Read,
    column: Option<&str>,
    encoding: Encoding,
    mut visit: impl FnMut(u32, Row) -> Result<(), String>,
) -> Result<(), String> {
    let mut lines = Lines::new(source)?;
    let (mut head, mut held) = (Vec::new(), 0);
    while head.len() < HEAD && held < MAX_LINE {
        let Some((number, line)) = lines.next()? else { break };
        if line.contains('\0') {
            return Err(format!("it is not text: line {number} has a zero byte"));
        }
        if !line.trim().is_empty() {
            held += line.len();
            head.push((number, unboxed(line).into_owned()));
        }
    }
    let (numbers, texts): (Vec<u32>, Vec<&str>) = head
        .iter()
        .filter(|(_, line)| !is_decoration(line) || line.trim() == "[")
        .map(|(number, line)| (*number, &**line))
        .unzip();
    let (format, at) = header::detect(&texts, column, encoding)?;
    if let Some(stray) =
        texts[..at.unwrap_or(0)].iter().position(|line| header::holds_an_id(line, encoding))
    {
        let (stray, header) = (numbers[stray], numbers[at.unwrap_or(0)]);
        return Err(format!(
            "line {stray} has an ID, but the header is below it, on line {header}"
        ));
    }

    let record =
        Record::new(if let Format::Columns { delimiter, .. } = format { delimiter } else { b',' });
    let header = at.map(|at| texts[at].trim());
    let mut rows = Rows {
        format,
        record,
        started: 0,
        continued: false,
        header,
        column: column.unwrap_or("id"),
        encoding,
    };
    let mut take = |number, line: &str| match rows.push(number, line)? {
        Some(row) => visit(rows.started, row),
        None => Ok(()),
    };
    for (number, line) in &head {
        if at.is_none_or(|at| *number > numbers[at]) {
            take(*number, line)?;
        }
    }
    while let Some((number, line)) = lines.next()? {
        take(number, &unboxed(line))?;
    }
    if rows.record.is_whole() { Ok(()) } else { Err(rows.open_quote()) }
}

struct Rows<'a> {
    format: Format,
    record: Record,
    /// The line on which the present row began.
    started: u32,
    /// Whether the last line may go on in this one, in psql's way.
    continued: bool,
    /// It comes again where files were joined.
    header: Option<&'a str>,
    column: &'a str,
    encoding: Encoding,
}

impl Rows<'_> {
    /// The row that `line` ends, if any.
    fn push(&mut self, number: u32, line: &str) -> Result<Option<Row>, String> {
        if self.record.is_whole() {
            if is_decoration(line) || self.header == Some(line.trim()) {
                return Ok(None);
            }
            self.started = number;
        } else if self.looks_like_a_row(line) {
            let opened = self.started;
            return Err(format!(
                "line {number} looks like a row, but is inside a quote that opens on line {opened}"
            ));
        }
        let row = match self.format {
            Format::List => Some(pasted::parse(line, self.encoding)),
            Format::JsonLines => Some(self.member(line)),
            Format::Columns { .. } if !self.record.push(line) => return Err(self.open_quote()),
            Format::Columns { delimiter: b'|', index, width } => {
                let goes_on = std::mem::replace(&mut self.continued, is_continued(line));
                // Nothing is quoted here, so a cell after the first may have a bar in it.
                let width = if index == 0 { width.max(self.record.len()) } else { width };
                (!goes_on || !self.record.cell(index).is_empty()).then(|| self.cell(index, width))
            }
            Format::Columns { index, width, .. } => {
                self.record.is_whole().then(|| self.cell(index, width))
            }
        };
        Ok(row.filter(|row| row.is_ok() || !is_footer(line)))
    }

    /// A stray quote would swallow the rows up to the next one, and hide their duplicates.
    fn looks_like_a_row(&self, line: &str) -> bool {
        let Format::Columns { delimiter, index, width } = self.format else { return false };
        let cells = || line.split(char::from(delimiter));
        // After a quote, the cell may be this row's own.
        !cells().take(index + 1).any(|cell| cell.contains('"'))
            && cells().count() >= width
            && cells().nth(index).is_some_and(|cell| id_length(cell, self.encoding) >= LONG_ID)
    }

    fn cell(&self, index: usize, width: usize) -> Row {
        let len = self.record.len();
        // With a delimiter too many or too few, the cell in the IDs' place may be another column's.
        // In a row that ends with it too early, it may be cut short.
        if len < width && (index > 0 || len == 1)
            || self.record.cells().skip(width).any(|cell| !cell.is_empty())
        {
            return Err(format!("the header has {width} cells, and this row {len}"));
        }
        match self.record.cell(index) {
            "" => Err(format!("the cell {} is empty", quote(self.column))),
            cell => pasted::parse(cell, self.encoding),
        }
    }

    fn member(&self, line: &str) -> Row {
        // A raw value keeps every digit of a number.
        let object: BTreeMap<String, &RawValue> =
            serde_json::from_str(line.trim().trim_end_matches(','))
                .map_err(|why| format!("{} is not a JSON object: {}", quote(line), reason(&why)))?;
        let by_any_case =
            || object.iter().find(|(key, _)| same_name(key, self.column)).map(|(_, value)| value);
        match object.get(self.column).or_else(by_any_case).map(|value| value.get()) {
            Some(value) if value.starts_with(['[', '{']) => {
                Err(format!("{} is not one ID", quote(value)))
            }
            Some(value) => pasted::parse(value.trim_matches('"'), self.encoding),
            None => {
                let keys: Vec<_> = object.keys().take(12).map(|key| quote(key)).collect();
                let (column, keys) = (quote(self.column), keys.join(", "));
                Err(format!("there is no {column} among {keys}; name the key with --column"))
            }
        }
    }

    fn open_quote(&self) -> String {
        format!("a quote that opens on line {} is not closed within 1 MiB", self.started)
    }
}

/// The parser sees one line at a time, so of its position only the column is of use.
fn reason(error: &serde_json::Error) -> String {
    tame(&error.to_string().replace("at line 1 column", "at column"), 100)
}
