//! Python's numbers, times and keyword arguments as Rust's, and back.

use std::ops::Range;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use pyo3::exceptions::PyOverflowError;
use pyo3::prelude::*;
use pyo3::types::{PyDateTime, PyDict};
use rimeid::ValueError;
use rimeid_binding::Settings;

use crate::clock::ManualClock;
use crate::errors::{OrRaise, invalid};

/// 10000-01-01, where `datetime` ends.
const END_OF_TIME_MS: u64 = 253_402_300_800_000;

/// Reads an `int`, or anything with `__index__`. A `float` is a `TypeError`.
pub(crate) fn whole(value: &Bound<'_, PyAny>) -> PyResult<u64> {
    let py = value.py();
    match value.extract::<u64>() {
        Err(error) if error.is_instance_of::<PyOverflowError>(py) => {
            Err(invalid(py, "give a whole number from 0 to 2**64 - 1"))
        }
        read => read,
    }
}

/// An aware `datetime` in UTC.
pub(crate) fn datetime(py: Python<'_>, unix_ms: u64) -> PyResult<Bound<'_, PyDateTime>> {
    if unix_ms >= END_OF_TIME_MS {
        return Err(invalid(py, format!("Unix ms {unix_ms} is past the last year of a datetime")));
    }
    (UNIX_EPOCH + Duration::from_millis(unix_ms)).into_pyobject(py)
}

/// Reads an aware `datetime`.
pub(crate) fn instant(time: &Bound<'_, PyDateTime>) -> PyResult<SystemTime> {
    if is_before_1970(time)? {
        return Err(ValueError::TimeOutsideLayout).or_raise(time.py());
    }
    time.extract()
}

/// The time as Python has it, which a test may have frozen.
pub(crate) fn python_now(py: Python<'_>) -> PyResult<SystemTime> {
    let nanos = whole(&py.import("time")?.call_method0("time_ns")?)?;
    Ok(UNIX_EPOCH + Duration::from_micros(nanos / 1000))
}

fn is_before_1970(time: &Bound<'_, PyDateTime>) -> PyResult<bool> {
    let py = time.py();
    if time.call_method0("utcoffset")?.is_none() {
        return Err(invalid(py, "the datetime has no time zone; give it one, such as UTC"));
    }
    time.lt(datetime(py, 0)?)
}

/// The times from `start` up to `end`. No ID is older than 1970, so an earlier time counts as that.
pub(crate) fn times(
    start: &Bound<'_, PyDateTime>,
    end: &Bound<'_, PyDateTime>,
) -> PyResult<Range<SystemTime>> {
    let py = start.py();
    let read = |time| if is_before_1970(time)? { Ok(UNIX_EPOCH) } else { time.extract() };
    let times = read(start)?..read(end)?;
    if times.end == UNIX_EPOCH && end.lt(start)? {
        return Err(ValueError::BackwardRange).or_raise(py);
    }
    Ok(times)
}

/// `settings`, with each keyword argument that is not `None`.
pub(crate) fn with_keywords(
    mut settings: Settings,
    keywords: Option<&Bound<'_, PyDict>>,
) -> PyResult<Settings> {
    let Some(keywords) = keywords else { return Ok(settings) };
    let py = keywords.py();
    let keywords = keywords.copy()?;
    if let Some(Ok(clock)) = keywords.get_item("clock")?.map(Bound::cast_into::<ManualClock>) {
        settings.set_manual_clock(clock.get().0.clone());
        keywords.del_item("clock")?;
    }
    let texts = py.import("rimeid._settings")?.call_method1("as_texts", (keywords,))?;
    for (name, text) in texts.extract::<Vec<(String, String)>>()? {
        settings.set(&name, &text).or_raise(py)?;
    }
    Ok(settings)
}
