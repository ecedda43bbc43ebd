//! Running one generator in a process of its own: this program, started again with a task.

use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{self, Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

use crate::contender::{Entry, Part, Setup};
use crate::counting::allocations;
use crate::system;

pub const REFUSED: &str = "refused";
const VARIABLE: &str = "RIMEID_BENCH_TASK";
const HANG: Duration = Duration::from_secs(3);

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Task {
    Idle,
    Issue,
    Rebuild,
    Fork,
    StepBack,
    StepForward,
    Restart,
}

impl Task {
    fn part(self) -> Part {
        if let Self::Idle = self { Part::Idle } else { Part::Faults }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum End {
    Done,
    Hang,
    Panic,
}

pub struct Outcome {
    pub output: String,
    pub end: End,
}

pub struct Child {
    process: process::Child,
    output: NamedTempFile,
    started: Instant,
}

impl Child {
    pub fn start(entry: &Entry, task: Task, folder: &Path) -> io::Result<Self> {
        let output = tempfile::Builder::new().append(true).tempfile()?;
        let mut command = Command::new(env::current_exe()?);
        command.env(VARIABLE, serde_json::to_string(&(entry.name, task, folder))?);
        command.stdout(output.as_file().try_clone()?).stderr(Stdio::null()).process_group(0);
        if matches!(task, Task::StepBack | Task::StepForward | Task::Restart) {
            rimeid_servers::fake_time(&mut command, &folder.join("clock"))?;
        }
        Ok(Self { process: command.spawn()?, output, started: Instant::now() })
    }

    pub fn finish(mut self) -> Outcome {
        let end = loop {
            match self.process.try_wait() {
                Ok(Some(status)) => break if status.success() { End::Done } else { End::Panic },
                Ok(None) if self.started.elapsed() < HANG => {
                    thread::sleep(Duration::from_millis(2))
                }
                _ => {
                    // SAFETY: the call takes no pointers. The group is the child's own.
                    unsafe { libc::killpg(self.process.id() as i32, libc::SIGKILL) };
                    let _ = self.process.wait();
                    break End::Hang;
                }
            }
        };
        Outcome { output: fs::read_to_string(self.output.path()).unwrap_or_default(), end }
    }
}

/// Sets the offset of the wall clock as the children in `folder` see it.
pub fn shift_clock(folder: &Path, seconds: f64) -> io::Result<()> {
    rimeid_servers::shift_clock(&folder.join("clock"), seconds)
}

/// If this process is such a child, does its task and exits without dropping the generator.
pub fn serve(entries: &[Entry]) {
    let Ok(order) = env::var(VARIABLE) else { return };
    let (name, task, folder): (String, Task, PathBuf) =
        serde_json::from_str(&order).expect("the parent wrote it");
    let is_meant = |entry: &&Entry| entry.name == name && entry.parts.contains(&task.part());
    let entry = entries.iter().find(is_meant).expect("the parent has it");
    let (setup, start) = (Setup { node: 1, wide: false, folder }, Instant::now());
    if let Task::Rebuild = task {
        (0..100).for_each(|_| print((entry.build)(&setup).and_then(|ids| ids.untimed()())));
        process::exit(0);
    }
    let Some(generator) = (entry.build)(&setup) else {
        print(None);
        process::exit(0)
    };
    let next = &mut *generator.untimed();
    let step = |seconds| shift_clock(&setup.folder, seconds).expect("the folder is writable");
    match task {
        Task::Idle => idle(start, next),
        Task::Issue | Task::Restart | Task::Rebuild => issue(next, 300),
        Task::Fork => fork(next),
        Task::StepBack => [0.0, -0.05, -3600.0].into_iter().for_each(|offset| {
            step(offset);
            issue(next, 100);
        }),
        Task::StepForward => [0.0, 3600.0].into_iter().for_each(|offset| {
            step(offset);
            issue(next, 100);
        }),
    }
    process::exit(0);
}

type Next<'a> = &'a mut dyn FnMut() -> Option<u128>;

/// Each line is one write, so that the lines of two processes do not mix.
fn print(id: Option<u128>) {
    let line = id.map_or(format!("{REFUSED}\n"), |id| format!("{id}\n"));
    io::stdout().write_all(line.as_bytes()).expect("the output is a file");
}

/// Prints 20 IDs about every millisecond, which even the slowest layout holds.
fn issue(next: Next, millis: u32) {
    for _ in 0..millis {
        (0..20).for_each(|_| print(next()));
        thread::sleep(Duration::from_millis(1));
    }
}

/// Parent and child each go on for more IDs than one tick holds.
fn fork(next: Next) {
    print(next());
    // SAFETY: the child only generates, prints and exits; a hang in it is what is looked for.
    let (child, mut status) = (unsafe { libc::fork() }, 0);
    issue(next, 250);
    // SAFETY: `status` is writable.
    if child > 0 && unsafe { libc::waitpid(child, &mut status, 0) } == child && status != 0 {
        process::exit(1);
    }
}

fn idle(start: Instant, next: Next) {
    next().expect("a first ID");
    let (started, before) = (start.elapsed(), allocations());
    (0..10_000).for_each(|_| _ = next());
    let allocations = allocations() - before;

    let (settling, watching) = (Duration::from_millis(50), Duration::from_millis(500));
    thread::sleep(settling);
    let before = system::sleeps_of_other_threads();
    thread::sleep(watching);
    let wake_ups = (system::sleeps_of_other_threads() - before) as f64 / watching.as_secs_f64();
    println!("{} {wake_ups} {allocations}", started.as_secs_f64() * 1e6);
}
