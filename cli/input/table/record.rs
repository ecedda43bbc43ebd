//! Splitting lines into cells. A quoted cell may run over several lines.

use std::cell::RefCell;
use std::collections::BTreeMap;

use csv_core::{ReadRecordResult, Reader, ReaderBuilder};

use crate::input::id::{Parser, Row};
use crate::input::lines::MAX_LINE;

/// The delimiters that split a line without there being a column to look for.
pub const USUAL: [u8; 4] = *b"\t,;|";

/// The cells of a row.
pub struct Record {
    text: Vec<u8>,
    ends: Vec<usize>,
    /// How much of `text` and of `ends` is filled.
    filled: (usize, usize),
}

impl Record {
    /// The cells of one line, taken by itself.
    pub fn of(line: &str, delimiter: u8) -> Self {
        thread_local! {
            /// A `Reader` is slow to build, and its clone does not work.
            static SPLITTERS: RefCell<BTreeMap<u8, Splitter>> = RefCell::default();
        }
        SPLITTERS.with_borrow_mut(|splitters| {
            // The tables that database shells draw know no quoting.
            let new = || Splitter::new(delimiter, delimiter != b'|');
            let splitter = splitters.entry(delimiter).or_insert_with(new);
            splitter.reader.reset();
            splitter.whole = true;
            let _ = splitter.push_line(0, line);
            let Self { text, ends, filled } = &splitter.record;
            Self { text: text[..filled.0].into(), ends: ends[..filled.1].into(), filled: *filled }
        })
    }

    /// Splits at whichever delimiter gives the most cells.
    pub fn widest(line: &str) -> Self {
        let [first, rest @ ..] = USUAL.map(|delimiter| Self::of(line, delimiter));
        rest.into_iter().fold(first, |best, next| if next.len() > best.len() { next } else { best })
    }

    /// What `text` holds. In its place, `Err` has the width that this record should have had.
    pub fn row(&self, text: Result<&str, usize>, parser: &Parser) -> Row {
        let why = |all| format!("the table has {all} cells in a row, and this one {}", self.len());
        let all = || self.cells().collect::<Vec<_>>().join(" ");
        parser.cell(text.map_err(|width| parser.advise(why(width).into(), &all()))?)
    }

    pub fn len(&self) -> usize {
        self.filled.1
    }

    /// A cell as it is; empty if the record is shorter.
    pub fn bytes(&self, index: usize) -> &[u8] {
        let ends = &self.ends[..self.len()];
        let Some(&end) = ends.get(index) else { return b"" };
        &self.text[index.checked_sub(1).map_or(0, |before| ends[before])..end]
    }

    /// A cell without the spaces around it.
    pub fn cell(&self, index: usize) -> &str {
        str::from_utf8(self.bytes(index)).unwrap_or_default().trim()
    }

    pub fn cells(&self) -> impl Iterator<Item = &str> {
        (0..self.len()).map(|index| self.cell(index))
    }
}

/// Takes a table's lines in turn, and gathers them into records.
pub struct Splitter {
    delimiter: u8,
    reader: Reader,
    whole: bool,
    /// The last record, or as much as there is of the next.
    pub record: Record,
    /// The line on which it began.
    pub started: u32,
}

impl Splitter {
    pub fn new(delimiter: u8, is_quoted: bool) -> Self {
        let reader = ReaderBuilder::new().delimiter(delimiter).quoting(is_quoted).build();
        let record = Record { text: vec![0; 256], ends: vec![0; 16], filled: (0, 0) };
        Self { delimiter, reader, whole: true, record, started: 0 }
    }

    /// Whether the last line ended a record.
    pub fn is_whole(&self) -> bool {
        self.whole
    }

    /// Adds a line, which is not empty unless a record is open, and tells whether that ended the record.
    pub fn push_line(&mut self, number: u32, line: &str) -> Result<bool, String> {
        self.started = if self.whole { number } else { self.started };
        // Any run of spaces is one delimiter.
        let squeezed = (self.delimiter == b' ')
            .then(|| words(line).map(|(_, word)| word).collect::<Vec<_>>().join(" "));
        self.push_bytes(squeezed.as_deref().unwrap_or(line).as_bytes());
        self.push_bytes(b"\n");
        if self.record.filled.0 + self.record.filled.1 > MAX_LINE {
            self.end()?;
        }
        Ok(self.whole)
    }

    pub fn end(&self) -> Result<(), String> {
        let why = || format!("a quote that opens on line {} is not closed in 1 MiB", self.started);
        self.whole.then_some(()).ok_or_else(why)
    }

    /// Adds bytes in which no record ends before the last.
    pub fn push_bytes(&mut self, mut input: &[u8]) {
        let Record { text, ends, filled } = &mut self.record;
        if std::mem::take(&mut self.whole) {
            *filled = (0, 0);
        }
        while !input.is_empty() {
            let (result, read, written, ended) =
                self.reader.read_record(input, &mut text[filled.0..], &mut ends[filled.1..]);
            input = &input[read..];
            *filled = (filled.0 + written, filled.1 + ended);
            match result {
                ReadRecordResult::OutputFull => text.resize(2 * text.len(), 0),
                ReadRecordResult::OutputEndsFull => ends.resize(2 * ends.len(), 0),
                ReadRecordResult::Record => self.whole = true,
                ReadRecordResult::InputEmpty | ReadRecordResult::End => {}
            }
        }
    }
}

/// What stands between spaces and bars, each with the number of characters before it.
pub fn words(line: &str) -> impl Iterator<Item = (usize, &str)> {
    let places = line
        .split(|c: char| c.is_whitespace() || c == '|')
        .scan(0, |at, word| Some((std::mem::replace(at, *at + word.chars().count() + 1), word)));
    places.filter(|(_, word)| !word.is_empty())
}
