//! The checks of the store, for a lease with the given settings.

use std::ops::RangeBounds;
use std::sync::Arc;
use std::time::{Duration, Instant};

use rimeid::store::{Durability, Name, Store};
use rimeid::{Config, Error, Holder, Inspection, Layout, Lease, NodeRange, NodeState};

use super::Finding;
use super::Grade::{Fail, Fine, Note, Warn};
use crate::failure::{Failure, Outcome};
use crate::output;

const USE_THE_NEW: &str = "Use the new store, and run `rimeid move` until it ends with status 0.";

/// A store, and how generators are set up to use it.
pub struct ExaminedStore {
    store: Arc<dyn Store>,
    lease: Lease,
    layout: Layout,
    namespace: Name,
    node: Option<u64>,
    within: NodeRange,
    window: Duration,
    max_skew: Duration,
    has_quarantine: bool,
    has_expectation: bool,
}

impl ExaminedStore {
    /// Fails on settings that no generator would start with.
    pub fn new(config: &Config, store: Arc<dyn Store>) -> Outcome<Self> {
        let (layout, node) = (config.layout()?, config.node()?);
        drop(config.builder_on(Arc::clone(&store))?);
        if let (Some(origin), Some(node)) = (config.origin("node"), node) {
            layout.encode(0, node, 0).map_err(|why| Failure::usage(format!("{origin}: {why}")))?;
        }
        Ok(Self {
            lease: config.lease(Arc::clone(&store))?,
            store,
            layout,
            namespace: config.namespace()?.unwrap_or_else(|| Name::for_layout(&layout)),
            node,
            within: config.within()?.map_or_else(|| "..".parse(), Ok)?,
            window: config.window()?.unwrap_or(Lease::DEFAULT_WINDOW),
            max_skew: config.max_skew()?.unwrap_or(Lease::DEFAULT_MAX_SKEW),
            has_quarantine: config.quarantine()?,
            has_expectation: config.expected()?.is_some(),
        })
    }

    pub fn inspect(&self) -> Result<Inspection, Error> {
        match self.node {
            Some(node) => self.lease.clone().within(node..=node).inspect(&self.layout),
            None => self.lease.inspect(&self.layout),
        }
    }

    /// Whether a lease can be had, given what [`inspect`](Self::inspect) found.
    pub fn reach(&self, inspection: &Result<Inspection, Error>) -> Finding {
        let probed =
            inspection.as_ref().map_err(Error::clone).and_then(|it| Ok((it, self.write()?)));
        let (Inspection { holders, problems, .. }, took) = match probed {
            Ok(probed) => probed,
            Err(Error::WrongStore { .. }) => {
                return (
                    "no write was tried".into(),
                    Fail("It is not the store that is expected."),
                );
            }
            Err(error @ Error::Moved { .. }) => return (error.to_string(), Fail(USE_THE_NEW)),
            Err(error) => {
                return (
                    error.to_string(),
                    Fail("Check --store, its credentials and --namespace."),
                );
            }
        };
        let is_held = |holder: &&Holder| holder.reserved || holder.state == NodeState::Held;
        let held: Vec<_> = holders.iter().filter(is_held).map(|holder| holder.node).collect();
        let is_wanted = |node: &u64| *node < self.layout.node_count() && self.within.contains(node);
        let mut wanted = (self.within.first()..).take_while(is_wanted);
        let is_full = wanted.all(|node| held.binary_search(&node).is_ok());
        for Holder { node, state, .. } in holders {
            if let NodeState::Moved(location) = state {
                return (format!("node id {node} has moved to {location}"), Fail(USE_THE_NEW));
            }
        }
        let grade = if self.node.is_none() && is_full {
            Fail("Stop a holder (see `rimeid nodes`), widen --within, or use more bits of node id.")
        } else if holders.iter().any(|holder| holder.reserved && Some(holder.node) == self.node) {
            Fail("The node id that is given is set aside, so no lease can have it. Give another.")
        } else if let Some(problem) = problems.first() {
            let grade = match problem {
                Error::LayoutsOverlap { .. } => Fail(
                    "IDs can repeat. Stop one layout's generators, or part them with --within.",
                ),
                _ => Fail("Leases pass over that node id. `rimeid nodes` lists every such record."),
            };
            return (problem.to_string(), grade);
        } else if holders.iter().any(|holder| holder.state == NodeState::Arriving) {
            Warn("A move to this store is not finished. Run `rimeid move` again.")
        } else if took > (self.window / 10).min(Duration::from_secs(1)) {
            Warn("That is near the time-out. Use a nearer store, or a longer lease window.")
        } else {
            Fine
        };
        let (count, all, namespace) = (held.len(), self.layout.node_count(), &self.namespace);
        (
            format!("a write took {took:.1?}; {count} of {all} node ids are held in {namespace}"),
            grade,
        )
    }

    /// How long a write takes.
    fn write(&self) -> Result<Duration, Error> {
        // A role may be limited to this namespace. Leases pass over a key that is not theirs.
        let (store, namespace, key) = (&self.store, &self.namespace, &"doctor".parse()?);
        // Creating and updating a record can be two permissions.
        let old = store.get(namespace, key)?;
        if old.is_none() {
            store.compare_and_swap(namespace, key, None, "probe")?;
        }
        let start = Instant::now();
        store.compare_and_swap(namespace, key, old.as_deref().or(Some("probe")), "probe")?;
        Ok(start.elapsed())
    }

    pub fn fingerprint(&self, inspection: &Result<Inspection, Error>) -> Finding {
        match inspection.as_ref().map(|inspection| inspection.fingerprint) {
            Ok(Some(it)) if self.has_expectation => (format!("{it}, as expected"), Fine),
            Ok(Some(it)) => (
                it.to_string(),
                Note("Put it in the fleet's RIMEID_EXPECT, so that a wrong store is refused."),
            ),
            Ok(None) => (
                "there is none yet".into(),
                Note(
                    "If a fleet runs already, this may not be its store. `rimeid fingerprint` makes one.",
                ),
            ),
            Err(error @ Error::WrongStore { .. }) => {
                (error.to_string(), Fail("Check --store, --namespace, --layout and --expect."))
            }
            Err(_) => ("cannot be read".into(), Fail("Mend the store first.")),
        }
    }

    /// The namespace's quarantine, if it has one.
    pub fn quarantine(&self, inspection: &Result<Inspection, Error>) -> Option<Finding> {
        let length = inspection.as_ref().ok()?.quarantine?;
        if self.has_quarantine {
            return Some((format!("the namespace's lasts {length:?}"), Fine));
        }
        Some((
            format!("the namespace has one of {length:?}, and these settings have none"),
            Fail("Give every lease --quarantine, or end it with `rimeid nodes reset-quarantine`."),
        ))
    }

    pub fn durability(&self) -> Finding {
        let unknown = Note("Check that by hand. If the store can forget, use --quarantine.");
        match self.store.durability() {
            Ok(Durability::Sound) => {
                ("no setting that rimeid knows of lets the store lose a write".into(), Fine)
            }
            Ok(Durability::Hidden(why)) => {
                (why, Note("Leases start on it. It gives no tickets, and sets no node id aside."))
            }
            Ok(Durability::AtRisk(why) | Durability::Forgets(why)) => {
                let grade = if self.has_quarantine {
                    Note("Leases rest on the clocks. Keep no tickets or set-aside node ids there.")
                } else {
                    Fail("The store may forget. Change that, or give every lease --quarantine.")
                };
                (why, grade)
            }
            Ok(Durability::Unknown(why)) => (why, unknown),
            Ok(other) => (format!("{other:?}"), unknown),
            Err(error) => (format!("cannot be read: {error}"), Fail("Mend the store first.")),
        }
    }

    pub fn clock(&self) -> Finding {
        let (before, theirs, after) = (output::now_ms(), self.store.now(), output::now_ms());
        let theirs = match theirs {
            Ok(Some(time)) => output::unix_ms(time),
            Ok(None) => return ("it has none but this machine's".into(), Fine),
            Err(_) => return ("cannot be read".into(), Fail("Mend the store first.")),
        };
        let ours = theirs.clamp(before.min(after), after);
        let offset = Duration::from_millis(ours.abs_diff(theirs));
        // A store tells its time to within a second.
        let grade = if offset <= Duration::from_secs(1) {
            Fine
        } else if offset <= self.max_skew {
            Warn("Check NTP on both; past --max-skew, leases are refused.")
        } else {
            Fail("Leases are refused. Correct whichever clock is wrong.")
        };
        let side = if theirs < ours { "behind" } else { "ahead of" };
        (format!("{} ms {side} this machine's", offset.as_millis()), grade)
    }
}
