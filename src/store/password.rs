//! Finding a password that was typed in the wrong place: in a URL or a connection string, however
//! that is mistyped.

use std::ops::Range;

/// `text` with `***` for whatever could be a password. It is public for the `rimeid` command.
#[doc(hidden)]
pub fn hide_password(text: &str) -> String {
    find(text).map_or(text.into(), |at| format!("{}***{}", &text[..at.start], &text[at.end..]))
}

/// The part of `text` that could be a password. A setting's value may run to the end.
pub(crate) fn find(text: &str) -> Option<Range<usize>> {
    let login = in_login(text);
    match secret_setting(text) {
        Some(at) => Some(login.map_or(at, |login| login.start.min(at))..text.len()),
        None => login,
    }
}

/// A login ends at the last `@`, and may have begun at the first `:` or `//`.
fn in_login(text: &str) -> Option<Range<usize>> {
    let mut ats = text.rmatch_indices('@').map(|(at, _)| at);
    let end = ats.find(|&at| !ends_in_web_path(&text[..at]))?;
    let after = |mark: &str| Some(text[..end].find(mark)? + mark.len());
    let start = after(":").into_iter().chain(after("//")).min();
    let start = start.or_else(|| oracle_password(text, end))?;
    Some(if text[start..].starts_with("//") { start + 2..end } else { start..end })
}

/// Where the value of the first secret starts, as in `Server=db;Pwd=...` or `password = ...`.
pub(crate) fn secret_setting(text: &str) -> Option<usize> {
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
