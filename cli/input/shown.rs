//! Quoting input in a message, without its passwords and control characters.

use rimeid::store::hide_password;

/// `text` in quotes, fit to be shown in a message.
pub fn quote(text: &str) -> String {
    format!("\"{}\"", sanitize(text, 60))
}

/// At most `limit` characters of `text`, with control characters escaped and no password.
pub fn sanitize(text: &str, limit: usize) -> String {
    let text = hide_password(text);
    let start: String = text.chars().take(limit).collect();
    escape(&start) + if start.len() < text.len() { "..." } else { "" }
}

/// `text` as one line that a terminal shows and does not obey.
pub fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for c in text.chars() {
        match c {
            '"' | '\'' | '\\' => escaped.push(c),
            _ => escaped.extend(c.escape_debug()),
        }
    }
    escaped
}
