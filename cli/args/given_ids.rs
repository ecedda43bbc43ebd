//! The IDs that `decode` and `convert` are given: their arguments, files, or else standard input.

use std::cell::{Cell, RefCell};
use std::io::{self, Cursor, IsTerminal};
use std::path::Path;

use rimeid::Layout;

use crate::args::append::Appender;
use crate::args::files::{FileOptions, Source};
use crate::commands::rounded;
use crate::failure::{Failure, Outcome, verdict};
use crate::input::id::{AnyId, Parser, Row, Value};
use crate::input::rounding::Rounding;
use crate::input::{self, Columns, Echo, LookAhead, Search};
use crate::output;

/// Among so few IDs, one that looks rounded is worth a warning.
const FEW: usize = 10;

#[derive(clap::Args)]
pub struct GivenIds {
    /// IDs, links that hold them, or files of them [default: standard input]
    #[arg(value_name = "ID|FILE", allow_negative_numbers = true)]
    ids: Vec<String>,
    /// Write the table back as CSV, with every row and column kept and the results added
    #[arg(long)]
    append: bool,
    #[command(flatten)]
    file: FileOptions,
}

impl GivenIds {
    pub fn appends(&self) -> bool {
        self.append
    }

    pub fn scans(&self) -> bool {
        self.file.scans()
    }

    /// Passes each ID to `work`, and what comes of it to `print`. An ID that cannot be read, or that
    /// `work` refuses, is reported with its number, and the rest go on.
    pub fn for_each<T>(
        &self,
        layout: &Layout,
        work: impl Fn(AnyId) -> Result<T, String>,
        mut print: impl FnMut(T) -> Outcome,
    ) -> Outcome {
        self.work_through(layout, &|_, _, _| Ok(()), work, |_, result| print(result))
    }

    /// As [`for_each`](Self::for_each), but writes the table back, with `cells` in the columns `names`.
    pub fn append<T>(
        &self,
        layout: &Layout,
        names: &[&str],
        work: impl Fn(AnyId) -> Result<T, String>,
        mut cells: impl FnMut(T) -> Vec<String>,
    ) -> Outcome {
        if self.scans() {
            return Err(Failure::usage("--append needs a list or a table, and a scan has no rows"));
        }
        let (table, failure) = (RefCell::new(Appender::new(names)), Cell::new(None));
        let echo = |columns: &Columns, number, line: &[u8]| {
            table.borrow_mut().push(columns, number, line).map_err(|why| {
                failure.set(Some(why));
                String::new()
            })
        };
        let read = self.work_through(layout, &echo, work, |line, result| {
            table.borrow_mut().add(line, cells(result));
            Ok(())
        });
        failure.take().map_or(read, Err).and(table.into_inner().finish())
    }

    fn work_through<T>(
        &self,
        layout: &Layout,
        echo: Echo<'_>,
        work: impl Fn(AnyId) -> Result<T, String>,
        mut print: impl FnMut(u32, T) -> Outcome,
    ) -> Outcome {
        let (mut any_bad, mut empty, mut numbers, mut floats) = (false, 0, Vec::new(), None);
        let printed = self.for_each_row(layout, echo, |place, number, row| {
            let worked = match row {
                Ok(None) => {
                    empty += 1;
                    return Ok(());
                }
                Ok(Some(id)) => {
                    if let (Value::Number(raw, _), None, ..rounded::SAMPLE) =
                        (id.value, &id.form, numbers.len())
                    {
                        numbers.push(raw);
                    }
                    work(id)
                }
                Err(invalid) => {
                    floats = floats.or(invalid.rounded_by);
                    Err(invalid.why)
                }
            };
            match worked {
                Ok(result) => return print(number, result),
                Err(why) => output::error(format!("{place} {number}: {why}")),
            }
            any_bad = true;
            Ok(())
        });
        if empty > 0 && !self.append {
            output::note(format!("empty cells were left out: {empty}; --append keeps every row"));
        }
        floats
            .or_else(|| rounded_by(&numbers, layout))
            .map(Rounding::warning)
            .into_iter()
            .for_each(output::warn);
        verdict(any_bad, printed)
    }

    fn for_each_row(
        &self,
        layout: &Layout,
        echo: Echo<'_>,
        mut visit: impl FnMut(&str, u32, Row) -> Outcome,
    ) -> Outcome {
        let parser = self.file.parser();
        let is_typed = self.ids.iter().all(|id| id == "-") && io::stdin().is_terminal();
        let look_ahead = if is_typed { LookAhead::Nothing } else { LookAhead::UntilAnId };
        let search = Search { echo, ..self.file.search(&parser, layout, look_ahead)? };
        if self.ids.is_empty() {
            read(Source::open(Path::new("-"))?, "line", &search, &mut visit)
        } else if self.file.names_a_structure() || self.ids.iter().any(|id| is_a_file(id, &parser))
        {
            if self.append && self.ids.len() > 1 {
                return Err(Failure::usage("--append takes one file"));
            }
            for path in &self.ids {
                let source = Source::open(Path::new(path))?;
                let place =
                    if path == "-" { "line".into() } else { format!("{}, line", source.name) };
                read(source, &place, &search, &mut visit)?;
            }
            Ok(())
        } else if self.append || self.scans() {
            let bytes = Box::new(Cursor::new(self.ids.join("\n")));
            read(
                Source { name: "the arguments".into(), bytes, size: None },
                "argument",
                &search,
                &mut visit,
            )
        } else {
            (1..)
                .zip(&self.ids)
                .try_for_each(|(number, id)| visit("argument", number, parser.parse(id).map(Some)))
        }
    }
}

/// An ID stays an ID, though a file has it for a name. A file that is missing is told by its ending.
fn is_a_file(argument: &str, parser: &Parser) -> bool {
    const ENDINGS: [&str; 8] = ["txt", "csv", "tsv", "json", "jsonl", "sql", "log", "gz"];
    let (path, is_id) = (Path::new(argument), parser.parse(argument).is_ok());
    let has_an_ending =
        path.extension().is_some_and(|it| ENDINGS.iter().any(|ending| it == *ending));
    if path.exists() {
        !is_id || argument.contains(['.', '/'])
    } else {
        argument == "-" || !is_id && has_an_ending && !argument.contains("://")
    }
}

fn read(
    source: Source,
    place: &str,
    search: &Search<'_>,
    visit: &mut impl FnMut(&str, u32, Row) -> Outcome,
) -> Outcome {
    let mut outcome = Ok(());
    let notes = input::read(source.bytes, search, &mut |line, row| {
        outcome = visit(place, line, row);
        outcome.as_ref().copied().map_err(|_| "the output failed".into())
    });
    outcome?;
    for note in notes.map_err(|why| Failure::runtime(format!("{}: {why}", source.name)))? {
        output::note(note);
    }
    Ok(())
}

fn rounded_by(ids: &[u64], layout: &Layout) -> Option<Rounding> {
    let signs = |ids: &[u64]| rounded::signs(ids.iter().copied(), layout);
    let alone = || ids.chunks(1).filter_map(signs).find(|by| *by == Rounding::Spreadsheet);
    signs(ids).or_else(|| (ids.len() <= FEW).then(alone)?)
}
