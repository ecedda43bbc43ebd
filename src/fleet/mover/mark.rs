//! The record that tells a store from every other, and binds an old store to one new store.
//!
//! A fingerprint cannot do that, since it moves with the namespace.

use crate::error::Error;
use crate::os;
use crate::store::Name;
use crate::store::closure::Closure;
use crate::store::record::{self, Namespace};

pub(super) struct Mark {
    /// A random name, which never changes.
    pub(super) id: String,
    /// Where the namespace is going or has gone. It is set once the new store is prepared.
    pub(super) gone: Option<Closure>,
}

impl Mark {
    /// The namespace's mark, which is made if there is none.
    pub(super) fn of(space: &Namespace) -> Result<Self, Error> {
        if let Some(text) = space.get(&key())? {
            return Self::read(space, &text);
        }
        let fresh = Self { id: format!("{:016x}", os::random()), gone: None };
        space.swap(&key(), None, &fresh.write())?;
        Self::read(space, &space.get(&key())?.ok_or_else(|| space.changed(&key()))?)
    }

    pub(super) fn read(space: &Namespace, text: &str) -> Result<Self, Error> {
        let [id, gone] = record::read(text, ["id", "gone"]).map_err(space.blame(&key()))?;
        Ok(Self { id: id.into(), gone: Closure::parse(gone) })
    }

    pub(super) fn write(&self) -> String {
        let gone = self.gone.as_ref().map_or("no".into(), Closure::to_string);
        record::write(&[("id", &self.id), ("gone", &gone)])
    }
}

pub(super) fn key() -> Name {
    Name::trusted("move")
}
