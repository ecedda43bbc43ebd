//! The check that only etcd needs.

use std::time::Duration;

use rimeid::store::{Etcd, EtcdHistory};

use super::Finding;
use super::Grade::{Fine, Note, Warn};

/// Whether etcd's history is kept in bounds. etcd shows its command line but not its other
/// settings, so a young cluster that has yet to compact gets a note and not a warning.
pub fn history(etcd: &Etcd) -> Finding {
    match etcd.history() {
        Ok(EtcdHistory {
            revisions, bytes, quota, has_retention_flag, uncompacted_for, ..
        }) => grade(revisions, bytes, quota, uncompacted_for.filter(|_| !has_retention_flag)),
        Err(error) => (error.to_string(), Note("Make sure that auto-compaction is on.")),
    }
}

/// `uptime` is given if nothing shows that the member compacts.
pub fn grade(revisions: u64, bytes: u64, quota: Option<u64>, uptime: Option<Duration>) -> Finding {
    const LONG: Duration = Duration::from_secs(2 * 3600);
    let megabytes = |bytes: u64| format!("{:.1} MB", bytes as f64 / 1e6);
    let room = quota.map_or("no quota".into(), |quota| format!("a quota of {}", megabytes(quota)));
    let kept = format!("{revisions} revisions; {} in use, with {room}", megabytes(bytes));
    let fills = |part: u64| quota.is_some_and(|quota| bytes >= quota / part);
    let Some(uptime) = uptime else {
        let advice = "At its quota etcd refuses all writes. Shorten --auto-compaction-retention, or \
                      raise --quota-backend-bytes.";
        return (kept, if fills(2) { Warn(advice) } else { Fine });
    };
    let grade = if fills(10) || uptime >= LONG && revisions >= 10_000 {
        Warn(
            "At its quota etcd refuses all writes. Start every member with \
             --auto-compaction-retention=10m.",
        )
    } else {
        Note(
            "Start every member with --auto-compaction-retention=10m. If its environment or file \
             sets that, this note ends at the first compaction.",
        )
    };
    (format!("no sign of auto-compaction in {} min: {kept}", uptime.as_secs() / 60), grade)
}
