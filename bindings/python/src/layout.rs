//! `rimeid.Layout`, and an ID taken apart.

use std::time::Duration;

use pyo3::buffer::PyBuffer;
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyByteArray, PyDateTime, PyDict, PyRange, PyString, PyType};
use rimeid::Encoding;
use rimeid_binding::Settings;

use crate::errors::OrRaise;
use crate::values::{datetime, instant, python_now, times, whole, with_keywords};

/// The shape of a 64-bit ID: a preset such as "twitter", or fields such as "time:41,node:10,sequence:12".
#[pyclass(frozen, eq, hash, module = "rimeid")]
#[derive(PartialEq, Hash)]
pub(crate) struct Layout(pub(crate) rimeid::Layout);

#[pymethods]
impl Layout {
    #[new]
    #[pyo3(signature = (layout = None, *, epoch = None, tick = None))]
    fn new(
        py: Python<'_>,
        layout: Option<&Bound<'_, PyAny>>,
        epoch: Option<&Bound<'_, PyAny>>,
        tick: Option<&Bound<'_, PyAny>>,
    ) -> PyResult<Self> {
        let keywords = [("layout", layout), ("epoch", epoch), ("tick", tick)].into_py_dict(py)?;
        with_keywords(Settings::default(), Some(&keywords))?.layout().map(Self).or_raise(py)
    }

    /// The layout that RIMEID_LAYOUT, RIMEID_EPOCH and RIMEID_TICK give.
    #[staticmethod]
    fn from_env(py: Python<'_>) -> PyResult<Self> {
        Settings::from_env().layout().map(Self).or_raise(py)
    }

    /// Every preset, by its name.
    #[staticmethod]
    fn presets(py: Python<'_>) -> PyResult<Bound<'_, PyDict>> {
        rimeid::Layout::PRESETS.iter().map(|(name, layout)| (name, Self(*layout))).into_py_dict(py)
    }

    /// The bits of each field, from the high bit down.
    #[getter]
    fn fields<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        self.0.fields().iter().map(|field| (field.name(), field.bits())).into_py_dict(py)
    }

    /// The width of all fields together. IDs of up to 63 bits always fit a BIGINT.
    #[getter]
    fn bits(&self) -> u32 {
        self.0.bits()
    }

    /// How many node ids there are.
    #[getter]
    fn node_count(&self) -> u64 {
        self.0.node_count()
    }

    /// How many IDs one node id can issue in one tick.
    #[getter]
    fn ids_per_tick(&self) -> u64 {
        self.0.ids_per_tick()
    }

    /// The length of one tick.
    #[getter]
    fn tick(&self) -> Duration {
        self.0.tick()
    }

    /// The start of tick 0.
    #[getter]
    fn epoch<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDateTime>> {
        datetime(py, self.0.epoch_ms())
    }

    /// Put an ID together.
    fn encode(
        &self,
        py: Python<'_>,
        #[pyo3(from_py_with = whole)] tick: u64,
        #[pyo3(from_py_with = whole)] node: u64,
        #[pyo3(from_py_with = whole)] sequence: u64,
    ) -> PyResult<u64> {
        self.0.encode(tick, node, sequence).or_raise(py)
    }

    /// Take apart an ID, given as an int or in decimal digits.
    #[pyo3(signature = (id, /))]
    pub(crate) fn decode(&self, id: &Bound<'_, PyAny>) -> PyResult<Parts> {
        let py = id.py();
        let id = match id.cast::<PyString>() {
            Ok(text) => Encoding::Decimal.decode(&text.to_string_lossy()).or_raise(py)?,
            Err(_) => whole(id)?,
        };
        Ok(Parts { id, parts: self.0.decode(id).or_raise(py)?, layout: self.0 })
    }

    /// The IDs whose time is from `start` up to `end`, for `WHERE id >= r.start AND id < r.stop`.
    fn range<'py>(
        &self,
        start: &Bound<'py, PyDateTime>,
        end: &Bound<'py, PyDateTime>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let py = start.py();
        let ids = self.0.range(times(start, end)?).or_raise(py)?;
        py.get_type::<PyRange>().call1((ids.start, ids.end))
    }

    /// The bound for a reader who tails a table: `WHERE id > last AND id < settled`.
    ///
    /// No ID can still appear below it, provided that no writer's clock is more than `clock_lag` behind
    /// `now`, and that each row is visible within `commit_lag` of getting its ID.
    #[pyo3(signature = (now = None, *, clock_lag, commit_lag))]
    fn settled(
        &self,
        py: Python<'_>,
        now: Option<&Bound<'_, PyDateTime>>,
        clock_lag: Duration,
        commit_lag: Duration,
    ) -> PyResult<u64> {
        let now = now.map_or_else(|| python_now(py), instant)?;
        self.0.settled(now, clock_lag, commit_lag).or_raise(py)
    }

    /// The Unix milliseconds of each ID, for `rimeid.columns`.
    fn _times<'py>(&self, py: Python<'py>, ids: PyBuffer<u64>) -> PyResult<Column<'py>> {
        self.column(py, &ids, |parts| parts.unix_ms)
    }

    /// The node id of each ID, for `rimeid.columns`.
    fn _nodes<'py>(&self, py: Python<'py>, ids: PyBuffer<u64>) -> PyResult<Column<'py>> {
        self.column(py, &ids, |parts| parts.node)
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> (Bound<'py, PyType>, (String,)) {
        (py.get_type::<Self>(), (self.0.to_string(),))
    }

    fn __str__(&self) -> String {
        self.0.to_string()
    }

    fn __repr__(&self) -> String {
        format!("Layout('{}')", self.0)
    }
}

/// Numbers of 64 bits, in the machine's byte order.
type Column<'py> = Bound<'py, PyByteArray>;

impl Layout {
    /// The layout that an argument gives: a `Layout`, its text, or `None` for the default.
    pub(crate) fn named(layout: Option<&Bound<'_, PyAny>>) -> PyResult<Self> {
        let Some(layout) = layout else { return Ok(Self(rimeid::Layout::DEFAULT)) };
        match layout.cast::<Self>() {
            Ok(layout) => Ok(Self(layout.get().0)),
            Err(_) => Self::new(layout.py(), Some(layout), None, None),
        }
    }

    fn column<'py>(
        &self,
        py: Python<'py>,
        ids: &PyBuffer<u64>,
        part: impl Fn(rimeid::Parts) -> u64 + Sync,
    ) -> PyResult<Column<'py>> {
        let ids = ids.to_vec(py)?;
        let decode = |id| self.0.decode(id).map(|parts| part(parts).to_ne_bytes());
        let column: Result<Vec<_>, _> = py.detach(|| ids.into_iter().map(decode).collect());
        Ok(PyByteArray::new(py, column.or_raise(py)?.as_flattened()))
    }
}

/// An ID taken apart.
#[pyclass(frozen, eq, hash, module = "rimeid")]
#[derive(PartialEq, Hash)]
pub(crate) struct Parts {
    pub(crate) id: u64,
    parts: rimeid::Parts,
    layout: rimeid::Layout,
}

#[pymethods]
impl Parts {
    /// The ID itself.
    #[getter]
    fn id(&self) -> u64 {
        self.id
    }

    /// The start of its tick, in UTC.
    #[getter]
    fn time<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDateTime>> {
        datetime(py, self.parts.unix_ms)
    }

    /// The start of its tick, in Unix milliseconds.
    #[getter]
    fn unix_ms(&self) -> u64 {
        self.parts.unix_ms
    }

    /// The ticks since the layout's epoch.
    #[getter]
    fn tick(&self) -> u64 {
        self.parts.tick
    }

    /// The node id: every field but time and sequence.
    #[getter]
    fn node(&self) -> u64 {
        self.parts.node
    }

    /// The sequence number.
    #[getter]
    fn sequence(&self) -> u64 {
        self.parts.sequence
    }

    /// The value of each of the layout's fields.
    #[getter]
    fn fields<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        self.layout.fields().iter().map(|field| (field.name(), field.of(self.id))).into_py_dict(py)
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyAny>, (u64, Layout))> {
        Ok((py.import("rimeid")?.getattr("decode")?, (self.id, Layout(self.layout))))
    }

    fn __repr__(&self) -> String {
        let rimeid::Parts { unix_ms, node, sequence, .. } = self.parts;
        format!("Parts(unix_ms={unix_ms}, node={node}, sequence={sequence})")
    }
}

/// Take apart an ID, given as an int or in decimal digits. The layout is the default one unless it is given.
#[pyfunction]
#[pyo3(signature = (id, /, layout = None))]
pub(crate) fn decode(id: &Bound<'_, PyAny>, layout: Option<&Bound<'_, PyAny>>) -> PyResult<Parts> {
    Layout::named(layout)?.decode(id)
}

/// As `Layout.settled`. The layout is the default one unless it is given.
#[pyfunction]
#[pyo3(signature = (now = None, *, clock_lag, commit_lag, layout = None))]
pub(crate) fn settled(
    py: Python<'_>,
    now: Option<&Bound<'_, PyDateTime>>,
    clock_lag: Duration,
    commit_lag: Duration,
    layout: Option<&Bound<'_, PyAny>>,
) -> PyResult<u64> {
    Layout::named(layout)?.settled(py, now, clock_lag, commit_lag)
}
