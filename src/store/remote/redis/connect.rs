//! Opening a connection to one server, and what its errors mean.

use std::collections::HashMap;
use std::error::Error as _;
use std::io;
use std::net::IpAddr;
use std::sync::Arc;

use redis::aio::MultiplexedConnection;
use redis::{AsyncConnectionConfig, ErrorKind, RedisConnectionInfo, RedisError, Value};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;

use super::url::{Login, RedisUrl};
use crate::store::StoreError;
use crate::store::remote::tls;
use crate::store::remote::url::Endpoint;

/// What a server says that it is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mode {
    Primary,
    Replica,
    /// A primary or a replica, which redirects what it must not answer.
    Cluster,
    Sentinel,
}

pub(super) struct Link {
    pub(super) connection: MultiplexedConnection,
    pub(super) endpoint: Endpoint,
    pub(super) mode: Mode,
}

impl Link {
    pub(super) async fn open(
        url: &RedisUrl,
        endpoint: &Endpoint,
        login: &Login,
    ) -> Result<Self, StoreError> {
        let mut connection = connect(url, endpoint, login).await?;
        let about: HashMap<String, Value> =
            redis::cmd("HELLO").arg(2).query_async(&mut connection).await.map_err(explain)?;
        let is = |field, word: &str| about.get(field) == Some(&Value::BulkString(word.into()));
        let mode = match () {
            () if is("mode", "sentinel") => Mode::Sentinel,
            () if is("mode", "cluster") => Mode::Cluster,
            () if is("role", "master") => Mode::Primary,
            () => Mode::Replica,
        };
        Ok(Self { connection, endpoint: endpoint.clone(), mode })
    }

    /// Selects the URL's database, if this server may serve it.
    pub(super) async fn select(mut self, url: &RedisUrl) -> Result<Self, StoreError> {
        match self.mode {
            Mode::Sentinel => Err(StoreError::permanent(
                "the server is a Sentinel; add the primary's name, as in ?master=mymaster",
            )),
            // A replica's reads can be stale, and it may be set to take writes that it later loses.
            Mode::Replica => Err(StoreError::transient("the server is a replica, not the primary")),
            _ if url.database == 0 => Ok(self),
            Mode::Cluster => Err(StoreError::permanent("in a cluster, the database must be 0")),
            Mode::Primary => {
                let mut select = redis::cmd("SELECT");
                select.arg(url.database).exec_async(&mut self.connection).await.map_err(explain)?;
                Ok(self)
            }
        }
    }

    pub(super) fn needs_a_password() -> StoreError {
        StoreError::permanent("the server needs a password")
    }
}

/// The client could open the socket too, but for TLS it needs a crypto provider to be installed for
/// the whole process.
async fn connect(
    url: &RedisUrl,
    endpoint: &Endpoint,
    login: &Login,
) -> Result<MultiplexedConnection, StoreError> {
    let socket = async || {
        let socket = TcpStream::connect((&*endpoint.host, endpoint.port)).await?;
        socket.set_nodelay(true).map(|()| socket)
    };
    let Some(paths) = &url.tls else {
        return log_in(socket().await.map_err(StoreError::from_io)?, login).await;
    };
    // The files are read for each connection, so renewed ones are picked up.
    let config = tls::client_from_files(paths).map_err(StoreError::permanent)?;
    let connector = TlsConnector::from(Arc::new(config));
    let handshake = async |name: String| {
        let name =
            name.try_into().map_err(|why| io::Error::new(io::ErrorKind::InvalidInput, why))?;
        connector.connect(name, socket().await?).await
    };
    // A managed cluster gives its members' IP addresses, and has one certificate, for the URL's name.
    let is_unnamed = endpoint.host.parse::<IpAddr>().is_ok() && !url.endpoints.contains(endpoint);
    let stream = match handshake(endpoint.host.clone()).await {
        Err(refusal) if is_unnamed && refusal.kind() == io::ErrorKind::InvalidData => {
            handshake(url.endpoints[0].host.clone()).await
        }
        stream => stream,
    };
    log_in(stream.map_err(StoreError::from_io)?, login).await
}

async fn log_in(
    socket: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
    Login { user, password }: &Login,
) -> Result<MultiplexedConnection, StoreError> {
    let login = RedisConnectionInfo::default().set_skip_set_lib_name();
    let login = user.iter().fold(login, RedisConnectionInfo::set_username);
    let login = password.iter().fold(login, RedisConnectionInfo::set_password);
    // The bridge keeps the time.
    let config = AsyncConnectionConfig::new().set_response_timeout(None);
    let (connection, driver) =
        MultiplexedConnection::new_with_config(&login, socket, config).await.map_err(explain)?;
    tokio::spawn(driver);
    Ok(connection)
}

/// The client's error, by whether a retry can help.
pub(super) fn explain(error: RedisError) -> StoreError {
    let said =
        format!("{} {}", error.code().unwrap_or_default(), error.detail().unwrap_or_default());
    match (error.kind(), error.code()) {
        // A server that does not know `AUTH` would quote the password in its answer.
        (ErrorKind::AuthenticationFailed, _) | (_, Some("WRONGPASS")) => {
            StoreError::permanent("the server refuses the user or the password, or has none")
        }
        (_, Some("NOAUTH")) => Link::needs_a_password(),
        (_, Some("NOPERM" | "WRONGTYPE" | "DENIED")) => StoreError::permanent(said),
        (_, Some("LOADING" | "BUSY" | "READONLY" | "OOM" | "MISCONF" | "NOREPLICAS")) => {
            StoreError::transient(said)
        }
        (_, Some("CLUSTERDOWN" | "MASTERDOWN")) => StoreError::no_answer(said),
        (_, Some("TRYAGAIN")) => StoreError::transient(said),
        (_, Some(_)) if said.contains("max number of clients") => StoreError::transient(said),
        (_, Some(_)) => StoreError::new(said),
        (ErrorKind::Parse, _) => StoreError::permanent("the answer is not that of a Redis server"),
        (ErrorKind::Io, _) => {
            let cause = error.source().and_then(|cause| cause.downcast_ref::<io::Error>());
            let kind = cause.map_or(io::ErrorKind::ConnectionReset, io::Error::kind);
            StoreError::from_io(io::Error::new(kind, error))
        }
        _ => StoreError::new(error),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::error::StoreErrorKind::*;
    use crate::store::error::assert_is;

    #[test]
    fn a_failure_says_whether_to_try_again() {
        let of_answer = |bytes: &[u8]| {
            explain(
                redis::parse_redis_value(bytes).and_then(redis::Value::extract_error).unwrap_err(),
            )
        };
        assert_is(&of_answer(b"-ERR max number of clients reached\r\n"), Transient, "max number");
        assert_eq!(of_answer(b"-ERR no such thing\r\n"), StoreError::new("ERR no such thing"));
        assert_is(&of_answer(b"HTTP/1.1 400\r\n"), Permanent, "not that of a Redis server");
        assert_is(&explain(io::Error::from(io::ErrorKind::BrokenPipe).into()), Transient, "");
    }
}
