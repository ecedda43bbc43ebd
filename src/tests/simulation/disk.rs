//! What the store holds, and the three ways in which it forgets.

use std::time::Duration;

use crate::fleet::lease::records::node_of;
use crate::store::{Memory, Name, Store};

/// The namespace, key, expected record and new record of a swap.
#[derive(Clone)]
pub(super) struct Write(
    pub(super) Name,
    pub(super) Name,
    pub(super) Option<String>,
    pub(super) String,
);

#[derive(Default)]
pub(super) struct Disk {
    pub(super) records: Memory,
    /// Every write that still counts, with its time. `None` is a wipe.
    history: Vec<(Duration, Option<Write>)>,
}

impl Write {
    /// The node id and the end, if this is a lease's write.
    pub(super) fn lease(&self) -> Option<(u64, u64)> {
        let until = self.3.split_once(" until=")?.1.split(' ').next()?.parse().ok()?;
        Some((node_of(&self.1)?, until)).filter(|_| until < 1 << 63)
    }

    fn apply(&self, records: &Memory) -> bool {
        records.compare_and_swap(&self.0, &self.1, self.2.as_deref(), &self.3) == Ok(true)
    }
}

impl Disk {
    pub(super) fn swap(&mut self, write: Write, now: Duration) -> bool {
        let applied = write.apply(&self.records);
        self.history.extend(applied.then_some((now, Some(write))));
        applied
    }

    pub(super) fn wipe(&mut self, now: Duration) {
        self.history.push((now, None));
        self.records = Memory::new();
    }

    /// Loses up to `count` of the last writes, as a failover to a lagging replica does.
    pub(super) fn lose_last(&mut self, count: usize) {
        let since_wipe = self.history.iter().rev().take_while(|(_, write)| write.is_some()).count();
        self.rewind(self.history.len() - count.min(since_wipe));
    }

    /// Restores the backup of `time`, which may be from before a wipe.
    pub(super) fn restore(&mut self, time: Duration) {
        self.rewind(self.history.partition_point(|(written, _)| *written <= time));
    }

    fn rewind(&mut self, len: usize) {
        self.history.truncate(len);
        self.records = Memory::new();
        let since_wipe =
            self.history.rsplit(|(_, write)| write.is_none()).next().unwrap_or_default();
        assert!(
            since_wipe.iter().flat_map(|(_, write)| write).all(|write| write.apply(&self.records))
        );
    }
}
