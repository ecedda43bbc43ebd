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

/// What a call reads comes first.
#[repr(C, align(64))]
struct Seeded {
    /// [`fork::copies`] when it was seeded.
    copies: u64,
    drawn_at_ms: u64,
    /// How many of `ready` are not drawn yet.
    left: usize,
    /// A draw is inlined and takes from here, since the cipher's own would cost a rare caller another
    /// page of code.
    ready: [u64; 32],
    cipher: ChaCha12Rng,
}

impl Seeded {
    #[inline(always)]
    fn draw(&mut self) -> u64 {
        if self.left == 0 {
            self.refill();
        }
        self.left -= 1;
        self.ready[self.left % self.ready.len()]
    }

    #[cold]
    #[inline(never)]
    fn refill(&mut self) {
        self.ready.fill_with(|| self.cipher.next_u64());
        self.left = self.ready.len();
    }
}

impl Stream {
    /// The stream, unless it must be seeded anew for a caller whose clock shows `now_ms`.
    #[inline(always)]
    fn if_fresh(&mut self, now_ms: u64) -> Option<&mut Seeded> {
        let seeded = self.0.as_mut()?;
        if seeded.copies != fork::copies() || now_ms.wrapping_sub(seeded.drawn_at_ms) >= JUMP_MS {
            return None;
        }
        seeded.drawn_at_ms = now_ms;
        Some(seeded)
    }

    fn reseed(&mut self, now_ms: u64) -> Result<u64, Error> {
        fork::watch()?;
        let (mut seed, copies) = ([0; 32], fork::copies());
        getrandom::fill(&mut seed)
            .map_err(|_| Error::System { action: "get random bits", kind: io::ErrorKind::Other })?;
        let mut cipher = ChaCha12Rng::from_seed(seed);
        if !os::IS_BARE {
            // The copies of a VM may share the kernel's random state, but hardly the nanosecond.
            cipher.set_stream(os::wall_time().as_nanos() as u64);
        }
        let seeded = Seeded { copies, drawn_at_ms: now_ms, left: 0, ready: [0; 32], cipher };
        Ok(self.0.insert(seeded).draw())
    }
}

thread_local! {
    /// It is never dropped, so a call need not ask whether the thread is shutting down.
    static STREAM: RefCell<ManuallyDrop<Stream>> =
        const { RefCell::new(ManuallyDrop::new(Stream(None))) };
}

/// This thread's next bits, for a caller whose clock shows `now_ms`.
#[inline(always)]
pub(super) fn next(now_ms: u64) -> Result<u64, Error> {
    match STREAM.with(|stream| stream.try_borrow_mut().ok()?.if_fresh(now_ms).map(Seeded::draw)) {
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
#[inline(always)]
pub(super) fn for_a_counter() -> u64 {
    let last_time = STREAM.with(|stream| Some(stream.try_borrow().ok()?.0.as_ref()?.drawn_at_ms));
    next(last_time.unwrap_or_default()).unwrap_or_default()
}
