//! Listening on a TCP port or a Unix socket.

use std::io::{self, ErrorKind};
use std::pin::Pin;
use std::time::Duration;
#[cfg(unix)]
use std::{fs, os::unix::fs::FileTypeExt, path::Path, path::PathBuf};

use socket2::SockRef;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpListener;
#[cfg(unix)]
use tokio::net::{UnixListener, UnixStream};
use tokio::time::sleep;

use crate::failure::{Failure, Outcome};
use crate::input::sanitize;

/// How many clients may wait to be accepted. Past the default of 128, each would lose a second.
const BACKLOG: i32 = 4096;
const USAGE: &str = "--listen takes HOST:PORT or, except on Windows, unix:PATH";

pub trait Stream: AsyncRead + AsyncWrite + Send {}

impl<T: AsyncRead + AsyncWrite + Send> Stream for T {}

pub enum Listener {
    Tcp(TcpListener),
    #[cfg(unix)]
    Unix(UnixListener, PathBuf),
}

impl Listener {
    pub async fn bind(address: &str) -> Outcome<Self> {
        let is_path = address.starts_with(['/', '.']);
        let bound = match address.strip_prefix("unix:").or(is_path.then_some(address)) {
            None => bind_tcp(address).await,
            #[cfg(unix)]
            Some(path) if !path.is_empty() => bind_unix(path.as_ref()).await,
            Some(_) => return Err(Failure::usage(USAGE)),
        };
        bound.map_err(|why| match why.kind() {
            ErrorKind::InvalidInput => Failure::usage(format!("{USAGE}: {why}")),
            _ => Failure::runtime(format!("cannot listen on {}: {why}", sanitize(address, 200))),
        })
    }

    /// As `--listen` takes it, with the port that was chosen.
    pub fn address(&self) -> io::Result<String> {
        match self {
            Self::Tcp(listener) => Ok(listener.local_addr()?.to_string()),
            #[cfg(unix)]
            Self::Unix(_, path) => Ok(format!("unix:{}", path.display())),
        }
    }

    /// Whether only this machine can connect.
    pub fn is_local(&self) -> bool {
        match self {
            Self::Tcp(listener) => listener.local_addr().is_ok_and(|it| it.ip().is_loopback()),
            #[cfg(unix)]
            Self::Unix(..) => true,
        }
    }

    pub async fn accept(&self) -> Pin<Box<dyn Stream>> {
        loop {
            match self {
                Self::Tcp(listener) => {
                    if let Ok((stream, _)) = listener.accept().await {
                        let _ = stream.set_nodelay(true);
                        return Box::pin(stream);
                    }
                }
                #[cfg(unix)]
                Self::Unix(listener, _) => {
                    if let Ok((stream, _)) = listener.accept().await {
                        return Box::pin(stream);
                    }
                }
            }
            // The client has gone, or the system is short of files or memory.
            sleep(Duration::from_millis(10)).await;
        }
    }

    pub async fn close(self) {
        #[cfg(unix)]
        if let Self::Unix(listener, path) = self {
            drop(listener);
            remove_if_dead(&path).await;
        }
    }
}

async fn bind_tcp(address: &str) -> io::Result<Listener> {
    let listener = TcpListener::bind(address).await?;
    SockRef::from(&listener).listen(BACKLOG)?;
    Ok(Listener::Tcp(listener))
}

#[cfg(unix)]
async fn bind_unix(path: &Path) -> io::Result<Listener> {
    remove_if_dead(path).await;
    Ok(Listener::Unix(UnixListener::bind(path)?, path.into()))
}

/// Removes a socket that nobody listens on. Another server's stays, as does any other kind of file.
#[cfg(unix)]
async fn remove_if_dead(path: &Path) {
    if fs::symlink_metadata(path).is_ok_and(|file| file.file_type().is_socket())
        && UnixStream::connect(path)
            .await
            .is_err_and(|it| it.kind() == ErrorKind::ConnectionRefused)
    {
        let _ = fs::remove_file(path);
    }
}
