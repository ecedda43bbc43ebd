//! The ways to call an [`Engine`](crate::engine::Engine).

mod above;
mod backfill;
mod block;
mod builder;
mod calls;
mod configured;
mod global;
mod handle;
mod local;
mod node_id;
pub(crate) mod node_source;
mod settings;
mod sharded;
mod single;
mod thread_handles;
#[cfg(any(feature = "uuid", feature = "ulid"))]
pub(crate) mod wide;

pub use backfill::Backfill;
pub use block::Block;
pub use builder::Builder;
pub(crate) use configured::Configured;
pub use global::{Global, Override};
pub use local::Local;
pub use sharded::Sharded;
pub use single::Generator;
