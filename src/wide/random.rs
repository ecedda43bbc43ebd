//! Random bits from ChaCha12: a stream for each thread, seeded by the OS, and anew after `fork`.

use std::cell::RefCell;
use std::io;

use chacha20::ChaCha12Rng;
use chacha20::rand_core::{Rng, SeedableRng};

use crate::error::Error;
use crate::fork::Origin;

thread_local! {
    static STREAM: RefCell<Option<(Origin, ChaCha12Rng)>> = const { RefCell::new(None) };
}

#[inline]
pub(super) fn next() -> Result<u64, Error> {
    let drawn = STREAM.try_with(|stream| match stream.try_borrow_mut().as_deref_mut() {
        Ok(Some((origin, stream))) if origin.is_here() => Some(stream.next_u64()),
        _ => None,
    });
    drawn.ok().flatten().map_or_else(reseed, Ok)
}

#[cold]
fn reseed() -> Result<u64, Error> {
    let mut seed = [0; 32];
    getrandom::fill(&mut seed)
        .map_err(|_| Error::System { action: "get random bits", kind: io::ErrorKind::Other })?;
    let (origin, mut fresh) = (Origin::here()?, ChaCha12Rng::from_seed(seed));
    let drawn = fresh.next_u64();
    // A thread that is shutting down has nowhere to keep it, and seeds again next time.
    let _ = STREAM
        .try_with(|stream| stream.try_borrow_mut().map(|mut kept| *kept = Some((origin, fresh))));
    Ok(drawn)
}
