//! A store's calls as values, for a server that answers each of them in one exchange.

use std::collections::HashSet;
use std::fmt::Debug;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use super::claims;
use crate::store::Durability;
use crate::store::Name;
use crate::store::StoreError;
use crate::store::Swap;

pub(crate) enum Request {
    /// The answer is one row, whose value is the server's Unix time in microseconds.
    Now,
    /// The answer is the namespace's records, or just the one under `key`.
    Read { namespace: Name, key: Option<Name> },
    /// The answer has a row with the key of each swap that was made. The swaps are at least one,
    /// and their keys rise strictly.
    Write { namespace: Name, swaps: Vec<OwnedSwap> },
    /// The answer has a row for each finding, whose key is its grade and whose value is a clause
    /// such as "fsync is off".
    Durability,
    /// The answer has a row for each node id that `rimeid sql` has given to the database. Its key is
    /// the namespace, and its value the node id and the layout's shape, with a space between.
    Claims,
}

/// The grades of findings, each named after the [`Durability`] that it leads to. Queries give them
/// as text.
pub(crate) mod grade {
    pub(crate) const FORGETS: &str = "forgets";
    pub(crate) const HIDDEN: &str = "hidden";
    pub(crate) const AT_RISK: &str = "at risk";
    pub(crate) const UNKNOWN: &str = "unknown";
}

/// A [`Swap`] that can go to another thread.
pub(crate) struct OwnedSwap {
    pub(crate) key: Name,
    pub(crate) expected: Option<String>,
    pub(crate) new: String,
}

/// A row of an answer.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Row {
    pub(crate) key: String,
    pub(crate) value: String,
}

impl Row {
    pub(crate) fn new(key: impl Into<String>, value: impl Into<String>) -> Self {
        Self { key: key.into(), value: value.into() }
    }
}

/// The server behind a store. `Debug` says where it is, and goes in front of every error.
pub(crate) trait Server: Debug {
    fn send(&self, request: Request) -> Result<Vec<Row>, StoreError>;

    /// As `Store::location`.
    fn address(&self) -> Option<String> {
        None
    }

    /// Whether it is a PostgreSQL, and so is asked for [`Request::Claims`].
    fn may_have_claims(&self) -> bool {
        false
    }

    fn ask(&self, request: Request) -> Result<Vec<Row>, StoreError> {
        self.send(request).map_err(|error| self.blame(error))
    }

    fn blame(&self, error: StoreError) -> StoreError {
        error.at(format_args!("{self:?}"))
    }

    fn read(&self, namespace: &Name, key: Option<&Name>) -> Result<Vec<Row>, StoreError> {
        let mut rows =
            self.ask(Request::Read { namespace: namespace.clone(), key: key.cloned() })?;
        claims::restore(self, namespace, key, &mut rows).map(|()| rows)
    }

    /// Tells of each swap whether it was made.
    fn write(&self, namespace: &Name, swaps: &[Swap<'_>]) -> Result<Vec<bool>, StoreError> {
        let mut sorted: Vec<_> = swaps
            .iter()
            .map(|swap| OwnedSwap {
                key: swap.key.clone(),
                expected: swap.expected.map(String::from),
                new: swap.new.into(),
            })
            .collect();
        sorted.sort_by(|a, b| a.key.cmp(&b.key));
        if sorted.is_empty() {
            return Ok(Vec::new());
        } else if !sorted.is_sorted_by(|a, b| a.key < b.key) {
            let twice = StoreError::permanent("two swaps in one call have the same key");
            return Err(self.blame(twice));
        }
        claims::check_none_is_freed(self, namespace, swaps)?;
        let rows = self.ask(Request::Write { namespace: namespace.clone(), swaps: sorted })?;
        let made: HashSet<_> = rows.iter().map(|row| &*row.key).collect();
        Ok(swaps.iter().map(|swap| made.contains(swap.key.as_str())).collect())
    }

    fn time(&self) -> Result<SystemTime, StoreError> {
        let micros = self.ask(Request::Now)?.pop().and_then(|row| row.value.parse().ok());
        let time = micros.and_then(|micros| UNIX_EPOCH.checked_add(Duration::from_micros(micros)));
        time.ok_or_else(|| self.blame(StoreError::new("its clock is before 1970")))
    }

    /// As `Store::durability`: the most severe grade that was found. What could not be checked is told
    /// only if there is nothing worse.
    fn assess(&self) -> Result<Durability, StoreError> {
        let findings = self.ask(Request::Durability)?;
        let (unknown, risks): (Vec<_>, Vec<_>) =
            findings.iter().partition(|row| row.key == grade::UNKNOWN);
        let has = |grade| risks.iter().any(|row| row.key == grade);
        let text = |rows: &[&Row]| {
            let clauses: Vec<_> = rows.iter().map(|row| &*row.value).collect();
            format!("{self:?}: {}", clauses.join("; "))
        };
        Ok(if has(grade::FORGETS) {
            Durability::Forgets(text(&risks))
        } else if has(grade::HIDDEN) {
            Durability::Hidden(text(&risks))
        } else if has(grade::AT_RISK) {
            Durability::AtRisk(text(&risks))
        } else if !unknown.is_empty() {
            Durability::Unknown(text(&unknown))
        } else {
            Durability::Sound
        })
    }
}

/// Implements `Store` for a [`Server`]. A blanket implementation would overlap the one for `Box`.
macro_rules! store_for_server {
    ($server:ty) => {
        const _: () = {
            use $crate::store::{Durability, Name, Store, StoreError, Swap};

            impl Store for $server {
                fn get(&self, namespace: &Name, key: &Name) -> Result<Option<String>, StoreError> {
                    Ok(self.read(namespace, Some(key))?.pop().map(|row| row.value))
                }

                fn list(&self, namespace: &Name) -> Result<Vec<(Name, String)>, StoreError> {
                    let rows = self.read(namespace, None)?.into_iter();
                    Ok(rows.filter_map(|row| Some((row.key.parse().ok()?, row.value))).collect())
                }

                fn compare_and_swap(
                    &self,
                    namespace: &Name,
                    key: &Name,
                    expected: Option<&str>,
                    new: &str,
                ) -> Result<bool, StoreError> {
                    Ok(self.write(namespace, &[Swap { key, expected, new }])? == [true])
                }

                fn compare_and_swap_each(
                    &self,
                    namespace: &Name,
                    swaps: &[Swap<'_>],
                ) -> Vec<Result<bool, StoreError>> {
                    match self.write(namespace, swaps) {
                        Ok(made) => made.into_iter().map(Ok).collect(),
                        Err(error) => vec![Err(error); swaps.len()],
                    }
                }

                fn now(&self) -> Result<Option<std::time::SystemTime>, StoreError> {
                    self.time().map(Some)
                }

                fn durability(&self) -> Result<Durability, StoreError> {
                    self.assess()
                }

                fn location(&self) -> Option<String> {
                    self.address()
                }
            }
        };
    };
}

pub(crate) use store_for_server;
