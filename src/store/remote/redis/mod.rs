//! A store in hashes of Redis or Valkey.

mod client;
mod cluster;
mod commands;
mod connect;
mod discovery;
mod durability;
mod url;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use self::client::Client;
use self::discovery::Discovery;
use self::url::RedisUrl;
use super::request::{Request, Row, Server, store_for_server};
use crate::error::Error;
use crate::store::Bridge;
use crate::store::StoreError;

/// A store in Redis 6 or later, or in Valkey: one server, a Redis Cluster, or the primary that
/// Sentinels name. Each namespace is the hash `rimeid:NAMESPACE`.
///
/// **Redis forgets by default.** A server that does not sync each write, or may evict its keys,
/// [forgets](crate::store::Durability::Forgets). It gives no tickets, and node ids only to a lease with the
/// [quarantine](crate::Lease::quarantine). A server with replicas is not refused, but its
/// [durability](crate::store::Store::durability) is at risk. [The guide](crate::guide::redis) has the settings,
/// and covers replicas and managed services.
///
/// A store and its clones share one connection, which is closed a moment after the last request. The
/// store works inside and outside a tokio runtime, and in a child of `fork`.
#[derive(Clone)]
pub struct Redis {
    discovery: Arc<Discovery>,
    bridge: Bridge<Client>,
}

impl Redis {
    /// A store at `redis://user:password@host:port/database`, or `rediss://...` for TLS. It is not
    /// contacted yet.
    ///
    /// For a cluster, give one or more of its members, with commas between. For Sentinel, give the
    /// Sentinels and the primary's name: `redis://:password@one,two,three?master=mymaster`.
    ///
    /// # Errors
    ///
    /// If the URL is malformed, or has an option that the store cannot honour.
    pub fn new(url: &str) -> Result<Self, Error> {
        let url = RedisUrl::parse(url).map_err(|why| Error::setting("store", why))?;
        let discovery = Arc::new(Discovery::new(url));
        let theirs = Arc::clone(&discovery);
        Ok(Self { discovery, bridge: Bridge::new(move || Client::connect(Arc::clone(&theirs))) })
    }

    /// Sets how long a request may take, connecting included. The default is 3 s.
    #[must_use]
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { bridge: self.bridge.timeout(timeout), ..self }
    }
}

impl Server for Redis {
    fn send(&self, request: Request) -> Result<Vec<Row>, StoreError> {
        self.bridge.run(move |client| client.run(request))
    }

    fn address(&self) -> Option<String> {
        Some(format!("{self:?}"))
    }
}

store_for_server!(Redis);

/// Shows where the store is, and no password.
impl fmt::Debug for Redis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let RedisUrl { tls, endpoints, database, sentinel, .. } = &self.discovery.url;
        let scheme = if tls.is_some() { "rediss" } else { "redis" };
        let servers: Vec<_> = endpoints.iter().map(ToString::to_string).collect();
        write!(f, "{scheme}://{}/{database}", servers.join(","))?;
        sentinel.iter().try_for_each(|sentinel| write!(f, "?master={}", sentinel.master))
    }
}
