//! `rimeid.Health`.

use std::time::Duration;

use pyo3::prelude::*;

use crate::errors::exception;

/// Whether a generator can go on issuing IDs in this process. It is true if it is ready.
#[pyclass(frozen, module = "rimeid")]
pub(crate) struct Health(pub(crate) rimeid_binding::Health);

#[pymethods]
impl Health {
    /// The answer for a readiness probe. An outage of the store leaves it true while IDs go on.
    #[getter]
    fn ready(&self) -> bool {
        self.0.is_ready
    }

    /// What is wrong, even if IDs are still being issued.
    #[getter]
    fn problem<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyAny>>> {
        self.0.problem.as_ref().map(|problem| exception(py, problem)).transpose()
    }

    /// Whether the store has shown, at any time, that IDs may have repeated.
    #[getter]
    fn may_have_repeated(&self) -> bool {
        self.0.may_have_repeated
    }

    /// How long IDs go on without the store. It is None without a lease.
    #[getter]
    fn lease_left(&self) -> Option<Duration> {
        self.0.lease_left
    }

    /// The fingerprint of the namespace in the store. It is None without a lease.
    #[getter]
    pub(crate) fn fingerprint(&self) -> Option<String> {
        self.0.fingerprint.map(|fingerprint| fingerprint.to_string())
    }

    fn __bool__(&self) -> bool {
        self.0.is_ready
    }

    fn __repr__(&self) -> String {
        let state = if self.0.is_ready { "ready" } else { "not ready" };
        match &self.0.problem {
            Some(problem) => format!("<rimeid.Health: {state}; {problem}>"),
            None => format!("<rimeid.Health: {state}>"),
        }
    }
}
