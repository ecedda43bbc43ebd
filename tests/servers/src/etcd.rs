//! An etcd cluster.

use std::process::Command;

use tempfile::TempDir;

use crate::Certificates;
use crate::process::{Process, attempt, free_port, run, wait_until};

pub struct Etcd {
    /// Each member's `host:port` for clients, and its process.
    members: Vec<(String, Option<Process>)>,
    /// The authority, certificate and key, if it asks clients for TLS and a certificate.
    tls: Option<[String; 3]>,
    commands: Vec<Command>,
    folder: TempDir,
}

impl Etcd {
    pub fn start(size: usize, tls: Option<&Certificates>) -> Self {
        Self::start_with(size, tls, |_| {})
    }

    /// `prepare` can add flags or variables to each member's command.
    pub fn start_with(
        size: usize,
        tls: Option<&Certificates>,
        prepare: impl Fn(&mut Command),
    ) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let tls = tls.map(|tls| ["ca.pem", "cert.pem", "key.pem"].map(|file| tls.path(file)));
        let peers: Vec<_> =
            (0..size).map(|_| format!("http://127.0.0.1:{}", free_port())).collect();
        let cluster: Vec<_> = (0..size).map(|n| format!("m{n}={}", peers[n])).collect();
        let member = |n: usize| {
            let address = format!("127.0.0.1:{}", free_port());
            let url = format!("http{}://{address}", if tls.is_some() { "s" } else { "" });
            let mut command = Command::new("etcd");
            command.current_dir(&folder).args(["--name", &format!("m{n}")]);
            command.args(["--listen-client-urls", &url, "--advertise-client-urls", &url]);
            command.args([
                "--listen-peer-urls",
                &peers[n],
                "--initial-advertise-peer-urls",
                &peers[n],
            ]);
            command.args(["--initial-cluster", &cluster.join(",")]);
            if let Some([ca, cert, key]) = &tls {
                command.args(["--trusted-ca-file", ca, "--cert-file", cert, "--key-file", key]);
                command.arg("--client-cert-auth");
            }
            prepare(&mut command);
            ((address, None), command)
        };
        let (members, commands) = (0..size).map(member).unzip();
        let mut this = Self { members, commands, tls, folder };
        this.restart();
        this
    }

    pub fn crash(&mut self) {
        self.members.iter_mut().for_each(|member| member.1 = None);
    }

    pub fn restart(&mut self) {
        for (member, command) in self.members.iter_mut().zip(&mut self.commands) {
            member.1.get_or_insert_with(|| Process::start_quietly(command));
        }
        wait_until("etcd answered", || {
            attempt(self.etcdctl().args(["endpoint", "health"])).is_ok()
        });
    }

    /// The folder with all that its first member has stored.
    pub fn data(&self) -> std::path::PathBuf {
        self.folder.path().join("m0.etcd")
    }

    /// `host:port,host:port`
    pub fn endpoints(&self) -> String {
        self.members.iter().map(|(address, _)| &**address).collect::<Vec<_>>().join(",")
    }

    /// From now on it asks for the user `root` and the password `hunter2`.
    pub fn require_password(&self) {
        for words in ["user add root:hunter2", "user grant-role root root", "auth enable"] {
            self.control(words);
        }
    }

    /// Runs `etcdctl` with these words, and gives what it printed.
    pub fn control(&self, words: &str) -> String {
        run(self.etcdctl().args(words.split(' ')))
    }

    pub fn kill_leader(&mut self) {
        let status = self.control("endpoint status");
        let leader = status.lines().find(|line| line.split(", ").nth(4) == Some("true")).unwrap();
        let member = self.members.iter_mut().find(|(address, _)| leader.contains(address));
        member.unwrap().1 = None;
    }

    fn etcdctl(&self) -> Command {
        let mut command = Command::new("etcdctl");
        command.env("ETCDCTL_API", "3").args(["--endpoints", &self.endpoints()]);
        if let Some([ca, cert, key]) = &self.tls {
            command.args(["--cacert", ca, "--cert", cert, "--key", key]);
        }
        command
    }
}
