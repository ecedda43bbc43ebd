//! MariaDB, which speaks MySQL's protocol.

use std::net::TcpStream;
use std::process::Command;

use tempfile::TempDir;

use crate::process::{Process, free_port, run, wait_until};

pub struct MariaDb {
    _server: Process,
    _folder: TempDir,
    port: u16,
}

impl MariaDb {
    pub fn start() -> Self {
        let (folder, port) = (tempfile::tempdir().unwrap(), free_port());
        let data = folder.path().display();
        let user = format!("--user={}", run(Command::new("id").arg("-un")).trim());
        let common = ["--no-defaults", &format!("--datadir={data}"), &user];
        run(Command::new("mariadb-install-db")
            .args(common)
            .arg("--auth-root-authentication-method=normal"));

        let mut command = Command::new("mariadbd");
        command.env("PATH", format!("{}:/usr/sbin", std::env::var("PATH").unwrap())).args(common);
        command.args([
            "--bind-address=127.0.0.1",
            &format!("--port={port}"),
            &format!("--socket={data}/socket"),
        ]);
        let server = Process::start_quietly(&mut command);
        wait_until("MariaDB listened", || TcpStream::connect(("127.0.0.1", port)).is_ok());
        Self { _server: server, _folder: folder, port }
    }

    pub fn url(&self) -> String {
        format!("mysql://root@127.0.0.1:{}/test", self.port)
    }
}
