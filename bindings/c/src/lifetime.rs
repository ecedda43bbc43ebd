//! Opening, closing and freeing a generator.

use std::ffi::{c_char, c_int};
use std::mem::ManuallyDrop;
use std::sync::{Arc, Mutex, Weak};
use std::{ptr, thread};

use rimeid_binding::{Error, Generator, Settings};

use crate::arguments::{generator, place, text};
use crate::errors::{Failure, run};

/// A generator of 64-bit IDs, to share among threads and forked children.
pub struct rimeid_generator {
    _opaque: (),
}

/// Opens a generator, and waits until it has its lease. If it fails, `*ids` is NULL.
///
/// `settings` is such as "store=/var/lib/rimeid window=5s". The names are those of the command's options,
/// and `wait`. NULL reads the RIMEID_* variables instead.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rimeid_open(
    settings: *const c_char,
    ids: *mut *mut rimeid_generator,
) -> c_int {
    let base = if settings.is_null() { Settings::from_env } else { Settings::default };
    // SAFETY: the callers' rule.
    run(|| unsafe { open(base(), settings, ids) })
}

/// As rimeid_open, from the RIMEID_* variables. `settings` may add to those or replace them, or be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rimeid_open_from_env(
    settings: *const c_char,
    ids: *mut *mut rimeid_generator,
) -> c_int {
    // SAFETY: the callers' rule.
    run(|| unsafe { open(Settings::from_env(), settings, ids) })
}

unsafe fn open(
    mut settings: Settings,
    list: *const c_char,
    ids: *mut *mut rimeid_generator,
) -> Result<(), Failure> {
    // SAFETY: the callers' rule.
    let ids = unsafe { place("ids", ids) }?.write(ptr::null_mut());
    // SAFETY: the callers' rule.
    settings.set_list(unsafe { text("settings", list) }?.unwrap_or_default())?;
    // A lease can take seconds to come, and this thread must go on taking signals.
    let opening = thread::Builder::new().spawn(|| Generator::open(settings));
    let opening = opening.map_err(|error| Error::System("start a thread", error.kind()))?;
    let generator = opening.join().map_err(|_| Failure::Panic)??;
    keep_reachable(&generator);
    *ids = Arc::into_raw(generator).cast_mut().cast();
    Ok(())
}

/// A program need not free its generator, so a leak checker must find a way to it.
fn keep_reachable(generator: &Arc<Generator>) {
    static ALL: Mutex<Vec<Weak<Generator>>> = Mutex::new(Vec::new());
    // It does not wait, since a forked child may have been given the lock held.
    if let Ok(mut all) = ALL.try_lock() {
        all.retain(|generator| generator.strong_count() > 0);
        all.push(Arc::downgrade(generator));
    }
}

/// Gives this process's lease back, as exit() does too. Later calls fail with RIMEID_ERROR_CLOSED.
///
/// Other threads may be in a call, and it may be called twice, since the generator stays in memory. If
/// the store cannot be told, the generator is closed all the same. NULL is ignored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rimeid_close(ids: *mut rimeid_generator) -> c_int {
    // SAFETY: the callers' rule.
    run(|| unsafe { generator(ids) }.map_or(Ok(()), |ids| Ok(ids.close()?)))
}

/// Closes a generator and frees its few kilobytes. No thread may use it any more. NULL is ignored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rimeid_free(ids: *mut rimeid_generator) -> c_int {
    // SAFETY: the callers' rule. The caller gives its reference up.
    let ids = unsafe { generator(ids) }.map(ManuallyDrop::into_inner);
    run(|| ids.map_or(Ok(()), |ids| Ok(ids.close()?)))
}
