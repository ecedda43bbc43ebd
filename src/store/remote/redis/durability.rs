//! What lets a server lose a write: its settings, and its replicas.

use std::collections::HashMap;

use redis::aio::MultiplexedConnection;
use redis::{FromRedisValue, InfoDict, RedisResult, Value};

use crate::store::remote::request::{Row, grade};

/// The settings under which a write is synced before it is answered and is never evicted, each with
/// the starts of the values that will do. The `volatile` policies evict only keys that expire.
const DURABLE: [(&str, &[&str]); 4] = [
    ("appendonly", &["yes"]),
    ("appendfsync", &["always"]),
    ("no-appendfsync-on-rewrite", &["no"]),
    ("maxmemory-policy", &["noeviction", "volatile-"]),
];

/// What the settings and `INFO` tell, from one exchange.
pub(super) async fn findings(server: &mut MultiplexedConnection) -> RedisResult<Vec<Row>> {
    // Redis 6 gives one setting, and one section, at a time.
    let mut commands = redis::pipe();
    for (name, _) in DURABLE {
        commands.cmd("CONFIG").arg("GET").arg(name);
    }
    commands.cmd("INFO").arg("replication").cmd("INFO").arg("commandstats");
    let mut answers: Vec<Value> = commands.ignore_errors().query_async(server).await?;
    let sections: Vec<String> = allowed(answers.split_off(DURABLE.len()))?;
    let info = InfoDict::new(&sections.join("\n"));
    let settings: Vec<HashMap<String, String>> = allowed(answers)?;
    let shown: HashMap<_, _> = settings.into_iter().flatten().collect();

    let mut findings = Vec::new();
    for (name, good) in DURABLE {
        findings.push(match shown.get(name) {
            Some(value) if good.iter().any(|start| value.starts_with(start)) => continue,
            Some(value) => Row::new(grade::FORGETS, format!("{name} is {value}, not {}", good[0])),
            None => Row::new(grade::HIDDEN, format!("{name} is not shown to be {}", good[0])),
        });
    }
    findings.extend(replicas(&info));
    if has_succeeded(&info, "config|set") && !has_succeeded(&info, "config|rewrite") {
        findings.push(unchecked(
            "CONFIG SET has been used and CONFIG REWRITE has not, so a restart may bring other \
             settings",
        ));
    }
    Ok(findings)
}

/// `WAIT` would not make a failover safe: it counts the replicas that have a write, and has no say in
/// which one is promoted.
fn replicas(info: &InfoDict) -> Option<Row> {
    match info.get::<u32>("connected_slaves") {
        None => Some(unchecked("replicas cannot be seen, since this user may not run INFO")),
        // The backlog outlives the last replica by `repl-backlog-ttl`. A backup can start one too.
        Some(0) if info.get("repl_backlog_active") == Some(1) => Some(unchecked(
            "it has had a replica, and a failover to one that is cut off would lose writes",
        )),
        Some(0) => None,
        Some(count) => Some(Row::new(
            grade::AT_RISK,
            format!(
                "the number of replicas is {count}, and a failover loses the writes that have not \
                 reached them"
            ),
        )),
    }
}

/// Whether `command` has, since the server started. Redis 6 does not count subcommands.
fn has_succeeded(info: &InfoDict, command: &str) -> bool {
    let counts: String = info.get(&format!("cmdstat_{command}")).unwrap_or_default();
    let count = |name: &str| {
        let value = counts.split(',').find_map(|pair| pair.strip_prefix(name));
        value.and_then(|value| value.parse::<u64>().ok()).unwrap_or(0)
    };
    count("calls=") > count("failed_calls=")
}

fn unchecked(why: &str) -> Row {
    Row::new(grade::UNKNOWN, why)
}

/// The answers to those commands that this user may run.
fn allowed<T: FromRedisValue>(answers: Vec<Value>) -> RedisResult<Vec<T>> {
    let mut allowed = Vec::new();
    for answer in answers {
        match answer.extract_error() {
            // Managed services remove a command, or keep it from their users.
            Err(refusal) if matches!(refusal.code(), Some("ERR" | "NOPERM")) => {}
            answer => allowed.push(T::from_redis_value(answer?)?),
        }
    }
    Ok(allowed)
}
