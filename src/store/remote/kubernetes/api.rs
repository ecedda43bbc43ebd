//! The requests that the store sends.
//!
//! No read names a `resourceVersion`. The server then answers with its latest state, where any
//! other value would allow it to answer from a cache that is behind.

use std::time::{Duration, SystemTime};

use http::header::{CONTENT_TYPE, DATE, HeaderName, RETRY_AFTER};
use http::{HeaderMap, Method, Request, StatusCode};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::failure;
use super::login::Client;
use super::object::{self, LeaseAddress};
use crate::store::bridge::Deadline;
use crate::store::{Name, StoreError};

const GROUP: &str = "coordination.k8s.io";
const PAGE_SIZE: usize = 500;
/// How often one swap may find its Lease changed, with the expected record still in it.
const MAX_CONFLICTS: usize = 8;

/// The Leases of one Kubernetes namespace, for the time of one call.
pub(super) struct Api {
    pub(super) client: Client,
    pub(super) namespace: String,
    pub(super) deadline: Deadline,
}

/// A part of a namespace's records.
pub(super) struct Page {
    pub(super) records: Vec<(Name, String)>,
    /// The token for the next page, if there is one.
    pub(super) next: Option<String>,
}

impl Api {
    /// The Lease at `address`, and the record in it.
    pub(super) async fn read(
        &self,
        address: &LeaseAddress,
    ) -> Result<Option<(Value, String)>, StoreError> {
        let answer = self.send(Method::GET, &self.path_of(address), None).await?;
        // A 404 from a proxy, or for an unknown path, says nothing about the record.
        if answer.is("NotFound") && answer.body["details"]["name"] == address.name() {
            return Ok(None);
        }
        let lease = answer.into_kind("Lease")?;
        let record = address.record_in(&lease)?;
        Ok(Some((lease, record)))
    }

    /// The first page of a list, or the one that an earlier page's `next` leads to. All pages come
    /// from the snapshot that the first one was read from.
    pub(super) async fn page(
        &self,
        namespace: &Name,
        next: Option<&str>,
    ) -> Result<Page, StoreError> {
        let escape = |text: &str| utf8_percent_encode(text, NON_ALPHANUMERIC).to_string();
        let selector = escape(&object::selector(namespace));
        let from = next.map(|token| format!("&continue={}", escape(token))).unwrap_or_default();
        let path = format!("{}?labelSelector={selector}&limit={PAGE_SIZE}{from}", self.path());
        let list = self.send(Method::GET, &path, None).await?.into_kind("LeaseList")?;
        let leases = list["items"].as_array().into_iter().flatten();
        let records = leases.filter_map(|lease| object::listed(namespace, lease));
        let next = list["metadata"]["continue"].as_str().filter(|token| !token.is_empty());
        Ok(Page { records: records.collect::<Result<_, _>>()?, next: next.map(String::from) })
    }

    /// Reads the Lease, compares its record, and writes it back with the `resourceVersion` and the
    /// `uid` that it had. The server refuses that unless the Lease is still the one that was read.
    ///
    /// The `uid` matters: without it, an update of a deleted Lease creates it again.
    pub(super) async fn swap(
        &self,
        address: &LeaseAddress,
        expected: Option<&str>,
        new: &str,
    ) -> Result<bool, StoreError> {
        let Some(expected) = expected else { return self.create(address, new).await };
        for _ in 0..MAX_CONFLICTS {
            let found = self.read(address).await?.filter(|(_, record)| record == expected);
            let Some((mut lease, _)) = found else { return Ok(false) };
            address.write_into(&mut lease, new);
            let answer = self.send(Method::PUT, &self.path_of(address), Some(&lease)).await?;
            // Nothing was written. It may be just a label that changed, so compare again.
            if !answer.is("Conflict") {
                return answer.confirms(address, new);
            }
        }
        Err(StoreError::transient(format!("something keeps changing the Lease {}", address.name())))
    }

    async fn create(&self, address: &LeaseAddress, record: &str) -> Result<bool, StoreError> {
        let metadata = json!({ "name": address.name() });
        let mut lease =
            json!({ "apiVersion": format!("{GROUP}/v1"), "kind": "Lease", "metadata": metadata });
        address.write_into(&mut lease, record);
        let answer = self.send(Method::POST, &self.path(), Some(&lease)).await?;
        if answer.is("AlreadyExists") { Ok(false) } else { answer.confirms(address, record) }
    }

    pub(super) async fn now(&self) -> Result<Option<SystemTime>, StoreError> {
        let answer = self.version().await?;
        let date = answer.header(DATE).and_then(|date| httpdate::parse_http_date(date).ok());
        // The header has whole seconds, so the true time is half a second later on average.
        Ok(date.map(|date| date + Duration::from_millis(500)))
    }

    /// k3s marks its versions, as in `v1.34.1+k3s1`.
    pub(super) async fn is_k3s(&self) -> Result<bool, StoreError> {
        let answer = self.version().await?;
        Ok(answer.body["gitVersion"].as_str().is_some_and(|version| version.contains("+k3s")))
    }

    /// Every user may read the version, and the server answers without asking its etcd.
    async fn version(&self) -> Result<Answer, StoreError> {
        let answer = self.send(Method::GET, "/version", None).await?;
        if !answer.body["gitVersion"].is_string() {
            return Err(failure::of_answer(answer.status, &answer.body));
        }
        Ok(answer)
    }

    fn path(&self) -> String {
        format!("/apis/{GROUP}/v1/namespaces/{}/leases", self.namespace)
    }

    fn path_of(&self, address: &LeaseAddress) -> String {
        format!("{}/{}", self.path(), address.name())
    }

    /// A request is sent again only after a 429, which means that it was not acted on. After any
    /// other failure a write may have been applied, and its second copy would look like a lost race.
    async fn send(
        &self,
        method: Method,
        path: &str,
        body: Option<&Value>,
    ) -> Result<Answer, StoreError> {
        let text = body.map(Value::to_string).unwrap_or_default();
        loop {
            let request = Request::builder().method(&method).uri(path);
            let request = request.header(CONTENT_TYPE, "application/json");
            let request = request.body(text.clone()).map_err(StoreError::permanent)?;
            let (head, body) = self.client.send(request).await?.into_parts();
            let body = serde_json::from_slice(&body).unwrap_or_default();
            let answer = Answer { status: head.status, headers: head.headers, body };
            match answer.wait_asked_for() {
                Some(wait) if wait < self.deadline.left() => tokio::time::sleep(wait).await,
                _ => return Ok(answer),
            }
        }
    }
}

struct Answer {
    status: StatusCode,
    headers: HeaderMap,
    /// Null if it is not JSON.
    body: Value,
}

impl Answer {
    /// Whether this is the API server's refusal, for `reason`.
    fn is(&self, reason: &str) -> bool {
        self.body["kind"] == "Status" && self.body["reason"] == reason
    }

    fn into_kind(self, kind: &str) -> Result<Value, StoreError> {
        if !self.status.is_success() || self.body["kind"] != kind {
            return Err(failure::of_answer(self.status, &self.body));
        }
        Ok(self.body)
    }

    /// The answer to a write is the Lease as it was stored, which a webhook may have changed.
    fn confirms(self, address: &LeaseAddress, record: &str) -> Result<bool, StoreError> {
        if address.record_in(&self.into_kind("Lease")?)? == record {
            return Ok(true);
        }
        let name = address.name();
        Err(StoreError::permanent(format!(
            "the Lease {name} was stored with another record; exempt it from admission webhooks"
        )))
    }

    fn header(&self, name: HeaderName) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    fn wait_asked_for(&self) -> Option<Duration> {
        let seconds = self.header(RETRY_AFTER).and_then(|seconds| seconds.parse().ok());
        let wait = Duration::from_secs(seconds.unwrap_or(1).max(1));
        (self.status == StatusCode::TOO_MANY_REQUESTS).then_some(wait)
    }
}
