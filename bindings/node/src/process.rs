//! What concerns the whole process.

use napi_derive::napi;
use rimeid_binding::events;

#[napi(catch_unwind)]
pub fn listen() {
    events::listen();
}

/// The level and the text of the oldest event that waits.
#[napi(catch_unwind)]
pub fn take_event() -> Option<Vec<String>> {
    events::take().map(|event| vec![event.level.into(), event.text])
}

#[napi(catch_unwind)]
pub fn after_restore() {
    rimeid::after_restore();
}

#[napi(catch_unwind)]
pub fn before_exit() {
    rimeid::before_exit();
}
