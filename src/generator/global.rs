//! A generator in a `static`.

use std::fmt;
use std::marker::PhantomData;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::thread::{self, ThreadId};

use super::thread_handles::{self, Key};
use super::{Generator, Sharded};
use crate::engine::hint::cold_path;
use crate::error::Error;
use crate::process::append_only::AppendOnly;
use crate::process::fork::{self, Origin};
use crate::report::health::Health;
use crate::value::id::Id;
use crate::value::scheme::Scheme;

/// A place in a `static` for a generator that is set up at start-up, so that bad configuration
/// fails at boot and not on the first request.
///
/// It holds a [`Generator`] by default, and can hold a [`Sharded`](crate::Sharded) or
/// [`Tickets`](crate::Tickets) as well. It is set once in each process, so a forked worker may call
/// [`init`](Self::init) again, though a generator goes on there without that. Tests use [`override_on_this_thread`](Self::override_on_this_thread).
///
/// ```
/// use rimeid::{Generator, Global};
///
/// static IDS: Global = Global::new();
///
/// IDS.init(Generator::new(7)?)?; // in `main`
/// let id = IDS.next_id()?; // anywhere
/// IDS.close()?; // at shutdown
/// # Ok::<(), rimeid::Error>(())
/// ```
pub struct Global<G = Generator> {
    first: OnceLock<(Origin, G)>,
    /// `get` lends each generator for as long as `self` lives, so none is dropped before that.
    later: AppendOnly<(Owner, G)>,
    /// Which of a thread's handles is this one's. Relaxed throughout: any is a correct one.
    index: AtomicUsize,
}

/// Whom a generator serves that is not the first.
enum Owner {
    Child(Origin),
    Override(Scope),
}

/// Whom an override serves.
struct Scope {
    thread: ThreadId,
    /// Relaxed throughout: it counts on that thread alone.
    is_on: AtomicBool,
}

impl<G> Global<G> {
    /// An empty place.
    pub const fn new() -> Self {
        Self { first: OnceLock::new(), later: AppendOnly::new(), index: AtomicUsize::new(0) }
    }

    /// Puts `generator` in its place. In a forked child, that is the place of the parent's.
    ///
    /// # Errors
    ///
    /// If this process has done so already.
    pub fn init(&self, generator: G) -> Result<&G, Error> {
        static MADE: AtomicUsize = AtomicUsize::new(0);
        let here = Origin::here()?;
        // It keeps other calls of `init` out too. A refused generator is dropped after it.
        let latch = fork::hold()?;
        match self.of_the_process() {
            None => {
                self.index.store(MADE.fetch_add(1, Relaxed), Relaxed);
                Ok(&self.first.get_or_init(|| (here, generator)).1)
            }
            Some((origin, _)) if origin == here => Err(Error::AlreadyInitialized),
            Some(_) => Ok(&self.later.push((Owner::Child(here), generator), &latch).1),
        }
    }

    /// The generator.
    ///
    /// # Errors
    ///
    /// Before [`init`](Self::init).
    #[inline]
    pub fn get(&self) -> Result<&G, Error> {
        match self.find() {
            Some(generator) => Ok(generator),
            None => {
                cold_path();
                Err(Error::NotInitialized)
            }
        }
    }

    #[inline(always)]
    fn find(&self) -> Option<&G> {
        if self.later.is_empty() { Some(&self.first.get()?.1) } else { self.find_among_many() }
    }

    /// The thread's newest override, or else the process's generator.
    #[cold]
    #[inline(never)]
    fn find_among_many(&self) -> Option<&G> {
        let is_ours = |(owner, _): &&(Owner, G)| {
            matches!(owner, Owner::Override(Scope { thread, is_on })
                if is_on.load(Relaxed) && *thread == thread::current().id())
        };
        let overridden = self.later.iter().filter(is_ours).last().map(|(_, generator)| generator);
        overridden.or_else(|| Some(self.of_the_process()?.1))
    }

    /// The generator of this process, or else of its nearest ancestor that set one.
    fn of_the_process(&self) -> Option<(Origin, &G)> {
        let of_children = self.later.iter().filter_map(|(owner, generator)| match owner {
            Owner::Child(origin) => Some((*origin, generator)),
            Owner::Override(_) => None,
        });
        of_children.last().or(self.first.get().map(|(origin, generator)| (*origin, generator)))
    }

    /// For tests: this thread gets `generator` until the guard is dropped, whether or not there has
    /// been an [`init`](Self::init). Other threads do not see it, so tests can run in parallel.
    ///
    /// All of a `#[tokio::test]` runs on one thread by default. `generator` is kept for good, so
    /// close it if it has a lease.
    ///
    /// ```
    /// use rimeid::{Generator, Global, ManualClock};
    ///
    /// static IDS: Global = Global::new();
    ///
    /// let clock = ManualClock::from_unix_ms(1_800_000_000_000);
    /// let _guard = IDS.override_on_this_thread(Generator::builder().node(1).clock(&clock).build()?)?;
    /// assert_eq!(IDS.next_id()?.unix_ms(), 1_800_000_000_000);
    /// # Ok::<(), rimeid::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the system has no memory for rimeid's `fork` handlers.
    pub fn override_on_this_thread(&self, generator: G) -> Result<Override<'_>, Error> {
        let scope = Scope { thread: thread::current().id(), is_on: AtomicBool::new(true) };
        let latch = fork::hold()?;
        thread_handles::forget_all();
        let owner = &self.later.push((Owner::Override(scope), generator), &latch).0;
        Ok(Override { owner, stays_here: PhantomData })
    }
}

/// Ends a [`Global::override_on_this_thread`] when it is dropped.
#[must_use = "the override ends when this is dropped"]
pub struct Override<'a> {
    owner: &'a Owner,
    stays_here: PhantomData<*const ()>,
}

impl Drop for Override<'_> {
    fn drop(&mut self) {
        if let Owner::Override(scope) = self.owner {
            scope.is_on.store(false, Relaxed);
        }
        thread_handles::forget_all();
    }
}

impl fmt::Debug for Override<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Override").finish_non_exhaustive()
    }
}

/// What a `Global` passes on to either kind of generator.
macro_rules! calls_of {
    ($kind:ident) => {
        impl<S> Global<$kind<S>> {
            /// Issues an ID.
            ///
            /// # Errors
            ///
            /// As [`Generator::next_id`], and before [`init`](Self::init).
            #[inline(always)]
            pub fn next_id(&self) -> Result<Id<S>, Error> {
                self.get()?.next_id()
            }

            /// As [`Generator::health`]. Before [`init`](Self::init) it is not ready.
            pub fn health(&self) -> Health {
                self.get().map_or_else(Health::of_failure, $kind::health)
            }

            /// Stops the generator and gives its lease back. On Unix the exit of the process
            /// does so too, but cannot report a failure.
            ///
            /// # Errors
            ///
            /// As [`Generator::close`], and before [`init`](Self::init).
            pub fn close(&self) -> Result<(), Error> {
                self.get()?.close()
            }

            /// [`close`](Self::close), without blocking the executor.
            ///
            /// # Errors
            ///
            /// The same as there.
            #[cfg(feature = "tokio")]
            pub async fn close_async(&self) -> Result<(), Error> {
                self.get()?.close_async().await
            }
        }

        impl<S: Scheme> Global<$kind<S>> {
            /// Issues an ID of another scheme with the same layout, as [`Generator::for_scheme`] would.
            ///
            /// ```
            /// use rimeid::{Generator, Global, Id};
            ///
            /// rimeid::scheme!(Order);
            /// static IDS: Global = Global::new();
            ///
            /// IDS.init(Generator::new(7)?)?;
            /// let order: Id<Order> = IDS.next_id_for()?;
            /// # Ok::<(), rimeid::Error>(())
            /// ```
            ///
            /// # Errors
            ///
            /// As [`Generator::next_id`], and before [`init`](Self::init).
            #[inline(always)]
            pub fn next_id_for<T: Scheme>(&self) -> Result<Id<T>, Error> {
                self.get()?.for_scheme().next_id()
            }
        }
    };
}

calls_of!(Generator);
calls_of!(Sharded);

impl<S> Global<Generator<S>> {
    /// Issues an ID from this thread's own [`Local`](crate::Local) handle. Across threads these IDs
    /// are **ordered by tick only**.
    ///
    /// A signal handler may call it. If it has interrupted such a call, its ID comes from the
    /// generator itself.
    ///
    /// ```
    /// static IDS: rimeid::Global = rimeid::Global::new();
    ///
    /// IDS.init(rimeid::Generator::new(7)?)?;
    /// assert!(IDS.next_local_id()? < IDS.next_local_id()?);
    /// # Ok::<(), rimeid::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As [`next_id`](Self::next_id).
    #[inline(always)]
    pub fn next_local_id(&'static self) -> Result<Id<S>, Error> {
        match thread_handles::next_if_held(self.key()) {
            Some(id) => Ok(Id::trusted(id)),
            None => self.next_local_id_by_the_timer(),
        }
    }

    #[cold]
    #[inline(never)]
    fn next_local_id_by_the_timer(&'static self) -> Result<Id<S>, Error> {
        thread_handles::next_id(self.key(), &self.get()?.engine).map(Id::trusted)
    }

    #[inline(always)]
    fn key(&'static self) -> Key {
        Key { index: self.index.load(Relaxed), owner: std::ptr::from_ref(self).addr() }
    }
}

impl<G> Default for Global<G> {
    fn default() -> Self {
        Self::new()
    }
}

impl<G: fmt::Debug> fmt::Debug for Global<G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Global").field(&self.get().ok()).finish()
    }
}
