//! Replies in JSON, and refusals.

use axum::body::Body;
use axum::http::header::{CONTENT_TYPE, RETRY_AFTER};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use serde_json::json;

pub fn json_reply(json: impl Into<Body>) -> Response {
    let mut reply = Response::new(json.into());
    reply.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    reply
}

pub struct Refusal {
    status: StatusCode,
    /// No release changes it.
    name: &'static str,
    cause: String,
}

impl Refusal {
    pub fn new(status: StatusCode, name: &'static str, cause: impl Into<String>) -> Self {
        Self { status, name, cause: cause.into() }
    }

    pub fn bad(cause: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, "bad_request", cause)
    }

    pub fn unavailable(name: &'static str, cause: impl Into<String>) -> Self {
        Self::new(StatusCode::SERVICE_UNAVAILABLE, name, cause)
    }

    /// Counts it in the metrics, and gives its body.
    pub fn record(self) -> String {
        metrics::counter!("rimeid_refused_requests_total", "error" => self.name).increment(1);
        format!("{}\n", json!({ "error": self.cause, "name": self.name }))
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let status = self.status;
        let retry = (status == StatusCode::SERVICE_UNAVAILABLE).then_some([(RETRY_AFTER, "1")]);
        (status, retry, json_reply(self.record())).into_response()
    }
}
