//! The shipped engine and layouts, with theorems about them. `proofs/run` compiles this to LLVM's IR:
//! once with the real layouts, and once with `--cfg any_time`, where any time may be any tick.
#![allow(dead_code, unused_imports, unused_macros, unexpected_cfgs)]

#[path = "."]
mod value {
    #[macro_use]
    #[path = "../../src/value/const_try.rs"]
    mod const_try;
    #[path = "../../src/value/error.rs"]
    pub mod error;
    #[path = "../../src/value/field.rs"]
    pub mod field;
    #[cfg_attr(not(any_time), path = "../../src/value/layout/mod.rs")]
    #[cfg_attr(any_time, path = "any_time.rs")]
    pub mod layout;
}

#[path = "../../src/process"]
mod process {
    pub mod splitmix;
    pub mod unix_time;
}

#[path = "."]
mod engine {
    #[path = "../../src/engine/decide.rs"]
    mod decide;
    #[path = "../../src/engine/hint.rs"]
    mod hint;
    #[path = "../../src/engine/policy.rs"]
    mod policy;
    #[path = "../../src/engine/shard.rs"]
    mod shard;
    #[cfg(not(any_time))]
    #[path = "../../src/engine/sharding.rs"]
    mod sharding;
    #[path = "../../src/engine/word.rs"]
    mod word;

    #[cfg_attr(any_time, path = "calls.rs")]
    #[cfg_attr(not(any_time), path = "layouts.rs")]
    mod theorems;

    use crate::stand_ins as clock;
}

mod prover;
mod stand_ins;

use stand_ins as sync;
