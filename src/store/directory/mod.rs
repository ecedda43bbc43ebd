//! The embedded store: a file for each record.

mod file_system;
mod ownership;

use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use self::ownership::Inherit;
use super::deadline::Requests;
use super::{Durability, Name, Store, StoreError};
use crate::os;
use crate::store::error::printable;

/// A file is read no further than this. No record comes near it.
const MAX_RECORD: u64 = 64 * 1024;

/// A store in a directory on a local disk, for any number of processes on **one machine**.
///
/// A record is replaced by renaming a synced file over it, under a lock that the OS drops when a
/// process dies. So a crash at any moment leaves the old record or the new one.
///
/// On Unix, what it makes gets the owner, group and permissions of the folder that it is in. So a run
/// as root leaves nothing that the folder's owner cannot use. For a service that starts as root and
/// then changes its user, create the folder first and give it to that user.
///
/// A folder or an unreadable file in a record's place reads as a text that starts `not a record`,
/// and is never replaced. Other keys are not affected.
///
/// Its [durability](Store::durability) is unknown in memory (tmpfs), on a container's own layer, on a
/// network or FUSE file system, and on any system but Linux.
///
/// On Windows it refuses a namespace or a key that names a device, such as `nul` or `con`.
#[derive(Clone, Debug)]
pub struct Directory {
    root: PathBuf,
    requests: Requests,
}

impl Directory {
    /// A store at `path`, which is created on the first write. A relative path is fixed now, so a
    /// later change of the working directory does not move the store.
    pub fn new(path: impl AsRef<Path>) -> Self {
        let root = std::path::absolute(&path).unwrap_or_else(|_| path.as_ref().into());
        Self { root, requests: Requests::new() }
    }

    /// Sets how long a request may take. The default is 3 s.
    #[must_use]
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { requests: self.requests.with_timeout(timeout), ..self }
    }

    fn request<T: Send + 'static>(
        &self,
        namespace: &Name,
        run: impl FnOnce(&Path) -> io::Result<T> + Send + 'static,
    ) -> Result<T, StoreError> {
        let folder = path_of(&self.root, namespace);
        self.run(move || run(&folder?))
    }

    fn run<T: Send + 'static>(
        &self,
        run: impl FnOnce() -> io::Result<T> + Send + 'static,
    ) -> Result<T, StoreError> {
        let outcome = self.requests.run(move || run().map_err(StoreError::from_io));
        outcome.map_err(|error| error.at(format_args!("directory {}", self.root.display())))
    }
}

impl Store for Directory {
    fn get(&self, namespace: &Name, key: &Name) -> Result<Option<String>, StoreError> {
        let key = key.clone();
        self.request(namespace, move |folder| Ok(read(&path_of(folder, &key)?)?.map(Content::text)))
    }

    fn list(&self, namespace: &Name) -> Result<Vec<(Name, String)>, StoreError> {
        self.request(namespace, |folder| {
            let mut records = Vec::new();
            for entry in
                unless_missing(fs::read_dir(folder)).map_err(at(folder))?.into_iter().flatten()
            {
                let entry = entry?;
                // Locks and unfinished files start with a dot, which no name does.
                if let Ok(key) = entry.file_name().to_string_lossy().parse::<Name>() {
                    records.extend(read(&entry.path())?.map(|content| (key, content.text())));
                }
            }
            Ok(records)
        })
    }

    fn compare_and_swap(
        &self,
        namespace: &Name,
        key: &Name,
        expected: Option<&str>,
        new: &str,
    ) -> Result<bool, StoreError> {
        let (key, expected, new) = (key.clone(), expected.map(String::from), format!("{new}\n"));
        let timeout = self.requests.timeout();
        self.request(namespace, move |folder| {
            let (path, deadline) = (path_of(folder, &key)?, Instant::now() + timeout);
            if expected.is_none() {
                create(folder)?;
            }
            let lock = folder.join(format!(".{key}.lock"));
            let Some(_lock) = Lock::take(&lock, deadline).map_err(at(&lock))? else {
                return Ok(false);
            };
            let found = read(&path)?;
            let is_stray = matches!(found, Some(Content::Stray(_)));
            if found.map(Content::text) != expected {
                return Ok(false);
            }
            if is_stray {
                let why = format!("{} is not a record; move it away", path.display());
                return Err(io::Error::new(io::ErrorKind::AlreadyExists, why));
            }
            let unfinished = folder.join(format!(".{key}.new"));
            write(&unfinished, &new).map_err(at(&unfinished))?;
            fs::rename(unfinished, &path).map_err(at(&path))?;
            os::sync_directory(folder).map_err(at(folder))?;
            Ok(true)
        })
    }

    /// Never [`AtRisk`](Durability::AtRisk): a folder that is thrown away suits IDs that are too.
    fn durability(&self) -> Result<Durability, StoreError> {
        let root = self.root.clone();
        let Some(why) = self.run(move || file_system::why_unverified(&root))? else {
            return Ok(Durability::Sound);
        };
        Ok(Durability::Unknown(printable(&format!(
            "directory {}: {why}. Unless a folder is on a lasting local disk, tickets and IDs can \
             repeat, and node ids that were set aside can be lost",
            self.root.display()
        ))))
    }

    fn is_local(&self) -> bool {
        true
    }

    fn location(&self) -> Option<String> {
        Some(self.root.display().to_string())
    }
}

fn path_of(folder: &Path, name: &Name) -> io::Result<PathBuf> {
    if os::is_device(name.as_str()) {
        let why = format!("{name} is a device on Windows, and keeps nothing; use another name");
        return Err(io::Error::new(io::ErrorKind::InvalidInput, why));
    }
    Ok(folder.join(name.as_str()))
}

/// Names the file in an error.
fn at(path: &Path) -> impl FnOnce(io::Error) -> io::Error {
    move |error| {
        let is_denied = error.kind() == io::ErrorKind::PermissionDenied;
        let advice = if is_denied { "; the store's folder must belong to this user" } else { "" };
        io::Error::new(error.kind(), format!("{}: {error}{advice}", path.display()))
    }
}

/// What a crash left at `path` may be another user's, so it is not written over.
fn write(path: &Path, text: &str) -> io::Result<()> {
    unless_missing(fs::remove_file(path))?;
    let mut file = ownership::create_file(path)?;
    file.write_all(text.as_bytes())?;
    file.sync_all()
}

fn unless_missing<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

/// What lies under a record's name.
enum Content {
    Record(String),
    /// Something that cannot be read as a record, and why. It may stand where a record was, so it
    /// must not pass for a missing one.
    Stray(String),
}

impl Content {
    fn text(self) -> String {
        match self {
            Self::Record(text) => text,
            Self::Stray(why) => format!("not a record: {why}"),
        }
    }
}

fn read(path: &Path) -> io::Result<Option<Content>> {
    // An error here is the folder's, and so no single record's.
    let Some(entry) = unless_missing(fs::symlink_metadata(path)).map_err(at(path))? else {
        return Ok(None);
    };
    // Checked before opening, which would hang on a pipe.
    if !(entry.is_file() || entry.is_symlink() && path.is_file()) {
        return Ok(Some(Content::Stray("it is not a file".into())));
    }
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(MAX_RECORD).read_to_end(&mut bytes));
    match unless_missing(read) {
        Ok(read) => Ok(read.map(|_| {
            let line = bytes.strip_suffix(b"\n").unwrap_or(&bytes);
            Content::Record(String::from_utf8_lossy(line).into_owned())
        })),
        Err(error) if is_the_files_fault(&error) => Ok(Some(Content::Stray(error.to_string()))),
        Err(error) => Err(at(path)(error)),
    }
}

/// Other errors, such as a lack of descriptors or memory, say nothing about the file.
fn is_the_files_fault(error: &io::Error) -> bool {
    const EIO: i32 = 5;
    error.kind() == io::ErrorKind::PermissionDenied
        || cfg!(unix) && error.raw_os_error() == Some(EIO)
}

/// Makes `folder` exist durably. Whoever made it may have died before syncing, so the path is
/// synced even if it is there.
fn create(folder: &Path) -> io::Result<()> {
    ownership::create_folder(folder, Inherit::OwnerAndMode).map_err(at(folder))?;
    for parent in folder.ancestors().skip(1) {
        match os::sync_directory(parent) {
            // Nobody with our rights made a directory that we cannot read or that is read-only.
            Err(error) if cannot_be_ours(&error) => break,
            other => other?,
        }
    }
    Ok(())
}

fn cannot_be_ours(error: &io::Error) -> bool {
    use io::ErrorKind::{InvalidInput, PermissionDenied, ReadOnlyFilesystem};
    matches!(error.kind(), PermissionDenied | ReadOnlyFilesystem | InvalidInput)
}

/// An exclusive lock on a file that is never removed, so that everyone locks the same inode.
struct Lock(File);

impl Lock {
    /// `None` if the folder does not exist.
    fn take(path: &Path, deadline: Instant) -> io::Result<Option<Self>> {
        let Some(file) = unless_missing(Self::open(path))? else { return Ok(None) };
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(Some(Self(file))),
                Err(TryLockError::Error(error)) => return Err(error),
                Err(TryLockError::WouldBlock) if Instant::now() >= deadline => {
                    let why = "another process has kept it locked too long";
                    return Err(io::Error::new(io::ErrorKind::ResourceBusy, why));
                }
                Err(TryLockError::WouldBlock) => thread::sleep(Duration::from_millis(1)),
            }
        }
    }

    fn open(path: &Path) -> io::Result<File> {
        use io::ErrorKind::{AlreadyExists, PermissionDenied};
        let existing = match ownership::create_file(path) {
            Err(error) if error.kind() == AlreadyExists => File::options().write(true).open(path),
            made => return made,
        };
        // Only NFS needs the right to write for a lock, and another user's file may not give it.
        existing.or_else(|error| {
            if error.kind() == PermissionDenied { File::open(path) } else { Err(error) }
        })
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing would not do: a child forked meanwhile holds a copy of the descriptor.
        let _ = self.0.unlock();
    }
}
