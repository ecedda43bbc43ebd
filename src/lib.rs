//! Unique, time-ordered IDs, with nobody in the middle.
//!
#![cfg_attr(feature = "std", doc = "```")]
#![cfg_attr(not(feature = "std"), doc = "```ignore")]
//! let ids = rimeid::Generator::new(7)?; // node id 7; share it among threads
//! let id = ids.next_id()?;
//! assert_eq!(id.node(), 7);
//! println!("{id} was issued at {:?}", id.time());
//! # Ok::<(), rimeid::Error>(())
//! ```
//!
//! # Promises
//!
//! 1. **Unique.** Among one user's processes on one machine: across threads, `fork`, kills, restarts and
//!    clock steps. With a [`Lease`], also across machines and reboots, whatever any clock says, and it
//!    outlasts an outage of its store. A [`ManualClock`] or a custom one stands apart, and so does a
//!    [`Backfill`], which needs a node id of its own.
//! 2. **Ordered.** A [`Generator`]'s IDs rise strictly. [`Sharded`] and [`Local`] are ordered by tick.
//! 3. **Truthful.** An ID's time is the wall clock's to within a tick, unless you choose a policy or a
//!    clock that allows a stated gap. UUIDv7 and ULID keep their last time through a step back,
//!    unless you limit that.
//! 4. **Lock-free.** A generator's `try_next_id` takes no lock, allocates nothing and does no I/O.
//! 5. **Bounded.** No call waits without a limit, panics on input or wraps a field.
//! 6. **It assumes nothing that it can check.** [The guide](guide::correctness#what-is-assumed) lists the rest.
//!
//! # Where to look
//!
//! | To | Use |
//! |---|---|
//! | Make 64-bit IDs | [`Generator`], in a `static` with [`Global`] |
//! | Go faster | [`Clock::anchored`], [`Clock::coarse`], [`Sharded`], [`Local`] |
//! | Be handed a node id, and survive restarts | [`Lease`] and a [`store`] |
//! | Be set up by `RIMEID_*` variables | [`Builder::from_env`], [`Config`] |
//! | Restore, move or snapshot safely | [`Fingerprint`], [`Move`], [`after_restore`] |
//! | Choose the bits | [`Layout`], [`scheme!`] |
//! | Read an ID, or query by time | [`Id`], [`Encoding`] |
//! | Show IDs to the public | the `prefixed`, `typeid` and `masked` modules |
//! | Give old rows IDs | [`Backfill`] |
//! | Count 1, 2, 3 across processes | [`Tickets`] |
//! | Do without node ids | the `uuid` and `ulid` modules |
//! | Test | [`ManualClock`], [`store::Memory`] |
//! | Learn how it works, or run it in production | The [`guide`] |
//!
//! # Features
//!
//! | Feature | Adds |
//! |---|---|
//! | `std` (default) | Everything that generates. Without it the values remain, with no allocator. |
//! | `tokio` | `next_id_async`, `build_async` and `close_async`, and `store::Bridge` for a store on an async client |
//! | `postgres`, `mysql`, `redis`, `etcd`, `kubernetes` | Those stores, with aws-lc for TLS |
//! | `postgres-no-provider` and so on, but for etcd | The same, leaving rustls's crypto provider to you |
//! | `postgres-pool` | `store::SqlxPool`, a store on the application's own sqlx pool; `mysql` has it too |
//! | `uuid`, `ulid` | UUIDv7 and ULID |
//! | `metrics`, `tracing` | What an operator alerts on; [the guide](guide::monitoring) has the names |
//! | `prefixed`, `typeid` | IDs that tell their type, such as `order_...`: 64-bit ones, and TypeID |
//! | `masked` | Keyed texts that hide an ID's time, node and order |
//! | `serde`, `schemars`, `utoipa` | JSON, its schema, and OpenAPI |
//! | `sqlx`, `postgres-types`, `diesel`, `sea-orm` | [`Id`] as a `BIGINT`; `sqlx-postgres` adds arrays to `sqlx` and `sea-orm` |
//! | `cli` | The `rimeid` command, with every store and `serve` |
//! | `cli-light` | The command with the directory store alone; a store's feature or `serve` adds that |

// The folders are the layers, and imports run downwards:
//
//   config      settings from text
//   fleet       leases and tickets in a store, and moving them to another
//   store       the trait, the records, and each kind of store
//   generator   the ways to call an engine, with UUIDv7 and ULID
//   engine      the hot path, the clocks and the policies
//   value       IDs, layouts and text forms
//
// Every layer may use `report`, `process`, `os` and `sync`.

#![cfg_attr(not(feature = "std"), no_std)]
#![cfg_attr(docsrs, feature(doc_cfg))]
#![warn(missing_docs, missing_debug_implementations, clippy::missing_errors_doc)]

mod value;

#[cfg(feature = "serde")]
pub use value::external::serde;
#[cfg(feature = "utoipa")]
#[doc(hidden)]
pub use value::external::utoipa as __utoipa;
#[cfg(feature = "masked")]
pub use value::forms::masked;
#[cfg(feature = "typeid")]
pub use value::forms::typeid;
#[cfg(feature = "prefixed")]
pub use value::forms::{FormError, HasPrefix, Prefix, PrefixedText, prefixed};
pub use value::{
    encoding::{Encoding, Text},
    error::ValueError,
    field::Field,
    id::Id,
    layout::{Layout, LayoutError, Parts},
    scheme::{self, Scheme},
};

#[cfg(feature = "std")]
mod config;
#[cfg(feature = "std")]
mod engine;
#[cfg(feature = "std")]
mod error;
#[cfg(feature = "std")]
mod fleet;
#[cfg(feature = "std")]
mod generator;
#[cfg(feature = "std")]
mod os;
#[cfg(feature = "std")]
mod process;
#[cfg(feature = "std")]
mod report;
#[cfg(feature = "std")]
pub mod store;
#[cfg(feature = "std")]
mod sync;

#[cfg(feature = "ulid")]
pub use generator::wide::ulid;
#[cfg(feature = "uuid")]
pub use generator::wide::uuid;
#[cfg(feature = "std")]
pub use {
    config::{Config, NodeRange},
    engine::clock::{Clock, ManualClock},
    engine::policy::{Exhaustion, Rollback},
    error::Error,
    fleet::lease::{Holder, Inspection, Lease, NodeState},
    fleet::mover::Move,
    fleet::ticket::{Tickets, TicketsBuilder},
    generator::{Backfill, Block, Builder, Generator, Global, Local, Override, Sharded},
    process::threads::{spawn_threads_with, without_signals},
    process::{exit::before_exit, fork::after_restore, machine::machine_folder},
    report::health::{Health, Stats},
    value::fingerprint::Fingerprint,
};

#[cfg(all(test, feature = "std"))]
mod tests;

#[cfg(all(doc, feature = "std"))]
pub mod guide;
