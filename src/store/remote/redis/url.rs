//! `rediss://user:password@host:port,host:port/database?master=NAME&cacert=FILE&cert=FILE&key=FILE`

use crate::store::remote::url::{Endpoint, TlsPaths, Url};

const DEFAULT_PORT: u16 = 6379;
const SENTINEL_PORT: u16 = 26379;

pub(super) struct RedisUrl {
    /// One server, some members of a cluster, or Sentinels.
    pub(super) endpoints: Vec<Endpoint>,
    pub(super) database: u16,
    pub(super) login: Login,
    pub(super) sentinel: Option<Sentinel>,
    pub(super) tls: Option<TlsPaths>,
}

#[derive(Default)]
pub(super) struct Login {
    pub(super) user: Option<String>,
    pub(super) password: Option<String>,
}

pub(super) struct Sentinel {
    /// The name under which the Sentinels watch the primary.
    pub(super) master: String,
    /// The Sentinels' own.
    pub(super) login: Login,
}

impl RedisUrl {
    pub(super) fn parse(text: &str) -> Result<Self, &'static str> {
        let mut url = Url::parse(text, DEFAULT_PORT)?;
        if !matches!(&*url.scheme, "redis" | "rediss") {
            return Err("a Redis URL starts with redis:// or rediss://");
        }
        let sentinel = Sentinel::take(&mut url.options)?;
        if sentinel.is_some() {
            url.endpoints = Url::parse(text, SENTINEL_PORT)?.endpoints;
        }
        let database = match &*url.path {
            "" => 0,
            path => path.parse().map_err(|_| "a Redis URL's path is the database's number")?,
        };
        if url.options.iter().any(|(name, _)| !["cacert", "cert", "key"].contains(&&**name)) {
            return Err(
                "this URL's options are master, sentinel_user, sentinel_password, cacert, \
                cert and key, each at most once",
            );
        }
        let tls = url.tls_paths(url.scheme == "rediss")?;
        let login = Login::new(url.user, url.password)?;
        Ok(Self { endpoints: url.endpoints, database, login, sentinel, tls })
    }
}

impl Login {
    fn new(user: Option<String>, password: Option<String>) -> Result<Self, &'static str> {
        if user.is_some() && password.is_none() {
            return Err(
                "a user needs a password; for a password alone, write redis://:password@host",
            );
        }
        Ok(Self { user, password })
    }
}

impl Sentinel {
    /// Removes its options from `options`.
    fn take(options: &mut Vec<(String, String)>) -> Result<Option<Self>, &'static str> {
        let [master, user, password] = ["master", "sentinel_user", "sentinel_password"]
            .map(|name| Some(options.remove(options.iter().position(|it| it.0 == name)?).1));
        // Messages show the name, so it has no room for a mistyped option.
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "-._".contains(c);
        match master {
            Some(master) if !master.is_empty() && master.chars().all(is_plain) => {
                Ok(Some(Self { master, login: Login::new(user, password)? }))
            }
            Some(_) => Err("the option master has letters, digits, `-`, `.` and `_`"),
            None if user.is_none() && password.is_none() => Ok(None),
            None => Err("sentinel_user and sentinel_password need the option master"),
        }
    }
}
