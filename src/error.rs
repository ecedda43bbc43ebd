//! What can go wrong in building or calling a generator.

use std::time::Duration;
use std::{fmt, io};

use crate::os;
use crate::store::error::{StoreError, StoreErrorKind};
use crate::value::error::ValueError;
use crate::value::fingerprint::Fingerprint;
use crate::value::layout::LayoutError;

/// Why a generator could not be built, or a call issued nothing.
///
/// `Debug` has the message too, since that is what `unwrap` and a `main` that fails will print.
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// This tick's sequence numbers are all taken.
    #[non_exhaustive]
    SequenceUsedUp {
        /// How long until the next tick.
        retry_after: Duration,
    },
    /// The clock is behind the last ID issued.
    #[non_exhaustive]
    ClockBehind {
        /// How far behind.
        gap: Duration,
        /// How long until IDs can be issued again, if the clock runs on.
        retry_after: Duration,
        /// The node id, if that last ID may be another process's on this machine.
        shared: Option<u64>,
    },
    /// The window reserved in the store has ended, and has not been renewed yet.
    #[non_exhaustive]
    LeaseExpired {
        /// The node id that was leased.
        node: u64,
    },
    /// No block of tickets is at hand yet.
    TicketsPending,
    /// The ticket counter has reached its end.
    TicketsUsedUp,
    /// The layout's time field has run out.
    #[non_exhaustive]
    TimeUsedUp {
        /// When it ran out, in Unix milliseconds.
        end_ms: u64,
    },
    /// The layout's epoch lies in the future.
    #[non_exhaustive]
    EpochInFuture {
        /// By how much.
        ahead: Duration,
    },
    /// `reserve` was asked for more IDs than one tick holds.
    #[non_exhaustive]
    BlockTooLarge {
        /// The largest block there is.
        max: usize,
    },
    /// A [`Backfill`](crate::Backfill) has used every sequence number of a tick.
    #[non_exhaustive]
    TickFull {
        /// The tick's start, in Unix milliseconds.
        unix_ms: u64,
    },
    /// This is a forked child, which has no lease of its own yet. Tickets, and a generator on a
    /// manual clock without a lease, do not go on in a child at all.
    Forked,
    /// The generator was closed.
    Closed,
    /// A [`Global`](crate::Global) was used before `init`.
    NotInitialized,
    /// A [`Global`](crate::Global) was given a second generator.
    AlreadyInitialized,
    /// The builder was given neither a node id nor a store.
    NoNode,
    /// Another generator on this machine cuts this node id's sequence into other shards.
    #[non_exhaustive]
    NodeInUse {
        /// The node id.
        node: u64,
    },
    /// The store has this node id reserved.
    #[non_exhaustive]
    NodeHeld {
        /// The node id.
        node: u64,
        /// Who reserved it: a host name and a process id.
        holder: String,
        /// How long the reservation still runs, by this machine's clock.
        remaining: Duration,
    },
    /// This node id is set aside in the store, for generators without a lease.
    #[non_exhaustive]
    NodeReserved {
        /// The node id.
        node: u64,
    },
    /// The lease is waiting out its [quarantine](crate::Lease::quarantine).
    #[non_exhaustive]
    Quarantined {
        /// The node id.
        node: u64,
        /// How long the quarantine still runs.
        remaining: Duration,
    },
    /// Another layout on the same store uses a node id that can give the same IDs as ours.
    #[non_exhaustive]
    LayoutsOverlap {
        /// Our node id.
        node: u64,
        /// The other layout, as text.
        other_layout: String,
        /// Its node id.
        other_node: u64,
    },
    /// Every node id in the range is held.
    #[non_exhaustive]
    NoFreeNode {
        /// The range's lowest node id.
        first: u64,
        /// The range's highest node id.
        last: u64,
    },
    /// This machine's clock and the store's disagree by more than the lease allows. Where the store
    /// has no clock, this machine's has just jumped ahead by more than that, and is not trusted yet.
    #[non_exhaustive]
    ClockSkew {
        /// By how much.
        offset: Duration,
        /// Whether this machine is the one ahead.
        ahead: bool,
    },
    /// A request to the store failed.
    Store(StoreError),
    /// The store lost a write that it had acknowledged, as after a restored backup or a dropped
    /// table.
    #[non_exhaustive]
    StoreForgot {
        /// The record's namespace and key.
        key: String,
        /// Whether another process may have been given what this one had reserved.
        may_have_repeated: bool,
    },
    /// A copy of this process, as from one snapshot resumed twice, has renewed its lease. IDs may
    /// have repeated.
    #[non_exhaustive]
    Twin {
        /// The namespace and key of the lease's record.
        key: String,
    },
    /// The store's settings let it lose a write that it has acknowledged, or it will not show them.
    /// [`Durability`](crate::store::Durability) says what is refused for each.
    #[non_exhaustive]
    StoreMayForget {
        /// The store, and those settings.
        settings: String,
    },
    /// The store or the namespace is not the one whose [`Fingerprint`] was expected, or was emptied.
    #[non_exhaustive]
    WrongStore {
        /// The namespace.
        namespace: String,
        /// The fingerprint that was expected, or the first of several.
        expected: Fingerprint,
        /// The one that it has, if any.
        found: Option<Fingerprint>,
    },
    /// A [`Move`](crate::Move) has taken this to another store.
    #[non_exhaustive]
    Moved {
        /// The record's namespace and key.
        key: String,
        /// The new store's location.
        to: String,
    },
    /// A [`Move`](crate::Move) to this store has begun, and has not brought this yet.
    #[non_exhaustive]
    Arriving {
        /// The record's namespace and key.
        key: String,
    },
    /// The new store of a [`Move`](crate::Move) had given out node ids or tickets by itself, so IDs may
    /// have repeated.
    #[non_exhaustive]
    BothStoresUsed {
        /// The namespace.
        namespace: String,
    },
    /// A record in the store is damaged, of a newer format, or made with other settings. It is left
    /// as it is.
    #[non_exhaustive]
    Record {
        /// The record's namespace and key.
        key: String,
        /// What is wrong with it.
        problem: String,
    },
    /// A setting is missing or wrong.
    #[non_exhaustive]
    Setting {
        /// The builder method, environment variable or option.
        name: String,
        /// What is wrong with it.
        problem: String,
    },
    /// The operating system refused a thread, memory or random bits.
    #[non_exhaustive]
    System {
        /// What was being tried.
        action: &'static str,
        /// How it failed.
        kind: io::ErrorKind,
    },
    /// The layout is not valid.
    Layout(LayoutError),
    /// A value does not fit the layout.
    Value(ValueError),
}

impl Error {
    /// How long to wait before trying again, where time alone will mend it. An error that
    /// waits on a store, such as `LeaseExpired`, has none.
    pub fn retry_after(&self) -> Option<Duration> {
        match *self {
            Self::SequenceUsedUp { retry_after } | Self::ClockBehind { retry_after, .. } => {
                Some(retry_after)
            }
            _ => None,
        }
    }

    /// Whether this is the alarm that IDs may have repeated.
    pub fn may_have_repeated(&self) -> bool {
        matches!(
            self,
            Self::StoreForgot { may_have_repeated: true, .. }
                | Self::Twin { .. }
                | Self::BothStoresUsed { .. }
        )
    }

    /// A short name for a metric's label or a log's field, which no release changes.
    ///
    /// It is the variant's name in snake case. For [`Store`](Self::Store) it tells the kind of
    /// failure: `store_no_answer`, `store_transient`, `store_permanent`, or else `store_failed`.
    ///
    /// ```
    /// let error = rimeid::Generator::builder().build().unwrap_err();
    /// assert_eq!(error.name(), "no_node");
    /// ```
    pub fn name(&self) -> &'static str {
        match self {
            Self::SequenceUsedUp { .. } => "sequence_used_up",
            Self::ClockBehind { .. } => "clock_behind",
            Self::LeaseExpired { .. } => "lease_expired",
            Self::TicketsPending => "tickets_pending",
            Self::TicketsUsedUp => "tickets_used_up",
            Self::TimeUsedUp { .. } => "time_used_up",
            Self::EpochInFuture { .. } => "epoch_in_future",
            Self::BlockTooLarge { .. } => "block_too_large",
            Self::TickFull { .. } => "tick_full",
            Self::Forked => "forked",
            Self::Closed => "closed",
            Self::NotInitialized => "not_initialized",
            Self::AlreadyInitialized => "already_initialized",
            Self::NoNode => "no_node",
            Self::NodeInUse { .. } => "node_in_use",
            Self::NodeHeld { .. } => "node_held",
            Self::NodeReserved { .. } => "node_reserved",
            Self::Quarantined { .. } => "quarantined",
            Self::LayoutsOverlap { .. } => "layouts_overlap",
            Self::NoFreeNode { .. } => "no_free_node",
            Self::ClockSkew { .. } => "clock_skew",
            Self::Store(error) => match error.kind() {
                StoreErrorKind::NoAnswer => "store_no_answer",
                StoreErrorKind::Transient => "store_transient",
                StoreErrorKind::Permanent => "store_permanent",
                StoreErrorKind::Unknown => "store_failed",
            },
            Self::StoreForgot { .. } => "store_forgot",
            Self::Twin { .. } => "twin",
            Self::StoreMayForget { .. } => "store_may_forget",
            Self::WrongStore { .. } => "wrong_store",
            Self::Moved { .. } => "moved",
            Self::Arriving { .. } => "arriving",
            Self::BothStoresUsed { .. } => "both_stores_used",
            Self::Record { .. } => "record",
            Self::Setting { .. } => "setting",
            Self::System { .. } => "system",
            Self::Layout(_) => "layout",
            Self::Value(_) => "value",
        }
    }

    /// Whether the same request may well succeed a little later.
    pub(crate) fn may_pass(&self) -> bool {
        matches!(self, Self::Store(error) if error.kind() != StoreErrorKind::Permanent)
    }

    pub(crate) fn forgot(key: String, may_have_repeated: bool) -> Self {
        Self::StoreForgot { key, may_have_repeated }
    }

    pub(crate) fn setting(name: impl Into<String>, problem: impl fmt::Display) -> Self {
        Self::Setting { name: name.into(), problem: problem.to_string() }
    }

    pub(crate) fn system(action: &'static str) -> impl FnOnce(io::Error) -> Self {
        move |error| Self::System { action, kind: error.kind() }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::SequenceUsedUp { retry_after } => write!(
                f,
                "this tick's sequence is used up; try again in {retry_after:?}, or add node ids"
            ),
            Self::ClockBehind { gap, retry_after, shared } => {
                write!(
                    f,
                    "the clock is {gap:?} behind the last ID issued; correct it, try again in \
                     {retry_after:?}, or choose another rollback policy"
                )?;
                match shared.zip(os::usual_folder()).filter(|_| gap.as_secs() >= 10) {
                    Some((node, folder)) => write!(
                        f,
                        ". A process on this machine used node id {node} at that later time. If its \
                         clock was wrong and none of its IDs is kept, stop whatever uses the node \
                         id, and delete {}/*.{node}",
                        folder.display()
                    ),
                    None => Ok(()),
                }
            }
            Self::LeaseExpired { node } => write!(
                f,
                "the lease on node id {node} has run out; IDs resume once it is renewed in \
                 the store"
            ),
            Self::TicketsPending => f.write_str("the next block of tickets has not come; try again"),
            Self::TicketsUsedUp => {
                f.write_str("the ticket counter has reached its end; raise `last` if it can go higher")
            }
            Self::TimeUsedUp { end_ms } => write!(
                f,
                "the layout's time field ran out at Unix ms {end_ms}; check the clock, or move to a \
                 layout that lasts longer"
            ),
            Self::EpochInFuture { ahead } => write!(
                f,
                "the layout's epoch is {} s in the future; check the clock, and that the epoch is \
                 in milliseconds",
                ahead.as_secs()
            ),
            Self::BlockTooLarge { max } => {
                write!(f, "a block lies within one tick and holds at most {max} IDs; use `fill`")
            }
            Self::TickFull { unix_ms } => write!(
                f,
                "the tick at Unix ms {unix_ms} is full; spread these rows over more ticks, or set \
                 another node id aside for the rest"
            ),
            Self::Forked => f.write_str(
                "this belongs to the parent process; a generator with a lease takes its own at the \
                 first `next_id`, and anything else must be built anew after `fork`",
            ),
            Self::Closed => f.write_str("this generator is closed; build a new one"),
            Self::NotInitialized => f.write_str(
                "no generator is set up; call `init` at start-up, or in a test \
                 `override_on_this_thread`",
            ),
            Self::AlreadyInitialized => f.write_str(
                "a generator is already set up; call `init` once, and in tests \
                 `override_on_this_thread`",
            ),
            Self::NoNode => f.write_str(
                "a node id is never guessed: give one with `node`, or a store to take one from with \
                 `lease`; from the environment, set RIMEID_STORE or RIMEID_NODE",
            ),
            Self::NodeInUse { node } => write!(
                f,
                "node id {node} is in use on this machine with another number of sequence shards; \
                 close that generator first, or use another node id"
            ),
            Self::NodeHeld { node, holder, remaining } => write!(
                f,
                "node id {node} is reserved by {holder} for another {remaining:.1?} by this clock; \
                 stop that process, wait, or use another node id"
            ),
            Self::NodeReserved { node } => write!(
                f,
                "node id {node} is set aside for generators without a lease; use another, or free it \
                 with `rimeid nodes free`"
            ),
            Self::Quarantined { node, remaining } => write!(
                f,
                "node id {node} is in quarantine for another {remaining:.1?}, in case the store has \
                 forgotten another holder"
            ),
            Self::LayoutsOverlap { node, other_layout, other_node } => write!(
                f,
                "node id {node} can give the same IDs as node id {other_node} of the layout \
                 {other_layout}, which is in use in the same store; rimeid's docs/layouts.md tells \
                 how to keep them apart"
            ),
            Self::NoFreeNode { first, last } => write!(
                f,
                "no free node id from {first} to {last}; stop a holder, wait for a lease to run \
                 out, or widen the range"
            ),
            Self::ClockSkew { offset, ahead } => write!(
                f,
                "this machine's clock is {offset:.1?} {} the store's, or has just jumped so far; \
                 correct whichever is wrong",
                if *ahead { "ahead of" } else { "behind" }
            ),
            Self::Store(error) => error.fmt(f),
            Self::Twin { key } => write!(
                f,
                "a copy of this process, as from a snapshot that was resumed twice, has written to \
                 the store's record {key}, and IDs may have repeated; rimeid's docs/operating.md tells \
                 what to do"
            ),
            Self::StoreForgot { key, may_have_repeated } => write!(
                f,
                "the store lost an acknowledged write to its record {key}{}; check that the node \
                 ids that were set aside still are, and see rimeid's docs/operating.md",
                if *may_have_repeated {
                    ", and IDs may have repeated if another process drew on it meanwhile"
                } else {
                    ""
                }
            ),
            Self::StoreMayForget { settings } => write!(
                f,
                "{settings}; so the store may forget a write, and IDs could repeat. Change that, or \
                 for a lease turn the quarantine on"
            ),
            Self::WrongStore { namespace, expected, found } => write!(
                f,
                "the namespace {namespace} of this store has {}, and {expected} was expected: it is \
                 another store or namespace, or was emptied; check the store, the namespace and the \
                 layout",
                found.map_or("no fingerprint".into(), |found| format!("the fingerprint {found}"))
            ),
            Self::Moved { key, to } => {
                write!(f, "{key} has moved to {to}; use that store in place of this one")
            }
            Self::Arriving { key } => write!(
                f,
                "{key} has not been moved to this store yet; stop what still uses it on the old \
                 one, and run `rimeid move` again"
            ),
            Self::BothStoresUsed { namespace } => write!(
                f,
                "processes have used {namespace} in the new store too, so IDs or tickets may have \
                 repeated; unless that was only a trial, look for duplicates with `rimeid audit`. \
                 Then run the move again, which goes on above both"
            ),
            Self::Record { key, problem } => write!(f, "the store's record {key} {problem}"),
            Self::Setting { name, problem } => write!(f, "{name}: {problem}"),
            Self::System { action, kind } => write!(f, "could not {action}: {kind}"),
            Self::Layout(error) => error.fmt(f),
            Self::Value(error) => error.fmt(f),
        }
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let capitalized = |word: &str| word[..1].to_ascii_uppercase() + &word[1..];
        let name: String = self.name().split('_').map(capitalized).collect();
        f.debug_tuple(&name).field(&self.to_string()).finish()
    }
}

impl std::error::Error for Error {}

impl From<LayoutError> for Error {
    fn from(error: LayoutError) -> Self {
        Self::Layout(error)
    }
}

impl From<ValueError> for Error {
    fn from(error: ValueError) -> Self {
        Self::Value(error)
    }
}

impl From<StoreError> for Error {
    fn from(error: StoreError) -> Self {
        Self::Store(error)
    }
}
