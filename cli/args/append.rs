//! `--append`: a table written back as CSV, with more columns.

use std::io::{self, BufWriter, StdoutLock, Write};

use crate::failure::{Failure, Outcome};
use crate::input::Columns;
use crate::input::table::decoration::{is_decoration, is_footer, unboxed};
use crate::input::table::{Record, Splitter};

const NO_CELLS: &str = "--append needs a list, or a table with a delimiter other than spaces";

pub struct Appender<'a> {
    out: BufWriter<StdoutLock<'static>>,
    names: &'a [&'a str],
    splitter: Option<Splitter>,
    /// The cells to add to the record that begins on this line.
    added: (u32, Vec<String>),
    /// Whether the table was printed, with spaces to align its cells, and if so whether in a box.
    is_printed: bool,
    is_boxed: bool,
    has_written: bool,
}

impl<'a> Appender<'a> {
    pub fn new(names: &'a [&'a str]) -> Self {
        let out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
        Self {
            out,
            names,
            splitter: None,
            added: (0, Vec::new()),
            is_printed: false,
            is_boxed: false,
            has_written: false,
        }
    }

    pub fn add(&mut self, line: u32, cells: Vec<String>) {
        self.added = (line, cells);
    }

    /// Takes a line as it was saved, and writes the record that it ends.
    pub fn push(&mut self, columns: &Columns, number: u32, saved: &[u8]) -> Outcome {
        if columns.width == 0 {
            return Err(Failure::runtime(NO_CELLS));
        }
        let new = || Splitter::new(columns.delimiter, columns.is_quoted);
        let mut splitter = self.splitter.take().unwrap_or_else(new);
        let cells = if splitter.is_whole() {
            splitter.started = number;
            self.begin(columns, &mut splitter, saved.strip_prefix(b"\n").unwrap_or(saved))
        } else {
            push_line(&mut splitter, saved)
        };
        let started = self.splitter.insert(splitter).started;
        Ok(cells.map_or(Ok(()), |cells| self.write(columns, started, cells))?)
    }

    pub fn finish(mut self) -> Outcome {
        Ok(self.out.flush()?)
    }

    /// The cells of a record that begins and ends on `line`, unless that is no row.
    fn begin(
        &mut self,
        columns: &Columns,
        splitter: &mut Splitter,
        line: &[u8],
    ) -> Option<Vec<Vec<u8>>> {
        let text = String::from_utf8_lossy(line);
        let text = unboxed(text.trim_end_matches(['\r', '\n']));
        if !self.has_written && b"|\0".contains(&columns.delimiter) {
            let is_padded = text.contains(" |")
                || text.contains("| ")
                || columns.has_header && text.starts_with(' ');
            self.is_boxed = columns.width > 2
                && text.trim_start().starts_with('|')
                && text.trim_end().ends_with('|');
            self.is_printed |= is_padded || self.is_boxed || text.starts_with("+-");
        }
        let is_rule = is_decoration(&text) && (text.contains(['-', '=']) || text.is_empty());
        if self.is_printed && (is_rule || is_footer(&text) && !text.contains('|')) {
            None
        } else if self.is_printed {
            let row = Record::of(&text, columns.delimiter);
            Some(row.cells().map(|cell| cell.as_bytes().to_vec()).collect())
        } else if text.is_empty() && columns.delimiter != 0 {
            Some(Vec::new())
        } else if columns.delimiter == 0 {
            let cell = line.trim_ascii_end();
            let within = cell.strip_prefix(b"\"").and_then(|cell| cell.strip_suffix(b"\""));
            Some(vec![within.unwrap_or(cell).to_vec()])
        } else {
            push_line(splitter, line)
        }
    }

    fn write(&mut self, columns: &Columns, line: u32, mut cells: Vec<Vec<u8>>) -> io::Result<()> {
        // An empty line stays one.
        if cells.is_empty() {
            return self.out.write_all(b"\n");
        }
        let is_header = !std::mem::replace(&mut self.has_written, true) && columns.has_header;
        let mut added = Vec::new();
        if is_header {
            // R gives the column of row labels no name.
            cells.splice(..0, vec![Vec::new(); columns.width.saturating_sub(cells.len())]);
            added.extend(self.names.iter().map(|name| unused(name, &cells)));
        } else if self.added.0 == line {
            added = std::mem::take(&mut self.added.1);
        }
        added.resize(self.names.len(), String::new());
        // The new cells keep their columns in a row that is too short or too long.
        cells.resize(cells.len().max(columns.width), Vec::new());
        while cells.len() > columns.width && cells.pop_if(|cell| cell.is_empty()).is_some() {}
        cells.splice(columns.width..columns.width, added.into_iter().map(String::into_bytes));
        if self.is_boxed {
            cells.remove(columns.width - 1);
            cells.remove(0);
        }
        let quoted: Vec<_> = cells.into_iter().map(quoted).collect();
        self.out.write_all(&quoted.join(&b','))?;
        self.out.write_all(b"\n")
    }
}

/// The record's cells, if `line` ends it.
fn push_line(splitter: &mut Splitter, line: &[u8]) -> Option<Vec<Vec<u8>>> {
    splitter.push_bytes(line);
    if !line.ends_with(b"\n") && !line.ends_with(b"\r") {
        splitter.push_bytes(b"\n");
    }
    let record = &splitter.record;
    splitter.is_whole().then(|| (0..record.len()).map(|at| record.bytes(at).to_vec()).collect())
}

/// `name`, with `id_` before it if the table has a column of that name already.
fn unused(name: &str, names: &[Vec<u8>]) -> String {
    let mut name = name.to_owned();
    while names.iter().any(|other| other.trim_ascii().eq_ignore_ascii_case(name.as_bytes())) {
        name.insert_str(0, "id_");
    }
    name
}

/// A spreadsheet may also split at `;` or a tab, and what follows one could then start a formula.
fn quoted(cell: Vec<u8>) -> Vec<u8> {
    if !cell.iter().any(|byte| b",\"\r\n;\t".contains(byte)) {
        return cell;
    }
    let parts: Vec<_> = cell.split(|byte| *byte == b'"').collect();
    [&b"\""[..], &parts.join(&b"\"\""[..]), b"\""].concat()
}
