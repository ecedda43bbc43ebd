//! Giving leases back however the process ends by its own will.

use std::process;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use rimeid_binding::give_leases_back;

/// The functions that end a process and run no handler, by module. Each has a wrapper of its name here.
const WRAPPED: [(&str, &str); 2] = [("os", "_exit"), ("signal", "raise_signal")];

/// Has the end of the interpreter give leases back, after every handler of `atexit`. The library's
/// own handler would miss an uncaught `KeyboardInterrupt`, after which Python dies of the signal.
///
/// The workers of `multiprocessing`, Celery and RQ end with `os._exit`, and uvicorn ends a graceful
/// stop by raising SIGTERM again. Neither runs a handler, so both functions are wrapped.
pub(crate) fn watch(py: Python<'_>) -> PyResult<()> {
    // Relaxed: it guards no memory.
    static IS_WATCHED: AtomicBool = AtomicBool::new(false);
    let native = py.import("rimeid._native")?;
    if IS_WATCHED.swap(true, Relaxed) {
        return Ok(());
    }
    for (module, name) in WRAPPED {
        let module = py.import(module)?;
        native.setattr(format!("_replaced_{name}"), module.getattr(name)?)?;
        module.setattr(name, native.getattr(name)?)?;
    }
    // SAFETY: the thread is attached, and the handler calls nothing of Python's.
    match unsafe { pyo3::ffi::Py_AtExit(Some(give_leases_back)) } {
        0 => Ok(()),
        _ => Err(PyRuntimeError::new_err("Python has no room for another handler of its exit")),
    }
}

/// Give this process's rimeid leases back, and then exit as `os._exit` does.
// It is not in Python and keeps the GIL, so that no signal handler can raise before the exit.
#[pyfunction]
#[pyo3(pass_module)]
pub(crate) fn _exit(native: &Bound<'_, PyModule>, status: i32) -> PyResult<()> {
    let exit = replaced(native, "os", "_exit")?;
    give_leases_back();
    exit.call1((status,)).map(drop)
}

/// Send a signal to this process, as `signal.raise_signal` does. If that will end the process, give its
/// rimeid leases back first.
#[pyfunction]
#[pyo3(pass_module, signature = (signalnum, /))]
pub(crate) fn raise_signal(native: &Bound<'_, PyModule>, signalnum: i32) -> PyResult<()> {
    if is_the_end(&native.py().import("signal")?, signalnum)? {
        give_leases_back();
    }
    replaced(native, "signal", "raise_signal")?.call1((signalnum,)).map(drop)
}

/// Whether `number` asks for a stop, and nothing would handle or block it.
fn is_the_end(signal: &Bound<'_, PyModule>, number: i32) -> PyResult<bool> {
    let is_named = |name| signal.getattr(name).and_then(|it| it.eq(number)).unwrap_or(false);
    // The kernel spares a container's first process, which goes on to a normal exit.
    if !["SIGTERM", "SIGINT", "SIGHUP", "SIGQUIT"].into_iter().any(is_named) || process::id() == 1 {
        return Ok(false);
    }
    let is_blocked = match signal.getattr("pthread_sigmask") {
        Ok(mask) => mask.call1((signal.getattr("SIG_BLOCK")?, ()))?.contains(number)?,
        Err(_) => false,
    };
    Ok(!is_blocked && signal.call_method1("getsignal", (number,))?.eq(signal.getattr("SIG_DFL")?)?)
}

/// The function that the wrapper `name` took the place of.
fn replaced<'py>(
    native: &Bound<'py, PyModule>,
    module: &str,
    name: &str,
) -> PyResult<Bound<'py, PyAny>> {
    // The wrapper may have been pickled for a process that has replaced nothing.
    native
        .getattr(format!("_replaced_{name}"))
        .or_else(|_| native.py().import(module)?.getattr(name))
}
