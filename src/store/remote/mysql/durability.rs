//! What the server's variables tell about losing a commit, beyond the settings that refuse a store.

use super::variables::Variables;
use crate::store::remote::request::{Row, grade};

pub(super) const IS_IN_A_CLUSTER: &str = "wsrep_on";
pub(super) const SEMI_SYNC: &str = "rpl_semi_sync_master_enabled";
pub(super) const WAITS_WITH_NO_REPLICA: &str = "rpl_semi_sync_master_wait_no_slave";
const TIMEOUT: &str = "rpl_semi_sync_master_timeout";
const AWAITED_REPLICAS: &str = "rpl_semi_sync_master_wait_for_slave_count";

/// How many commits have returned with no replica's acknowledgement.
pub(super) const UNACKNOWLEDGED: &str = "rpl_semi_sync_master_no_tx";
pub(super) const IS_WAITING: &str = "rpl_semi_sync_master_status";
pub(super) const SEMI_SYNC_REPLICAS: &str = "rpl_semi_sync_master_clients";
/// Only MariaDB shows this to every account.
const REPLICAS: &str = "slaves_connected";

/// A time-out of a day, in milliseconds, is taken to outlast any outage.
const LONG_ENOUGH: u64 = 86_400_000;

/// What [`findings`] needs.
pub(super) const SETTINGS: [&str; 11] = [
    IS_IN_A_CLUSTER,
    SEMI_SYNC,
    WAITS_WITH_NO_REPLICA,
    TIMEOUT,
    AWAITED_REPLICAS,
    "debug_no_sync",
    "group_replication_group_name",
    "innodb_doublewrite",
    "innodb_flush_method",
    "log_bin",
    "sql_log_bin",
];
pub(super) const STATUS: [&str; 5] =
    [IS_WAITING, SEMI_SYNC_REPLICAS, REPLICAS, "innodb_redo_log_enabled", "slave_running"];

/// Whether each commit waits for a replica at present.
pub(super) fn commits_wait(server: &Variables) -> bool {
    let has_a_replica = server.number(SEMI_SYNC_REPLICAS).is_some_and(|count| count > 0);
    server.is_on(IS_WAITING) && (has_a_replica || server.is_on(WAITS_WITH_NO_REPLICA))
}

/// Rows for the answer to `Request::Durability`.
pub(super) fn findings(server: &Variables) -> Vec<Row> {
    let mut found = Findings::default();
    found.on_the_disk(server);
    if server.is_on(IS_IN_A_CLUSTER) || !server.text("group_replication_group_name").is_empty() {
        found.unknown(
            "it is one member of a cluster, whose other members and quorum are not checked",
        );
    } else if server.is_on("log_bin") {
        found.on_the_replicas(server);
    }
    if server.is_on("slave_running") {
        found.risk("read_only", "OFF on a replica, whose records can be stale or overwritten");
    }
    found.0
}

#[derive(Default)]
struct Findings(Vec<Row>);

impl Findings {
    fn on_the_disk(&mut self, server: &Variables) {
        if ["nosync", "littlesync"].contains(&server.text("innodb_flush_method")) {
            self.risk("innodb_flush_method", "one that skips syncs");
        }
        if server.is_on("debug_no_sync") {
            self.risk("debug_no_sync", "ON, which skips syncs");
        }
        if server.is_off("innodb_redo_log_enabled") {
            self.risk("the redo log", "disabled, so a crash loses the data");
        }
        if !["ON", "DETECT_AND_RECOVER"].contains(&server.text("innodb_doublewrite")) {
            self.unknown(
                "innodb_doublewrite is not ON, which is safe only if no page is ever torn",
            );
        }
    }

    fn on_the_replicas(&mut self, server: &Variables) {
        if server.is_off("sql_log_bin") {
            self.risk("sql_log_bin", "OFF for the session, so no replica gets its writes");
        }
        if server.is_on(SEMI_SYNC) {
            return self.on_semi_sync(server);
        }
        match server.number(REPLICAS) {
            Some(0) => {}
            Some(_) => self.risk("replication", "asynchronous, so a failover can lose commits"),
            None => self.unknown(
                "the binary log is on and semi-synchronous replication is not, and the server does \
                 not show whether it has replicas",
            ),
        }
    }

    fn on_semi_sync(&mut self, server: &Variables) {
        if server.is_off(IS_WAITING) {
            self.risk("semi-synchronous replication", "not waiting for a replica at present");
        }
        if server.is_off(WAITS_WITH_NO_REPLICA) {
            let words = "OFF, so no commit waits while the replicas are away";
            self.risk(server.own_name(WAITS_WITH_NO_REPLICA), words);
        }
        if let Some(ms) = server.number(TIMEOUT).filter(|&ms| ms < LONG_ENOUGH) {
            let words = format!("{ms} ms, after which no commit waits (make it a day or more)");
            self.risk(server.own_name(TIMEOUT), &words);
        }
        let replicas = server.number(REPLICAS).or(server.number(SEMI_SYNC_REPLICAS)).unwrap_or(0);
        if replicas > server.number(AWAITED_REPLICAS).unwrap_or(1) {
            self.unknown(&format!(
                "a commit waits for only some of the {replicas} replicas, and the server cannot \
                 tell which of them a failover would promote"
            ));
        }
    }

    fn risk(&mut self, subject: &str, words: &str) {
        self.0.push(Row::new(grade::AT_RISK, format!("{subject} is {words}")));
    }

    fn unknown(&mut self, words: &str) {
        self.0.push(Row::new(grade::UNKNOWN, words));
    }
}
