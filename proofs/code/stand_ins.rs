//! What the engine uses that no ID depends on. The clock here may answer anything at any time.

pub use std::sync::atomic::AtomicU64;
use std::time::Duration;

use crate::prover::{any, any_up_to, claim, ignore};
use crate::value::layout::Layout;

pub fn any_duration() -> Duration {
    Duration::new(any(), any_up_to(999_999_999) as u32)
}

pub struct Source;

#[derive(Clone, Copy, Debug)]
pub struct Pace;

pub struct Ruler;

impl Ruler {
    pub fn new(_: &Layout) -> Self {
        Self
    }
}

pub struct Timer;

impl Timer {
    pub const HOT_BYTES: usize = 0;

    pub fn tick(&self, _: &Source, _: &Ruler, _: impl Fn() -> bool) -> u64 {
        any()
    }
}

/// A theorem is about a call's last try, whose CAS does not fail.
pub fn back_off() {
    claim(false);
    ignore();
}

/// A shard wants its word for ever, and the prover knows no heap to leak it on.
pub fn for_ever<T>(value: &T) -> &'static T {
    // SAFETY: each theorem drops its shard before its word.
    unsafe { &*std::ptr::from_ref(value) }
}
