//! UUIDs, ULIDs, text forms, keys and the manual clock.

use jni::objects::{JClass, JLongArray, JString};
use jni::{EnvUnowned, jni_mangle};
use rimeid::ManualClock;
use rimeid::masked::Keys;
use rimeid_binding::values;

use crate::calls::{longs, read, run, string};
use crate::handle::Handle;

/// The high half, and the low.
#[jni_mangle("rimeid.Native")]
pub fn uuid7<'a>(env: EnvUnowned<'a>, class: JClass<'a>) -> JLongArray<'a> {
    run(env, &class, |env| {
        let (high, low) = rimeid::uuid::next_id()?.as_u64_pair();
        longs(env, [high, low])
    })
}

#[jni_mangle("rimeid.Native")]
pub fn uuid7_time<'a>(env: EnvUnowned<'a>, class: JClass<'a>, uuid: JString<'a>) -> u64 {
    run(env, &class, |env| Ok(values::uuid7_time(&read(env, &uuid)?)?))
}

/// The two bounds, with a comma between.
#[jni_mangle("rimeid.Native")]
pub fn uuid7_range<'a>(
    env: EnvUnowned<'a>,
    class: JClass<'a>,
    start: i64,
    end: i64,
) -> JString<'a> {
    run(env, &class, |env| {
        let ids = rimeid::uuid::range(values::times(start, end)?)?;
        string(env, format!("{},{}", ids.start, ids.end))
    })
}

#[jni_mangle("rimeid.Native")]
pub fn ulid<'a>(env: EnvUnowned<'a>, class: JClass<'a>) -> JString<'a> {
    run(env, &class, |env| Ok(env.new_string(rimeid::ulid::next_id()?.array_to_str(&mut [0; 26]))?))
}

#[jni_mangle("rimeid.Native")]
pub fn ulid_time<'a>(env: EnvUnowned<'a>, class: JClass<'a>, ulid: JString<'a>) -> u64 {
    run(env, &class, |env| Ok(values::ulid_time(&read(env, &ulid)?)?))
}

/// The two bounds, with a comma between.
#[jni_mangle("rimeid.Native")]
pub fn ulid_range<'a>(env: EnvUnowned<'a>, class: JClass<'a>, start: i64, end: i64) -> JString<'a> {
    run(env, &class, |env| {
        let ids = rimeid::ulid::range(values::times(start, end)?)?;
        string(env, format!("{},{}", ids.start, ids.end))
    })
}

#[jni_mangle("rimeid.Native")]
pub fn to_text<'a>(
    env: EnvUnowned<'a>,
    class: JClass<'a>,
    id: u64,
    encoding: JString<'a>,
) -> JString<'a> {
    run(env, &class, |env| string(env, values::to_text(id, &read(env, &encoding)?)?))
}

#[jni_mangle("rimeid.Native")]
pub fn from_text<'a>(
    env: EnvUnowned<'a>,
    class: JClass<'a>,
    text: JString<'a>,
    encoding: JString<'a>,
) -> u64 {
    run(env, &class, |env| Ok(values::from_text(&read(env, &text)?, &read(env, &encoding)?)?))
}

#[jni_mangle("rimeid.Native")]
pub fn to_prefixed<'a>(
    env: EnvUnowned<'a>,
    class: JClass<'a>,
    id: u64,
    prefix: JString<'a>,
) -> JString<'a> {
    run(env, &class, |env| string(env, values::to_prefixed(id, &read(env, &prefix)?)?))
}

#[jni_mangle("rimeid.Native")]
pub fn from_prefixed<'a>(
    env: EnvUnowned<'a>,
    class: JClass<'a>,
    text: JString<'a>,
    prefix: JString<'a>,
) -> u64 {
    run(env, &class, |env| Ok(values::from_prefixed(&read(env, &text)?, &read(env, &prefix)?)?))
}

#[jni_mangle("rimeid.Native")]
pub fn to_type_id<'a>(
    env: EnvUnowned<'a>,
    class: JClass<'a>,
    uuid: JString<'a>,
    prefix: JString<'a>,
) -> JString<'a> {
    run(env, &class, |env| {
        string(env, values::to_typeid(&read(env, &uuid)?, &read(env, &prefix)?)?)
    })
}

#[jni_mangle("rimeid.Native")]
pub fn from_type_id<'a>(
    env: EnvUnowned<'a>,
    class: JClass<'a>,
    text: JString<'a>,
    prefix: JString<'a>,
) -> JString<'a> {
    run(env, &class, |env| {
        string(env, values::from_typeid(&read(env, &text)?, &read(env, &prefix)?)?)
    })
}

#[jni_mangle("rimeid.Native")]
pub fn new_keys<'a>(env: EnvUnowned<'a>, class: JClass<'a>, keys: JString<'a>) -> Handle<Keys> {
    run(env, &class, |env| Ok(Handle::new(read(env, &keys)?.parse::<Keys>()?)))
}

#[jni_mangle("rimeid.Native")]
pub fn mask<'a>(
    env: EnvUnowned<'a>,
    class: JClass<'a>,
    keys: Handle<Keys>,
    id: u64,
    prefix: JString<'a>,
) -> JString<'a> {
    run(env, &class, |env| string(env, values::mask(&keys, id, &read(env, &prefix)?)?))
}

#[jni_mangle("rimeid.Native")]
pub fn unmask<'a>(
    env: EnvUnowned<'a>,
    class: JClass<'a>,
    keys: Handle<Keys>,
    text: JString<'a>,
    prefix: JString<'a>,
) -> u64 {
    run(env, &class, |env| Ok(values::unmask(&keys, &read(env, &text)?, &read(env, &prefix)?)?))
}

#[jni_mangle("rimeid.Native")]
pub fn free_keys<'a>(env: EnvUnowned<'a>, class: JClass<'a>, keys: Handle<Keys>) {
    run(env, &class, |_| {
        keys.free();
        Ok(())
    })
}

#[jni_mangle("rimeid.Native")]
pub fn new_clock<'a>(env: EnvUnowned<'a>, class: JClass<'a>, unix_ms: i64) -> Handle<ManualClock> {
    run(env, &class, |_| Ok(Handle::new(ManualClock::new(values::manual_time(unix_ms)?))))
}

#[jni_mangle("rimeid.Native")]
pub fn clock_now<'a>(env: EnvUnowned<'a>, class: JClass<'a>, clock: Handle<ManualClock>) -> i64 {
    run(env, &class, |_| Ok(values::manual_now(&clock)))
}

#[jni_mangle("rimeid.Native")]
pub fn set_clock<'a>(
    env: EnvUnowned<'a>,
    class: JClass<'a>,
    clock: Handle<ManualClock>,
    unix_ms: i64,
) {
    run(env, &class, |_| {
        clock.set(values::manual_time(unix_ms)?);
        Ok(())
    })
}

#[jni_mangle("rimeid.Native")]
pub fn free_clock<'a>(env: EnvUnowned<'a>, class: JClass<'a>, clock: Handle<ManualClock>) {
    run(env, &class, |_| {
        clock.free();
        Ok(())
    })
}
