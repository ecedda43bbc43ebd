//! The arguments that several subcommands take.

mod append;
pub mod files;
pub mod given_ids;
pub mod kind;
pub mod lease;
pub mod options;
pub mod store;
pub mod time;
