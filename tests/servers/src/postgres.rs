//! PostgreSQL, with a password and, if asked, TLS.

use std::fs;
use std::os::unix::fs::{MetadataExt, chown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use crate::Certificates;
use crate::process::{Process, attempt, free_port, run, wait_until};

pub struct Postgres {
    server: Option<Process>,
    folder: TempDir,
    port: u16,
    tls: bool,
}

impl Postgres {
    pub fn start(tls: Option<&Certificates>) -> Self {
        let folder = tempfile::tempdir().unwrap();
        // The server refuses to run as root, so root hands the folder to `nobody`.
        if folder.path().metadata().unwrap().uid() == 0 {
            chown(&folder, Some(65534), Some(65534)).unwrap();
        }
        let mut this = Self { server: None, folder, port: free_port(), tls: tls.is_some() };
        fs::write(this.folder.path().join("password"), "hunter2").unwrap();
        run(this.program("initdb").args("-N -D data -U app -A md5 --pwfile password".split(' ')));
        for (from, to) in [("cert.pem", "data/server.crt"), ("key.pem", "data/server.key")] {
            if let (Some(tls), to) = (tls, this.folder.path().join(to)) {
                fs::copy(tls.path(from), &to).unwrap();
                chown(to, Some(this.folder.path().metadata().unwrap().uid()), None).unwrap();
            }
        }
        this.restart();
        this
    }

    pub fn url(&self) -> String {
        format!("postgres://app:hunter2@127.0.0.1:{}/postgres", self.port)
    }

    /// What `psql` prints for `sql`.
    pub fn psql(&self, sql: &str) -> String {
        run(self.program("psql").args(["-X", &self.url(), "-c", sql]))
    }

    /// Stops it without a checkpoint, as a crash would.
    pub fn crash(&mut self) {
        self.server.take().map(|server| server.end(libc::SIGQUIT));
    }

    pub fn restart(&mut self) {
        self.crash();
        let options = format!("-D data -h 127.0.0.1 -p {} -c ssl={}", self.port, self.tls);
        let mut server = self.program("postgres");
        self.server =
            Some(Process::start_quietly(server.args(options.split(' ')).args(["-k", ""])));
        wait_until("PostgreSQL answered", || {
            attempt(self.program("pg_isready").args(["-d", &self.url()])).is_ok()
        });
    }

    /// Debian keeps the server's programs out of the path.
    fn program(&self, name: &str) -> Command {
        let versions = fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten();
        let paths = versions.map(|version| version.path().join("bin").join(name));
        let path = paths.filter(|path| Path::exists(path)).max().unwrap_or(PathBuf::from(name));
        let (mut command, owner) = (Command::new(path), self.folder.path().metadata().unwrap());
        command.current_dir(&self.folder).uid(owner.uid()).gid(owner.gid());
        command
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        self.crash();
    }
}
