//! Moving a ticket counter. Blocks that are in hand lie below its count, and stay good.

use super::prepare::Plan;
use super::{NamespaceMove, replace};
use crate::error::Error;
use crate::fleet::ticket::counter::{Count, key};
use crate::store::closure::{self, Closure};
use crate::store::record::{Listing, Namespace, RecordError};

/// Each lost race is a block that another process has reserved.
const MAX_TRIES: usize = 200;

impl NamespaceMove {
    pub(super) fn check_tickets(&self, plan: &Plan) -> Result<(), Error> {
        let old = count(&self.from, plan.old.get(&key()))?;
        self.later(old, count(&self.to, plan.new.get(&key()))?).map(drop)
    }

    /// Whether the new store has an open counter, beside one in the old.
    pub(super) fn has_counted(&self, plan: &Plan) -> bool {
        let is_open =
            |listing: &Listing| listing.get(&key()).is_some_and(|it| Count::read(it).is_ok());
        is_open(&plan.new) && is_open(&plan.old)
    }

    pub(super) fn close_new_counter(&self, plan: &Plan) -> Result<(), Error> {
        let new = plan.new.get(&key());
        // An empty place stays empty if nothing will arrive, since no record can be deleted.
        if new.is_none() && count(&self.from, plan.old.get(&key()))?.is_none() {
            return Ok(());
        }
        replace(
            &self.to,
            &key(),
            new,
            &self.arriving(Count::pack(count(&self.to, new)?)).to_record(),
        )
    }

    pub(super) fn move_tickets(&self) -> Result<(), Error> {
        let new = self.to.get(&key())?;
        let arriving =
            new.as_deref().and_then(Closure::of_record).filter(|it| self.is_arriving(it));
        let (old, was_open) = self.close_old_counter()?;
        match arriving {
            Some(arriving) => {
                let count = self.later(old, Count::unpack(&arriving.was))?;
                replace(
                    &self.to,
                    &key(),
                    new.as_ref(),
                    &count.map_or_else(closure::vacant, Count::write),
                )
            }
            None if was_open => {
                let _ = self.raise_new_counter(old);
                Err(self.alarm())
            }
            None => self.raise_new_counter(old),
        }
    }

    /// The old store may have lost its closed record and counted on. Then tickets have repeated, and
    /// the new store must at least not give those that it has yet to reach.
    fn raise_new_counter(&self, old: Option<Count>) -> Result<(), Error> {
        let (Some(old), Some(text)) = (old, self.to.get(&key())?) else { return Ok(()) };
        match Count::read(&text) {
            Ok(new) if new.taken < old.taken => {
                let _ =
                    self.to.swap(&key(), Some(&text), &Count { taken: old.taken, ..new }.write());
                Err(self.alarm())
            }
            _ => Ok(()),
        }
    }

    fn alarm(&self) -> Error {
        Error::forgot(self.from.path(&key()), true)
    }

    /// The old counter's last count, and whether it had to be closed.
    fn close_old_counter(&self) -> Result<(Option<Count>, bool), Error> {
        for _ in 0..MAX_TRIES {
            let text = self.from.get(&key())?;
            match text.as_deref().and_then(Closure::of_record) {
                Some(closure) if self.has_moved(&closure) => {
                    return Ok((Count::unpack(&closure.was), false));
                }
                Some(closure) => return Err(closure.error(self.from.path(&key()))),
                None => {}
            }
            let count = count(&self.from, text.as_ref())?;
            if self.from.swap(
                &key(),
                text.as_deref(),
                &self.moved(Count::pack(count)).to_record(),
            )? {
                return Ok((count, true));
            }
        }
        Err(self.from.changed(&key()))
    }

    /// The new store may have counted by itself, as in a trial.
    fn later(&self, old: Option<Count>, new: Option<Count>) -> Result<Option<Count>, Error> {
        let (Some(old), Some(new)) = (old, new) else { return Ok(old.or(new)) };
        if (old.offset, old.step) != (new.offset, new.step) {
            let problem = "counts with another offset or step in the new store than in the old";
            return Err(self.to.blame(&key())(RecordError::Incompatible(problem.into())));
        }
        Ok(Some(Count { taken: old.taken.max(new.taken), ..old }))
    }
}

/// The count in a record, closed or not.
fn count(space: &Namespace, text: Option<&String>) -> Result<Option<Count>, Error> {
    let text = text.map(String::as_str);
    if let Some(closure) = text.and_then(Closure::of_record) {
        return Ok(Count::unpack(&closure.was));
    }
    closure::if_open(space, &key(), text)?.map(Count::read).transpose().map_err(space.blame(&key()))
}
