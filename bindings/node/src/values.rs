//! UUIDs, ULIDs, text forms, keys and the manual clock.

use napi::bindgen_prelude::BigInt;
use napi::{Env, JsString};
use napi_derive::napi;
use rimeid::masked;
use rimeid_binding::{Error, values};

use crate::errors::OrThrow;

/// A bigint as an ID. napi's own conversion would wrap it.
pub(crate) fn whole(number: BigInt) -> napi::Result<u64> {
    match number.words[..] {
        [] => Ok(0),
        [id] if !number.sign_bit => Ok(id),
        _ => Err(Error::Value("an ID is from 0 to 2**64 - 1".into())).or_throw(),
    }
}

#[napi(catch_unwind)]
pub fn uuid7(env: &Env) -> napi::Result<JsString<'_>> {
    let uuid = rimeid::uuid::next_id().or_throw()?;
    env.create_string_latin1(uuid.hyphenated().encode_lower(&mut [0; 36]).as_bytes())
}

#[napi(catch_unwind)]
pub fn uuid7_time(uuid: String) -> napi::Result<f64> {
    Ok(values::uuid7_time(&uuid).or_throw()? as f64)
}

#[napi(catch_unwind)]
pub fn uuid7_range(start: i64, end: i64) -> napi::Result<Vec<String>> {
    let ids = rimeid::uuid::range(values::times(start, end).or_throw()?).or_throw()?;
    Ok(vec![ids.start.to_string(), ids.end.to_string()])
}

#[napi(catch_unwind)]
pub fn ulid(env: &Env) -> napi::Result<JsString<'_>> {
    let ulid = rimeid::ulid::next_id().or_throw()?;
    env.create_string_latin1(ulid.array_to_str(&mut [0; 26]).as_bytes())
}

#[napi(catch_unwind)]
pub fn ulid_time(ulid: String) -> napi::Result<f64> {
    Ok(values::ulid_time(&ulid).or_throw()? as f64)
}

#[napi(catch_unwind)]
pub fn ulid_range(start: i64, end: i64) -> napi::Result<Vec<String>> {
    let ids = rimeid::ulid::range(values::times(start, end).or_throw()?).or_throw()?;
    Ok(vec![ids.start.to_string(), ids.end.to_string()])
}

#[napi(catch_unwind)]
pub fn to_text(id: BigInt, encoding: String) -> napi::Result<String> {
    values::to_text(whole(id)?, &encoding).or_throw()
}

#[napi(catch_unwind)]
pub fn from_text(text: String, encoding: String) -> napi::Result<u64> {
    values::from_text(&text, &encoding).or_throw()
}

#[napi(catch_unwind)]
pub fn to_prefixed(id: BigInt, prefix: String) -> napi::Result<String> {
    values::to_prefixed(whole(id)?, &prefix).or_throw()
}

#[napi(catch_unwind)]
pub fn from_prefixed(text: String, prefix: String) -> napi::Result<u64> {
    values::from_prefixed(&text, &prefix).or_throw()
}

#[napi(catch_unwind)]
pub fn to_type_id(uuid: String, prefix: String) -> napi::Result<String> {
    values::to_typeid(&uuid, &prefix).or_throw()
}

#[napi(catch_unwind)]
pub fn from_type_id(text: String, prefix: String) -> napi::Result<String> {
    Ok(values::from_typeid(&text, &prefix).or_throw()?.to_string())
}

#[napi]
pub struct Keys {
    inner: masked::Keys,
}

#[napi]
impl Keys {
    #[napi(constructor, catch_unwind)]
    pub fn new(keys: String) -> napi::Result<Self> {
        keys.parse().map(|inner| Self { inner }).or_throw()
    }

    #[napi(catch_unwind)]
    pub fn mask(&self, id: BigInt, prefix: String) -> napi::Result<String> {
        values::mask(&self.inner, whole(id)?, &prefix).or_throw()
    }

    #[napi(catch_unwind)]
    pub fn unmask(&self, text: String, prefix: String) -> napi::Result<u64> {
        values::unmask(&self.inner, &text, &prefix).or_throw()
    }
}

#[napi]
pub struct ManualClock {
    pub(crate) inner: rimeid::ManualClock,
}

#[napi]
impl ManualClock {
    #[napi(constructor, catch_unwind)]
    pub fn new(unix_ms: i64) -> napi::Result<Self> {
        Ok(Self { inner: rimeid::ManualClock::new(values::manual_time(unix_ms).or_throw()?) })
    }

    #[napi(catch_unwind)]
    pub fn now(&self) -> i64 {
        values::manual_now(&self.inner)
    }

    #[napi(catch_unwind)]
    pub fn set(&self, unix_ms: i64) -> napi::Result<()> {
        self.inner.set(values::manual_time(unix_ms).or_throw()?);
        Ok(())
    }
}
