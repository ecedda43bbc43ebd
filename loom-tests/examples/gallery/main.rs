//! Shows that the checks can fail: puts each classic mistake into a copy of the real source, and
//! runs the model or test that must catch it.
//!
//! `cargo run -p rimeid-loom --example gallery [WORDS]` runs the bugs whose name holds `WORDS`. It
//! fails if one gets through, is caught for another reason than expected, or no longer applies.

mod bugs;

use std::error::Error;
use std::path::Path;
use std::process::{Command, ExitCode};
use std::{env, fs, io};

use self::bugs::{BUGS, Bug, WEAKER_ORDERINGS};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

fn main() -> ExitCode {
    let words = env::args().nth(1).unwrap_or_default();
    let bugs: Vec<&Bug> = all().filter(|bug| bug.name.contains(&words)).collect();
    let caught = |bug: &&&Bug| {
        println!("{}", bug.name);
        let shown = show(bug).inspect_err(|why| println!("  FAILED: {why}"));
        shown.inspect(|said| println!("  caught by {}\n  {said}\n", bug.caught_by)).is_ok()
    };
    let count = bugs.iter().filter(caught).count();
    println!("{count} of {} bugs were caught", bugs.len());
    if count == bugs.len() && count > 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn all() -> impl Iterator<Item = &'static Bug> {
    BUGS.iter().chain(WEAKER_ORDERINGS)
}

/// What the check said of the bug.
fn show(bug: &Bug) -> Result<String, Box<dyn Error>> {
    let copy = Path::new(ROOT).join("target/gallery");
    mirror(Path::new(ROOT), &copy)?;
    plant(bug, &copy, |path, text| fs::write(path, text))?;

    let package = if bug.caught_by.starts_with("models::") { "rimeid-loom" } else { "rimeid" };
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(&copy).env("RUST_BACKTRACE", "0").env_remove("CARGO_TARGET_DIR");
    // A bug shows within a few schedules, so nearly all of the time goes on compiling.
    cargo.env("CARGO_INCREMENTAL", "1").env("CARGO_PROFILE_DEV_DEBUG", "false");
    cargo.args(["--config", "profile.dev.package.rimeid-loom.opt-level=0"]);
    cargo.args(["test", "--lib", "-p", package, "--", "--exact", "--nocapture", bug.caught_by]);
    let output = cargo.output()?;
    let said = String::from_utf8_lossy(&output.stderr);
    if !String::from_utf8_lossy(&output.stdout).contains("running 1 test") {
        return Err(format!("the check did not run:\n{said}").into());
    } else if output.status.success() {
        return Err("it got through".into());
    }
    let line = said.lines().find(|line| line.contains(bug.saying));
    Ok(line
        .ok_or(format!("the check failed without saying {:?}:\n{said}", bug.saying))?
        .trim()
        .into())
}

fn plant(bug: &Bug, root: &Path, write: fn(&Path, &str) -> io::Result<()>) -> io::Result<()> {
    for (file, right, wrong) in bug.edits {
        let path = root.join("src").join(file);
        let text = fs::read_to_string(&path)?;
        if text.matches(right).count() != 1 {
            return Err(io::Error::other(format!("{file} does not hold {right:?} exactly once")));
        }
        write(&path, &text.replace(right, wrong))?;
    }
    Ok(())
}

/// Copies the files that differ, so that cargo builds only those again.
fn mirror(from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let name = entry?.file_name();
        let (from, to) = (from.join(&name), to.join(&name));
        if from.is_file() {
            let is_manifest = from == Path::new(ROOT).join("Cargo.toml");
            let bytes =
                if is_manifest { slim(&fs::read_to_string(from)?) } else { fs::read(from)? };
            if fs::read(&to).ok().as_ref() != Some(&bytes) {
                fs::write(to, bytes)?;
            }
        } else if !["target", ".git", "fuzz"].iter().any(|skipped| name == *skipped) {
            mirror(&from, &to)?;
        }
    }
    Ok(())
}

/// The manifest with only the one test dependency that the unit tests need.
fn slim(manifest: &str) -> Vec<u8> {
    let mut section = "";
    let is_needed = |line: &&str| line.starts_with(['[', '\n']) || line.starts_with("quanta");
    let lines = manifest.split_inclusive('\n').filter(|line| {
        section = if line.starts_with('[') { line.trim() } else { section };
        section != "[dev-dependencies]" || is_needed(line)
    });
    String::from_iter(lines).into_bytes()
}

#[test]
fn every_bug_still_applies() {
    for bug in all() {
        assert_eq!(
            plant(bug, Path::new(ROOT), |_, _| Ok(())).map_err(|why| why.to_string()),
            Ok(())
        );
    }
}

#[test]
fn every_strong_ordering_is_weakened_once() {
    let mut folders = ["engine", "fleet", "generator", "process"].map(String::from).to_vec();
    while let Some(name) = folders.pop() {
        let path = Path::new(ROOT).join("src").join(&name);
        if let Ok(entries) = fs::read_dir(&path) {
            folders
                .extend(entries.map(|it| format!("{name}/{}", it.unwrap().file_name().display())));
            continue;
        }
        let text = fs::read_to_string(path).unwrap();
        let is_code = |line: &&str| !line.trim().starts_with("//") && !line.starts_with("use ");
        let code: String = text.lines().filter(is_code).collect();
        let strong = ["Acquire", "Release)", "AcqRel"].map(|name| code.matches(name).count());
        let weakened = WEAKER_ORDERINGS.iter().filter(|bug| bug.edits[0].0 == name).count();
        assert_eq!(strong.iter().sum::<usize>(), weakened, "in {name}");
    }
}
