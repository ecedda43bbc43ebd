//! The functions that issue IDs.

use std::ffi::c_int;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::slice;

use rimeid_binding::{Error, Generator};

use crate::arguments::{generator, place};
use crate::errors::{Failure, RIMEID_OK, run};
use crate::lifetime::rimeid_generator;

/// Issues an ID. It waits for the next tick, a short step of the clock, a late renewal or a forked child's
/// own lease, each within a limit.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rimeid_next_id(ids: *mut rimeid_generator, id: *mut u64) -> c_int {
    // SAFETY: the callers' rule.
    unsafe { issue(ids, id, Generator::next_id) }
}

/// Issues an ID without waiting, or else fails. A forked child takes its lease in the background, and gets
/// RIMEID_ERROR_WOULD_WAIT until it has that.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rimeid_try_next_id(ids: *mut rimeid_generator, id: *mut u64) -> c_int {
    // SAFETY: the callers' rule.
    unsafe { issue(ids, id, Generator::try_next_id) }
}

/// The hot path alone, so that it takes few cache lines. Whatever goes wrong, `otherwise` meets again.
/// It is generic so that each caller has a closure of its own, which the compiler then inlines.
#[inline(always)]
unsafe fn issue(
    ids: *mut rimeid_generator,
    id: *mut u64,
    otherwise: impl Fn(&Generator) -> Result<u64, Error>,
) -> c_int {
    // SAFETY: the callers' rule. A handle points to a `Generator`.
    if let Some(generator) = unsafe { ids.cast::<Generator>().as_ref() }
        && !id.is_null()
        && let Ok(Some(next)) = catch_unwind(AssertUnwindSafe(|| generator.id_at_hand()))
    {
        // SAFETY: the callers' rule.
        unsafe { id.write(next) };
        return RIMEID_OK;
    }
    // SAFETY: the callers' rule.
    unsafe { issue_slowly(ids, id, otherwise) }
}

#[cold]
#[inline(never)]
unsafe fn issue_slowly(
    ids: *mut rimeid_generator,
    id: *mut u64,
    call: impl Fn(&Generator) -> Result<u64, Error>,
) -> c_int {
    run(|| {
        // SAFETY: the callers' rule.
        let (ids, id) = unsafe { (generator(ids)?, place("id", id)?) };
        id.write(call(&ids)?);
        Ok(())
    })
}

/// Fills `batch` with `count` rising IDs, waiting as rimeid_next_id does. If it fails, it issues none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rimeid_fill(
    ids: *mut rimeid_generator,
    batch: *mut u64,
    count: usize,
) -> c_int {
    run(|| {
        // SAFETY: the callers' rule.
        let ids = unsafe { generator(ids) }?;
        if count == 0 {
            return Ok(());
        } else if count > isize::MAX as usize / size_of::<u64>() {
            return Err(Failure::Argument("count", "is more than memory holds"));
        }
        // SAFETY: by the callers' rule `batch` has room for `count` numbers, and they are set before
        // they are borrowed. An `Id` is `repr(transparent)` around such a number.
        let batch = unsafe {
            place("batch", batch)?;
            batch.write_bytes(0, count);
            slice::from_raw_parts_mut(batch.cast(), count)
        };
        Ok(ids.fill(batch)?)
    })
}

/// Writes the 16 bytes of a new UUIDv7, in the order of its text. It needs no generator.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rimeid_uuid7(uuid: *mut u8) -> c_int {
    run(|| {
        // SAFETY: by the callers' rule there is room for 16 bytes.
        let uuid = unsafe { place("uuid", uuid.cast::<[u8; 16]>()) }?;
        uuid.write(rimeid::uuid::next_id()?.into_bytes());
        Ok(())
    })
}
