//! Results, printed as Markdown.

use std::fmt;

use serde::Serialize;

#[derive(Clone, Serialize)]
#[serde(untagged)]
pub enum Cell {
    Number(f64),
    Text(String),
}

#[derive(Clone, Copy)]
pub enum Plot {
    None,
    /// A bar for each row, of the first column.
    Bars,
    /// A line for each row, across the columns.
    Lines,
}

#[derive(Serialize)]
pub struct Table {
    /// Names the plot's file.
    pub key: &'static str,
    pub title: &'static str,
    pub columns: Vec<String>,
    pub rows: Vec<(String, Vec<Cell>)>,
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
        Self { key, title, columns, rows: Vec::new(), plot }
    }

    pub fn push(&mut self, name: &str, cells: impl IntoIterator<Item = Cell>) {
        self.rows.push((name.into(), cells.into_iter().collect()));
    }

    pub fn get(&self, row: &str, column: &str) -> Option<f64> {
        let (_, cells) = self.rows.iter().find(|(name, _)| name == row)?;
        cells.get(self.columns.iter().position(|name| name == column)?)?.number()
    }
}

impl Cell {
    pub fn number(&self) -> Option<f64> {
        if let Self::Number(number) = self { Some(*number) } else { None }
    }
}

/// A measurement that did not come about shows as "failed".
impl From<Option<f64>> for Cell {
    fn from(number: Option<f64>) -> Self {
        number.map_or(Self::Text("failed".into()), Self::Number)
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&match self {
            Self::Text(text) => text.clone(),
            Self::Number(number @ (0.0 | 200.0..)) => format!("{number:.0}"),
            Self::Number(number @ 10.0..) => format!("{number:.1}"),
            Self::Number(number) => format!("{number:.2}"),
        })
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut lines = vec![[&[String::new()], &self.columns[..]].concat()];
        for (name, cells) in &self.rows {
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
        for line in &lines {
            write!(f, "| {:<1$} |", line[0], widths[0])?;
            for (text, width) in line.iter().zip(&widths).skip(1) {
                write!(f, " {text:>width$} |")?;
            }
            writeln!(f)?;
        }
        Ok(())
    }
}
