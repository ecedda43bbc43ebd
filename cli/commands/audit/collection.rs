//! Every ID read, with its place and line, in 24 bytes each.

use rimeid::Layout;
use rimeid::ulid::Ulid;
use rimeid::uuid::Uuid;

use crate::commands::timeless::{self, ByteOrder};
use crate::input::id::Value;
use crate::output;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Entry {
    /// The ID's high and low halves. A `u128` would pad the entry to 32 bytes.
    pub key: (u64, u64),
    /// Its index among all the IDs, as they came.
    pub place: u32,
    pub line: u32,
}

impl Entry {
    fn uuid(&self) -> Uuid {
        Uuid::from_u64_pair(self.key.0, self.key.1)
    }
}

/// Which of the IDs have a time.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Dating {
    #[default]
    All,
    /// All of these UUIDs, which are no version 7 but all start with a likely time.
    AsUlids,
    /// Those of versions 1, 6 and 7, among proper UUIDs of other versions.
    ByVersion,
    /// The same, once their bytes are back in the standard's order.
    Reordered(ByteOrder),
    Unknown,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum IdKind {
    Snowflake,
    Uuid,
    Ulid,
}

impl IdKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Snowflake => "snowflake",
            Self::Uuid => "uuid",
            Self::Ulid => "ulid",
        }
    }

    pub fn text(self, (high, low): (u64, u64)) -> String {
        match self {
            Self::Snowflake => low.to_string(),
            Self::Uuid => Uuid::from_u64_pair(high, low).to_string(),
            Self::Ulid => format!("{}", Ulid::from((high, low))),
        }
    }
}

pub struct Collection {
    pub entries: Vec<Entry>,
    /// The first ID decides it.
    pub kind: IdKind,
    pub layout: Layout,
    /// The place of each file's first ID, and its name.
    files: Vec<(usize, String)>,
}

impl Collection {
    pub fn new(layout: Layout) -> Self {
        Self { entries: Vec::new(), kind: IdKind::Snowflake, layout, files: Vec::new() }
    }

    pub fn begin_file(&mut self, name: String) {
        self.files.push((self.entries.len(), name));
    }

    pub fn file_of(&self, entry: &Entry) -> &str {
        &self.files[self.files.partition_point(|(first, _)| *first <= entry.place as usize) - 1].1
    }

    /// Grows by a quarter at a time, which keeps even the unused part within 32 bytes an ID.
    pub fn make_room(&mut self) -> Result<(), String> {
        let len = self.entries.len();
        let full = len == self.entries.capacity()
            && self.entries.try_reserve_exact(len / 4 + 1024).is_err();
        if full || len == u32::MAX as usize {
            return Err(format!("there is no room for more than {len} IDs; audit them in parts"));
        }
        Ok(())
    }

    pub fn add(&mut self, id: Value, line: u32) -> Result<(), String> {
        let (kind, key) = match id {
            Value::Number(raw, told) => {
                if self.entries.is_empty() {
                    self.layout = *told.unwrap_or(&self.layout);
                }
                self.layout.decode(raw).map_err(|why| why.to_string())?;
                (IdKind::Snowflake, (0, raw))
            }
            Value::Uuid(uuid) => (IdKind::Uuid, uuid.as_u64_pair()),
            Value::Ulid(ulid) => (IdKind::Ulid, ulid.into()),
        };
        if self.entries.is_empty() {
            self.kind = kind;
        } else if kind != self.kind {
            let (this, first) = (kind.name(), self.kind.name());
            let advice = "--format scan can take one --kind";
            return Err(format!("this is a {this}, and the first ID a {first}; {advice}"));
        }
        self.entries.push(Entry { key, place: self.entries.len() as u32, line });
        Ok(())
    }

    /// Which IDs' times can be believed. A ULID in a UUID column has any digit in the version's place.
    pub fn dating(&self) -> Dating {
        let (mut uuids, now_ms) = (self.entries.iter().map(Entry::uuid), output::now_ms());
        let are_all = |versions: &[usize]| {
            uuids.clone().all(|id| timeless::version(id).is_some_and(|it| versions.contains(&it)))
        };
        let is_likely = |id| timeless::has_a_likely_time(id, now_ms);
        let is_sound = |id: Uuid| is_likely(id) || timeless::version(id) == Some(4) || id.is_nil();
        let fits = |order: &ByteOrder| {
            let mut restored = uuids.clone().map(|id| order.restore(id));
            restored.clone().all(is_sound) && restored.any(is_likely)
        };
        if self.kind != IdKind::Uuid {
            Dating::All
        } else if !uuids.clone().all(is_sound)
            && let Some(order) = ByteOrder::ALL.into_iter().find(fits)
        {
            Dating::Reordered(order)
        } else if are_all(&[7]) || are_all(&[1, 6, 7]) && uuids.clone().all(is_likely) {
            Dating::All
        } else if !are_all(&[4]) && uuids.clone().all(|id| timeless::starts_with_a_time(id, now_ms))
        {
            Dating::AsUlids
        } else if uuids.all(|id| id.is_nil() || matches!(timeless::version(id), Some(1..=8))) {
            Dating::ByVersion
        } else {
            Dating::Unknown
        }
    }

    pub fn is_older_than_the_scheme(&self, entry: &Entry) -> bool {
        self.kind == IdKind::Snowflake
            && timeless::is_older_than_the_scheme(entry.key.1, &self.layout)
    }

    pub fn unix_ms(&self, entry: &Entry, dating: Dating) -> Option<u64> {
        let (high, low) = entry.key;
        match (self.kind, dating) {
            _ if self.is_older_than_the_scheme(entry) => None,
            (IdKind::Snowflake, _) => self.layout.decode(low).ok().map(|parts| parts.unix_ms),
            (IdKind::Ulid, _) | (_, Dating::AsUlids) => Some(high >> 16),
            (_, Dating::All | Dating::ByVersion) => timeless::unix_ms(entry.uuid()),
            (_, Dating::Reordered(order)) => timeless::unix_ms(order.restore(entry.uuid())),
            (_, Dating::Unknown) => None,
        }
    }
}
