//! The IDs in JSON documents and in JSON Lines.

mod select;
mod survey;
mod walk;

use self::select::Selection;
use self::survey::Survey;
use self::walk::Walker;
use super::lines::Lines;
use super::search::{Columns, Notes, Search, Visit};
use super::shape::TRY_SCAN;
use super::shown::quote;
use super::table::decoration::{is_decoration, is_footer};

/// The longest line of JSON Lines. A document has no such limit.
const MAX_LINE: usize = 64 << 20;

/// Where the JSON starts, and what its first part holds.
pub struct JsonStart {
    line: u32,
    /// Whether each line is a value of its own, so that a bad one need not end the reading.
    is_lines: bool,
    survey: Survey,
}

/// For `head` that is known to be JSON.
pub fn start(head: &str, search: &Search<'_>) -> JsonStart {
    let mut lines = head.lines().filter(|line| !is_decoration(line) || line.contains('['));
    let mut walker = Walker::default();
    let is_whole = walker.push(lines.next().unwrap_or_default().as_bytes(), &mut |_, _| {}).is_ok();
    let is_lines = is_whole && walker.is_outside() && lines.any(|line| opening(line).is_some());
    JsonStart { line: 1, is_lines, survey: Survey::of(head, is_lines, search.parser) }
}

/// `None` unless `head` is JSON, after at most a title or a JavaScript assignment.
pub fn detect(head: &str, search: &Search<'_>) -> Option<JsonStart> {
    let mut lines = (1..).zip(head.lines()).filter(|(_, line)| !line.trim().is_empty());
    let is_title = |line: &str| !search.parser.has_id(line) && line.trim().parse::<u64>().is_err();
    let (line, first) =
        lines.by_ref().take(10).find(|(_, line)| opening(line).is_some() || !is_title(line))?;
    let first = opening(first).filter(|_| search.delimiter.is_none())?;
    // What goes on after a value, as in `[1] 123` or `{"a": 1} | 123`, is a table's row.
    let mut walker = Walker::default();
    let walked = walker.push(format!("{first}\n").as_bytes(), &mut |_, _| {});
    if walked.is_err() && walker.is_outside() || walker.saw_text {
        return None;
    }
    let json = &head[first.as_ptr().addr() - head.as_ptr().addr()..];
    let start = JsonStart { line, ..start(json, search) };
    // A list in brackets need not be JSON, and neither need a title.
    let is_alone = lines.all(|(_, line)| is_decoration(line) || is_footer(line));
    let is_doubtful =
        start.survey.is_malformed || walker.is_outside() && !start.is_lines && !is_alone;
    (!is_doubtful || json.contains("\":") || json.contains("\" :")).then_some(start)
}

/// `line` from its `{` or `[`, if that is where a JSON value starts.
fn opening(line: &str) -> Option<&str> {
    let (before, value) = line.split_at(line.find(['{', '['])?);
    let is_assigned = before
        .trim_end()
        .strip_suffix('=')
        .is_some_and(|name| !name.contains([',', '\t', '|', ';']));
    let next = value[1..].trim_start().chars().next();
    let is_value = if value.starts_with('{') {
        next.is_none_or(|c| "\"}".contains(c))
    } else {
        next.is_none_or(|c| "\"{[]n".contains(c) || c.is_ascii_digit())
    };
    (is_value && (is_assigned || ["", "export default"].contains(&before.trim()))).then_some(value)
}

impl JsonStart {
    pub fn read(&self, mut lines: Lines<'_>, search: &Search<'_>, visit: Visit<'_>) -> Notes {
        (search.echo)(&Columns::default(), self.line, b"")?;
        let survey = &self.survey;
        let (path, note) = match search.column {
            Some(path) => (path.replace("[]", "").trim_start_matches('.').into(), None),
            None if search.format.is_some() => {
                (if survey.has("") { "" } else { "id" }.into(), None)
            }
            None => survey.only_path()?,
        };
        while lines.number() < self.line && lines.next(MAX_LINE)?.is_some() {}
        let mut found = Selection::new(search, &path, survey.has(&path));
        let read = if self.is_lines { read_lines } else { read_documents };
        read(lines, &mut found, visit)?;
        // One `id` may be that of a whole export, whose records begin after the survey's end.
        let is_doubtful = search.column.is_none() && survey.is_partial && found.seen.has_other_ids;
        let (path, advice) = (quote(&path), survey.advice());
        match found.seen.arrivals {
            0 if !survey.is_blank() => Err(format!("nothing is at the path {path}; {advice}")),
            1 if is_doubtful => Err(format!(
                "{path} has one ID, and others lie further in; give --column their path"
            )),
            _ => Ok(note.into_iter().collect()),
        }
    }
}

fn read_lines(mut lines: Lines, found: &mut Selection, visit: Visit) -> Result<(), String> {
    while let Some((number, line)) = lines.next(MAX_LINE)? {
        let (mut walker, mut walked) = (Walker::new(found.wanted, true), Ok(()));
        // A line's rows wait for its end, unless they are very many.
        for piece in line.as_bytes().chunks(1 << 16) {
            found.pass_on(number, visit)?;
            walked = walked.and_then(|()| walker.push(piece, &mut |at, it| found.meet(at, it)));
        }
        match walked.and_then(|()| walker.finish()) {
            Err(why) => found.refuse(line, format!("{} is not JSON: {why}", quote(line))),
            Ok(()) if line.contains(['{', '[']) || is_decoration(line) || is_footer(line) => {}
            Ok(()) => found.refuse(line, format!("{} is not JSON", quote(line))),
        }
        found.pass_on(number, visit)?;
    }
    Ok(())
}

fn read_documents(mut lines: Lines, found: &mut Selection, visit: Visit) -> Result<(), String> {
    let (mut walker, mut piece, mut last) = (Walker::new(found.wanted, false), Vec::new(), 1);
    let refusal =
        |number, why| format!("line {number} is not JSON that can be read: {why}; {TRY_SCAN}");
    while let (number, Some(_)) = (lines.number(), lines.append_piece(&mut piece)?) {
        walker.push(&piece, &mut |at, it| found.meet(at, it)).map_err(|it| refusal(number, it))?;
        piece.clear();
        last = number;
        found.pass_on(number, visit)?;
    }
    walker.finish().map_err(|why| refusal(last, why))
}
