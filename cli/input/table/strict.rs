//! `--format lines` and `--format csv`, in which every line that is not empty is a row.

use super::names::{is_a_name, locate};
use super::place::IdPosition;
use super::record::Splitter;
use crate::input::lines::{Lines, MAX_LINE};
use crate::input::search::{Columns, Format, Notes, Search, Visit};

/// The first record of CSV is its header, unless a column that is given by number has a value there.
pub fn read(mut lines: Lines<'_>, search: &Search<'_>, visit: Visit<'_>) -> Notes {
    let (is_csv, parser) = (search.format == Some(Format::Csv), search.parser);
    let delimiter = if is_csv { search.delimiter.unwrap_or(b',') } else { 0 };
    let mut columns = Columns { delimiter, width: 1, has_header: false, is_quoted: true };
    let (mut splitter, mut place) = (Splitter::new(delimiter, true), IdPosition::Line);
    while let Some((number, line)) = lines.next(MAX_LINE)? {
        let is_blank = splitter.is_whole() && line.trim().is_empty();
        if !is_blank && !is_csv {
            visit(number, parser.cell(line))?;
        } else if !is_blank && splitter.push_line(number, line)? {
            let (record, is_first) = (&splitter.record, place == IdPosition::Line);
            if is_first {
                let (index, width) = (locate(record, search.column)?, record.len());
                let has_header = is_a_name(record, index, parser) && !parser.has_id(line);
                columns = Columns { width, has_header, ..columns };
                place = IdPosition::Cell { delimiter, index, width };
            }
            if !(is_first && columns.has_header) {
                visit(splitter.started, record.row(place.text(line, record), parser))?;
            }
        }
        if !is_csv || place != IdPosition::Line || !is_blank {
            (search.echo)(&columns, number, &lines.saved)?;
        }
    }
    splitter.end().map(|()| Vec::new())
}
