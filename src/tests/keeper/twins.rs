//! Two copies of one keeper.

use super::*;
use crate::engine::clock::Wall;
use crate::engine::word::Want;

fn copy(stage: &Arc<Stage>, keeper: &Keeper) -> (Keeper, Engine) {
    let wall = Wall::Manual(stage.wall.clone());
    let copy = keeper.copy(stage.clone(), stage.machine(), stage.machine());
    let engine = Parts::of(ours()).on_table(copy.table(), wall);
    (copy, engine)
}

fn is_twin(outcome: Result<(), Error>) -> bool {
    matches!(outcome, Err(Error::Twin { .. }))
}

#[test]
fn the_second_to_renew_raises_the_alarm_and_takes_another_node_id_under_a_new_token() {
    // With no time passed, the two renewals differ in nothing but chance.
    for passed in [0, 200] {
        let stage = Stage::new();
        let (mut first, ours) = stage.start(None);
        let (mut second, theirs) = copy(&stage, &first);
        stage.pass(passed);
        first.renew().unwrap();
        assert!(is_twin(second.renew()));
        assert_eq!((first.renew(), second.renew()), (Ok(()), Ok(())));
        assert!(second.findings().warning.unwrap().to_string().contains("IDs may have repeated"));

        let token = |node: u64| stage.record(node).split('#').nth(1).map(String::from);
        assert_eq!(ours.node(), 0);
        assert!(theirs.node() != 0 && token(theirs.node()) != token(0));
    }
}

#[test]
fn copies_that_are_resumed_after_their_window_repeat_nothing() {
    let stage = Stage::new();
    let (original, _engine) = stage.start(None);
    let mut copies = [(); 3].map(|()| copy(&stage, &original));
    stage.pass(802);
    let mut ids = Vec::new();
    for (keeper, engine) in &mut copies {
        assert!(engine.try_everywhere(Want::ONE).is_err());
        let _ = keeper.renew();
        ids.push(engine.try_everywhere(Want::ONE).unwrap().first);
    }
    assert!(ids[0] != ids[1] && ids[1] != ids[2] && ids[0] != ids[2]);
}

#[test]
fn a_twin_is_found_by_its_release_and_by_a_release() {
    for closes_first in [true, false] {
        let stage = Stage::new();
        let (mut first, _engine) = stage.start(None);
        let (mut second, _theirs) = copy(&stage, &first);
        if closes_first { first.close() } else { first.renew() }.unwrap();
        let record = stage.record(0);
        assert!(is_twin(second.close()));
        assert_eq!(stage.record(0), record);
    }
}

#[test]
fn a_write_without_an_answer_is_its_own_for_only_one_of_them() {
    let stage = Stage::new();
    let (mut first, _engine) = stage.start(None);
    stage.lose_next_answer.store(true, SeqCst);
    assert!(matches!(first.renew(), Err(Error::Store(_))));
    let (mut second, _theirs) = copy(&stage, &first);
    assert_eq!((first.renew(), first.findings().warning), (Ok(()), None));
    assert!(is_twin(second.renew()));
}

#[test]
fn an_older_write_of_its_own_is_no_twin_even_if_it_ends_at_the_same_tick() {
    let stage = Stage::new();
    let (mut keeper, engine) = stage.start(None);
    let backup = stage.record(0);
    keeper.renew().unwrap();
    stage.put(&Name::for_layout(&ours()), "node-0", &backup);
    keeper.renew().unwrap();
    assert!(keeper.findings().alarm.is_some_and(|alarm| !alarm.may_have_repeated()));
    assert_eq!(engine.node(), 0);
}

#[test]
fn two_threads_that_close_in_a_forked_child_give_back_no_tick_that_was_used() {
    let stage = Stage::new();
    let (mut keeper, mut engine) = stage.start(Some(7));
    stage.pass(100);
    engine.try_everywhere(Want::ONE).unwrap();
    engine.begin_closing_in_a_child();
    engine.close().unwrap();
    keeper.close().unwrap();
    assert!(stage.record(7).contains(&format!("until={} released=true", NOW + 101)));
}
