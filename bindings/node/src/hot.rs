//! The hot path. Finding a method's receiver and making a bigint through Node-API each take about as long
//! as making the ID. So this is a bare function, which leaves the ID in a slot for JavaScript to read.

use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::null_mut;
use std::sync::Arc;

use napi::bindgen_prelude::{BigUint64Array, Unknown};
use napi::{Env, check_status, sys};
use rimeid_binding::Generator;

struct Bound {
    generator: Arc<Generator>,
    /// It keeps the array alive. `lib/generator.ts` shows that to nobody, so it is never detached.
    slot: BigUint64Array,
}

/// A function that puts an ID in `slot` if there is one at once, and else 0.
pub(crate) fn bind(
    env: &Env,
    generator: Arc<Generator>,
    slot: BigUint64Array,
) -> napi::Result<Unknown<'_>> {
    let bound = Box::into_raw(Box::new(Bound { generator, slot })).cast();
    let (env, mut function) = (env.raw(), null_mut());
    // SAFETY: this is the environment's thread, and the name is as long as stated. `bound` lasts until
    // the function is collected, when `free` gets it; if either call fails, it is leaked.
    unsafe {
        let name = c"draw".as_ptr();
        check_status!(sys::napi_create_function(env, name, 4, Some(draw), bound, &mut function))?;
        check_status!(sys::napi_add_finalizer(
            env,
            function,
            bound,
            Some(free),
            null_mut(),
            null_mut()
        ))?;
        Ok(Unknown::from_raw_unchecked(env, function))
    }
}

unsafe extern "C" fn draw(env: sys::napi_env, call: sys::napi_callback_info) -> sys::napi_value {
    let mut bound = null_mut();
    // SAFETY: Node calls this with the `Bound` that `bind` gave it, on the one thread that can reach
    // that or its slot, and no JavaScript runs meanwhile.
    unsafe {
        sys::napi_get_cb_info(env, call, null_mut(), null_mut(), null_mut(), &mut bound);
        if let Some(Bound { generator, slot }) = bound.cast::<Bound>().as_mut()
            && let [slot] = slot.as_mut()
        {
            *slot = catch_unwind(AssertUnwindSafe(|| generator.id_at_hand()))
                .ok()
                .flatten()
                .unwrap_or(0);
        }
    }
    null_mut()
}

unsafe extern "C" fn free(_: sys::napi_env, bound: *mut c_void, _: *mut c_void) {
    // SAFETY: `bind` made it, and Node calls this once, when the function can no longer be called.
    drop(unsafe { Box::from_raw(bound.cast::<Bound>()) });
}
