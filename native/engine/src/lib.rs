//! What a device engine implements. The built-in driver turns these traits into Level Zero, and checks every argument
//! before an engine sees it.
//!
//! An engine crate exports one function, `pub fn discover() -> Discovery`, which the driver calls at most once.

mod error;
pub mod host;
mod program;
mod properties;
mod stream;

use std::ffi::c_void;
use std::ptr::NonNull;
use std::sync::Arc;

pub use error::{Error, Result};
pub use program::{Argument, ArgumentKind, Kernel, KernelInfo, LOCAL_ALIGN, Launch, Program, Source, Specialization};
pub use properties::{DeviceKind, Properties};
pub use stream::{Marker, NativeStream, Recording, Stream};

/// What an engine found on this machine.
#[derive(Default)]
pub struct Discovery {
    pub devices: Vec<Arc<dyn Device>>,
    /// Why there is no device, or why one was left out: a sentence each.
    pub notes: Vec<String>,
    /// The version of the vendor's driver beneath the engine, if there is one.
    pub version: String,
}

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum MemoryKind {
    /// The host need not be able to touch it.
    Device,
    /// Host memory that kernels can reach.
    Host,
    /// Moves between the host and the device on demand.
    Shared,
}

/// The default methods suit a device that runs on the host's own processor and memory.
pub trait Device: Send + Sync {
    fn properties(&self) -> &Properties;

    /// A module that cannot be built gives [`Error::Build`], which carries the log.
    fn build(&self, source: Source<'_>) -> Result<Arc<dyn Program>>;

    /// `bytes` is not zero, and `align` is a power of two. The contents are unspecified.
    fn allocate(&self, _kind: MemoryKind, bytes: usize, align: usize) -> Result<NonNull<u8>> {
        host::allocate(bytes, align)
    }

    /// # Safety
    /// The arguments are those of one call of `allocate` and its result. No work uses the memory any more.
    unsafe fn free(&self, _kind: MemoryKind, pointer: NonNull<u8>, bytes: usize, align: usize) {
        // SAFETY: the caller passes what `host::allocate` was given and gave.
        unsafe { host::free(pointer, bytes, align) }
    }

    fn stream(&self) -> Result<Box<dyn Stream>> {
        Ok(Box::new(host::HostStream))
    }

    /// Nanoseconds on the clock that [`Marker::nanos`] reads.
    fn now(&self) -> Result<u64> {
        Ok(host::now())
    }

    /// [`Error::Lost`] for ever, once a failure has made the device unusable.
    fn status(&self) -> Result<()> {
        Ok(())
    }

    /// The vendor's context and device (`CUcontext` and `CUdevice`; `cl_context` and `cl_device_id`).
    fn native(&self) -> Result<[*mut c_void; 2]> {
        Ok([std::ptr::null_mut(); 2])
    }
}
