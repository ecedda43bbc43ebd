//! A machine of two cores, on which a model says where each thread runs. It cannot fork.

use std::cell::Cell;
use std::io;
use std::path::Path;

pub(crate) const ROUTES: usize = 2;

loom::thread_local! {
    static CORE: Cell<usize> = Cell::new(0);
}

pub(crate) fn run_on(core: usize) {
    CORE.with(|current| current.set(core));
}

pub(crate) fn current_core() -> usize {
    CORE.with(Cell::get)
}

pub(crate) fn at_fork(
    _: extern "C" fn(),
    _: extern "C" fn(),
    _: extern "C" fn(),
) -> io::Result<()> {
    Ok(())
}

/// A model's generators stand alone, since loom's atomics do not outlive one schedule.
pub(crate) fn leak_shared<T>(_: usize, _: fn() -> T) -> io::Result<&'static [T]> {
    Err(io::ErrorKind::Unsupported.into())
}

pub(crate) fn host_name() -> Option<String> {
    None
}

pub(crate) fn sync_directory(_: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
