//! `rimeid serve`, on loopback.

mod clients;
mod connections;
mod problems;
mod requests;
mod start_and_stop;

use std::fs;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::process::{Command, Stdio};
use std::time::Duration;

use rimeid_servers::{Process, free_port, wait_until};
use serde_json::Value;
use tempfile::TempDir;

const RIMEID: &str = env!("CARGO_BIN_EXE_rimeid");
const KEY: &str = "000102030405060708090a0b0c0d0e0f";

pub struct Server {
    process: Process,
    address: String,
    folder: TempDir,
}

impl Server {
    /// Unless `options` name another, its store is a folder of its own.
    pub fn start(options: &[&str]) -> Self {
        Self::start_after("", options)
    }

    /// As [`start`](Self::start), from a shell that runs `setup` first.
    fn start_after(setup: &str, options: &[&str]) -> Self {
        let this = Self::launch(setup, options);
        assert_eq!(this.ask("GET /ready").0, 200);
        this
    }

    fn start_with_key() -> Self {
        Self::start_after(&format!("export RIMEID_KEY={KEY}"), &[])
    }

    /// It may not have a node id yet.
    fn launch(setup: &str, options: &[&str]) -> Self {
        let (address, folder) = (format!("127.0.0.1:{}", free_port()), TempDir::new().unwrap());
        let mut command = Command::new("sh");
        command
            .args(["-c", &format!("{setup}\nexec \"$0\" \"$@\""), RIMEID])
            .env_remove("RIMEID_KEY");
        command.args(["serve", "--listen", &address]).args(options);
        command.stdout(Stdio::null()).stderr(fs::File::create(folder.path().join("log")).unwrap());
        let process = Process::start(command.env("RIMEID_STORE", folder.path().join("ids")));
        wait_until("it listened", || TcpStream::connect(&address).is_ok());
        Self { process, address, folder }
    }

    fn has_said(&self, words: &str) -> bool {
        fs::read_to_string(self.folder.path().join("log")).unwrap().contains(words)
    }

    fn send(&self, bytes: &str) -> TcpStream {
        let mut socket = TcpStream::connect(&self.address).unwrap();
        socket.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
        socket.write_all(bytes.as_bytes()).unwrap();
        socket
    }

    fn ask(&self, request: &str) -> (u16, String) {
        self.ask_with(request, "")
    }

    fn ask_with(&self, request: &str, body: &str) -> (u16, String) {
        let head = format!(
            "{request} HTTP/1.1\r\nhost: ids\r\nconnection: close\r\ncontent-length: {}",
            body.len()
        );
        let reply = until_closed(self.send(&format!("{head}\r\n\r\n{body}")));
        status_and_body(&reply)
    }

    fn ids(&self, query: &str) -> Vec<String> {
        let (status, body) = self.ask(&format!("POST /ids{query}"));
        assert_eq!(status, 200, "{body}");
        ids_in(&body)
    }
}

/// Checks what the manual promises of every reply.
#[track_caller]
fn status_and_body(reply: &str) -> (u16, String) {
    let (head, body) = reply.split_once("\r\n\r\n").unwrap();
    assert!(head.contains("cache-control: no-store") && head.contains("\ndate: "), "{head}");
    let status = head[9..12].parse().unwrap();
    assert_eq!(head.contains("retry-after"), status == 503, "{head}");
    assert!(status < 400 || serde_json::from_str::<Value>(body).unwrap()["name"].is_string());
    (status, body.into())
}

/// What comes before the server closes the connection, or resets it over bytes that it did not read.
fn until_closed(mut socket: TcpStream) -> String {
    let mut reply = Vec::new();
    if let Err(why) = socket.read_to_end(&mut reply) {
        assert_eq!(why.kind(), std::io::ErrorKind::ConnectionReset);
    }
    String::from_utf8(reply).unwrap()
}

/// Reads one reply from a connection that stays open. Its body must be a line of JSON.
fn next_reply(socket: &mut impl Read) -> std::io::Result<String> {
    let (mut reply, mut byte) = (Vec::new(), [0]);
    while !reply.ends_with(b"}\n") {
        socket.read_exact(&mut byte)?;
        reply.extend(byte);
    }
    Ok(String::from_utf8(reply).unwrap())
}

fn ids_in(json: &str) -> Vec<String> {
    serde_json::from_value(serde_json::from_str::<Value>(json).unwrap()["ids"].take()).unwrap()
}

fn output_of(command: &mut Command) -> String {
    let output = command.env("no_proxy", "*").output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

pub fn python_client(server: &Server, count: usize) -> String {
    let client = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/client.py");
    let url = format!("http://{}", server.address);
    output_of(Command::new("python3").args([client, &url, &count.to_string()]))
}
