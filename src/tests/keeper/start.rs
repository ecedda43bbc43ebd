//! Which node ids a keeper picks, and how long it tries.

use std::collections::BTreeSet;

use super::*;
use crate::Rollback;

fn with_a_spare(stage: &Arc<Stage>) -> Result<(Keeper, Engine), Error> {
    Parts { rollback: Rollback::Spare, ..Parts::of(ours()) }.leased(
        &stage.lease().within(..4),
        &stage.machine(),
        None,
    )
}

#[test]
fn it_picks_at_random_and_leaves_few_records() {
    let pick = |stage: &Arc<Stage>, seed| {
        let machine = Machine::new(&stage.wall, &stage.steady, Some(seed));
        let (mut keeper, engine) =
            Parts::of(ours()).leased(&stage.lease(), &machine, None).unwrap();
        (keeper.close().unwrap(), engine.node()).1
    };
    let on_new_stores = BTreeSet::from_iter((0..200).map(|seed| pick(&Stage::new(), seed)));
    let stage = Stage::new();
    let on_one = BTreeSet::from_iter((0..200).map(|seed| pick(&stage, seed)));
    assert!(on_new_stores.len() > 160, "{on_new_stores:?}");
    assert_eq!(on_one.len(), 16);
}

#[test]
fn it_gives_up_after_64_lost_races() {
    let (stage, mut term) = (Stage::new(), 0);
    stage.follow(move |stage, request| {
        term += 1;
        (request == "swap node-0").then(|| stage.put_node(&ours(), 0, held(term, NOW, "rival")));
        if term < 1000 { Ok(()) } else { Err(StoreError::permanent("enough")) }
    });
    let error = stage.start_with(&stage.lease(), Some(0)).err().unwrap();
    assert!(error.to_string().contains("claimed node id 0 first"));
    assert_eq!(stage.asked("swap node-0").len(), 64);
}

#[test]
fn its_only_spare_is_the_node_id_that_rested_longest() {
    let stage = Stage::new();
    for (node, rested) in [(1, 10), (2, 20), (3, 5)] {
        stage.put_node(&ours(), node, held(1, NOW - rested, "old"));
    }
    with_a_spare(&stage).unwrap();
    assert_eq!(stage.asked("swap node"), ["swap node-0", "swap node-2"]);
}

/// Has the first claim of node id 1 fail, after `meanwhile`. Each reading of the store's clock takes
/// `delay` milliseconds.
fn hold_up_the_spare(stage: &Stage, delay: u64, meanwhile: impl FnOnce(&Stage) + Send + 'static) {
    let mut meanwhile = Some(meanwhile);
    stage.follow(move |stage, request| {
        stage.pass(if request == "now" { delay } else { 0 });
        let held_up = meanwhile.take_if(|_| request == "swap node-1").map(|run| run(stage));
        held_up.map_or(Ok(()), |()| Err(StoreError::transient("busy")))
    });
}

#[test]
fn it_renews_what_it_has_while_it_waits_for_the_rest() {
    for (took, writes) in [(199, 1), (200, 2)] {
        let stage = Stage::new();
        hold_up_the_spare(&stage, 0, move |stage| stage.pass(took));
        with_a_spare(&stage).unwrap();
        assert_eq!(stage.asked("swap node-0").len(), writes);
    }
}

#[test]
fn a_store_that_forgets_meanwhile_only_delays_it() {
    let stage = Stage::new();
    hold_up_the_spare(&stage, 100, |stage| stage.put_node(&ours(), 0, held(0, 0, "old")));
    let (keeper, _engine) = with_a_spare(&stage).unwrap();
    assert!(matches!(
        keeper.findings().warning,
        Some(Error::StoreForgot { may_have_repeated: false, .. })
    ));
}
