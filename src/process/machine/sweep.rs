//! Keeping the folder small, though a test suite may make a new layout in every run.

use std::fs::{self, File};
use std::path::Path;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use super::Segment;
use crate::os;
use crate::process::fork;

/// With more segments than this, some are removed. Most take one page of 4 KiB.
const MOST: usize = 2048;
/// How many are removed beyond that, and how many one process makes between two looks.
const BATCH: usize = 256;

/// Looks at the folder when this process makes its first segment, and now and then afterwards.
pub(super) fn now_and_then(folder: &Path, newest: &Path) {
    // Relaxed: it only spaces the looks out.
    static MADE: AtomicUsize = AtomicUsize::new(0);
    if MADE.fetch_add(1, Relaxed).is_multiple_of(BATCH) {
        sweep(folder, newest);
    }
}

/// Of the segments that nobody uses, removes those whose time is farthest from the present.
fn sweep(folder: &Path, newest: &Path) {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).filter(|it| it != newest).collect();
    if paths.len() < MOST {
        return;
    }
    let (now, excess) = (os::wall_time(), paths.len() - (MOST - BATCH));
    let open = |path: &Path| File::options().read(true).write(true).open(path).ok();
    let distance = |path: &Path| Some(Segment::map(&open(path)?).ok()??.distance_from(now));
    paths.sort_by_cached_key(|path| distance(path).unwrap_or(u128::MAX));
    let remove = |path: &Path| {
        let (_no_fork, file) = (fork::hold().ok()?, open(path)?);
        file.try_lock().ok()?;
        (!os::is_removed(&file).ok()?).then(|| fs::remove_file(path))
    };
    paths.iter().rev().filter_map(|path| remove(path)).take(excess).for_each(drop);
}
