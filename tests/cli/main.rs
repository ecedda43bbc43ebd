//! The `rimeid` command, run as a user runs it.

mod audit;
mod convert;
mod decode;
mod environment;
mod generate;
mod help;
mod input;
mod layout;
mod lease;
mod range;
mod secrets;
#[cfg(unix)]
mod terminal;

use std::io::Write;
use std::process::{Command, Stdio};
use std::thread;

use serde_json::Value;
use tempfile::TempDir;

/// A user, with a state folder and a machine of their own.
struct User(TempDir);

struct Output {
    code: i32,
    out: String,
    err: String,
}

impl User {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn command(&self, words: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_rimeid"));
        command.env_clear().env("XDG_STATE_HOME", self.0.path()).current_dir(&self.0);
        command.env("RIMEID_MACHINE", &self.0.path().file_name().unwrap().to_str().unwrap()[1..]);
        command.args(words.split_whitespace());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        // A shell's background job has Ctrl-C ignored, and the command would leave it so.
        #[cfg(unix)]
        set_signal(&mut command, libc::SIGINT, libc::SIG_DFL);
        command
    }

    fn run(&self, words: &str) -> Output {
        finish(&mut self.command(words), b"")
    }

    fn run_with(&self, variables: &[(&str, &str)], words: &str) -> Output {
        finish(self.command(words).envs(variables.iter().copied()), b"")
    }
}

#[cfg(unix)]
fn set_signal(command: &mut Command, signal: libc::c_int, action: libc::sighandler_t) {
    use std::os::unix::process::CommandExt;
    // SAFETY: `signal` takes no pointers, and may be called between `fork` and `exec`.
    unsafe {
        command.pre_exec(move || {
            libc::signal(signal, action);
            Ok(())
        })
    };
}

fn finish(command: &mut Command, input: &[u8]) -> Output {
    let mut child = command.spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    let output = thread::scope(|scope| {
        // The command may refuse the input before it has all been sent.
        scope.spawn(move || _ = stdin.write_all(input));
        child.wait_with_output().unwrap()
    });
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Output {
        code: output.status.code().unwrap(),
        out: text(output.stdout),
        err: text(output.stderr),
    }
}

fn run(words: &str) -> Output {
    pipe("", words)
}

fn pipe(input: impl AsRef<[u8]>, words: &str) -> Output {
    let user = User::new();
    finish(&mut user.command(words), input.as_ref())
}

impl Output {
    /// Checks the exit status, and that standard error has these words.
    #[track_caller]
    fn ends(self, code: i32, words: &str) -> Self {
        assert!(
            self.code == code && self.err.contains(words),
            "status {}: {}",
            self.code,
            self.err
        );
        self
    }

    #[track_caller]
    fn shows(self, words: &str) -> Self {
        assert!(self.out.contains(words), "{words:?} is not in:\n{}{}", self.out, self.err);
        self
    }

    /// Checks that these words are in neither output.
    #[track_caller]
    fn lacks(self, words: &str) -> Self {
        let both = format!("{}{}", self.out, self.err);
        assert!(!both.contains(words), "{words:?} is in:\n{both}");
        self
    }

    fn objects(&self) -> Vec<Value> {
        self.out.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}
