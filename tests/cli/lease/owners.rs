//! A folder that more than one user runs the command on.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};

use crate::{User, finish};

const NOBODY: Option<u32> = Some(65534);

fn all_in(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| [vec![path.clone()], all_in(&path)].concat()).collect()
}

/// Only root can give the folder to another user, so for anyone else this checks the modes alone.
#[test]
fn what_a_run_leaves_has_the_folders_owner_and_mode() {
    let user = User::new();
    let store = user.0.path().join("ids");
    fs::create_dir(&store).unwrap();
    fs::set_permissions(&store, Permissions::from_mode(0o770)).unwrap();
    let is_root = chown(&store, NOBODY, NOBODY).is_ok();
    for words in ["doctor", "gen", "gen --kind ticket", "nodes reserve 7..8"] {
        let mut command = user.command(&format!("{words} --store ./ids"));
        // SAFETY: `umask` takes no pointers, and may be called between `fork` and `exec`.
        unsafe {
            command.pre_exec(|| {
                libc::umask(0o077);
                Ok(())
            })
        };
        finish(&mut command, b"").ends(0, "");
    }
    let (root, left) = (store.metadata().unwrap(), all_in(&store));
    assert!(left.len() > 10);
    for path in &left {
        let entry = path.metadata().unwrap();
        let mode = if entry.is_dir() { 0o770 } else { 0o660 };
        let found = (entry.uid(), entry.gid(), entry.mode() & 0o777);
        assert_eq!(found, (root.uid(), root.gid(), mode), "{path:?}");
    }

    if is_root {
        let lock = left.iter().find(|path| path.ends_with(".node-7.lock")).unwrap();
        chown(lock, Some(0), Some(0)).unwrap();
        user.run("doctor --store ./ids").ends(1, "").shows(".node-7.lock").shows("chown");
    }
}

#[test]
fn an_error_names_the_file() {
    let user = User::new();
    fs::create_dir_all(user.0.path().join("ids/tickets/.tickets.lock")).unwrap();
    user.run("gen --kind ticket --store ./ids").ends(1, "ids/tickets/.tickets.lock: ");
}
