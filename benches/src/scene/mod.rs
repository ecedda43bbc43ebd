//! What one trial's generators have around them: a folder, a store and machines, all new.

mod redis;

use std::path::PathBuf;
use std::process::Command;
use std::{fs, io};

use serde::Deserialize;
use tempfile::TempDir;

use self::redis::Redis;
use crate::contender::Setup;

/// The kind of store that a generator leases its node id from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Backend {
    /// An empty folder.
    Folder,
    /// A Redis server on the loopback address that syncs each write. It needs `redis-server`.
    Redis,
}

pub struct Scene {
    /// It comes first, so that it stops before its folder goes.
    redis: Option<Redis>,
    folder: TempDir,
    /// What the names of its machines start with.
    name: String,
}

impl Scene {
    pub fn new(store: Option<Backend>) -> io::Result<Self> {
        let name = format!("bench-{:016x}", fastrand::u64(..));
        let mut scene = Self { redis: None, folder: tempfile::tempdir()?, name };
        fs::create_dir(scene.store())?;
        if store == Some(Backend::Redis) {
            scene.redis = Some(Redis::start(&scene.store())?);
        }
        Ok(scene)
    }

    fn store(&self) -> PathBuf {
        self.folder.path().join("store")
    }

    /// The file that holds the offset of its wall clock.
    pub fn clock_file(&self) -> PathBuf {
        self.folder.path().join("clock")
    }

    pub fn setup(&self, wide: bool) -> Setup {
        let store = self.redis.as_ref().map_or(self.store().to_string_lossy().into(), Redis::url);
        Setup { node: 1, wide, folder: self.folder.path().into(), store }
    }

    /// Puts `command` on one of its machines. Of the contenders, only rimeid keeps state in a machine.
    pub fn place(&self, command: &mut Command, machine: usize) {
        command.env("RIMEID_MACHINE", format!("{}-{machine}", self.name));
    }

    /// Makes every request to the store fail from now on.
    pub fn stop_store(&mut self) -> io::Result<()> {
        if self.redis.as_mut().map(Redis::kill).is_none() {
            self.move_store_away()?;
            fs::write(self.store(), "")?;
        }
        Ok(())
    }

    /// Has the store go on with none of its data.
    pub fn wipe_store(&mut self) -> io::Result<()> {
        self.redis.iter_mut().for_each(Redis::kill);
        self.move_store_away()?;
        let store = self.store();
        fs::create_dir_all(&store)?;
        self.redis.as_mut().map_or(Ok(()), |redis| redis.restart(&store))
    }

    fn move_store_away(&self) -> io::Result<()> {
        fs::rename(self.store(), self.store().with_extension("gone"))
    }
}

impl Drop for Scene {
    /// Removes what its machines left in shared memory.
    fn drop(&mut self) {
        let Ok(Some(folder)) = rimeid::machine_folder() else { return };
        for file in fs::read_dir(folder).into_iter().flatten().flatten() {
            if file.file_name().to_string_lossy().starts_with(&self.name) {
                let _ = fs::remove_file(file.path());
            }
        }
    }
}
