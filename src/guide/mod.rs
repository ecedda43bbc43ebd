//! The manual: a [`tutorial`] on the lock-free core, a [`tour`] of the source with a glossary, and a page
//! for each topic. The pages are the files in the crate's `docs` folder.

/// A step's source, as an example that compiles and issues two IDs.
macro_rules! step {
    ($name:literal) => {
        concat!(
            "```\n# use std::sync::{Mutex, atomic::{AtomicU64, Ordering::*}};\n",
            include_str!(concat!("steps/", $name, ".rs")),
            "# let ids = Generator::default();\n",
            "# assert_eq!([(); 2].map(|()| ids.next_id(|| 5)), [Some(5 << 12), Some(5 << 12 | 1)]);\n```"
        )
    };
}

pub mod tutorial;

#[doc = include_str!("tour.md")]
pub mod tour {}

/// The first definition of a link counts, so `links.md` turns a page's links to files into rustdoc's.
/// The pages' examples are tested when all features are on.
macro_rules! pages {
    ($folder:literal: $($name:ident)*) => { $(
        #[cfg(any(not(doctest), all(feature = "cli", feature = "postgres-pool", feature = "serde")))]
        #[doc = concat!(include_str!("links.md"), include_str!(concat!($folder, stringify!($name), ".md")))]
        pub mod $name {}
    )* };
}

pages!("../../docs/": c choosing cli correctness generating input layouts masked monitoring moving operating);
pages!("../../docs/": frameworks installing java node performance proofs python serve services sql stores);
pages!("../../docs/stores/": etcd kubernetes mysql postgres redis);

// The topics that share a page.
#[cfg(not(doctest))]
#[doc(no_inline)]
pub use {choosing as tickets, choosing as uuids, masked as prefixed, postgres as pool};

// Its example needs the harness's crate, so `.ci/package` runs it.
#[cfg(not(doctest))]
#[doc = include_str!("../../docs/harness.md")]
pub mod harness {}

#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
struct Readme;
