//! What tells one database from every other, so that a claim can name it.

use std::fmt;

use rimeid::Config;

use crate::failure::{Failure, Outcome};

/// An expression for the identity of the database that evaluates it: the cluster's system
/// identifier, the database's OID and, on Neon, the branch. A replica has its primary's, and a copy
/// that was made with SQL has another.
pub const IDENTITY: &str = "concat_ws('/', (pg_control_system()).system_identifier,
        (SELECT oid FROM pg_database WHERE datname = current_database()),
        nullif(current_setting('neon.timeline_id', true), ''))";

const HOW_TO_ASK: &str = "the identity that next_id() gives in its error once `rimeid sql \
    --migration` has run there";

/// A value of [`IDENTITY`]. It holds nothing that SQL, JSON or a shell would need escaped.
pub struct DatabaseId(String);

impl DatabaseId {
    /// The database that `--database` names by its URL or its identity, or else the store's own.
    pub fn choose(given: Option<&str>, config: &Config) -> Outcome<Self> {
        match (given, config.get("store")) {
            (Some(url), _) if is_postgres(url) => Self::ask("--database", url),
            (Some(text), _) => Self::parse(text).ok_or_else(|| {
                Failure::usage(format!("--database takes a postgres:// URL, or {HOW_TO_ASK}"))
            }),
            (None, Some(store)) if is_postgres(store) => Self::ask("--store", store),
            (None, _) => Err(Failure::usage(format!(
                "a node id is for one database, and the store is not PostgreSQL; give --database \
                 its URL, or {HOW_TO_ASK}"
            ))),
        }
    }

    fn parse(text: &str) -> Option<Self> {
        let mut parts = text.trim().splitn(3, '/');
        parts.next()?.parse::<i64>().ok()?;
        parts.next()?.parse::<u32>().ok()?;
        let is_branch = |it: &str| !it.is_empty() && it.bytes().all(|b| b.is_ascii_alphanumeric());
        parts.next().is_none_or(is_branch).then(|| Self(text.trim().into()))
    }

    #[cfg(feature = "postgres-no-provider")]
    fn ask(flag: &str, url: &str) -> Outcome<Self> {
        let rows = connect(flag, url)?.read_catalog(&format!("SELECT '', {IDENTITY}"));
        let rows = rows.map_err(|why| Failure::runtime(format!("{flag}: {why}")))?;
        let identity = rows.first().and_then(|(_, identity)| Self::parse(identity));
        identity.ok_or_else(|| Failure::runtime(format!("{flag}: the server gives no identity")))
    }

    #[cfg(not(feature = "postgres-no-provider"))]
    fn ask(flag: &str, _: &str) -> Outcome<Self> {
        Err(Failure::usage(format!(
            "{flag}: a URL needs rimeid's `postgres` feature; without it, give --database {HOW_TO_ASK}"
        )))
    }
}

impl fmt::Display for DatabaseId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// The server at `url`, which `flag` gave.
#[cfg(feature = "postgres-no-provider")]
pub fn connect(flag: &str, url: &str) -> Outcome<rimeid::store::Postgres> {
    rimeid::store::Postgres::new(url).map_err(|error| match error {
        rimeid::Error::Setting { problem, .. } => Failure::usage(format!("{flag}: {problem}")),
        error => error.into(),
    })
}

fn is_postgres(location: &str) -> bool {
    let scheme = location.split_once(':').map(|(scheme, _)| scheme.trim().to_ascii_lowercase());
    matches!(scheme.as_deref(), Some("postgres" | "postgresql"))
}
