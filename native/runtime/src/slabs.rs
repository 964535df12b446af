//! Puts a launch's small arrays side by side on the device, so that one command copies many of them. A matrix of Java arrays
//! has thousands, and a command for each would take far longer than their bytes do.

use std::ops::Range;

use rustc_hash::FxHashSet;
use zonda_ze::Order;

use crate::submission::Submission;
use crate::{Buffer, Result};

/// Of each array, on the device and in the memory that copies go through.
pub(crate) const ALIGNMENT: u64 = 256;
const LEAST_ARRAYS: usize = 16;
/// A larger array takes longer to copy than to ask for.
const MAX_ARRAY_BYTES: u64 = 256 << 10;
const MAX_SLAB_BYTES: u64 = 64 << 20;

#[derive(Default)]
pub(crate) struct Slabs {
    /// The device addresses at which an array ends and another follows. What lies between the two belongs to neither.
    ends: FxHashSet<usize>,
    /// Which the next one may join.
    held: Option<HeldCopy>,
}

struct HeldCopy {
    device: Range<usize>,
    host: usize,
    to_device: bool,
}

impl Submission<'_> {
    /// The device memory for each buffer that is a small array, if there are many.
    pub(crate) fn lay_out_slabs(&mut self, buffers: &[Buffer<'_>]) -> Result<Vec<Option<*mut u8>>> {
        let small = |(index, buffer): (usize, &Buffer)| {
            Some((index, buffer.host_array()?.bytes())).filter(|it| (1..=MAX_ARRAY_BYTES).contains(&it.1))
        };
        if buffers.iter().enumerate().filter_map(small).count() < LEAST_ARRAYS {
            return Ok(Vec::new());
        }
        let (all, mut places) =
            (Vec::from_iter(buffers.iter().enumerate().filter_map(small)), vec![None; buffers.len()]);
        let largest = all.iter().map(|it| it.1).max().unwrap_or(1).next_multiple_of(ALIGNMENT);
        for arrays in all.chunks((MAX_SLAB_BYTES / largest) as usize) {
            let mut next = self.scratch(arrays.iter().map(|it| it.1.next_multiple_of(ALIGNMENT)).sum())?;
            for (number, &(index, bytes)) in (1..).zip(arrays) {
                places[index] = Some(next);
                self.slabs.ends.extend((number < arrays.len()).then_some(next as usize + bytes as usize));
                next = next.wrapping_add(bytes.next_multiple_of(ALIGNMENT) as usize);
            }
        }
        Ok(places)
    }

    /// It may be held back until [`Submission::flush_copies`].
    ///
    /// # Safety
    /// Both ranges outlive the work, and the host's is padded to the [`ALIGNMENT`].
    pub(crate) unsafe fn copy(&mut self, device: *mut u8, host: *mut u8, bytes: usize, to_device: bool) -> Result<()> {
        let (start, host) = (device as usize, host as usize);
        let joins = |held: &&mut HeldCopy| {
            let length = held.device.len().next_multiple_of(ALIGNMENT as usize);
            (held.to_device, held.device.start + length, held.host + length) == (to_device, start, host)
                && start.is_multiple_of(ALIGNMENT as usize)
        };
        if let Some(held) = self.slabs.held.as_mut().filter(joins) {
            held.device.end = start + bytes;
        } else {
            self.flush_copies()?;
            self.slabs.held = Some(HeldCopy { device: start..start + bytes, host, to_device });
        }
        if self.slabs.ends.contains(&(start + bytes)) { Ok(()) } else { self.flush_copies() }
    }

    pub(crate) fn flush_copies(&mut self) -> Result<()> {
        let Some(HeldCopy { device, host, to_device }) = self.slabs.held.take() else { return Ok(()) };
        let [target, source] = if to_device { [device.start, host] } else { [host, device.start] };
        // SAFETY: those who asked vouched for each part, and between the parts lies only padding.
        Ok(unsafe { self.lane.list.copy(target as *mut u8, source as *const u8, device.len(), Order::NONE) }?)
    }
}
