//! The service's requests.

use std::fmt::Display;
use std::sync::Arc;
use std::time::{SystemTime, UNIX_EPOCH};

use axum::extract::{Query, State};
use axum::http::StatusCode;
use axum::routing::get;
use axum::{Json, Router};
use jiff::Timestamp;
use rimeid::Id;
use serde::{Deserialize, Serialize};

use crate::{Orders, Service};

type Reply<T> = Result<T, (StatusCode, String)>;

pub fn router(service: Arc<Service>) -> Router {
    Router::new()
        .route("/orders", get(list).post(create))
        .route("/ready", get(ready))
        .with_state(service)
}

#[derive(Deserialize)]
struct NewOrder {
    item: String,
}

/// In JSON the ID is a string, which JavaScript cannot round.
#[derive(Serialize)]
struct Order {
    id: Id<Orders>,
    item: String,
    created_ms: u64,
}

impl Order {
    fn new((id, item): (Id<Orders>, String)) -> Self {
        Self { id, item, created_ms: id.unix_ms() }
    }
}

async fn create(
    State(service): State<Arc<Service>>,
    Json(NewOrder { item }): Json<NewOrder>,
) -> Reply<(StatusCode, Json<Order>)> {
    let id = service.ids.next_id_async().await.map_err(unavailable)?;
    let insert = sqlx::query("INSERT INTO orders VALUES ($1, $2)").bind(id).bind(&item);
    insert.execute(&service.database).await.map_err(unavailable)?;
    Ok((StatusCode::CREATED, Json(Order::new((id, item)))))
}

#[derive(Deserialize)]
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
async fn list(
    State(service): State<Arc<Service>>,
    Query(page): Query<Page>,
) -> Reply<Json<Vec<Order>>> {
    let from = page.from.map_or(Ok(UNIX_EPOCH), SystemTime::try_from).map_err(bad_request)?;
    let to = SystemTime::try_from(page.to.unwrap_or(Timestamp::MAX)).map_err(bad_request)?;
    let ids = Id::<Orders>::range(from..to).map_err(bad_request)?;
    let rows = sqlx::query_as(
        "SELECT id, item FROM orders WHERE id >= $1 AND id < $2 ORDER BY id DESC LIMIT $3",
    )
    .bind(ids.start)
    .bind(ids.end.min(page.before.unwrap_or(ids.end)))
    .bind(i32::from(page.limit.unwrap_or(50).min(1000)))
    .fetch_all(&service.database);
    Ok(Json(rows.await.map_err(unavailable)?.into_iter().map(Order::new).collect()))
}

/// It rides out a short outage of the database, and fails before the IDs stop.
async fn ready(State(service): State<Arc<Service>>) -> Reply<&'static str> {
    let health = service.ids.health();
    match (health.is_ready(), health.problem) {
        (false, Some(problem)) => Err(unavailable(problem)),
        _ => Ok("ready\n"),
    }
}

fn bad_request(why: impl Display) -> (StatusCode, String) {
    (StatusCode::BAD_REQUEST, format!("{why}\n"))
}

fn unavailable(why: impl Display) -> (StatusCode, String) {
    (StatusCode::SERVICE_UNAVAILABLE, format!("{why}\n"))
}
