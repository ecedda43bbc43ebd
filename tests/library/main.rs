//! The library, through its public API.

#[path = "../../benches/src/counting.rs"]
mod counting;
mod faulty_store;
mod generator;
#[cfg(feature = "serde")]
mod health;
mod lease;
#[cfg(all(feature = "metrics", feature = "tracing"))]
mod monitoring;
mod properties;
mod runtime;
mod store;
mod support;
mod tickets;
mod value;
