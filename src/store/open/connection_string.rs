//! Telling a database driver's connection string from a folder's path.
//!
//! Those with a scheme, as JDBC's and PDO's have, look like URLs, and are refused as such. The rest are
//! also legal names of folders, so this goes by their shape.

use std::net::Ipv4Addr;
use std::path::{Component, Path};

use crate::store::password;

/// What comes before a key: in ADO.NET and ODBC, StackExchange.Redis, a query, an Oracle descriptor,
/// and where a shell's quotes were left on. libpq's white space does too.
const SEPARATORS: [char; 7] = [';', ',', '?', '&', '(', '"', '\''];

/// Keys that say where a server is or how to log in to it.
const CONNECTION_KEYS: [&str; 22] = [
    "abortconnect",
    "addr",
    "address",
    "database",
    "datasource",
    "db",
    "dbname",
    "defaultdatabase",
    "driver",
    "dsn",
    "endpoint",
    "filedsn",
    "host",
    "hostaddr",
    "pass",
    "port",
    "server",
    "service",
    "servicename",
    "ssl",
    "uid",
    "user",
];

pub(super) fn is_connection_string(location: &str) -> bool {
    let text = location.to_ascii_lowercase();
    let has_password = password::find(location).is_some();
    if starts_in_a_folder(location) {
        // `/data/pwd=1` is a path, and `/run/redis.sock?pwd=1` is none.
        let is_divided = |name: &str| name.contains(SEPARATORS) || name.contains([':', ' ']);
        let mut parts = Path::new(location).components();
        let is_odd =
            |part| matches!(part, Component::Normal(name) if is_divided(&name.to_string_lossy()));
        return has_password && parts.any(is_odd);
    }
    has_password || lists_settings(&text) || is_go_dsn(&text) || is_bare_url(&text)
}

/// The `key` of each `key=value`. In `/data/env=prod` there is none, since a key has no slash.
fn keys(text: &str) -> impl Iterator<Item = &str> {
    let parts = text.split(|c: char| c.is_whitespace() || SEPARATORS.contains(&c));
    let keys = parts.filter_map(|part| Some(part.split_once('=')?.0));
    keys.filter(|key| !key.contains(['/', '\\']))
}

/// `Server=db;Database=orders`, `dbname=orders` or `cache,ssl=true`, but not the path `host=web1/ids`.
fn lists_settings(text: &str) -> bool {
    let is_known = |key| CONNECTION_KEYS.contains(&key);
    match keys(text).collect::<Vec<_>>()[..] {
        [] => false,
        [key] => is_known(key) && (!text.contains('/') || text.contains("=/")),
        ref several => text.contains(';') || several.iter().copied().any(is_known),
    }
}

/// `app@tcp(db)/orders`, `unix(/run/mysql.sock)/orders` or `app@/orders`.
fn is_go_dsn(text: &str) -> bool {
    let Some((head, _)) = text.split_once('/') else { return text.contains("tcp(") };
    head.ends_with('@') || head.contains("tcp(") || head.contains("unix(")
}

/// `app@db/orders`, `localhost/orders` or `10.0.0.5`: a URL that has lost its scheme.
fn is_bare_url(text: &str) -> bool {
    let head = text.split('/').next().unwrap_or(text);
    let has_user = head.split_once('@').is_some_and(|(user, _)| !user.is_empty());
    has_user && text.contains('/') || head == "localhost" || head.parse::<Ipv4Addr>().is_ok()
}

/// Whether it starts with a root, a drive, `.`, `..` or the name of a folder that exists.
fn starts_in_a_folder(location: &str) -> bool {
    match Path::new(location).components().next() {
        Some(Component::Normal(name)) => Path::new(name).is_dir(),
        _ => true,
    }
}
