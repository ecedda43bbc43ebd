//! The record of one node id, and its text. [The store's docs](crate::store) have the format.

use std::fmt;
use std::time::Duration;

use crate::os;
use crate::store::Name;
use crate::store::closure::Closure;
use crate::store::record::{self, RecordError};
use crate::value::layout::Layout;

/// The `until` of a node id that is set aside. No clock ever reaches it.
pub(crate) const SET_ASIDE: u64 = u64::MAX;
/// The `until` of one that is closed for a move.
const CLOSED: u64 = u64::MAX - 1;

const FIELDS: [&str; 6] = ["node", "layout", "term", "until", "released", "holder"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct NodeRecord {
    /// How many claims there have been: the fencing token.
    pub(crate) term: u64,
    pub(crate) state: State,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum State {
    /// Its holder may use the reserved ticks.
    Leased(Reserved),
    /// Nobody holds it, and the reserved ticks may have been used.
    Released(Reserved),
    /// It is for generators without a lease.
    SetAside,
    /// It has moved to another store, or has yet to arrive from one.
    Closed(Closure),
}

/// The ticks that a term has reserved, and the write that says so.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Reserved {
    /// One past the last reserved tick.
    pub(crate) until: u64,
    pub(crate) by: WriteId,
    /// `None` in an operator's write and in that of an early release, which have no grace.
    pub(crate) tenure: Option<Tenure>,
}

/// When a holder had its node id, in ticks of its own clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Tenure {
    pub(crate) since: u64,
    /// Where its window ends and its grace begins. A holder that is renewing stays ahead of this.
    pub(crate) window_end: u64,
}

/// Tells one write from every other, even from one by a copy of the same process. An operator's
/// write has little more than a name, and so have those of early releases.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct WriteId {
    /// The writer's host name and process id, or what an operator did.
    pub(crate) name: String,
    /// A random name of the term.
    pub(crate) token: Option<String>,
    /// The term's first tick.
    pub(crate) from: Option<u64>,
    /// The count of the term's writes, and a nonce.
    pub(crate) serial: Option<(u64, u64)>,
}

impl WriteId {
    /// What comes before the first write of a term that this process starts at the tick `from`.
    pub(crate) fn for_a_term(from: u64) -> Self {
        let host = os::host_name().unwrap_or_default();
        let host: String =
            host.chars().filter(|c| c.is_ascii_graphic() && *c != '#').take(64).collect();
        let name = format!("{host}:{}", std::process::id());
        Self { name, token: Some(format!("{:016x}", os::random())), from: Some(from), serial: None }
    }

    pub(crate) fn of_an_operator(action: &str, from: Option<u64>) -> Self {
        Self { name: action.into(), from, ..Self::default() }
    }

    /// The id of the term's next write. A copy of the process has all that is in memory, so the
    /// nonce is asked of the OS each time.
    pub(crate) fn next(&mut self) -> Self {
        self.serial = Some((self.serial.map_or(0, |(count, _)| count) + 1, os::random()));
        self.clone()
    }

    fn parse<'a>(parts: &mut impl Iterator<Item = &'a str>) -> Self {
        let serial = |text: &str| {
            let (count, nonce) = text.split_once('-')?;
            count.parse().ok().zip(u64::from_str_radix(nonce, 16).ok())
        };
        Self {
            name: parts.next().unwrap_or_default().into(),
            token: parts.next().filter(|token| !token.is_empty()).map(Into::into),
            from: parts.next().and_then(|from| from.parse().ok()),
            serial: parts.next().and_then(serial),
        }
    }
}

impl fmt::Display for WriteId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)?;
        if self.token.is_some() || self.from.is_some() {
            write!(f, "#{}", self.token.as_deref().unwrap_or_default())?;
        }
        self.from.iter().try_for_each(|from| write!(f, "#{from}"))?;
        self.serial.iter().try_for_each(|(count, nonce)| write!(f, "#{count}-{nonce:016x}"))
    }
}

impl Tenure {
    fn parse(text: &str) -> Option<Self> {
        let (since, window_end) = text.split_once('-')?;
        Some(Self { since: since.parse().ok()?, window_end: window_end.parse().ok()? })
    }
}

impl State {
    /// Free for a lease from the tick `until` on.
    pub(crate) fn free_from(until: u64, by: WriteId) -> Self {
        Self::Released(Reserved { until, by, tenure: None })
    }
}

impl NodeRecord {
    /// The term after `old`.
    pub(crate) fn after(old: Option<&Self>, state: State) -> Self {
        Self { term: old.map_or(0, |old| old.term) + 1, state }
    }

    /// `None` if it is set aside or closed, and so has no end.
    pub(crate) fn reserved(&self) -> Option<&Reserved> {
        match &self.state {
            State::Leased(reserved) | State::Released(reserved) => Some(reserved),
            State::SetAside | State::Closed(_) => None,
        }
    }

    pub(crate) fn closure(&self) -> Option<&Closure> {
        if let State::Closed(closure) = &self.state { Some(closure) } else { None }
    }

    pub(crate) fn is_released(&self) -> bool {
        matches!(self.state, State::Released(_))
    }

    pub(crate) fn is_endless(&self) -> bool {
        self.reserved().is_none()
    }

    /// The first tick that a claim could use.
    pub(crate) fn until(&self) -> u64 {
        match &self.state {
            State::Leased(reserved) | State::Released(reserved) => reserved.until,
            State::SetAside => SET_ASIDE,
            State::Closed(_) => CLOSED,
        }
    }

    /// The holder's host name and process id, or what an operator did.
    pub(crate) fn name(&self) -> String {
        WriteId::parse(&mut self.holder().split('#')).name
    }

    pub(crate) fn token(&self) -> Option<&str> {
        self.reserved()?.by.token.as_deref()
    }

    /// Where the term before ended, if the record says. To a holder, a move is a claim like any other.
    pub(crate) fn first_tick(&self) -> Option<u64> {
        match self.closure() {
            Some(closure) => closure.was.parse().ok(),
            None => self.reserved()?.by.from,
        }
    }

    pub(crate) fn serial(&self) -> Option<u64> {
        Some(self.reserved()?.by.serial?.0)
    }

    pub(crate) fn tenure(&self) -> Option<Tenure> {
        self.reserved()?.tenure
    }

    /// Its end without the grace.
    pub(crate) fn window_end(&self) -> u64 {
        self.tenure().map_or(self.until(), |tenure| tenure.window_end)
    }

    /// Whether it is leased, and its holder was renewing lately. Otherwise that is gone or cut off.
    pub(crate) fn is_in_its_window(&self, layout: &Layout, now: Duration) -> bool {
        self.is_leased(layout, now) && layout.tick_start(self.window_end()) > now
    }

    /// How long after `now` its ticks end.
    pub(crate) fn free_in(&self, layout: &Layout, now: Duration) -> Duration {
        layout.tick_start(self.until()).saturating_sub(now)
    }

    pub(crate) fn is_leased(&self, layout: &Layout, now: Duration) -> bool {
        matches!(self.state, State::Leased(_)) && !self.free_in(layout, now).is_zero()
    }

    fn holder(&self) -> String {
        match &self.state {
            State::Leased(Reserved { by, tenure, .. })
            | State::Released(Reserved { by, tenure, .. }) => match tenure {
                Some(Tenure { since, window_end }) => format!("{by}#{since}-{window_end}"),
                None => by.to_string(),
            },
            State::SetAside => "reserved".into(),
            State::Closed(closure) => closure.to_string(),
        }
    }

    pub(crate) fn write(&self, node: u64, shape: &str) -> String {
        record::write(&[
            ("node", &node),
            ("layout", &shape),
            ("term", &self.term),
            ("until", &self.until()),
            ("released", &self.is_released()),
            ("holder", &self.holder()),
        ])
    }

    pub(crate) fn read(text: &str, node: u64, shape: &str) -> Result<Self, RecordError> {
        let [_, its_shape, term, until, released, holder] = record::read(text, FIELDS)?;
        if its_shape != shape {
            let why = format!("is for another layout ({its_shape}); use another namespace");
            return Err(RecordError::Incompatible(why));
        }
        let malformed = || RecordError::damaged("it is another node id's, or a value is malformed");
        let state = match record::parse(until)? {
            SET_ASIDE => State::SetAside,
            CLOSED => State::Closed(Closure::parse(holder).ok_or_else(malformed)?),
            until => {
                let mut parts = holder.split('#');
                let by = WriteId::parse(&mut parts);
                let reserved = Reserved { until, by, tenure: parts.next().and_then(Tenure::parse) };
                let state = if record::parse(released)? { State::Released } else { State::Leased };
                state(reserved)
            }
        };
        let record = Self { term: record::parse(term)?, state };
        // A swap names the old record by writing it again, so that must give the same text.
        let is_sound = record.write(node, shape) == text && record.term < u64::MAX;
        if is_sound { Ok(record) } else { Err(malformed()) }
    }
}

pub(crate) fn key(node: u64) -> Name {
    Name::trusted(format!("node-{node}"))
}

/// The node id whose record has this key.
pub(crate) fn node_of(name: &Name) -> Option<u64> {
    name.as_str().strip_prefix("node-")?.parse().ok().filter(|&node| *name == key(node))
}

/// Whether `text` is the record of any node id that is set aside or closed.
#[allow(dead_code, reason = "only some stores ask")]
pub(crate) fn has_no_end(text: &str) -> bool {
    let until = record::read(text, FIELDS).and_then(|[_, _, _, until, ..]| record::parse(until));
    matches!(until, Ok(SET_ASIDE | CLOSED))
}
