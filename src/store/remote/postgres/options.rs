//! Connection options by libpq's names, from the URL or else from the environment.
//!
//! No message here repeats a value, since a misplaced password can end up in any of them.

use std::collections::BTreeMap;
use std::env;
use std::path::{Path, PathBuf};

use crate::store::password::secret_setting;
use crate::store::remote::url::parts::{self, Parts, halves, is_in_a_name, pairs};

const MALFORMED: &str = "the URL is not postgres://user:password@host:port/database?option=value; \
    percent-encode any @ / ? # in a password or option";

/// The options that are read, each with its variable.
const VARIABLES: [(&str, &str); 26] = [
    ("application_name", "PGAPPNAME"),
    ("channel_binding", "PGCHANNELBINDING"),
    ("dbname", "PGDATABASE"),
    ("gssencmode", "PGGSSENCMODE"),
    ("host", "PGHOST"),
    ("hostaddr", "PGHOSTADDR"),
    ("options", "PGOPTIONS"),
    ("passfile", "PGPASSFILE"),
    ("password", "PGPASSWORD"),
    ("port", "PGPORT"),
    ("require_auth", "PGREQUIREAUTH"),
    ("requirepeer", "PGREQUIREPEER"),
    ("requiressl", "PGREQUIRESSL"),
    ("service", "PGSERVICE"),
    ("ssl_max_protocol_version", "PGSSLMAXPROTOCOLVERSION"),
    ("ssl_min_protocol_version", "PGSSLMINPROTOCOLVERSION"),
    ("sslcert", "PGSSLCERT"),
    ("sslcertmode", "PGSSLCERTMODE"),
    ("sslcrl", "PGSSLCRL"),
    ("sslcrldir", "PGSSLCRLDIR"),
    ("sslkey", "PGSSLKEY"),
    ("sslmode", "PGSSLMODE"),
    ("sslrootcert", "PGSSLROOTCERT"),
    ("sslsni", "PGSSLSNI"),
    ("target_session_attrs", "PGTARGETSESSIONATTRS"),
    ("user", "PGUSER"),
];

/// An unknown option is ignored, so that a URL written for another driver works. One with such a
/// word in its name is refused, since it may be a protection or a misspelling of one.
const PROTECTIVE_WORDS: [&str; 3] = ["ssl", "tls", "binding"];

/// These have such a word, and protect nothing.
const HARMLESS: [&str; 4] = ["gsslib", "sslcompression", "sslkeylogfile", "sslnegotiation"];

pub(super) struct Options {
    url: BTreeMap<String, String>,
    environment: BTreeMap<&'static str, String>,
}

impl Options {
    pub(super) fn read(url: &str) -> Result<Self, String> {
        let set = |(name, variable)| Some((name, env::var(variable).ok()?));
        let environment = VARIABLES.into_iter().filter_map(set).collect();
        let mut options = Self { url: BTreeMap::new(), environment };

        let url = url.trim().replace(['\t', '\n', '\r'], "");
        let (_, rest) = url.split_once("://").ok_or(MALFORMED)?;
        let (rest, fragment) = halves(rest, '#');
        let Parts { login, hosts, path, query } = Parts::split(rest);
        let (user, password) = halves(login, ':');
        // A stray `/`, `?` or `#` in a password, or `&` typed for `?`, would move it into the host
        // or the database name, and from there into messages.
        if login.contains(['/', '?'])
            || fragment.contains('@')
            || path.contains('=')
            || hosts.contains('=')
            || ends_in_an_option(login)
        {
            return Err(MALFORMED.into());
        }

        let (hosts, ports): (Vec<_>, Vec<_>) = hosts.split(',').map(host_and_port).unzip();
        for (name, text) in [
            ("user", user),
            ("password", password),
            ("host", &hosts.join(",")),
            ("port", &ports.join(",")),
            ("dbname", path.trim_start_matches('/')),
        ] {
            if !text.is_empty() {
                options.set(name, decode(text)?)?;
            }
        }
        for (name, value) in pairs(&query.replace('+', " ")).map(|pair| halves(pair, '=')) {
            options.set(&decode(name)?, decode(value)?)?;
        }
        Ok(options)
    }

    fn set(&mut self, name: &str, value: String) -> Result<(), String> {
        let lower = name.to_lowercase();
        if name == "sslpassword" {
            return Err("sslpassword is not supported; give a key that is not encrypted".into());
        }
        let is_secret = lower.contains("password") || secret_setting(&value).is_some();
        if is_secret && name != "password" {
            return Err(MALFORMED.into());
        }
        // These are the spellings of sqlx and of JDBC.
        let (name, value) = match (name, &*value) {
            ("ssl-mode", _) => ("sslmode", value),
            ("ssl-root-cert" | "ssl-ca", _) => ("sslrootcert", value),
            ("ssl-cert", _) => ("sslcert", value),
            ("ssl-key", _) => ("sslkey", value),
            ("ssl", "true" | "1" | "require") => ("requiressl", "1".into()),
            ("ssl", "false" | "0") => return Ok(()),
            _ => match name.strip_prefix("options[").and_then(|rest| rest.strip_suffix(']')) {
                Some(setting) => {
                    let setting = format!("{setting}={value}").replace('\\', r"\\");
                    ("options", format!("-c {}", setting.replace(' ', r"\ ")))
                }
                None => (name, value),
            },
        };
        if VARIABLES.iter().any(|(known, _)| *known == name) {
            let earlier = self.get(name).filter(|_| name == "options");
            let value = earlier.map(|earlier| format!("{earlier} {value}")).unwrap_or(value);
            self.url.insert(name.into(), value);
        } else if PROTECTIVE_WORDS.iter().any(|word| lower.contains(word))
            && !HARMLESS.contains(&name)
        {
            // Without its `=`, the name runs on into a value.
            let name = name.split(|c| !is_in_a_name(c)).next().unwrap_or_default();
            return Err(format!("the option {name:?} is not supported; check its spelling"));
        }
        Ok(())
    }

    /// An empty value counts as none. In the URL it also hides the variable's.
    pub(super) fn get(&self, name: &str) -> Option<&str> {
        let value = self.url.get(name).or_else(|| self.environment.get(name));
        value.map(String::as_str).filter(|value| !value.is_empty())
    }

    /// The meaning of the word that the option `name` has, if it is set.
    pub(super) fn choice<T: Copy>(
        &self,
        name: &str,
        words: &[(&str, T)],
    ) -> Result<Option<T>, String> {
        let Some(value) = self.get(name) else { return Ok(None) };
        let found = words.iter().find(|(word, _)| word.eq_ignore_ascii_case(value));
        found.map(|&(_, meaning)| Some(meaning)).ok_or_else(|| {
            let words: Vec<_> = words.iter().map(|&(word, _)| word).collect();
            self.blame(name, &format!("is supported only as {}", words.join(", ")))
        })
    }

    /// Fails if the option `name` is set.
    pub(super) fn refuse(&self, name: &str, advice: &str) -> Result<(), String> {
        self.get(name)
            .map_or(Ok(()), |_| Err(self.blame(name, &format!("is not supported; {advice}"))))
    }

    /// A message about the option `name`, which names its variable if the value came from there.
    pub(super) fn blame(&self, name: &str, problem: &str) -> String {
        match VARIABLES.iter().find(|(known, _)| *known == name && !self.url.contains_key(name)) {
            Some((_, variable)) => format!("{name} (from {variable}) {problem}"),
            None => format!("{name} {problem}"),
        }
    }
}

/// One of the files that libpq reads by default: under the home folder on Unix, and under
/// `%APPDATA%\postgresql` on Windows.
pub(super) fn user_file(unix: &str, windows: &str) -> Option<PathBuf> {
    if cfg!(windows) {
        Some(Path::new(&env::var_os("APPDATA")?).join("postgresql").join(windows))
    } else {
        Some(env::home_dir()?.join(unix))
    }
}

/// Whether the `@` after `login` belongs to an option, as when `&` was typed for `?` in
/// `app:pw@db&sslrootcert=ca@corp`. The password would go to the host `corp`.
///
/// A password may have `&` and `=` too, so only the name of a real option counts.
fn ends_in_an_option(login: &str) -> bool {
    let is_option =
        |name: &str| name.starts_with("ssl") || VARIABLES.iter().any(|(known, _)| *known == name);
    let mut pairs = login.split(['&', ';']).skip(1).filter_map(|pair| pair.split_once('='));
    pairs.any(|(name, _)| is_option(name))
}

/// An IPv6 address has brackets around it.
fn host_and_port(text: &str) -> (&str, &str) {
    match text.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
        Some((address, rest)) => (address, rest.strip_prefix(':').unwrap_or(rest)),
        None => halves(text, ':'),
    }
}

fn decode(text: &str) -> Result<String, String> {
    parts::decode(text).map_err(|_| MALFORMED.into())
}

#[cfg(test)]
mod tests {
    #[test]
    fn other_drivers_spellings_are_read_as_libpqs() {
        for (theirs, ours) in [
            ("ssl-mode=require", "sslmode=require"),
            ("ssl-ca=a&ssl-cert=b&ssl-key=c", "sslrootcert=a&sslcert=b&sslkey=c"),
            ("ssl=true", "requiressl=1"),
            ("ssl=false", ""),
        ] {
            let read = |query| super::Options::read(&format!("postgres://db?{query}")).unwrap().url;
            assert_eq!(read(theirs), read(ours));
        }
    }
}
