//! Files in memory that one user's processes map, on Unix.

use std::fs::{self, DirBuilder, File};
use std::io::{self, ErrorKind};
use std::os::fd::AsRawFd;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::ptr;

/// Where Linux keeps POSIX shared memory. Other systems give it no folder.
const ROOT: &str = if cfg!(target_os = "linux") { "/dev/shm" } else { "/tmp" };

/// The folder's name, unless another user has taken that.
pub(crate) fn usual_folder() -> Option<PathBuf> {
    Some(format!("{ROOT}/rimeid-{}", user()).into())
}

/// A folder that only this user can enter, or `None` if the system allows none.
///
/// Anyone can make a name in the root, and only its owner can remove it. So a name that is another
/// user's is passed over, and a folder that was made beside it goes on being used once it has gone.
pub(crate) fn private_folder() -> io::Result<Option<PathBuf>> {
    let is_ours = |path: &PathBuf| {
        let about = fs::symlink_metadata(path);
        about.is_ok_and(|it| it.is_dir() && it.uid() == user() && it.mode() & 0o022 == 0)
    };
    let usual = format!("{ROOT}/rimeid-{}", user());
    let mut path = PathBuf::from(&usual);
    if is_ours(&path) {
        return Ok(Some(path));
    }
    let entries = fs::read_dir(ROOT).into_iter().flatten().flatten().map(|entry| entry.path());
    let is_beside = |path: &PathBuf| path.with_extension("") == Path::new(&usual);
    if let Some(beside) = entries.filter(is_beside).filter(is_ours).min() {
        return Ok(Some(beside));
    }
    // Each turn passes a name that exists, so the loop ends.
    for number in 1_u64.. {
        match DirBuilder::new().mode(0o700).create(&path).map_err(|error| (error.kind(), error)) {
            Ok(()) => break,
            Err((ErrorKind::AlreadyExists, _)) if is_ours(&path) => break,
            Err((ErrorKind::AlreadyExists, _)) => path = format!("{usual}.{number}").into(),
            Err((ErrorKind::StorageFull | ErrorKind::QuotaExceeded, error)) => return Err(error),
            Err(_) => return Ok(None),
        }
    }
    Ok(Some(path))
}

fn user() -> libc::uid_t {
    // SAFETY: the call has no arguments and cannot fail.
    unsafe { libc::geteuid() }
}

/// Opens a file that only this user can read, and makes it if need be.
pub(crate) fn open_private(path: &Path) -> io::Result<File> {
    File::options().read(true).write(true).create(true).truncate(false).mode(0o600).open(path)
}

pub(crate) fn is_removed(file: &File) -> io::Result<bool> {
    Ok(file.metadata()?.nlink() == 0)
}

/// Holds a file's lock. On Linux a mapping does, without the descriptor.
pub(crate) struct LockKeeper {
    #[cfg(target_os = "linux")]
    _open: Mapping,
    #[cfg(not(target_os = "linux"))]
    _open: File,
}

pub(crate) fn keep_lock(file: File) -> io::Result<LockKeeper> {
    #[cfg(target_os = "linux")]
    let file = Mapping::readable(&file, 1)?;
    Ok(LockKeeper { _open: file })
}

/// The start of a file, in this process's memory and that of its forked children.
pub(crate) struct Mapping {
    start: *mut u8,
    len: usize,
}

// SAFETY: a mapping belongs to no thread, and this type only hands its address out.
unsafe impl Send for Mapping {}
// SAFETY: as above.
unsafe impl Sync for Mapping {}

impl Mapping {
    pub(crate) fn readable(file: &File, len: usize) -> io::Result<Self> {
        Self::new(file, len, libc::PROT_READ)
    }

    pub(crate) fn writable(file: &File, len: usize) -> io::Result<Self> {
        Self::new(file, len, libc::PROT_READ | libc::PROT_WRITE)
    }

    fn new(file: &File, len: usize, access: libc::c_int) -> io::Result<Self> {
        // SAFETY: a mapping at an address of the kernel's choice overlaps nothing.
        match unsafe {
            libc::mmap(ptr::null_mut(), len, access, libc::MAP_SHARED, file.as_raw_fd(), 0)
        } {
            libc::MAP_FAILED => Err(io::Error::last_os_error()),
            start => Ok(Self { start: start.cast(), len }),
        }
    }

    #[inline]
    pub(crate) fn start(&self) -> *const u8 {
        self.start
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: this is the mapping that `new` made, and nothing that points into it outlives `self`.
        unsafe { libc::munmap(self.start.cast(), self.len) };
    }
}
