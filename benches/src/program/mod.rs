//! Contenders in any language: programs that keep to the protocol in the package's README.

mod manifest;
pub mod timed;

use std::cell::OnceCell;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, io};

pub use manifest::entries;

use crate::contender::Setup;

/// One language's program, which holds several generators.
pub struct Program {
    pub language: String,
    needs: Vec<String>,
    script: String,
    words: Vec<String>,
    /// The folder of the file that names it.
    source: PathBuf,
    /// The folder that it was built in, or why it was not.
    built: OnceCell<Result<PathBuf, String>>,
}

impl Program {
    /// Builds it below `out`, on the first call. Missing tools are no error: its rows name them.
    pub fn build(&self, out: &Path, profile: &str) -> Result<(), String> {
        if self.built.get().is_some() {
            return Ok(());
        }
        if let Some(tool) = self.needs.iter().find(|tool| !is_installed(tool)) {
            self.built.get_or_init(|| Err(format!("skipped: {tool} is not installed")));
            return Ok(());
        }
        let language = &self.language;
        eprintln!("Building the contenders in {language}");
        let name = language.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "-");
        let folder = out.join("programs").join(format!("{name}-{profile}"));
        let built = self.run_script(&folder, profile);
        let built = built.map_err(|why| format!("the build for {language} failed: {why}"));
        self.built.get_or_init(|| built).clone().map(drop)
    }

    fn run_script(&self, folder: &Path, profile: &str) -> io::Result<PathBuf> {
        fs::create_dir_all(folder)?;
        let folder = folder.canonicalize()?;
        let log_path = folder.with_extension("log");
        let log = File::create(&log_path)?;
        let mut shell = Command::new("/bin/sh");
        shell.args(["-ec", &self.script]).current_dir(&self.source);
        shell.env("BENCH_BUILD", &folder).env("BENCH_PROFILE", profile);
        if shell.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log).status()?.success() {
            Ok(folder)
        } else {
            Err(io::Error::other(format!("see {}", log_path.display())))
        }
    }

    /// Why it cannot run, if so.
    pub fn obstacle(&self) -> Option<&str> {
        self.built.get()?.as_ref().err().map(String::as_str)
    }

    /// The command that has the generator `name` do `task`.
    pub fn command(&self, name: &str, task: &[String], setup: &Setup) -> io::Result<Command> {
        let built = self.built.get().and_then(|built| built.as_ref().ok());
        let built = built.ok_or(io::Error::other("it was not built"))?.to_string_lossy();
        let source = self.source.to_string_lossy();
        let expand = |word: &String| word.replace("{build}", &built).replace("{source}", &source);
        let mut command = Command::new(expand(&self.words[0]));
        command.args(self.words[1..].iter().map(expand)).arg(name).args(task);
        command.env("BENCH_NODE", setup.node.to_string()).env("BENCH_STORE", &setup.store);
        command.current_dir(&setup.folder);
        Ok(command)
    }
}

pub fn is_installed(tool: &str) -> bool {
    let path = env::var_os("PATH").unwrap_or_default();
    env::split_paths(&path).any(|folder| folder.join(tool).is_file())
}
