//! Telling a table's rows from the text around them.
//!
//! A line that reads like text is held back. If a row follows, it was a bad row and is reported. If the
//! file ends or the header comes again, it was a footer.

use super::decoration::{
    is_continued, is_decoration, is_footer, is_total, is_type, tells_of_a_cut, unboxed,
};
use super::header::{Head, Plan};
use super::place::IdPosition;
use super::record::{Record, Splitter, words};
use crate::input::id::{AnyId, Invalid, Parser, Row, Value};
use crate::input::search::{Notes, Visit};
use crate::input::shape::{LONG, TRY_SCAN};

/// More lines of text than this are no footer.
const MAX_HELD: usize = 50;

pub struct Rows<'a> {
    place: IdPosition,
    header: Option<&'a str>,
    /// The most long IDs that the first rows have.
    most_ids: usize,
    parser: &'a Parser,
    visit: Visit<'a>,
    splitter: Splitter,
    seen: Seen,
}

#[derive(Default)]
struct Seen {
    /// Whether the last line may go on in this one, in psql's way.
    is_continued: bool,
    /// The most characters that an ID has had.
    longest: usize,
    /// The IDs' sum, which a total may show, and the greatest of them.
    sum: u128,
    greatest: u64,
    /// Whether a blank line or a rule has come since the last ID.
    is_apart: bool,
    held: Vec<(u32, Row)>,
    /// The first line that was taken for text or a total, and how many were.
    skipped: Option<(u32, usize)>,
}

impl<'a> Rows<'a> {
    pub fn new(Plan { place, header }: Plan, head: &Head<'a>, visit: Visit<'a>) -> Self {
        let (parser, delimiter) = (head.search.parser, place.delimiter());
        let fits = |line| place.text(line, &Record::of(line, delimiter)).is_ok();
        let counts = head.lines.iter().zip(&head.counts).filter(|(line, _)| fits(line));
        let most_ids = counts.map(|(_, count)| *count).fold(1, usize::max);
        let header = header.map(|at| head.lines[at].trim());
        let splitter = Splitter::new(delimiter, delimiter != b'|');
        Self { place, header, most_ids, parser, visit, splitter, seen: Seen::default() }
    }

    pub fn push(&mut self, number: u32, line: &str) -> Result<(), String> {
        // By far the commonest line, which needs none of what follows.
        if self.place == IdPosition::Line
            && line.len() >= LONG
            && line.as_bytes()[0].is_ascii_digit()
            && let Ok(id) = self.parser.parse(line)
        {
            return self.take(number, id, line.len());
        }
        let line = &*unboxed(line);
        let is_header = self.header == Some(line.trim());
        if self.splitter.is_whole() && (is_header || is_decoration(line)) {
            self.seen.is_apart = true;
            if is_header || self.seen.longest == 0 && self.header.is_none() {
                self.drop_held();
            }
            return Ok(());
        } else if !self.splitter.is_whole() && self.looks_like_a_row(line) {
            let quote = format!("a quote that opens on line {}", self.splitter.started);
            return Err(format!(
                "line {number} looks like a row, but is inside {quote}; {TRY_SCAN}"
            ));
        }
        match self.place {
            IdPosition::Cell { .. } if !self.splitter.push_line(number, line)? => Ok(()),
            IdPosition::Cell { .. } => self.judge(self.splitter.started, line),
            IdPosition::Vector if line.trim_start().starts_with('[') && !tells_of_a_cut(line) => {
                self.seen.longest = LONG;
                let mut ids = words(line).filter(|it| !it.1.starts_with('[') || it.1.len() >= LONG);
                ids.try_for_each(|(_, word)| (self.visit)(number, self.parser.cell(word)))
            }
            _ => self.judge(number, line),
        }
    }

    pub fn finish(mut self) -> Notes {
        self.splitter.end()?;
        if self.seen.longest > 0 || self.header.is_some() {
            self.drop_held();
        }
        self.flush()?;
        let note = |(first, count)| match count {
            1 => format!("line {first} was taken for text or a total, and left out"),
            _ => format!(
                "{count} lines were taken for text or totals, and left out; the first is line {first}"
            ),
        };
        Ok(self.seen.skipped.map(note).into_iter().collect())
    }

    /// Acts on a whole row, of which `line` is the end.
    fn judge(&mut self, number: u32, line: &str) -> Result<(), String> {
        let (text, fits) = self.text(line);
        let Seen { longest, sum, greatest, is_apart, .. } = self.seen;
        let (row, has_long_ids) = (self.splitter.record.row(text, self.parser), longest >= LONG);
        let (cell, is_id) = (text.unwrap_or_default().trim(), matches!(row, Ok(Some(_))));
        let (len, is_long_id) = (cell.len(), is_id && cell.len() >= LONG);
        let has_id = is_long_id || self.parser.has_id(line);
        let is_of_types = is_type(cell) && self.header.is_some() && (longest == 0 || is_apart);
        let label = match self.place {
            IdPosition::Cell { .. } => self.splitter.record.cells().find(|cell| !cell.is_empty()),
            _ => line.trim().split("  ").next(),
        };
        // Whatever its label, a row is no total if it may hold one of the IDs.
        let figure = cell.rsplit(' ').next().and_then(|figure| figure.parse().ok());
        let is_figure =
            figure == Some(sum) && sum > greatest.into() || !has_id && (has_long_ids || !is_id);
        if is_figure && longest > 0 && label.is_some_and(|label| is_total(label, has_long_ids)) {
            self.skip(number, 1);
            return Ok(());
        }
        let is_continued = self.place.delimiter() == b'|' && is_continued(line);
        let goes_on = std::mem::replace(&mut self.seen.is_continued, is_continued);
        let is_sure = is_long_id || fits && !(has_long_ids && is_apart);
        match row {
            Ok(Some(id)) if is_sure => self.take(number, id, len)?,
            Ok(None) if goes_on => {}
            _ if tells_of_a_cut(line) => {
                return Err(format!("line {number} says that rows were left out; export them all"));
            }
            row if has_id => self.report(number, row)?,
            _ if is_footer(line) || is_of_types => self.seen.is_apart = true,
            Ok(Some(id)) if !has_long_ids && !is_apart => self.take(number, id, len)?,
            row => self.hold(number, line, row, fits)?,
        }
        Ok(())
    }

    /// The ID's text, and whether the line has what only a row would have.
    fn text<'b>(&'b self, line: &'b str) -> (Result<&'b str, usize>, bool) {
        let record = &self.splitter.record;
        let text = self.place.text(line, record);
        let IdPosition::Cell { index, width, .. } = self.place else {
            return (text, !self.place.is_spaced());
        };
        let (len, cell) = (record.len(), record.cell(index));
        // A row of another width with more IDs is two rows. With fewer and no header, it ends a list.
        let is_odd = || match self.parser.ids(line).count() {
            count if self.header.is_some() => text.is_err() && count > self.most_ids,
            count => count > 0 && count != self.most_ids,
        };
        let is_fixed = (index == 0 || self.place.is_spaced()) && len > index + 1;
        match text {
            _ if len != width && is_odd() => (Err(width), false),
            // Whatever follows a long ID cannot have moved it.
            Err(_) if is_fixed && self.parser.weight(cell) >= LONG => (Ok(cell), true),
            // A spreadsheet pads a note with empty cells.
            Ok(cell) if cell.contains(' ') => {
                (text, record.cells().filter(|cell| !cell.is_empty()).count() > 1)
            }
            _ => (text, text.is_ok() && !self.place.is_spaced()),
        }
    }

    /// Acts on a line that has no long ID, and may be text.
    fn hold(&mut self, number: u32, line: &str, row: Row, fits: bool) -> Result<(), String> {
        let (Seen { longest, is_apart, .. }, is_list) =
            (&self.seen, self.place == IdPosition::Line);
        let is_first = *longest == 0 && self.header.is_none();
        let is_remark =
            line.starts_with(['#', '>']) || line.starts_with("--") || line.ends_with(':');
        let is_prose = line.contains(char::is_alphabetic)
            && (is_remark || !is_list || words(line).count() > 1)
            && !line.split(|c: char| !c.is_ascii_hexdigit()).any(|digits| digits.len() >= 12)
            && !matches!(row, Err(Invalid { is_id: true, .. }))
            && self.seen.held.len() < MAX_HELD;
        let has_cells = matches!(self.place, IdPosition::Cell { .. });
        let is_footer =
            if row.is_ok() { *is_apart && *longest > 0 } else { is_first || !fits || *is_apart };
        let is_name = number == 1 && is_list && line.trim().starts_with(char::is_alphabetic);
        match row {
            Ok(None) if !is_apart => return self.report(number, row),
            _ if is_prose && (is_first && !fits || is_remark && !has_cells) => self.skip(number, 1),
            _ if is_prose && is_footer => self.seen.held.push((number, row)),
            Err(mut invalid) if is_name => {
                invalid.why += "; if this line is a header, give --column 1";
                return self.report(number, Err(invalid));
            }
            _ => return self.report(number, row),
        }
        Ok(())
    }

    fn report(&mut self, number: u32, row: Row) -> Result<(), String> {
        self.flush()?;
        (self.visit)(number, row)
    }

    #[inline]
    fn take(&mut self, number: u32, id: AnyId, len: usize) -> Result<(), String> {
        if !self.seen.held.is_empty() {
            self.flush()?;
        }
        if let Value::Number(raw, _) = id.value {
            self.seen.sum += u128::from(raw);
            self.seen.greatest = self.seen.greatest.max(raw);
        }
        (self.seen.longest, self.seen.is_apart) = (self.seen.longest.max(len), false);
        (self.visit)(number, Ok(Some(id)))
    }

    fn flush(&mut self) -> Result<(), String> {
        self.seen.held.drain(..).try_for_each(|(number, row)| (self.visit)(number, row))
    }

    fn drop_held(&mut self) {
        if let Some(&(first, _)) = self.seen.held.first() {
            self.skip(first, self.seen.held.len());
            self.seen.held.clear();
        }
    }

    fn skip(&mut self, first: u32, count: usize) {
        self.seen.skipped.get_or_insert((first, 0)).1 += count;
    }

    /// A stray quote would swallow the rows up to the next one, and hide their duplicates.
    fn looks_like_a_row(&self, line: &str) -> bool {
        let IdPosition::Cell { delimiter, index, width } = self.place else { return false };
        let cells = || line.split(char::from(delimiter));
        // After a quote, the cell may be this row's own.
        !cells().take(index + 1).any(|cell| cell.contains('"'))
            && cells().count() >= width
            && cells().nth(index).is_some_and(|cell| self.parser.weight(cell) >= LONG)
    }
}
