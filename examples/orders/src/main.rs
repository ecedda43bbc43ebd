//! An order service. Its node id is leased from the database that holds its orders.
//!
//! ```text
//! DATABASE_URL=postgres://app@localhost/shop LISTEN=127.0.0.1:3000 cargo run -p orders
//!
//! curl localhost:3000/orders --json '{"item": "tea"}'
//! curl 'localhost:3000/orders?limit=20'
//! curl 'localhost:3000/orders?limit=20&before=THE_LAST_ID_SEEN'
//! curl 'localhost:3000/orders?from=2027-01-01T00:00:00Z&to=2027-02-01T00:00:00Z'
//! curl localhost:3000/ready
//! ```

mod routes;

use std::env;
use std::error::Error;
use std::process::ExitCode;
use std::sync::Arc;

use rimeid::store::Postgres;
use rimeid::{Generator, Layout, Lease};
use sqlx::PgPool;
use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};

rimeid::scheme!(Orders = Layout::DEFAULT);

/// The key carries the time, so there is no `created_at` and no index on one. The lock keeps two
/// instances from creating the table at once.
const SCHEMA: &str = "SELECT pg_advisory_xact_lock(1); \
    CREATE TABLE IF NOT EXISTS orders (id bigint PRIMARY KEY, item text NOT NULL)";

struct Service {
    ids: Generator<Orders>,
    database: PgPool,
}

#[tokio::main]
async fn main() -> ExitCode {
    let Err(error) = serve().await else { return ExitCode::SUCCESS };
    eprintln!("error: {error}");
    ExitCode::FAILURE
}

async fn serve() -> Result<(), Box<dyn Error>> {
    let url = env::var("DATABASE_URL").map_err(|_| "set DATABASE_URL to postgres://...")?;
    let ids = Generator::builder().scheme().lease(Lease::new(Postgres::new(&url)?)).build()?;
    let database = PgPool::connect(&url).await?;
    sqlx::raw_sql(SCHEMA).execute(&database).await?;
    let service = Arc::new(Service { ids, database });

    let (mut terminate, mut interrupt) =
        (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    let listener = TcpListener::bind(env::var("LISTEN").unwrap_or("127.0.0.1:3000".into())).await?;
    eprintln!("node id {} is listening on {}", service.ids.node(), listener.local_addr()?);
    axum::serve(listener, routes::router(Arc::clone(&service)))
        .with_graceful_shutdown(async move {
            tokio::select! { _ = terminate.recv() => {}, _ = interrupt.recv() => {} }
        })
        .await?;

    // The requests are done. This lets the next instance have the node id at once.
    Ok(service.ids.close()?)
}
