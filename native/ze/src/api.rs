//! The raw functions as methods that log the call and turn its code into a `Result`.

#![allow(non_snake_case, clippy::too_many_arguments)]

use std::ffi::CStr;
use std::ptr;
use std::time::Duration;

use crate::error::Code;
use crate::sys::*;
use crate::{Error, Result};

/// A driver's handle. Level Zero's objects may move between threads; the wrappers lock those that must not be shared.
pub(crate) struct Handle<T>(pub *mut T);

// SAFETY: see above.
unsafe impl<T> Send for Handle<T> {}
// SAFETY: see above.
unsafe impl<T> Sync for Handle<T> {}

pub(crate) struct Api {
    pub table: &'static Table,
    /// The driver to ask for descriptions of errors; null if it is too old to have them.
    pub describer: Handle<_ze_driver_handle_t>,
}

macro_rules! methods {
    ($($name:ident [$($place:tt)*] ($($parameter:ident: $ty:ty),*);)*) => {
        // The table also serves the built-in driver, so it has a few functions that no wrapper calls.
        #[allow(dead_code)]
        impl Api {$(
            #[inline]
            pub unsafe fn $name(&self, $($parameter: $ty),*) -> Result<()> {
                let code = match self.table.$name {
                    // SAFETY: the caller keeps to the specification of this function.
                    Some(function) => unsafe { function($($parameter),*) },
                    None => ZE_RESULT_ERROR_UNSUPPORTED_FEATURE,
                };
                self.finish(stringify!($name), code, || {
                    [$(format!(concat!(stringify!($parameter), "={:?}"), $parameter)),*].join(", ")
                })
            }
        )*}
    };
}

with_functions!(methods);

impl Api {
    #[inline]
    pub fn finish(&self, call: &'static str, code: ze_result_t, arguments: impl FnOnce() -> String) -> Result<()> {
        tracing::trace!(target: "zonda::ze", "{call}({}) = {}", arguments(), Code(code));
        if code == ZE_RESULT_SUCCESS { Ok(()) } else { Err(self.error(call, code)) }
    }

    #[cold]
    fn error(&self, call: &'static str, code: ze_result_t) -> Error {
        let mut text = ptr::null();
        if let Some(describe) = self.table.zeDriverGetLastErrorDescription
            && !self.describer.0.is_null()
            && code != ZE_RESULT_NOT_READY
        {
            // SAFETY: the driver lives as long as the process, and `text` is writable.
            unsafe { describe(self.describer.0, &mut text) };
        }
        // SAFETY: the driver's text lasts until this thread's next call.
        Error::new(call, code, unsafe { string(text) }.trim())
    }
}

/// # Safety
/// `text` is null or ends with a zero.
pub(crate) unsafe fn string(text: *const c_char) -> String {
    // SAFETY: as the caller says.
    if text.is_null() { String::new() } else { unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned() }
}

/// What a call writes over `value`.
pub(crate) fn fetch<T>(mut value: T, call: impl FnOnce(*mut T) -> Result<()>) -> Result<T> {
    call(&mut value).map(|()| value)
}

pub(crate) fn create<T>(call: impl FnOnce(*mut *mut T) -> Result<()>) -> Result<Handle<T>> {
    fetch(ptr::null_mut(), call).map(Handle)
}

/// Calls once for the count and once for the items.
pub(crate) fn list<T: Clone>(blank: T, mut call: impl FnMut(*mut u32, *mut T) -> Result<()>) -> Result<Vec<T>> {
    let mut count = fetch(0, |count| call(count, ptr::null_mut()))?;
    let mut items = vec![blank; count as usize];
    if count > 0 {
        call(&mut count, items.as_mut_ptr())?;
    }
    items.truncate(count as usize);
    Ok(items)
}

/// Calls once for the size and once for the bytes.
pub(crate) fn bytes(mut call: impl FnMut(*mut usize, *mut u8) -> Result<()>) -> Result<Vec<u8>> {
    let mut size = fetch(0, |size| call(size, ptr::null_mut()))?;
    let mut bytes = vec![0; size];
    if size > 0 {
        call(&mut size, bytes.as_mut_ptr())?;
    }
    Ok(bytes)
}

/// `None` waits for ever.
pub(crate) fn nanos(timeout: Option<Duration>) -> u64 {
    timeout.and_then(|timeout| timeout.as_nanos().try_into().ok()).unwrap_or(u64::MAX)
}

/// Whether a wait or a query found its work done.
pub(crate) fn ready(result: Result<()>) -> Result<bool> {
    match result {
        Err(error) if error.code == ZE_RESULT_NOT_READY => Ok(false),
        other => other.map(|()| true),
    }
}

/// A destructor has nobody to give its error to.
pub(crate) fn released<T>(result: Result<T>) {
    if let Err(error) = result {
        tracing::debug!(target: "zonda::ze", "while releasing: {error}");
    }
}
