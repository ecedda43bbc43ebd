//! The IDs in a list or a table, as databases, spreadsheets and data frames export or print it.

pub mod decoration;
mod header;
mod headings;
pub mod names;
mod place;
mod record;
mod rows;
pub mod strict;

use self::decoration::{is_decoration, unboxed};
use self::header::Head;
use self::place::IdPosition;
pub use self::record::{Record, Splitter};
use self::rows::Rows;
use super::lines::{Lines, MAX_LINE};
use super::search::{Columns, Notes, Search, Visit};

/// The header is looked for in this many lines.
const HEAD: usize = 50;

pub fn read(mut lines: Lines<'_>, head: &str, search: &Search<'_>, visit: Visit<'_>) -> Notes {
    let is_text = |line: &str| !is_decoration(line) && line.len() <= MAX_LINE;
    let first = (1..).zip(head.lines().map(unboxed)).filter(|(_, line)| is_text(line));
    let (numbers, texts): (Vec<u32>, Vec<_>) = first.take(HEAD).unzip();
    let counts = texts.iter().map(|line| search.parser.ids(line).count()).collect();
    let head = Head { lines: texts.iter().map(|line| &**line).collect(), numbers, counts, search };
    let plan = head.plan()?;
    let (delimiter, width) = match plan.place {
        IdPosition::Line => (0, 1),
        IdPosition::Cell { delimiter, width, .. } if delimiter != b' ' => (delimiter, width),
        _ => (0, 0),
    };
    let (has_header, is_quoted) = (plan.header.is_some(), delimiter != b'|');
    let columns = Columns { delimiter, width, has_header, is_quoted };
    let header = plan.header.map_or(0, |at| head.numbers[at]);
    let mut rows = Rows::new(plan, &head, visit);
    while let Some((number, line)) = lines.next(MAX_LINE)? {
        if number > header {
            rows.push(number, line)?;
        }
        if number >= header {
            (search.echo)(&columns, number, &lines.saved)?;
        }
    }
    rows.finish()
}
