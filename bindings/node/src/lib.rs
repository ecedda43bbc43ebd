//! The native half of the npm package. `lib/native.ts` has its types, and the rest of `lib/` checks the
//! arguments and documents the calls.

mod errors;
mod generator;
mod hot;
mod layout;
mod process;
mod values;
mod waiting;
