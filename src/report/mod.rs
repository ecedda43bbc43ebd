//! What generators and tickets tell `tracing` and `metrics`. `docs/monitoring.md` lists it all.
//!
//! No generating call comes here, since a subscriber or a recorder may lock and allocate. The
//! threads that talk to a store tell a [`Reporter`] what happens to them. What calls do, and what
//! changes with time alone, is read by a [`Sampler`].
#![cfg_attr(not(all(feature = "metrics", feature = "tracing")), allow(unused_variables, dead_code))]

/// A `tracing` event with the reporter's name, and `$event` both as its name and as a field.
macro_rules! event {
    ($reporter:expr, $level:ident, $event:literal, $($rest:tt)+) => {{
        #[cfg(feature = "tracing")]
        if let Some(generator) = $reporter.name.as_deref() {
            use tracing::Level;
            tracing::event!(
                name: $event, target: "rimeid", Level::$level, event = $event, generator, $($rest)+
            );
        }
    }};
}

pub(crate) mod health;
mod metric;
mod sampler;

use std::sync::Arc;

pub(crate) use self::sampler::{Sample, Sampler, Subject};
use crate::error::Error;
use crate::store::error::printable;

/// Reports under one name. The default reports nothing.
#[derive(Clone, Default)]
pub(crate) struct Reporter {
    name: Option<Arc<str>>,
}

impl Reporter {
    /// It is silent without a name, and if neither feature is on.
    pub(crate) fn new(name: Option<&str>) -> Self {
        let is_heard = cfg!(any(feature = "metrics", feature = "tracing"));
        Self { name: name.filter(|_| is_heard).map(|name| printable(name).into()) }
    }

    pub(crate) fn renewal(&self, outcome: &Result<(), Error>) {
        match outcome {
            Ok(()) => {
                self.add(&metric::RENEWALS, None, 1);
                event!(self, DEBUG, "lease_renewed", "the lease was renewed");
            }
            Err(error) => {
                self.add(&metric::RENEWAL_FAILURES, Some(error.name()), 1);
                event!(
                    self,
                    WARN,
                    "renewal_failed",
                    error = error.name(),
                    "a renewal failed, and IDs go on while the lease lasts: {error}"
                );
            }
        }
    }

    pub(crate) fn release(&self, outcome: &Result<(), Error>) {
        match outcome {
            Ok(()) => event!(self, INFO, "lease_released", "the lease was given back"),
            Err(error) => {
                event!(
                    self,
                    WARN,
                    "release_failed",
                    error = error.name(),
                    "the lease was not given back, and will run out by itself: {error}"
                );
            }
        }
    }

    /// `error` is an [`Error::StoreForgot`] or an [`Error::Twin`].
    pub(crate) fn alarm(&self, error: &Error) {
        if let Error::Twin { .. } = error {
            self.add(&metric::TWINS, None, 1);
            return event!(self, ERROR, "twin", "{error}");
        }
        let may_have_repeated = error.may_have_repeated();
        self.add(&metric::STORE_FORGOT, Some(if may_have_repeated { "true" } else { "false" }), 1);
        event!(self, ERROR, "store_forgot", may_have_repeated, "{error}");
    }

    pub(crate) fn block_fetched(&self, size: u64) {
        self.add(&metric::BLOCKS, None, 1);
        event!(self, DEBUG, "block_fetched", size, "a block of tickets was reserved");
    }

    pub(crate) fn fetch_failed(&self, error: &Error) {
        self.add(&metric::FETCH_FAILURES, Some(error.name()), 1);
        event!(self, WARN, "fetch_failed", error = error.name(), "{error}");
    }
}
