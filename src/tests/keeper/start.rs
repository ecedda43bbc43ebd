//! Which node ids a keeper picks, and how long it tries.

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
fn after_any_lost_race_it_picks_at_random() {
    let (own, registry) = (Name::for_layout(&ours()), Name::trusted("rimeid.layouts"));
    let layout = record::write(&[("layout", &ours())]);
    for (space, key, text) in [
        (own.clone(), "layout".into(), layout.clone()),
        (registry, own.to_string(), layout),
        (own, "node-0".into(), held(1, END, "rival").text(&ours(), 0)),
    ] {
        let (stage, race) = (Stage::new(), format!("swap {key}"));
        stage.follow(move |stage, request| {
            (request == race).then(|| stage.put(&space, &key, &text));
            Ok(())
        });
        assert!(stage.start(None).1.shard(0).node > 1);
    }
    assert_eq!(Stage::new().start(None).1.shard(0).node, 0);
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
