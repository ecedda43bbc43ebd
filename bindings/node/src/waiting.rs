//! Calls that may wait for the store, run on libuv's pool.

use std::io::ErrorKind;
use std::panic::{AssertUnwindSafe, catch_unwind};

use napi::bindgen_prelude::{AsyncTask, ToNapiValue, TypeName};
use napi::{Env, Task};
use rimeid_binding::Error;

use crate::errors::OrThrow;

type Work<T> = Box<dyn FnMut() -> Result<T, Error> + Send>;

/// The work behind a promise.
pub struct Job<T>(Work<T>);

/// A promise of what `work` gives.
pub(crate) fn promise<T: ToNapiValue + TypeName + Send + 'static>(
    work: impl FnMut() -> Result<T, Error> + Send + 'static,
) -> AsyncTask<Job<T>> {
    AsyncTask::new(Job(Box::new(work)))
}

impl<T: ToNapiValue + TypeName + Send + 'static> Task for Job<T> {
    type Output = T;
    type JsValue = T;

    fn compute(&mut self) -> napi::Result<T> {
        let panicked = Error::System("finish a call, which panicked", ErrorKind::Other);
        catch_unwind(AssertUnwindSafe(&mut self.0)).unwrap_or(Err(panicked)).or_throw()
    }

    fn resolve(&mut self, _: Env, output: T) -> napi::Result<T> {
        Ok(output)
    }
}
