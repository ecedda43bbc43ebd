//! The random name of a namespace.

use std::fmt;

/// What tells one namespace of one store from every other: 16 hex digits, drawn at its first use.
///
/// Give it to [`Lease::expect`](crate::Lease::expect) or
/// [`TicketsBuilder::expect`](crate::TicketsBuilder::expect), and a process that is pointed at the
/// wrong store does not start. It is no secret.
///
/// ```
/// use rimeid::store::{self, Memory, Name};
/// use rimeid::{Generator, Layout, Lease};
///
/// let ours = Memory::new();
/// let fingerprint = store::fingerprint(ours.clone(), &Name::for_layout(&Layout::DEFAULT))?;
/// let start = |store| Generator::builder().lease(Lease::new(store).expect(fingerprint)).build();
/// assert!(start(ours).is_ok() && start(Memory::new()).is_err());
/// # Ok::<(), rimeid::Error>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Fingerprint(pub(crate) u64);

impl fmt::Display for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

impl fmt::Debug for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Fingerprint({self})")
    }
}
