//! `contenders.toml`, the file that names a program's generators.

use std::cell::OnceCell;
use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use serde::Deserialize;

use super::Program;
use crate::entry::{Entry, Source};
use crate::fault::Fault;
use crate::part::Part::{Cost, Faults, Latency, Saturation};
use crate::scene::Backend;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Manifest {
    language: String,
    #[serde(default)]
    needs: Vec<String>,
    #[serde(default)]
    build: String,
    run: Vec<String>,
    #[serde(default)]
    forks: bool,
    contender: Vec<Named>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Named {
    name: String,
    store: Option<Backend>,
    ids_per_tick: Option<u32>,
    tick: Option<String>,
    #[serde(default)]
    unlimited: bool,
    #[serde(default)]
    floor: bool,
    #[serde(default)]
    highlight: bool,
}

/// The contenders of the programs that lie beside the harness's source, and then those of `files`.
pub fn entries(files: &[PathBuf]) -> Result<Vec<Entry>, String> {
    let folders = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/programs"));
    let own = folders.into_iter().flatten().flatten().map(|it| it.path().join("contenders.toml"));
    let mut own: Vec<_> = own.filter(|file| file.exists()).collect();
    own.sort();
    let mut entries = Vec::new();
    for file in own.iter().chain(files) {
        entries.extend(read(file).map_err(|why| format!("{}: {why}", file.display()))?);
    }
    Ok(entries)
}

fn read(file: &Path) -> Result<Vec<Entry>, Box<dyn Error>> {
    let Manifest { language, needs, build, run, forks, contender } =
        toml::from_str(&fs::read_to_string(file)?)?;
    if run.is_empty() {
        return Err("`run` needs at least the program's name".into());
    }
    let source = file.canonicalize()?.with_file_name("");
    let program =
        Program { language, needs, script: build, words: run, source, built: OnceCell::new() };
    let program = Rc::new(program);
    contender.into_iter().map(|named| entry(named, &program, forks)).collect()
}

fn entry(named: Named, program: &Rc<Program>, forks: bool) -> Result<Entry, Box<dyn Error>> {
    let name = format!("{}: {}", program.language, named.name).leak();
    let mut entry = Entry::from_source(name, Source::Program(Rc::clone(program), named.name));
    entry.ids_per_tick = named.ids_per_tick.unwrap_or(entry.ids_per_tick);
    if let Some(tick) = named.tick {
        let tick = humantime::parse_duration(&tick);
        entry.tick = tick.map_err(|why| format!("the tick of \"{name}\": {why}"))?;
    }
    (entry.store, entry.is_floor, entry.highlighted) = (named.store, named.floor, named.highlight);
    if !forks {
        entry = entry.spare(Fault::Forked, "no fork");
    }
    if named.unlimited {
        entry = entry.unlimited();
    }
    Ok(entry.only(if named.floor {
        &[Latency, Cost]
    } else {
        &[Latency, Cost, Saturation, Faults]
    }))
}
