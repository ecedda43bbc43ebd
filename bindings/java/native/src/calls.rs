//! The boundary: a failure or a panic becomes an exception, and texts and arrays are copied.

use std::io::ErrorKind;

use jni::objects::{JClass, JLongArray, JObject, JString, JThrowable};
use jni::{Env, EnvUnowned, JValue, Outcome, jni_sig, jni_str};
use rimeid_binding::Error;

pub(crate) enum Failure {
    Ours(Error),
    Java,
}

pub(crate) type Result<T> = std::result::Result<T, Failure>;

impl From<jni::errors::Error> for Failure {
    fn from(_: jni::errors::Error) -> Self {
        Self::Java
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Ours(error)
    }
}

impl From<rimeid::Error> for Failure {
    fn from(error: rimeid::Error) -> Self {
        Self::Ours(error.into())
    }
}

impl From<rimeid::ValueError> for Failure {
    fn from(error: rimeid::ValueError) -> Self {
        Self::Ours(error.into())
    }
}

/// Runs the body of a native method. If that fails, an exception is pending and the value is a dummy.
pub(crate) fn run<'a, T: Default>(
    mut env: EnvUnowned<'a>,
    class: &JClass<'a>,
    body: impl FnOnce(&mut Env<'a>) -> Result<T>,
) -> T {
    let error = match env.with_env(body).into_outcome() {
        Outcome::Ok(value) => return value,
        Outcome::Err(Failure::Ours(error)) => error,
        Outcome::Err(Failure::Java) => Error::System("call the JVM", ErrorKind::Other),
        Outcome::Panic(_) => Error::System("finish a call, which panicked", ErrorKind::Other),
    };
    let _ = env.with_env(|env| -> jni::errors::Result<()> {
        // One that is pending already, such as OutOfMemoryError, says more.
        if env.exception_check() {
            return Ok(());
        }
        let exception = exception(env, class, &error)?;
        let exception = env.cast_local::<JThrowable>(exception)?;
        env.throw(exception)
    });
    T::default()
}

/// The `RimeidException` for `error`.
pub(crate) fn exception<'a>(
    env: &mut Env<'a>,
    class: &JClass<'a>,
    error: &Error,
) -> jni::errors::Result<JObject<'a>> {
    let kind = env.new_string(format!("{:?}", error.kind()))?;
    let (name, message) = (env.new_string(error.name())?, env.new_string(error.to_string())?);
    let retry =
        error.retry_after().map_or(-1, |time| time.as_nanos().try_into().unwrap_or(i64::MAX));
    let signature = jni_sig!(
        "(Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;J)Lrimeid/RimeidException;"
    );
    let arguments = [(&kind).into(), (&name).into(), (&message).into(), JValue::Long(retry)];
    env.call_static_method(class, jni_str!("newException"), signature, &arguments)?.l()
}

pub(crate) fn read(env: &Env<'_>, text: &JString<'_>) -> Result<String> {
    Ok(text.try_to_string(env)?)
}

pub(crate) fn string<'a>(env: &mut Env<'a>, text: impl ToString) -> Result<JString<'a>> {
    Ok(env.new_string(text.to_string())?)
}

pub(crate) fn longs<'a>(
    env: &mut Env<'a>,
    numbers: impl IntoIterator<Item = u64>,
) -> Result<JLongArray<'a>> {
    let numbers: Vec<_> = numbers.into_iter().map(u64::cast_signed).collect();
    let array = JLongArray::new(env, numbers.len())?;
    array.set_region(env, 0, &numbers)?;
    Ok(array)
}
