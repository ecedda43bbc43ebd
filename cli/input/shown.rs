//! Quoting input in a message, without its passwords and control characters.

/// `text` in quotes, fit to be shown in a message.
pub fn quote(text: &str) -> String {
    format!("\"{}\"", tame(text, 60))
}

/// At most `limit` characters of `text`, with control characters escaped and no password.
pub fn tame(text: &str, limit: usize) -> String {
    let text = without_password(text);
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

/// Hides whatever could be the password of a URL or a connection string, however that is mistyped.
fn without_password(text: &str) -> String {
    let setting = secret_setting(text);
    // A login ends at the last `@`, and may have begun at the first `:` or `//`.
    let end = text.rmatch_indices('@').map(|(at, _)| at).find(|&at| !ends_in_web_path(&text[..at]));
    let login = end.and_then(|end| {
        let after = |mark: &str| Some(text[..end].find(mark)? + mark.len());
        let start = after(":").into_iter().chain(after("//")).min();
        let start = start.or_else(|| oracle_password(text, end))?;
        Some(if text[start..].starts_with("//") { start + 2..end } else { start..end })
    });
    match (login, setting) {
        (Some(login), None) => format!("{}***{}", &text[..login.start], &text[login.end..]),
        (login, Some(at)) => {
            format!("{}***", &text[..login.map_or(at, |login| login.start.min(at))])
        }
        (None, None) => text.into(),
    }
}

/// Where the value of the first secret starts, as in `Server=db;Pwd=...` or `password = ...`.
fn secret_setting(text: &str) -> Option<usize> {
    const KEY_ENDINGS: [&str; 9] = [
        "password",
        "passwd",
        "pass",
        "pwd",
        "secret",
        "token",
        "accesskey",
        "accountkey",
        "apikey",
    ];
    let text = text.to_ascii_lowercase();
    let is_secret = |key: &str| KEY_ENDINGS.iter().any(|ending| key.trim_end().ends_with(ending));
    text.match_indices('=').find(|(at, _)| is_secret(&text[..*at])).map(|(at, _)| at + 1)
}

/// Where the password starts in Oracle's `user/password@alias` or `user/password@host:1521/service`,
/// whose `@` is at `end`.
fn oracle_password(text: &str, end: usize) -> Option<usize> {
    let (user, password) = text[..end].split_once('/')?;
    let server = &text[end + 1..];
    let is_login = !user.is_empty() && !password.is_empty() && !password.contains('/');
    let is_server = !server.contains('/') || server.contains(':') || server.starts_with("//");
    (is_login && is_server).then_some(user.len() + 1)
}

/// Whether `text` ends with `https://host/` or `https://host:port/`, and a short path. An `@` after
/// that starts a user's handle, and ends no login.
fn ends_in_web_path(text: &str) -> bool {
    let tail = &text[text.char_indices().rev().take(300).last().map_or(0, |(at, _)| at)..];
    let Some((scheme, rest)) = tail.rsplit_once("://") else { return false };
    let Some((server, _)) = rest.split_once('/') else { return false };
    let port = server.split_once(':').map_or("0", |(_, port)| port);
    let scheme = scheme.to_ascii_lowercase();
    (scheme.ends_with("http") || scheme.ends_with("https")) && port.parse::<u16>().is_ok()
}
