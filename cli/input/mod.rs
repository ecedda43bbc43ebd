//! Reading what people type, paste and save. Nothing here prints, so the fuzzer can drive it all.
//!
//! [`read`] hands a file to the reader of its format. That finds the text of each ID, and [`id::Parser`]
//! takes the ID out of it. All keep one rule: what has the [`shape`] of an ID is read, or stands in a
//! column or at a path that was not asked for, or is an error.

mod dump;
pub mod id;
mod json;
mod lines;
pub mod rounding;
mod scan;
mod search;
pub mod shape;
mod shown;
pub mod table;

use std::io::Read;

use self::lines::Lines;
pub use self::search::{Columns, Echo, Format, LookAhead, Search};
use self::search::{Notes, Visit};
#[allow(unused_imports, reason = "outside this module, only `serve` quotes")]
pub use self::shown::quote;
pub use self::shown::{escape, sanitize};

pub fn read(source: impl Read, search: &Search<'_>, visit: Visit<'_>) -> Notes {
    let mut may_be_a_list = search.look_ahead == LookAhead::UntilAnId;
    let (head, lines) = match (Lines::new(source)?, search.format) {
        (lines, None) if search.look_ahead == LookAhead::Nothing => (String::new(), lines),
        (lines, Some(Format::Lines | Format::Scan)) => {
            lines.peek(|_, line| line.contains(char::is_alphanumeric))?
        }
        (lines, format) => lines.peek(|number, line| {
            may_be_a_list &= format.is_none() && !line.contains(['[', '{']);
            let is_long_enough = line.len() >= shape::LONG
                || number == 1 && line.parse::<u64>().is_ok_and(|id| id > 0);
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
