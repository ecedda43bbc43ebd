//! A time-out for any blocking request.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

pub(super) const DEFAULT_TIMEOUT: Duration = Duration::from_secs(3);

/// Keeps a time-out within what every clock can add to the present.
pub(super) fn bounded(timeout: Duration) -> Duration {
    timeout.min(Duration::from_secs(86_400))
}

/// Runs `request` on a thread of its own, and gives up on it after `timeout`.
///
/// Requests are rare, so a thread each costs little. It also frees them from whatever runtime the
/// caller is in, and leaves nothing running that `fork` could lose.
pub(super) fn within<T: Send + 'static>(
    timeout: Duration,
    request: impl FnOnce() -> Result<T, String> + Send + 'static,
) -> Result<T, String> {
    let (reply, answer) = mpsc::channel();
    thread::Builder::new()
        .name("rimeid-store".into())
        .spawn(move || reply.send(request()))
        .map_err(|error| format!("could not start a thread: {error}"))?;
    // The margin lets a request with a time-out of its own be the one to explain.
    match answer.recv_timeout(timeout + timeout / 8) {
        Ok(result) => result,
        Err(RecvTimeoutError::Timeout) => Err(timed_out(timeout)),
        Err(RecvTimeoutError::Disconnected) => Err("the request panicked".into()),
    }
}

pub(super) fn timed_out(timeout: Duration) -> String {
    format!("no answer within {timeout:?}")
}
