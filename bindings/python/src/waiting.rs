//! Waiting without the GIL, so that Ctrl-C or any other signal's exception ends the wait.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{io, process, thread};

use pyo3::prelude::*;
use rimeid_binding::Error;

use crate::errors::OrRaise;

/// The longest that a signal goes unnoticed.
pub(crate) const SLICE: Duration = Duration::from_millis(20);

/// Runs `job` without the GIL, unless Python is ending. A subinterpreter's thread that let the GIL go
/// then would never get it back.
pub(crate) fn detached<T: Send>(py: Python<'_>, job: impl FnOnce() -> T + Send) -> T {
    if is_python_ending() { job() } else { py.detach(job) }
}

pub(crate) fn is_python_ending() -> bool {
    // SAFETY: it may be called at any time.
    unsafe { pyo3::ffi::Py_IsInitialized() == 0 }
}

/// Runs `job` on a thread of its own. If the wait is interrupted, the job still runs to its end, and
/// what it made is dropped there: an ID goes unused, and a generator gives its lease back.
pub(crate) fn interruptibly<T: Send + 'static>(
    py: Python<'_>,
    job: impl FnOnce() -> Result<T, Error> + Send + 'static,
) -> PyResult<T> {
    let (reply, mut answer) = mpsc::channel();
    let started = thread::Builder::new().spawn(move || drop(reply.send(job())));
    started.map_err(|error| Error::System("start a thread", error.kind())).or_raise(py)?;
    let lost = |action| Err(Error::System(action, io::ErrorKind::Other)).or_raise(py);
    let process = process::id();
    loop {
        let answer = &mut answer;
        match detached(py, move || answer.recv_timeout(SLICE)) {
            Ok(outcome) => return outcome.or_raise(py),
            Err(RecvTimeoutError::Disconnected) => return lost("finish a call, which panicked"),
            Err(RecvTimeoutError::Timeout) => py.check_signals()?,
        }
        if process::id() != process {
            return lost("finish a call in the child that a signal handler has forked");
        }
    }
}
