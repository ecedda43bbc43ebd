//! What database shells draw around a table.

use std::borrow::Cow;

/// A blank line, a rule or a count of rows.
pub fn is_decoration(line: &str) -> bool {
    let line = line.trim();
    if line.starts_with(|c: char| c.is_ascii_alphanumeric()) {
        return false;
    }
    let count = line.strip_prefix('(').and_then(|rest| rest.strip_suffix(" rows)"));
    line == "(1 row)"
        || count.is_some_and(|count| count.parse::<u64>().is_ok())
        || line.chars().all(|c| c.is_whitespace() || ",;|\"[]".contains(c))
        || line.contains("--") && line.chars().all(|c| "-+|: ".contains(c))
}

/// `2 rows in set (0.00 sec)` or `Time: 0.4 ms`.
pub fn is_footer(line: &str) -> bool {
    let rest = line.trim_start_matches(|c: char| c.is_ascii_digit());
    [" row in set", " rows in set", "Time: "].iter().any(|words| rest.starts_with(words))
}

/// Whether psql has marked a cell of this line as going on in the next.
pub fn is_continued(line: &str) -> bool {
    line.contains("+|") || line.contains("↵|") || line.ends_with(['+', '↵'])
}

/// The line with ASCII in place of box-drawing characters.
pub fn unboxed(line: &str) -> Cow<'_, str> {
    let plain = |c| match c {
        '│' | '║' => '|',
        '\u{2500}'..='\u{257f}' => '-',
        other => other,
    };
    if line.is_ascii() { line.into() } else { line.chars().map(plain).collect() }
}
