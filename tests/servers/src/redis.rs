//! Redis, with a password and, if asked, TLS. If `RIMEID_TEST_VALKEY` names Valkey's server, that runs
//! in its place.

use std::process::Command;
use std::{env, fs};

use tempfile::TempDir;

use crate::Certificates;
use crate::process::{Process, attempt, free_port, wait_until};

pub struct Redis {
    server: Option<Process>,
    folder: TempDir,
    port: u16,
    options: Vec<String>,
    program: &'static str,
    password: Option<&'static str>,
}

impl Redis {
    /// A server that syncs each write.
    pub fn start() -> Self {
        Self::start_with(None, "--appendonly yes --appendfsync always")
    }

    /// With TLS it asks for a client certificate.
    pub fn start_with(tls: Option<&Certificates>, options: &str) -> Self {
        let port = free_port();
        let listen = match tls.map(|tls| ["ca.pem", "cert.pem", "key.pem"].map(|it| tls.path(it))) {
            None => format!("--port {port}"),
            Some([ca, cert, key]) => format!(
                "--port 0 --tls-port {port} --tls-ca-cert-file {ca} --tls-cert-file {cert} \
                 --tls-key-file {key}"
            ),
        };
        let all = format!(
            "--bind 127.0.0.1 --unixsocket socket --requirepass hunter2 {listen} {options}"
        );
        let options = all.split_whitespace().map(String::from).collect();
        let (folder, password) = (tempfile::tempdir().unwrap(), Some("hunter2"));
        let mut this =
            Self { server: None, folder, port, options, program: "redis-server", password };
        this.restart();
        this
    }

    /// A Sentinel that watches this server under the name `ids`, with a quorum of two.
    pub fn sentinel(&self, password: Option<&'static str>) -> Self {
        let (folder, port) = (tempfile::tempdir().unwrap(), free_port());
        let login = password.map(|it| format!("requirepass {it}")).unwrap_or_default();
        let settings = format!(
            "bind 127.0.0.1\nport {port}\nunixsocket socket\n{login}\n\
             sentinel monitor ids 127.0.0.1 {} 2\nsentinel auth-pass ids hunter2\n\
             sentinel down-after-milliseconds ids 2000\nsentinel failover-timeout ids 4000\n",
            self.port
        );
        fs::write(folder.path().join("sentinel.conf"), settings).unwrap();
        let options = vec!["sentinel.conf".into(), "--sentinel".into()];
        let mut this =
            Self { server: None, folder, port, options, program: "redis-sentinel", password };
        this.restart();
        this
    }

    pub fn port(&self) -> u16 {
        self.port
    }

    pub fn url(&self) -> String {
        format!("redis://:hunter2@127.0.0.1:{}", self.port)
    }

    /// The answer to `command`, as the administrator.
    pub fn command(&self, command: &str) -> String {
        self.try_command(command).unwrap()
    }

    pub fn signal(&self, signal: libc::c_int) {
        self.server.as_ref().unwrap().signal(signal);
    }

    /// The folder with all that it has stored.
    pub fn data(&self) -> std::path::PathBuf {
        self.folder.path().join("appendonlydir")
    }

    pub fn crash(&mut self) {
        self.server = None;
    }

    pub fn restart(&mut self) {
        self.crash();
        let mut server =
            Command::new(env::var("RIMEID_TEST_VALKEY").unwrap_or(self.program.into()));
        self.server =
            Some(Process::start_quietly(server.args(&self.options).current_dir(&self.folder)));
        wait_until("Redis answered", || self.try_command("PING").is_ok_and(|said| said == "PONG"));
    }

    fn try_command(&self, command: &str) -> Result<String, String> {
        let mut client = Command::new("redis-cli");
        client.args(["-s", "socket"]).current_dir(&self.folder);
        client.envs(self.password.map(|password| ("REDISCLI_AUTH", password)));
        Ok(attempt(client.args(command.split_whitespace()))?.trim().into())
    }
}
