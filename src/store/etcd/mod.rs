//! A store in etcd v3, through its JSON gateway, which needs no `protoc` to build.

mod gateway;
mod url;

use std::fmt;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use self::gateway::{Gateway, Reply};
use self::url::Url;
use super::deadline::{DEFAULT_TIMEOUT, bounded, within};
use super::{Name, Store, StoreError};
use crate::error::Error;

/// A store in an etcd v3 cluster, under the key prefix `rimeid/`.
///
/// The URL is `etcd://user:password@host:port,host:port`, or `etcds://` for TLS. That takes
/// `?cacert=FILE` for a private authority, and `cert` and `key` for a client certificate. It works
/// inside and outside a tokio runtime.
#[derive(Clone)]
pub struct Etcd {
    gateway: Arc<Gateway>,
    timeout: Duration,
}

impl Etcd {
    /// A store at `url`. It is not contacted yet.
    ///
    /// # Errors
    ///
    /// If the URL is malformed, or a file it names cannot be read.
    pub fn new(url: &str) -> Result<Self, Error> {
        let gateway = Url::parse(url).map_err(String::from).and_then(Gateway::new);
        Ok(Self {
            gateway: gateway.map_err(|why| Error::setting("store", why))?,
            timeout: DEFAULT_TIMEOUT,
        })
    }

    /// Sets how long a request may take, over all endpoints. The default is 3 s.
    #[must_use]
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout: bounded(timeout), ..self }
    }

    fn post(&self, path: &'static str, body: Value) -> Result<Reply, StoreError> {
        let (gateway, timeout) = (Arc::clone(&self.gateway), self.timeout);
        within(timeout, move || gateway.post(path, &body, timeout)).map_err(|why| self.error(why))
    }

    /// The keys and values that a range request finds. Reads are linearizable by default.
    fn range(&self, request: Value) -> Result<Vec<(String, String)>, StoreError> {
        // The gateway leaves out whatever is empty or false.
        let text = |value: &Value| {
            let bytes = BASE64_STANDARD.decode(value.as_str().unwrap_or_default());
            Ok(String::from_utf8_lossy(&bytes.map_err(|why| self.error(why))?).into_owned())
        };
        let body = self.post("kv/range", request)?.body;
        let pairs = body["kvs"].as_array().into_iter().flatten();
        pairs.map(|pair| Ok((text(&pair["key"])?, text(&pair["value"])?))).collect()
    }

    fn error(&self, why: impl fmt::Display) -> StoreError {
        StoreError::new(format!("{self:?}: {why}"))
    }
}

fn encode(text: &str) -> String {
    BASE64_STANDARD.encode(text)
}

fn path(namespace: &Name, key: &Name) -> String {
    encode(&format!("rimeid/{namespace}/{key}"))
}

impl Store for Etcd {
    fn get(&self, namespace: &Name, key: &Name) -> Result<Option<String>, StoreError> {
        Ok(self.range(json!({ "key": path(namespace, key) }))?.pop().map(|(_, record)| record))
    }

    fn list(&self, namespace: &Name) -> Result<Vec<(Name, String)>, StoreError> {
        // `0` is the character after `/`.
        let (start, end) = (format!("rimeid/{namespace}/"), format!("rimeid/{namespace}0"));
        let pairs = self.range(json!({ "key": encode(&start), "range_end": encode(&end) }))?;
        let named =
            |(key, record): (String, _)| Some((key.strip_prefix(&start)?.parse().ok()?, record));
        Ok(pairs.into_iter().filter_map(named).collect())
    }

    fn compare_and_swap(
        &self,
        namespace: &Name,
        key: &Name,
        expected: Option<&str>,
        new: &str,
    ) -> Result<bool, StoreError> {
        let key = path(namespace, key);
        let compare = match expected {
            None => {
                json!({ "key": key, "result": "EQUAL", "target": "CREATE", "create_revision": "0" })
            }
            Some(old) => {
                json!({ "key": key, "result": "EQUAL", "target": "VALUE", "value": encode(old) })
            }
        };
        let put = json!({ "request_put": { "key": key, "value": encode(new) } });
        let reply = self.post("kv/txn", json!({ "compare": [compare], "success": [put] }))?;
        Ok(reply.body["succeeded"] == true)
    }

    fn now(&self) -> Result<Option<SystemTime>, StoreError> {
        let reply = self.post("kv/range", json!({ "key": encode("rimeid/") }))?;
        // The `Date` header is cut to whole seconds, so the middle of that second is the best guess.
        Ok(reply.date.map(|date| date + Duration::from_millis(500)))
    }
}

/// Shows where the store is, and no password.
impl fmt::Debug for Etcd {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let url = &self.gateway.url;
        write!(f, "etcd{}://{}", if url.tls { "s" } else { "" }, url.endpoints.join(","))
    }
}
