//! A process that issues IDs until it is killed, and when each of its lines came.

use std::io::{self, BufRead, BufReader};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant};

use crate::child;

/// The kind of error that a worker gives if it does not come up.
pub const SILENT: io::ErrorKind = io::ErrorKind::UnexpectedEof;
const START: Duration = Duration::from_secs(60);

pub struct Log {
    /// The first says that the program is up.
    pub lines: Vec<(Instant, String)>,
    pub end: Instant,
    /// How many processes should have printed.
    pub processes: usize,
    /// Whether it ended before it was killed.
    pub crashed: bool,
}

pub struct Worker {
    process: Option<Child>,
    arriving: Receiver<(Instant, String)>,
    lines: Vec<(Instant, String)>,
    processes: usize,
    end: Instant,
    crashed: bool,
}

impl Worker {
    pub fn start(mut command: Command, processes: usize) -> io::Result<Self> {
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut process = command.process_group(0).spawn()?;
        let mut output = BufReader::new(process.stdout.take().expect("it is piped"));
        let (sender, arriving) = mpsc::channel();
        thread::spawn(move || {
            let mut line = String::new();
            // A line that the kill cut short has no end, and its last ID may be another's.
            while output.read_line(&mut line).is_ok() && line.ends_with('\n') {
                if sender.send((Instant::now(), std::mem::take(&mut line))).is_err() {
                    break;
                }
            }
        });
        let (process, lines, end) = (Some(process), Vec::new(), Instant::now());
        Ok(Self { process, arriving, lines, processes, end, crashed: false })
    }

    pub fn wait_until_up(&mut self) -> io::Result<()> {
        if self.lines.is_empty() {
            let first = self.arriving.recv_timeout(START);
            self.lines
                .push(first.map_err(|_| io::Error::new(SILENT, "its process printed nothing"))?);
        }
        Ok(())
    }

    /// Kills it and any child of its, without warning.
    pub fn kill(&mut self) {
        if let Some(mut process) = self.process.take() {
            self.end = Instant::now();
            child::kill_group(process.id());
            self.crashed = process.wait().is_ok_and(|it| it.signal() != Some(libc::SIGKILL));
        }
    }

    pub fn into_log(mut self) -> Log {
        self.kill();
        let mut lines = std::mem::take(&mut self.lines);
        // The pipe closes at once, unless the program has left a process outside its group.
        let deadline = Instant::now() + Duration::from_secs(5);
        let left = || deadline.checked_duration_since(Instant::now());
        lines.extend(std::iter::from_fn(|| self.arriving.recv_timeout(left()?).ok()));
        Log { lines, end: self.end, processes: self.processes, crashed: self.crashed }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.kill();
    }
}
