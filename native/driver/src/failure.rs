//! Errors, and the boundary that turns them into result codes.

use std::any::Any;
use std::cell::RefCell;
use std::ffi::CString;
use std::panic::{AssertUnwindSafe, catch_unwind};

use zonda_engine::Error;
use zonda_ze_sys::*;

pub type Result<T = ()> = std::result::Result<T, Failure>;

#[derive(Clone, Debug)]
pub struct Failure {
    pub code: ze_result_t,
    pub text: String,
}

pub const NOT_READY: Failure = Failure { code: ZE_RESULT_NOT_READY, text: String::new() };

thread_local!(static LAST: RefCell<CString> = RefCell::default());

/// Returns a failure with this code and formatted text, unless the condition holds.
macro_rules! require {
    ($condition:expr, $code:ident, $($text:tt)*) => {
        if !$condition {
            return Err($crate::failure::Failure { code: $code, text: format!($($text)*) });
        }
    };
}

pub(crate) use require;

impl Failure {
    pub fn new(code: ze_result_t, text: impl Into<String>) -> Failure {
        Failure { code, text: text.into() }
    }

    fn panicked(payload: Box<dyn Any + Send>) -> Failure {
        let text = payload.downcast_ref::<&str>().copied().or(payload.downcast_ref::<String>().map(String::as_str));
        Failure::new(ZE_RESULT_ERROR_UNKNOWN, format!("a bug in Zonda: {}", text.unwrap_or("a panic")))
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Failure {
        let code = match error {
            Error::Build(_) => ZE_RESULT_ERROR_MODULE_BUILD_FAILURE,
            Error::InvalidBinary(_) => ZE_RESULT_ERROR_INVALID_NATIVE_BINARY,
            Error::OutOfDeviceMemory => ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY,
            Error::OutOfHostMemory => ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY,
            Error::Unsupported(_) => ZE_RESULT_ERROR_UNSUPPORTED_FEATURE,
            Error::Cancelled => zonda::RESULT_CANCELLED,
            Error::Failed(_) => ZE_RESULT_ERROR_UNKNOWN,
            Error::Lost(_) => ZE_RESULT_ERROR_DEVICE_LOST,
        };
        Failure::new(code, error.to_string())
    }
}

/// Turns a panic into a failure.
#[inline]
pub fn contained<T>(call: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(call)).unwrap_or_else(|payload| Err(Failure::panicked(payload)))
}

#[inline]
pub fn guard(call: impl FnOnce() -> Result) -> ze_result_t {
    contained(call).map_or_else(remember, |()| ZE_RESULT_SUCCESS)
}

#[cold]
fn remember(failure: Failure) -> ze_result_t {
    if failure.code != ZE_RESULT_NOT_READY {
        // A thread that is ending has nowhere to keep the text.
        let _ = LAST.try_with(|last| last.replace(c_string(&failure.text)));
    }
    failure.code
}

/// It lasts until this thread's next failure.
pub fn last_description() -> *const c_char {
    LAST.try_with(|last| last.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

pub fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', " ")).unwrap_or_default()
}
