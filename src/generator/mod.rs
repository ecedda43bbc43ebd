//! The ways to call an [`Engine`](crate::engine::Engine).

#[macro_use]
mod calls;
mod block;
pub(crate) mod builder;
mod environment;
mod global;
mod local;
mod sharded;
mod single;
mod stock;

pub use block::Block;
pub use builder::Builder;
pub use global::Global;
pub use local::Local;
pub use sharded::Sharded;
pub use single::Generator;
