//! A failed call.

use std::fmt;

use crate::sys::*;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Clone, Debug, Eq, PartialEq)]
pub struct Error {
    pub call: &'static str,
    pub code: ze_result_t,
    /// The build log, or the driver's own description. It may be empty.
    pub detail: String,
}

/// The failures that callers treat differently.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum ErrorKind {
    OutOfMemory,
    DeviceLost,
    Build,
    Cancelled,
    /// The call's arguments were refused.
    Argument,
    Other,
}

impl Error {
    pub fn new(call: &'static str, code: ze_result_t, detail: impl Into<String>) -> Error {
        Error { call, code, detail: detail.into() }
    }

    pub(crate) fn argument(call: &'static str, detail: impl Into<String>) -> Error {
        Error::new(call, ZE_RESULT_ERROR_INVALID_ARGUMENT, detail)
    }

    pub fn kind(&self) -> ErrorKind {
        match self.code {
            ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY | ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY => ErrorKind::OutOfMemory,
            ZE_RESULT_ERROR_UNSUPPORTED_SIZE if self.call.starts_with("zeMemAlloc") => ErrorKind::OutOfMemory,
            ZE_RESULT_ERROR_DEVICE_LOST | ZE_RESULT_ERROR_DEVICE_REQUIRES_RESET => ErrorKind::DeviceLost,
            _ if self.call == "zeModuleCreate" => ErrorKind::Build,
            zonda::RESULT_CANCELLED => ErrorKind::Cancelled,
            ZE_RESULT_ERROR_INVALID_ARGUMENT..=ZE_RESULT_ERROR_OVERLAPPING_REGIONS => ErrorKind::Argument,
            _ => ErrorKind::Other,
        }
    }
}

/// A result code, by its name where it has one.
pub(crate) struct Code(pub ze_result_t);

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match result_name(self.0) {
            Some(name) => f.write_str(name),
            None => write!(f, "{:#x}", self.0),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} gave {}", self.call, Code(self.code))?;
        if self.detail.is_empty() { Ok(()) } else { write!(f, ": {}", self.detail) }
    }
}

impl std::error::Error for Error {}
