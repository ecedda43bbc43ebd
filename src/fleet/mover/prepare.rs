//! The first run of a move: closing everything in the new store, before anything leaves the old.

use super::mark::{self, Mark};
use super::{NamespaceMove, replace};
use crate::error::Error;
use crate::fleet::lease::quarantine_length;
use crate::fleet::lease::records::layout_key;
use crate::fleet::ticket::counter;
use crate::store::Name;
use crate::store::closure::{self, Closure};
use crate::store::identity::{self, Identity};
use crate::store::record::{self, Listing, Namespace};

/// What the two stores held when the move was found to be possible.
pub(super) struct Plan {
    pub(super) old: Listing,
    pub(super) new: Listing,
}

impl NamespaceMove {
    /// Makes every check that can refuse the move. It gives `None` if the move is under way.
    pub(super) fn plan(&self) -> Result<Option<Plan>, Error> {
        // In this order: if the old store is not bound yet, nothing had arrived in the new one.
        let (new, old) = (self.to.list()?, self.from.list()?);
        match gone(&self.from, &old)? {
            Some(closure) if self.has_moved(&closure) => return Ok(None),
            Some(closure) => return Err(closure.error(self.from.namespace.to_string())),
            None => {}
        }
        // A store that was moved away from takes back only what it had.
        let is_return = old.get(&identity::key()) == new.get(&identity::key());
        if let Some(closure) = gone(&self.to, &new)?.filter(|_| !is_return) {
            return Err(closure.error(self.to.namespace.to_string()));
        }
        let plan = Plan { old, new };
        for key in [layout_key(), counter::key()] {
            let closure = |listing: &Listing| Closure::of_record(listing.get(&key)?);
            if let Some(closure) = closure(&plan.old).filter(|it| !self.has_moved(it)) {
                return Err(closure.error(self.from.path(&key)));
            }
            if let Some(closure) = closure(&plan.new).filter(|it| self.is_anothers(it)) {
                return Err(closure.error(self.to.path(&key)));
            }
        }
        self.check_tickets(&plan)?;
        self.check_nodes(&plan)?;
        Ok(Some(plan))
    }

    /// Whether a record in the new store is waiting for some other old store.
    pub(super) fn is_anothers(&self, closure: &Closure) -> bool {
        closure.side == closure::Side::Arriving && !self.is_arriving(closure)
    }

    /// Lets only one of two opposite moves go on, by a swap on a record that both of them pick. Each
    /// would close the other's store, and then wait for it.
    pub(super) fn take_direction(&self, plan: &Plan) -> Result<(), Error> {
        let (space, listing, peer) = match self.from_id < self.to_id {
            true => (&self.from, &plan.old, &self.to_id),
            false => (&self.to, &plan.new, &self.from_id),
        };
        let key: Name = format!("move-{peer}").parse()?;
        let [ours, opposite] =
            [&self.from_id, &self.to_id].map(|id| record::write(&[("from", id)]));
        let is_return = gone(&self.to, &plan.new)?.is_some();
        if listing.get(&key) == Some(&opposite) && !is_return {
            let problem = "a move from it to the old store has begun; finish that one first";
            return Err(Error::setting("to", problem));
        }
        replace(space, &key, listing.get(&key), &ours)
    }

    /// The alarm for a new store that has given out node ids or tickets by itself.
    pub(super) fn used_both(&self, plan: &Plan) -> Option<Error> {
        (self.has_leased(plan) || self.has_counted(plan))
            .then(|| Error::BothStoresUsed { namespace: self.to.namespace.to_string() })
    }

    /// A swap or two, after which no process starts in the new store by itself.
    pub(super) fn keep_newcomers_out(&self, plan: &Plan) -> Result<(), Error> {
        self.close_new_layout(plan)?;
        self.close_new_counter(plan)?;
        // What the old store never had must not start there either.
        for key in [layout_key(), counter::key()] {
            let text = plan.old.get(&key);
            if text.is_none_or(|text| *text == closure::vacant()) {
                replace(&self.from, &key, text, &self.moved(String::new()).to_record())?;
            }
        }
        Ok(())
    }

    pub(super) fn prepare(&self, plan: Plan) -> Result<(), Error> {
        self.close_new_nodes(&plan)?;

        let Plan { old, new } = &plan;
        let fingerprint = identity::write(Identity::default().establish(&self.from)?);
        replace(&self.to, &identity::key(), new.get(&identity::key()), &fingerprint)?;
        let key = quarantine_length::key();
        let length = |space, listing: &Listing| {
            quarantine_length::read(space, listing.get(&key).map(String::as_str))
        };
        if length(&self.from, old)? > length(&self.to, new)? {
            replace(&self.to, &key, new.get(&key), &old[&key])?;
        }

        let key = mark::key();
        let home = Mark { id: self.to_id.clone(), gone: None };
        replace(&self.to, &key, new.get(&key), &home.write())?;
        let left = Mark { id: self.from_id.clone(), gone: Some(self.moved(String::new())) };
        replace(&self.from, &key, old.get(&key), &left.write())
    }
}

fn gone(space: &Namespace, listing: &Listing) -> Result<Option<Closure>, Error> {
    let text = listing.get(&mark::key()).ok_or_else(|| space.changed(&mark::key()))?;
    Ok(Mark::read(space, text)?.gone)
}
