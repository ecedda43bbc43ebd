//! IDs whose bits hold another time than they seem to, or none.

use rimeid::Layout;
use rimeid::uuid::Uuid;

use crate::output;

pub const OLDER_THAN_THE_SCHEME: &str = "older than the scheme, and holds no time or node: Twitter \
    counted its IDs up until November 2010, and Mastodon until late 2017";

/// Whether `raw` comes from the counter that a service used before it had this layout.
pub fn is_older_than_the_scheme(raw: u64, layout: &Layout) -> bool {
    // Twitter's counter ended just short of this, which as a Snowflake ID is 7 s past the epoch.
    raw < 30_000_000_000 && [Layout::TWITTER, Layout::MASTODON].contains(layout)
}

/// The version, unless the variant says that those bits mean something else.
pub fn version(uuid: Uuid) -> Option<usize> {
    Some(uuid.get_version_num()).filter(|_| uuid.get_variant() == uuid::Variant::RFC4122)
}

/// Whether the top 48 bits would be a likely time for a ULID. One random UUID in 500 has such bits.
pub fn starts_with_a_time(uuid: Uuid, now_ms: u64) -> bool {
    is_likely(uuid.as_u64_pair().0 >> 16, now_ms)
}

/// The time in a UUID of version 1, 6 or 7.
pub fn unix_ms(uuid: Uuid) -> Option<u64> {
    let (seconds, nanos) = version(uuid).and(uuid.get_timestamp())?.to_unix();
    // A version 1 or 6 time before 1970 comes back wrapped, far past what 48 bits hold.
    (seconds < 1 << 39).then(|| seconds * 1000 + u64::from(nanos / 1_000_000))
}

pub fn has_a_likely_time(uuid: Uuid, now_ms: u64) -> bool {
    unix_ms(uuid).is_some_and(|unix_ms| is_likely(unix_ms, now_ms))
}

fn is_likely(unix_ms: u64, now_ms: u64) -> bool {
    (Layout::TWITTER.epoch_ms()..now_ms + output::YEAR_MS as u64).contains(&unix_ms)
}

/// Another order than the standard's, in which a program keeps a UUID's bytes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ByteOrder {
    DotNet,
    MySql,
}

impl ByteOrder {
    pub const ALL: [Self; 2] = [Self::DotNet, Self::MySql];

    /// The UUID that `stored` was.
    pub fn restore(self, stored: Uuid) -> Uuid {
        let mut bytes = stored.into_bytes();
        match self {
            Self::DotNet => Uuid::from_bytes_le(bytes),
            Self::MySql => {
                bytes[..4].rotate_left(2);
                bytes[..8].rotate_left(4);
                Uuid::from_bytes(bytes)
            }
        }
    }

    /// The end of a warning, after "is" or "are".
    pub fn caveat(self) -> &'static str {
        match self {
            Self::DotNet => "likely in the byte order of a .NET Guid, and dated so",
            Self::MySql => "likely in the byte order of MySQL's UUID_TO_BIN(u, 1), and dated so",
        }
    }
}
