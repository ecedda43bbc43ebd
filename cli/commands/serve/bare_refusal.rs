//! Catching the replies that hyper makes by itself to a request that it cannot parse. They have no
//! body and no `no-store`, and it has no way to change them or to turn them off.

use std::io::{self, IoSlice};
use std::pin::Pin;
use std::task::{Context, Poll};

use axum::http::StatusCode;
use memchr::memmem;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

/// A stream that keeps such a reply back, and then stays open for a better one.
pub struct Intercepted<'a, S> {
    pub stream: S,
    /// The status of the reply that was kept back.
    pub status: &'a mut Option<StatusCode>,
}

/// Where such a reply starts, if `bytes` end with one, and its status. It is the last that hyper
/// writes, and the only 4xx without `cache-control`. No body of ours ends with an empty line.
fn find(bytes: &[u8]) -> Option<(usize, StatusCode)> {
    let start = memmem::rfind(bytes.strip_suffix(b"\r\n\r\n")?, b"HTTP/1.")?;
    let status = StatusCode::from_bytes(bytes.get(start + 9..start + 12)?).ok()?;
    let is_ours = memmem::find(&bytes[start..], b"cache-control").is_some();
    (status.is_client_error() && !is_ours).then_some((start, status))
}

impl<S: AsyncRead + Unpin> AsyncRead for Intercepted<'_, S> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_read(context, buffer)
    }
}

impl<S: AsyncWrite + Unpin> AsyncWrite for Intercepted<'_, S> {
    fn poll_write(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(context, &[IoSlice::new(bytes)])
    }

    /// hyper has its heads in the first slice.
    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        slices: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        match slices.first().and_then(|heads| find(heads)) {
            None => Pin::new(&mut self.stream).poll_write_vectored(context, slices),
            Some((0, status)) => {
                *self.status = Some(status);
                Poll::Ready(Ok(slices[0].len()))
            }
            Some((start, _)) => Pin::new(&mut self.stream).poll_write(context, &slices[0][..start]),
        }
    }

    fn is_write_vectored(&self) -> bool {
        self.stream.is_write_vectored()
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        if self.status.is_some() {
            return Poll::Ready(Ok(()));
        }
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}
