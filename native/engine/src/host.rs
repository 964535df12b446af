//! Memory, a clock and a stream for devices that run on the host's own processor.

use std::alloc::{self, Layout};
use std::ptr::{self, NonNull};
use std::sync::{Arc, LazyLock};
use std::time::Instant;

use crate::{Error, Marker, NativeStream, Result, Stream};

/// A cache line, and the widest vector.
const MIN_ALIGN: usize = 64;
const HUGE_PAGE: usize = 2 << 20;

fn layout(bytes: usize, align: usize) -> Option<Layout> {
    // A block of a few megabytes would otherwise seldom cover a whole huge page.
    let least = if cfg!(target_os = "linux") && bytes >= HUGE_PAGE { HUGE_PAGE } else { MIN_ALIGN };
    Layout::from_size_align(bytes.max(1), align.max(least)).ok()
}

pub fn allocate(bytes: usize, align: usize) -> Result<NonNull<u8>> {
    // SAFETY: the layout's size is not zero.
    let start = layout(bytes, align).and_then(|layout| NonNull::new(unsafe { alloc::alloc(layout) }));
    #[cfg(target_os = "linux")]
    start.inspect(|start| ask_for_huge_pages(start.as_ptr(), bytes));
    start.ok_or(Error::OutOfDeviceMemory)
}

/// A walk down the columns of a large matrix would otherwise miss the processor's table of pages at every step.
#[cfg(target_os = "linux")]
fn ask_for_huge_pages(start: *mut u8, bytes: usize) {
    let length = bytes / HUGE_PAGE * HUGE_PAGE;
    if length > 0 {
        // SAFETY: the range lies in the allocation. This is only advice, which a system may decline.
        unsafe { libc::madvise(start.cast(), length, libc::MADV_HUGEPAGE) };
    }
}

/// # Safety
/// The arguments are those of one call of [`allocate`] and its result.
pub unsafe fn free(pointer: NonNull<u8>, bytes: usize, align: usize) {
    if let Some(layout) = layout(bytes, align) {
        // SAFETY: the same arguments give the layout that the memory was allocated with.
        unsafe { alloc::dealloc(pointer.as_ptr(), layout) }
    }
}

/// Nanoseconds since the first call.
pub fn now() -> u64 {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed().as_nanos() as u64
}

/// Does everything at once, on the calling thread.
pub struct HostStream;

impl Stream for HostStream {
    fn native(&mut self) -> Result<NativeStream> {
        Ok(ptr::null_mut())
    }

    unsafe fn copy(&mut self, to: *mut u8, from: *const u8, bytes: usize) -> Result<()> {
        // SAFETY: the caller vouches for both ranges.
        unsafe { ptr::copy(from, to, bytes) };
        Ok(())
    }

    unsafe fn fill(&mut self, to: *mut u8, pattern: &[u8], bytes: usize) -> Result<()> {
        /// A block that stays in the first-level cache while it is copied along the range.
        const BLOCK: usize = 8192;
        if pattern.iter().all(|&byte| byte == pattern[0]) {
            // SAFETY: the caller vouches for the range.
            unsafe { to.write_bytes(pattern[0], bytes) };
            return Ok(());
        }
        let block = pattern.repeat((BLOCK.min(bytes) / pattern.len()).max(1));
        for start in (0..bytes).step_by(block.len()) {
            // SAFETY: the piece ends inside the range.
            unsafe { ptr::copy_nonoverlapping(block.as_ptr(), to.add(start), block.len().min(bytes - start)) };
        }
        Ok(())
    }

    fn mark(&mut self, _timed: bool) -> Result<Arc<dyn Marker>> {
        Ok(Arc::new(Reached(now())))
    }

    fn synchronize(&mut self) -> Result<()> {
        Ok(())
    }
}

struct Reached(u64);

impl Marker for Reached {
    fn is_reached(&self) -> Result<bool> {
        Ok(true)
    }

    fn wait(&self) -> Result<()> {
        Ok(())
    }

    fn nanos(&self) -> Result<u64> {
        Ok(self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fill_covers_its_range_and_no_more() {
        for count in [1, 3, 2048, 2049, 5000] {
            let mut words = vec![7u32; count + 1];
            // SAFETY: the range lies in `words`.
            unsafe { HostStream.fill(words.as_mut_ptr().cast(), &0x0102_0304u32.to_ne_bytes(), count * 4) }.unwrap();
            assert!(words[..count].iter().all(|&word| word == 0x0102_0304));
            assert_eq!(words[count], 7);
        }
    }
}
