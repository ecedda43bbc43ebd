//! Other layouts on the store, whose holders are too old to register them.

use super::*;

/// A store on which node id 0 of `other` has this record.
fn beside(other: &Layout, record: Held) -> Arc<Stage> {
    let stage = Stage::new();
    stage.put(&Name::for_layout(other), "layout", &record::write(&[("layout", other)]));
    stage.put_node(other, 0, record);
    stage
}

fn is_warned(stage: &Arc<Stage>) -> bool {
    matches!(stage.start(None).0.warning(), Some(Error::LayoutsOverlap { .. }))
}

#[test]
fn every_split_of_the_same_bits_is_found_and_each_looked_for_once() {
    for fields in ["node:3,sequence:9", "sequence:2,node:10", "sequence:12"] {
        let stage = beside(&layout(fields), held(1, END, "other"));
        assert!(is_warned(&stage), "{fields}");
        // There are 11 widths in two orders, ours among them, and the one without a node id.
        assert_eq!(stage.asked("get layout").len(), 23);
    }
}

#[test]
fn only_a_node_id_that_is_leased_now_is_warned_of() {
    let live = held(1, END, "other");
    for record in [
        Held { released: true, ..live },
        Held { until: NOW, ..live },
        Held { until: u64::MAX, ..live },
    ] {
        assert!(!is_warned(&beside(&layout("node:3,sequence:9"), record)), "{record:?}");
    }
}

#[test]
fn on_a_slow_store_the_search_ends_after_a_second() {
    let stage = Stage::new();
    stage.follow(|stage, request| {
        stage.pass(if request == "get layout" { 250 } else { 0 });
        Ok(())
    });
    stage.start(None);
    assert_eq!(stage.asked("get layout").len(), 1 + 4);
}
