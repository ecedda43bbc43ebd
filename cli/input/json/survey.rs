//! The paths in the first part of some JSON, and which of them can be meant.

use std::collections::BTreeMap;

use super::walk::{Event, Walker};
use crate::input::id::Parser;
use crate::input::lines::MAX_LINE;
use crate::input::shape::{LONG, TRY_SCAN, is_a_time};
use crate::input::shown::quote;
use crate::input::table::names::names_ids;

const MAX_PATHS: usize = 1000;

#[derive(Default)]
pub struct Survey {
    paths: BTreeMap<String, Tally>,
    /// Whether the first part ended within a value.
    pub is_partial: bool,
    pub is_malformed: bool,
}

/// How many of a path's values are IDs, and how many of those are long ones. `mistakable` counts the
/// long ones that could as well be times.
#[derive(Clone, Copy, Default)]
struct Tally {
    ids: usize,
    long: usize,
    mistakable: usize,
}

impl Survey {
    pub fn of(head: &str, is_lines: bool, parser: &Parser) -> Self {
        let mut survey = Self::default();
        for text in if is_lines { head.lines().collect() } else { vec![head] } {
            let mut walker = Walker::new("", is_lines);
            let walked = walker.push(text.as_bytes(), &mut |path, event| {
                let Event::Value(text, cell) = event else { return };
                let path = cell.map_or(path.into(), |number| format!("{path}.{number}"));
                survey.count(path.trim_start_matches('.'), parser.weight(text), text);
            });
            survey.is_malformed |= walked.is_err();
            survey.is_partial = !is_lines && !walker.is_outside() && head.len() >= MAX_LINE / 2;
        }
        survey
    }

    fn count(&mut self, path: &str, weight: usize, text: &str) {
        let has_room = self.paths.len() < MAX_PATHS && path.len() < 1000;
        if has_room || self.has(path) || path.eq_ignore_ascii_case("id") {
            let tally = self.paths.entry(path.into()).or_default();
            tally.ids += usize::from(weight > 0);
            tally.long += usize::from(weight >= LONG);
            tally.mistakable += usize::from(weight >= LONG && is_a_time(text));
        }
    }

    pub fn has(&self, path: &str) -> bool {
        self.paths.contains_key(path)
    }

    /// Whether there was no value at all, as in `[]`.
    pub fn is_blank(&self) -> bool {
        self.paths.is_empty() && !self.is_partial
    }

    /// The path that must be meant, with a note if that is not plain.
    pub fn only_path(&self) -> Result<(String, Option<String>), String> {
        let at_id = self.paths.iter().filter(|(path, _)| path.eq_ignore_ascii_case("id"));
        let at_id = at_id.map(|(_, tally)| tally.ids).reduce(|a, b| a + b);
        let long: Vec<_> = self.paths.iter().filter(|(_, tally)| tally.long > 0).collect();
        // One `id` may be that of a whole export, whose records lie further in.
        let is_outnumbered = long.iter().any(|(_, tally)| tally.long > 1);
        match (at_id, &long[..]) {
            (Some(2..), _) | (Some(_), []) => Ok(("id".into(), None)),
            (Some(1), _) if !is_outnumbered => Ok(("id".into(), None)),
            // One long value fills the first part.
            _ if self.paths.is_empty() && self.is_partial => Ok(("id".into(), None)),
            (None, _) if self.paths.keys().all(String::is_empty) => Ok((String::new(), None)),
            (None | Some(0), [(path, tally)])
                if self.paths.len() == 1 || names_ids(path) || tally.mistakable == 0 =>
            {
                Ok((
                    (*path).clone(),
                    Some(format!("the IDs are those at the path {}", quote(path))),
                ))
            }
            // The reading will tell what is wrong.
            (_, []) if self.is_malformed => Ok(("id".into(), None)),
            (Some(1), [(path, _)]) => Err(format!(
                "it is not clear which path holds the IDs; give --column \"id\" or {}",
                quote(path)
            )),
            (_, [(path, _)]) => Err(format!(
                "the only long numbers are at {}, and read as times; if they are IDs, give that to --column",
                quote(path)
            )),
            (_, []) => Err(format!("no path is named id or has long IDs; {}", self.advice())),
            _ => Err(format!("it is not clear which path holds the IDs; {}", self.advice())),
        }
    }

    pub fn advice(&self) -> String {
        if self.paths.is_empty() {
            return "give --column the path of the IDs".into();
        }
        let mut paths: Vec<_> = self.paths.iter().collect();
        if paths.iter().any(|(_, tally)| tally.long > 0) {
            paths.retain(|(_, tally)| tally.long > 0);
        }
        paths.sort_by_key(|(path, tally)| std::cmp::Reverse((tally.long, names_ids(path))));
        let name = |(path, _): &(&String, _)| quote(if path.is_empty() { "." } else { path });
        let names = paths.iter().take(12).map(name).collect::<Vec<_>>().join(", ");
        // The cells of arrays may as well be one list, in pages.
        let are_cells = paths.iter().all(|it| it.1.long > 0 && it.0.ends_with(char::is_numeric));
        if are_cells && paths.len() > 1 {
            return format!("{TRY_SCAN}, and --column takes only one of {names}");
        }
        format!("give --column one of these: {names}")
    }
}
