//! The directory store, with what a file system can put in its way.

use std::fs::{self, File};

use rimeid::store::{Directory, Durability, Store, StoreError};

use crate::support::*;

#[test]
fn a_directory_bears_what_a_crash_leaves_and_gives_up_on_a_kept_lock() {
    let folder = tempfile::tempdir().unwrap();
    let (store, space, key) = (Directory::new(&folder), name("space"), name("key"));
    assert_eq!(store.compare_and_swap(&space, &key, None, "old"), Ok(true));
    fs::write(folder.path().join("space/.key.new"), "half a long reco").unwrap();
    assert_eq!(store.list(&space), Ok(vec![(key.clone(), "old".into())]));

    let lock = File::open(folder.path().join("space/.key.lock")).unwrap();
    lock.lock().unwrap();
    assert!(
        store.clone().timeout(ms(50)).compare_and_swap(&space, &key, Some("old"), "late").is_err()
    );
    // The request that was given up on ends by the same time-out, on its own thread.
    std::thread::sleep(ms(100));
    lock.unlock().unwrap();
    std::thread::sleep(ms(20));
    assert_eq!(store.compare_and_swap(&space, &key, Some("old"), "new"), Ok(true));
    assert_eq!(store.get(&space, &key), Ok(Some("new".into())));
}

#[cfg(unix)]
#[test]
fn what_is_no_readable_file_blocks_no_other_key_and_is_not_missing() {
    let folder = tempfile::tempdir().unwrap();
    let (store, space) = (Directory::new(&folder), name("space"));
    assert_eq!(store.compare_and_swap(&space, &name("good"), None, "1"), Ok(true));
    let path = |key: &str| folder.path().join("space").join(key);
    fs::create_dir(path("node-3")).unwrap();
    fs::create_dir(path("lost+found")).unwrap();
    std::os::unix::fs::symlink("nowhere", path("dangling")).unwrap();
    std::os::unix::fs::symlink("loop", path("loop")).unwrap();
    make_pipe(&path("pipe"));

    let listed = store.list(&space).unwrap();
    assert_eq!(listed.len(), 5);
    for (key, text) in listed.iter().filter(|(key, _)| key.as_str() != "good") {
        assert!(text.starts_with("not a record: "), "{text}");
        assert_eq!(store.get(&space, key), Ok(Some(text.clone())));
        assert_eq!(store.compare_and_swap(&space, key, None, "1"), Ok(false));
        assert_says(store.compare_and_swap(&space, key, Some(text), "1"), "move it away");
    }
    assert_eq!(store.compare_and_swap(&space, &name("good"), Some("1"), "2"), Ok(true));
}

#[test]
fn a_directorys_errors_tell_whether_to_try_again() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let error = Directory::new(file.path()).compare_and_swap(&name("a"), &name("b"), None, "1");
    assert_kind(error, StoreError::permanent);
    #[cfg(unix)]
    assert_kind(Directory::new(file.path()).get(&name("a"), &name("b")), StoreError::permanent);
}

#[track_caller]
fn assert_kind<T>(result: Result<T, StoreError>, kind: fn(String) -> StoreError) {
    let error = result.err().expect("an error");
    assert_eq!(error, kind(error.to_string()));
}

#[cfg(unix)]
fn make_pipe(path: &std::path::Path) {
    assert!(std::process::Command::new("mkfifo").arg(path).status().unwrap().success());
}

#[cfg(target_os = "linux")]
#[test]
fn a_store_that_hangs_costs_eight_threads_and_a_forked_child_none() {
    in_own_process(
        |_| {},
        || {
            let folder = tempfile::tempdir().unwrap();
            let (store, space) = (Directory::new(&folder), name("space"));
            fs::create_dir(folder.path().join("space")).unwrap();
            // Opening a pipe for writing hangs until it has a reader.
            let lock = folder.path().join("space/.key.lock");
            make_pipe(&lock);
            let threads = || fs::read_dir("/proc/self/task").unwrap().count();
            let (before, hasty) = (threads(), store.clone().timeout(ms(5)));
            for _ in 0..50 {
                let swapped = hasty.compare_and_swap(&space, &name("key"), Some("1"), "2");
                assert_kind(swapped, StoreError::no_answer);
            }
            assert_eq!(threads() - before, 8);
            assert_says(store.list(&space), "no more are sent");

            // SAFETY: the child makes one request and ends, and the other threads hold no lock.
            let status = unsafe {
                let (child, mut status) = (libc::fork(), -1);
                if child == 0 {
                    libc::_exit(store.list(&space).is_err().into());
                }
                libc::waitpid(child, &mut status, 0);
                status
            };
            assert_eq!(status, 0);

            let _reader = File::open(lock).unwrap();
            eventually("requests resumed", || store.list(&space).is_ok());
        },
    );
}

#[test]
fn a_directory_refuses_what_is_a_device_where_there_are_such() {
    let folder = tempfile::tempdir().unwrap();
    let store = Directory::new(folder.path());
    let write = |space: &str, key: &str| {
        store.compare_and_swap(&space.parse().unwrap(), &key.parse().unwrap(), None, "1")
    };
    for name in ["nul", "con", "aux.orders", "com1", "lpt9.a.b"] {
        for outcome in [write(name, "key"), write("space", name)] {
            match cfg!(any(windows, rimeid_portable)) {
                true => assert!(outcome.unwrap_err().to_string().contains("a device on Windows")),
                false => assert_eq!(outcome, Ok(true)),
            }
        }
    }
    for name in ["null", "console", "com", "com10", "a.nul"] {
        assert_eq!(write(name, name), Ok(true));
    }
}

#[test]
fn a_swap_waits_for_a_lock_that_is_held_briefly() {
    let folder = tempfile::tempdir().unwrap();
    let (store, space, key) =
        (Directory::new(&folder).timeout(ms(60_000)), name("space"), name("key"));
    assert_eq!(store.compare_and_swap(&space, &key, None, "old"), Ok(true));
    let lock = File::open(folder.path().join("space/.key.lock")).unwrap();
    lock.lock().unwrap();
    let swap = std::thread::spawn(move || store.compare_and_swap(&space, &key, Some("old"), "new"));
    std::thread::sleep(ms(50));
    lock.unlock().unwrap();
    assert_eq!(swap.join().unwrap(), Ok(true));
}

#[cfg(target_os = "linux")]
#[test]
fn a_file_that_cannot_be_read_is_one_bad_record_but_a_lack_of_descriptors_is_an_error() {
    use std::os::unix::fs::PermissionsExt;

    let test = || {
        // SAFETY: the call takes no pointer. It fails unless we are root, who may read anything.
        unsafe { libc::seteuid(65_534) };
        let folder = tempfile::tempdir().unwrap();
        let allow = |path: &str, mode| {
            fs::set_permissions(folder.path().join(path), fs::Permissions::from_mode(mode)).unwrap()
        };
        let (store, space, key) = (Directory::new(folder.path().join("a/b")), name("c"), name("d"));
        fs::create_dir_all(folder.path().join("a/b")).unwrap();
        allow("a", 0o100);
        assert_eq!(store.compare_and_swap(&space, &key, None, "1"), Ok(true));
        allow("a", 0o700);

        assert_says(without_descriptors(|| store.get(&space, &key)), "Too many open files");
        allow("a/b/c/d", 0);
        assert!(store.get(&space, &key).unwrap().unwrap().starts_with("not a record: "));
    };
    in_own_process(|_| {}, test);
}

#[test]
fn a_directory_tells_where_it_is_and_whether_its_file_system_lasts() {
    let here = std::env::current_dir().unwrap();
    assert_eq!(Directory::new("ids").location().unwrap(), here.join("ids").to_str().unwrap());
    let file = tempfile::NamedTempFile::new().unwrap();
    assert_kind(Directory::new(file.path()).durability(), StoreError::permanent);

    let doubt = |path: &std::path::Path| match Directory::new(path).durability().unwrap() {
        Durability::Unknown(why) => why,
        other => panic!("{other:?}"),
    };
    if cfg!(any(not(target_os = "linux"), rimeid_portable)) {
        assert!(doubt(&here).contains("cannot be read"));
        return;
    }
    let in_memory = tempfile::tempdir_in("/dev/shm").unwrap();
    let unmade = in_memory.path().join("not/yet");
    assert!(doubt(&unmade).contains("on tmpfs") && doubt(&unmade).contains("tickets"));
    assert_eq!(fs::read_dir(&in_memory).unwrap().count(), 0);
    // No disk is sure to be there, but this is of no kind that is doubted.
    assert_eq!(Directory::new("/proc").durability(), Ok(Durability::Sound));
}
