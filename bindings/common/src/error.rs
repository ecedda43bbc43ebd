//! What can go wrong, sorted by what a program would do about it.

use std::time::Duration;
use std::{fmt, io};

/// Why a generator could not be opened, or a call issued nothing.
#[derive(Clone, Debug)]
pub enum Error {
    /// One of the library's.
    Library(rimeid::Error),
    /// A setting is wrong. No message quotes a value, which may hold a password.
    Setting(String),
    /// A text or a time is not an ID's.
    Value(String),
    /// This forked child is still taking its lease.
    Starting,
    /// The operating system refused what is named.
    System(&'static str, io::ErrorKind),
}

/// An exception's class in Python, and an error's number in C.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A setting or a layout is wrong.
    Setting,
    /// A number, a text or a time is not an ID's.
    Value,
    /// A call that does not wait would have had to.
    WouldWait,
    /// The clock has gone back, or is far from the store's or outside the layout.
    Clock,
    /// The lease has run out, or has not begun.
    Lease,
    /// Someone else has the node id, or all of them.
    NodeUnavailable,
    /// The store failed, or cannot be trusted.
    Store,
    /// The store is not the one that was expected, or has moved.
    WrongStore,
    /// The generator was closed.
    Closed,
    /// The operating system refused something.
    System,
}

impl Error {
    /// What sort of error it is.
    pub fn kind(&self) -> Kind {
        match self {
            Self::Library(error) => kind_of(error),
            Self::Setting(_) => Kind::Setting,
            Self::Value(_) => Kind::Value,
            Self::Starting => Kind::WouldWait,
            Self::System(..) => Kind::System,
        }
    }

    /// As [`rimeid::Error::name`].
    pub fn name(&self) -> &'static str {
        match self {
            Self::Library(error) => error.name(),
            Self::Setting(_) => "setting",
            Self::Value(_) => "value",
            Self::Starting => "starting",
            Self::System(..) => "system",
        }
    }

    /// As [`rimeid::Error::retry_after`].
    pub fn retry_after(&self) -> Option<Duration> {
        match self {
            Self::Library(error) => error.retry_after(),
            _ => None,
        }
    }
}

fn kind_of(error: &rimeid::Error) -> Kind {
    use rimeid::Error::*;
    match error {
        Setting { .. } | Layout(_) | NoNode => Kind::Setting,
        Value(_) => Kind::Value,
        SequenceUsedUp { .. } => Kind::WouldWait,
        ClockBehind { .. } | ClockSkew { .. } | TimeUsedUp { .. } | EpochInFuture { .. } => {
            Kind::Clock
        }
        LeaseExpired { .. } | Quarantined { .. } => Kind::Lease,
        NodeHeld { .. }
        | NodeReserved { .. }
        | NodeInUse { .. }
        | NoFreeNode { .. }
        | LayoutsOverlap { .. } => Kind::NodeUnavailable,
        Store(_) | StoreForgot { .. } | Twin { .. } | StoreMayForget { .. } | Record { .. } => {
            Kind::Store
        }
        WrongStore { .. } | Moved { .. } | Arriving { .. } => Kind::WrongStore,
        Closed => Kind::Closed,
        _ => Kind::System,
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            // The library's own message names Rust's methods.
            Self::Library(rimeid::Error::NoNode) => f.write_str(
                "a node id is never guessed: give `store` to lease one from, or `node`; from the \
                 environment, set RIMEID_STORE or RIMEID_NODE",
            ),
            Self::Library(error) => error.fmt(f),
            Self::Setting(problem) | Self::Value(problem) => f.write_str(problem),
            Self::Starting => f.write_str("this forked process is taking its own lease; try again"),
            Self::System(action, kind) => write!(f, "could not {action}: {kind}"),
        }
    }
}

impl std::error::Error for Error {}

impl From<rimeid::Error> for Error {
    fn from(error: rimeid::Error) -> Self {
        Self::Library(error)
    }
}

impl From<rimeid::ValueError> for Error {
    fn from(error: rimeid::ValueError) -> Self {
        Self::Library(error.into())
    }
}
