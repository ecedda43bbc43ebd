//! A store in a table of MySQL or MariaDB.
//!
//! A request waits its turn for the store's one connection (`session`), which is opened with the
//! store's `url`. It runs there (`exchange`) as one message (`sql`). The server's `variables` tell
//! what kind of server it is, and of its `durability`.

mod durability;
pub(super) mod exchange;
mod session;
mod sql;
mod url;
mod variables;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use self::session::Session;
use self::url::MySqlUrl;
use super::request::{Request, Row, Server, store_for_server};
use super::sql::login::{Login, server_in_url};
use crate::error::Error;
use crate::store::StoreError;
use crate::store::bridge::Queue;
use crate::store::deadline::{DEFAULT_TIMEOUT, bounded};

/// A store in MySQL or MariaDB, in the table `rimeid_records` of the URL's database. It creates the
/// table on the first write.
///
/// For TLS add `?ssl-mode=verify_identity`, with `ssl-ca=FILE` for a private authority and
/// `ssl-cert` and `ssl-key` for a client certificate. A server that does not sync each commit
/// [forgets](crate::store::Durability::Forgets), and is refused unless the lease has its quarantine on.
/// [The guide](crate::guide::mysql) has the settings, and covers accounts and replicas.
///
/// A store and its clones share one connection, on which their requests take turns. It is closed a
/// moment after the last request. The store works inside and outside a tokio runtime, and in a child
/// of `fork`. To use a pool that you have, see [`SqlxPool::mysql`](crate::store::SqlxPool::mysql).
///
/// The feature `mysql` brings aws-lc for TLS. With `mysql-no-provider` alone, the application's
/// features of sqlx choose the TLS.
#[derive(Clone)]
pub struct MySql {
    url: Arc<MySqlUrl>,
    queue: Arc<Queue<Session>>,
    timeout: Duration,
}

impl MySql {
    /// A store at `mysql://user:password@host:port/database`. It is not contacted yet.
    ///
    /// # Errors
    ///
    /// If the URL is malformed, or has an option that the store cannot honour.
    pub fn new(url: &str) -> Result<Self, Error> {
        let url = Arc::new(MySqlUrl::parse(url).map_err(|why| Error::setting("store", why))?);
        let queue = Arc::new(Queue::new(Arc::clone(&url)));
        Ok(Self { url, queue, timeout: DEFAULT_TIMEOUT })
    }

    /// Sets how long a request may take, connecting included. The default is 3 s. The server is
    /// told to wait for a lock for half of that, in whole seconds and at least one.
    #[must_use]
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout: bounded(timeout), ..self }
    }

    fn login(&self) -> Login {
        Login { user: self.url.user.clone(), database: self.url.database.clone() }
    }
}

impl Server for MySql {
    fn send(&self, request: Request) -> Result<Vec<Row>, StoreError> {
        let run =
            async move |session: &mut Session, deadline| session.run(&request, deadline).await;
        self.queue.run(self.timeout, run).map_err(|error| self.login().hide_in(error))
    }

    fn address(&self) -> Option<String> {
        let server = &self.url.endpoint;
        self.login().url("mysql", &server_in_url(&server.host, server.port))
    }
}

store_for_server!(MySql);

/// Shows where the store is, and no password.
impl fmt::Debug for MySql {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "mysql://{}/{}", self.url.endpoint, self.login().shown_database())
    }
}
