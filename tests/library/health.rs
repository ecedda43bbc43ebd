//! `Health` as JSON.

use rimeid::store::Memory;
use rimeid::{Error, Lease};
use serde_json::{json, to_value};

use crate::support::{clock, tiny};

#[test]
fn it_has_each_field_and_names_its_errors() {
    let ids = tiny(&clock()).lease(Lease::new(Memory::new())).build().unwrap();
    let mut health = ids.health();
    let expected = json!({
        "ready": true,
        "problem": null,
        "lease_left_ms": health.lease_left.unwrap().as_millis(),
        "alarm": null,
        "fingerprint": health.fingerprint.unwrap().to_string(),
    });
    assert_eq!(to_value(&health).unwrap(), expected);

    let closed =
        json!({ "name": "closed", "error": Error::Closed.to_string(), "may_have_repeated": false });
    health.alarm = Some(Error::Closed);
    assert_eq!(to_value(&health).unwrap()["alarm"], closed);
    ids.close().unwrap();
    let written = to_value(ids.health()).unwrap();
    assert_eq!((&written["ready"], &written["problem"]), (&json!(false), &closed));
}
