//! The default generator while it is being opened.

use std::panic::catch_unwind;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};
use std::time::Duration;
use std::{io, process, thread};

use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use rimeid_binding::{Error, Settings};

use crate::errors::OrRaise;
use crate::generator::{Generator, Shared};
use crate::waiting::detached;

/// How often a caller looks for the outcome, and for signals.
const POLL: Duration = Duration::from_micros(500);

/// One try to open a generator from the environment. Any number of threads, coroutines and signal
/// handlers may wait for it, or stop waiting, and all get the same outcome.
#[pyclass(frozen, name = "_Opening", module = "rimeid._native")]
pub(crate) struct Opening {
    /// Relaxed: it only picks the caller that starts the thread.
    is_begun: AtomicBool,
    outcome: Arc<OnceLock<Result<Shared, Error>>>,
    generator: PyOnceLock<Py<Generator>>,
    process: u32,
}

#[pymethods]
impl Opening {
    /// It does nothing until it is polled.
    #[new]
    fn new() -> Self {
        Self {
            is_begun: AtomicBool::new(false),
            outcome: Arc::default(),
            generator: PyOnceLock::new(),
            process: process::id(),
        }
    }

    /// Whether `wait` would return at once.
    fn poll(&self) -> bool {
        if !self.is_begun.swap(true, Relaxed) {
            let (outcome, settings) = (Arc::clone(&self.outcome), Settings::from_env());
            let open = move || {
                let opened = catch_unwind(|| rimeid_binding::Generator::open(settings));
                let _ =
                    outcome.set(opened.unwrap_or(Err(lost("open a generator, which panicked"))));
            };
            if let Err(error) = thread::Builder::new().name("rimeid-start".into()).spawn(open) {
                let _ = self.outcome.set(Err(Error::System("start a thread", error.kind())));
            }
        }
        self.outcome.get().is_some() || self.process != process::id()
    }

    fn has_failed(&self) -> bool {
        self.outcome.get().is_some_and(Result::is_err)
    }

    fn wait(&self, py: Python<'_>) -> PyResult<Py<Generator>> {
        while !self.poll() {
            detached(py, || thread::sleep(POLL));
            py.check_signals()?;
        }
        let forked = || Err(lost("finish a call in the child that was forked during it"));
        let shared = self.outcome.get().cloned().unwrap_or_else(forked).or_raise(py)?;
        // Only one may wrap it, since the wrapper's drop closes it.
        let generator = self.generator.get_or_try_init(py, || Py::new(py, Generator(shared)))?;
        generator.get().watch_for_exit(py)?;
        Ok(generator.clone_ref(py))
    }
}

fn lost(action: &'static str) -> Error {
    Error::System(action, io::ErrorKind::Other)
}
