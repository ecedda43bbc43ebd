//! `rimeid.Backfill`.

use std::sync::{Mutex, MutexGuard, PoisonError};

use pyo3::prelude::*;
use pyo3::types::PyDateTime;
use rimeid::Id;
use rimeid::scheme::Dynamic;

use crate::errors::OrRaise;
use crate::layout::Layout;
use crate::values::{instant, whole};

/// Gives existing rows IDs that carry their original times, which may come in any order.
///
/// Set `node` aside for it: a node id that no generator has ever used or will lease. It remembers nothing
/// afterwards, and the same times in the same order give the same IDs. So a second run must replace all
/// of the first's IDs, use another node id, or first pass each of them to `skip`.
#[pyclass(frozen, module = "rimeid")]
pub(crate) struct Backfill {
    ids: Mutex<rimeid::Backfill<Dynamic>>,
    layout: Layout,
}

#[pymethods]
impl Backfill {
    #[new]
    #[pyo3(signature = (node, layout = None))]
    fn new(
        py: Python<'_>,
        #[pyo3(from_py_with = whole)] node: u64,
        layout: Option<&Bound<'_, PyAny>>,
    ) -> PyResult<Self> {
        let layout = Layout::named(layout)?;
        let ids = rimeid::Backfill::with_layout(layout.0, node).or_raise(py)?;
        Ok(Self { ids: Mutex::new(ids), layout })
    }

    /// Issue an ID in the tick that holds `time`. It fails if that is full, or outside the layout's years.
    #[pyo3(signature = (time, /))]
    fn id_at(&self, time: &Bound<'_, PyDateTime>) -> PyResult<u64> {
        let at = instant(time)?;
        let id = self.ids().id_at(at);
        id.map(Id::to_u64).or_raise(time.py())
    }

    /// Note an ID of an earlier run, so that this one goes on after it. Those of other node ids are ignored.
    #[pyo3(signature = (id, /))]
    fn skip(&self, id: &Bound<'_, PyAny>) -> PyResult<()> {
        let earlier = Id::try_from(self.layout.decode(id)?.id).or_raise(id.py())?;
        self.ids().skip(earlier);
        Ok(())
    }
}

impl Backfill {
    /// No Python code runs while it is locked.
    fn ids(&self) -> MutexGuard<'_, rimeid::Backfill<Dynamic>> {
        self.ids.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
