//! The commands of each request.

use std::collections::HashMap;

use redis::aio::MultiplexedConnection;
use redis::{RedisResult, cmd};

use super::durability;
use crate::store::Name;
use crate::store::remote::request::{Request, Row};

/// Takes a key, a flag for whether a record is expected, that record, and the new one, for each swap.
/// Gives the keys of the swaps that it made. The server runs a script as one atomic step.
const SWAP: &str = "
    local made = {}
    for i = 1, #ARGV, 4 do
        if redis.call('HGET', KEYS[1], ARGV[i]) == (ARGV[i + 1] == '1' and ARGV[i + 2]) then
            redis.call('HSET', KEYS[1], ARGV[i], ARGV[i + 3])
            made[#made + 1] = ARGV[i]
        end
    end
    return made";

pub(super) async fn run(
    server: &mut MultiplexedConnection,
    request: &Request,
) -> RedisResult<Vec<Row>> {
    let hash = |namespace: &Name| format!("rimeid:{namespace}");
    let row = |key: &[u8], value: &[u8]| Row {
        key: String::from_utf8_lossy(key).into(),
        value: String::from_utf8_lossy(value).into(),
    };
    Ok(match request {
        Request::Now => {
            let (seconds, micros): (u64, u32) = cmd("TIME").query_async(server).await?;
            vec![Row { key: "now".into(), value: format!("{seconds}{micros:06}") }]
        }
        Request::Read { namespace, key: Some(key) } => {
            let found: Option<Vec<u8>> =
                cmd("HGET").arg(hash(namespace)).arg(key.as_str()).query_async(server).await?;
            found.iter().map(|record| row(key.as_str().as_bytes(), record)).collect()
        }
        Request::Read { namespace, key: None } => {
            let found: HashMap<Vec<u8>, Vec<u8>> =
                cmd("HGETALL").arg(hash(namespace)).query_async(server).await?;
            found.iter().map(|(key, record)| row(key, record)).collect()
        }
        Request::Write { namespace, swaps } => {
            let mut script = cmd("EVAL");
            script.arg(SWAP).arg(1).arg(hash(namespace));
            for swap in swaps {
                let old = swap.expected.as_deref();
                script.arg((swap.key.as_str(), old.is_some(), old.unwrap_or_default(), &swap.new));
            }
            let made: Vec<String> = script.query_async(server).await?;
            made.into_iter().map(|key| Row { key, value: String::new() }).collect()
        }
        Request::Claims => Vec::new(),
        Request::Durability => durability::findings(server).await?,
    })
}
