//! The generator's calls.

use std::panic::{AssertUnwindSafe, catch_unwind};

use jni::objects::{JClass, JLongArray, JObject, JString};
use jni::{EnvUnowned, JValue, jni_mangle, jni_sig, jni_str};
use rimeid::{Id, Layout};
use rimeid_binding::Generator;

use crate::calls::{exception, run, string};
use crate::handle::Handle;

/// A batch is copied to Java this many IDs at a time.
const SLICE: usize = 1024;

/// The hot path, which makes no call into the JVM.
#[jni_mangle("rimeid.Native")]
pub fn next_id<'a>(env: EnvUnowned<'a>, class: JClass<'a>, ids: Handle<Generator>) -> u64 {
    match catch_unwind(AssertUnwindSafe(|| ids.id_at_hand())) {
        Ok(Some(id)) => id,
        _ => wait_for_an_id(env, &class, &ids),
    }
}

#[cold]
#[inline(never)]
fn wait_for_an_id<'a>(env: EnvUnowned<'a>, class: &JClass<'a>, ids: &Generator) -> u64 {
    run(env, class, |_| Ok(ids.next_id()?))
}

#[jni_mangle("rimeid.Native")]
pub fn try_next_id<'a>(env: EnvUnowned<'a>, class: JClass<'a>, ids: Handle<Generator>) -> u64 {
    run(env, &class, |_| Ok(ids.try_next_id()?))
}

#[jni_mangle("rimeid.Native")]
pub fn fill<'a>(
    env: EnvUnowned<'a>,
    class: JClass<'a>,
    ids: Handle<Generator>,
    array: JLongArray<'a>,
) {
    run(env, &class, |env| {
        let (count, mut slice) = (array.len(env)?, [Id::from_u64(0)?; SLICE]);
        for start in (0..count).step_by(SLICE) {
            let slice = &mut slice[..SLICE.min(count - start)];
            ids.fill(slice)?;
            let numbers: Vec<_> = slice.iter().map(|id| id.to_u64().cast_signed()).collect();
            array.set_region(env, start as i32, &numbers)?;
        }
        Ok(())
    })
}

#[jni_mangle("rimeid.Native")]
pub fn layout_of<'a>(
    env: EnvUnowned<'a>,
    class: JClass<'a>,
    ids: Handle<Generator>,
) -> Handle<Layout> {
    run(env, &class, |_| Ok(Handle::new(*ids.layout())))
}

#[jni_mangle("rimeid.Native")]
pub fn has_store<'a>(env: EnvUnowned<'a>, class: JClass<'a>, ids: Handle<Generator>) -> bool {
    run(env, &class, |_| Ok(ids.has_store()))
}

#[jni_mangle("rimeid.Native")]
pub fn health<'a>(env: EnvUnowned<'a>, class: JClass<'a>, ids: Handle<Generator>) -> JObject<'a> {
    run(env, &class, |env| {
        let health = ids.health();
        let problem = health
            .problem
            .map(|error| exception(env, &class, &error))
            .transpose()?
            .unwrap_or_default();
        let fingerprint: JString =
            health.fingerprint.map(|it| string(env, it)).transpose()?.unwrap_or_default();
        let arguments = [
            JValue::Bool(health.is_ready),
            (&problem).into(),
            JValue::Bool(health.may_have_repeated),
            JValue::Long(health.node.map_or(-1, u64::cast_signed)),
            JValue::Long(health.lease_left.map_or(-1, |left| left.as_millis() as i64)),
            (&fingerprint).into(),
        ];
        let signature = jni_sig!("(ZLrimeid/RimeidException;ZJJLjava/lang/String;)Lrimeid/Health;");
        Ok(env.call_static_method(&class, jni_str!("newHealth"), signature, &arguments)?.l()?)
    })
}

#[jni_mangle("rimeid.Native")]
pub fn close<'a>(env: EnvUnowned<'a>, class: JClass<'a>, ids: Handle<Generator>) {
    run(env, &class, |_| Ok(ids.close()?))
}

#[jni_mangle("rimeid.Native")]
pub fn free_generator<'a>(env: EnvUnowned<'a>, class: JClass<'a>, generator: Handle<Generator>) {
    run(env, &class, |_| {
        generator.free();
        Ok(())
    })
}
