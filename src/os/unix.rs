//! Unix, through libc.

use std::ffi::CStr;
use std::fs::File;
use std::mem::MaybeUninit;
use std::path::Path;
use std::time::Duration;
use std::{io, mem, ptr, slice};

/// The time since the Unix epoch. `SystemTime` asks the same of the C library, by
/// way of two more functions that a rare caller finds out of the cache.
#[inline(always)]
pub(crate) fn wall_time() -> Duration {
    read(libc::CLOCK_REALTIME)
}

/// A monotonic clock that goes on while the machine is suspended.
pub(crate) fn uptime() -> Duration {
    #[cfg(target_os = "linux")]
    return read(libc::CLOCK_BOOTTIME);
    #[cfg(not(target_os = "linux"))]
    read(libc::CLOCK_MONOTONIC)
}

#[inline(always)]
fn read(clock: libc::clockid_t) -> Duration {
    // SAFETY: all zeros is a valid `timespec`, and the call only fills it. It cannot fail for these
    // clocks, which the system always has.
    let time = unsafe {
        let mut time: libc::timespec = mem::zeroed();
        libc::clock_gettime(clock, &mut time);
        time
    };
    Duration::new(time.tv_sec.max(0) as u64, (time.tv_nsec as u32).min(999_999_999))
}

/// The core this thread ran on a moment ago. It is a hint: any number is a correct one.
#[cfg(target_os = "linux")]
#[inline]
pub(crate) fn current_core() -> usize {
    // SAFETY: the call has no arguments and no preconditions.
    unsafe { libc::sched_getcpu() as u16 }.into()
}

/// Has `fork` call `before`, and then `parent` or `child`, on the thread that forks.
pub(crate) fn at_fork(handlers: [Option<extern "C" fn()>; 3]) -> io::Result<()> {
    let [before, parent, child] =
        handlers.map(|run| run.map(|run| run as unsafe extern "C" fn()));
    // SAFETY: the three are safe functions that live as long as this library does.
    match unsafe { libc::pthread_atfork(before, parent, child) } {
        0 => Ok(()),
        code => Err(io::Error::from_raw_os_error(code)),
    }
}

/// Has `exit` call `handler`. Without the memory for that, a lease runs out by itself.
pub(crate) fn at_exit(handler: extern "C" fn()) {
    // SAFETY: it is a safe function, and the C library runs it before this library is unloaded.
    unsafe { libc::atexit(handler) };
}

/// Runs `job` with signals blocked. The threads that it starts, and theirs, inherit that for good.
pub(crate) fn without_signals<T>(job: impl FnOnce() -> T) -> T {
    struct Restore(libc::sigset_t);
    impl Drop for Restore {
        fn drop(&mut self) {
            // SAFETY: the set is one that the system gave.
            unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &self.0, ptr::null_mut()) };
        }
    }

    // SAFETY: a set is plain numbers, and each pointer is to one. With these arguments no call fails.
    let _restore = unsafe {
        let (mut blocked, mut before) = (mem::zeroed(), mem::zeroed());
        libc::sigfillset(&mut blocked);
        // A thread's own faults must still reach a crash reporter.
        for fault in [libc::SIGBUS, libc::SIGFPE, libc::SIGILL, libc::SIGSEGV, libc::SIGSYS] {
            libc::sigdelset(&mut blocked, fault);
        }
        libc::pthread_sigmask(libc::SIG_BLOCK, &blocked, &mut before);
        Restore(before)
    };
    job()
}

/// Places for `len` values in memory that is never freed, and that `fork` shares and does not copy.
pub(crate) fn leak_shared<T>(len: usize) -> io::Result<&'static mut [MaybeUninit<T>]> {
    const { assert!(align_of::<T>() <= 4096) };
    let bytes = size_of::<T>().checked_mul(len).ok_or(io::ErrorKind::OutOfMemory)?;
    let (access, kind) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_SHARED | libc::MAP_ANON);
    // SAFETY: an anonymous mapping at an address of the kernel's choice overlaps nothing.
    let memory = unsafe { libc::mmap(ptr::null_mut(), bytes, access, kind, -1, 0) };
    if memory == libc::MAP_FAILED {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: the mapping is page-aligned, writable, holds `len` values and is never removed.
    Ok(unsafe { slice::from_raw_parts_mut(memory.cast(), len) })
}

pub(crate) fn host_name() -> Option<String> {
    let mut name = [0_u8; 256];
    // SAFETY: the call writes at most `name.len()` bytes.
    let failed = unsafe { libc::gethostname(name.as_mut_ptr().cast(), name.len()) } != 0;
    let name = CStr::from_bytes_until_nul(&name).ok().filter(|_| !failed)?;
    Some(name.to_string_lossy().into_owned())
}

/// Makes the directory's entries durable.
pub(crate) fn sync_directory(path: &Path) -> io::Result<()> {
    File::open(path)?.sync_all()
}

/// No name stands for a device in every folder.
pub(crate) fn is_device(_: &str) -> bool {
    false
}

/// The number by which Linux knows the kind of file system that `path` is on, if it will tell.
#[cfg(target_os = "linux")]
pub(crate) fn file_system_magic(path: &Path) -> Option<u32> {
    let path = std::ffi::CString::new(path.as_os_str().as_encoded_bytes()).ok()?;
    // SAFETY: all zeros is a valid `statfs64`. The call reads `path` up to its NUL, and only fills `about`.
    let (status, about) = unsafe {
        let mut about: libc::statfs64 = mem::zeroed();
        (libc::statfs64(path.as_ptr(), &mut about), about)
    };
    (status == 0).then_some(about.f_type as u32)
}
