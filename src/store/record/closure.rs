//! What stands in a record's place while it is closed for a [`Move`](crate::Move).
//!
//! A node id's record carries it as its holder. The layout and a ticket counter are replaced by a
//! record of format 2.

use std::fmt;

use crate::error::Error;
use crate::store::Name;
use crate::store::record::{self, Namespace};

const FORMAT: u64 = 2;
/// What is left where a closed record is opened with nothing to put there. A store cannot delete.
const VACANT: &str = "no";

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Closure {
    pub(crate) side: Side,
    /// The mark of the store on the other side.
    pub(crate) peer: String,
    /// What the record said when it was closed. For a node id that is its end, which comes to stand
    /// where a holder looks for the first tick of the term after its own.
    pub(crate) was: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Side {
    /// In the old store, for good. It has the new one's location.
    MovedTo(String),
    /// In the new store, until the old one's record is closed.
    Arriving,
}

impl Closure {
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let (side, rest) = text.split_once('#')?;
        let (peer, was) = rest.split_once('#')?;
        let side = match side {
            "arriving" => Side::Arriving,
            _ => Side::MovedTo(side.strip_prefix("moved-to:")?.into()),
        };
        Some(Self { side, peer: peer.into(), was: was.into() })
    }

    pub(crate) fn of_record(text: &str) -> Option<Self> {
        Self::parse(closed_field(text)?)
    }

    pub(crate) fn to_record(&self) -> String {
        record::write_in(FORMAT, &[("closed", self)])
    }

    /// Why the record at `path` cannot be used.
    pub(crate) fn error(&self, path: String) -> Error {
        match &self.side {
            Side::MovedTo(location) => Error::Moved { key: path, to: location.clone() },
            Side::Arriving => Error::Arriving { key: path },
        }
    }
}

impl fmt::Display for Closure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.side {
            Side::MovedTo(location) => write!(f, "moved-to:{location}")?,
            Side::Arriving => f.write_str("arriving")?,
        }
        write!(f, "#{}#{}", self.peer, self.was)
    }
}

pub(crate) fn vacant() -> String {
    record::write_in(FORMAT, &[("closed", &VACANT)])
}

/// The `text` that was found under `key`, unless it is vacant. It fails if that is closed.
pub(crate) fn if_open<'a>(
    space: &Namespace,
    key: &Name,
    text: Option<&'a str>,
) -> Result<Option<&'a str>, Error> {
    match text.and_then(Closure::of_record) {
        Some(closure) => Err(closure.error(space.path(key))),
        None => Ok(text.filter(|text| closed_field(text) != Some(VACANT))),
    }
}

fn closed_field(text: &str) -> Option<&str> {
    record::read_in(FORMAT, text, ["closed"]).ok().map(|[field]| field)
}
