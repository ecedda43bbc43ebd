//! Where leases and ticket ranges are reserved.
//!
//! A store offers one thing: an atomic, durable compare-and-swap on a small record. [`Directory`]
//! serves one machine. `Postgres`, `MySql`, `Redis`, `Etcd` and `Kubernetes`, each behind a feature of
//! its name, serve a fleet. [The guide](crate::guide::stores) has what a store must guarantee.
//!
//! # Record format
//!
//! A record is one line of ASCII: the format's version, fields in a fixed order, and the CRC-32 (as in
//! zlib) of all that comes before ` crc=`. The directory store keeps it in `PATH/NAMESPACE/KEY` with a
//! newline, beside `.KEY.lock` and `.KEY.new`.
//!
//! ```text
//! layout   rimeid/1 layout=time:41,datacenter:5,worker:5,sequence:12,tick=1ms,epoch=1751760000000 crc=64222fbf
//! node-7   rimeid/1 node=7 layout=tn10s12-1000000ns-1751760000000 term=1 until=48240000001 released=true holder=orders-1:29477 crc=754cf7cf
//! tickets  rimeid/1 offset=2 step=3 taken=100 crc=9cf165ed
//! ```
//!
//! Other keys have one field or a few: `fingerprint`; `quarantine`, its length in `nanoseconds`; `label-7`, with the `term`
//! of node id 7 that it is for, `unix_ms` and `text`; and `move`, with a random `id` of the store and where it has `gone`.
//! Of two stores in a move, the one with the lower `id` has `move-ID` for the other, which says `from` which of them it goes.
//!
//! | Field | Meaning |
//! |---|---|
//! | `term` | How many times the node id has been claimed |
//! | `until` | The first tick that is not reserved. For a node id that is set aside, 2⁶⁴ − 1; closed for a move, 2⁶⁴ − 2. |
//! | `released` | Whether the holder closed cleanly |
//! | `holder` | Its host name and process id. `#TOKEN#TICK#SERIAL-NONCE#SINCE-END` may follow: a random number that tells the term from all others, its first tick, a count of its writes, a random number for this write, the tick of the claim, and the tick at which the window ends and the grace begins. |
//! | `taken` | How many of the tickets `offset`, `offset + step`, ... are reserved |
//!
//! A closed node id's holder is `moved-to:LOCATION#ID#WAS` or `arriving#ID#WAS`, with the other store's `id` and what the
//! record said before. A closed `layout` or `tickets` has the same text in the field `closed` of format 2.
//! `closed=no` stands for no record.
//!
//! The namespace `rimeid.layouts` has a `layout` record for each layout in use, under the name of its
//! default namespace. It serves only to avoid layouts that overlap, so a role may be kept out of it.

mod batch;
#[cfg(feature = "tokio")]
mod bridge;
mod conformance;
mod deadline;
mod directory;
mod durability;
pub(crate) mod error;
mod memory;
mod name;
mod open;
mod password;
pub(crate) mod record;
mod remote;

use std::sync::Arc;
use std::time::SystemTime;

pub use batch::Swap;
#[cfg(feature = "tokio")]
pub use bridge::Bridge;
pub use conformance::check_conformance;
pub use directory::Directory;
pub use durability::Durability;
pub use identity::fingerprint;
pub use memory::Memory;
pub use name::Name;
pub use open::open;
#[doc(hidden)]
pub use password::hide_password;
pub(crate) use record::{closure, identity};
#[cfg(feature = "etcd")]
pub use remote::etcd::{Etcd, EtcdHistory};
#[cfg(feature = "kubernetes-no-provider")]
pub use remote::kubernetes::Kubernetes;
#[cfg(feature = "mysql-no-provider")]
pub use remote::mysql::MySql;
#[cfg(any(feature = "mysql-no-provider", feature = "postgres-pool"))]
pub use remote::pool::SqlxPool;
#[cfg(feature = "postgres-no-provider")]
pub use remote::postgres::Postgres;

pub use error::StoreError;
#[cfg(feature = "redis-no-provider")]
pub use remote::redis::Redis;

/// Small text records under a namespace and a key.
///
/// Every method must return within a time-out of the store's own. [`check_conformance`] tests an
/// implementation.
pub trait Store: Send + Sync + 'static {
    /// The record under `key`, if there is one. It must reflect every write that was acknowledged
    /// before, since an older record is taken as a sign that the store forgot.
    ///
    /// # Errors
    ///
    /// If the store cannot be read.
    fn get(&self, namespace: &Name, key: &Name) -> Result<Option<String>, StoreError>;

    /// Every key and record in `namespace`, in any order.
    ///
    /// # Errors
    ///
    /// If the store cannot be read.
    fn list(&self, namespace: &Name) -> Result<Vec<(Name, String)>, StoreError>;

    /// Writes `new` if the record is `expected`, where `None` means that there is none, and tells
    /// whether it did.
    ///
    /// Uniqueness rests on this: the comparison and the write are one atomic step, and `true` is
    /// returned only once the write is durable. `false` means that nothing was written, so a request
    /// that was sent twice and then found the record changed is an error.
    ///
    /// # Errors
    ///
    /// If the outcome is unknown. The write may have been applied, or may be yet.
    fn compare_and_swap(
        &self,
        namespace: &Name,
        key: &Name,
        expected: Option<&str>,
        new: &str,
    ) -> Result<bool, StoreError>;

    /// Makes several swaps, each on a key of its own, and gives their outcomes in the same order.
    /// Each stands or falls alone, as in [`compare_and_swap`](Self::compare_and_swap).
    ///
    /// A lease renews and releases all its node ids with one such call. The default sends up to 32
    /// swaps at a time, each from a thread of its own. Replace it if the store can take them all in
    /// one request.
    fn compare_and_swap_each(
        &self,
        namespace: &Name,
        swaps: &[Swap<'_>],
    ) -> Vec<Result<bool, StoreError>> {
        batch::in_parallel(swaps, |swap| {
            self.compare_and_swap(namespace, swap.key, swap.expected, swap.new)
        })
    }

    /// The store's own time, to within a second, if it has a clock other than this machine's.
    ///
    /// # Errors
    ///
    /// If the store cannot be reached.
    fn now(&self) -> Result<Option<SystemTime>, StoreError> {
        Ok(None)
    }

    /// Whether the store keeps the writes that it has acknowledged, as far as its settings show.
    ///
    /// Leases and tickets ask at the start and now and then afterwards. [`Durability`] says what
    /// they do with each answer. A store that wraps another must pass this call on.
    ///
    /// # Errors
    ///
    /// If the store cannot be reached.
    fn durability(&self) -> Result<Durability, StoreError> {
        Ok(Durability::Sound)
    }

    /// Where the store is, as [`open`] takes it but with no login and no options. A store that has
    /// been moved to this one tells its users so.
    ///
    /// Processes on one machine also tell by it whose lease they may borrow while the store is down.
    fn location(&self) -> Option<String> {
        None
    }

    /// Whether only this machine can reach it. Its holders then share the machine's words, and so
    /// use the whole of each tick from the start.
    fn is_local(&self) -> bool {
        false
    }
}

macro_rules! through {
    ($pointer:ident) => {
        impl<S: Store + ?Sized> Store for $pointer<S> {
            fn get(&self, namespace: &Name, key: &Name) -> Result<Option<String>, StoreError> {
                S::get(self, namespace, key)
            }

            fn list(&self, namespace: &Name) -> Result<Vec<(Name, String)>, StoreError> {
                S::list(self, namespace)
            }

            fn compare_and_swap(
                &self,
                namespace: &Name,
                key: &Name,
                expected: Option<&str>,
                new: &str,
            ) -> Result<bool, StoreError> {
                S::compare_and_swap(self, namespace, key, expected, new)
            }

            fn compare_and_swap_each(
                &self,
                namespace: &Name,
                swaps: &[Swap<'_>],
            ) -> Vec<Result<bool, StoreError>> {
                S::compare_and_swap_each(self, namespace, swaps)
            }

            fn now(&self) -> Result<Option<SystemTime>, StoreError> {
                S::now(self)
            }

            fn durability(&self) -> Result<Durability, StoreError> {
                S::durability(self)
            }

            fn location(&self) -> Option<String> {
                S::location(self)
            }

            fn is_local(&self) -> bool {
                S::is_local(self)
            }
        }
    };
}

through!(Arc);
through!(Box);
