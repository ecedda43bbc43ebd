//! Settings, and the generator that they open.

use std::sync::Arc;
use std::thread;
use std::time::Duration;

use napi::Env;
use napi::bindgen_prelude::{AsyncTask, BigInt, BigUint64Array, Unknown};
use napi_derive::napi;
use rimeid_binding::Error;

use crate::errors::OrThrow;
use crate::hot;
use crate::layout::Layout;
use crate::values::{ManualClock, whole};
use crate::waiting::{Job, promise};

/// The longest wait for the clock that a synchronous call makes.
const SHORT_WAIT: Duration = Duration::from_millis(20);

#[napi]
pub struct Settings {
    inner: rimeid_binding::Settings,
    has_manual_clock: bool,
}

#[napi]
impl Settings {
    #[napi(constructor, catch_unwind)]
    pub fn new(from_env: bool) -> Self {
        let inner = from_env.then(rimeid_binding::Settings::from_env).unwrap_or_default();
        Self { inner, has_manual_clock: false }
    }

    #[napi(catch_unwind)]
    pub fn set(&mut self, name: String, text: String) -> napi::Result<()> {
        self.inner.set(&name, &text).or_throw()
    }

    #[napi(catch_unwind)]
    pub fn set_clock(&mut self, clock: &ManualClock) {
        self.inner.set_manual_clock(clock.inner.clone());
        self.has_manual_clock = true;
    }

    #[napi(catch_unwind)]
    pub fn set_above(&mut self, highest: BigInt) -> napi::Result<()> {
        self.inner.set_above(whole(highest)?);
        Ok(())
    }

    #[napi(catch_unwind)]
    pub fn layout(&self) -> napi::Result<Layout> {
        self.inner.layout().map(|inner| Layout { inner }).or_throw()
    }

    #[napi(catch_unwind)]
    pub fn open(&self) -> AsyncTask<Job<Generator>> {
        let (settings, has_manual_clock) = (self.inner.clone(), self.has_manual_clock);
        promise(move || {
            let inner = rimeid_binding::Generator::open(settings.clone())?;
            Ok(Generator { inner, has_manual_clock })
        })
    }
}

#[napi]
pub struct Generator {
    inner: Arc<rimeid_binding::Generator>,
    has_manual_clock: bool,
}

#[napi(object)]
pub struct Health {
    pub ready: bool,
    /// As the reason of a failure.
    pub problem: Option<String>,
    pub may_have_repeated: bool,
    pub node: Option<f64>,
    pub lease_left_ms: Option<f64>,
    pub fingerprint: Option<String>,
}

#[napi]
impl Generator {
    #[napi(catch_unwind)]
    pub fn draw_into<'env>(
        &self,
        env: &'env Env,
        slot: BigUint64Array,
    ) -> napi::Result<Unknown<'env>> {
        hot::bind(env, Arc::clone(&self.inner), slot)
    }

    /// Up to `count` IDs: as many as there are at once.
    #[napi(catch_unwind)]
    pub fn ids_at_hand(&self, count: u32) -> BigUint64Array {
        BigUint64Array::new((0..count).map_while(|_| self.inner.id_at_hand()).collect())
    }

    #[napi(catch_unwind)]
    pub fn try_next_id(&self) -> napi::Result<u64> {
        self.inner.try_next_id().or_throw()
    }

    /// Waits a little for the clock, and never for the store.
    #[napi(catch_unwind)]
    pub fn next_id_soon(&self) -> napi::Result<u64> {
        let mut left = 5 * SHORT_WAIT;
        loop {
            let error = match self.inner.try_next_id() {
                Ok(id) => return Ok(id),
                Err(error) => error,
            };
            let is_short = |wait: &Duration| self.has_manual_clock || *wait <= SHORT_WAIT.min(left);
            let Some(wait) = error.retry_after().filter(is_short) else {
                return Err(error).or_throw();
            };
            // The next tick may lie past the lease, and the library would then wait for the store.
            let is_full = matches!(error, Error::Library(rimeid::Error::SequenceUsedUp { .. }));
            if !(is_full && self.inner.has_store()) || self.has_manual_clock {
                return self.inner.next_id().or_throw();
            }
            thread::sleep(wait);
            left = left.saturating_sub(wait.max(Duration::from_millis(1)));
        }
    }

    #[napi(catch_unwind)]
    pub fn next_id_later(&self) -> AsyncTask<Job<BigInt>> {
        let inner = Arc::clone(&self.inner);
        promise(move || inner.next_id().map(BigInt::from))
    }

    #[napi(catch_unwind)]
    pub fn layout(&self) -> Layout {
        Layout { inner: *self.inner.layout() }
    }

    #[napi(catch_unwind)]
    pub fn has_store(&self) -> bool {
        self.inner.has_store()
    }

    #[napi(catch_unwind)]
    pub fn health(&self) -> Health {
        let health = self.inner.health();
        let reason = |problem| Err::<(), Error>(problem).or_throw().err();
        Health {
            ready: health.is_ready,
            problem: health.problem.and_then(reason).map(|error| error.reason.to_string()),
            may_have_repeated: health.may_have_repeated,
            node: health.node.map(|node| node as f64),
            lease_left_ms: health.lease_left.map(|left| left.as_millis() as f64),
            fingerprint: health.fingerprint.map(|fingerprint| fingerprint.to_string()),
        }
    }

    #[napi(catch_unwind)]
    pub fn close(&self) -> AsyncTask<Job<()>> {
        let inner = Arc::clone(&self.inner);
        promise(move || inner.close())
    }
}

/// `lib/process.ts` keeps a generator with a lease until it is closed. So this waits for the store only
/// when the generator's thread ends, and never in a collection.
impl Drop for Generator {
    fn drop(&mut self) {
        // A lease that is not given back runs out by itself.
        let _ = self.inner.close();
    }
}
