//! A generator's place in the comparison: its name, how to build it, and the parts it is in.

use std::rc::Rc;
use std::time::Duration;

use crate::contender::{Contender, Setup};
use crate::fault::Fault;
use crate::loops::Loops;
use crate::part::Part;
use crate::program::Program;
use crate::scene::Backend;
use crate::table::{Cell, Row};

type Build = dyn Fn(&Setup) -> Option<Box<dyn Loops>>;

pub enum Source {
    /// It is compiled into the harness.
    Linked(Box<Build>),
    /// It has this name in a program of its own.
    Program(Rc<Program>, String),
}

/// A named way to build a [`Contender`].
///
/// Two entries may share a name if they share no part, which suits a generator whose layout is a
/// type.
pub struct Entry {
    pub(crate) name: &'static str,
    pub(crate) source: Source,
    pub(crate) store: Option<Backend>,
    spared: Vec<(Fault, &'static str)>,
    parts: &'static [Part],
    obstacles: Vec<(Part, &'static str)>,
    pub(crate) ids_per_tick: u32,
    pub(crate) tick: Duration,
    pub(crate) is_floor: bool,
    pub(crate) highlighted: bool,
}

impl Entry {
    /// `build` gives `None` for a set-up that the generator cannot have, and its row then says so.
    pub fn new<C: Contender>(
        name: &'static str,
        build: impl Fn(&Setup) -> Option<C> + 'static,
    ) -> Self {
        let build = Box::new(move |setup: &Setup| Some(Box::new(build(setup)?) as Box<dyn Loops>));
        Self::from_source(name, Source::Linked(build))
    }

    pub(crate) fn from_source(name: &'static str, source: Source) -> Self {
        Self {
            name,
            source,
            store: None,
            spared: Vec::new(),
            parts: Part::ALL,
            obstacles: Vec::new(),
            ids_per_tick: 4096,
            tick: Duration::from_millis(1),
            is_floor: false,
            highlighted: false,
        }
    }

    /// Enters it in these parts only. The other parts name it below their tables.
    pub fn only(self, parts: &'static [Part]) -> Self {
        Self { parts, ..self }
    }

    /// Keeps it out of `parts`, where it gets a row that says `why`.
    pub fn cannot(mut self, parts: &[Part], why: &'static str) -> Self {
        self.obstacles.extend(parts.iter().map(|part| (*part, why)));
        self
    }

    /// Sets the most IDs that its usual layout holds in a tick; the default is 4096 in 1 ms.
    pub fn limit(self, ids_per_tick: u32, tick: Duration) -> Self {
        Self { ids_per_tick, tick, ..self }
    }

    /// Gives it a store to lease its node id from, in [`Setup::store`], and so the faults of one.
    pub fn store(self, backend: Backend) -> Self {
        Self { store: Some(backend), ..self }
    }

    /// Makes it stand out in the plots.
    pub fn highlight(self) -> Self {
        Self { highlighted: true, ..self }
    }

    /// Marks it as a yardstick, whose values are no IDs and may repeat.
    pub(crate) fn floor(self) -> Self {
        Self { is_floor: true, ..self }
    }

    pub(crate) fn unlimited(self) -> Self {
        self.cannot(&[Part::Saturation], "its layout has no limit that calls can reach")
    }

    /// Keeps it from `fault`, where its cell says `why`.
    pub(crate) fn spare(mut self, fault: Fault, why: &'static str) -> Self {
        self.spared.push((fault, why));
        self
    }

    pub(crate) fn spared(&self, fault: Fault) -> Option<&'static str> {
        let given = self.spared.iter().find(|(other, _)| *other == fault).map(|(_, why)| *why);
        given.or((fault.needs_store() && self.store.is_none()).then_some("no store"))
    }

    pub(crate) fn program(&self) -> Option<&Program> {
        match &self.source {
            Source::Linked(_) => None,
            Source::Program(program, _) => Some(program),
        }
    }

    pub(crate) fn language(&self) -> &str {
        self.program().map_or("Rust", |program| &program.language)
    }

    /// Builds it in this process.
    pub(crate) fn build(&self, setup: &Setup) -> Option<Box<dyn Loops>> {
        match &self.source {
            Source::Linked(build) => build(setup),
            Source::Program(..) => None,
        }
    }

    pub(crate) fn takes_part(&self, part: Part) -> bool {
        self.parts.contains(&part) && self.obstacle(part).is_none()
    }

    /// Why it cannot be in `part`, if it said so or its program is not built.
    pub(crate) fn obstacle(&self, part: Part) -> Option<&str> {
        let given = self.obstacles.iter().find(|(other, _)| *other == part).map(|(_, why)| *why);
        given.or(self.program().filter(|_| self.parts.contains(&part)).and_then(Program::obstacle))
    }

    /// The most IDs that it can issue in `time`, which touches a tick at both ends.
    pub(crate) fn slots(&self, time: Duration) -> f64 {
        f64::from(self.ids_per_tick) * (time.div_duration_f64(self.tick) + 1.0)
    }

    pub(crate) fn row(&self, cells: impl IntoIterator<Item = Cell>) -> Row {
        Row { highlighted: self.highlighted, ..Row::new(self.name, cells) }
    }
}

/// Each name once, in the entries' order.
pub fn names(entries: &[&Entry]) -> Vec<&'static str> {
    let mut names = Vec::new();
    for entry in entries {
        if !names.contains(&entry.name) {
            names.push(entry.name);
        }
    }
    names
}

/// Refuses entries that could not be told apart or measured.
pub fn validate(entries: &[&Entry]) -> Result<(), String> {
    for (at, entry) in entries.iter().enumerate() {
        let name = entry.name;
        if entry.ids_per_tick == 0 || entry.tick.is_zero() {
            return Err(format!("the limit of \"{name}\" needs a tick and a count above zero"));
        }
        for other in entries[..at].iter().filter(|other| other.name == name) {
            if Part::ALL.iter().any(|part| entry.takes_part(*part) && other.takes_part(*part)) {
                return Err(format!("two entries in one part are named \"{name}\"; rename one"));
            }
        }
    }
    Ok(())
}
