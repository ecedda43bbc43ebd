//! Requests to etcd's JSON gateway: TLS, logging in, and moving on from a member that is down.

use std::path::Path;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant, SystemTime};

use serde_json::{Value, json};
use ureq::Agent;
use ureq::tls::{Certificate, ClientCert, PemItem, PrivateKey, RootCerts, TlsConfig, parse_pem};

use super::url::Url;

pub(super) struct Gateway {
    pub(super) url: Url,
    tls: TlsConfig,
    /// The endpoint to try first. Relaxed: any is a correct one.
    favourite: AtomicUsize,
    /// Only ever tried, so that a child forked while it was held does without.
    token: Mutex<Option<String>>,
}

pub(super) struct Reply {
    pub(super) body: Value,
    pub(super) date: Option<SystemTime>,
}

enum Failure {
    /// The member answered no.
    Refused(String),
    Unreachable(String),
}

impl Gateway {
    pub(super) fn new(url: Url) -> Result<Arc<Self>, String> {
        let mut tls = TlsConfig::builder();
        if let Some(path) = &url.cacert {
            tls = tls.root_certs(RootCerts::new_with_certs(&certificates("cacert", path)?));
        }
        if let (Some(cert), Some(key)) = (&url.cert, &url.key) {
            let key =
                PrivateKey::from_pem(&read("key", key)?).map_err(|why| format!("key: {why}"))?;
            tls = tls
                .client_cert(Some(ClientCert::new_with_certs(&certificates("cert", cert)?, key)));
        }
        let (favourite, token) = (AtomicUsize::new(0), Mutex::new(None));
        Ok(Arc::new(Self { url, tls: tls.build(), favourite, token }))
    }

    /// Tries each member in turn, with an equal share of what is left of `timeout`.
    ///
    /// A write may so be sent twice. The second then finds the record changed and reports a
    /// conflict, which its caller treats like any other.
    pub(super) fn post(
        &self,
        path: &str,
        body: &Value,
        timeout: Duration,
    ) -> Result<Reply, String> {
        let (start, first) = (Instant::now(), self.favourite.load(Relaxed));
        let count = self.url.endpoints.len();
        let mut failures = Vec::new();
        for turn in 0..count {
            let index = (first + turn) % count;
            let endpoint = &self.url.endpoints[index];
            let deadline =
                Instant::now() + timeout.saturating_sub(start.elapsed()) / (count - turn) as u32;
            match self.post_as_user(endpoint, path, body, deadline) {
                Ok(reply) => {
                    self.favourite.store(index, Relaxed);
                    return Ok(reply);
                }
                Err(Failure::Refused(why) | Failure::Unreachable(why)) => {
                    failures.push(if count > 1 { format!("{endpoint}: {why}") } else { why });
                }
            }
        }
        Err(failures.join("; "))
    }

    fn post_as_user(
        &self,
        endpoint: &str,
        path: &str,
        body: &Value,
        deadline: Instant,
    ) -> Result<Reply, Failure> {
        let Some((name, password)) = &self.url.user else {
            return self.send(endpoint, path, body, None, deadline);
        };
        if let Some(token) = self.token.try_lock().ok().and_then(|token| token.clone()) {
            match self.send(endpoint, path, body, Some(&token), deadline) {
                Err(Failure::Refused(_)) => {} // The token may have expired.
                other => return other,
            }
        }
        let login = json!({ "name": name, "password": password });
        let reply = self.send(endpoint, "auth/authenticate", &login, None, deadline)?;
        let token = reply.body["token"].as_str();
        if let Ok(mut kept) = self.token.try_lock() {
            *kept = token.map(String::from);
        }
        self.send(endpoint, path, body, token, deadline)
    }

    fn send(
        &self,
        endpoint: &str,
        path: &str,
        body: &Value,
        token: Option<&str>,
        deadline: Instant,
    ) -> Result<Reply, Failure> {
        // An agent for each request leaves no connection for `fork` to share.
        let agent: Agent = Agent::config_builder()
            .tls_config(self.tls.clone())
            .timeout_global(Some(deadline.saturating_duration_since(Instant::now())))
            .http_status_as_error(false)
            .max_redirects(0)
            .proxy(None)
            .build()
            .into();
        let scheme = if self.url.tls { "https" } else { "http" };
        let mut request = agent.post(format!("{scheme}://{endpoint}/v3/{path}"));
        if let Some(token) = token {
            request = request.header("Authorization", token);
        }
        let unreachable = |error: ureq::Error| Failure::Unreachable(error.to_string());
        let mut response = request.send(body.to_string()).map_err(unreachable)?;
        let date = response.headers().get("date");
        let date = date.and_then(|date| httpdate::parse_http_date(date.to_str().ok()?).ok());
        let text = response
            .body_mut()
            .with_config()
            .limit(1 << 30)
            .read_to_string()
            .map_err(unreachable)?;
        let body: Value = serde_json::from_str(&text).unwrap_or_default();
        // Every answer of etcd's has a header; anything else must not pass for "no such key".
        if response.status().is_success() && body["header"].is_object() {
            return Ok(Reply { body, date });
        }
        Err(Failure::Refused(match body["message"].as_str().or(body["error"].as_str()) {
            Some(message) => message.escape_debug().take(200).collect(),
            None => format!("HTTP {}, and not an answer of etcd's v3 gateway", response.status()),
        }))
    }
}

fn read(option: &str, path: &Path) -> Result<Vec<u8>, String> {
    std::fs::read(path).map_err(|why| format!("{option}: cannot read {}: {why}", path.display()))
}

fn certificates(option: &str, path: &Path) -> Result<Vec<Certificate<'static>>, String> {
    let pem = read(option, path)?;
    let found = parse_pem(&pem).filter_map(|item| match item {
        Ok(PemItem::Certificate(certificate)) => Some(certificate),
        _ => None,
    });
    let found: Vec<_> = found.collect();
    if found.is_empty() {
        return Err(format!("{option}: {} holds no PEM certificate", path.display()));
    }
    Ok(found)
}
