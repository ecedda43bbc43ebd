//! What is written into the `holder` of a term's records.

use crate::os;

/// Signs each write, so that no two are the same: not even those of two copies of one process.
#[derive(Clone)]
pub(super) struct Signer {
    /// Our host name and process id, and a token that no other term has.
    name: String,
    writes: u64,
}

impl Signer {
    pub(super) fn new() -> Self {
        let host = os::host_name().unwrap_or_default();
        let host: String =
            host.chars().filter(|c| c.is_ascii_graphic() && *c != '#').take(64).collect();
        Self { name: format!("{host}:{}#{:016x}", std::process::id(), os::chance()), writes: 0 }
    }

    /// The holder of one write, in a term that starts at the tick `from`. A copy of the process has
    /// all that is in memory, so what tells the two apart is asked of the OS each time.
    pub(super) fn sign(&mut self, from: u64) -> String {
        self.writes += 1;
        format!("{}#{from}#{}-{:016x}", self.name, self.writes, os::chance())
    }
}
