//! What a holder makes of records that are not as it left them.

use super::*;
use crate::engine::word::Want;

/// Whether IDs may have repeated, if the keeper says that the store forgot.
fn forgot(keeper: &Keeper) -> Option<bool> {
    keeper.findings().warning.map(|warning| match warning {
        Error::StoreForgot { may_have_repeated, .. } => may_have_repeated,
        other => panic!("{other}"),
    })
}

#[test]
fn a_strangers_record_is_a_takeover_a_harmless_loss_or_a_contest() {
    const FROM: u64 = NOW - 10;
    let (taken_over, harmless, contested) = (None, Some(false), Some(true));
    let [after_us, within_ours] = [END, END - 1].map(|first| format!("new#b#{first}"));
    let [renewed_before_us, renewed_since] =
        [NOW, NOW + 1].map(|end| format!("old#a#0#1-0000000000000000#0-{end}"));
    // Ours is the fifth term, from `FROM` to `END`.
    for (was_released, passed, found, expected) in [
        (false, 0, held(6, END + 1, &after_us), taken_over),
        (false, 0, held(6, END, &after_us), taken_over),
        (false, 0, held(6, END + 1, &within_ours), contested),
        (false, 0, held(6, END - 1, &after_us), contested),
        (false, 0, held(5, END + 1, &after_us), contested),
        (false, 602, held(6, END + 1, "says-no-start"), contested),
        (false, 603, held(6, END + 1, "says-no-start"), taken_over),
        (false, 0, held(4, FROM, "old"), harmless),
        (false, 0, held(3, FROM - 1, "older"), harmless),
        (false, 0, held(5, FROM, "other"), contested),
        (false, 0, held(4, FROM + 1, "old"), contested),
        (false, 0, held(3, END, &renewed_before_us), harmless),
        (false, 0, held(3, END, &renewed_since), contested),
        (true, 0, held(4, FROM + 1, "old"), harmless),
        (true, 0, held(4, FROM + 1, "other#token"), contested),
    ] {
        let stage = Stage::new();
        stage.put_node(&ours(), 0, Held { released: was_released, ..held(4, FROM, "old") });
        let (mut keeper, _engine) = stage.start(Some(0));
        stage.put_node(&ours(), 0, found);
        stage.pass(passed);
        assert_eq!(keeper.renew().is_ok(), expected == harmless, "{found:?}");
        assert_eq!(forgot(&keeper), expected, "{found:?}");
    }
}

#[test]
fn after_a_contest_it_has_another_node_id_before_it_gives_up_the_old() {
    let stage = Stage::new();
    let (mut keeper, engine) = stage.start(None);
    stage.put_node(&ours(), 0, held(1, NOW + 100, "rival"));
    let (engine, table) = (Arc::new(engine), keeper.table());
    let theirs = Arc::clone(&engine);
    stage.follow(move |stage, _| {
        (stage.pass(1), theirs.try_everywhere(Want::ONE).unwrap(), Ok(())).2
    });
    assert!(keeper.renew().is_err_and(|error| error.may_have_repeated()));
    assert_eq!(
        Vec::from_iter(table.nodes().map(|node| (node.id(), node.limit() > 0))),
        [(0, false), (1, true)]
    );
    stage.pass(1);
    engine.try_everywhere(Want::ONE).unwrap();
}

#[test]
fn a_contest_is_reported_for_a_minute_and_no_harmless_loss_hides_it() {
    let stage = Stage::new();
    let (mut keeper, _engine) = stage.start(None);
    stage.put_node(&ours(), 0, held(1, END, "rival"));
    keeper.renew().unwrap_err();
    stage.pass(400);
    keeper.renew().unwrap();
    stage.put_node(&ours(), 1, held(0, 0, "old"));
    keeper.renew().unwrap();
    for (passed, expected) in [(0, Some(true)), (59_999, Some(true)), (1, None)] {
        stage.pass(passed);
        assert_eq!(forgot(&keeper), expected);
    }
}

#[test]
fn a_quarantine_starts_again_only_if_the_window_ran_out() {
    let left_after = |gaps: &[u64]| {
        let stage = Stage::new();
        let lease = stage.lease().max_skew(ms(100)).quarantine(true);
        let (mut keeper, _engine) = stage.start_with(&lease, None).unwrap();
        let left = |gap: &u64| match (stage.pass(*gap), keeper.renew()).1 {
            Err(Error::Quarantined { remaining, .. }) => remaining.as_millis(),
            other => other.map(|()| 0).unwrap(),
        };
        gaps.iter().map(left).collect::<Vec<_>>()
    };
    assert_eq!(left_after(&[801, 201, 801, 802]), [201, 0, 0, 1002]);
    assert_eq!(left_after(&[802]), [1002]);
}

#[test]
fn a_damaged_layout_record_is_borne_where_the_layout_shows_in_another_way() {
    let (own, named) = (Name::for_layout(&ours()), Name::trusted("orders"));
    let whole = record::write(&[("layout", &ours())]);
    let newer = whole.replace("rimeid/1", "rimeid/2");
    for (space, text, has_a_node, is_borne) in [
        (&own, "rubbish", false, true),
        (&named, "rubbish", true, true),
        (&named, "rubbish", false, false),
        (&own, &newer, true, false),
    ] {
        let stage = Stage::new();
        stage.put(space, "layout", text);
        if has_a_node {
            stage.put(space, "node-9", &held(1, NOW, "other").text(&ours(), 9));
        }
        let started = stage.start_with(&stage.lease().namespace(space.clone()), None);
        assert_eq!(started.is_ok(), is_borne, "{text} in {space}");
        let Ok((mut keeper, _engine)) = started else { continue };

        // It is reported until it is found mended.
        stage.put(space, "layout", &whole);
        assert!(matches!(keeper.findings().warning, Some(Error::Record { .. })));
        stage.pass(800);
        assert_eq!((keeper.renew(), keeper.findings().warning), (Ok(()), None));
    }
}
