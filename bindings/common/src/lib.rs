//! What the bindings share: [`Settings`] as text, a [`Generator`] of plain numbers, and one set of
//! error [`Kind`]s.
//!
//! It is tested through the bindings, from programs in their own languages.

#![warn(missing_docs)]

mod error;
#[cfg(feature = "events")]
pub mod events;
mod generator;
mod settings;
pub mod values;

pub use error::{Error, Kind};
pub use generator::{Generator, Health};
pub use settings::Settings;

/// [`rimeid::before_exit`], as a handler for a language's own exit.
pub extern "C" fn give_leases_back() {
    rimeid::before_exit();
}
