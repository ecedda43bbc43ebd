//! The requests and their replies. `docs/openapi.json` describes them.

use std::time::Duration;

use axum::Router;
use axum::body::Bytes;
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::response::Response;
use axum::routing::{get, post};
use metrics_exporter_prometheus::PrometheusHandle;
use rimeid::Layout;
use serde_json::json;
use tokio::sync::{Semaphore, SemaphorePermit, SetOnce};
use tokio::time::{Instant, timeout, timeout_at};

use super::id_list::IdList;
use super::issuer::Issuer;
use super::query::{Order, parameters};
use super::reply::{Refusal, json_reply};
use crate::commands::decode;
use crate::input::id::Parser;

/// How long a request waits for memory, and for how much of its start the server holds requests.
const MAX_WAIT: Duration = Duration::from_secs(10);
/// A reply of up to this many bytes never waits for memory.
const SMALL_REPLY: usize = 16 * 1024;
/// A permit for each byte that the larger replies may hold between them, until they are sent.
static MEMORY: Semaphore = Semaphore::const_new(64 << 20);

/// What the requests share.
pub struct Service {
    /// Set once there is a node id. `/live` must answer before that, as through a quarantine.
    pub issuer: SetOnce<Issuer>,
    /// A start that takes longer must not fill every connection with a request that waits for it.
    start_is_due: Instant,
    parser: Parser,
    layout: Layout,
}

impl Service {
    pub fn new(parser: Parser, layout: Layout) -> Self {
        Self { issuer: SetOnce::new(), start_is_due: Instant::now() + MAX_WAIT, parser, layout }
    }

    async fn issuer(&self) -> Result<&Issuer, Refusal> {
        if let Some(issuer) = self.issuer.get() {
            return Ok(issuer);
        }
        let starting = |_| Refusal::unavailable("starting", "the server has no node id yet");
        Box::pin(timeout_at(self.start_is_due, self.issuer.wait())).await.map_err(starting)
    }
}

pub fn router(service: &'static Service, metrics: PrometheusHandle) -> Router {
    let openapi = include_str!("../../../docs/openapi.json");
    Router::new()
        .route("/ids", post(ids))
        .route("/decode", get(decode))
        .route("/live", get(async || json_reply("{\"live\":true}\n")))
        .route("/ready", get(ready))
        .route("/metrics", get(async move || metrics.render()))
        .route("/openapi.json", get(async move || json_reply(openapi)))
        .method_not_allowed_fallback(async || {
            let why = "use POST for /ids, since a cache may repeat a GET, and GET for the rest";
            Refusal::new(StatusCode::METHOD_NOT_ALLOWED, "method_not_allowed", why)
        })
        .fallback(async || Refusal::new(StatusCode::NOT_FOUND, "not_found", "try POST /ids"))
        .with_state(service)
}

async fn ids(State(service): State<&Service>, request: Request) -> Result<Response, Refusal> {
    let query = request.uri().query().unwrap_or_default();
    let order = Order::read(query, &service.parser.keys).map_err(Refusal::bad)?;
    let (issuer, size) = (service.issuer().await?, IdList::size(&order));
    let memory = if size > SMALL_REPLY { Some(Box::pin(reserve(size)).await?) } else { None };
    let json = issuer.json(&order).await?;
    Ok(match memory {
        Some(_memory) => json_reply(Bytes::from_owner(LargeReply { json, _memory })),
        None => json_reply(json),
    })
}

async fn reserve(bytes: usize) -> Result<SemaphorePermit<'static>, Refusal> {
    match timeout(MAX_WAIT, MEMORY.acquire_many(bytes as u32)).await {
        Ok(Ok(memory)) => Ok(memory),
        _ => Err(Refusal::unavailable(
            "busy",
            "too many large replies are unsent; ask for fewer IDs",
        )),
    }
}

struct LargeReply {
    json: Vec<u8>,
    _memory: SemaphorePermit<'static>,
}

impl AsRef<[u8]> for LargeReply {
    fn as_ref(&self) -> &[u8] {
        &self.json
    }
}

async fn decode(State(service): State<&Service>, request: Request) -> Result<Response, Refusal> {
    let query = request.uri().query().unwrap_or_default();
    let [text] = parameters(query, ["id"]).map_err(Refusal::bad)?;
    let text = text.filter(|text| !text.is_empty());
    let text = text.ok_or_else(|| Refusal::bad("give an ID, as in /decode?id=TEXT"))?;
    let id = service.parser.parse(&text).map_err(|invalid| Refusal::bad(invalid.why))?;
    let explained = decode::explain(id, &service.layout).map_err(Refusal::bad)?;
    Ok(json_reply(format!("{}\n", decode::to_json(&explained))))
}

async fn ready(State(service): State<&Service>) -> Result<Response, Refusal> {
    let issuer = service.issuer().await?;
    let health = issuer.snowflakes.health();
    if let (false, Some(problem)) = (health.is_ready(), &health.problem) {
        return Err(Refusal::unavailable(problem.name(), problem.to_string()));
    }
    let mut body = json!({ "ready": true });
    if let Some(problem) = issuer.problem(health) {
        body["problem"] = json!({ "error": problem.to_string(), "name": problem.name() });
    }
    Ok(json_reply(format!("{body}\n")))
}
