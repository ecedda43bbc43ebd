//! From a store's blocking methods to an async client.

mod deadline;
mod queue;

use std::fmt;
use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use tokio::runtime::Handle;
use tokio::sync::oneshot;
use tokio::task::JoinSet;

pub(super) use self::deadline::Deadline;
pub(super) use self::queue::{Queue, Session};
use super::StoreError;
use super::deadline::{DEFAULT_TIMEOUT, bounded};
use crate::process::fork::Origin;

/// How long a client waits for another request. The requests of one renewal are closer than this.
pub(super) const LINGER: Duration = Duration::from_millis(100);

/// Runs the requests of an async client for a [`Store`](super::Store), each within a time-out.
///
/// [`run`](Self::run) blocks, and works inside and outside a runtime. The requests of a bridge and
/// its clones take turns. One that is past its time-out is dropped, or never started, so nothing
/// piles up while the server is away.
///
/// `C` is the client: a handle that is cheap to clone. Any other client goes in an `Arc`.
///
/// # A store on your own client
///
/// ```
/// use rimeid::store::{Bridge, Name, Store, StoreError, check_conformance};
/// # use std::{collections::BTreeMap, io, sync::{Arc, Mutex}};
/// # #[derive(Clone, Default)]
/// # struct Client(Arc<Mutex<BTreeMap<String, String>>>);
/// # impl Client {
/// #     async fn get(&self, path: &str) -> io::Result<Option<String>> {
/// #         Ok(self.0.lock().unwrap().get(path).cloned())
/// #     }
/// #     async fn children(&self, folder: &str) -> io::Result<Vec<(String, String)>> {
/// #         let all = self.0.lock().unwrap().clone().into_iter();
/// #         Ok(all.filter_map(|(path, it)| Some((path.strip_prefix(folder)?.into(), it))).collect())
/// #     }
/// #     async fn put_if(&self, path: &str, old: Option<String>, new: String) -> io::Result<bool> {
/// #         let mut all = self.0.lock().unwrap();
/// #         Ok((all.get(path) == old.as_ref()).then(|| all.insert(path.into(), new)).is_some())
/// #     }
/// # }
///
/// struct MyStore(Bridge<Client>);
///
/// impl Store for MyStore {
///     fn get(&self, namespace: &Name, key: &Name) -> Result<Option<String>, StoreError> {
///         let path = format!("{namespace}/{key}");
///         self.0.run(async move |client| client.get(&path).await.map_err(StoreError::new))
///     }
///
///     fn list(&self, namespace: &Name) -> Result<Vec<(Name, String)>, StoreError> {
///         let folder = format!("{namespace}/");
///         self.0.run(async move |client| {
///             let found = client.children(&folder).await.map_err(StoreError::new)?.into_iter();
///             Ok(found.filter_map(|(key, record)| Some((key.parse().ok()?, record))).collect())
///         })
///     }
///
///     fn compare_and_swap(
///         &self,
///         namespace: &Name,
///         key: &Name,
///         expected: Option<&str>,
///         new: &str,
///     ) -> Result<bool, StoreError> {
///         let path = format!("{namespace}/{key}");
///         let (old, new) = (expected.map(String::from), String::from(new));
///         self.0.run(async move |client| client.put_if(&path, old, new).await.map_err(StoreError::new))
///     }
/// }
///
/// # let (runtime, client) = (tokio::runtime::Runtime::new().unwrap(), Client::default());
/// let store = MyStore(Bridge::on(runtime.handle().clone(), client));
/// check_conformance(&store, &"scratch".parse()?)?;
/// # Ok::<(), rimeid::Error>(())
/// ```
///
/// A client that sends a write again by itself must not report the second try's refusal as `false`.
/// If a lease holds many node ids, also write
/// [`compare_and_swap_each`](super::Store::compare_and_swap_each) as one request.
pub struct Bridge<C: Clone + Send + Sync + 'static> {
    queue: Arc<Queue<Client<C>>>,
    timeout: Duration,
}

type Connecting<C> = Pin<Box<dyn Future<Output = Result<C, StoreError>>>>;

/// Where the client comes from, and so on which runtime its requests run.
enum Source<C> {
    Own(Box<dyn Fn() -> Connecting<C> + Send + Sync>),
    Application { client: C, runtime: Handle, origin: Result<Origin, StoreError> },
}

impl<C: Clone + Send + Sync + 'static> Bridge<C> {
    /// A bridge with a thread and a runtime of its own, on which `connect` makes the client.
    ///
    /// It connects when a request needs it, within that request's time-out. The client is dropped,
    /// with every task that it spawned, after an error and a moment after the last request. So an
    /// idle store holds no thread and no connection, and a child of `fork` makes its own.
    pub fn new<F>(connect: impl Fn() -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<C, StoreError>> + 'static,
    {
        Self::with(Source::Own(Box::new(move || Box::pin(connect()))))
    }

    /// A bridge to a client that the application has already, such as a pool. Each request is a
    /// task on `runtime`, which must be the one that the client was made on.
    ///
    /// Requests fail once that runtime has shut down, and in a child of `fork`. They time out while
    /// all its threads are blocked, as the only one is by a blocking `build`, `close` or drop.
    pub fn on(runtime: Handle, client: C) -> Self {
        let origin = Origin::here().map_err(StoreError::new);
        Self::with(Source::Application { client, runtime, origin })
    }

    fn with(source: Source<C>) -> Self {
        Self { queue: Arc::new(Queue::new(Arc::new(source))), timeout: DEFAULT_TIMEOUT }
    }

    /// Sets how long a request may take, with the wait for its turn and connecting. The default
    /// is 3 s.
    #[must_use]
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout: bounded(timeout), ..self }
    }

    /// Runs `request` with a clone of the client, and blocks until it is done.
    ///
    /// # Errors
    ///
    /// Those of connecting and of `request`, or [`StoreError::no_answer`] after the time-out.
    pub fn run<T, F>(&self, request: impl FnOnce(C) -> F + Send + 'static) -> Result<T, StoreError>
    where
        T: Send + 'static,
        F: Future<Output = Result<T, StoreError>> + Send + 'static,
    {
        self.queue.run(self.timeout, async |client, deadline| client.run(request, deadline).await)
    }
}

impl<C: Clone + Send + Sync + 'static> Clone for Bridge<C> {
    fn clone(&self) -> Self {
        Self { queue: Arc::clone(&self.queue), timeout: self.timeout }
    }
}

/// Leaves the client out, since it may hold a password.
impl<C: Clone + Send + Sync + 'static> fmt::Debug for Bridge<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Bridge").field("timeout", &self.timeout).finish_non_exhaustive()
    }
}

/// A bridge's state on the queue's thread.
struct Client<C> {
    source: Arc<Source<C>>,
    connected: Option<C>,
    has_failed: bool,
}

impl<C: Clone + Send + Sync + 'static> Session for Client<C> {
    type Target = Source<C>;

    fn new(source: Arc<Source<C>>, _: i64) -> Self {
        Self { source, connected: None, has_failed: false }
    }

    fn linger(&self) -> Duration {
        if self.has_failed { Duration::ZERO } else { LINGER }
    }

    fn is_spent(&self) -> bool {
        self.has_failed
    }
}

impl<C: Clone + Send + 'static> Client<C> {
    async fn run<T, F>(
        &mut self,
        request: impl FnOnce(C) -> F + Send + 'static,
        deadline: Deadline,
    ) -> Result<T, StoreError>
    where
        T: Send + 'static,
        F: Future<Output = Result<T, StoreError>> + Send + 'static,
    {
        let outcome = match &*self.source {
            Source::Own(connect) => {
                let work = async {
                    let client = match self.connected.take() {
                        Some(client) => client,
                        None => connect().await?,
                    };
                    request(self.connected.insert(client).clone()).await
                };
                deadline.run(work).await.flatten()
            }
            Source::Application { client, runtime, origin } => {
                origin.clone()?.check().map_err(|_| StoreError::permanent(FORKED))?;
                let client = client.clone();
                run_on(runtime, async move { request(client).await }, deadline).await
            }
        };
        self.has_failed = outcome.is_err();
        outcome
    }
}

const FORKED: &str = "the client's runtime stayed in the parent of this `fork`; make a new store";

/// Runs `request` as a task on `runtime`. The time is kept here, where nothing can block it.
async fn run_on<T: Send + 'static>(
    runtime: &Handle,
    request: impl Future<Output = Result<T, StoreError>> + Send + 'static,
    deadline: Deadline,
) -> Result<T, StoreError> {
    let (start, mut started) = oneshot::channel();
    // Dropping the set cancels the task.
    let mut task = JoinSet::new();
    let announced = async {
        let _ = start.send(());
        request.await
    };
    task.spawn_on(announced, runtime);
    match deadline.run(task.join_next()).await {
        Ok(Some(Ok(outcome))) => outcome,
        Ok(Some(Err(why))) if why.is_panic() => Err(StoreError::new("the request panicked")),
        Ok(_) => Err(StoreError::permanent(
            "the client's runtime has shut down; close the generator before that",
        )),
        Err(missed) if started.try_recv().is_ok() => Err(missed),
        Err(missed) => Err(StoreError::no_answer(format_args!(
            "{missed}, since the client's runtime is blocked; on its threads use the async calls, \
             and close a generator before dropping it"
        ))),
    }
}
