//! The headings of a table that is aligned with spaces, where one may have several words.

use std::ops::Range;

use super::record::words;
use crate::input::shown::quote;

pub struct Heading {
    pub name: String,
    /// Which characters of the header it has.
    pub span: Range<usize>,
    /// The index of its first word among the header's.
    pub first_word: usize,
    /// Whether it may as well be the end of the heading before it.
    is_in_doubt: bool,
}

/// Words with one space between them are one heading if a cell of `rows` stands below that space.
/// If either has nothing below it, that cannot be told.
pub fn split(header: &str, rows: &[&str]) -> Vec<Heading> {
    let cells = rows.iter().flat_map(|row| words(row));
    let cells: Vec<_> = cells.map(|(at, word)| at..at + word.chars().count()).collect();
    let has_a_cell =
        |span: &Range<usize>| cells.iter().any(|it| it.start < span.end && span.start < it.end);
    let mut headings: Vec<Heading> = Vec::new();
    for (first_word, (start, word)) in words(header).enumerate() {
        let span = start..start + word.chars().count();
        match headings.last_mut().filter(|last| last.span.end + 1 == start) {
            Some(last) if has_a_cell(&(last.span.end..start)) => {
                (last.name, last.span.end) = (format!("{} {word}", last.name), span.end);
            }
            last => {
                let is_in_doubt =
                    last.is_some_and(|last| !(has_a_cell(&last.span) && has_a_cell(&span)));
                headings.push(Heading { name: word.into(), span, first_word, is_in_doubt });
            }
        }
    }
    headings
}

/// The heading of column `index`, unless the columns up to it cannot be counted.
pub fn numbered(headings: &[Heading], index: usize) -> Result<Option<&Heading>, String> {
    match headings.windows(2).take(index).find(|pair| pair[1].is_in_doubt) {
        Some(pair) => Err(format!(
            "{} and {} may be one heading or two; give --column a name, not a number",
            quote(&pair[0].name),
            quote(&pair[1].name)
        )),
        None => Ok(headings.get(index)),
    }
}

/// Whether the header's word `index` is sure to be in its heading `index`.
pub fn is_word_for_word(headings: &[Heading], index: usize) -> bool {
    matches!(numbered(headings, index), Ok(Some(heading)) if heading.first_word == index)
}

/// Which characters of `header` have the only heading `name` that wider gaps set apart, or else
/// the only one among `headings`.
pub fn named(header: &str, headings: &[Heading], name: &str) -> Option<Range<usize>> {
    let only = |headings: &[Heading]| {
        let mut found = headings.iter().filter(|it| it.name.to_lowercase() == name.to_lowercase());
        found.next().filter(|_| found.next().is_none()).map(|heading| heading.span.clone())
    };
    only(&split(header, &[&"-".repeat(header.len())])).or_else(|| only(headings))
}
