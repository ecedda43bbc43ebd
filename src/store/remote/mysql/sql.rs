//! The text of each request.
//!
//! A request's transaction is one message, so a client that stops or dies does not leave it open with
//! rows locked. Such a message has no parameters. Every value is written in hexadecimal, which no
//! `sql_mode` or character set reads in another way.

use std::fmt::Write;
use std::time::Duration;

use super::durability::{IS_IN_A_CLUSTER, SEMI_SYNC, WAITS_WITH_NO_REPLICA};
use super::variables::show_settings;
use crate::store::Name;
use crate::store::remote::request::{OwnedSwap, Request};

/// Binary columns have no collation. `writes` makes every update change its row, so it does not
/// matter whether the connection counts the rows that matched or those that changed.
pub(super) const CREATE: &str = "CREATE TABLE IF NOT EXISTS rimeid_records \
    (namespace VARBINARY(100) NOT NULL, `key` VARBINARY(100) NOT NULL, record LONGBLOB NOT NULL, \
    writes BIGINT UNSIGNED NOT NULL DEFAULT 0, PRIMARY KEY (namespace, `key`)) ENGINE = InnoDB;";

/// This level hides uncommitted records, and works with every `binlog_format`. An update sees the
/// latest commit at any level.
pub(super) const ISOLATION: &str = "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ;";

/// The session's time-outs, in seconds, that end a wait for a lock.
const LOCK_TIMEOUTS: [&str; 2] = ["lock_wait_timeout", "innodb_lock_wait_timeout"];

/// Those that end the session, with its locks, if the client falls silent after an error or stops
/// reading.
const CLIENT_TIMEOUTS: [&str; 2] = ["wait_timeout", "net_write_timeout"];

/// With its lowest bit set, a member of a Galera cluster catches up with the others before a
/// transaction starts. Otherwise a read can miss a write that another member has acknowledged.
pub(super) const SYNC_WAIT: &str = "wsrep_sync_wait";

/// A reader of Aurora has this on, and `read_only` off.
pub(super) const INNODB_READ_ONLY: &str = "innodb_read_only";

/// It would hide rows of an answer, so a request lifts it.
const ROW_LIMIT: &str = "sql_select_limit";

/// A finding for each setting under which a crash can lose a commit. MariaDB's value 3 syncs twice.
/// With a binary log, recovery rolls back whatever that log lacks.
const FORGETS: &str = "\
    SELECT 'forgets', \
    CONCAT('innodb_flush_log_at_trx_commit is ', @@innodb_flush_log_at_trx_commit, ', not 1') \
    FROM DUAL WHERE @@innodb_flush_log_at_trx_commit NOT IN (1, 3); \
    SELECT 'forgets', CONCAT('sync_binlog is ', @@sync_binlog, ', not 1') \
    FROM DUAL WHERE @@log_bin AND @@sync_binlog <> 1; \
    SELECT 'forgets', CONCAT('the engine of rimeid_records is ', ENGINE, ', not InnoDB') \
    FROM information_schema.TABLES \
    WHERE TABLE_SCHEMA = DATABASE() AND TABLE_NAME = 'rimeid_records' AND ENGINE <> 'InnoDB';";

/// The session's settings that every request changes, and afterwards restores.
pub(super) fn borrowed_settings() -> impl Iterator<Item = &'static str> {
    LOCK_TIMEOUTS.into_iter().chain(CLIENT_TIMEOUTS).chain([ROW_LIMIT])
}

/// The first row of the answer tells whether the server is read-only, which session has the lock of
/// `holder`, and the session's [`borrowed_settings`]. The other rows are variables.
pub(super) fn preflight(holder: i64) -> String {
    let own: Vec<_> = borrowed_settings().map(|name| format!("@@SESSION.{name}")).collect();
    format!(
        "SELECT @@GLOBAL.read_only, IS_USED_LOCK('{}'), {}; SET SESSION {ROW_LIMIT} = {}; {}",
        tag(holder),
        own.join(", "),
        u64::MAX,
        show_settings(&[
            INNODB_READ_ONLY,
            IS_IN_A_CLUSTER,
            SYNC_WAIT,
            SEMI_SYNC,
            WAITS_WITH_NO_REPLICA
        ]),
    )
}

/// Gives a row for each other session that is starting or ending a transaction for `holder`. Every
/// account sees its own sessions.
pub(super) fn earlier_requests(holder: i64) -> String {
    format!(
        "SELECT ID FROM information_schema.PROCESSLIST \
         WHERE ID <> CONNECTION_ID() AND INFO LIKE '%/* {} */%'",
        tag(holder)
    )
}

/// The statements around a request: what they change in the session, and how that is undone.
pub(super) struct Envelope {
    pub(super) holder: i64,
    /// The session's own values of the settings that the request changes.
    pub(super) own: Vec<(&'static str, u64)>,
    /// A Galera cluster may refuse `GET_LOCK`, as Percona XtraDB Cluster does.
    pub(super) is_in_a_cluster: bool,
}

impl Envelope {
    /// The whole message, for a client that waits for the answer for `left`.
    ///
    /// It holds the lock of its holder while it runs. No time-out ends a commit's wait for a disk or
    /// a replica, so the lock tells the holder's next request not to join that wait. In a cluster
    /// the comments do that, through [`earlier_requests`].
    pub(super) fn message(&self, prelude: &str, request: &Request, left: Duration) -> String {
        let (for_a_lock, for_the_client) = ((left / 2).as_secs().max(1), left.as_secs() + 2);
        let ours = self.own.iter().map(|&(name, own)| match name {
            ROW_LIMIT => (name, u64::MAX),
            SYNC_WAIT => (name, own | 1),
            _ if LOCK_TIMEOUTS.contains(&name) => (name, own.min(for_a_lock)),
            _ => (name, own.min(for_the_client)),
        });
        let tag = tag(self.holder);
        format!(
            "{}; {} {prelude} {ISOLATION} START /* {tag} */ TRANSACTION; {} {}",
            set(ours),
            self.unless_in_a_cluster(format!("DO GET_LOCK('{tag}', 0);")),
            statements(request),
            self.end("COMMIT"),
        )
    }

    /// An error stops a message where it is. This does what was left of it, without the commit.
    pub(super) fn clean_up(&self) -> String {
        self.end("ROLLBACK")
    }

    fn end(&self, verb: &str) -> String {
        let (tag, restore) = (tag(self.holder), set(self.own.iter().copied()));
        let unlock = self.unless_in_a_cluster(format!("DO RELEASE_LOCK('{tag}');"));
        format!("{verb} /* {tag} */ AND NO CHAIN NO RELEASE; {unlock} {restore}")
    }

    fn unless_in_a_cluster(&self, statement: String) -> String {
        if self.is_in_a_cluster { String::new() } else { statement }
    }
}

fn statements(request: &Request) -> String {
    match request {
        Request::Now => {
            "SELECT 'now', TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(6));".into()
        }
        Request::Read { namespace, key } => format!(
            "SELECT `key`, record FROM rimeid_records WHERE {};",
            rows(namespace, key.as_ref())
        ),
        // Every request takes its rows in the order of their keys, so two do not deadlock on them.
        Request::Write { namespace, swaps } => {
            swaps.iter().map(|swap| write(namespace, swap)).collect()
        }
        Request::Claims => String::new(),
        Request::Durability => FORGETS.into(),
    }
}

/// Makes one swap, and gives a row if it was made.
fn write(namespace: &Name, swap: &OwnedSwap) -> String {
    let (key, new) = (literal(swap.key.as_str()), literal(&swap.new));
    let change = match &swap.expected {
        None => format!(
            "INSERT IGNORE INTO rimeid_records (namespace, `key`, record) VALUES ({}, {key}, {new})",
            literal(namespace.as_str())
        ),
        // The cast keeps the comparison exact in a table that was made with a text column.
        Some(old) => format!(
            "UPDATE rimeid_records SET record = {new}, writes = writes + 1 \
             WHERE {} AND CAST(record AS BINARY) = {}",
            rows(namespace, Some(&swap.key)),
            literal(old)
        ),
    };
    format!("{change}; SELECT {key} AS k, '' FROM DUAL WHERE ROW_COUNT() = 1;")
}

/// The condition that picks a namespace's rows, or one of them.
fn rows(namespace: &Name, key: Option<&Name>) -> String {
    let key = key.map(|key| format!(" AND `key` = {}", literal(key.as_str()))).unwrap_or_default();
    format!("namespace = {}{key}", literal(namespace.as_str()))
}

fn set(settings: impl Iterator<Item = (&'static str, u64)>) -> String {
    let each: Vec<_> = settings.map(|(name, value)| format!("{name} = {value}")).collect();
    format!("SET SESSION {}", each.join(", "))
}

fn tag(holder: i64) -> String {
    format!("rimeid-{holder:x}")
}

fn literal(text: &str) -> String {
    let mut hex = String::from("X'");
    text.bytes().for_each(|byte| _ = write!(hex, "{byte:02x}"));
    hex + "'"
}
