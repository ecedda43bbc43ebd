//! What database shells, data frames and spreadsheets put around a table's rows.

use std::borrow::Cow;

/// A blank line, a row of blank cells, or a rule.
pub fn is_decoration(line: &str) -> bool {
    let line = line.trim();
    !line.starts_with(|c: char| c.is_ascii_alphanumeric())
        && (line.chars().all(|c| c.is_whitespace() || ",;|\"[]".contains(c)) && line != "\"\""
            || (line.contains("--") || line.contains("=="))
                && line.chars().all(|c| "-=+|:,; \t".contains(c))
            || ["\\.", "```"].contains(&line))
}

fn first_words(line: &str) -> [String; 2] {
    let mut words = line.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    [(); 2].map(|()| words.next().unwrap_or_default().to_lowercase())
}

/// `(2 rows)`, `2 records selected.`, `Time: 0.4 ms` or `Name: id, dtype: int64`.
pub fn is_footer(line: &str) -> bool {
    let [first, second] = first_words(line);
    let counted = ["row", "record", "id", "line", "result", "item", "tuple"];
    first.parse::<u32>().is_ok() && counted.contains(&second.trim_end_matches('s'))
        || ["Time: ", "Elapsed: ", "shape: ("].iter().any(|start| line.starts_with(start))
        || line.contains("dtype: ")
}

/// Whether a row with this first cell sums up others. `loosely` takes `Total of May` and `East Total`.
pub fn is_total(label: &str, loosely: bool) -> bool {
    let label = label.trim_matches(|c: char| !c.is_alphanumeric()).to_lowercase();
    let is_word = |word: &str| {
        ["total", "totals", "subtotal", "sum", "summe", "gesamt", "count", "mean", "average"]
            .contains(&word)
    };
    is_word(&label)
        || label == "grand total"
        || loosely && (is_word(&first_words(&label)[0]) || label.ends_with(" total"))
}

/// A column's type, as data frames and DuckDB print it below the name.
pub fn is_type(cell: &str) -> bool {
    let name = cell.trim_end_matches(|c: char| c.is_ascii_digit());
    let types = [
        "i", "u", "f", "int", "uint", "bigint", "double", "str", "string", "varchar", "uuid",
        "blob", "binary",
    ];
    types.contains(&name) || cell.starts_with('<') && cell.ends_with('>') && cell.len() < 12
}

/// Whether the line says that rows were left out when the table was printed.
pub fn tells_of_a_cut(line: &str) -> bool {
    let is_dots = line.chars().all(|c| c.is_whitespace() || ".…·⋮|".contains(c));
    is_dots && (line.contains("..") || line.contains(['…', '·', '⋮']))
        || [" more row", "only showing top", " omitted ", " shown)"]
            .iter()
            .any(|words| line.contains(words))
            && line.trim_start().starts_with(['#', 'o', '[', '|'])
}

/// Whether psql has marked a cell of this line as going on in the next.
pub fn is_continued(line: &str) -> bool {
    line.contains("+|") || line.contains("↵|") || line.ends_with(['+', '↵'])
}

/// The line with ASCII in place of box-drawing characters, and without a row number before the box.
pub fn unboxed(line: &str) -> Cow<'_, str> {
    if line.is_ascii() && !line.ends_with('|') {
        return line.into();
    }
    // ClickHouse writes the names into the top rule.
    let rule = if line.contains(char::is_alphanumeric) { ' ' } else { '-' };
    let plain = |c| match c {
        '│' | '║' | '┃' | '┆' | '┊' | '┌' | '┬' | '┐' => '|',
        '\u{2500}'..='\u{257f}' => rule,
        other => other,
    };
    let mut line: String = line.chars().map(plain).collect();
    if let Some(at) =
        line.find(". |").filter(|&at| line[..at].trim_start_matches(' ').parse::<u32>().is_ok())
    {
        line.replace_range(..=at, &" ".repeat(at + 1));
    }
    line.into()
}
