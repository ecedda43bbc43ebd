//! A store in the Kubernetes API server, with a Lease object for each record.

mod api;
mod cluster;
mod failure;
mod login;
mod object;
mod plugin;
mod tls;

use std::fmt;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use futures_util::stream::{self, StreamExt};

use self::api::Api;
use self::cluster::Cluster;
use self::login::{Client, Login};
use self::object::LeaseAddress;
use crate::error::Error;
use crate::store::Durability;
use crate::store::Name;
use crate::store::Store;
use crate::store::StoreError;
use crate::store::Swap;
use crate::store::batch;
use crate::store::bridge::{Bridge, Deadline};
use crate::store::deadline::{DEFAULT_TIMEOUT, bounded};
use crate::store::error::printable;

/// How many swaps of a batch are under way at a time. Each takes a connection.
const CONNECTIONS: usize = 8;

/// Ends a list whose server offers one page after another for ever.
const MAX_PAGES: usize = 1000;

/// A store in a Kubernetes namespace, so that a Deployment needs no database.
///
/// The URL is `k8s://NAMESPACE`. It works inside and outside a tokio runtime.
///
/// It logs in with the first of these that applies: `?kubeconfig=FILE`, `KUBECONFIG`, the pod's service
/// account unless the URL has a `context=NAME`, and `~/.kube/config`. Tokens and certificates can rotate.
/// An `exec` plugin runs without a terminal, and must return a token within the time-out. An
/// `auth-provider` needs an `id-token`. `insecure-skip-tls-verify` and `proxy-url` are refused, proxy
/// variables are ignored, and an `http://` server gets no credentials.
///
/// Each record is a Lease object, and **deleting those makes the store forget**.
/// Some platforms lose them by design. [The guide](crate::guide::kubernetes) names those, and has the
/// Role that it needs. `kubectl get leases -l rimeid/namespace=NAME -o yaml` shows the records, in the
/// annotation `rimeid/record`.
///
/// ```no_run
/// use rimeid::{Generator, Lease, store::Kubernetes};
///
/// let store = Kubernetes::new("k8s://rimeid")?;
/// let ids = Generator::builder().lease(Lease::new(store)).build()?;
/// # Ok::<(), rimeid::Error>(())
/// ```
#[derive(Clone)]
pub struct Kubernetes {
    cluster: Arc<Cluster>,
    login: Arc<Login>,
    bridge: Bridge<Client>,
    timeout: Duration,
}

impl Kubernetes {
    /// A store at `url`. It is not contacted yet, but the cluster is chosen now and for good.
    ///
    /// # Errors
    ///
    /// If the URL is malformed, if there is no service account or kubeconfig to read, or if the
    /// kubeconfig has several clusters and the URL names no context.
    pub fn new(url: &str) -> Result<Self, Error> {
        let cluster = Cluster::find(url).map_err(|why| Error::setting("store", printable(&why)))?;
        let login = Arc::new(Login::new(cluster.config.clone()));
        let source = Arc::clone(&login);
        let bridge = Bridge::new(move || {
            let source = Arc::clone(&source);
            async move { source.client() }
        });
        Ok(Self { cluster: Arc::new(cluster), login, bridge, timeout: DEFAULT_TIMEOUT })
    }

    /// Sets how long a read or a swap may take, with logging in and any wait that the server asks
    /// for. The default is 3 s.
    #[must_use]
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { bridge: self.bridge.timeout(timeout), timeout: bounded(timeout), ..self }
    }

    fn run<T, F>(&self, request: impl FnOnce(Api) -> F + Send + 'static) -> Result<T, StoreError>
    where
        T: Send + 'static,
        F: Future<Output = Result<T, StoreError>> + Send + 'static,
    {
        let (namespace, deadline) = (self.cluster.namespace.clone(), Deadline::after(self.timeout));
        let outcome = self.bridge.run(move |client| request(Api { client, namespace, deadline }));
        outcome.map_err(|error| self.failed(error))
    }

    fn failed(&self, error: StoreError) -> StoreError {
        self.login.expire_cached_token();
        error.at(format_args!("{self:?}"))
    }

    /// Makes these swaps within one time-out.
    fn swap_round(&self, namespace: &Name, swaps: &[Swap<'_>]) -> Vec<Result<bool, StoreError>> {
        let owned = swaps
            .iter()
            .map(|Swap { key, expected, new }| {
                (LeaseAddress::new(namespace, key), expected.map(String::from), String::from(*new))
            })
            .collect::<Vec<_>>();
        let outcomes = self.run(async move |api| {
            let api = &api;
            let swap = |(address, expected, new): (LeaseAddress, Option<String>, String)| async move {
                api.swap(&address, expected.as_deref(), &new).await
            };
            Ok(stream::iter(owned).map(swap).buffered(CONNECTIONS).collect::<Vec<_>>().await)
        });
        match outcomes {
            Ok(all) => all.into_iter().map(|one| one.map_err(|error| self.failed(error))).collect(),
            Err(error) => vec![Err(error); swaps.len()],
        }
    }
}

impl Store for Kubernetes {
    fn get(&self, namespace: &Name, key: &Name) -> Result<Option<String>, StoreError> {
        let address = LeaseAddress::new(namespace, key);
        self.run(async move |api| Ok(api.read(&address).await?.map(|(_, record)| record)))
    }

    /// Every 500 records have a time-out of their own.
    fn list(&self, namespace: &Name) -> Result<Vec<(Name, String)>, StoreError> {
        let (mut records, mut next) = (Vec::new(), None::<String>);
        for _ in 0..MAX_PAGES {
            let namespace = namespace.clone();
            let page = self.run(async move |api| api.page(&namespace, next.as_deref()).await)?;
            records.extend(page.records);
            next = page.next;
            if next.is_none() {
                return Ok(records);
            }
        }
        Err(self.failed(StoreError::new(format!("a list has not ended after {MAX_PAGES} pages"))))
    }

    fn compare_and_swap(
        &self,
        namespace: &Name,
        key: &Name,
        expected: Option<&str>,
        new: &str,
    ) -> Result<bool, StoreError> {
        let (address, expected) = (LeaseAddress::new(namespace, key), expected.map(String::from));
        let new = String::from(new);
        self.run(async move |api| api.swap(&address, expected.as_deref(), &new).await)
    }

    /// The API server has no transactions, so this sends 8 swaps at a time, and gives every 32 a
    /// time-out of their own.
    fn compare_and_swap_each(
        &self,
        namespace: &Name,
        swaps: &[Swap<'_>],
    ) -> Vec<Result<bool, StoreError>> {
        batch::in_rounds(swaps, |round| self.swap_round(namespace, round))
    }

    fn now(&self) -> Result<Option<SystemTime>, StoreError> {
        self.run(async |api| api.now().await)
    }

    /// Always [`Unknown`](Durability::Unknown), since an API server does not show where it keeps Leases.
    fn durability(&self) -> Result<Durability, StoreError> {
        let why = if self.run(async |api| api.is_k3s().await)? {
            "this is k3s, whose default SQLite loses its last writes in a power cut, and it does \
             not show whether it uses that"
        } else {
            "the API server does not show where it keeps Leases, and some platforms keep them in \
             an etcd that is thrown away"
        };
        Ok(Durability::Unknown(format!(
            "{self:?}: {why}. If Leases are lost, tickets repeat and node ids that were set aside \
             are leased again"
        )))
    }

    /// With the API server's address, since each cluster may have a namespace of this name.
    fn location(&self) -> Option<String> {
        Some(format!("k8s://{}({})", self.cluster.namespace, self.cluster.address()))
    }
}

/// Shows the namespace and the server's address, and no credentials.
impl fmt::Debug for Kubernetes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "k8s://{} at {}", self.cluster.namespace, self.cluster.address())
    }
}
