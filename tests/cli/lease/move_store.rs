//! `move`

use rimeid::store::Directory;
use rimeid::{Generator, Lease};

use crate::User;

const MOVE: &str = "move --from ./old --to ./new";
/// Few node ids, since a move writes three records for each.
const SMALL: &str = "time:41,node:2,sequence:12";

#[test]
fn it_is_run_again_until_no_holder_is_left() {
    let user = User::new();
    let run = |words: &str| user.run_with(&[("RIMEID_LAYOUT", SMALL)], words);
    let lease = Lease::new(Directory::new(user.0.path().join("old")));
    let service =
        Generator::builder().layout(SMALL.parse().unwrap()).node(0).lease(lease).build().unwrap();
    let fingerprint = run("fingerprint --store ./old").out;
    run("nodes reserve 3 --store ./old --label backfill").ends(0, "");
    assert_eq!(run("gen --kind ticket -n 2 --store ./old").out, "1\n2\n");

    run(&format!("{MOVE} --expect 0123456789abcdef")).ends(1, "was expected");
    let first = run(&format!("{MOVE} --json --expect {fingerprint}")).ends(1, "run this again");
    assert!(matches!(&first.objects()[..], [holder] if holder["node"] == 0));
    run("nodes --store ./new").shows("arriving").shows("backfill");
    run("doctor --store ./new").ends(0, "").shows("Run `rimeid move` again");
    run("doctor --store ./old").ends(1, "").shows("has moved to");

    service.close().unwrap();
    for _ in 0..2 {
        assert_eq!(run(MOVE).ends(0, "has moved").lacks("warning").out, "");
    }
    run(&format!("gen --node 0 --store ./new --expect {fingerprint}")).ends(0, "");
    let ticket = run("gen --kind ticket --store ./new").ends(0, "").out;
    assert!(ticket.trim().parse::<u64>().unwrap() > 2);
    for words in ["gen", "gen --kind ticket"] {
        run(&format!("{words} --store ./old")).ends(1, "has moved to");
    }
}

#[test]
fn it_tells_of_layouts_that_stay_behind() {
    let user = User::new();
    for layout in [SMALL, "time:41,node:1,sequence:4"] {
        user.run(&format!("gen --store ./old --layout {layout}")).ends(0, "");
    }
    let said = user.run(&format!("{MOVE} --layout {SMALL}")).ends(0, "were not moved").err;
    let options = said.split_once("run this with ").unwrap().1.lines().next().unwrap();
    user.run(&format!("{MOVE} {options}")).ends(0, "has moved").lacks("were not moved");
}

#[test]
fn a_mistyped_store_moves_nothing_and_shows_no_password() {
    let user = User::new();
    user.run("move --from postgress://u:hunter2@h --to .").ends(2, "--from").lacks("hunter2");
    user.run("move --from . --to u:hunter2@h").ends(2, "--to").lacks("hunter2");
    user.run(MOVE).ends(2, "nothing to move");
    user.run("gen --store ./old").ends(0, "");
    user.run("move --from ./old --to ./old/.").ends(2, "the old store itself");
    user.run("gen --store ./old").ends(0, "");
}
