//! A generator in a `static`.

use std::cell::Cell;
use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::{fmt, ptr};

use super::Generator;
use super::stock::Stock;
use crate::engine::Engine;
use crate::error::Error;
use crate::fork;
use crate::id::Id;

/// How many `Global`s can keep a block in one thread at once. Any more take turns, and are slower.
const SHELVES: usize = 8;

/// A thread's block of one `Global`.
struct Shelf {
    owner: Cell<*const ()>,
    stock: Stock<'static>,
}

thread_local! {
    static SHELF: [Shelf; SHELVES] =
        const { [const { Shelf { owner: Cell::new(ptr::null()), stock: Stock::empty() } }; SHELVES] };
}

/// A place in a `static` for a generator that is set up at start-up, so that bad configuration
/// fails at boot and not on the first request.
///
/// It holds a [`Generator`] by default, and can hold a [`Sharded`](crate::Sharded) or
/// [`Tickets`](crate::Tickets) as well. It is set once, so a server that forks its workers calls
/// [`init`](Self::init) in each of them, after the fork.
///
/// ```
/// use rimeid::{Generator, Global};
///
/// static IDS: Global = Global::new();
///
/// IDS.init(Generator::new(7)?)?; // in `main`
/// let id = IDS.next_id()?; // anywhere
/// IDS.get()?.close()?; // at shutdown
/// # Ok::<(), rimeid::Error>(())
/// ```
pub struct Global<G = Generator> {
    cell: OnceLock<G>,
    /// Where threads keep its block. Relaxed throughout: any shelf is a correct one.
    shelf: AtomicUsize,
}

impl<G> Global<G> {
    /// An empty place.
    pub const fn new() -> Self {
        Self { cell: OnceLock::new(), shelf: AtomicUsize::new(0) }
    }

    /// Puts `generator` in its place.
    ///
    /// # Errors
    ///
    /// If there is one already.
    pub fn init(&self, generator: G) -> Result<&G, Error> {
        static MADE: AtomicUsize = AtomicUsize::new(0);
        let refused = fork::hold().map(|_no_fork| self.cell.set(generator))?;
        refused.map_err(|_| Error::AlreadyInitialized)?;
        self.shelf.store(MADE.fetch_add(1, Relaxed), Relaxed);
        self.get()
    }

    /// The generator.
    ///
    /// # Errors
    ///
    /// Before [`init`](Self::init).
    #[inline]
    pub fn get(&self) -> Result<&G, Error> {
        match self.cell.get() {
            Some(generator) => Ok(generator),
            None => Err(Error::NotInitialized),
        }
    }
}

impl<S> Global<Generator<S>> {
    /// Issues an ID.
    ///
    /// # Errors
    ///
    /// As [`Generator::next_id`], and before [`init`](Self::init).
    #[inline]
    pub fn next_id(&self) -> Result<Id<S>, Error> {
        self.get()?.next_id()
    }

    /// Issues an ID from this thread's own [`Local`](crate::Local) handle, with no atomic write.
    /// Across threads these IDs are **ordered by tick only**.
    ///
    /// # Errors
    ///
    /// As [`next_id`](Self::next_id).
    #[inline]
    pub fn next_local_id(&'static self) -> Result<Id<S>, Error> {
        let is_ours = |shelf: &Shelf| ptr::eq(shelf.owner.get(), self.address());
        match self.with_shelf(|shelf| is_ours(shelf).then(|| shelf.stock.pop()).flatten()) {
            Some(raw) => Ok(Id::trusted(raw)),
            None => self.restock(),
        }
    }

    #[cold]
    #[inline(never)]
    fn restock(&'static self) -> Result<Id<S>, Error> {
        let engine = &self.get()?.engine;
        self.with_shelf(|shelf| {
            // Nobody owns the shelf meanwhile, since a user's clock could call another `Global`.
            if !ptr::eq(shelf.owner.replace(ptr::null()), self.address()) {
                shelf.stock.clear();
            }
            let next = shelf.stock.next(engine, Engine::wait)?;
            shelf.owner.set(self.address());
            Ok(Id::trusted(next))
        })
    }

    #[inline]
    fn with_shelf<T>(&self, run: impl FnOnce(&Shelf) -> T) -> T {
        SHELF.with(|shelves| run(&shelves[self.shelf.load(Relaxed) % SHELVES]))
    }

    #[inline]
    fn address(&self) -> *const () {
        ptr::from_ref(self).cast()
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
