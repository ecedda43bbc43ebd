//! What a holder asks of its store, and how often.

use super::*;

const RENEWAL: [&str; 2] = ["now", "swap node-0"];
const SURVEY: &str = "list rimeid.layouts";
const READING: &str = "list tn10s2-1000000ns-0";
const DAY: u64 = 86_400_000;

#[test]
fn of_many_holders_only_some_read_the_whole_namespace_in_a_window() {
    let readings = |others| {
        let stage = Stage::new();
        (1..=others).for_each(|node| stage.put_node(&ours(), node, held(1, NOW + DAY, "other")));
        let machine = Machine::new(&stage.wall, &stage.steady, Some(1));
        let (mut keeper, _engine) =
            Parts::of(ours()).leased(&stage.lease(), &machine, Some(0)).unwrap();
        stage.asked("");
        for _ in 0..100 {
            stage.pass(800);
            keeper.renew().unwrap();
        }
        stage.asked(READING).len()
    };
    assert_eq!(readings(15), 100);
    assert!((3..=20).contains(&readings(160)));
}

#[test]
fn holders_that_started_together_take_turns_from_their_first_window() {
    let stage = Stage::new();
    stage.follow(|stage, request| {
        // After the holder has read the namespace, and before it picks a node id.
        if request == "now" {
            (0..1000).for_each(|node| stage.put_node(&ours(), node, held(1, NOW + DAY, "other")));
        }
        Ok(())
    });
    let machine = Machine::new(&stage.wall, &stage.steady, Some(1));
    let (mut keeper, _engine) = Parts::of(ours()).leased(&stage.lease(), &machine, None).unwrap();
    stage.asked("");
    stage.pass(800);
    keeper.renew().unwrap();
    assert_eq!(stage.asked("list"), [SURVEY]);
}

#[test]
fn once_a_window_a_renewal_that_went_well_looks_for_other_layouts() {
    let stage = Stage::new();
    let (mut keeper, _engine) = stage.start(None);
    stage.asked("");
    for (passed, took, outcome, surveys) in [
        (799, 0, Ok(()), false),
        (1, 0, Ok(()), true),
        (800, 0, Err(StoreError::new("it is down")), false),
        (0, 100, Ok(()), false),
        (0, 99, Ok(()), true),
    ] {
        stage.pass(passed);
        stage.follow(move |stage, request| match request {
            "swap node-0" => (stage.pass(took), outcome.clone()).1,
            _ => Ok(()),
        });
        let _ = keeper.renew();
        let expected = RENEWAL.into_iter().chain([SURVEY, READING].into_iter().filter(|_| surveys));
        assert_eq!(stage.asked(""), Vec::from_iter(expected), "after {passed} and {took} ms");
    }
}

#[test]
fn a_store_that_refuses_other_namespaces_is_asked_once_and_a_busy_one_again() {
    for (error, is_refusal) in
        [(StoreError::permanent("no"), true), (StoreError::new("busy"), false)]
    {
        let stage = Stage::new();
        stage.follow(move |_, request| if request == SURVEY { Err(error.clone()) } else { Ok(()) });
        let (mut keeper, _engine) = stage.start(None);
        stage.pass(800);
        keeper.renew().unwrap();
        assert_eq!(stage.asked(SURVEY).len(), if is_refusal { 1 } else { 3 });
        assert_eq!(stage.lease().inspect(&ours()).is_ok(), is_refusal);
    }
}

#[test]
fn a_named_namespace_is_all_that_its_holder_reads() {
    let stage = Stage::new();
    stage.start_with(&stage.lease().namespace(Name::trusted("orders")), None).unwrap();
    assert_eq!(stage.asked("list"), ["list orders"; 2]);
}

#[test]
fn a_step_of_the_clock_that_the_store_bears_out_is_followed_at_once() {
    let stage = Stage::new();
    let (mut keeper, _engine) = stage.start(None);
    stage.wall.advance(ms(5000));
    keeper.renew().unwrap();
    assert_eq!(stage.lease().holders(&ours()).unwrap()[0].until, stage.wall.now() + ms(802));
}

#[test]
fn a_jump_while_the_store_tells_its_time_is_followed_only_as_far_as_the_skew() {
    let stage = Stage::new();
    let (mut keeper, _engine) = stage.start_with(&stage.lease().max_skew(ms(100)), None).unwrap();
    let before = stage.wall.now();
    stage.follow(|stage, _| (stage.wall.advance(ms(5000)), Ok(())).1);
    keeper.renew().unwrap();
    assert_eq!(stage.lease().holders(&ours()).unwrap()[0].until, before + ms(902));
}
