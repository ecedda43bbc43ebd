//! `rimeid._native`, the part of the Python package that is in Rust. `rimeid/_native.pyi` has its types,
//! and the comments on Python's names become their docstrings.

mod backfill;
mod clock;
mod errors;
mod exit;
mod generator;
mod health;
mod layout;
mod logging;
mod opening;
mod texts;
mod values;
mod waiting;
mod wide;

#[pyo3::pymodule]
mod _native {
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{
        backfill::Backfill,
        clock::ManualClock,
        exit::{_exit, raise_signal},
        generator::{Generator, after_restore},
        health::Health,
        layout::{Layout, Parts, decode, settled},
        logging::{_pause_logging, _resume_logging},
        opening::Opening,
        texts::{Keys, from_prefixed, from_text, from_typeid, to_prefixed, to_text, to_typeid},
        wide::{ulid, ulid_range, ulid_time, uuid7, uuid7_range, uuid7_time},
    };

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        // Whatever is set up on first use is used now, so that no fork can copy it half done.
        crate::wide::uuid_class(module.py())?;
        crate::values::datetime(module.py(), 0)?;
        crate::logging::listen();
        module.add("__version__", env!("CARGO_PKG_VERSION"))
    }
}
