//! A lease's settings.

use std::fmt;
use std::ops::{Bound, Range, RangeBounds};
use std::sync::Arc;
use std::time::Duration;

use super::clock::LeaseClock;
use super::quarantine;
use super::records::Records;
use super::time::Time;
use crate::error::Error;
use crate::os;
use crate::store::identity::Identity;
use crate::store::{Name, Store};
use crate::value::fingerprint::Fingerprint;
use crate::value::layout::Layout;

const SHORTEST_WINDOW: Duration = Duration::from_millis(100);
pub(super) const LONGEST_WINDOW: Duration = Duration::from_secs(86_400);
/// A larger skew is meant to turn the check off. As a quarantine it would stop the whole namespace.
const LARGEST_SKEW_IN_QUARANTINE: Duration = Duration::from_secs(3600);

/// `window`, if a lease can have it.
pub(crate) fn checked_window(window: Duration) -> Result<Duration, &'static str> {
    if (SHORTEST_WINDOW..=LONGEST_WINDOW).contains(&window) {
        Ok(window)
    } else {
        Err("a lease's window is from 100 ms to 24 h")
    }
}

/// `grace`, if a lease can have it.
pub(crate) fn checked_grace(grace: Duration) -> Result<Duration, &'static str> {
    if grace <= LONGEST_WINDOW { Ok(grace) } else { Err("a lease's grace is at most 24 h") }
}

/// How a generator reserves its node id in a [`Store`], so that no restart, pause or clock can make
/// it repeat an ID.
///
/// Without a node id on the builder it takes a free one at random; with one, it reserves that. A
/// background thread renews the window. If the store is down, IDs go on for the
/// [`grace`](Self::grace), and [`health`](crate::Generator::health) says how long that is. If the
/// node id was taken meanwhile, the generator moves to another, unless the id was given. If the
/// store forgets its record, it writes that back and says so in `health`.
///
/// Unless the store is a folder, a holder uses only the upper half of each tick's sequence for its first
/// 20 s, and the top eighth while the store is down. [The guide](crate::guide::stores#lanes) says why.
///
/// ```
/// use rimeid::{Generator, Lease, store::Directory};
///
/// # let path = tempfile::tempdir().unwrap();
/// let ids = Generator::builder().lease(Lease::new(Directory::new(&path))).build()?;
/// let id = ids.next_id()?;
/// ids.close()?;
/// # Ok::<(), rimeid::Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Lease {
    store: Arc<dyn Store>,
    namespace: Option<Name>,
    range: (Bound<u64>, Bound<u64>),
    pub(super) count: usize,
    pub(super) spares: usize,
    pub(super) window: Duration,
    pub(super) grace: Option<Duration>,
    patience: Option<Duration>,
    pub(super) max_skew: Duration,
    pub(super) quarantine: bool,
    pub(super) expected: Option<Fingerprint>,
    pub(super) label: Option<String>,
}

impl Lease {
    /// The window unless one is set. It is public for the `rimeid` command.
    #[doc(hidden)]
    pub const DEFAULT_WINDOW: Duration = Duration::from_secs(10);
    /// The clock skew that is allowed unless one is set. It is public for the `rimeid` command.
    #[doc(hidden)]
    pub const DEFAULT_MAX_SKEW: Duration = Duration::from_secs(5);

    /// A lease from `store`, with the default settings.
    pub fn new(store: impl Store) -> Self {
        Self {
            store: Arc::new(store),
            namespace: None,
            range: (Bound::Unbounded, Bound::Unbounded),
            count: 1,
            spares: 0,
            window: Self::DEFAULT_WINDOW,
            grace: None,
            patience: None,
            max_skew: Self::DEFAULT_MAX_SKEW,
            quarantine: false,
            expected: None,
            label: None,
        }
    }

    /// Uses a separate ID space in the store: IDs of two namespaces can be equal. The default
    /// follows from the layout, so all users of a layout share one.
    pub fn namespace(self, namespace: Name) -> Self {
        Self { namespace: Some(namespace), ..self }
    }

    /// Refuses a store or namespace that has another [`Fingerprint`], or none, with
    /// [`Error::WrongStore`]. That covers a store that was emptied, until the holders that are alive
    /// have written it back.
    pub fn expect(self, fingerprint: Fingerprint) -> Self {
        Self { expected: Some(fingerprint), ..self }
    }

    /// Says what the node ids are for that [`reserve_nodes`](Self::reserve_nodes) and
    /// [`reserve_free_node`](Self::reserve_free_node) set aside: up to 100 printable ASCII
    /// characters, other than `#`. It is recorded with the date, even if it is empty.
    pub fn label(self, label: &str) -> Self {
        Self { label: Some(label.trim().into()), ..self }
    }

    /// Picks free node ids from this range only. In the default layout, datacenter 2 is `64..96`.
    /// A node id that is given to the builder may lie outside it.
    ///
    /// ```
    /// use rimeid::{Generator, Lease, store::Memory};
    ///
    /// let lease = Lease::new(Memory::new()).within(512..1024);
    /// assert!(Generator::builder().lease(lease).build()?.node() >= 512);
    /// # Ok::<(), rimeid::Error>(())
    /// ```
    pub fn within(self, nodes: impl RangeBounds<u64>) -> Self {
        Self { range: (nodes.start_bound().cloned(), nodes.end_bound().cloned()), ..self }
    }

    /// Sets how many node ids to hold, for a [`Sharded`](crate::Sharded) with a shard each. Those
    /// given to the builder count among them.
    pub fn node_count(self, count: usize) -> Self {
        Self { count, ..self }
    }

    /// Also holds this many free node ids for [`Rollback::Spare`](crate::Rollback::Spare). It picks
    /// those that have rested longest.
    pub fn spare_count(self, spares: usize) -> Self {
        Self { spares, ..self }
    }

    /// Sets how far ahead time is reserved: from 100 ms to 24 h, and 10 s by default.
    ///
    /// Renewals come four or five times a window. To outlast a longer outage of the store, set the
    /// [`grace`](Self::grace) instead.
    pub fn window(self, window: Duration) -> Self {
        Self { window, ..self }
    }

    /// Sets how long IDs go on after the window while the store is down: up to 24 h with the window.
    ///
    /// By default it is ten times the holder's age, up to an hour. It is not extended while half of
    /// the node ids are held, and a node id that is given to the builder has none. A length that is
    /// set here holds from the start and for any node id, which a crash then ties up for so long.
    /// It cannot go with the [`quarantine`](Self::quarantine).
    ///
    /// ```
    /// use std::time::Duration;
    /// use rimeid::{Generator, Lease, store::Memory};
    ///
    /// let lease = Lease::new(Memory::new()).grace(Duration::from_secs(600));
    /// let ids = Generator::builder().node(7).lease(lease).build()?;
    /// assert!(ids.health().lease_left > Some(Duration::from_secs(600)));
    /// # Ok::<(), rimeid::Error>(())
    /// ```
    pub fn grace(self, grace: Duration) -> Self {
        Self { grace: Some(grace), ..self }
    }

    /// Sets how long `build` waits for node ids that are still reserved, as after a crash, and for a
    /// store that is failing. The default is one and a half windows.
    ///
    /// It fails sooner where waiting cannot help: when it sees the holders renew, the store refuses
    /// it for good, or the store has not answered at all in two tries and 3 s.
    pub fn patience(self, patience: Duration) -> Self {
        Self { patience: Some(patience), ..self }
    }

    /// Sets how far this machine's clock may be from the store's before it is refused. The default
    /// is 5 s. It keeps a wrong clock from reserving the far future. Uniqueness does not need it,
    /// unless the store forgets and the [`quarantine`](Self::quarantine) stands in. With that on, it
    /// is at most an hour.
    pub fn max_skew(self, max_skew: Duration) -> Self {
        Self { max_skew, ..self }
    }

    /// Makes IDs unique if the store remembers **or** the clocks agree. It is off by default.
    ///
    /// A new holder of a node id then waits for one window and twice `max_skew` before its first
    /// ID, which is 20 s by default. By then any holder that the store has forgotten has stopped.
    /// `build` blocks for that long, and so do IDs after the store has been out of reach for a whole
    /// window: there is no grace. The namespace records the longest quarantine that any holder has needed, and every
    /// holder waits that long; see [`reset_quarantine`](Self::reset_quarantine). A lease without it in
    /// such a namespace has a problem in its `health`.
    ///
    /// The clocks agree if no reading of any is more than `max_skew` below an earlier reading of any.
    /// One history defeats it even so: a store that takes turns between two copies of its records.
    ///
    /// ```
    /// use std::time::Duration;
    /// use rimeid::{Generator, Lease, ManualClock, store::Memory};
    ///
    /// let clock = ManualClock::from_unix_ms(1_800_000_000_000);
    /// let lease = Lease::new(Memory::new()).max_skew(Duration::from_secs(1)).quarantine(true);
    /// let ids = Generator::builder().clock(&clock).lease(lease).build()?;
    /// assert_eq!(ids.next_id()?.unix_ms(), 1_800_000_012_002);
    /// # Ok::<(), rimeid::Error>(())
    /// ```
    pub fn quarantine(self, quarantine: bool) -> Self {
        Self { quarantine, ..self }
    }

    pub(super) fn patience_or_default(&self) -> Duration {
        self.patience.unwrap_or(self.window * 3 / 2)
    }

    /// How long a quarantine would last.
    pub(super) fn settling(&self, layout: &Layout) -> Duration {
        quarantine::length(layout, self.window, self.max_skew.min(LARGEST_SKEW_IN_QUARANTINE))
    }

    pub(super) fn records(&self, layout: &Layout) -> Records {
        Records::new(&self.store, self.namespace.clone(), layout)
    }

    pub(super) fn identity(&self) -> Identity {
        Identity::expecting(self.expected)
    }

    /// The node ids to pick from.
    pub(super) fn nodes(&self, layout: &Layout) -> Result<Range<u64>, Error> {
        node_range("within", &self.range, layout)
    }

    pub(super) fn clock(&self, time: Arc<dyn Time>) -> Result<LeaseClock, Error> {
        os::need_threads().map_err(|why| Error::setting("lease", why))?;
        checked_window(self.window).map_err(|why| Error::setting("window", why))?;
        if self.quarantine && self.max_skew > LARGEST_SKEW_IN_QUARANTINE {
            let why =
                "with the quarantine it is at most 1 h, since every new holder waits twice that";
            return Err(Error::setting("max_skew", why));
        }
        match self.grace.filter(|grace| !grace.is_zero()) {
            Some(_) if self.quarantine => {
                return Err(Error::setting(
                    "grace",
                    "the quarantine allows none; drop one of them",
                ));
            }
            Some(grace) => _ = checked_grace(grace).map_err(|why| Error::setting("grace", why))?,
            None => {}
        }
        Ok(LeaseClock::new(time, self.max_skew, self.window))
    }
}

/// `nodes` as a range that is not empty and lies within `layout`. An error names `setting`.
pub(super) fn node_range(
    setting: &str,
    nodes: &impl RangeBounds<u64>,
    layout: &Layout,
) -> Result<Range<u64>, Error> {
    let start = match nodes.start_bound() {
        Bound::Included(first) => *first,
        Bound::Excluded(before) => before.saturating_add(1),
        Bound::Unbounded => 0,
    };
    let end = match nodes.end_bound() {
        Bound::Included(last) => last.saturating_add(1),
        Bound::Excluded(end) => *end,
        Bound::Unbounded => layout.node_count(),
    };
    if start >= end || end > layout.node_count() {
        let problem = format!("give some of the node ids 0 to {}", layout.node_count() - 1);
        return Err(Error::setting(setting, problem));
    }
    Ok(start..end)
}

impl fmt::Debug for Lease {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Lease")
            .field("namespace", &self.namespace)
            .field("window", &self.window)
            .finish_non_exhaustive()
    }
}
