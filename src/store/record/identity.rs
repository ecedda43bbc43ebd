//! Whether a namespace is the one that a process was told to expect, and still the one it began on.

use std::str::FromStr;
use std::sync::Arc;

use crate::error::Error;
use crate::os;
use crate::store::record::{self, Namespace, RecordError};
use crate::store::{Name, Store};
use crate::value::fingerprint::Fingerprint;

/// The [`Fingerprint`] of a namespace, which is made if there is none. A layout's leases are in the
/// namespace [`Name::for_layout`], and tickets in `tickets`, unless they were given another.
///
/// # Errors
///
/// If the store fails, or the record is damaged.
pub fn fingerprint(store: impl Store, namespace: &Name) -> Result<Fingerprint, Error> {
    let space = Namespace { store: Arc::new(store), namespace: namespace.clone() };
    Identity::default().establish(&space)
}

impl FromStr for Fingerprint {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let digits = text.trim();
        let is_hex = digits.len() == 16 && digits.bytes().all(|byte| byte.is_ascii_hexdigit());
        let bits = u64::from_str_radix(digits, 16).ok().filter(|_| is_hex);
        let problem = "a fingerprint is 16 hex digits, as `rimeid fingerprint` prints them";
        bits.map(Self).ok_or_else(|| Error::setting("expect", problem))
    }
}

/// What one process knows of its namespace's fingerprint.
#[derive(Clone, Default)]
pub(crate) struct Identity {
    /// If there are any, no other fingerprint will do.
    expected: Vec<Fingerprint>,
    pub(crate) known: Option<Fingerprint>,
}

/// How a fingerprint that will do compares with the one that was known.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Sighting {
    Same,
    /// There is none yet.
    Unmade,
    /// The store has lost it.
    Lost,
    /// The store has lost it and was given a new one, or is another store.
    Replaced,
}

impl Identity {
    pub(crate) fn expecting(expected: impl IntoIterator<Item = Fingerprint>) -> Self {
        Self { expected: expected.into_iter().collect(), known: None }
    }

    pub(crate) fn is_strict(&self) -> bool {
        !self.expected.is_empty()
    }

    /// Fails on a store other than the expected one. With none expected, it asks nothing.
    pub(crate) fn check(&mut self, space: &Namespace) -> Result<(), Error> {
        if self.is_strict() { self.look(space).map(drop) } else { Ok(()) }
    }

    pub(crate) fn look(&mut self, space: &Namespace) -> Result<Sighting, Error> {
        self.judge(space, space.get(&key())?.as_deref())
    }

    /// Judges the `record` that was found under [`key`].
    pub(crate) fn judge(
        &mut self,
        space: &Namespace,
        record: Option<&str>,
    ) -> Result<Sighting, Error> {
        let found = record.map(read).transpose().map_err(space.blame(&key()))?;
        let will_do = found.or(self.known).is_some_and(|it| self.expected.contains(&it));
        if let (Some(&expected), false) = (self.expected.first(), will_do) {
            return Err(Error::WrongStore {
                namespace: space.namespace.to_string(),
                expected,
                found,
            });
        }
        let sighting = match (self.known, found) {
            (None, None) => Sighting::Unmade,
            (Some(_), None) => Sighting::Lost,
            (Some(known), Some(found)) if known != found => Sighting::Replaced,
            (_, Some(_)) => Sighting::Same,
        };
        self.known = found.or(self.known);
        Ok(sighting)
    }

    /// Where there is no fingerprint, writes back the one that was known, or else makes one.
    pub(crate) fn write(&mut self, space: &Namespace) -> Result<(), Error> {
        let ours = self.known.unwrap_or_else(|| Fingerprint(os::random()));
        if space.swap(&key(), None, &write(ours))? {
            self.known = Some(ours);
            return Ok(());
        }
        self.look(space).map(drop)
    }

    /// The namespace's fingerprint, which is written first if it is missing.
    pub(crate) fn establish(&mut self, space: &Namespace) -> Result<Fingerprint, Error> {
        if matches!(self.look(space)?, Sighting::Unmade | Sighting::Lost) {
            self.write(space)?;
        }
        self.known.ok_or_else(|| space.changed(&key()))
    }
}

pub(crate) fn key() -> Name {
    Name::trusted("fingerprint")
}

pub(crate) fn write(fingerprint: Fingerprint) -> String {
    record::write(&[("fingerprint", &fingerprint)])
}

fn read(text: &str) -> Result<Fingerprint, RecordError> {
    record::read(text, ["fingerprint"]).and_then(|[digits]| record::parse(digits))
}
