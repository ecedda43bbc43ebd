//! A layout, and an ID taken apart.

use napi::bindgen_prelude::BigInt;
use napi_derive::napi;
use rimeid_binding::values::times;

use crate::errors::OrThrow;
use crate::values::whole;

#[napi]
pub struct Layout {
    pub(crate) inner: rimeid::Layout,
}

#[napi]
impl Layout {
    /// The name of each field, from the high bit down.
    #[napi(catch_unwind)]
    pub fn names(&self) -> Vec<String> {
        self.inner.fields().iter().map(|field| field.name().into()).collect()
    }

    /// The Unix milliseconds, the node id, the sequence number, and then each field.
    #[napi(catch_unwind)]
    pub fn decode(&self, id: BigInt) -> napi::Result<Vec<u64>> {
        let id = whole(id)?;
        let parts = self.inner.decode(id).or_throw()?;
        let fields = self.inner.fields().iter().map(|field| field.of(id));
        Ok([parts.unix_ms, parts.node, parts.sequence].into_iter().chain(fields).collect())
    }

    #[napi(catch_unwind)]
    pub fn range(&self, start: i64, end: i64) -> napi::Result<Vec<u64>> {
        let ids = self.inner.range(times(start, end).or_throw()?).or_throw()?;
        Ok(vec![ids.start, ids.end])
    }

    #[napi(catch_unwind)]
    pub fn text(&self) -> String {
        self.inner.to_string()
    }
}
