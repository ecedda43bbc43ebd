//! Living in a process: its machine, its copies, its threads, its exit, waiting, and time.

pub(crate) mod append_only;
pub(crate) mod exit;
pub(crate) mod fork;
pub(crate) mod machine;
#[cfg(feature = "tokio")]
pub(crate) mod off_executor;
pub(crate) mod patience;
pub(crate) mod restore;
pub(crate) mod splitmix;
pub(crate) mod threads;
pub(crate) mod unix_time;
pub(crate) mod worker;
