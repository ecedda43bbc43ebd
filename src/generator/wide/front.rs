//! What the `uuid` and `ulid` modules both offer.

/// The functions and types of `$module`, whose `bits` and `from_u128` make an `$Id` of a draw.
macro_rules! front {
    ($module:literal, $name:literal, $Id:ident) => {
        use std::fmt;
        use std::ops::Range;
        use std::time::{Duration, SystemTime};

        use super::{Counting, Draw, Slots, at};
        use crate::engine::clock::Clock;
        use crate::error::Error;
        use crate::report::health::Stats;
        use crate::value::error::ValueError;

        #[inline]
        fn assemble(draw: Draw) -> $Id {
            from_u128(bits(draw))
        }

        #[doc = concat!("Issues a ", $name, " from the process's shared generator.")]
        ///
        /// ```
        #[doc = concat!("assert!(rimeid::", $module, "::next_id()? < rimeid::", $module, "::next_id()?);")]
        /// # Ok::<(), rimeid::Error>(())
        /// ```
        ///
        /// # Errors
        ///
        /// If the OS gives no random bits, or the clock is past the year 4199.
        #[inline(always)]
        pub fn next_id() -> Result<$Id, Error> {
            Slots::shared()?.draw().map(assemble)
        }

        #[doc = concat!("A ", $name, " of the millisecond that holds `time`, for a migration. Times may come in any order.")]
        /// All that follows the time is random, so IDs of one millisecond are in no order.
        ///
        /// ```
        /// use std::time::{Duration, UNIX_EPOCH};
        ///
        #[doc = concat!("let id = rimeid::", $module, "::id_at(UNIX_EPOCH + Duration::from_secs(1_600_000_000))?;")]
        #[doc = concat!("assert!(id < rimeid::", $module, "::next_id()?);")]
        /// # Ok::<(), rimeid::Error>(())
        /// ```
        ///
        /// # Errors
        ///
        /// If the time is outside the years 1970 to 10889, or the OS gives no random bits.
        pub fn id_at(time: impl Into<SystemTime>) -> Result<$Id, Error> {
            at::one(time.into()).map(assemble)
        }

        /// As [`id_at`], for `count` IDs that rise.
        ///
        /// # Errors
        ///
        /// If the time is outside the years 1970 to 10889, or `count` is above 2³². An item is an error
        /// if the OS gives no random bits.
        pub fn ids_at(
            time: impl Into<SystemTime>,
            count: u64,
        ) -> Result<impl Iterator<Item = Result<$Id, Error>>, Error> {
            Ok(at::rising(time.into(), count)?.map(|draw| draw.map(assemble)))
        }

        /// The shared generator's counters. [`Stats::lead`] tells how far ahead of the clock its IDs are.
        ///
        /// # Errors
        ///
        /// If this is its first use, and it cannot be set up.
        pub fn stats() -> Result<Stats, Error> {
            Slots::shared().map(Slots::stats)
        }

        /// Gives the shared generator, which makes both the process's UUIDs and its ULIDs, a limit as in
        /// [`Generator::with_max_lead`].
        ///
        /// # Errors
        ///
        /// If it has been used, or given a limit, already.
        pub fn set_max_lead(max_lead: Duration) -> Result<(), Error> {
            Slots::share(max_lead)
        }

        #[doc = concat!("The bounds of the ", $name, "s whose time lies in `times`, for `WHERE id >= $1 AND id < $2`.")]
        /// In a bound, every bit after the time is 0.
        ///
        /// # Errors
        ///
        /// If the range ends before it starts.
        pub fn range(times: Range<impl Into<SystemTime>>) -> Result<Range<$Id>, ValueError> {
            let ids = super::range(times.start.into()..times.end.into())?;
            Ok(from_u128(ids.start)..from_u128(ids.end))
        }

        #[doc = concat!("A ", $name, " generator on a clock of your choice. [`next_id`] needs none.")]
        pub struct Generator(Slots);

        impl Generator {
            /// A generator whose IDs are ordered among themselves. After a step back it keeps its last
            /// time, so for IDs at times of your choice use [`id_at`].
            ///
            /// # Errors
            ///
            /// If the coarse clock's thread cannot be started.
            pub fn new(clock: impl Into<Clock>) -> Result<Self, Error> {
                Self::with_max_lead(clock, Duration::MAX)
            }

            /// A generator that gives up order once its IDs are more than `max_lead` ahead of the
            /// clock. It then starts afresh at the clock's time, and its IDs **sort below** the earlier
            /// ones.
            ///
            /// # Errors
            ///
            /// As [`new`](Self::new).
            pub fn with_max_lead(clock: impl Into<Clock>, max_lead: Duration) -> Result<Self, Error> {
                Slots::new(clock.into(), max_lead).map(Self)
            }

            /// Its counters. [`Stats::lead`] tells how far ahead of the clock its IDs are.
            pub fn stats(&self) -> Stats {
                self.0.stats()
            }

            #[doc = concat!("Issues a ", $name, ".")]
            ///
            /// # Errors
            ///
            /// As [`next_id`].
            #[inline]
            pub fn next_id(&self) -> Result<$Id, Error> {
                self.0.draw().map(assemble)
            }

            /// A handle for one thread that makes many IDs in a row.
            pub fn local(&self) -> Local<'_> {
                Local(Counting::new(&self.0))
            }
        }

        /// A handle on a [`Generator`], for a dense stream of calls on the coarse clock.
        ///
        /// One handle's IDs rise strictly; across handles they are **ordered by millisecond only**.
        /// Up to 256 in a row differ only by a count in their lowest bits. They are as unique as any
        /// others, but **one gives the next away**, as in the ULID spec.
        ///
        /// ```
        #[doc = concat!("let ids = rimeid::", $module, "::Generator::new(rimeid::Clock::coarse())?;")]
        /// let mut mine = ids.local();
        /// assert!(mine.next_id()? < mine.next_id()?);
        /// # Ok::<(), rimeid::Error>(())
        /// ```
        pub struct Local<'a>(Counting<'a>);

        impl Local<'_> {
            #[doc = concat!("Issues a ", $name, ".")]
            ///
            /// # Errors
            ///
            /// As [`next_id`].
            #[inline(always)]
            pub fn next_id(&mut self) -> Result<$Id, Error> {
                self.0.next(bits).map(from_u128)
            }
        }

        impl fmt::Debug for Generator {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(concat!($module, "::Generator")).finish_non_exhaustive()
            }
        }

        impl fmt::Debug for Local<'_> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(concat!($module, "::Local")).finish_non_exhaustive()
            }
        }
    };
}

pub(super) use front;
