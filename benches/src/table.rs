//! Results, printed as Markdown.

use std::fmt;

use serde::Serialize;

use crate::fault::Harm;

#[derive(Clone, Serialize)]
#[serde(untagged)]
pub enum Cell {
    Number(f64),
    Text(String),
    Harm(Harm),
    /// A measurement that did not come about. The row's note says why.
    Missing,
}

#[derive(Clone)]
pub enum Plot {
    None,
    /// A bar for each row, of the first column.
    Bars,
    /// A line for each row, across the columns.
    Lines,
    /// Panels side by side, each with a line for each row, against calls a second.
    Rates(Vec<Panel>),
}

#[derive(Clone)]
pub struct Panel {
    pub title: String,
    /// Each point's calls a second, and the column that holds its value.
    pub points: Vec<(f64, usize)>,
}

#[derive(Clone, Serialize)]
pub struct Row {
    pub name: String,
    pub cells: Vec<Cell>,
    /// Why some or all of its figures are missing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    /// Whether plots make it stand out.
    #[serde(skip)]
    pub highlighted: bool,
}

impl Row {
    pub fn new(name: &str, cells: impl IntoIterator<Item = Cell>) -> Self {
        let cells = cells.into_iter().collect();
        Self { name: name.into(), cells, note: None, highlighted: false }
    }

    pub fn noting(self, note: Option<String>) -> Self {
        Self { note, ..self }
    }
}

#[derive(Clone, Serialize)]
pub struct Table {
    /// Names the plot's file.
    pub key: &'static str,
    pub title: &'static str,
    pub columns: Vec<String>,
    pub rows: Vec<Row>,
    /// Sentences that follow the table.
    pub remarks: Vec<String>,
    #[serde(skip)]
    pub plot: Plot,
}

impl Table {
    pub fn new(
        key: &'static str,
        title: &'static str,
        columns: impl IntoIterator<Item = impl ToString>,
        plot: Plot,
    ) -> Self {
        let columns = columns.into_iter().map(|column| column.to_string()).collect();
        Self { key, title, columns, rows: Vec::new(), remarks: Vec::new(), plot }
    }

    /// Adds `row`. Any cells that it lacks are missing.
    pub fn push(&mut self, mut row: Row) {
        row.cells.resize(self.columns.len(), Cell::Missing);
        self.rows.push(row);
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }
}

/// The cell of `row` and `column` in the table with this `key`.
pub fn find<'a>(tables: &'a [Table], key: &str, row: &str, column: &str) -> Option<&'a Cell> {
    let table = tables.iter().find(|table| table.key == key)?;
    let row = table.rows.iter().find(|other| other.name == row)?;
    row.cells.get(table.columns.iter().position(|name| name == column)?)
}

impl Cell {
    pub fn number(&self) -> Option<f64> {
        if let Self::Number(number) = self { Some(*number) } else { None }
    }
}

impl From<Option<f64>> for Cell {
    fn from(number: Option<f64>) -> Self {
        number.map_or(Self::Missing, Self::Number)
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&match self {
            Self::Text(text) => text.clone(),
            Self::Harm(harm) => harm.to_string(),
            Self::Missing => "–".into(),
            Self::Number(number) if *number >= 200.0 || number.fract() == 0.0 => {
                format!("{number:.0}")
            }
            Self::Number(number @ 10.0..) => format!("{number:.1}"),
            Self::Number(number) => format!("{number:.2}"),
        })
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut lines = vec![[&[String::new()], &self.columns[..]].concat()];
        for Row { name, cells, .. } in &self.rows {
            lines.push(
                [name.clone()].into_iter().chain(cells.iter().map(Cell::to_string)).collect(),
            );
        }
        let width =
            |at: usize| lines.iter().map(|line| line[at].chars().count()).fold(3, usize::max);
        let widths: Vec<usize> = (0..=self.columns.len()).map(width).collect();
        let mut rule: Vec<_> = widths.iter().map(|width| "-".repeat(width - 1) + ":").collect();
        rule[0] = "-".repeat(widths[0]);
        lines.insert(1, rule);

        writeln!(f, "{}\n", self.title)?;
        let has_notes = self.rows.iter().any(|row| row.note.is_some());
        let notes = self.rows.iter().map(|row| row.note.as_deref().unwrap_or_default());
        for (line, note) in lines.iter().zip(["why not", "---"].into_iter().chain(notes)) {
            write!(f, "| {:<1$} |", line[0], widths[0])?;
            for (text, width) in line.iter().zip(&widths).skip(1) {
                write!(f, " {text:>width$} |")?;
            }
            if has_notes {
                write!(f, " {note} |")?;
            }
            writeln!(f)?;
        }
        self.remarks.iter().try_for_each(|remark| writeln!(f, "\n{remark}"))
    }
}
