//! Living in a process: its copies, its threads, waiting, and time.

pub(crate) mod fork;
#[cfg(feature = "tokio")]
pub(crate) mod off_executor;
pub(crate) mod patience;
pub(crate) mod splitmix;
pub(crate) mod threads;
pub(crate) mod unix_time;
pub(crate) mod worker;
