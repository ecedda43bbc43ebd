//! The text of each request to PostgreSQL, and what its errors mean, for either driver.
//!
//! A request is one message of the simple query protocol, whose statements the server runs as one
//! transaction. So a client that stops or dies never leaves a transaction open with rows locked,
//! and a pooler has nothing to keep track of. That protocol has no parameters, so every value goes
//! through `escape_literal`. Every setting is local to the transaction.

use std::time::Duration;

use postgres_protocol::escape::escape_literal as literal;

use crate::store::Name;
use crate::store::StoreError;
use crate::store::remote::request::{OwnedSwap, Request, Row, grade};

/// Read committed makes the loser of a race see the winner's row instead of failing.
const ISOLATION: &str = "SET TRANSACTION ISOLATION LEVEL READ COMMITTED;";

/// A commit must reach the disk, and a synchronous replica's, even where the server's default says
/// otherwise. The warning that it did not must reach this client.
const DURABLE_COMMIT: &str = "SET LOCAL client_min_messages = warning; \
    SELECT set_config('synchronous_commit', 'on', true) \
    WHERE current_setting('synchronous_commit') IN ('off', 'local', 'remote_write');";

/// `IF NOT EXISTS` alone can fail when two sessions race, so they queue on an advisory lock.
const CREATE: &str = "SELECT pg_advisory_xact_lock(hashtext('rimeid_records')); \
    CREATE TABLE IF NOT EXISTS public.rimeid_records \
    (namespace text NOT NULL, key text NOT NULL, record text NOT NULL, PRIMARY KEY (namespace, key));";

/// The claims are read and not called, since anyone may have written them. One that names no
/// namespace is of its layout's own.
const CLAIMS: &str = r#"
    SELECT coalesce(substring(prosrc FROM '"namespace": "([^"]*)"'), shape), node || ' ' || shape
    FROM pg_proc, substring(prosrc FROM '"layout": "([^"]*)"') shape,
        substring(prosrc FROM '"node": ([0-9]+)') node
    WHERE proname = 'next_id_claim' AND node || shape IS NOT NULL"#;

/// How a write fails while an earlier one of the same holder is still running.
pub(crate) const EARLIER_WRITE: &str = "22012";
pub(crate) const NO_TABLE: &str = "42P01";
pub(crate) const LOCK_TIMEOUT: &str = "55P03";
const NO_PRIVILEGE: &str = "42501";
const NO_FUNCTION: &str = "42883";

/// PgBouncer gives all its errors one code, so those that no retry mends are known by their words.
const POOLER_REFUSALS: [&str; 7] = [
    "authentication failed",
    "login rejected",
    "no such database",
    "no such user",
    "not allowed",
    "SSL required",
    "unsupported startup parameter",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Claims,
    Clock,
    Durability,
    Read,
    Update,
    /// A write that adds records, and so needs the table to exist.
    Insert,
}

/// A request's statements. The rows of its answer are those with two columns; the statements that
/// set up the transaction give one.
pub(crate) struct Query {
    pub(crate) kind: Kind,
    statements: String,
}

impl Query {
    pub(crate) fn new(request: &Request) -> Self {
        match request {
            Request::Now => {
                let sql =
                    "SELECT 'now', (extract(epoch FROM clock_timestamp()) * 1e6)::bigint::text";
                Self { kind: Kind::Clock, statements: sql.into() }
            }
            Request::Read { namespace, key } => {
                let statements = format!("SELECT key, record {}", rows(namespace, key.as_ref()));
                Self { kind: Kind::Read, statements }
            }
            Request::Write { namespace, swaps } => Self::write(namespace, swaps),
            Request::Claims => Self { kind: Kind::Claims, ..Self::catalog(CLAIMS) },
            Request::Durability => {
                let statements = include_str!("postgres_durability.sql").into();
                Self { kind: Kind::Durability, statements }
            }
        }
    }

    /// A query of the catalog, which nothing on the role's `search_path` can take part in.
    pub(crate) fn catalog(select: &str) -> Self {
        let path = "SET LOCAL search_path = pg_catalog, pg_temp;";
        Self { kind: Kind::Read, statements: format!("SET TRANSACTION READ ONLY;{path}{select}") }
    }

    /// Changes nothing, but has a commit that waits until a synchronous replica has every earlier
    /// one. Locking the record `key` is the smallest write that does. Without such a replica it
    /// locks nothing, and costs no sync.
    #[cfg(feature = "postgres-pool")]
    pub(crate) fn replication_barrier(namespace: &Name, key: &Name) -> Self {
        let statements = format!(
            "SELECT {} AND current_setting('synchronous_standby_names') <> '' FOR KEY SHARE",
            rows(namespace, Some(key))
        );
        Self { kind: Kind::Update, statements }
    }

    /// One statement for the records to create, and one for those to change. The answer has a row
    /// for each swap that was made.
    ///
    /// Two such requests cannot deadlock. Each statement takes its rows in the order of their keys.
    /// An insert can wait for another's insert or update, but an update waits only for another's
    /// update, since it does not see uncommitted rows. So the inserts go first.
    fn write(namespace: &Name, swaps: &[OwnedSwap]) -> Self {
        let namespace = literal(namespace.as_str());
        let (mut inserts, mut updates) = (Vec::new(), Vec::new());
        for swap in swaps {
            let (key, new) = (literal(swap.key.as_str()), literal(&swap.new));
            match swap.expected.as_deref().map(literal) {
                None => inserts.push(format!("({key}, {new})")),
                Some(old) => updates.push(format!("({key}, {old}, {new})")),
            }
        }
        let mut request = Self { kind: Kind::Update, statements: String::new() };
        if !inserts.is_empty() {
            request.kind = Kind::Insert;
            request.statements += &format!(
                "INSERT INTO public.rimeid_records (namespace, key, record) \
                 SELECT {namespace}, key, new FROM (VALUES {}) swap (key, new) ORDER BY key \
                 ON CONFLICT DO NOTHING RETURNING key, '';",
                inserts.join(", ")
            );
        }
        if !updates.is_empty() {
            request.statements += &format!(
                "WITH locked AS (SELECT key, new \
                 FROM public.rimeid_records r JOIN (VALUES {}) swap (key, old, new) USING (key) \
                 WHERE namespace = {namespace} AND record = old ORDER BY key FOR UPDATE OF r) \
                 UPDATE public.rimeid_records r SET record = locked.new FROM locked \
                 WHERE namespace = {namespace} AND r.key = locked.key RETURNING r.key, '';",
                updates.join(", ")
            );
        }
        request
    }

    pub(crate) fn writes(&self) -> bool {
        matches!(self.kind, Kind::Update | Kind::Insert)
    }

    /// The answer that the error `code` stands for, if it stands for one. Without the table a read
    /// or an update finds nothing.
    pub(crate) fn answer_for(&self, code: &str) -> Option<Vec<Row>> {
        match (self.kind, code) {
            (Kind::Read | Kind::Update, NO_TABLE) | (Kind::Claims, NO_PRIVILEGE) => {
                Some(Vec::new())
            }
            (Kind::Durability, NO_PRIVILEGE | NO_TABLE | NO_FUNCTION) => {
                let why = "its settings were not checked, since the role cannot read all of \
                    pg_class, pg_stat_activity, pg_stat_replication and pg_replication_slots";
                Some(vec![Row::new(grade::UNKNOWN, why)])
            }
            _ => None,
        }
    }

    /// The same request, which first creates the table.
    pub(crate) fn with_table(&self) -> Self {
        Self { kind: self.kind, statements: format!("{CREATE}{}", self.statements) }
    }

    /// The whole message, for a client that waits for the answer for `left`.
    ///
    /// A write first takes the advisory lock numbered `holder`, or fails at once. No time-out ends
    /// a commit's wait for a replica, and an attempt to cancel it can fail, but its backend keeps
    /// that lock. So a second backend of the same holder never joins the wait. Plain SQL cannot
    /// raise an error of its own, hence the division.
    pub(crate) fn message(&self, holder: i64, left: Duration) -> String {
        let limits = limit("lock_timeout", left / 2) + &limit("statement_timeout", left);
        let write = if self.writes() {
            format!("SELECT 1 / pg_try_advisory_xact_lock({holder})::int;{DURABLE_COMMIT}")
        } else {
            String::new()
        };
        format!("{ISOLATION}{limits}{write}{}", self.statements)
    }
}

/// Cancels the write that holds the advisory lock numbered `holder`.
///
/// The protocol has a message of its own for this. But the driver closes its socket as soon as it
/// has sent that, and PgBouncer 1.18 then drops the message.
pub(crate) fn cancel_write(holder: i64) -> String {
    format!(
        "SELECT pg_cancel_backend(pid) FROM pg_locks WHERE locktype = 'advisory' AND objsubid = 1 \
         AND (classid::bigint << 32) | objid::bigint = {holder}"
    )
}

/// The clauses that pick a namespace's rows, or one of them.
fn rows(namespace: &Name, key: Option<&Name>) -> String {
    let key = key.map(|key| format!(" AND key = {}", literal(key.as_str()))).unwrap_or_default();
    format!("FROM public.rimeid_records WHERE namespace = {}{key}", literal(namespace.as_str()))
}

/// Sets the time-out `name`, unless the role has a shorter one. Zero would mean none.
fn limit(name: &str, time: Duration) -> String {
    let ms = time.as_millis().max(1);
    format!(
        "SELECT set_config('{name}', '{ms}', true) \
         WHERE current_setting('{name}')::interval NOT BETWEEN '1 ms' AND '{ms} ms';"
    )
}

/// What the server said, by whether a retry can help. The first two characters of an SQLSTATE are
/// its class.
pub(crate) fn refusal(code: &str, message: &str) -> StoreError {
    match (code.get(..2).unwrap_or_default(), code) {
        (_, EARLIER_WRITE) => StoreError::transient(
            "an earlier write of this process is still running on the server, most likely waiting \
             for a synchronous replica",
        ),
        (_, "08P01") if POOLER_REFUSALS.iter().any(|words| message.contains(words)) => {
            StoreError::permanent(message)
        }
        (_, LOCK_TIMEOUT) => StoreError::transient(format_args!(
            "{message}; another client holds a lock on the table"
        )),
        // A lost connection, a deadlock, a lack of resources such as connections, an operator's
        // action such as a restart, and a write to a replica.
        ("08" | "40" | "53" | "57", _) | (_, "25006") => StoreError::transient(message),
        // A refused login, a missing database or schema, and a missing privilege or column.
        ("28" | "3D" | "3F" | "42", _) => StoreError::permanent(message),
        _ => StoreError::new(message),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::error::StoreErrorKind::*;
    use crate::store::error::assert_is;

    #[test]
    fn a_refusal_says_whether_to_try_again() {
        for (code, message, kind, words) in [
            (EARLIER_WRITE, "", Transient, "an earlier write"),
            (LOCK_TIMEOUT, "", Transient, "holds a lock"),
            ("08P01", POOLER_REFUSALS[0], Permanent, ""),
            ("08P01", "server conn crashed", Transient, ""),
            ("25006", "a read-only transaction", Transient, ""),
            ("42501", "permission denied", Permanent, ""),
            ("XX000", "internal error", Unknown, ""),
        ] {
            assert_is(&refusal(code, message), kind, words);
        }
    }
}
