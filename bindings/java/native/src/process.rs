//! What concerns the whole process.

use jni::objects::{JClass, JString};
use jni::{EnvUnowned, jni_mangle};
use rimeid_binding::events;

use crate::calls::{run, string};

#[jni_mangle("rimeid.Native")]
pub fn listen<'a>(env: EnvUnowned<'a>, class: JClass<'a>) {
    run(env, &class, |_| {
        events::listen();
        Ok(())
    })
}

/// The level and the text of the oldest event that waits, or null.
#[jni_mangle("rimeid.Native")]
pub fn take_event<'a>(env: EnvUnowned<'a>, class: JClass<'a>) -> JString<'a> {
    run(env, &class, |env| {
        let Some(event) = events::take() else { return Ok(JString::default()) };
        string(env, format!("{} {}", event.level, event.text))
    })
}

#[jni_mangle("rimeid.Native")]
pub fn after_restore<'a>(env: EnvUnowned<'a>, class: JClass<'a>) {
    run(env, &class, |_| {
        rimeid::after_restore();
        Ok(())
    })
}
