//! The fallback, on the standard library alone, for platforms that have no `fork`.

use std::io;
use std::mem::MaybeUninit;
use std::path::Path;
use std::sync::LazyLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant, SystemTime};

pub(crate) fn wall_time() -> Duration {
    crate::process::unix_time::of(SystemTime::now())
}

pub(crate) fn uptime() -> Duration {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed()
}

/// Stands in for the core's number: threads count up from 0.
#[inline]
pub(crate) fn current_core() -> usize {
    static THREADS: AtomicUsize = AtomicUsize::new(0);
    thread_local! {
        // Relaxed: any number is a correct one.
        static NUMBER: usize = THREADS.fetch_add(1, Relaxed);
    }
    NUMBER.with(|number| *number)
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

pub(crate) fn host_name() -> Option<String> {
    ["COMPUTERNAME", "HOSTNAME"].into_iter().find_map(|name| std::env::var(name).ok())
}

/// The standard library cannot open a directory everywhere, so a rename is left to the file
/// system's journal.
pub(crate) fn sync_directory(_: &Path) -> io::Result<()> {
    Ok(())
}

/// Whether Windows takes this lower-case file name for a device, in any folder and with any ending.
pub(crate) fn is_device(name: &str) -> bool {
    match name.split('.').next().unwrap_or_default().as_bytes() {
        b"con" | b"prn" | b"aux" | b"nul" => true,
        [b'c', b'o', b'm', port] | [b'l', b'p', b't', port] => port.is_ascii_digit(),
        _ => false,
    }
}

/// The standard library cannot tell the kind of a file system.
pub(crate) fn file_system_magic(_: &Path) -> Option<u32> {
    None
}
