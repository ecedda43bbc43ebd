//! Reading what people type, paste and save. Nothing here prints, so the fuzzer can drive it all.
//!
//! [`read`] hands a file to the reader of its format. That finds the text of each ID, and [`Parser`]
//! takes the ID out of it. All keep one rule: what has the [`shape`] of an ID is read, or stands in a
//! column or at a path that was not asked for, or is an error.

mod dump;
pub mod id;
mod json;
mod lines;
pub mod rounding;
mod scan;
pub mod shape;
mod shown;
pub mod table;

use std::io::Read;

use rimeid::Layout;

use self::id::{AnyId, Invalid, Parser};
use self::lines::Lines;
pub use self::shown::{escape, quote, tame};

const TRY_SCAN: &str = "--format scan takes every ID in any text";

/// What a row holds. `None` is an empty cell.
pub type Row = Result<Option<AnyId>, Invalid>;
/// Takes each row with its line number. An error ends the reading.
pub type Visit<'a> = &'a mut dyn FnMut(u32, Row) -> Result<(), String>;
/// Takes each line of a table from its header on, as it was saved, once its row has been visited.
pub type Echo<'a> = &'a dyn Fn(&table::Columns, u32, &[u8]) -> Result<(), String>;
/// Notes on how a file was read, or why it was refused.
pub type Notes = Result<Vec<String>, String>;

/// What to look for in a file.
pub struct Search<'a> {
    pub parser: &'a Parser,
    /// `None` leaves it to be told from the file.
    pub format: Option<Format>,
    /// For a scan: what tells IDs from other numbers, and which are of a kind that is wanted.
    pub layout: &'a Layout,
    pub is_wanted: fn(id::Value) -> bool,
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

pub fn read(source: impl Read, search: &Search<'_>, visit: Visit<'_>) -> Notes {
    let mut may_be_a_list = search.look_ahead == LookAhead::UntilAnId;
    let (head, lines) = match (Lines::new(source)?, search.format) {
        (lines, None) if search.look_ahead == LookAhead::Nothing => (String::new(), lines),
        (lines, Some(Format::Lines | Format::Scan)) => {
            lines.peek(|_, line| line.contains(char::is_alphanumeric))?
        }
        (lines, format) => lines.peek(|number, line| {
            may_be_a_list &= format.is_none() && !line.contains(['[', '{']);
            let is_long_enough =
                line.len() >= id::LONG || number == 1 && line.parse::<u64>().is_ok_and(|id| id > 0);
            may_be_a_list && is_long_enough && search.parser.parse(line).is_ok()
        })?,
    };
    let has_brackets = head.contains(['[', '{']);
    match search.format {
        Some(Format::Scan) => scan::read(lines, search, visit),
        // Without brackets, JSON Lines is a list.
        Some(Format::Json) if has_brackets => json::start(&head, search).read(lines, search, visit),
        Some(_) => table::strict::read(lines, search, visit),
        None if dump::detect(&head) => dump::read(lines, search, visit),
        None => match json::detect(&head, search) {
            Some(start) => start.read(lines, search, visit),
            None => table::read(lines, &head, search, visit),
        },
    }
}
