//! Other layouts on the store.

use super::*;

/// A store on which node id 0 of `other` has this record.
fn beside(other: &Layout, record: Held) -> Arc<Stage> {
    let stage = Stage::new();
    let (registry, name) = (Name::trusted("rimeid.layouts"), Name::for_layout(other));
    stage.put(&registry, name.as_str(), &record::write(&[("layout", other)]));
    stage.put_node(other, 0, record);
    stage
}

fn is_warned(stage: &Arc<Stage>) -> bool {
    matches!(stage.start(Some(0)).0.findings().warning, Some(Error::LayoutsOverlap { .. }))
}

#[test]
fn every_split_of_the_same_bits_is_found() {
    for fields in ["node:3,sequence:9", "sequence:2,node:10", "sequence:12"] {
        let stage = beside(&layout(fields), held(1, END, "other"));
        assert!(is_warned(&stage), "{fields}");
    }
}

#[test]
fn only_a_node_id_that_is_leased_now_or_set_aside_is_warned_of() {
    let live = held(1, END, "other");
    for (record, is_in_use) in [
        (Held { released: true, ..live }, false),
        (Held { until: NOW, ..live }, false),
        (held(1, u64::MAX, "reserved"), true),
    ] {
        assert_eq!(
            is_warned(&beside(&layout("node:3,sequence:9"), record)),
            is_in_use,
            "{record:?}"
        );
    }
}

#[test]
fn a_node_id_that_overlaps_is_picked_last() {
    let stage = beside(&layout("node:3,sequence:9"), held(1, END, "other"));
    let (keeper, engine) = stage.start(None);
    assert_eq!((engine.node(), keeper.findings().warning), (128, None));
    let (keeper, _engine) = stage.start_with(&stage.lease().within(..128), None).unwrap();
    assert!(matches!(keeper.findings().warning, Some(Error::LayoutsOverlap { node: 0, .. })));
}

#[test]
fn it_gives_way_to_a_layout_that_claims_at_the_same_moment() {
    let other = layout("node:3,sequence:9");
    let stage = beside(&other, held(1, NOW, "gone"));
    stage.follow(move |stage, request| {
        if request == "swap node-0" {
            stage.put_node(&other, 0, held(2, END, "rival"));
        }
        Ok(())
    });
    let (keeper, engine) = stage.start(None);
    assert!(engine.node() >= 128 && keeper.findings().warning.is_none());
    assert!(stage.lease().holders(&ours()).unwrap()[0].released);
}
