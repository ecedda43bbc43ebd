//! `scheme://user:password@host:port,host:port/path?option=value`
//!
//! An error never quotes the text, any part of which could be a mistyped password.
#![allow(dead_code, reason = "each store uses a part, and any of them may be the only one")]

pub(super) mod parts;

use std::fmt;
use std::net::Ipv6Addr;
use std::path::{self, PathBuf};

use self::parts::{Parts, decode, is_in_a_name, pairs, write_server};
use crate::store::password::secret_setting;

const MALFORMED: &str = "the URL is not SCHEME://user:password@host:port/path?option=value; \
    percent-encode any @ in an option";

const AMBIGUOUS: &str = "the URL has an @ after what may be an option, so its host is unclear; \
    write an @ in an option as %40, and a ? or & in a password as %3F or %26";

const PASSWORD_IN_USER: &str = "the URL's user seems to hold the password too; write \
    user:password with a plain colon, and percent-encode each of the two on its own";

/// How the names of the stores' options for files start.
const FILE_OPTIONS: [&str; 5] = ["cacert", "cert", "key", "socket", "ssl"];

/// Every part is percent-decoded.
pub(super) struct Url {
    /// In lower case.
    pub(super) scheme: String,
    pub(super) user: Option<String>,
    pub(super) password: Option<String>,
    /// There is at least one.
    pub(super) endpoints: Vec<Endpoint>,
    /// Without the slash in front.
    pub(super) path: String,
    pub(super) options: Vec<(String, String)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Endpoint {
    /// An IPv6 address has no brackets here.
    pub(super) host: String,
    pub(super) port: u16,
}

/// The TLS files that a URL's options name. Their paths are absolute, so a later change of the working
/// directory does not matter.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct TlsPaths {
    pub(super) authority: Option<PathBuf>,
    /// The client's certificate and its key.
    pub(super) identity: Option<(PathBuf, PathBuf)>,
}

impl TlsPaths {
    pub(super) fn iter(&self) -> impl Iterator<Item = &PathBuf> {
        let identity = self.identity.iter().flat_map(|(cert, key)| [cert, key]);
        self.authority.iter().chain(identity)
    }
}

impl Url {
    /// For a URL whose only options are `cacert`, `cert` and `key`.
    pub(super) fn tls_paths(&self, has_tls: bool) -> Result<Option<TlsPaths>, &'static str> {
        let [mut authority, mut cert, mut key] = [const { None }; 3];
        for (name, value) in &self.options {
            let file = match &**name {
                "cacert" => &mut authority,
                "cert" => &mut cert,
                "key" => &mut key,
                _ => return Err("this URL's options are cacert, cert and key"),
            };
            *file = Some(path::absolute(value).map_err(|_| "an option's path is empty")?);
        }
        if cert.is_some() != key.is_some() {
            return Err("the options cert and key go together");
        } else if !has_tls && !self.options.is_empty() {
            return Err("certificates need TLS: start the URL with etcds:// or rediss://");
        }
        Ok(has_tls.then_some(TlsPaths { authority, identity: cert.zip(key) }))
    }

    pub(super) fn parse(text: &str, default_port: u16) -> Result<Self, &'static str> {
        let (scheme, rest) = text.trim().split_once("://").ok_or(MALFORMED)?;
        let Parts { login, hosts, path, query } = Parts::split(rest);
        if may_end_in_an_option(login) {
            return Err(AMBIGUOUS);
        }
        let (user, password) = login.split_once(':').map_or((login, None), |(a, b)| (a, Some(b)));
        // With `&` typed for `?`, the options would show in messages as part of the path.
        if path.contains('=') {
            return Err(MALFORMED);
        }
        let option = |pair: &str| -> Result<_, &'static str> {
            let (name, value) = pair.split_once('=').ok_or(MALFORMED)?;
            Ok((decode(name)?, decode(value)?))
        };
        let url = Self {
            scheme: scheme.to_ascii_lowercase(),
            user: Some(decode(user)?).filter(|user| !user.is_empty()),
            password: password.map(decode).transpose()?,
            endpoints: endpoints(hosts, default_port)?,
            path: decode(path.trim_end_matches('/'))?,
            options: pairs(query).map(option).collect::<Result<_, _>>()?,
        };
        url.check_for_a_stray_password()?;
        Ok(url)
    }

    /// Errors quote the user, the database and the paths of files, so no password may be in those.
    fn check_for_a_stray_password(&self) -> Result<(), &'static str> {
        let user = self.user.as_deref().unwrap_or_default().to_ascii_lowercase();
        // The whole login was percent-encoded, once or twice. Beside a password, a colon is the user's.
        let is_whole_login =
            self.password.is_none() && (user.contains(':') || user.contains("%3a"));
        if is_whole_login || sets_a_password(&user) {
            return Err(PASSWORD_IN_USER);
        }
        if sets_a_password(&self.path) || self.options.iter().any(|(_, it)| sets_a_password(it)) {
            return Err(MALFORMED);
        }
        Ok(())
    }
}

/// Whether the `@` after `login` may belong to an option, as in `app:pw@db?cacert=/etc/ca@corp`. To
/// take that for the login's end would send the password to the host `corp`.
///
/// It may if `login` has `?name=` or `&name=`, and either the name is one of a file's option or
/// servers come before it. So `app:a?b=c` is a login, since `app:a` is no `host:port`.
fn may_end_in_an_option(login: &str) -> bool {
    let starts_with_servers = |text: &str| {
        let hosts = text.split(['/', '?', '&']).next().unwrap_or_default();
        endpoints(hosts, 0).is_ok()
    };
    let mut follows_servers = false;
    for part in login.split('@') {
        follows_servers |= starts_with_servers(part) && part.contains(['/', '?', '&']);
        for option in part.split(['?', '&']).skip(1) {
            let Some((name, _)) = option.split_once('=') else { continue };
            let name = name.to_ascii_lowercase();
            let names_a_file = FILE_OPTIONS.iter().any(|start| name.starts_with(start));
            let is_name = !name.is_empty() && name.chars().all(is_in_a_name);
            if is_name && (follows_servers || names_a_file) {
                return true;
            }
        }
    }
    false
}

fn sets_a_password(text: &str) -> bool {
    secret_setting(text).is_some()
}

fn endpoints(hosts: &str, default_port: u16) -> Result<Vec<Endpoint>, &'static str> {
    hosts.split(',').map(|text| Endpoint::parse(text.trim(), default_port)).collect()
}

impl Endpoint {
    fn parse(text: &str, default_port: u16) -> Result<Self, &'static str> {
        const SHAPE: &str = "a server in the URL is not host:port";
        let (host, port) = match text.rsplit_once(':') {
            Some((host, port)) if !port.ends_with(']') => (host, port.parse().map_err(|_| SHAPE)?),
            _ => (text, default_port),
        };
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "-._".contains(c);
        let host = match host.strip_prefix('[').and_then(|host| host.strip_suffix(']')) {
            Some(address) => address.parse::<Ipv6Addr>().is_ok().then_some(address),
            None => (!host.is_empty() && host.chars().all(is_plain)).then_some(host),
        };
        Ok(Self { host: host.ok_or(SHAPE)?.into(), port })
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_server(f, &self.host, self.port)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_password_needs_no_escapes_where_it_can_be_read_in_one_way() {
        for password in [
            "a/b", "a?b", "a@b", "a@b/c", "a@b?c", "12/ab==", "a?b=c", "a&b=c", "a@b!?c=d", "a:b#c",
        ] {
            let url = Url::parse(&format!("x://app:{password}@db/orders?key=a%40b"), 1).unwrap();
            assert_eq!(url.password.as_deref(), Some(password));
            assert_eq!(url.endpoints[0].host, "db");
            assert_eq!(url.options, [("key".into(), "a@b".into())]);
        }
        assert_eq!(Url::parse("x://ann@corp:a@db", 1).unwrap().user.unwrap(), "ann@corp");
        assert_eq!(Url::parse("x://a%3Ab:c@db", 1).unwrap().user.unwrap(), "a:b");
    }

    #[test]
    fn a_url_that_could_give_its_password_away_is_refused() {
        for (rest, refusal) in [
            ("app:pw@db/orders?ssl-ca=/etc/ca@corp/ca.pem", AMBIGUOUS),
            ("app:pw@db/orders&ssl-ca=/etc/ca@corp/ca.pem", AMBIGUOUS),
            ("app:pw@/orders?socket=/run/mysql@main/socket", AMBIGUOUS),
            ("app:p@w@one,[::1]:2?charset=a&name=ann@corp", AMBIGUOUS),
            ("db:1?name=ann@corp", AMBIGUOUS),
            ("app%3Apw@db/orders", PASSWORD_IN_USER),
            ("app%253apw@db/orders", PASSWORD_IN_USER),
            ("app;Pwd=pw@db/orders", PASSWORD_IN_USER),
            ("app@db/orders%3Fpassword%3Dpw", MALFORMED),
            ("app@db?cacert=ca.pem?password=pw", MALFORMED),
        ] {
            assert_eq!(Url::parse(&format!("x://{rest}"), 1).err(), Some(refusal), "{rest}");
        }
    }
}
