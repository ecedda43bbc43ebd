//! `rimeid.ManualClock`.

use std::time::{Duration, SystemTime};

use pyo3::prelude::*;
use pyo3::types::PyDateTime;

use crate::errors::invalid;
use crate::values::{instant, python_now};

/// A clock for tests, which moves only when told to: `Generator(node=1, clock=ManualClock(time))`.
///
/// It starts at `time`, or else at `time.time()`. A call that would wait moves it forward. A generator on
/// it shares nothing with others of its node id, and so gives the same IDs in every run.
#[pyclass(frozen, module = "rimeid")]
pub(crate) struct ManualClock(pub(crate) rimeid::ManualClock);

#[pymethods]
impl ManualClock {
    #[new]
    #[pyo3(signature = (time = None))]
    fn new(py: Python<'_>, time: Option<&Bound<'_, PyDateTime>>) -> PyResult<Self> {
        let time = time.map_or_else(|| python_now(py), instant)?;
        Ok(Self(rimeid::ManualClock::new(in_range(py, time)?)))
    }

    /// The time it shows, in UTC.
    fn now(&self) -> SystemTime {
        self.0.now()
    }

    /// Set it to `time`, forward or back.
    fn set(&self, time: &Bound<'_, PyDateTime>) -> PyResult<()> {
        self.0.set(in_range(time.py(), instant(time)?)?);
        Ok(())
    }

    /// Move it forward.
    fn advance(&self, by: Duration) {
        self.0.advance(by);
    }

    /// Move it back.
    fn rewind(&self, by: Duration) {
        self.0.rewind(by);
    }

    fn __repr__(&self, py: Python<'_>) -> PyResult<String> {
        Ok(format!("<rimeid.ManualClock at {}>", self.0.now().into_pyobject(py)?))
    }
}

/// The library would move a later time to the clock's last in silence.
fn in_range(py: Python<'_>, time: SystemTime) -> PyResult<SystemTime> {
    if rimeid::ManualClock::new(time).now() == time {
        return Ok(time);
    }
    Err(invalid(py, "a manual clock runs from 1970 to 2554"))
}
