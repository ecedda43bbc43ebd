//! What a caller asks of a reader, and what it is given back.

use rimeid::Layout;

use super::id::{Parser, Row, Value};

/// Takes each row with its line number. An error ends the reading.
pub type Visit<'a> = &'a mut dyn FnMut(u32, Row) -> Result<(), String>;
/// Takes each line of a table from its header on, as it was saved, once its row has been visited.
pub type Echo<'a> = &'a dyn Fn(&Columns, u32, &[u8]) -> Result<(), String>;
/// Notes on how a file was read, or why it was refused.
pub type Notes = Result<Vec<String>, String>;

/// What to look for in a file.
pub struct Search<'a> {
    pub parser: &'a Parser,
    /// `None` leaves it to be told from the file.
    pub format: Option<Format>,
    /// For a scan: what tells IDs from other numbers, and which are of a kind that is wanted.
    pub layout: &'a Layout,
    pub is_wanted: fn(Value) -> bool,
    pub column: Option<&'a str>,
    pub delimiter: Option<u8>,
    pub look_ahead: LookAhead,
    pub echo: Echo<'a>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Lines,
    Csv,
    Json,
    Scan,
}

/// How much is read before the first row is given, to tell the format by.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LookAhead {
    /// For someone who types, and waits for each answer.
    Nothing,
    /// No more than a line that is an ID alone, so that a list can flow through a pipe.
    UntilAnId,
    Full,
}

/// How a table's lines split into cells.
#[derive(Default)]
pub struct Columns {
    /// 0 if each line is one cell.
    pub delimiter: u8,
    /// 0 if the cells cannot be told apart.
    pub width: usize,
    pub has_header: bool,
    pub is_quoted: bool,
}
