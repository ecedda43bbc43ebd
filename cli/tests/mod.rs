//! The command's parts, in cases that are too many or too rare to run the whole command for.

#[allow(dead_code, reason = "the library's tests use the rest")]
#[path = "../../tests/library/faulty_store.rs"]
pub mod faulty_store;
mod files;
mod ids;
mod rounding;
mod rule;

use rimeid::Encoding;

use crate::input::id::Parser;

fn parser() -> Parser {
    Parser { encoding: Encoding::Decimal, keys: Err(rimeid::Error::Closed) }
}
