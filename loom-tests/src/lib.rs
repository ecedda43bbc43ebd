//! rimeid's own source files, with two modules swapped: `sync` holds loom's atomics and threads,
//! and `os` a machine of two cores. `models` is what runs on them.
#![cfg(all(test, feature = "std"))]
#![allow(dead_code, unused_imports, clippy::wrong_self_convention, clippy::enum_variant_names)]

#[path = "../../src/tests/by_hand.rs"]
mod by_hand;
#[path = "../../src/engine/mod.rs"]
mod engine;
#[path = "../../src/error.rs"]
mod error;
#[path = "../../src/fleet/mod.rs"]
mod fleet;
#[path = "../../src/generator/mod.rs"]
mod generator;
#[path = "../../src/process/mod.rs"]
mod process;
#[path = "../../src/report/mod.rs"]
mod report;
#[path = "../../src/store/mod.rs"]
mod store;
#[path = "../../src/value/mod.rs"]
mod value;

mod models;
mod os;
mod sync;
mod tutorial;

use value::layout::Layout;
use value::scheme::{self, Scheme};
