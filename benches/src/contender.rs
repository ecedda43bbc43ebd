//! What the harness asks of a generator.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// A generator that threads can draw on.
pub trait Contender: Sync + 'static {
    /// Its IDs: `u64` or `u128`.
    type Id: Number;

    /// What one thread calls for each ID. It waits as the generator would have its users wait, and
    /// gives `None` for an error. Threads are numbered from 0.
    fn caller(&self, thread: u16) -> impl FnMut() -> Option<Self::Id>;

    /// What one thread calls to fill a buffer. Only a batch call has a reason to replace it.
    fn filler(&self, thread: u16) -> impl FnMut(&mut [Self::Id]) -> Option<()> {
        let mut next = self.caller(thread);
        move |ids| {
            for id in ids {
                *id = next()?;
            }
            Some(())
        }
    }
}

/// An ID that can be compared as a number.
pub trait Number: Copy + Default + Send + Sync {
    /// The ID's value.
    fn value(self) -> u128;
}

impl Number for u64 {
    fn value(self) -> u128 {
        self.into()
    }
}

impl Number for u128 {
    fn value(self) -> u128 {
        self
    }
}

impl<S> Number for rimeid::Id<S> {
    fn value(self) -> u128 {
        self.to_u64().into()
    }
}

/// How a generator is to be built.
#[derive(Serialize, Deserialize)]
pub struct Setup {
    /// Its node id.
    pub node: u16,
    /// Whether its sequence must be too wide to fill. Otherwise it has its usual 12 bits.
    pub wide: bool,
    /// A folder for whatever it keeps across restarts.
    pub folder: PathBuf,
    /// The path or URL of its store, if its entry [has one](crate::Entry::store).
    pub store: String,
}
