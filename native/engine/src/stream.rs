//! Ordered work on a device.

use std::ffi::c_void;
use std::sync::Arc;

use crate::Result;

/// The vendor's own queue (`CUstream`, `cl_command_queue`), or null where work runs on the calling thread.
pub type NativeStream = *mut c_void;

/// Runs work in the order given. One thread uses a stream at a time.
///
/// The pointers of a copy or fill are ordinary host memory or come from this device. They stay good until the stream
/// has passed that work.
pub trait Stream: Send {
    /// The stream for a launch or a library call, with the calling thread made ready to use it.
    fn native(&mut self) -> Result<NativeStream>;

    /// # Safety
    /// Both ranges are valid, and they do not overlap.
    unsafe fn copy(&mut self, to: *mut u8, from: *const u8, bytes: usize) -> Result<()>;

    /// Copies `rows` rows of `width` bytes. Each side is a pointer and the bytes from one row to the next.
    ///
    /// # Safety
    /// As for [`Stream::copy`], row by row.
    unsafe fn copy_rows(
        &mut self,
        to: (*mut u8, usize),
        from: (*const u8, usize),
        width: usize,
        rows: usize,
    ) -> Result<()> {
        // SAFETY: the caller vouches for every row.
        (0..rows).try_for_each(|row| unsafe { self.copy(to.0.add(row * to.1), from.0.add(row * from.1), width) })
    }

    /// # Safety
    /// The range is valid. The pattern's length is a power of two that divides `bytes`.
    unsafe fn fill(&mut self, to: *mut u8, pattern: &[u8], bytes: usize) -> Result<()>;

    /// A hint to move shared memory to the device.
    fn prefetch(&mut self, _pointer: *const u8, _bytes: usize) -> Result<()> {
        Ok(())
    }

    /// Marks the end of the work so far. Only a `timed` marker need know its time.
    fn mark(&mut self, timed: bool) -> Result<Arc<dyn Marker>>;

    /// Makes later work wait for a marker from any stream of this device.
    fn wait(&mut self, marker: &dyn Marker) -> Result<()> {
        marker.wait()
    }

    /// Blocks until the work so far is done.
    fn synchronize(&mut self) -> Result<()>;

    /// Records, without running them, the launches, copies, fills and library calls that `work` puts on the stream.
    /// An engine that has no such thing gives `None` and does not call `work`.
    fn capture(&mut self, _work: &mut dyn FnMut(&mut dyn Stream) -> Result<()>) -> Result<Option<Box<dyn Recording>>> {
        Ok(None)
    }
}

/// A point in a stream.
pub trait Marker: Send + Sync {
    fn is_reached(&self) -> Result<bool>;

    fn wait(&self) -> Result<()>;

    /// When a timed marker was reached, on the clock of [`Device::now`](crate::Device::now).
    fn nanos(&self) -> Result<u64>;

    /// The vendor's event (`CUevent`, `cl_event`), or null.
    fn native(&self) -> *mut c_void {
        std::ptr::null_mut()
    }
}

/// Captured work.
pub trait Recording: Send + Sync {
    /// # Safety
    /// `stream` belongs to the same device, and all that the work refers to is still alive.
    unsafe fn replay(&self, stream: NativeStream) -> Result<()>;
}
