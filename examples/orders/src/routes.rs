//! The service's requests.

use std::time::{SystemTime, UNIX_EPOCH};

use axum::extract::{Query, State};
use axum::http::StatusCode;
use axum::response::{ErrorResponse, Result};
use axum::{Json, Router, routing::get};
use jiff::Timestamp;
use metrics_exporter_prometheus::PrometheusHandle;
use rimeid::Id;
use sqlx::PgPool;

use crate::{IDS, Orders};

pub fn router(pool: PgPool, metrics: PrometheusHandle) -> Router {
    Router::new()
        .route("/orders", get(list).post(create))
        .route("/ready", get(ready))
        .route("/metrics", get(async move || metrics.render()))
        .with_state(pool)
}

#[derive(serde::Deserialize)]
struct NewOrder {
    item: String,
}

/// In JSON the ID is a string, which JavaScript cannot round.
#[derive(serde::Serialize, sqlx::FromRow)]
struct Order {
    id: Id<Orders>,
    item: String,
}

async fn create(pool: State<PgPool>, new: Json<NewOrder>) -> Result<(StatusCode, Json<Order>)> {
    let id = IDS.get().map_err(unavailable)?.next_id_async().await.map_err(unavailable)?;
    let insert = sqlx::query_as("INSERT INTO orders VALUES ($1, $2) RETURNING *").bind(id);
    let order = insert.bind(&new.item).fetch_one(&*pool).await.map_err(unavailable)?;
    Ok((StatusCode::CREATED, Json(order)))
}

#[derive(serde::Deserialize)]
struct Page {
    from: Option<Timestamp>,
    to: Option<Timestamp>,
    /// The last ID of the page before.
    before: Option<Id<Orders>>,
    limit: Option<u16>,
}

/// The newest orders first, within a time range if one is given.
///
/// Paging by key repeats no row, and skips none that was committed when the first page was read.
/// To follow a table as it grows, go upwards instead, and stop at [`Id::settled`].
async fn list(pool: State<PgPool>, page: Query<Page>) -> Result<Json<Vec<Order>>> {
    let from = page.from.map_or(Ok(UNIX_EPOCH), SystemTime::try_from).map_err(bad_request)?;
    let to = SystemTime::try_from(page.to.unwrap_or(Timestamp::MAX)).map_err(bad_request)?;
    let ids = Id::<Orders>::range(from..to).map_err(bad_request)?;
    let sql = "SELECT * FROM orders WHERE id >= $1 AND id < $2 ORDER BY id DESC LIMIT $3";
    let rows =
        sqlx::query_as(sql).bind(ids.start).bind(ids.end.min(page.before.unwrap_or(ids.end)));
    let rows = rows.bind(i32::from(page.limit.unwrap_or(50).min(1000))).fetch_all(&*pool);
    Ok(Json(rows.await.map_err(unavailable)?))
}

/// It rides out a short outage of the database, and fails before the IDs stop.
async fn ready() -> Result<&'static str> {
    let health = IDS.health();
    match (health.is_ready(), health.problem) {
        (false, Some(problem)) => Err(unavailable(problem)),
        _ => Ok("ready\n"),
    }
}

fn bad_request(why: impl ToString) -> ErrorResponse {
    (StatusCode::BAD_REQUEST, why.to_string()).into()
}

fn unavailable(why: impl ToString) -> ErrorResponse {
    (StatusCode::SERVICE_UNAVAILABLE, why.to_string()).into()
}
