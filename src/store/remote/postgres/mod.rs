//! A store in a PostgreSQL table.
//!
//! A request is written as one message (`sql::postgres`), waits its turn for the store's one connection,
//! and runs on it (`session`, `link`). The `connector` opens it, with the `hosts`, `tls` and `passfile`
//! that the URL and the environment give (`options`).

mod connector;
mod failure;
mod hosts;
mod link;
mod options;
mod passfile;
mod session;
mod tls;
mod verifier;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use self::connector::Connector;
use self::options::Options;
use self::session::Session;
use super::request::{Request, Row, Server, store_for_server};
use super::sql::login::{Login, server_in_url};
use super::sql::postgres::Query;
use crate::error::Error;
use crate::store::StoreError;
use crate::store::bridge::Queue;
use crate::store::deadline::{DEFAULT_TIMEOUT, bounded};

/// A store in the table `public.rimeid_records`, which it creates on the first write. The schema is
/// fixed, since with `search_path` two roles could each get a table of their own.
///
/// The URL, the `PG*` variables and `~/.pgpass` have libpq's form. An option that protects the
/// connection is honoured, or else refused by name. For TLS add `?sslmode=verify-full`, with
/// `sslrootcert=FILE` for a private authority and `sslcert` and `sslkey` for a client certificate.
/// [The guide](crate::guide::postgres) covers roles, poolers and replicas.
///
/// A store and its clones share one connection, on which their requests take turns. It is closed a
/// moment after the last request, so an idle fleet holds next to none. The store works inside and
/// outside a tokio runtime, and in a child of `fork`, which opens a connection of its own.
///
/// The feature `postgres` brings aws-lc for TLS. With `postgres-no-provider` alone, the application
/// installs rustls's default crypto provider before the first request.
///
/// # Options
///
/// For a Unix socket give its folder: `postgres:///orders?host=/var/run/postgresql`.
///
/// An `@` in an option must be written `%40`, or the URL is refused. A misplaced password can end up in the
/// user's name or the database's, so messages show a name such as `app:secret` as `app:***`.
///
/// What the URL leaves out comes from libpq's variables (`PGHOST`, `PGPASSWORD`, `PGSSLMODE` and so on).
/// A missing password comes from the file that `passfile` names, or from `~/.pgpass` if it names none. The
/// file's mode must be 0600, and a `:` or `\` in its fields needs a backslash before it.
///
/// | Options | Effect |
/// |---|---|
/// | `host`, `hostaddr`, `port`, `dbname`, `user`, `password`, `passfile`, `options`, `application_name` | As in libpq. The application name defaults to `rimeid`. |
/// | `sslmode`, `sslrootcert`, `sslcert`, `sslkey`, `sslcrl`, `sslsni`, `ssl_min_protocol_version`, `ssl_max_protocol_version`, `channel_binding` | Honoured, as below. |
/// | `target_session_attrs` | `read-write` and `primary` insist on a server that takes writes. `read-only` and `standby` are refused. |
/// | `gssencmode=require`, `require_auth`, `requirepeer` (with a socket), `service`, `sslcertmode=require`, `sslcrldir`, `sslpassword` | Refused by name, since rimeid cannot give the protection. So are their variables. |
/// | An unknown name with `ssl`, `tls`, `binding` or `password` in it | Refused, since it may be a misspelt protection. |
/// | Any other, such as `connect_timeout` or `keepalives` | Ignored. |
///
/// To keep a variable from rimeid, give its option an empty value in the URL, as in `?service=`.
///
/// # TLS
///
/// `sslrootcert` replaces the system's roots. It defaults to `~/.postgresql/root.crt` if that exists, and
/// `sslcrl` to `root.crl` beside it.
///
/// | `sslmode` | Encrypts | Checks, with a root file | Checks, without one |
/// |---|---|---|---|
/// | `disable`, `allow` | Never | | |
/// | `prefer` (the default) | If the server offers it | Nothing | Nothing |
/// | `require` | Always | The authority | Nothing |
/// | `verify-ca` | Always | The authority | The system's roots, and the host name |
/// | `verify-full` | Always | The authority and the host name | The system's roots, and the host name |
///
/// - `sslrootcert=system` means the system's roots, and implies `verify-full`.
/// - `channel_binding=require` needs TLS and a SCRAM password.
/// - Unlike libpq, rimeid does not retry a failed login with the other choice of encryption. It needs
///   TLS 1.2 and an X.509 version 3 certificate, and takes the host name only from `subjectAltName`.
#[derive(Clone)]
pub struct Postgres {
    connector: Arc<Connector>,
    queue: Arc<Queue<Session>>,
    timeout: Duration,
}

impl Postgres {
    /// A store at `postgres://user:password@host:port/database`. It is not contacted yet.
    ///
    /// # Errors
    ///
    /// If the URL is malformed, or it or a `PG*` variable asks for a protection that the store
    /// cannot give.
    pub fn new(url: &str) -> Result<Self, Error> {
        let connector = Options::read(url).and_then(|options| Connector::new(&options));
        let connector = Arc::new(connector.map_err(|problem| Error::setting("store", problem))?);
        let queue = Arc::new(Queue::new(Arc::clone(&connector)));
        Ok(Self { connector, queue, timeout: DEFAULT_TIMEOUT })
    }

    /// Sets how long a request may take, connecting included. The default is 3 s. The server is
    /// told to wait for a lock for at most half of that.
    #[must_use]
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout: bounded(timeout), ..self }
    }

    /// The rows of `select`, which reads two columns of text from the catalog. It is public for the
    /// `rimeid` command.
    #[doc(hidden)]
    pub fn read_catalog(&self, select: &str) -> Result<Vec<(String, String)>, StoreError> {
        let rows = self.run(Query::catalog(select)).map_err(|error| self.blame(error))?;
        Ok(rows.into_iter().map(|row| (row.key, row.value)).collect())
    }

    fn run(&self, query: Query) -> Result<Vec<Row>, StoreError> {
        let run = async move |session: &mut Session, deadline| session.run(&query, deadline).await;
        self.queue.run(self.timeout, run).map_err(|error| self.login().hide_in(error))
    }

    /// Without a database's name, the server takes the user's.
    fn login(&self) -> Login {
        let user = self.connector.login.get_user().unwrap_or_default();
        let database = self.connector.login.get_dbname().unwrap_or(user);
        Login { user: user.into(), database: database.into() }
    }
}

impl Server for Postgres {
    fn send(&self, request: Request) -> Result<Vec<Row>, StoreError> {
        self.run(Query::new(&request))
    }

    fn may_have_claims(&self) -> bool {
        true
    }

    fn address(&self) -> Option<String> {
        let hosts = self.connector.hosts.iter();
        let servers: Vec<_> = hosts.map(|host| server_in_url(&host.name, host.port)).collect();
        self.login().url("postgres", &servers.join(","))
    }
}

store_for_server!(Postgres);

/// Shows where the store is, and no password.
impl fmt::Debug for Postgres {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let hosts: Vec<_> = self.connector.hosts.iter().map(ToString::to_string).collect();
        let database = self.connector.login.get_dbname().map(|_| self.login().shown_database());
        write!(f, "postgres://{}/{}", hosts.join(","), database.unwrap_or_default())
    }
}
