//! `etcd://user:password@host:port,host:port?cacert=FILE&cert=FILE&key=FILE`

use std::path::PathBuf;

use percent_encoding::percent_decode_str;

const DEFAULT_PORT: u16 = 2379;

#[derive(Default)]
pub(super) struct Url {
    pub(super) tls: bool,
    /// Each is `host:port`.
    pub(super) endpoints: Vec<String>,
    pub(super) user: Option<(String, String)>,
    pub(super) cacert: Option<PathBuf>,
    pub(super) cert: Option<PathBuf>,
    pub(super) key: Option<PathBuf>,
}

impl Url {
    /// An error never quotes the text, any part of which could be a mistyped password.
    pub(super) fn parse(text: &str) -> Result<Self, &'static str> {
        let (tls, rest) = match text.split_once("://") {
            Some((scheme, rest)) if scheme.eq_ignore_ascii_case("etcd") => (false, rest),
            Some((scheme, rest)) if scheme.eq_ignore_ascii_case("etcds") => (true, rest),
            _ => return Err("an etcd URL starts with etcd://, or etcds:// for TLS"),
        };
        let mut url = Self { tls, ..Self::default() };
        let rest = match rest.rsplit_once('@') {
            Some((user, rest)) => {
                let (name, password) = user.split_once(':').ok_or("a user needs a password")?;
                url.user = Some((decode(name)?, decode(password)?));
                rest
            }
            None => rest,
        };
        let (hosts, options) = rest.split_once('?').unwrap_or((rest, ""));
        url.endpoints =
            hosts.trim_end_matches('/').split(',').map(endpoint).collect::<Result<_, _>>()?;
        for option in options.split('&').filter(|option| !option.is_empty()) {
            let (file, value) = match option.split_once('=') {
                Some(("cacert", value)) => (&mut url.cacert, value),
                Some(("cert", value)) => (&mut url.cert, value),
                Some(("key", value)) => (&mut url.key, value),
                _ => return Err("an etcd URL's options are cacert, cert and key"),
            };
            *file = Some(decode(value)?.into());
        }
        if url.cert.is_some() != url.key.is_some() {
            return Err("the options cert and key go together");
        }
        if !tls && (url.cacert.is_some() || url.cert.is_some()) {
            return Err("certificates need TLS; start the URL with etcds://");
        }
        Ok(url)
    }
}

fn decode(text: &str) -> Result<String, &'static str> {
    let decoded = percent_decode_str(text).decode_utf8();
    Ok(decoded.map_err(|_| "a percent-encoded part is not UTF-8")?.into_owned())
}

fn endpoint(text: &str) -> Result<String, &'static str> {
    const SHAPE: &str = "etcd's endpoints are host:port, separated by commas";
    let (host, port) = match text.trim().rsplit_once(':') {
        Some((host, port)) if !port.ends_with(']') => (host, port.parse().map_err(|_| SHAPE)?),
        _ => (text.trim(), DEFAULT_PORT),
    };
    let valid = match host.strip_prefix('[').and_then(|host| host.strip_suffix(']')) {
        Some(address) => address.parse::<std::net::Ipv6Addr>().is_ok(),
        None => {
            !host.is_empty() && host.chars().all(|c| c.is_ascii_alphanumeric() || "-._".contains(c))
        }
    };
    valid.then(|| format!("{host}:{port}")).ok_or(SHAPE)
}
