//! What the store makes in a folder belongs to whoever has that folder. Otherwise one run as root
//! would leave files that the service's own user cannot use.
//!
//! Only something that was just made is changed, and through its descriptor, so that a link which
//! is put in its place gives nothing away.

use std::fs::{self, File};
use std::io;
use std::path::Path;

/// Whether a new file or folder also takes its parent's permissions, as those in a store do.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Inherit {
    Owner,
    OwnerAndMode,
}

/// Fails if `path` exists.
pub(super) fn create_file(path: &Path) -> io::Result<File> {
    let file = File::create_new(path)?;
    #[cfg(unix)]
    inherit(&file, path, Inherit::OwnerAndMode, 0o666);
    Ok(file)
}

/// Makes `path` and its parents, unless they exist.
pub(super) fn create_folder(path: &Path, what: Inherit) -> io::Result<()> {
    if path.is_dir() {
        return Ok(());
    }
    if let Some(parent) = path.parent().filter(|parent| !parent.exists()) {
        create_folder(parent, Inherit::Owner)?;
    }
    match fs::create_dir(path) {
        Err(_) if path.is_dir() => {}
        made => made.map(|()| adopt_folder(path, what))?,
    }
    Ok(())
}

#[cfg(unix)]
fn adopt_folder(path: &Path, what: Inherit) {
    use std::os::unix::fs::OpenOptionsExt;
    let flags = libc::O_DIRECTORY | libc::O_NOFOLLOW;
    if let Ok(folder) = File::options().read(true).custom_flags(flags).open(path) {
        inherit(&folder, path, what, 0o2777);
    }
}

#[cfg(not(unix))]
fn adopt_folder(_: &Path, _: Inherit) {}

/// Does what this user and this file system allow. Whoever made the file can use it in any case.
#[cfg(unix)]
fn inherit(file: &File, path: &Path, what: Inherit, mode_bits: u32) {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
    const STICKY: u32 = 0o1000;
    let Some(Ok(parent)) = path.parent().map(fs::metadata) else { return };
    // In a folder such as /tmp, each user's files are their own.
    if parent.mode() & STICKY != 0 {
        return;
    }
    let group = Some(parent.gid());
    let _ = fchown(file, Some(parent.uid()), group).or_else(|_| fchown(file, None, group));
    if what == Inherit::OwnerAndMode
        && let Ok(own) = file.metadata()
    {
        // A maker who is still the owner must keep the owner's rights.
        let mode = parent.mode() & mode_bits | own.mode() & 0o700;
        let _ = file.set_permissions(fs::Permissions::from_mode(mode));
    }
}
