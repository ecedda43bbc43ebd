//! The calls that [`Generator`](super::Generator) and [`Sharded`](super::Sharded) have in common.

/// Gives `$kind` those calls. `$next` is its hot path in the engine.
macro_rules! calls {
    ($kind:ident, $next:path) => {
        use std::fmt;

        use crate::engine::word::Want;
        use crate::generator::Block;
        use crate::report::health::{Health, Stats};
        use crate::value::id::Id;
        use crate::value::layout::Layout;
        use crate::value::scheme::{Scheme, assert_same_layout};

        impl<S> $kind<S> {
            pub(crate) fn on(engine: Engine) -> Self {
                Self { engine, scheme: PhantomData }
            }

            /// Issues an ID, waiting within the bounds of the [`Exhaustion`](crate::Exhaustion) and
            /// [`Rollback`](crate::Rollback) policies.
            ///
            /// ```
            /// let ids = rimeid::Generator::new(7)?;
            /// let [a, b] = std::thread::scope(|scope| {
            ///     [(); 2].map(|()| scope.spawn(|| ids.next_id())).map(|thread| thread.join().unwrap())
            /// });
            /// assert_ne!(a?, b?);
            /// # Ok::<(), rimeid::Error>(())
            /// ```
            ///
            /// # Errors
            ///
            /// If a policy says to fail or its wait runs out, the lease or the time field has ended, the
            /// generator is closed, or a forked child cannot get a lease of its own.
            #[inline(always)]
            pub fn next_id(&self) -> Result<Id<S>, Error> {
                match $next(&self.engine, Want::ONE) {
                    Some(run) => Ok(Id::trusted(run.first)),
                    None => Ok(Id::trusted(self.engine.wait(Want::ONE)?.first)),
                }
            }

            /// Issues an ID without waiting. It takes no lock, allocates nothing and does no I/O, so a
            /// signal handler may call it.
            ///
            /// ```
            /// use std::time::Duration;
            /// use rimeid::{Generator, ManualClock};
            ///
            /// let clock = ManualClock::from_unix_ms(1_800_000_000_000);
            /// let ids = Generator::builder().node(7).clock(&clock).build()?;
            /// for _ in 0..4096 {
            ///     ids.try_next_id()?;
            /// }
            /// let full = ids.try_next_id().unwrap_err();
            /// assert_eq!(full.retry_after(), Some(Duration::from_millis(1)));
            /// # Ok::<(), rimeid::Error>(())
            /// ```
            ///
            /// # Errors
            ///
            /// As [`next_id`](Self::next_id), and wherever that would wait. If the wait is for the clock,
            /// [`Error::retry_after`] says how long. A forked child with a lease gets [`Error::Forked`] until
            /// another call, such as `next_id` or `health`, has had it take its own.
            #[inline(always)]
            pub fn try_next_id(&self) -> Result<Id<S>, Error> {
                match $next(&self.engine, Want::ONE) {
                    Some(run) => Ok(Id::trusted(run.first)),
                    None => Ok(Id::trusted(self.engine.try_everywhere(Want::ONE)?.first)),
                }
            }

            /// [`next_id`](Self::next_id), waiting on tokio's timer. It never blocks the executor, and a
            /// cancelled call issues nothing.
            ///
            /// ```
            /// async fn new_order(ids: &rimeid::Generator) -> Result<String, rimeid::Error> {
            ///     Ok(format!("/orders/{}", ids.next_id_async().await?))
            /// }
            /// # let ids = rimeid::Generator::new(7).unwrap();
            /// # tokio::runtime::Runtime::new().unwrap().block_on(new_order(&ids)).unwrap();
            /// # Ok::<(), rimeid::Error>(())
            /// ```
            ///
            /// # Errors
            ///
            /// As [`next_id`](Self::next_id).
            ///
            /// # Panics
            ///
            /// If it has to wait outside a tokio runtime that has its timer enabled.
            #[cfg(feature = "tokio")]
            pub async fn next_id_async(&self) -> Result<Id<S>, Error> {
                match $next(&self.engine, Want::ONE) {
                    Some(run) => Ok(Id::trusted(run.first)),
                    None => Ok(Id::trusted(self.engine.wait_async(Want::ONE).await?.first)),
                }
            }

            /// Takes exactly `count` IDs of one tick and one shard, with one CAS and no allocation. If the
            /// present tick has fewer left, the block comes from the next.
            ///
            /// ```
            /// let ids = rimeid::Generator::new(7)?;
            /// let rows: Vec<_> = ids.reserve(3)?.zip(["tea", "milk", "bread"]).collect();
            /// assert_eq!(rows[0].0.unix_ms(), rows[2].0.unix_ms());
            /// # Ok::<(), rimeid::Error>(())
            /// ```
            ///
            /// # Errors
            ///
            /// As [`next_id`](Self::next_id), and if a tick holds fewer IDs.
            #[inline]
            pub fn reserve(&self, count: usize) -> Result<Block<S>, Error> {
                Block::reserve(&self.engine, count)
            }

            /// Fills `ids`, of any length, with one CAS for each tick it draws on.
            ///
            /// ```
            /// let mut keys = vec![rimeid::Id::from_u64(0)?; 10_000];
            /// rimeid::Generator::new(7)?.fill(&mut keys)?;
            /// assert!(keys.is_sorted());
            /// # Ok::<(), rimeid::Error>(())
            /// ```
            ///
            /// # Errors
            ///
            /// As [`next_id`](Self::next_id), whose bounds apply to each tick. Nothing is issued then: what
            /// had been written is set to zero.
            pub fn fill(&self, ids: &mut [Id<S>]) -> Result<(), Error> {
                Block::fill(&self.engine, ids)
            }

            /// The layout of its IDs.
            pub fn layout(&self) -> &Layout {
                &self.engine.sharding.layout
            }

            /// Its counters, for monitoring. Keeping them costs the hot path nothing.
            ///
            /// ```
            /// use std::time::Duration;
            /// use rimeid::{Generator, ManualClock};
            ///
            /// let clock = ManualClock::from_unix_ms(1_800_000_000_000);
            /// let ids = Generator::builder().node(7).clock(&clock).build()?;
            /// ids.next_id()?;
            /// clock.rewind(Duration::from_millis(5));
            /// ids.next_id()?; // waits the step out
            /// assert_eq!(ids.stats().rollbacks, 1);
            /// # Ok::<(), rimeid::Error>(())
            /// ```
            pub fn stats(&self) -> Stats {
                self.engine.stats()
            }

            /// Whether it can go on issuing IDs. It spends one ID to find out, and waits for no store.
            ///
            /// ```
            /// let ids = rimeid::Generator::new(7)?;
            /// let status = if ids.health().is_ready() { 200 } else { 503 };
            /// assert_eq!(status, 200);
            /// # Ok::<(), rimeid::Error>(())
            /// ```
            pub fn health(&self) -> Health {
                self.engine.health()
            }

            /// Makes every later call fail, ends any that are waiting, and gives the rest of a lease back
            /// to the store, so that the next holder can start at once. Dropping does the same, and on
            /// Unix so does the exit of the process. With a lease, both block on the store.
            ///
            /// ```
            /// let ids = rimeid::Generator::new(7)?;
            /// ids.close()?;
            /// assert_eq!(ids.next_id(), Err(rimeid::Error::Closed));
            /// # Ok::<(), rimeid::Error>(())
            /// ```
            ///
            /// # Errors
            ///
            /// If the store could not be told. The generator is closed all the same, and the lease runs out
            /// by itself. A forked child leaves its parent's lease alone.
            pub fn close(&self) -> Result<(), Error> {
                self.engine.close()
            }

            /// [`close`](Self::close) on a thread of its own, so that it never blocks the executor.
            ///
            /// Once the future has been polled, the generator is closed and the lease is given back even if
            /// the future is dropped. Dropping the generator afterwards does not block.
            ///
            /// # Errors
            ///
            /// As [`close`](Self::close).
            #[cfg(feature = "tokio")]
            pub async fn close_async(&self) -> Result<(), Error> {
                crate::process::off_executor::run(self.engine.shut()).await
            }
        }

        impl<S: Scheme> $kind<S> {
            /// This generator as one of another scheme with the same layout. So one node id, one lease and one
            /// thread serve every type of ID, and the types stay apart. It costs nothing.
            ///
            /// ```
            /// use rimeid::{Generator, Id, Layout};
            ///
            /// rimeid::scheme!(Orders = Layout::DEFAULT);
            /// rimeid::scheme!(Users = Layout::DEFAULT);
            ///
            /// let ids = Generator::new(7)?;
            /// let order: Id<Orders> = ids.for_scheme().next_id()?;
            /// let user: Id<Users> = ids.for_scheme().next_id()?;
            /// assert!(order.to_u64() < user.to_u64());
            /// # Ok::<(), rimeid::Error>(())
            /// ```
            ///
            /// A scheme of another layout does not compile:
            ///
            /// ```compile_fail,E0080
            /// rimeid::Generator::new(7).unwrap().for_scheme::<rimeid::scheme::Twitter>();
            /// ```
            #[inline(always)]
            pub fn for_scheme<T: Scheme>(&self) -> &$kind<T> {
                const { assert_same_layout::<S, T>() };
                // SAFETY: both types are `repr(transparent)` around an `Engine`.
                unsafe { &*std::ptr::from_ref(self).cast() }
            }
        }

        impl<S> fmt::Debug for $kind<S> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.engine.describe(stringify!($kind), f)
            }
        }

        // A panic in a user's clock leaves every word and limit whole.
        impl<S> std::panic::UnwindSafe for $kind<S> {}
        impl<S> std::panic::RefUnwindSafe for $kind<S> {}
    };
}

pub(super) use calls;
