//! The stores that serve a fleet, and what they share: requests, URLs, TLS and failover.

#[cfg(any(
    feature = "mysql-no-provider",
    feature = "postgres-no-provider",
    feature = "postgres-pool",
    feature = "redis-no-provider"
))]
mod claims;
#[cfg(feature = "etcd")]
pub(super) mod etcd;
#[cfg(any(feature = "etcd", feature = "postgres-no-provider", feature = "redis-no-provider"))]
mod failover;
#[cfg(feature = "kubernetes-no-provider")]
pub(super) mod kubernetes;
#[cfg(feature = "mysql-no-provider")]
pub(super) mod mysql;
#[cfg(any(feature = "mysql-no-provider", feature = "postgres-pool"))]
pub(super) mod pool;
#[cfg(feature = "postgres-no-provider")]
pub(super) mod postgres;
#[cfg(feature = "redis-no-provider")]
pub(super) mod redis;
#[cfg(any(
    feature = "mysql-no-provider",
    feature = "postgres-no-provider",
    feature = "postgres-pool",
    feature = "redis-no-provider"
))]
mod request;
#[cfg(any(
    feature = "mysql-no-provider",
    feature = "postgres-no-provider",
    feature = "postgres-pool"
))]
mod sql;
#[cfg(any(
    feature = "etcd",
    feature = "kubernetes-no-provider",
    feature = "postgres-no-provider",
    feature = "redis-no-provider"
))]
mod tls;
#[cfg(any(
    feature = "etcd",
    feature = "kubernetes-no-provider",
    feature = "mysql-no-provider",
    feature = "postgres-no-provider",
    feature = "redis-no-provider"
))]
mod url;
