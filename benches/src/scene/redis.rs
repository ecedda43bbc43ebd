//! A Redis server of the harness's own.

use std::io;
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use crate::program::is_installed;

const PROGRAM: &str = "redis-server";

pub struct Redis {
    server: Option<Child>,
    port: u16,
    /// Keeps a generator from any other server that takes the port during an outage.
    password: String,
}

impl Redis {
    pub fn start(folder: &Path) -> io::Result<Self> {
        if !is_installed(PROGRAM) {
            return Err(io::Error::other(format!("skipped: {PROGRAM} is not installed")));
        }
        let port = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?.port();
        let mut redis = Self { server: None, port, password: format!("{:x}", fastrand::u128(..)) };
        redis.restart(folder)?;
        Ok(redis)
    }

    pub fn url(&self) -> String {
        format!("redis://:{}@127.0.0.1:{}", self.password, self.port)
    }

    pub fn restart(&mut self, folder: &Path) -> io::Result<()> {
        let mut command = Command::new(PROGRAM);
        command.args(["--bind", "127.0.0.1", "--appendonly", "yes", "--appendfsync", "always"]);
        command.args(["--port", &self.port.to_string(), "--requirepass", &self.password]);
        let server = self.server.insert(command.current_dir(folder).stdout(Stdio::null()).spawn()?);
        let deadline = Instant::now() + Duration::from_secs(30);
        while TcpStream::connect((Ipv4Addr::LOCALHOST, self.port)).is_err() {
            if server.try_wait()?.is_some() || Instant::now() > deadline {
                return Err(io::Error::other(format!("{PROGRAM} did not start")));
            }
            thread::sleep(Duration::from_millis(5));
        }
        Ok(())
    }

    pub fn kill(&mut self) {
        if let Some(mut server) = self.server.take() {
            let _ = server.kill();
            let _ = server.wait();
        }
    }
}

impl Drop for Redis {
    fn drop(&mut self) {
        self.kill();
    }
}
