//! Keeping a wait within its limit.

use std::time::{Duration, Instant};

use crate::os;

/// How much of a limit one call has spent on waiting.
#[derive(Default)]
pub(crate) struct Patience {
    is_touched: bool,
    since: Option<Instant>,
    asked: Duration,
}

impl Patience {
    /// Whether `pause` more still fits within `limit`.
    pub(crate) fn fits(&self, pause: Duration, limit: Duration) -> bool {
        // Short sleeps overrun and a manual clock's take no time, so both measures are needed.
        let elapsed = self.since.map(|since| since.elapsed()).unwrap_or_default();
        self.asked.max(elapsed).saturating_add(pause) <= limit
    }

    /// Whether nothing has been spent yet.
    pub(crate) fn is_whole(&self) -> bool {
        !self.is_touched
    }

    pub(crate) fn spend(&mut self, pause: Duration) {
        if !std::mem::replace(&mut self.is_touched, true) && !os::IS_BARE {
            self.since = Some(Instant::now());
        }
        self.asked = self.asked.saturating_add(pause);
    }

    /// Spends `pause` if it fits within `limit`.
    pub(crate) fn allows(&mut self, pause: Duration, limit: Duration) -> bool {
        let fits = self.fits(pause, limit);
        self.spend(pause);
        fits
    }
}
