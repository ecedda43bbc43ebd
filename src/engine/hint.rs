//! Hints to the compiler and the CPU. They change how long a call takes, and nothing else.

/// Moves the branch that calls it out of the straight line of code, which a rare caller has to fetch
/// from memory.
#[cold]
#[inline]
pub(crate) fn cold_path() {}

/// Starts to fetch the cache line at `address`, and does not wait for it. Any address will do.
#[inline(always)]
pub(crate) fn prefetch<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 CPU has the instruction, and it cannot fault.
    unsafe {
        std::arch::x86_64::_mm_prefetch(address.cast(), std::arch::x86_64::_MM_HINT_T0);
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: the instruction writes nothing, and cannot fault.
    unsafe {
        std::arch::asm!("prfm pstl1keep, [{}]", in(reg) address, options(nostack, preserves_flags));
    }
    let _ = address;
}
