//! Finding a column among a header's names.

use super::record::{Record, USUAL};
use crate::input::id::{Parser, bare, is_missing};
use crate::input::shape::TRY_SCAN;
use crate::input::shown::quote;

/// The index of `column` among these names. Without one it is `id`, or the only column.
pub fn locate(names: &Record, column: Option<&str>) -> Result<usize, String> {
    let is_alone = names.len() == 1 && Record::widest(names.cell(0)).len() <= 1;
    let named = column.or((names.len() == 1).then_some("id"));
    match column.map_or(is_alone.then_some(0), index) {
        Some(index) if index < names.len() => Ok(index),
        _ => find(names, named.unwrap_or("id"), b',')?.ok_or_else(|| not_found(names, named)),
    }
}

/// The index that a column's number stands for.
pub fn index(column: &str) -> Option<usize> {
    column.trim().parse::<usize>().ok()?.checked_sub(1)
}

pub fn find(row: &Record, name: &str, delimiter: u8) -> Result<Option<usize>, String> {
    let plain = |cell| bare(cell).trim_start_matches(['#', ' ']).trim_matches('*').to_lowercase();
    let mut found: Vec<_> = (0..row.len()).filter(|at| row.cell(*at) == name).collect();
    if found.is_empty() {
        found.extend((0..row.len()).filter(|at| plain(row.cell(*at)) == plain(name)));
    }
    // A sentence or a row of numbers may well repeat itself.
    if found.len() > 1 && USUAL.contains(&delimiter) && index(name).is_none() {
        let (count, name) = (found.len(), quote(name));
        return Err(format!(
            "it has {count} columns named {name}; give --column the number of one"
        ));
    }
    Ok(found.pop().filter(|_| found.is_empty()))
}

pub fn not_found(row: &Record, column: Option<&str>) -> String {
    let cells = row.cells().take(12).map(quote).collect::<Vec<_>>().join(", ");
    let start = match column.map(quote) {
        Some(name) => format!(
            "no column {name} with IDs; it starts with {cells}. If those are not its cells, give --delimiter"
        ),
        None => format!("several columns ({cells}); name one with --column, or give its number"),
    };
    format!("it has {start}. If it is no table, {TRY_SCAN}")
}

/// Whether cell `index` can be a column's name. pandas numbers those that have none.
pub fn is_a_name(row: &Record, index: usize, parser: &Parser) -> bool {
    let (cell, named) = (row.cell(index), row.cells().skip_while(|cell| cell.is_empty()));
    let is_numbered = named.enumerate().all(|(number, cell)| cell.parse() == Ok(number));
    let is_word = !cell.starts_with(|c: char| c.is_ascii_digit()) && parser.weight(cell) == 0;
    !is_missing(cell) && (is_word || is_numbered)
}

/// Whether a line reads like `order_id` or `userId`. Any other counts as a bad ID.
pub fn names_ids(line: &str) -> bool {
    let is_name = |word: &str| {
        word.ends_with("Id")
            || word.ends_with("ID")
            || ["id", "ids", "uuid", "ulid", "snowflake"].contains(&&*word.to_lowercase())
    };
    line.split_whitespace().count() <= 2 && line.split(|c: char| !c.is_alphanumeric()).any(is_name)
}
