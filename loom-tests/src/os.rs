//! A machine of two cores, on which a model says where each thread runs. It cannot fork.

use std::cell::Cell;
use std::io;
use std::mem::MaybeUninit;
use std::path::Path;
use std::time::Duration;

pub(crate) use shared_memory::*;

#[path = "../../src/os/no_shared_memory.rs"]
mod shared_memory;

/// loom's atomics do not outlive one schedule, so none are kept for the next.
pub(crate) const SHARED_BATCH: usize = 1;

pub(crate) const IS_BARE: bool = false;

loom::thread_local! {
    static CORE: Cell<usize> = Cell::new(0);
}

/// Moves this thread to `core`. A generator finds that out when it next asks.
pub(crate) fn run_on(core: usize) {
    CORE.with(|current| current.set(core));
}

pub(crate) fn current_core() -> usize {
    CORE.with(Cell::get)
}

pub(crate) fn at_fork(_: [Option<extern "C" fn()>; 3]) -> io::Result<()> {
    Ok(())
}

pub(crate) fn at_exit(_: extern "C" fn()) {}

pub(crate) fn without_signals<T>(job: impl FnOnce() -> T) -> T {
    job()
}

pub(crate) fn leak_shared<T>(len: usize) -> io::Result<&'static mut [MaybeUninit<T>]> {
    Ok(Box::leak(Box::new_uninit_slice(len)))
}

pub(crate) fn wall_time() -> Duration {
    unreachable!("a model has a clock of its own")
}

pub(crate) use wall_time as uptime;

/// No schedule depends on it.
pub(crate) fn random() -> u64 {
    std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), 0)
}

pub(crate) fn host_name() -> Option<String> {
    None
}

pub(crate) fn sync_directory(_: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

pub(crate) fn file_system_magic(_: &Path) -> Option<u32> {
    None
}

pub(crate) fn is_device(_: &str) -> bool {
    false
}

pub(crate) fn need_threads() -> Result<(), &'static str> {
    Ok(())
}
