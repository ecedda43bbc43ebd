//! Between `SystemTime` and the crate's own measure: a `Duration` since the Unix epoch.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

/// `None` before 1970.
pub(crate) fn checked(time: SystemTime) -> Option<Duration> {
    time.duration_since(UNIX_EPOCH).ok()
}

/// A time before 1970 counts as 1970.
pub(crate) fn of(time: SystemTime) -> Duration {
    checked(time).unwrap_or_default()
}

/// A time past what the platform holds (the year 30828 on Windows) counts as the year 10000.
pub(crate) fn to_system(time: Duration) -> SystemTime {
    UNIX_EPOCH.checked_add(time).unwrap_or(UNIX_EPOCH + Duration::from_secs(253_402_300_800))
}

/// Whole nanoseconds, saturating at 584 years.
#[inline]
pub(crate) fn nanos(time: Duration) -> u64 {
    u64::try_from(time.as_nanos()).unwrap_or(u64::MAX)
}
