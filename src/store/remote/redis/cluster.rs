//! What a member of a Redis Cluster tells about the others.

use redis::aio::MultiplexedConnection;
use redis::{FromRedisValue, InfoDict, RedisError, Value, cmd};

use super::connect::explain;
use crate::store::StoreError;
use crate::store::remote::url::Endpoint;

#[derive(Clone)]
pub(super) struct Member {
    pub(super) endpoint: Endpoint,
    /// The random name that it keeps for life.
    pub(super) id: String,
    pub(super) is_primary: bool,
}

/// The members that serve slots and their replicas, as the one at `asked` knows them.
pub(super) async fn members(
    connection: &mut MultiplexedConnection,
    asked: &Endpoint,
) -> Result<Vec<Member>, StoreError> {
    let ranges: Vec<Vec<Value>> =
        cmd("CLUSTER").arg("SLOTS").query_async(connection).await.map_err(explain)?;
    let mut members: Vec<Member> = Vec::new();
    // A range has its first and last slot, its primary, and then its replicas.
    for (rank, node) in ranges.iter().flat_map(|range| range.iter().skip(2).enumerate()) {
        let fields = node.as_sequence().and_then(|fields| fields.get(..3)).unwrap_or_default();
        let (host, port, id): (Option<String>, u16, String) =
            FromRedisValue::from_redis_value(Value::Array(fields.into()))
                .map_err(|_| StoreError::new("the answer to CLUSTER SLOTS is malformed"))?;
        if members.iter().all(|member| member.id != id) {
            let endpoint = endpoint(&host.unwrap_or_default(), port, asked);
            members.push(Member { endpoint, id, is_primary: rank == 0 });
        }
    }
    Ok(members)
}

/// Whether the member says that it serves nothing, as one that is cut off from the majority does.
pub(super) async fn is_down(connection: &mut MultiplexedConnection) -> bool {
    let info = cmd("CLUSTER").arg("INFO").query_async::<InfoDict>(connection).await;
    info.is_ok_and(|info| info.get::<String>("cluster_state").as_deref() == Some("fail"))
}

/// The answer `MOVED` or `ASK`. The command was not run, so it is safe to send again.
pub(super) struct Redirect {
    pub(super) to: Endpoint,
    /// The slot is still on its way there, so the command must follow `ASKING`.
    pub(super) needs_asking: bool,
}

impl Redirect {
    pub(super) fn of(error: &RedisError, asked: &Endpoint) -> Option<Self> {
        let (host, port) = error.redirect_node()?.0.rsplit_once(':')?;
        let to = endpoint(host.trim_matches(['[', ']']), port.parse().ok()?, asked);
        Some(Self { to, needs_asking: error.code() == Some("ASK") })
    }
}

/// With no host, a member is on the same one as the member that was asked.
fn endpoint(host: &str, port: u16, asked: &Endpoint) -> Endpoint {
    Endpoint { host: if host.is_empty() { &asked.host } else { host }.into(), port }
}
