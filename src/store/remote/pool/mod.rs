//! A store on the application's own sqlx pool.

mod loan;
#[cfg(feature = "mysql-no-provider")]
mod mysql;
#[cfg(feature = "postgres-pool")]
mod postgres;

use std::fmt;
use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use tokio::runtime::Handle;

use super::request::{Request, Row, Server, store_for_server};
use super::sql::login::{Login, server_in_url};
use crate::error::Error;
use crate::store::Bridge;
use crate::store::StoreError;
use crate::store::bridge::Deadline;
use crate::store::deadline::{DEFAULT_TIMEOUT, bounded};

/// A store on the application's own sqlx pool, so that the pool's TLS, credentials and limits apply.
///
/// It keeps the same records in the same table as the store that is opened by URL, so the two kinds
/// can share a fleet, and the `rimeid` command sees both. It borrows one connection at a time, for
/// one request, and leaves no setting or transaction on it. A connection that the application left
/// inside a transaction is passed over untouched. If the pool has no other to lend within the
/// time-out, the request fails and a lease tries again.
///
/// Requests run on the runtime in which the store was made. They time out while all its threads are
/// blocked, so use `build_async` and `close_async`, above all on a runtime that has only one. Close the
/// generator before the pool and the runtime. [The guide](crate::guide::postgres#your-own-pool) has more.
///
/// | When | Then |
/// |---|---|
/// | The pool is exhausted | The request waits its turn for three quarters of the time-out, and fails with `the pool is exhausted`. IDs go on to the end of the grace, and resume when a connection is free. |
/// | Every thread of the runtime is blocked | The request fails after the time-out with `the client's runtime is blocked`. A blocking `build`, `close` or drop does that to a runtime with one thread. |
/// | A connection is still inside a transaction, as after a raw `BEGIN` or with `autocommit` off | The store leaves that transaction as it is, and borrows another connection. If there is none, the request fails with `inside a transaction`. |
/// | A MySQL connection is in another database than the store's first was, after a `USE` | The same, with `another database`. |
/// | The server is down or full | The request fails with `the pool could not open a connection in time`. |
/// | The pool is closed, or the runtime has ended | Requests fail at once. Close the generator first, so that its node id is released. |
/// | The process forks | The child's requests fail. It needs a pool and a store of its own. |
///
/// The connection of a request that times out is closed, so a server that hangs does not use up the pool. On
/// MySQL, a request's transaction ends a `LOCK TABLES` that was left on the connection with `autocommit` on.
#[derive(Clone)]
pub struct SqlxPool {
    bridge: Bridge<Pool>,
    scheme: &'static str,
    /// The `host:port` that the pool's options had when the store was made.
    server: String,
    login: Login,
    /// A random number that stands for this store and its clones on the server.
    holder: i64,
    timeout: Duration,
}

#[derive(Clone)]
enum Pool {
    #[cfg(feature = "mysql-no-provider")]
    MySql(mysql::Pool),
    #[cfg(feature = "postgres-pool")]
    Postgres(sqlx::PgPool),
}

impl SqlxPool {
    /// A store in PostgreSQL's table `public.rimeid_records`, which it creates on the first write.
    ///
    /// # Errors
    ///
    /// If it is called outside a tokio runtime.
    #[cfg(feature = "postgres-pool")]
    pub fn postgres(pool: sqlx::PgPool) -> Result<Self, Error> {
        let to = pool.connect_options();
        let user = to.get_username();
        let login = Login { user: user.into(), database: to.get_database().unwrap_or(user).into() };
        let host = to.get_socket().and_then(|folder| folder.to_str()).unwrap_or(to.get_host());
        Self::new(Pool::Postgres(pool), "postgres", server_in_url(host, to.get_port()), login)
    }

    /// A store in MySQL or MariaDB, in the table `rimeid_records` of the pool's database. It creates
    /// the table on the first write.
    ///
    /// # Errors
    ///
    /// If it is called outside a tokio runtime.
    #[cfg(feature = "mysql-no-provider")]
    pub fn mysql(pool: sqlx::MySqlPool) -> Result<Self, Error> {
        let to = pool.connect_options();
        let database = to.get_database().unwrap_or_default().into();
        let login = Login { user: to.get_username().into(), database };
        let server = server_in_url(to.get_host(), to.get_port());
        Self::new(Pool::MySql(mysql::Pool::new(pool)), "mysql", server, login)
    }

    fn new(pool: Pool, scheme: &'static str, server: String, login: Login) -> Result<Self, Error> {
        let runtime = Handle::try_current().map_err(|_| {
            Error::setting("store", "make a store on a pool inside the pool's tokio runtime")
        })?;
        let holder = RandomState::new().hash_one(std::process::id()) as i64;
        let bridge = Bridge::on(runtime, pool);
        Ok(Self { bridge, scheme, server, login, holder, timeout: DEFAULT_TIMEOUT })
    }

    /// Sets how long a request may take. The default is 3 s, of which the wait for a connection may
    /// take three quarters.
    #[must_use]
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { bridge: self.bridge.timeout(timeout), timeout: bounded(timeout), ..self }
    }
}

impl Server for SqlxPool {
    fn send(&self, request: Request) -> Result<Vec<Row>, StoreError> {
        let (holder, deadline) = (self.holder, Deadline::after(self.timeout));
        let answer = self.bridge.run(async move |pool| match pool {
            #[cfg(feature = "mysql-no-provider")]
            Pool::MySql(pool) => pool.run(&request, holder, deadline).await,
            #[cfg(feature = "postgres-pool")]
            Pool::Postgres(pool) => postgres::run(&pool, &request, holder, deadline).await,
        });
        answer.map_err(|error| self.login.hide_in(error))
    }

    fn may_have_claims(&self) -> bool {
        self.scheme == "postgres"
    }

    fn address(&self) -> Option<String> {
        self.login.url(self.scheme, &self.server)
    }
}

store_for_server!(SqlxPool);

/// Shows where the store is, and no password.
impl fmt::Debug for SqlxPool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the pool for {}://{}/{}", self.scheme, self.server, self.login.shown_database())
    }
}
