//! Running one generator in a process of its own: a contender's program, or this one started
//! again with a task.

use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;
use std::{env, fs, io, thread};

use serde::de::DeserializeOwned;

use crate::contender::Setup;
use crate::entry::{Entry, Source};
use crate::part::Part;
use crate::scene::Scene;
use crate::task::{self, Duty, Request, Task};

/// Why a row has no figures, in the words of its note.
pub const NOT_BUILT: &str = "it could not be built with the set-up that this part needs";
pub const CALL_FAILED: &str = "a call gave an error";

const PATIENCE: Duration = Duration::from_secs(120);

/// The command that has this program do `task`, under `tool` with its arguments unless that is empty.
fn command(
    tool: &[&str],
    entry: &Entry,
    part: Part,
    task: Task,
    setup: Setup,
) -> io::Result<Command> {
    let this = env::current_exe()?;
    let mut words = tool.iter().map(Path::new).chain([&*this]);
    let mut command = Command::new(words.next().expect("this program is among them"));
    let request = Request { name: entry.name.into(), part, task, setup };
    command.args(words).env(task::VARIABLE, serde_json::to_string(&request)?);
    Ok(command)
}

/// The command that has `entry` issue IDs until it is killed, whatever its language.
pub fn on_duty(entry: &Entry, duty: Duty, setup: Setup) -> io::Result<Command> {
    match &entry.source {
        Source::Linked(_) => command(&[], entry, Part::Faults, Task::Duty(duty), setup),
        Source::Program(program, name) => program.command(name, &[duty.word().into()], &setup),
    }
}

/// Kills a child that leads a process group, and the rest of that group.
pub fn kill_group(leader: u32) {
    // SAFETY: the call takes no pointers.
    unsafe { libc::killpg(leader as libc::pid_t, libc::SIGKILL) };
}

/// What `command` prints on the first machine of `scene`, if it succeeds.
pub fn output(mut command: Command, scene: &Scene) -> io::Result<String> {
    // Files and a waiting thread, since reading a pipe or polling would disturb the child.
    let (output, errors) = (tempfile::NamedTempFile::new()?, tempfile::NamedTempFile::new()?);
    scene.place(&mut command, 0);
    command.stdin(Stdio::null()).stdout(output.reopen()?).stderr(errors.reopen()?);
    let mut process = command.process_group(0).spawn().map_err(|why| {
        let program = command.get_program().display();
        io::Error::other(match why.kind() {
            io::ErrorKind::NotFound => format!("{program} is not installed"),
            _ => format!("{program} did not start: {why}"),
        })
    })?;
    let (leader, (sender, ended)) = (process.id(), mpsc::channel());
    thread::spawn(move || sender.send(process.wait()));
    let Ok(status) = ended.recv_timeout(PATIENCE) else {
        kill_group(leader);
        let _ = ended.recv();
        return Err(io::Error::other("its process hung"));
    };
    let status = status?;
    if status.success() {
        return fs::read_to_string(output);
    }
    let errors = fs::read_to_string(errors).unwrap_or_default();
    let last = errors.lines().last().map(|line| format!(": {line:.200}")).unwrap_or_default();
    Err(io::Error::other(format!("its process failed ({status}){last}")))
}

/// Has this program do `task` in a new scene, under `tool` as for [`command`], and gives its figures.
pub fn ask<T: DeserializeOwned>(
    tool: &[&str],
    entry: &Entry,
    part: Part,
    task: Task,
) -> Result<T, String> {
    let printed = Scene::new(entry.store)
        .and_then(|scene| output(command(tool, entry, part, task, scene.setup(false))?, &scene));
    match printed.map_err(|why| why.to_string())?.lines().last().unwrap_or_default() {
        task::NOT_BUILT => Err(NOT_BUILT.into()),
        task::REFUSED => Err(CALL_FAILED.into()),
        line => serde_json::from_str(line).map_err(|_| "its process gave no figures".into()),
    }
}
