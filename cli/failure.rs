//! How a command ends, and with which exit status.

use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;

use clap::error::{ContextKind, ContextValue};

use crate::input::{escape, sanitize};
use crate::output;

/// The status that a shell gives a process ended by Ctrl-C.
pub const INTERRUPTED: u8 = 130;

pub type Outcome<T = ()> = Result<T, Failure>;

pub enum Failure {
    Arguments(clap::Error),
    Usage(String),
    Runtime(String),
    /// Something was wrong, and it has been said.
    Reported,
    ClosedPipe,
    Interrupted,
}

impl Failure {
    pub fn usage(why: impl Display) -> Self {
        Self::Usage(why.to_string())
    }

    pub fn runtime(why: impl Display) -> Self {
        Self::Runtime(why.to_string())
    }

    pub fn report(self) -> ExitCode {
        match &self {
            Self::Usage(why) | Self::Runtime(why) => output::error(why),
            Self::Arguments(error) => error.to_string().lines().for_each(|line| {
                let _ = writeln!(io::stderr(), "{}", escape(line));
            }),
            Self::Reported | Self::ClosedPipe | Self::Interrupted => {}
        }
        ExitCode::from(match self {
            Self::ClosedPipe => 0,
            Self::Runtime(_) | Self::Reported => 1,
            Self::Arguments(_) | Self::Usage(_) => 2,
            Self::Interrupted => INTERRUPTED,
        })
    }
}

/// clap quotes what it was given, which may be a store's URL in the wrong place.
impl From<clap::Error> for Failure {
    fn from(mut error: clap::Error) -> Self {
        let sanitized = |text: &dyn Display| sanitize(&text.to_string(), 400);
        let quoted = error.context().filter_map(|(kind, value)| match value {
            ContextValue::String(text) => Some((kind, ContextValue::String(sanitized(text)))),
            ContextValue::StyledStrs(tips) => {
                // A tip has the argument twice, which would hide where a password begins.
                let argument = error.get(ContextKind::InvalidArg).map(ToString::to_string);
                let argument = argument.unwrap_or_default();
                let tips = tips
                    .iter()
                    .map(|tip| tip.to_string().replace(&argument, &sanitized(&argument)));
                let tips = tips.map(|tip| sanitized(&tip).into());
                Some((kind, ContextValue::StyledStrs(tips.collect())))
            }
            // The rest are clap's own words, and the names of options.
            _ => None,
        });
        for (kind, value) in quoted.collect::<Vec<_>>() {
            error.insert(kind, value);
        }
        Self::Arguments(error)
    }
}

/// Only writes to standard output are passed up as an `io::Error`.
impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Self::ClosedPipe,
            _ => Self::runtime(format!("cannot write the output: {error}")),
        }
    }
}

impl From<rimeid::Error> for Failure {
    fn from(error: rimeid::Error) -> Self {
        use rimeid::Error::{Layout, Setting, Value};
        match error {
            // These methods' names would mean nothing in a shell.
            Setting { name, problem, .. } if name == "reserve_nodes" || name == "free_nodes" => {
                Self::Usage(problem)
            }
            Setting { .. } | Layout(_) | Value(_) => Self::usage(error),
            _ => Self::runtime(error),
        }
    }
}

/// Ends with status 1 if anything was found, even where the reader has gone away.
pub fn verdict(found_faults: bool, printed: Outcome) -> Outcome {
    match printed {
        Ok(()) | Err(Failure::ClosedPipe) if found_faults => Err(Failure::Reported),
        other => other,
    }
}
