//! The subcommands, and what only they use.

pub mod audit;
pub mod convert;
pub mod decode;
mod diagram;
pub mod doctor;
pub mod fingerprint;
pub mod generate;
pub mod layout;
pub mod move_store;
pub mod nodes;
mod propose;
pub mod range;
pub mod rounded;
#[cfg_attr(feature = "serve", path = "serve/mod.rs")]
#[cfg_attr(not(feature = "serve"), path = "serve/absent.rs")]
pub mod serve;
pub mod sql;
mod timeless;
mod uuid4;
