//! Memory that one user's processes on one machine share, and that lasts until the machine stops.
//!
//! Each [`Segment`] is a small file in a folder that only the user can enter, on a file system in
//! memory. A process shows that it uses one by a shared lock, which lasts as long as a mapping of
//! the file. So no descriptor stays open for a daemon to close, and `kill -9` leaves nothing locked.

mod segment;
mod sweep;

use std::path::PathBuf;
use std::{env, fs};

pub(crate) use self::segment::{Lock, Segment};
use crate::error::Error;
use crate::os;

const VARIABLE: &str = "RIMEID_MACHINE";

/// The folder in which this user's generators share their state, or `None` if each process has its own.
///
/// That is so where the platform has no such memory, and if the variable `RIMEID_MACHINE` is `none`.
/// [The guide](crate::guide::generating#several-processes) has more.
///
/// # Errors
///
/// If the folder cannot be made, or the variable holds no name.
pub fn machine_folder() -> Result<Option<PathBuf>, Error> {
    Ok(Machine::find()?.map(|machine| machine.folder))
}

/// Where this process's segments are.
pub(crate) struct Machine {
    folder: PathBuf,
    /// What their names start with, which keeps a named machine's apart.
    prefix: String,
}

impl Machine {
    pub(crate) fn find() -> Result<Option<Self>, Error> {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_".contains(c);
        let is_name = |name: &str| (1..=64).contains(&name.len()) && name.chars().all(is_plain);
        let prefix = match env::var_os(VARIABLE).as_ref().map(|name| name.to_str()) {
            None => String::new(),
            Some(Some(name)) if name.eq_ignore_ascii_case("none") => return Ok(None),
            Some(Some(name)) if is_name(name) => format!("{name}@"),
            Some(_) => {
                let problem = "give `none`, or a name of 1 to 64 letters, digits, `-` and `_`";
                return Err(Error::setting(VARIABLE, problem));
            }
        };
        let folder =
            os::private_folder().map_err(Error::system("make a folder in shared memory"))?;
        Ok(folder.map(|folder| Self { folder, prefix }))
    }

    /// The names of its segments.
    pub(crate) fn names(&self) -> Vec<String> {
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let name = |entry: fs::DirEntry| {
            Some(entry.file_name().to_str()?.strip_prefix(&self.prefix)?.to_owned())
        };
        entries.filter_map(name).collect()
    }

    /// Whoever has the segment open keeps it.
    pub(crate) fn remove(&self, name: &str) {
        let _ = fs::remove_file(self.path(name));
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.join(format!("{}{name}", self.prefix))
    }
}
