//! Moving namespaces to another store while the fleet runs.
//!
//! # The invariant
//!
//! A node id or a ticket counter is **open** in at most one of the two stores. Each goes through
//! three swaps, in this order:
//!
//! 1. Its record in the new store is closed as *arriving*. [`prepare`] does that for all of them.
//! 2. Its record in the old store is closed as *moved*, once no lease holds it. The closed record
//!    keeps the end that it replaced, and the swap makes sure that this is the last end there is.
//! 3. The *arriving* record is opened at that end.
//!
//! When the last node id has left, the old store's layout is closed too. That tells a process
//! at once where to go, and tells an operator that the move is complete.
//!
//! Each step can be told from the two records alone, so a run may stop anywhere and the next goes on.
//! To a holder, step 2 is a claim like any other.
//!
//! Runs may overlap, and their writes may land late. The new store is always read before the old one,
//! and written only by a swap from what was read. So step 1 cannot undo a step 3, and no step 2 is
//! acted on twice. The [`mark`]s keep it from being acted on in two stores.

mod mark;
mod nodes;
mod prepare;
mod tickets;

use std::fmt;
use std::sync::Arc;

use self::mark::Mark;
use self::prepare::Plan;
use crate::engine::clock::Wall;
use crate::error::Error;
use crate::fleet::lease::Holder;
use crate::fleet::lease::layouts::registry;
use crate::fleet::lease::records::{layout_key, node_of};
use crate::fleet::ticket::counter;
use crate::store::closure::{Closure, Side};
use crate::store::identity::Identity;
use crate::store::record::Namespace;
use crate::store::{Name, Store};
use crate::value::fingerprint::Fingerprint;

/// Moves namespaces to another store, with no ID or ticket repeated and the fleet running.
///
/// Each [`run`](Self::run) moves every node id that no lease holds, and it starts in the new store
/// where it ended in the old. Restart the holders on the new store a few at a time, and run it again,
/// until it finds none left. The first run also moves the node ids that are set aside, the
/// fingerprint, the quarantine's length and the ticket counter. From then on the old store gives no
/// more blocks of tickets.
///
/// A run may be killed at any point. [The guide](crate::guide::operating) has the steps.
///
/// ```
/// use rimeid::store::{Memory, Name};
/// use rimeid::{Generator, Layout, Lease, Move};
///
/// let (old, new) = (Memory::new(), Memory::new());
/// let start = |store: &Memory| Generator::builder().lease(Lease::new(store.clone())).build();
/// let before = start(&old)?;
///
/// let moving = Move::new(old.clone(), new.clone(), [Name::for_layout(&Layout::DEFAULT)]);
/// assert_eq!(moving.run()?[0].node, before.node());
/// assert_ne!(start(&new)?.node(), before.node());
///
/// before.close()?;
/// assert!(moving.run()?.is_empty() && start(&old).is_err());
/// # Ok::<(), rimeid::Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Move {
    from: Arc<dyn Store>,
    to: Arc<dyn Store>,
    namespaces: Vec<Name>,
    expected: Option<Fingerprint>,
    /// Tells which leases have run out. Uniqueness does not depend on it.
    pub(crate) wall: Wall,
}

impl Move {
    /// A move of `namespaces`, such as [`Name::for_layout`] and `tickets`.
    pub fn new(
        from: impl Store,
        to: impl Store,
        namespaces: impl IntoIterator<Item = Name>,
    ) -> Self {
        let (from, to, namespaces) =
            (Arc::new(from), Arc::new(to), namespaces.into_iter().collect());
        Self { from, to, namespaces, expected: None, wall: Wall::System }
    }

    /// Refuses an old store in which none of the namespaces has this fingerprint.
    pub fn expect(self, fingerprint: Fingerprint) -> Self {
        Self { expected: Some(fingerprint), ..self }
    }

    /// Moves all that can be moved now, and returns the leases that are left in the old store. When
    /// there are none, the move is complete.
    ///
    /// # Errors
    ///
    /// Before anything is closed: if the namespaces are all empty, the two stores are one, or the new
    /// one may forget, has live leases or other settings. If either store is in another move, or a
    /// layout has more than 65,536 node ids. At any point if a store fails or a record is damaged;
    /// run it again when that is mended. With [`Error::BothStoresUsed`] once, if the new store has
    /// issued IDs of its own; the move goes ahead even so.
    pub fn run(&self) -> Result<Vec<Holder>, Error> {
        let space = |store: &Arc<dyn Store>, name: &Name| Namespace {
            store: Arc::clone(store),
            namespace: name.clone(),
        };
        let olds: Vec<_> = self.namespaces.iter().map(|name| space(&self.from, name)).collect();
        self.check(&olds)?;
        let mut plans = Vec::new();
        for from in olds {
            let to = space(&self.to, &from.namespace);
            to.check_durable()?;
            let passage = NamespaceMove::between(from, to, &self.wall)?;
            plans.push((passage.plan()?, passage));
        }
        let mut first_runs =
            plans.iter().filter_map(|(plan, passage)| Some((plan.as_ref()?, passage)));
        first_runs.clone().try_for_each(|(plan, passage)| passage.take_direction(plan))?;
        // What follows removes the evidence, so no other error may hide this one.
        let alarm = first_runs.find_map(|(plan, passage)| passage.used_both(plan));
        let held = Self::carry_out(plans);
        alarm.map_or(held, Err)
    }

    fn carry_out(plans: Vec<(Option<Plan>, NamespaceMove)>) -> Result<Vec<Holder>, Error> {
        for (plan, passage) in &plans {
            plan.iter().try_for_each(|plan| passage.keep_newcomers_out(plan))?;
        }
        let mut held = Vec::new();
        for (plan, passage) in plans {
            if let Some(plan) = plan {
                passage.prepare(plan)?;
            }
            passage.move_tickets()?;
            held.extend(passage.move_nodes()?);
        }
        Ok(held)
    }

    /// A mistyped store or layout must not pass for a move that is complete.
    fn check(&self, olds: &[Namespace]) -> Result<(), Error> {
        let checks = olds.iter().map(|space| Identity::expecting(self.expected).check(space));
        checks.reduce(|first, other| other.or(first)).transpose()?;
        let mut empty = Vec::new();
        for space in olds {
            let listing = space.list()?;
            let is_used =
                |key: &Name| [layout_key(), counter::key()].contains(key) || node_of(key).is_some();
            if !listing.keys().any(is_used) {
                empty.push(&space.namespace);
            }
        }
        if empty.len() == olds.len() {
            let problem =
                "the old store has nothing to move; check it, the layout and the namespace";
            return Err(Error::setting("from", problem));
        }
        let Some(empty) = empty.into_iter().find(|name| name.as_str() != "tickets") else {
            return Ok(());
        };
        // A role may be kept out of the registry.
        let mut in_use = registry(&self.from).list().unwrap_or_default().into_keys();
        match in_use.find(|name| !self.namespaces.contains(name)) {
            Some(other) => {
                let problem = format!(
                    "the old store has nothing in {empty}, and leases in {other}; check the layout"
                );
                Err(Error::setting("from", problem))
            }
            None => Ok(()),
        }
    }
}

impl fmt::Debug for Move {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Move").field("namespaces", &self.namespaces).finish_non_exhaustive()
    }
}

/// One namespace's way from the old store to the new.
struct NamespaceMove {
    from: Namespace,
    to: Namespace,
    /// The [`Mark::id`] of each.
    from_id: String,
    to_id: String,
    /// Where the old store sends its users.
    location: String,
    wall: Wall,
}

impl NamespaceMove {
    fn between(from: Namespace, to: Namespace, wall: &Wall) -> Result<Self, Error> {
        let (from_id, to_id) = (Mark::of(&from)?.id, Mark::of(&to)?.id);
        if from_id == to_id {
            let problem =
                "it is the old store itself or a copy of it; give one without its records";
            return Err(Error::setting("to", problem));
        }
        let location = to.store.location().unwrap_or_else(|| "another-store".into());
        let fit = |c: char| if c.is_ascii_graphic() && c != '#' { c } else { '?' };
        let location = location.chars().map(fit).take(200).collect();
        Ok(Self { from, to, from_id, to_id, location, wall: wall.clone() })
    }

    /// What closes a record in the old store that `was` so.
    fn moved(&self, was: String) -> Closure {
        Closure { side: Side::MovedTo(self.location.clone()), peer: self.to_id.clone(), was }
    }

    /// What closes a record in the new store that `was` so.
    fn arriving(&self, was: String) -> Closure {
        Closure { side: Side::Arriving, peer: self.from_id.clone(), was }
    }

    fn has_moved(&self, closure: &Closure) -> bool {
        closure.side != Side::Arriving && closure.peer == self.to_id
    }

    fn is_arriving(&self, closure: &Closure) -> bool {
        closure.side == Side::Arriving && closure.peer == self.from_id
    }
}

/// Replaces `old` under `key`. A record that has changed is left for the next run.
fn replace(space: &Namespace, key: &Name, old: Option<&String>, new: &str) -> Result<(), Error> {
    let old = old.map(String::as_str);
    if old == Some(new) || space.swap(key, old, new)? { Ok(()) } else { Err(space.changed(key)) }
}
