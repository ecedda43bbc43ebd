//! The signals that ask a command to stop.

use crate::failure::{Failure, Outcome};

/// Calls `stop` from a thread of its own on Ctrl-C, SIGTERM or SIGHUP. A signal that the process was
/// started with ignored, as by `nohup`, stays ignored. Call it before any other thread is started.
pub fn on_stop(stop: fn()) -> Outcome {
    #[cfg(unix)]
    let _ignored = [libc::SIGINT, libc::SIGTERM, libc::SIGHUP].map(unix::Ignored::keep);
    ctrlc::set_handler(stop).map_err(Failure::runtime)
}

#[cfg(unix)]
mod unix {
    use std::{mem, ptr};

    use libc::c_int;

    /// A signal that is ignored again when this is dropped, since `ctrlc` takes all three or none.
    pub struct Ignored(c_int);

    impl Ignored {
        /// If `signal` is ignored, blocks it, so that it cannot reach a handler in the meantime.
        pub fn keep(signal: c_int) -> Option<Self> {
            // SAFETY: zeros are a valid `sigaction` and `sigset_t`, and both outlive the calls.
            unsafe {
                let (mut action, mut set) = (mem::zeroed::<libc::sigaction>(), mem::zeroed());
                libc::sigaction(signal, ptr::null(), &mut action);
                if action.sa_sigaction != libc::SIG_IGN {
                    return None;
                }
                libc::sigemptyset(&mut set);
                libc::sigaddset(&mut set, signal);
                libc::pthread_sigmask(libc::SIG_BLOCK, &set, ptr::null_mut());
            }
            Some(Self(signal))
        }
    }

    impl Drop for Ignored {
        fn drop(&mut self) {
            // SAFETY: the call takes no pointers, and installs no handler.
            unsafe { libc::signal(self.0, libc::SIG_IGN) };
        }
    }
}
