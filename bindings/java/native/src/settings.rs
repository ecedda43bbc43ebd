//! Settings, and what they make.

use jni::objects::{JClass, JObjectArray, JString};
use jni::{Env, EnvUnowned, jni_mangle};
use rimeid::{Layout, ManualClock};
use rimeid_binding::{Generator, Settings};

use crate::calls::{Result, read, run};
use crate::handle::Handle;

/// `pairs` has each setting's name and then its text.
fn settings<'a>(
    env: &mut Env<'a>,
    from_env: bool,
    pairs: &JObjectArray<'a, JString<'a>>,
) -> Result<Settings> {
    let mut settings = from_env.then(Settings::from_env).unwrap_or_default();
    for index in (0..pairs.len(env)?).step_by(2) {
        let (name, text) = (pairs.get_element(env, index)?, pairs.get_element(env, index + 1)?);
        settings.set(&read(env, &name)?, &read(env, &text)?)?;
        env.delete_local_ref(name);
        env.delete_local_ref(text);
    }
    Ok(settings)
}

/// `clock` and `above` are 0 where there is none.
#[jni_mangle("rimeid.Native")]
pub fn open<'a>(
    env: EnvUnowned<'a>,
    class: JClass<'a>,
    from_env: bool,
    pairs: JObjectArray<'a, JString<'a>>,
    list: JString<'a>,
    clock: Handle<ManualClock>,
    above: u64,
) -> Handle<Generator> {
    run(env, &class, |env| {
        let mut settings = settings(env, from_env, &pairs)?;
        settings.set_list(&read(env, &list)?)?;
        if let Some(clock) = clock.get() {
            settings.set_manual_clock(clock.clone());
        }
        if above != 0 {
            settings.set_above(above);
        }
        Ok(Handle::new(Generator::open(settings)?))
    })
}

#[jni_mangle("rimeid.Native")]
pub fn new_layout<'a>(
    env: EnvUnowned<'a>,
    class: JClass<'a>,
    from_env: bool,
    pairs: JObjectArray<'a, JString<'a>>,
) -> Handle<Layout> {
    run(env, &class, |env| Ok(Handle::new(settings(env, from_env, &pairs)?.layout()?)))
}
