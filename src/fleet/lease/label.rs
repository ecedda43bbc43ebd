//! What a node id was set aside for, and when. A node id's record has a fixed set of fields, so
//! this is a record of its own, which counts for one term.

use std::time::Duration;

use crate::error::Error;
use crate::store::record::{self, Listing, Namespace};
use crate::store::{Name, Swap};

const LONGEST: usize = 100;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Label {
    pub(super) since: Duration,
    pub(super) text: String,
}

impl Label {
    pub(super) fn new(since: Duration, text: &str) -> Result<Self, Error> {
        let is_plain = text.bytes().all(|byte| matches!(byte, b' '..=b'~') && byte != b'#');
        if !is_plain || text.len() > LONGEST {
            let problem = format!("use at most {LONGEST} printable ASCII characters, and no `#`");
            return Err(Error::setting("label", problem));
        }
        Ok(Self { since, text: text.into() })
    }

    /// The label of this term of a node id. Nothing depends on it, so a damaged one counts as none.
    pub(crate) fn of(listing: &Listing, node: u64, term: u64) -> Option<Self> {
        let [its_term, unix_ms, text] =
            record::read(listing.get(&key(node))?, ["term", "unix_ms", "text"]).ok()?;
        let since = Duration::from_millis(unix_ms.parse().ok()?);
        (its_term.parse() == Ok(term)).then(|| Self { since, text: text.replace('#', " ") })
    }

    /// Gives each node id's term its label, in place of what `listing` has, unless that has changed.
    pub(crate) fn write_each(
        space: &Namespace,
        listing: &Listing,
        labels: impl IntoIterator<Item = (u64, u64, Self)>,
    ) -> Result<(), Error> {
        let write = |(node, term, Self { since, text })| {
            // A record's values hold no space.
            let (unix_ms, text) = (since.as_millis(), text.replace(' ', "#"));
            (key(node), record::write(&[("term", &term), ("unix_ms", &unix_ms), ("text", &text)]))
        };
        let records: Vec<_> = labels.into_iter().map(write).collect();
        let swaps: Vec<_> = records
            .iter()
            .map(|(key, new)| Swap { key, expected: listing.get(key).map(String::as_str), new })
            .collect();
        space.swap_each(&swaps).into_iter().try_for_each(|outcome| outcome.map(drop))
    }
}

fn key(node: u64) -> Name {
    Name::trusted(format!("label-{node}"))
}
