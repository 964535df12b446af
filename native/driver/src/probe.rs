//! For tests of a client: makes calls fail, and counts what has not been freed.

use std::cell::RefCell;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicI64, Ordering::Relaxed};

use zonda_ze_sys::ze_result_t;

use crate::failure::{Failure, Result};

#[derive(Default)]
struct Injection {
    failing: Range<u64>,
    code: ze_result_t,
    calls: u64,
    first_failed: Option<&'static str>,
}

/// Spares a process that injects nothing the look at its thread's state.
static IN_USE: AtomicBool = AtomicBool::new(false);
static LIVE: AtomicI64 = AtomicI64::new(0);

thread_local!(static INJECTION: RefCell<Injection> = RefCell::default());

/// Makes these of this thread's coming calls, counted from 0, give `code` and do nothing. Calls that free something are
/// not counted. Gives the first function that the previous injection failed.
pub fn inject(failing: Range<u64>, code: ze_result_t) -> Option<&'static str> {
    IN_USE.store(true, Relaxed);
    INJECTION.replace(Injection { failing, code, ..Injection::default() }).first_failed
}

/// The handles and allocations that clients hold.
pub fn live_objects() -> i64 {
    LIVE.load(Relaxed)
}

pub(crate) fn count(change: i64) {
    LIVE.fetch_add(change, Relaxed);
}

#[inline]
pub(crate) fn admit(function: &'static str) -> Result {
    if IN_USE.load(Relaxed) { admit_or_fail(function) } else { Ok(()) }
}

#[cold]
fn admit_or_fail(function: &'static str) -> Result {
    if ["Destroy", "MemFree", "LastErrorDescription"].iter().any(|ending| function.ends_with(ending)) {
        return Ok(());
    }
    INJECTION.with_borrow_mut(|injection| {
        injection.calls += 1;
        if !injection.failing.contains(&(injection.calls - 1)) {
            return Ok(());
        }
        injection.first_failed.get_or_insert(function);
        Err(Failure::new(injection.code, "a test asked for this failure"))
    })
}
