//! UUIDv4s whose bits come straight from the OS. A stream that the process kept between calls would
//! go on alike in every copy of a snapshot.

use std::time::UNIX_EPOCH;

use rimeid::uuid::Uuid;

/// `count` new UUIDs, for one system call.
pub fn draw(count: usize) -> Result<impl Iterator<Item = Uuid>, String> {
    let mut random = vec![[0; 16]; count];
    getrandom::fill(random.as_flattened_mut())
        .map_err(|why| format!("cannot get random bits: {why}"))?;
    // The copies of a VM may share the kernel's random state, but hardly the nanosecond.
    let now = UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
    let mixed = random.into_iter().map(move |bytes| u128::from_be_bytes(bytes) ^ now);
    Ok(mixed.map(|bits| uuid::Builder::from_random_bytes(bits.to_be_bytes()).into_uuid()))
}

#[cfg(all(test, unix))]
mod tests {
    use std::io::{self, Read, Write};

    use super::*;

    #[test]
    fn a_copy_of_the_process_draws_others() {
        let next = || draw(1).unwrap().next().unwrap().into_bytes();
        next();
        let (mut reader, mut writer) = io::pipe().unwrap();
        // SAFETY: the child takes no lock but the allocator's, which `fork` leaves usable.
        if unsafe { libc::fork() } == 0 {
            let _ = writer.write_all(&next());
            // SAFETY: the call takes no pointers.
            unsafe { libc::_exit(0) };
        }
        drop(writer);
        let mut theirs = [0; 16];
        reader.read_exact(&mut theirs).unwrap();
        // The high half, which the time leaves alone.
        assert_ne!(theirs[..8], next()[..8]);
    }
}
