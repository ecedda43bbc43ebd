//! The check that a folder's owner can use all that is in it, whoever runs `doctor`.

use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::Finding;
use super::Grade::Fail;

/// The first namespace or file that another user has left, and that shuts the owner out.
pub fn owner_is_locked_out(store: &Path) -> Option<Finding> {
    let root = fs::metadata(store).ok().filter(|root| root.uid() != 0)?;
    let is_in_the_way =
        |path: &PathBuf| fs::symlink_metadata(path).is_ok_and(|entry| !can_use(&root, &entry));
    let namespaces = entries(store).filter(|path| is_a_namespace(path));
    let mut all = namespaces.flat_map(|path| std::iter::once(path.clone()).chain(entries(&path)));
    let path = all.find(is_in_the_way)?;
    Some((
        format!("the folder's owner, user {}, cannot use {}", root.uid(), path.display()),
        Fail("Give the folder back to its owner with `chown -R`."),
    ))
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

/// Whether a folder has a record's lock, unlike one such as `lost+found`.
fn is_a_namespace(folder: &Path) -> bool {
    entries(folder).any(|path| path.extension().is_some_and(|ending| ending == "lock"))
}

/// A file need only be read, since it is replaced and never changed.
fn can_use(owner: &Metadata, entry: &Metadata) -> bool {
    let needed = if entry.is_dir() { 0o7 } else { 0o4 };
    let granted = if entry.gid() == owner.gid() { entry.mode() >> 3 } else { entry.mode() };
    entry.uid() == owner.uid() || granted & needed == needed
}
