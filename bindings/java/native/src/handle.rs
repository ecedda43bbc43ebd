//! A Rust value that a Java object owns.

use std::marker::PhantomData;
use std::ops::Deref;
use std::ptr;
use std::sync::Arc;

/// The address of a `T`, which is a `long` in Java.
///
/// One that arrives as an argument is valid for the call. `Native` is private to its package, where each
/// class passes only its own address, stays reachable until the call returns, and is freed once, by its
/// cleaner. `close` frees nothing, so it may race with any call.
#[repr(transparent)]
pub struct Handle<T>(i64, PhantomData<T>);

impl<T: Send + Sync> Handle<T> {
    pub(crate) fn new(value: impl Into<Arc<T>>) -> Self {
        Self(Arc::into_raw(value.into()).expose_provenance() as i64, PhantomData)
    }

    /// The value, for an argument that may be 0.
    pub(crate) fn get(&self) -> Option<&T> {
        (self.0 != 0).then(|| &**self)
    }

    pub(crate) fn free(self) {
        // SAFETY: `new` made it, and the cleaner calls this once, when no call can be using it.
        drop(unsafe { Arc::from_raw(ptr::with_exposed_provenance::<T>(self.0 as usize)) });
    }
}

impl<T> Deref for Handle<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        // SAFETY: an argument is valid for the call, as the type's comment argues.
        unsafe { &*ptr::with_exposed_provenance(self.0 as usize) }
    }
}

/// What a method returns beside an exception. Java never sees it.
impl<T> Default for Handle<T> {
    fn default() -> Self {
        Self(0, PhantomData)
    }
}
