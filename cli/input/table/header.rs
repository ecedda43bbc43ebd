//! Telling from a table's first lines which is its header, and where its IDs stand.
//!
//! Each line that has the column's name, with each delimiter, is a possible [`Plan`]. The one that has
//! IDs beneath it wins.

use std::ops::Range;

use super::decoration::is_footer;
use super::headings::{self, Heading};
use super::names::{self, is_a_name, names_ids};
use super::place::IdPosition;
use super::record::{Record, words};
use crate::input::id::is_missing;
use crate::input::search::Search;
use crate::input::shape::{LONG, TRY_SCAN};

/// Spaces are tried only if none of the others finds an ID, since any text has some.
const DELIMITERS: &[u8] = b"\t,;|\x01\x1f^~: ";

pub struct Plan {
    pub place: IdPosition,
    /// The index of the header among the lines.
    pub header: Option<usize>,
}

pub struct Head<'a> {
    pub lines: Vec<&'a str>,
    /// Each line's number, and how many long IDs it has.
    pub numbers: Vec<u32>,
    pub counts: Vec<usize>,
    pub search: &'a Search<'a>,
}

#[derive(Clone, Copy)]
enum Column<'a> {
    Named(&'a str),
    /// Counted from 0.
    At(usize),
}

/// Of two plans the greater is the better, by these fields in turn.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Score {
    /// Whether any cell is an ID, or else most are empty.
    has_rows: bool,
    has_none_above: bool,
    /// Whether the delimiter sets a long ID apart, in any column.
    splits_well: bool,
    has_long_ids: bool,
    /// Counted only if there are no long ones, which say more than any number of these.
    short_ids: usize,
    header: Option<usize>,
    characters: usize,
}

impl Head<'_> {
    /// The likeliest plan, unless it would pass over IDs.
    pub fn plan(&self) -> Result<Plan, String> {
        let (plan, parser) = (self.likeliest(), self.search.parser);
        let has_names = match &plan {
            Ok(plan) => plan.header.is_some() || !matches!(plan.place, IdPosition::Cell { .. }),
            Err(_) => self.counts[0] == 0 && Record::widest(self.lines[0]).len() > 1,
        };
        if let Some(line) = self.side_by_side(has_names).map(|at| self.numbers[at]) {
            return Err(format!("line {line} is a list or several rows, not columns; {TRY_SCAN}"));
        }
        let Plan { place, header } = plan?;
        let least = if self.has_long_ids() { LONG } else { 1 };
        for (at, line) in self.lines[..header.unwrap_or(0)].iter().enumerate() {
            let row = Record::of(line, place.delimiter());
            if self.counts[at] > 0 || parser.weight(place.text(line, &row).unwrap_or("")) >= least {
                let [line, header] = [at, header.unwrap_or(0)].map(|at| self.numbers[at]);
                let why = format!("line {line} has an ID, but the header is below it");
                return Err(format!("{why}, on line {header}; {TRY_SCAN}"));
            }
        }
        Ok(Plan { place, header })
    }

    fn has_long_ids(&self) -> bool {
        self.counts.iter().any(|count| *count > 0)
    }

    /// A line whose cells are no columns: it has tuples, as in SQL, or is a list.
    fn side_by_side(&self, has_names: bool) -> Option<usize> {
        let is_alone = |least| self.counts.iter().filter(|count| **count >= least).count() == 1;
        self.lines.iter().zip(&self.counts).position(|(line, &count)| {
            let row = Record::widest(line);
            let closes = |at: &usize| row.cell(*at).ends_with([')', '}', ']']);
            let opens = |at| row.cell(at + 1).starts_with(['(', '{', '[']);
            let has_tuples =
                !line.contains(['\t', '|']) && (0..row.len()).filter(closes).any(opens);
            let is_a_list = count >= row.len() && (count > 5 || count > 2 && is_alone(2));
            count > 1 && (has_tuples || !has_names && (is_a_list || is_alone(1)))
        })
    }

    fn likeliest(&self) -> Result<Plan, String> {
        let Search { column, parser, .. } = *self.search;
        let any = |test: fn(&str) -> bool| self.lines.iter().copied().any(test);
        if any(|line| line.starts_with("-[ RECORD") || line.contains(". row ****")) {
            let advice = "print a table, without psql's \\x or mysql's \\G";
            return Err(format!("it has a line for each field; {advice}. Or {TRY_SCAN}"));
        } else if any(|line| line.trim_start().starts_with("[1] ")) && column.is_none() {
            return Ok(Plan { place: IdPosition::Vector, header: None });
        }
        let named = self.best(Column::Named(column.unwrap_or("id")))?;
        let is_sure = named.as_ref().is_some_and(|(it, _)| it.has_long_ids && it.has_none_above);
        let found = match column.and_then(names::index) {
            Some(at) if !is_sure => self.best(Column::At(at))?.filter(|(score, _)| score.has_rows),
            None if named.is_none() && column.is_none() => self.after_row_numbers()?,
            _ => named,
        };
        if let Some((_, plan)) = found {
            return Ok(plan);
        }

        // `1,100` may be two cells, and `1,000,000,000` hardly is.
        let filled =
            |line: &str| Record::widest(line).cells().filter(|cell| !cell.is_empty()).count();
        let is_id = |line: &&str| parser.weight(line) >= if filled(line) == 1 { 1 } else { LONG };
        let ids = self.lines.iter().filter(|line| is_id(line)).count();
        let is_row = |line: &&str| line.contains([' ', '\t', ',', ';', '|']) && !is_id(line);
        let rows = self.lines.iter().zip(&self.counts).filter(|(line, n)| **n > 0 && is_row(line));
        let records = self.lines.iter().rev().map(|line| Record::widest(line));
        if let Some(row) = records.max_by_key(Record::len)
            && (column.is_some() || rows.count() >= ids.max(1) || ids == 0 && row.len() > 1)
        {
            let is_sql = any(|line| line.to_lowercase().starts_with("insert into "));
            let sql = is_sql.then(|| format!("it is SQL; {TRY_SCAN}"));
            return Err(sql.unwrap_or_else(|| names::not_found(&row, column)));
        }
        let header = match self.lines.iter().position(is_id).map(|at| (at, &self.lines[at..])) {
            // pandas calls a column that has no name `0`.
            Some((at, ["0", id, ..])) if id.len() >= LONG => Some(at),
            Some((at @ 1.., _)) if names_ids(self.lines[at - 1]) => Some(at - 1),
            _ => None,
        };
        Ok(Plan { place: IdPosition::Line, header })
    }

    /// The plan for one column of long IDs after a column of row numbers.
    fn after_row_numbers(&self) -> Result<Option<(Score, Plan)>, String> {
        let fits = |(score, Plan { place, header }): &(Score, Plan)| {
            let rows = self.lines.iter().skip(header.map_or(0, |at| at + 1));
            let rows = rows.filter(|it| !is_footer(it)).map(|it| Record::of(it, place.delimiter()));
            let number = |row: Record| row.cell(0).parse::<u32>().ok().filter(|_| row.len() == 2);
            let numbers: Vec<_> = rows.map(number).collect();
            let rise = numbers.is_sorted_by(|a, b| a.is_some() && a < b || b.is_none());
            let has_ids = score.has_long_ids && *place != IdPosition::Line;
            has_ids && rise && matches!(numbers[..], [Some(0 | 1), ..])
        };
        let plans = [self.best(Column::At(1))?, self.best(Column::At(0))?].into_iter().flatten();
        Ok(plans.filter(fits).max_by_key(|(_, plan)| plan.header))
    }

    fn best(&self, column: Column<'_>) -> Result<Option<(Score, Plan)>, String> {
        let mut best: Option<(Score, Plan)> = None;
        for &delimiter in self.search.delimiter.as_ref().map_or(DELIMITERS, std::slice::from_ref) {
            if delimiter == b' ' && best.as_ref().is_some_and(|(score, _)| score.has_rows) {
                break;
            }
            let rows: Vec<_> = self.lines.iter().map(|line| Record::of(line, delimiter)).collect();
            for plan in self.plans(column, delimiter, &rows)? {
                let score = self.score(&plan, &rows);
                let is_better = best.as_ref().is_none_or(|(best, _)| score > *best);
                if is_better && (score.has_rows || delimiter != b' ') {
                    best = Some((score, plan));
                }
            }
        }
        Ok(best)
    }

    fn plans(&self, column: Column, delimiter: u8, rows: &[Record]) -> Result<Vec<Plan>, String> {
        let (parser, mut plans) = (self.search.parser, Vec::new());
        let cell = |index, width| match width {
            1 => IdPosition::Line,
            _ => IdPosition::Cell { delimiter, index, width },
        };
        let is_aligned =
            delimiter == b' ' && self.lines.iter().any(|it| it.trim_end().contains("  "));
        // A box's left edge makes an empty first cell.
        let is_boxed = |line: &str| line.starts_with('|') && line.ends_with('|');
        let edge = |line: &str| usize::from(delimiter == b'|' && is_boxed(line.trim()));
        let mut headless: Option<(usize, IdPosition)> = None;
        let mut has_headings = false;
        for (at, (line, row)) in self.lines.iter().zip(rows).enumerate() {
            // A header comes again where files were joined.
            let is_new = !self.lines[..at].contains(line) && self.counts[at] == 0;
            if is_aligned && is_new && line.trim().contains("  ") && self.lines_up(at) {
                let span = self.heading(at, column, row)?;
                let is_found = span.is_some();
                plans.extend(span.map(|it| Plan { place: below(line, it), header: Some(at) }));
                // A count of words would be another column's number.
                has_headings = true;
                if is_found || matches!(column, Column::At(_)) {
                    continue;
                }
            }
            let index = match column {
                Column::Named(name) => names::find(row, name, delimiter)?,
                Column::At(index) => {
                    let index = index.saturating_add(edge(line));
                    let weight = parser.weight(row.cell(index)).min(LONG);
                    if index < row.len() && headless.as_ref().is_none_or(|it| weight > it.0) {
                        headless = Some((weight, cell(index, row.len())));
                    }
                    is_a_name(row, index, parser).then_some(index)
                }
            };
            let Some(index) = index.filter(|_| is_new) else { continue };
            let mut add = |place| plans.push(Plan { place, header: Some(at) });
            let is_a_heading = || match column {
                Column::Named(_) => true,
                Column::At(_) => headings::is_word_for_word(&self.headings(at), index),
            };
            if let Some((start, name)) =
                words(line).nth(index).filter(|_| is_aligned && is_a_heading())
            {
                add(below(line, start..start + name.chars().count()));
                // A count of words would slip past a blank cell.
                if self.lines_up(at) {
                    continue;
                }
            }
            add(cell(index, row.len()));
            // R gives the column of row labels no name at all.
            let is_wider =
                |it: &&Record| it.len() == row.len() + 1 && !it.cell(row.len()).is_empty();
            let is_long = |it: &Record, index| parser.weight(it.cell(index)) >= LONG;
            let mut wider = rows[at + 1..].iter().filter(is_wider);
            if wider.any(|next| !is_long(next, 0) && is_long(next, index + 1)) {
                add(cell(index + 1, row.len() + 1));
            }
        }
        plans.extend(
            headless.filter(|_| !has_headings).map(|(_, place)| Plan { place, header: None }),
        );
        Ok(plans)
    }

    fn headings(&self, header: usize) -> Vec<Heading> {
        let below = self.lines.iter().zip(&self.counts).skip(header + 1);
        let is_a_row = |line, ids| if self.has_long_ids() { ids > 0 } else { !is_footer(line) };
        let rows = below.filter(|(line, ids)| is_a_row(line, **ids)).map(|(line, _)| *line);
        headings::split(self.lines[header], &rows.collect::<Vec<_>>())
    }

    /// Which characters of line `header`, whose words are `row`, are the heading of `column`.
    fn heading(
        &self,
        header: usize,
        column: Column,
        row: &Record,
    ) -> Result<Option<Range<usize>>, String> {
        let all = self.headings(header);
        Ok(match column {
            Column::Named(name) => headings::named(self.lines[header], &all, name),
            Column::At(index) => headings::numbered(&all, index)?
                .filter(|heading| is_a_name(row, heading.first_word, self.search.parser))
                .map(|heading| heading.span.clone()),
        })
    }

    /// Whether there are long IDs below line `header`, and each starts or ends where a name does.
    fn lines_up(&self, header: usize) -> bool {
        let names = || words(self.lines[header]).map(|(at, name)| (at, at + name.len()));
        let is_below = |(at, id): (_, &str)| names().any(|it| it.0 == at || it.1 == at + id.len());
        let cells = self.lines[header + 1..].iter().flat_map(|line| words(line));
        let mut ids = cells.filter(|(_, word)| self.search.parser.weight(word) >= LONG).peekable();
        ids.peek().is_some() && ids.all(is_below)
    }

    fn score(&self, plan: &Plan, rows: &[Record]) -> Score {
        let (parser, start) = (self.search.parser, plan.header.map_or(0, |at| at + 1));
        let (mut weights, mut empty) = (Vec::new(), 0);
        for (line, row) in self.lines.iter().zip(rows) {
            let text = plan.place.text(line, row);
            empty += usize::from(weights.len() >= start && text.is_ok_and(is_missing));
            let weight = parser.weight(text.unwrap_or(""));
            // A whole row can pass for a short number with a comma, or for a link.
            let may_be_a_row =
                plan.place == IdPosition::Line && (weight < LONG || line.contains('/'));
            weights.push(if may_be_a_row && Record::widest(line).len() > 1 { 0 } else { weight });
        }
        let (above, below) = weights.split_at(start);
        let has_long_ids = below.iter().any(|weight| *weight >= LONG);
        let ids = below.iter().filter(|weight| **weight > 0).count();
        let is_an_id = |cell: &str| cell.len() >= LONG && parser.weight(cell) >= LONG;
        let splits_well = has_long_ids || rows[start..].iter().any(|it| it.cells().any(is_an_id));
        Score {
            has_rows: ids > 0 || 2 * empty > below.len() && (splits_well || !self.has_long_ids()),
            has_none_above: above.iter().all(|weight| *weight < LONG),
            splits_well,
            has_long_ids,
            short_ids: if has_long_ids { 0 } else { ids },
            header: plan.header,
            characters: below.iter().sum(),
        }
    }
}

/// What stands below these characters of `header`.
fn below(header: &str, span: Range<usize>) -> IdPosition {
    let is_last = words(header).all(|(at, _)| at < span.end);
    IdPosition::Below(span.start..if is_last { usize::MAX } else { span.end })
}
