//! Copying a process as a VM's snapshot does: with its threads and all of its memory, and without
//! the C library or rimeid being told.

use std::sync::{Arc, Mutex};
use std::{fs, ptr, slice, thread};

type Work = Box<dyn FnOnce() + Send>;

/// rimeid's background threads, which start only after the copy.
pub struct Snapshot(Arc<Mutex<Vec<Work>>>);

impl Snapshot {
    pub fn prepare() -> Self {
        let held_back = Arc::new(Mutex::new(Vec::new()));
        let theirs = Arc::clone(&held_back);
        let hold_back = move |builder: thread::Builder, work| {
            theirs.lock().unwrap().push(work);
            builder.spawn(|| ())
        };
        rimeid::spawn_threads_with(hold_back).unwrap();
        Self(held_back)
    }

    /// Returns in both processes, and tells whether this is the copy. That ends with the original.
    pub fn resume_twice(self) -> bool {
        stop_sharing_memory();
        // A thread that is still ending could hold one of the allocator's locks.
        rimeid_servers::wait_until("the other threads ended", || {
            fs::read_dir("/proc/self/task").unwrap().count() <= 2
        });
        // SAFETY: the only other thread is the test runner's, which waits and holds no lock.
        let is_copy = unsafe { libc::syscall(libc::SYS_clone, libc::SIGCHLD, 0, 0, 0, 0) } == 0;
        if is_copy {
            // SAFETY: no argument is a pointer.
            unsafe { libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL) };
            // SAFETY: the copy has one thread.
            unsafe { std::env::set_var("RIMEID_MACHINE", "none") };
        }
        for work in self.0.lock().unwrap().drain(..) {
            thread::spawn(work);
        }
        is_copy
    }
}

/// The words lie in memory that a child shares with its parent, but two VMs do not.
fn stop_sharing_memory() {
    let maps = fs::read_to_string("/proc/self/maps").unwrap();
    for line in maps.lines().filter(|line| line.contains(" rw-s ")) {
        let (start, end) = line.split(' ').next().unwrap().split_once('-').unwrap();
        let [start, end] = [start, end].map(|it| usize::from_str_radix(it, 16).unwrap());
        let (place, len) = (ptr::with_exposed_provenance_mut::<u8>(start), end - start);
        let access = libc::PROT_READ | libc::PROT_WRITE;
        let kind = libc::MAP_PRIVATE | libc::MAP_ANON | libc::MAP_FIXED;
        // SAFETY: no other thread uses the mapping, and it is replaced by one with the same bytes.
        unsafe {
            let bytes = slice::from_raw_parts(place, len).to_vec();
            assert_eq!(libc::mmap(place.cast(), len, access, kind, -1, 0), place.cast());
            place.copy_from(bytes.as_ptr(), len);
        }
    }
}
