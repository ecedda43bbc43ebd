//! An order service. Its node id is leased through the pool that serves its orders.
//!
//! ```text
//! DATABASE_URL=postgres://app@localhost/shop LISTEN=127.0.0.1:3000 cargo run -p orders
//!
//! curl localhost:3000/orders --json '{"item": "tea"}'
//! curl 'localhost:3000/orders?limit=20&before=THE_LAST_ID_SEEN'
//! curl 'localhost:3000/orders?from=2027-01-01T00:00:00Z&to=2027-02-01T00:00:00Z'
//! curl localhost:3000/ready localhost:3000/metrics
//! ```

mod routes;

use std::env;

use anyhow::Context;
use metrics_exporter_prometheus::PrometheusBuilder;
use rimeid::store::SqlxPool;
use rimeid::{Generator, Global, Lease};
use tokio::net::TcpListener;
use tokio::signal::ctrl_c;
use tokio::signal::unix::{SignalKind, signal};

rimeid::scheme!(Orders);

static IDS: Global<Generator<Orders>> = Global::new();

/// The key carries the time, so there is no `created_at` and no index on one. The lock keeps two
/// instances from creating the table at once.
const SCHEMA: &str = "SELECT pg_advisory_xact_lock(1); \
    CREATE TABLE IF NOT EXISTS orders (id bigint PRIMARY KEY, item text NOT NULL)";

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let metrics = PrometheusBuilder::new().install_recorder()?;
    let pool = sqlx::PgPool::connect(&env::var("DATABASE_URL").context("DATABASE_URL")?).await?;
    sqlx::raw_sql(SCHEMA).execute(&pool).await?;
    let lease = Lease::new(SqlxPool::postgres(pool.clone())?);
    let ids = IDS.init(Generator::builder().scheme().lease(lease).build_async().await?)?;

    let mut terminate = signal(SignalKind::terminate())?;
    let stop = async move {
        tokio::select! { _ = terminate.recv() => {}, _ = ctrl_c() => {} }
    };
    let listener = TcpListener::bind(env::var("LISTEN").unwrap_or("127.0.0.1:3000".into())).await?;
    eprintln!("node id {} is listening on {}", ids.node(), listener.local_addr()?);
    axum::serve(listener, routes::router(pool, metrics)).with_graceful_shutdown(stop).await?;

    // The requests are done. This lets the next instance have the node id at once.
    if let Err(why) = ids.close_async().await {
        eprintln!("the lease will run out by itself: {why}");
    }
    Ok(())
}
