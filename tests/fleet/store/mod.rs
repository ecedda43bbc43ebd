//! Each store on its server.

mod access;
mod bulk;
mod canned_answers;
mod etcd;
mod kubernetes;
mod kubernetes_mock;
mod mysql;
#[cfg(feature = "postgres-pool")]
mod pool;
mod postgres;
mod postgres_tls;
mod postgres_url;
mod postgres_waits;
mod redis;
mod redis_failover;
