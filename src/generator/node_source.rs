//! All that a builder knows of a lease.

use std::sync::Arc;
use std::time::Duration;

use crate::engine::clock::Wall;
use crate::engine::{Renewal, Sharding, Table};
use crate::error::Error;
use crate::report::Reporter;
use crate::value::layout::Layout;

/// Hands a generator its node ids.
pub(crate) trait NodeSource: Send + Sync {
    /// How many node ids it picks when none is given, and how many spares it adds.
    fn counts(&self) -> (usize, usize);
    /// What a generator of this layout reports as, unless it is given a name.
    fn name(&self, layout: &Layout) -> String;
    fn start(self: Box<Self>, request: NodeRequest) -> Result<(Table, Arc<dyn Renewal>), Error>;
}

/// What a generator asks of its [`NodeSource`].
pub(crate) struct NodeRequest {
    pub(crate) sharding: Sharding,
    pub(crate) wall: Wall,
    /// How far ahead of the clock the generator may borrow ticks.
    pub(crate) lead: Duration,
    /// Node ids in ordinary use; `None` stands for any free one.
    pub(crate) nodes: Vec<Option<u64>>,
    pub(crate) spares: Vec<Option<u64>>,
    pub(crate) reporter: Reporter,
}
