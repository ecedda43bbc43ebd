//! Shifting the wall clock as one child process sees it, with libfaketime. rimeid's tests include
//! this file too.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::Path;
use std::process::Command;
use std::{env, fs, io};

/// Has `command` see the wall clock shifted by what [`shift_clock`] last wrote to `file`.
/// The processes that read one file are on a machine of their own, so they leave no word ahead for others.
pub fn fake_time(command: &mut Command, file: &Path) -> io::Result<()> {
    let multiarch = format!("/usr/lib/{}-linux-gnu", env::consts::ARCH);
    let paths = [&multiarch, "/usr/lib64", "/usr/lib", "/usr/local/lib"]
        .map(|folder| Path::new(folder).join("faketime/libfaketimeMT.so.1"));
    let library = paths.iter().find(|path| path.exists());
    command.env("LD_PRELOAD", library.ok_or(io::Error::other("needs libfaketime"))?);
    command.env("FAKETIME_TIMESTAMP_FILE", file).env("FAKETIME_NO_CACHE", "1");
    command.env("FAKETIME_DONT_FAKE_MONOTONIC", "1");
    let machine = BuildHasherDefault::<DefaultHasher>::new().hash_one(file);
    command.env("RIMEID_MACHINE", format!("shifted-{machine:x}"));
    if file.exists() { Ok(()) } else { shift_clock(file, 0.0) }
}

/// Sets the offset of the wall clock for the processes that read `file`.
pub fn shift_clock(file: &Path, seconds: f64) -> io::Result<()> {
    let unfinished = file.with_extension("new");
    fs::write(&unfinished, format!("{seconds:+.3}\n"))?;
    fs::rename(unfinished, file)
}
