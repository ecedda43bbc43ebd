//! Random bits from ChaCha12: a stream for each thread, seeded by the OS.
//!
//! Two copies of a process would draw the same bits. So a stream is seeded anew after `fork`, after
//! [`after_restore`](crate::after_restore), and when the time has jumped since its last draw, as it
//! has when a snapshot is resumed.

use std::cell::RefCell;
use std::io;
use std::mem::ManuallyDrop;

use chacha20::ChaCha12Rng;
use chacha20::rand_core::{Rng, SeedableRng};

use crate::error::Error;
use crate::os;
use crate::process::fork;

/// A pause of this many milliseconds cannot be told from a jump. It costs one system call.
const JUMP_MS: u64 = 100;

struct Stream(Option<Seeded>);

struct Seeded {
    bits: ChaCha12Rng,
    /// [`fork::copies`] when it was seeded.
    copies: u64,
    drawn_at_ms: u64,
}

impl Stream {
    /// The stream, unless it must be seeded anew for a caller whose clock shows `now_ms`.
    #[inline(always)]
    fn if_fresh(&mut self, now_ms: u64) -> Option<&mut ChaCha12Rng> {
        let Seeded { bits, copies, drawn_at_ms } = self.0.as_mut()?;
        if *copies != fork::copies() || now_ms.wrapping_sub(*drawn_at_ms) >= JUMP_MS {
            return None;
        }
        *drawn_at_ms = now_ms;
        Some(bits)
    }

    fn reseed(&mut self, now_ms: u64) -> Result<u64, Error> {
        fork::watch()?;
        let (mut seed, copies) = ([0; 32], fork::copies());
        getrandom::fill(&mut seed)
            .map_err(|_| Error::System { action: "get random bits", kind: io::ErrorKind::Other })?;
        let mut bits = ChaCha12Rng::from_seed(seed);
        if !os::IS_BARE {
            // The copies of a VM may share the kernel's random state, but hardly the nanosecond.
            bits.set_stream(os::wall_time().as_nanos() as u64);
        }
        Ok(draw(&mut self.0.insert(Seeded { bits, copies, drawn_at_ms: now_ms }).bits))
    }
}

/// There is one copy of this, which seeding has run already. A copy in the caller would take a page
/// fault at its first refill, in the middle of some later request.
#[inline(never)]
fn draw(stream: &mut ChaCha12Rng) -> u64 {
    stream.next_u64()
}

thread_local! {
    /// It is never dropped, so a call need not ask whether the thread is shutting down.
    static STREAM: RefCell<ManuallyDrop<Stream>> =
        const { RefCell::new(ManuallyDrop::new(Stream(None))) };
}

/// This thread's next bits, for a caller whose clock shows `now_ms`.
#[inline(always)]
pub(super) fn next(now_ms: u64) -> Result<u64, Error> {
    match STREAM.with(|stream| stream.try_borrow_mut().ok()?.if_fresh(now_ms).map(draw)) {
        Some(bits) => Ok(bits),
        None => reseed(now_ms),
    }
}

/// A signal handler that has interrupted a draw leaves the thread's stream alone, and seeds another.
#[cold]
#[inline(never)]
fn reseed(now_ms: u64) -> Result<u64, Error> {
    STREAM.with(|stream| match stream.try_borrow_mut() {
        Ok(mut stream) => stream.reseed(now_ms),
        Err(_) => Stream(None).reseed(now_ms),
    })
}

/// Bits for where a counter starts, which need not differ between copies.
pub(super) fn for_a_counter() -> u64 {
    let last_time = STREAM.with(|stream| Some(stream.try_borrow().ok()?.0.as_ref()?.drawn_at_ms));
    next(last_time.unwrap_or_default()).unwrap_or_default()
}
