//! The rows that a dotted path leads to, out of what a walk meets.

use super::walk::Event::{self, EndOfArray, EndOfObject, Open, RowKey, Value};
use super::walk::after;
use crate::input::id::Row;
use crate::input::search::{Search, Visit};
use crate::input::shape::TRY_SCAN;
use crate::input::shown::quote;

pub struct Selection<'a> {
    search: &'a Search<'a>,
    pub wanted: &'a str,
    /// Whether the path is known to occur in just this letter case, which then beats any other.
    is_spelt_so: bool,
    pub seen: Seen,
}

#[derive(Default)]
pub struct Seen {
    /// The rows that have not been passed on.
    rows: Vec<Row>,
    /// How many values the path has led to, and whether any other path had an ID before the second.
    pub arrivals: u64,
    pub has_other_ids: bool,
    /// What the open object gives if nothing more in it is on the path.
    fallback: Option<Row>,
    /// The open array's values, for as long as they could be the bytes of one ID.
    bytes: Option<Vec<u8>>,
    /// Whether they follow the `"type": "Buffer"` that Node.js writes.
    is_a_buffer: bool,
}

impl<'a> Selection<'a> {
    pub fn new(search: &'a Search<'a>, wanted: &'a str, is_spelt_so: bool) -> Self {
        Self { search, wanted, is_spelt_so, seen: Seen::default() }
    }

    /// Passes on the rows, but for those that may yet turn out to be one.
    pub fn pass_on(&mut self, line: u32, visit: Visit<'_>) -> Result<(), String> {
        let len = self.seen.rows.len() - self.seen.bytes.as_ref().map_or(0, Vec::len);
        self.seen.rows.drain(..len).try_for_each(|row| visit(line, row))
    }

    /// Drops what was found in a line that ended badly.
    pub fn refuse(&mut self, line: &str, why: String) {
        let invalid = self.search.parser.advise(why.into(), line);
        (self.seen.rows, self.seen.bytes) = (vec![Err(invalid)], None);
    }

    pub fn meet(&mut self, path: &str, event: Event<'_>) {
        let (parser, wanted, seen) = (self.search.parser, self.wanted, &mut self.seen);
        let Some(rest) = after(path, wanted) else {
            let Value(text, _) = event else { return };
            seen.is_a_buffer = text == "Buffer";
            seen.has_other_ids |= seen.arrivals < 2 && parser.has_id(text);
            if let (Some(row), Some(_)) = (&mut seen.fallback, after(wanted, path)) {
                *row = Err("this is an object; give --column a longer path".into());
            }
            return;
        };
        let (fallback, bytes) = (seen.fallback.take(), seen.bytes.take());
        let key = path.rsplit('.').next().unwrap_or(path);
        let is_misspelt = self.is_spelt_so && rest.is_empty() && !wanted.ends_with(key);
        let is_asked = |cell| rest.parse() == Ok(cell);
        let is_unused = matches!(fallback, Some(Ok(None)));
        let stray = |id| Err(format!("{} is not at the path; {TRY_SCAN}", quote(id)).into());
        match (event, bytes) {
            (Open, _) => (seen.fallback, seen.bytes) = (Some(Ok(None)), Some(Vec::new())),
            (EndOfArray, _) if is_unused => {}
            (EndOfObject | EndOfArray, Some(bytes)) if fallback.is_none() => self.join(&bytes),
            (EndOfObject | EndOfArray, _) => seen.rows.extend(fallback),
            (RowKey(id), _) if wanted.is_empty() && parser.has_id(id) => seen.rows.push(stray(id)),
            (RowKey(_), bytes) => (seen.fallback, seen.bytes) = (fallback, bytes),
            (Value(text, _), _) if is_misspelt => {
                let row = if is_unused { parser.cell(text) } else { stray(text) };
                seen.fallback = fallback.and(Some(row));
            }
            (Value(text, cell), bytes) if rest.is_empty() || cell.is_some_and(is_asked) => {
                // Java's bytes have a sign.
                let byte = text.parse().or_else(|_| text.parse().map(i8::cast_unsigned)).ok();
                let bytes = bytes.filter(|bytes| bytes.len() < 256).zip(byte);
                seen.bytes = bytes.map(|(bytes, byte)| [bytes, vec![byte]].concat());
                seen.arrivals += 1;
                seen.rows.push(parser.cell(text));
            }
            (Value(id, None), _) if parser.has_id(id) => seen.rows.push(stray(id)),
            (Value(_, None), _) => seen.rows.push(Ok(None)),
            _ => {}
        }
    }

    /// Puts one row in place of the last ones, if those were the bytes of one ID.
    fn join(&mut self, bytes: &[u8]) {
        let fit = [8, 12, 16].contains(&bytes.len()) && !bytes.is_sorted() && !bytes.is_ascii();
        let row = if self.seen.is_a_buffer && bytes.len() > 1 {
            let hex: String = bytes.iter().map(|byte| format!("{byte:02x}")).collect();
            self.search.parser.cell(&format!("\\x{hex}"))
        } else if fit && self.search.format.is_none() {
            Err("these look like the bytes of one ID; export it as text".into())
        } else {
            return;
        };
        self.seen.rows.splice(self.seen.rows.len() - bytes.len().., [row]);
    }
}
