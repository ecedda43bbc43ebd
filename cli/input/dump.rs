//! The IDs in a table of what `pg_dump` writes. Its `COPY` line is the header, and `\.` the end.

use super::lines::Lines;
use super::search::{Columns, Notes, Search, Visit};
use super::shape::TRY_SCAN;
use super::shown::{quote, sanitize};
use super::table::{Record, names::locate};

const MAX_ROW: usize = 64 << 20;

pub fn detect(head: &str) -> bool {
    let mut lines =
        head.lines().map(str::trim_end).take_while(|it| !it.starts_with(char::is_numeric));
    lines.any(|line| line == "-- PostgreSQL database dump" || copied(line).is_some())
}

/// The table and the names of the columns in `COPY public.orders (id, item) FROM stdin;`.
fn copied(line: &str) -> Option<(String, &str)> {
    let (table, names) =
        line.strip_prefix("COPY ")?.strip_suffix(") FROM stdin;")?.split_once(" (")?;
    Some((table.replace('"', ""), names))
}

pub fn read(mut lines: Lines<'_>, search: &Search<'_>, visit: Visit<'_>) -> Notes {
    let chosen = search.column.and_then(|column| column.rsplit_once('.'));
    let is_chosen = |table: &str| {
        let dotted = |name: &str| format!(".{name}").to_lowercase();
        chosen.is_none_or(|(name, _)| dotted(table).ends_with(&dotted(name)))
    };
    let column = chosen.map(|(_, name)| name).or(search.column);
    let (mut tables, mut outcome) = (Vec::new(), Ok(()));
    while let Some((number, line)) = lines.next(MAX_ROW)? {
        // A definition may have a bound, a default or a sequence's value.
        let definitions = ["CREATE ", "ALTER ", "SELECT pg_catalog.", "COMMENT ", "  ", "\\"];
        let Some((table, names)) = copied(line.trim_end()) else {
            if !definitions.iter().any(|it| line.starts_with(it)) && search.parser.has_id(line) {
                return Err(format!("line {number} has an ID outside a COPY; {TRY_SCAN}"));
            }
            continue;
        };
        let names = Record::of(&names.replace(", ", ","), b',');
        let (width, mut index) = (names.len(), None);
        let columns = Columns { delimiter: b'\t', width, has_header: true, is_quoted: false };
        if is_chosen(&table) && !tables.iter().any(|it: &String| is_chosen(it)) {
            outcome = locate(&names, column).map(|found| index = Some(found));
            (search.echo)(
                &columns,
                number,
                names.cells().collect::<Vec<_>>().join("\t").as_bytes(),
            )?;
        }
        tables.push(table);
        while let (number, row) = lines.next(MAX_ROW)?.ok_or("it is cut short within a COPY")?
            && row.trim_end() != "\\."
        {
            let Some(index) = index else { continue };
            let cell = row.split('\t').nth(index).filter(|_| row.split('\t').count() == width);
            let misfit = || Err(format!("this row does not have the table's {width} cells").into());
            visit(number, cell.map_or_else(misfit, |cell| search.parser.cell(cell)))?;
            (search.echo)(&columns, number, &lines.saved)?;
        }
    }
    let first = tables.first().ok_or(format!("this dump has no COPY; {TRY_SCAN}"))?;
    if tables.iter().filter(|table| is_chosen(table)).count() == 1 {
        return outcome.map(|()| Vec::new());
    }
    let (all, example) = (sanitize(&tables.join(", "), 900), quote(&format!("{first}.id")));
    Err(format!("it has the tables {all}; choose one as in --column {example}"))
}
