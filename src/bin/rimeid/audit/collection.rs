//! Every ID read, with its place and line, in 24 bytes each.

use rimeid::Layout;
use rimeid::ulid::Ulid;
use rimeid::uuid::Uuid;

use crate::input::pasted::Pasted;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Entry {
    /// The ID's high and low halves. A `u128` would pad the entry to 32 bytes.
    pub key: (u64, u64),
    /// Its index among all the IDs, as they came.
    pub place: u32,
    pub line: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Snowflake,
    Uuid,
    Ulid,
}

impl Kind {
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
    pub kind: Kind,
    pub layout: Layout,
    /// The place of each file's first ID, and its name.
    files: Vec<(usize, String)>,
}

impl Collection {
    pub fn new(layout: Layout) -> Self {
        Self { entries: Vec::new(), kind: Kind::Snowflake, layout, files: Vec::new() }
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

    pub fn add(&mut self, id: Pasted, line: u32) -> Result<(), String> {
        let (kind, key) = match id {
            Pasted::Number(raw, told) => {
                if self.entries.is_empty() {
                    self.layout = *told.unwrap_or(&self.layout);
                }
                self.layout.decode(raw).map_err(|why| why.to_string())?;
                (Kind::Snowflake, (0, raw))
            }
            Pasted::Uuid(uuid) => (Kind::Uuid, uuid.as_u64_pair()),
            Pasted::Ulid(ulid) => (Kind::Ulid, ulid.into()),
        };
        if self.entries.is_empty() {
            self.kind = kind;
        } else if kind != self.kind {
            return Err(format!(
                "this is a {}, and the first ID a {}",
                kind.name(),
                self.kind.name()
            ));
        }
        self.entries.push(Entry { key, place: self.entries.len() as u32, line });
        Ok(())
    }

    /// The time of an entry's ID. Of UUIDs, only version 7 sorts by one.
    pub fn unix_ms(&self, entry: &Entry) -> Option<u64> {
        let (high, low) = entry.key;
        match self.kind {
            Kind::Snowflake => self.layout.decode(low).ok().map(|parts| parts.unix_ms),
            Kind::Uuid if Uuid::from_u64_pair(high, low).get_version_num() != 7 => None,
            Kind::Uuid | Kind::Ulid => Some(high >> 16),
        }
    }
}
