//! The 64-bit ID.

use core::cmp::Ordering;
use core::fmt;
use core::hash::{Hash, Hasher};
use core::marker::PhantomData;
use core::str::FromStr;
#[cfg(feature = "std")]
use std::{ops::Range, time::Duration, time::SystemTime};

use crate::value::encoding::{Encoding, Text};
use crate::value::error::ValueError;
use crate::value::layout::{Layout, within};
use crate::value::scheme::{AnyScheme, Scheme, Standard};

/// A 64-bit ID whose type carries its layout.
///
/// It compares and hashes as its number, and prints and parses in decimal. The default value is 0,
/// which is there to initialise a buffer for `fill`.
///
/// ```
/// use rimeid::{Id, scheme::Discord};
///
/// let id: Id<Discord> = "175928847299117063".parse()?;
/// assert_eq!(id.unix_ms(), 1_462_015_105_796);
/// assert_eq!((id.field("worker"), id.sequence()), (Some(1), 7));
/// # Ok::<(), rimeid::ValueError>(())
/// ```
#[repr(transparent)]
#[cfg_attr(
    feature = "diesel",
    derive(diesel::expression::AsExpression, diesel::deserialize::FromSqlRow)
)]
#[cfg_attr(feature = "diesel", diesel(sql_type = diesel::sql_types::BigInt))]
pub struct Id<S = Standard> {
    pub(crate) raw: u64,
    scheme: PhantomData<fn() -> S>,
}

impl<S> Id<S> {
    /// The caller has made sure that `raw` lies within the layout.
    #[inline]
    pub(crate) const fn trusted(raw: u64) -> Self {
        Self { raw, scheme: PhantomData }
    }

    /// The ID as a number; `u64::from` for const contexts.
    #[inline]
    pub const fn to_u64(self) -> u64 {
        self.raw
    }

    /// The ID in one of the text forms, without allocating.
    ///
    /// ```
    /// use rimeid::{Encoding, Id};
    ///
    /// let id: Id = Id::from_u64(1234)?;
    /// assert_eq!(id.to_text(Encoding::Base32).as_str(), "000000000016J");
    /// # Ok::<(), rimeid::ValueError>(())
    /// ```
    #[inline]
    pub const fn to_text(self, encoding: Encoding) -> Text {
        encoding.encode(self.raw)
    }
}

impl<S: AnyScheme> Id<S> {
    /// The ID with this number; `try_from` for const contexts.
    ///
    /// ```
    /// use rimeid::Id;
    ///
    /// assert_eq!(<Id>::from_u64(7 << 12)?.node(), 7);
    /// assert!(<Id>::from_u64(u64::MAX).is_err()); // the default layout has 63 bits
    /// # Ok::<(), rimeid::ValueError>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If `raw` has a bit set outside the layout.
    #[inline]
    pub const fn from_u64(raw: u64) -> Result<Self, ValueError> {
        const_try!(within(raw, S::BITS));
        Ok(Self::trusted(raw))
    }

    /// Reads one of the text forms.
    ///
    /// ```
    /// use rimeid::{Encoding, Id};
    ///
    /// let id: Id = Id::from_text("000000000016j", Encoding::Base32)?;
    /// assert_eq!(id.to_u64(), 1234);
    /// # Ok::<(), rimeid::ValueError>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the text is not in that form, or its value lies outside the layout.
    #[inline]
    pub const fn from_text(text: &str, encoding: Encoding) -> Result<Self, ValueError> {
        Self::from_u64(const_try!(encoding.decode(text)))
    }
}

impl<S: Scheme> Id<S> {
    /// By reference, so that the compiler folds it instead of copying it for each call.
    const LAYOUT: &'static Layout = &S::LAYOUT;

    /// Puts an ID together. [`Layout::tick_at`] gives the tick of a time,
    /// and [`Layout::node_from_parts`] the node id of named parts.
    ///
    /// # Errors
    ///
    /// If a part does not fit its field.
    #[inline]
    pub const fn from_parts(tick: u64, node: u64, sequence: u64) -> Result<Self, ValueError> {
        Ok(Self::trusted(const_try!(Self::LAYOUT.encode(tick, node, sequence))))
    }

    /// The time field: ticks since the epoch.
    #[inline]
    pub const fn tick(self) -> u64 {
        Self::LAYOUT.parts(self.raw).tick
    }

    /// The start of the ID's tick, in Unix milliseconds.
    ///
    /// ```
    /// use rimeid::{Id, scheme::Twitter};
    ///
    /// let tweet: Id<Twitter> = "1541815603606036480".parse()?;
    /// assert_eq!(tweet.unix_ms(), 1_656_432_460_105);
    /// # Ok::<(), rimeid::ValueError>(())
    /// ```
    #[inline]
    #[doc(alias("timestamp", "timestamp_ms", "timestamp_millis"))]
    pub const fn unix_ms(self) -> u64 {
        Self::LAYOUT.parts(self.raw).unix_ms
    }

    /// The node id: every field but time and sequence, joined from the high bit down.
    #[inline]
    pub const fn node(self) -> u64 {
        Self::LAYOUT.parts(self.raw).node
    }

    /// The sequence field.
    #[inline]
    pub const fn sequence(self) -> u64 {
        Self::LAYOUT.parts(self.raw).sequence
    }

    /// The field with this name, such as `datacenter` or `worker`.
    ///
    /// ```
    /// let id: rimeid::Id = rimeid::Id::from_parts(0, 39, 0)?;
    /// assert_eq!((id.field("datacenter"), id.field("colour")), (Some(1), None));
    /// # Ok::<(), rimeid::ValueError>(())
    /// ```
    #[inline]
    pub const fn field(self, name: &str) -> Option<u64> {
        match Self::LAYOUT.field(name) {
            Some(field) => Some(field.of(self.raw)),
            None => None,
        }
    }
}

#[cfg(feature = "std")]
impl<S: Scheme> Id<S> {
    /// The start of the ID's tick.
    #[doc(alias("created_at", "datetime"))]
    pub fn time(self) -> SystemTime {
        crate::process::unix_time::to_system(Self::LAYOUT.tick_start(self.tick()))
    }

    /// The IDs whose [`time`](Self::time) lies in `times`, for `WHERE id >= $1 AND id < $2`.
    ///
    /// A time before the epoch gives ID 0. A time after the layout's end gives its highest ID, which
    /// a half-open range then leaves out.
    ///
    /// ```
    /// use std::time::{Duration, SystemTime};
    ///
    /// let id = rimeid::Generator::new(7)?.next_id()?;
    /// let now = SystemTime::now() + Duration::from_secs(1);
    /// assert!(rimeid::Id::range(now - Duration::from_secs(3600)..now)?.contains(&id));
    /// # Ok::<(), rimeid::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the range ends before it starts, or time is not the layout's top field.
    pub fn range(times: Range<impl Into<SystemTime>>) -> Result<Range<Self>, ValueError> {
        let ids = Self::LAYOUT.range(times)?;
        Ok(Self::trusted(ids.start)..Self::trusted(ids.end))
    }

    /// The bound for a reader who tails a table: `WHERE id > $last AND id < $settled`.
    ///
    /// IDs of different nodes reach a table out of order, so a reader who goes up to the newest row
    /// skips those that commit later with a lower ID. None can appear below this bound, provided
    /// that no writer's clock is more than `clock_lag` behind `now`, and that each row is visible
    /// within `commit_lag` of getting its ID.
    ///
    /// # Errors
    ///
    /// If time is not the layout's top field.
    pub fn settled(
        now: impl Into<SystemTime>,
        clock_lag: Duration,
        commit_lag: Duration,
    ) -> Result<Self, ValueError> {
        Self::LAYOUT.settled(now, clock_lag, commit_lag).map(Self::trusted)
    }
}

impl<S> From<Id<S>> for u64 {
    #[inline]
    fn from(id: Id<S>) -> Self {
        id.raw
    }
}

impl<S> TryFrom<Id<S>> for i64 {
    type Error = ValueError;

    #[inline]
    fn try_from(id: Id<S>) -> Result<Self, ValueError> {
        Self::try_from(id.raw).map_err(|_| ValueError::TopBitSet { value: id.raw })
    }
}

impl<S: AnyScheme> TryFrom<u64> for Id<S> {
    type Error = ValueError;

    #[inline]
    fn try_from(raw: u64) -> Result<Self, ValueError> {
        Self::from_u64(raw)
    }
}

impl<S: AnyScheme> TryFrom<i64> for Id<S> {
    type Error = ValueError;

    #[inline]
    fn try_from(raw: i64) -> Result<Self, ValueError> {
        Self::from_u64(u64::try_from(raw).map_err(|_| ValueError::Negative)?)
    }
}

impl<S: AnyScheme> FromStr for Id<S> {
    type Err = ValueError;

    fn from_str(text: &str) -> Result<Self, ValueError> {
        Self::from_text(text, Encoding::Decimal)
    }
}

impl<S> fmt::Display for Id<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.raw.fmt(f)
    }
}

impl<S> fmt::Debug for Id<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Id({})", self.raw)
    }
}

// Written out because `derive` would ask the same traits of `S`.

impl<S> Clone for Id<S> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<S> Copy for Id<S> {}

impl<S> Default for Id<S> {
    fn default() -> Self {
        Self::trusted(0)
    }
}

impl<S> PartialEq for Id<S> {
    fn eq(&self, other: &Self) -> bool {
        self.raw == other.raw
    }
}

impl<S> Eq for Id<S> {}

impl<S> PartialOrd for Id<S> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<S> Ord for Id<S> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.raw.cmp(&other.raw)
    }
}

impl<S> Hash for Id<S> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.raw.hash(state);
    }
}
