//! HTTP on one connection.

use std::convert::Infallible;
use std::future::poll_fn;
use std::pin::Pin;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::SystemTime;

use axum::Router;
use axum::body::{Body, HttpBody};
use axum::http::header::{CACHE_CONTROL, CONNECTION, HOST};
use axum::http::request::Parts;
use axum::http::{HeaderValue, Request, StatusCode, Version};
use axum::response::{IntoResponse, Response};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::TokioIo;
use hyper_util::service::TowerToHyperService;
use tokio::io::{self, AsyncWriteExt};
use tokio::time::timeout;

use super::activity::{Activity, GRACE, Observed, Wait};
use super::bare_refusal::Intercepted;
use super::listener::Stream;
use super::reply::Refusal;

/// The largest head of a request, and how much of earlier replies may be unsent when the next is made.
const BUFFER: usize = 16 * 1024;
const MAX_BODY: u64 = 1024;
const NO_BODY: &str = "give the parameters in the URL, and no body";

/// What all connections share.
pub struct Http {
    router: TowerToHyperService<Router>,
    /// Relaxed: a reply that misses a change only leaves the closing to a later one.
    keeps_alive: AtomicBool,
}

impl Http {
    pub fn new(router: Router) -> Self {
        Self { router: TowerToHyperService::new(router), keeps_alive: AtomicBool::new(true) }
    }

    /// Without it, each reply tells its client that the connection ends, and so no request is lost.
    pub fn set_keep_alive(&self, keeps_alive: bool) {
        self.keeps_alive.store(keeps_alive, Relaxed);
    }

    /// Answers requests until the connection ends or is dismissed.
    pub async fn serve_connection(&self, mut stream: Pin<Box<dyn Stream>>, activity: &Activity) {
        let (observed, mut unparsed) = (Observed { stream: stream.as_mut(), activity }, None);
        let io = TokioIo::new(Intercepted { stream: observed, status: &mut unparsed });
        let service = service_fn(|request| self.answer(request, activity));
        // hyper's own time-out cannot tell an idle client from a slow one, and sends no 408.
        let connection = http1::Builder::new()
            .header_read_timeout(None)
            .half_close(true)
            .max_buf_size(BUFFER)
            .serve_connection(io, service);
        let wait = tokio::select! {
            // A request that has just come is answered, and so undoes a dismissal.
            biased;
            _ = connection => None,
            wait = activity.dismissed() => Some(wait),
        };
        let too_slow = (wait == Some(Wait::RestOfRequest)).then_some(StatusCode::REQUEST_TIMEOUT);
        if let Some(status) = unparsed.or(too_slow) {
            let refuse = async {
                stream.write_all(refusal_of_an_unread_request(status).as_bytes()).await?;
                stream.shutdown().await?;
                // To close with bytes unread would reset the connection, and could lose the reply.
                io::copy(&mut stream, &mut io::sink()).await
            };
            let _ = timeout(GRACE, refuse).await;
        }
    }

    async fn answer(
        &self,
        request: Request<Incoming>,
        activity: &Activity,
    ) -> Result<Response, Infallible> {
        let (head, body) = request.into_parts();
        let checked = check_empty(body).await.and_then(|()| check_host(&head));
        activity.begin_answer();
        let is_whole = checked.is_ok();
        let Ok(mut reply) = match checked {
            Ok(()) => self.router.call(Request::from_parts(head, Body::empty())).await,
            Err(refusal) => Ok(refusal.into_response()),
        };
        // A cached reply would be a duplicate.
        reply.headers_mut().insert(CACHE_CONTROL, HeaderValue::from_static("no-store"));
        if !(is_whole && self.keeps_alive.load(Relaxed)) {
            reply.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
        }
        activity.end_answer();
        Ok(reply)
    }
}

/// RFC 9112, 3.2. Its value is not compared with anything, and HTTP/1.0 may leave it out.
fn check_host(head: &Parts) -> Result<(), Refusal> {
    let is_valid = |host: &[u8]| {
        // Clients of a Unix socket send its path, percent-encoded or not, or nothing.
        host.iter().all(|byte| byte.is_ascii_graphic() && *byte != b'@')
    };
    let mut hosts = head.headers.get_all(HOST).iter();
    match (hosts.next(), hosts.next()) {
        (None, _) if head.version < Version::HTTP_11 => Ok(()),
        (Some(host), None) if is_valid(host.as_bytes()) => Ok(()),
        _ => Err(Refusal::bad("give one Host header, with a host and perhaps a port")),
    }
}

/// Many clients send `{}` with any request. Anything more would be a wish that goes unheard.
async fn check_empty(mut body: Incoming) -> Result<(), Refusal> {
    let mut bytes = Vec::new();
    loop {
        if body.size_hint().lower().saturating_add(bytes.len() as u64) > MAX_BODY {
            return Err(Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, "too_large", NO_BODY));
        }
        match poll_fn(|context| Pin::new(&mut body).poll_frame(context)).await {
            Some(Ok(frame)) => bytes.extend(frame.into_data().unwrap_or_default()),
            Some(Err(_)) => return Err(Refusal::bad("the body is cut short or malformed")),
            None if matches!(bytes.trim_ascii(), b"" | b"{}") => return Ok(()),
            None => return Err(Refusal::bad(NO_BODY)),
        }
    }
}

/// The whole reply, since hyper passes ours on only for a request that it has read.
fn refusal_of_an_unread_request(status: StatusCode) -> String {
    let (name, cause) = match status {
        StatusCode::REQUEST_TIMEOUT => ("too_slow", "the request came too slowly"),
        StatusCode::BAD_REQUEST => ("bad_request", "the request is not valid HTTP/1.1"),
        _ => ("too_large", "the request's head is too large"),
    };
    let body = Refusal::new(status, name, cause).record();
    format!(
        "HTTP/1.1 {status}\r\ncontent-type: application/json\r\ncache-control: no-store\r\n\
         connection: close\r\ncontent-length: {}\r\ndate: {}\r\n\r\n{body}",
        body.len(),
        httpdate::fmt_http_date(SystemTime::now())
    )
}
