//! The concurrency primitives the crate is built on. The loom models compile the same source
//! against a module of this name that holds loom's.

pub(crate) use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64, AtomicUsize};
pub(crate) use std::sync::{Mutex, MutexGuard};
pub(crate) use std::thread::{Thread, park, park_timeout, sleep};
pub(crate) use std::thread_local;
use std::time::{Duration, Instant};

pub(crate) use crate::process::threads::spawn;

/// Locks `mutex`. What the crate keeps under its locks is whole at every step, so a panic in a
/// user's store or clock need not poison it.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}

/// As `sleep`, but it keeps the core and so does not overshoot.
pub(crate) fn spin(time: Duration) {
    let start = Instant::now();
    while start.elapsed() < time {
        std::hint::spin_loop();
    }
}

/// Stands back for a moment after a lost race, so that the winner keeps the cache line for a while.
#[cold]
#[inline(never)]
pub(crate) fn back_off() {
    for _ in 0..16 {
        std::hint::spin_loop();
    }
}
