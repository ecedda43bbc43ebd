//! What a connection is waiting for, and since when. Every time-out on a client is judged by this.

use std::io::{self, IoSlice};
use std::pin::Pin;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::sync::Notify;

use super::listener::Stream;

/// No connection is dismissed sooner than this into a wait: its client is likely about to go on.
pub const GRACE: Duration = Duration::from_millis(250);

/// What the client has to do next.
#[derive(Clone, Copy, PartialEq)]
pub enum Wait {
    /// Begin a request. The connection is idle.
    Request,
    /// Send the rest of one.
    RestOfRequest,
    /// Read what it has been sent.
    Read,
}

/// Shared by a connection's task, which writes it, and the loop that dismisses connections.
pub struct Activity {
    state: Mutex<State>,
    dismissal: Notify,
}

struct State {
    /// `None` while a request is being answered.
    input: Option<Wait>,
    /// Whether the socket takes no more. With pipelined requests, that can be so at any `input`.
    is_stalled: bool,
    since: Instant,
}

impl Activity {
    pub fn new() -> Self {
        let state = State { input: Some(Wait::Request), is_stalled: false, since: Instant::now() };
        Self { state: Mutex::new(state), dismissal: Notify::new() }
    }

    /// What the client has to do and since when, unless it is the server's turn.
    pub fn wait(&self) -> Option<(Wait, Instant)> {
        let state = self.state();
        let wait = if state.is_stalled { Wait::Read } else { state.input? };
        Some((wait, state.since))
    }

    pub fn begin_answer(&self) {
        self.state().input = None;
    }

    pub fn end_answer(&self) {
        let mut state = self.state();
        (state.input, state.since) = (Some(Wait::Request), Instant::now());
    }

    /// Asks the connection to close. It stays if its client has gone on in the meantime.
    pub fn dismiss(&self) {
        self.dismissal.notify_one();
    }

    /// Ends when the connection is to close, with what it was waiting for.
    pub async fn dismissed(&self) -> Wait {
        loop {
            self.dismissal.notified().await;
            if let Some((wait, since)) = self.wait()
                && since.elapsed() >= GRACE
            {
                return wait;
            }
        }
    }

    fn note_read(&self, bytes: &[u8]) {
        // HTTP allows empty lines between requests.
        if !bytes.iter().all(u8::is_ascii_whitespace) {
            let mut state = self.state();
            if state.input == Some(Wait::Request) {
                (state.input, state.since) = (Some(Wait::RestOfRequest), Instant::now());
            }
        }
    }

    fn note_write(&self, is_stalled: bool) {
        let mut state = self.state();
        if state.is_stalled != is_stalled {
            (state.is_stalled, state.since) = (is_stalled, Instant::now());
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A stream that notes its reads and writes in an [`Activity`].
pub struct Observed<'a> {
    pub stream: Pin<&'a mut dyn Stream>,
    pub activity: &'a Activity,
}

impl AsyncRead for Observed<'_> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let before = buffer.filled().len();
        let read = self.stream.as_mut().poll_read(context, buffer);
        self.activity.note_read(&buffer.filled()[before..]);
        read
    }
}

impl AsyncWrite for Observed<'_> {
    fn poll_write(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(context, &[IoSlice::new(bytes)])
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        slices: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        let written = self.stream.as_mut().poll_write_vectored(context, slices);
        self.activity.note_write(written.is_pending());
        written
    }

    /// Otherwise hyper would copy each reply into a buffer that never shrinks.
    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.stream.as_mut().poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.stream.as_mut().poll_shutdown(context)
    }
}
