//! What stands in for shared memory where there is none. No folder is found, so the rest is not reached.

use std::fs::File;
use std::io::{self, ErrorKind::Unsupported};
use std::path::{Path, PathBuf};

pub(crate) fn usual_folder() -> Option<PathBuf> {
    None
}

pub(crate) fn private_folder() -> io::Result<Option<PathBuf>> {
    Ok(None)
}

pub(crate) fn open_private(_: &Path) -> io::Result<File> {
    Err(Unsupported.into())
}

pub(crate) fn is_removed(_: &File) -> io::Result<bool> {
    Err(Unsupported.into())
}

pub(crate) type LockKeeper = File;

pub(crate) fn keep_lock(file: File) -> io::Result<LockKeeper> {
    Ok(file)
}

pub(crate) struct Mapping;

impl Mapping {
    pub(crate) fn readable(_: &File, _: usize) -> io::Result<Self> {
        Err(Unsupported.into())
    }

    pub(crate) fn writable(_: &File, _: usize) -> io::Result<Self> {
        Err(Unsupported.into())
    }

    pub(crate) fn start(&self) -> *const u8 {
        std::ptr::null()
    }

    pub(crate) fn len(&self) -> usize {
        0
    }
}
