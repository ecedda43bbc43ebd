//! Failures on their way to `lib/errors.ts`, which gives each its class.

use rimeid_binding::Error;

/// Turns a failure of rimeid's into one that napi throws.
pub(crate) trait OrThrow<T> {
    /// The reason is `rimeid KIND NAME RETRY_MS MESSAGE`, with `-` where no wait would help.
    fn or_throw(self) -> napi::Result<T>;
}

impl<T, E: Into<Error>> OrThrow<T> for Result<T, E> {
    fn or_throw(self) -> napi::Result<T> {
        self.map_err(|error| {
            let error = error.into();
            let (kind, name) = (error.kind(), error.name());
            let retry = error.retry_after().map(|time| (time.as_secs_f64() * 1e3).to_string());
            let retry = retry.as_deref().unwrap_or("-");
            napi::Error::from_reason(format!("rimeid {kind:?} {name} {retry} {error}"))
        })
    }
}
