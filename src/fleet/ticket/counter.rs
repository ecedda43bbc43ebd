//! A counter in a store, and its record.

use std::ops::Range;

use crate::error::Error;
use crate::store::Name;
use crate::store::closure::{self, Closure};
use crate::store::record::{self, Namespace, RecordError};

/// The tickets `offset`, `offset + step`, `offset + 2 × step` and so on, numbered from 0.
pub(crate) struct StoredCounter {
    pub(crate) space: Namespace,
    pub(crate) offset: u64,
    pub(crate) step: u64,
    /// The numbers that may be used.
    pub(crate) bounds: Range<u64>,
}

impl StoredCounter {
    /// Up to `size` numbers, with none below `lowest`, unless the counter ends before that.
    pub(super) fn block_from(&self, lowest: u64, size: u64) -> Option<Range<u64>> {
        let start = lowest.max(self.bounds.start);
        let end = start.saturating_add(size).min(self.bounds.end);
        (start < end).then_some(start..end)
    }

    /// How many numbers are left once `taken` are taken.
    pub(super) fn left_after(&self, taken: u64) -> u64 {
        self.bounds.end.saturating_sub(taken.max(self.bounds.start))
    }

    /// Replaces the record `old` with one in which `taken` numbers are taken.
    pub(super) fn swap(&self, old: Option<&str>, taken: u64) -> Result<bool, Error> {
        self.space.swap(&key(), old, &Count { offset: self.offset, step: self.step, taken }.write())
    }

    /// A repeat can never be excluded: the store may also have forgotten blocks that others
    /// reserved after we last read it, and those are now given out again.
    pub(super) fn forgotten(&self) -> Error {
        Error::forgot(self.space.path(&key()), true)
    }

    /// The record, and how many numbers are taken.
    pub(super) fn get(&self) -> Result<(Option<String>, u64), Error> {
        let text = self.space.get(&key())?;
        let open = closure::if_open(&self.space, &key(), text.as_deref())?;
        let taken = open.map_or(Ok(0), |text| self.read(text));
        Ok((text, taken.map_err(self.space.blame(&key()))?))
    }

    /// How many numbers were taken when a move closed the counter, if one has.
    pub(super) fn taken_when_closed(&self) -> Option<u64> {
        let closure = Closure::of_record(&self.space.get(&key()).ok()??)?;
        Some(Count::unpack(&closure.was).map_or(0, |count| count.taken))
    }

    fn read(&self, text: &str) -> Result<u64, RecordError> {
        let Count { offset, step, taken } = Count::read(text)?;
        if (offset, step) != (self.offset, self.step) {
            return Err(RecordError::Incompatible(format!(
                "counts with offset {offset} and step {step}, not {} and {}; keep those, and the \
                 stores' order, or start a new namespace above the highest ticket",
                self.offset, self.step
            )));
        }
        Ok(taken)
    }
}

/// What a counter's record says.
#[derive(Clone, Copy)]
pub(crate) struct Count {
    pub(crate) offset: u64,
    pub(crate) step: u64,
    pub(crate) taken: u64,
}

impl Count {
    pub(crate) fn read(text: &str) -> Result<Self, RecordError> {
        let [offset, step, taken] =
            record::read(text, ["offset", "step", "taken"])?.map(record::parse);
        Ok(Self { offset: offset?, step: step?, taken: taken? })
    }

    /// As a [`Closure`] keeps it.
    pub(crate) fn pack(count: Option<Self>) -> String {
        count
            .map(|Self { offset, step, taken }| format!("{offset},{step},{taken}"))
            .unwrap_or_default()
    }

    pub(crate) fn unpack(was: &str) -> Option<Self> {
        let mut numbers = was.split(',').map(|number| number.parse().ok());
        Some(Self { offset: numbers.next()??, step: numbers.next()??, taken: numbers.next()?? })
    }

    pub(crate) fn write(self) -> String {
        record::write(&[("offset", &self.offset), ("step", &self.step), ("taken", &self.taken)])
    }
}

pub(crate) fn key() -> Name {
    Name::trusted("tickets")
}
