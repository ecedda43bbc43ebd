//! `rimeid.Generator`.

use std::sync::Arc;

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyTuple};
use rimeid_binding::Settings;

use crate::errors::OrRaise;
use crate::exit;
use crate::health::Health;
use crate::layout::{Layout, Parts};
use crate::values::{whole, with_keywords};
use crate::waiting::{SLICE, detached, interruptibly, is_python_ending};

pub(crate) type Shared = Arc<rimeid_binding::Generator>;

/// `take` looks for signals after this many IDs.
const IDS_BETWEEN_SIGNALS: u64 = 4096;

/// A generator of 64-bit IDs, to share among threads and forked children.
///
/// Give it `store` to lease a free node id from, or `node`, or both. The keywords are the options of the
/// `rimeid` command, and `wait`. It waits until it has its lease.
#[pyclass(frozen, weakref, subclass, module = "rimeid")]
pub(crate) struct Generator(pub(crate) Shared);

#[pymethods]
impl Generator {
    #[new]
    #[pyo3(signature = (**settings))]
    fn new(py: Python<'_>, settings: Option<&Bound<'_, PyDict>>) -> PyResult<Self> {
        Self::open(py, with_keywords(Settings::default(), settings)?)
    }

    /// A generator from the RIMEID_* variables. A keyword takes the place of its variable.
    #[staticmethod]
    #[pyo3(signature = (**settings))]
    fn from_env(py: Python<'_>, settings: Option<&Bound<'_, PyDict>>) -> PyResult<Self> {
        Self::open(py, with_keywords(Settings::from_env(), settings)?)
    }

    /// Issue an ID. If it must wait, it releases the GIL and can be interrupted.
    #[inline(always)]
    fn next_id(&self, py: Python<'_>) -> PyResult<u64> {
        match self.0.id_at_hand() {
            Some(id) => Ok(id),
            None => self.wait_for_an_id(py),
        }
    }

    /// Issue an ID, or raise an error where `next_id` would wait.
    fn try_next_id(&self, py: Python<'_>) -> PyResult<u64> {
        self.0.try_next_id().or_raise(py)
    }

    /// Issue `count` IDs, which rise.
    fn take<'py>(
        &self,
        py: Python<'py>,
        #[pyo3(from_py_with = whole)] count: u64,
    ) -> PyResult<Bound<'py, PyList>> {
        // Python refuses at once a list that is too long for memory.
        let ids = PyList::new(py, [0])?.mul(count)?.cast_into::<PyList>()?;
        for index in 0..count {
            ids.set_item(index as usize, self.next_id(py)?)?;
            if (index + 1) % IDS_BETWEEN_SIGNALS == 0 {
                py.check_signals()?;
            }
        }
        Ok(ids)
    }

    /// `next_id` for asyncio. It never blocks the loop, and is safe to cancel.
    fn next_id_async<'py>(this: &Bound<'py, Self>) -> PyResult<Bound<'py, PyAny>> {
        this.py().import("rimeid._asyncio")?.call_method1("next_id", (this,))
    }

    /// `take` for asyncio. It never blocks the loop, and is safe to cancel.
    fn take_async<'py>(
        this: &Bound<'py, Self>,
        #[pyo3(from_py_with = whole)] count: u64,
    ) -> PyResult<Bound<'py, PyAny>> {
        this.py().import("rimeid._asyncio")?.call_method1("take", (this, count))
    }

    /// Take apart an ID of this generator's layout.
    #[pyo3(signature = (id, /))]
    fn decode(&self, id: &Bound<'_, PyAny>) -> PyResult<Parts> {
        self.layout().decode(id)
    }

    /// Whether this process can go on issuing IDs. It does no I/O, except that a forked child first takes
    /// its lease.
    fn health(&self, py: Python<'_>) -> PyResult<Health> {
        let shared = Arc::clone(&self.0);
        if shared.is_started() {
            return Ok(Health(shared.health()));
        }
        interruptibly(py, move || Ok(Health(shared.health())))
    }

    /// This process's node id. With a lease on any free one, that can change.
    #[getter]
    fn node(&self, py: Python<'_>) -> PyResult<u64> {
        let shared = Arc::clone(&self.0);
        if shared.is_started() {
            return shared.node().or_raise(py);
        }
        interruptibly(py, move || shared.node())
    }

    /// The fingerprint of the namespace in the store, for the setting `expect`. It is None without a store.
    #[getter]
    fn fingerprint(&self, py: Python<'_>) -> PyResult<Option<String>> {
        self.node(py)?;
        Ok(self.health(py)?.fingerprint())
    }

    /// The layout of its IDs.
    #[getter]
    fn layout(&self) -> Layout {
        Layout(*self.0.layout())
    }

    /// For Django's check of the deployment.
    #[getter]
    fn _has_store(&self) -> bool {
        self.0.has_store()
    }

    /// Give this process's lease back, as the end of the process does too. Later calls raise ClosedError.
    fn close(&self, py: Python<'_>) -> PyResult<()> {
        let shared = Arc::clone(&self.0);
        if !shared.has_store() {
            return shared.close().or_raise(py);
        }
        interruptibly(py, move || shared.close())
    }

    fn __enter__(this: Py<Self>) -> Py<Self> {
        this
    }

    #[pyo3(signature = (*_exception))]
    fn __exit__(&self, py: Python<'_>, _exception: &Bound<'_, PyTuple>) -> PyResult<()> {
        self.close(py)
    }

    fn __iter__(this: Py<Self>) -> Py<Self> {
        this
    }

    fn __next__(&self, py: Python<'_>) -> PyResult<u64> {
        self.next_id(py)
    }

    /// A generator is its own copy.
    fn __copy__(this: Py<Self>) -> Py<Self> {
        this
    }

    #[pyo3(signature = (_memo, /))]
    fn __deepcopy__(this: Py<Self>, _memo: &Bound<'_, PyAny>) -> Py<Self> {
        this
    }

    /// A pickle would hold the store's password, and could take a node id to another machine.
    fn __reduce__(&self) -> PyResult<()> {
        Err(PyTypeError::new_err(
            "a rimeid.Generator cannot be pickled; make it at the top of a module, and have each \
             process import that",
        ))
    }

    fn __repr__(&self) -> String {
        format!("<rimeid.Generator of {}>", self.0.layout())
    }
}

impl Generator {
    fn open(py: Python<'_>, settings: Settings) -> PyResult<Self> {
        let generator = Self(interruptibly(py, || rimeid_binding::Generator::open(settings))?);
        generator.watch_for_exit(py)?;
        Ok(generator)
    }

    pub(crate) fn watch_for_exit(&self, py: Python<'_>) -> PyResult<()> {
        if self.0.has_store() { exit::watch(py) } else { Ok(()) }
    }

    #[cold]
    #[inline(never)]
    fn wait_for_an_id(&self, py: Python<'_>) -> PyResult<u64> {
        let shared = Arc::clone(&self.0);
        match shared.try_next_id() {
            Ok(id) => Ok(id),
            // The edge of a short tick comes sooner than a thread would be worth.
            Err(error) if error.retry_after().is_some_and(|time| time <= SLICE) => {
                detached(py, || shared.next_id()).or_raise(py)
            }
            Err(_) => interruptibly(py, move || shared.next_id()),
        }
    }
}

impl Drop for Generator {
    fn drop(&mut self) {
        if is_python_ending() {
            // The handler of the exit closes it, and bounds the wait for the store.
            std::mem::forget(Arc::clone(&self.0));
        } else if self.0.has_store() {
            // Dropping the shared generator would do the same, but with the GIL held.
            Python::try_attach(|py| detached(py, || self.0.close()));
        }
    }
}

/// Make a process safe that was resumed from a snapshot: every lease is claimed afresh, and UUIDs and
/// ULIDs get new random bits. Call it from the platform's restore hook, before the first ID.
#[pyfunction]
pub(crate) fn after_restore() {
    rimeid::after_restore();
}
