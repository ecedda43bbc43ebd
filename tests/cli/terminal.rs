//! What the command does only for someone at a terminal.

use std::fs::File;
use std::io::Write;
use std::os::fd::FromRawFd;
use std::ptr::null_mut;

use crate::User;

/// The keyboard's end of a new terminal, and the program's.
fn terminal() -> (File, File) {
    let (mut ours, mut theirs) = (0, 0);
    // SAFETY: the two pointers are to live values, and the others may be null.
    let status =
        unsafe { libc::openpty(&mut ours, &mut theirs, null_mut(), null_mut(), null_mut()) };
    assert_eq!(status, 0);
    // SAFETY: both descriptors are new, and nothing else owns them.
    unsafe { (File::from_raw_fd(ours), File::from_raw_fd(theirs)) }
}

#[test]
fn freeing_a_node_id_asks_first_if_someone_can_see_the_question_and_answer_it() {
    let user = User::new();
    for (options, is_seen, typed, is_freed) in [
        ("", true, "no\n", false),
        ("", true, "Y\n", true),
        ("--yes", true, "no\n", true),
        ("", false, "no\n", true),
    ] {
        user.run("nodes reserve 0..1 --store .").ends(0, "");
        let (mut keyboard, theirs) = terminal();
        keyboard.write_all(typed.as_bytes()).unwrap();
        let mut command = user.command(&format!("nodes free 0 --store . {options}"));
        if is_seen {
            command.stderr(theirs.try_clone().unwrap());
        }
        assert_eq!(command.stdin(theirs).output().unwrap().status.success(), is_freed);
        let state = &user.run("nodes --store . --json").objects()[0]["state"];
        assert_eq!(state != "reserved", is_freed, "{options} {typed}");
    }
}
