//! A layout, and an ID taken apart.

use jni::objects::{JClass, JLongArray, JString};
use jni::{EnvUnowned, jni_mangle};
use rimeid::Layout;
use rimeid_binding::values::times;

use crate::calls::{longs, run, string};
use crate::handle::Handle;

#[jni_mangle("rimeid.Native")]
pub fn layout_text<'a>(
    env: EnvUnowned<'a>,
    class: JClass<'a>,
    layout: Handle<Layout>,
) -> JString<'a> {
    run(env, &class, |env| string(env, *layout))
}

/// From the high bit down, with commas between.
#[jni_mangle("rimeid.Native")]
pub fn field_names<'a>(
    env: EnvUnowned<'a>,
    class: JClass<'a>,
    layout: Handle<Layout>,
) -> JString<'a> {
    run(env, &class, |env| {
        let names: Vec<_> = layout.fields().iter().map(|field| field.name()).collect();
        string(env, names.join(","))
    })
}

/// The Unix milliseconds, the node id, the sequence number, and then each field.
#[jni_mangle("rimeid.Native")]
pub fn decode<'a>(
    env: EnvUnowned<'a>,
    class: JClass<'a>,
    layout: Handle<Layout>,
    id: u64,
) -> JLongArray<'a> {
    run(env, &class, |env| {
        let parts = layout.decode(id)?;
        let fields = layout.fields().iter().map(|field| field.of(id));
        longs(env, [parts.unix_ms, parts.node, parts.sequence].into_iter().chain(fields))
    })
}

#[jni_mangle("rimeid.Native")]
pub fn range<'a>(
    env: EnvUnowned<'a>,
    class: JClass<'a>,
    layout: Handle<Layout>,
    start: i64,
    end: i64,
) -> JLongArray<'a> {
    run(env, &class, |env| {
        let ids = layout.range(times(start, end)?)?;
        longs(env, [ids.start, ids.end])
    })
}

#[jni_mangle("rimeid.Native")]
pub fn free_layout<'a>(env: EnvUnowned<'a>, class: JClass<'a>, layout: Handle<Layout>) {
    run(env, &class, |_| {
        layout.free();
        Ok(())
    })
}
