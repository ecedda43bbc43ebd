//! The native half of the npm package. `lib/native.ts` has its types, and the rest of `lib/` checks the
//! arguments and documents the calls.
#![cfg_attr(test, allow(dead_code, reason = "napi registers nothing in a test build"))]

mod errors;
mod generator;
mod hot;
mod layout;
mod process;
mod values;
mod waiting;
