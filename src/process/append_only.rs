//! A list that grows behind a shared reference, whose items never move, and which is read with no lock.

use std::iter;
use std::sync::OnceLock;

use super::fork::Latch;

pub(crate) struct AppendOnly<T>(OnceLock<Box<(T, Self)>>);

impl<T> AppendOnly<T> {
    pub(crate) const fn new() -> Self {
        Self(OnceLock::new())
    }

    #[inline(always)]
    pub(crate) fn is_empty(&self) -> bool {
        self.0.get().is_none()
    }

    /// Oldest first.
    #[inline(always)]
    pub(crate) fn iter(&self) -> impl Iterator<Item = &T> {
        self.links().map(|link| &link.0)
    }

    /// The latch keeps other writers out, and keeps `fork` from copying a link that is half made.
    pub(crate) fn push(&self, item: T, _: &Latch) -> &T {
        let end = self.links().last().map_or(self, |link| &link.1);
        &end.0.get_or_init(|| Box::new((item, Self::new()))).0
    }

    #[inline(always)]
    fn links(&self) -> impl Iterator<Item = &(T, Self)> {
        iter::successors(self.0.get(), |link| link.1.0.get()).map(|link| &**link)
    }
}

impl<T> Drop for AppendOnly<T> {
    /// Link by link, so that a long list needs no deep stack.
    fn drop(&mut self) {
        while let Some(mut link) = self.0.take() {
            self.0 = std::mem::take(&mut link.1.0);
        }
    }
}
