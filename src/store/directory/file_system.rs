//! The file systems on which a directory store may lose records, or let two processes swap one.

use std::io;
use std::path::Path;

use crate::os;

const IN_MEMORY: &str = "which is emptied when the machine or container restarts";
const LAYERED: &str = "which is emptied when its container is replaced";
const REMOTE: &str = "whose locks and syncs depend on the server and the mount's options";

/// Each one's number in statfs(2), its name, and why it is doubted.
const DOUBTED: [(u32, &str, &str); 14] = [
    (0x0102_1994, "tmpfs", IN_MEMORY),
    (0x8584_58f6, "ramfs", IN_MEMORY),
    (0x794c_7630, "an overlay", LAYERED),
    (0x6175_6673, "aufs", LAYERED),
    (0x0000_6969, "NFS", REMOTE),
    (0x0000_517b, "SMB", REMOTE),
    (0xfe53_4d42, "SMB", REMOTE),
    (0xff53_4d42, "SMB", REMOTE),
    (0x0102_1997, "9P", REMOTE),
    (0x00c3_6400, "CephFS", REMOTE),
    (0x5346_414f, "AFS", REMOTE),
    (0x0bd0_0bd0, "Lustre", REMOTE),
    (0x786f_4256, "a VirtualBox share", REMOTE),
    (0x6573_5546, "FUSE", "whose locks and syncs depend on the program behind it"),
];

/// Why the file system under `folder` is not known to keep a store, if it is not. A folder that is
/// yet to be made is judged by the nearest one above it.
pub(super) fn why_unverified(folder: &Path) -> io::Result<Option<String>> {
    let mut existing = folder;
    while !existing.try_exists()? {
        existing = existing.parent().ok_or(io::ErrorKind::NotFound)?;
    }
    if !existing.is_dir() {
        return Err(io::ErrorKind::NotADirectory.into());
    }
    let Some(magic) = os::file_system_magic(existing) else {
        return Ok(Some("the kind of its file system cannot be read on this system".into()));
    };
    let doubted = DOUBTED.iter().find(|(number, ..)| *number == magic);
    Ok(doubted.map(|(_, name, why)| format!("it is on {name}, {why}")))
}
