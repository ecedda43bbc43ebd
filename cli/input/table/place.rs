//! Where in a row the ID stands.

use std::ops::Range;

use super::record::{Record, words};
use crate::input::shape::LONG;

#[derive(Clone, PartialEq, Eq)]
pub enum IdPosition {
    /// It is the whole line.
    Line,
    /// It is every word after `[1]`, as R prints a vector.
    Vector,
    /// It is cell `index` of `width`.
    Cell { delimiter: u8, index: usize, width: usize },
    /// It is the word that stands below these characters of the header. The last column has no end.
    Below(Range<usize>),
}

impl IdPosition {
    pub fn delimiter(&self) -> u8 {
        if let Self::Cell { delimiter, .. } = self { *delimiter } else { b' ' }
    }

    /// Whether any words at all would pass for cells.
    pub fn is_spaced(&self) -> bool {
        *self != Self::Line && self.delimiter() == b' '
    }

    /// The ID's text in `line`, which `record` holds. Without it, `Err` has the width that is wanted.
    pub fn text<'a>(&self, line: &'a str, record: &'a Record) -> Result<&'a str, usize> {
        match *self {
            Self::Line | Self::Vector => Ok(line),
            // With a delimiter too many or too few, the cell in the IDs' place may be another column's.
            // In a row that ends with it too early, it may be cut short.
            Self::Cell { index, width, .. } => {
                let is_short = record.len() < width && (index > 0 || record.len() == 1);
                let is_long = record.cells().skip(width).any(|cell| !cell.is_empty());
                if is_short || is_long { Err(width) } else { Ok(record.cell(index)) }
            }
            Self::Below(ref name) => {
                // Programs disagree on how wide other characters than ASCII are.
                let slack = line.chars().filter(|c| !c.is_ascii()).count();
                let range = name.start.saturating_sub(slack)..name.end.saturating_add(slack);
                let below = words(line).filter(|(at, _)| *at < range.end);
                let below = below.filter(|(at, word)| at + word.chars().count() > range.start);
                let below: Vec<_> = below.map(|(_, word)| word).collect();
                let are_two = slack == 0 && below.iter().filter(|it| it.len() >= LONG).count() > 1;
                let longest = below.into_iter().max_by_key(|word| word.len());
                Ok(if are_two { line } else { longest.unwrap_or_default() })
            }
        }
    }
}
