//! Keeping the folder small, though a test suite may make a new layout in every run.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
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

/// Of the segments that nobody uses, removes those whose last tick is farthest from the present.
fn sweep(folder: &Path, newest: &Path) {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let paths: Vec<_> = entries.map(|entry| entry.path()).filter(|it| it != newest).collect();
    if paths.len() < MOST {
        return;
    }
    let (now, excess) = (os::wall_time(), paths.len() - (MOST - BATCH));
    let open = |path: &Path| File::options().read(true).write(true).open(path).ok();
    let judge = |file: &File| {
        Segment::map(file).ok().flatten().map_or(u128::MAX, |it| it.distance_from(now))
    };
    let mut ranked: Vec<_> = paths.iter().filter_map(|it| Some((judge(&open(it)?), it))).collect();
    ranked.sort();
    let remove = |(rank, path): (_, &PathBuf)| {
        let (_no_fork, file) = (fork::hold().ok()?, open(path)?);
        file.try_lock().ok()?;
        // Another process may have used it since it was ranked.
        (!os::is_removed(&file).ok()? && judge(&file) == rank).then(|| fs::remove_file(path))
    };
    ranked.into_iter().rev().filter_map(remove).take(excess).for_each(drop);
}
