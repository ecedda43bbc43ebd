//! Reading what people type, paste and save. Nothing here prints, so the fuzzer can drive it all.

mod decoration;
mod header;
pub mod lines;
pub mod pasted;
mod record;
pub mod table;
pub mod time;

/// `text` in quotes, fit to be shown in a message.
pub fn quote(text: &str) -> String {
    format!("\"{}\"", tame(text, 60))
}

/// At most `limit` characters of `text`, with control characters escaped and no password.
pub fn tame(text: &str, limit: usize) -> String {
    let text = without_password(text);
    let mut tamed = String::new();
    for c in text.chars().take(limit) {
        match c {
            '"' | '\'' | '\\' => tamed.push(c),
            _ => tamed.extend(c.escape_debug()),
        }
    }
    if text.chars().nth(limit).is_some() {
        tamed.push_str("...");
    }
    tamed
}

fn without_password(text: &str) -> String {
    let text = match text.split_once("password=") {
        Some((before, _)) => format!("{before}password=***"),
        None => text.into(),
    };
    let Some((scheme, rest)) = text.split_once("://") else { return text };
    match rest.rsplit_once('@') {
        Some((_, host)) => format!("{scheme}://***@{host}"),
        None => text,
    }
}
