//! The memory that a launch uses, and how it gets to the device and back.

use std::ops::Range;
use std::rc::Rc;

use smallvec::SmallVec;
use zonda_kernel::Access;
use zonda_ze::sys::{
    ZE_KERNEL_INDIRECT_ACCESS_FLAG_DEVICE, ZE_KERNEL_INDIRECT_ACCESS_FLAG_HOST, ZE_KERNEL_INDIRECT_ACCESS_FLAG_SHARED,
};
use zonda_ze::{MemoryKind, Order};

use crate::staging::WriteBack;
use crate::submission::Submission;
use crate::turns::{Turn, Working};
use crate::{Device, HostArray, Lease, RawMemory, Result, host};

pub struct Buffer<'a> {
    pub memory: Memory<'a>,
    pub access: Access,
}

#[derive(Clone)]
pub enum Memory<'a> {
    Host(&'a dyn HostArray),
    Storage(Lease),
    /// Bytes that are not copied back. At each offset in `addresses` goes the address of that buffer, which is no table.
    Table {
        bytes: &'a [u8],
        addresses: &'a [(usize, u32)],
        /// How many more bytes follow, which are 0 at first. A table that has any lasts for all slices of its launch.
        zeros: u64,
    },
}

/// The device's address for each buffer.
pub(crate) type Addresses = SmallVec<[u64; 8]>;

impl<'a> Buffer<'a> {
    pub(crate) fn host_array(&self) -> Option<&'a dyn HostArray> {
        match self.memory {
            Memory::Host(array) => Some(array),
            _ => None,
        }
    }

    /// The host arrays among `buffers` that are updated with atomics.
    pub(crate) fn atomic_arrays(buffers: &[Buffer<'a>]) -> impl Iterator<Item = &'a dyn HostArray> {
        buffers.iter().filter(|buffer| buffer.access.is_atomic()).filter_map(Buffer::host_array)
    }

    /// As a part of its launch uses it, which need not fill all that the whole does.
    pub(crate) fn in_part(&self) -> Buffer<'a> {
        Buffer { memory: self.memory.clone(), access: Access { written_fully: false, ..self.access.clone() } }
    }

    /// The kinds of memory that a kernel with these buffers may find through a table, as Level Zero's flags.
    pub(crate) fn indirect_access(device: &Device, buffers: &[Buffer<'_>]) -> u32 {
        let tables = buffers.iter().filter_map(|buffer| match buffer.memory {
            Memory::Table { addresses, .. } => Some(addresses),
            _ => None,
        });
        let flag = |&(_, buffer): &(usize, u32)| {
            let memory = &buffers[buffer as usize].memory;
            match if let Memory::Storage(storage) = memory { storage.kind() } else { device.working_memory() } {
                MemoryKind::Host => ZE_KERNEL_INDIRECT_ACCESS_FLAG_HOST,
                MemoryKind::Shared => ZE_KERNEL_INDIRECT_ACCESS_FLAG_SHARED,
                MemoryKind::Device => ZE_KERNEL_INDIRECT_ACCESS_FLAG_DEVICE,
            }
        };
        tables.flatten().map(flag).fold(0, |all, flag| all | flag)
    }

    /// A driver may address a buffer from the start of its allocation.
    pub(crate) fn allocation_bytes(&self) -> u64 {
        match &self.memory {
            Memory::Host(array) => array.bytes(),
            Memory::Storage(storage) => storage.allocation_bytes(),
            Memory::Table { bytes, zeros, .. } => bytes.len() as u64 + zeros,
        }
    }

    pub(crate) fn require_on(&self, device: &Device) -> Result<()> {
        match &self.memory {
            Memory::Storage(storage) => device.require_own(storage.device(), "A tensor"),
            _ => Ok(()),
        }
    }
}

/// The whole elements of the array that `range` touches.
fn clamp(array: &dyn HostArray, range: &Range<u64>) -> Range<u64> {
    let element = array.element_bytes() as u64;
    let end = range.end.min(array.bytes()).next_multiple_of(element);
    if range.start < range.end.min(end) { range.start / element * element..end } else { 0..0 }
}

/// Whether all that may be written can be copied back, with no look at what the array holds by then.
fn overwrites(access: &Access) -> bool {
    access.written_fully && !(access.is_atomic() && access.reads())
}

/// A host array's copy on the device, and what must come back from it.
#[derive(Clone)]
pub(crate) struct Staged<'a> {
    base: *mut u8,
    array: &'a dyn HostArray,
    written: Range<u64>,
    write_back: WriteBack,
}

impl<'a> Staged<'a> {
    /// How much [`Submission::stage_in`] copies.
    pub fn bytes_in(array: &dyn HostArray, access: &Access) -> u64 {
        let length = |range: Range<u64>| range.end.saturating_sub(range.start);
        let (read, written) = (clamp(array, &access.read), clamp(array, &access.written));
        let both = length(read.start.max(written.start)..read.end.min(written.end));
        length(read) + if overwrites(access) { 0 } else { length(written) - both }
    }

    pub fn bytes_out(&self) -> u64 {
        self.written.end - self.written.start
    }

    /// After a fault, an array that was to be overwritten gets nothing. This is the part of it that is `sound` anyway.
    pub fn salvage(self, sound: &Range<u64>) -> Option<Staged<'a>> {
        let written = clamp(self.array, &(sound.start.max(self.written.start)..sound.end.min(self.written.end)));
        matches!(self.write_back, WriteBack::All).then_some(Staged { written, ..self })
    }
}

impl<'a> Submission<'a> {
    /// Copies to `base` what `access` needs of the array: what is read, and what may or may not be written.
    ///
    /// # Safety
    /// `base` is device memory of the array's size, which outlives the work.
    pub(crate) unsafe fn stage_in(
        &mut self,
        base: *mut u8,
        array: &'a dyn HostArray,
        access: &Access,
    ) -> Result<Staged<'a>> {
        let (read, written) = (clamp(array, &access.read), clamp(array, &access.written));
        if overwrites(access) || written.is_empty() {
            // SAFETY: the range is within the array's size.
            unsafe { self.upload(base, array, read) }?;
            return Ok(Staged { base, array, written, write_back: WriteBack::All });
        }
        // Another thread may own the elements that the kernel leaves alone, so it is compared with what it was given.
        let length = (written.end - written.start) as usize;
        let mut given = Vec::<u8>::with_capacity(length);
        host::read(array, written.start, &mut given.spare_capacity_mut()[..length])?;
        // SAFETY: the vector has just been filled, and only its own bytes are read through `copy`. All three ranges
        // are within the array's size.
        unsafe {
            given.set_len(length);
            let copy = RawMemory::new(given.as_ptr() as usize, length as u64, 1);
            self.upload(base.add(written.start as usize), &copy, 0..length as u64)?;
            self.upload(base, array, read.start..read.end.min(written.start))?;
            self.upload(base, array, read.start.max(written.end)..read.end)?;
        }
        // Native memory has no elements to merge.
        let atomics = (access.is_atomic() && array.element_bytes() >= 4).then_some(access.updates);
        let write_back = WriteBack::Changes { uploaded: Rc::new(given), first: written.start, atomics };
        Ok(Staged { base, array, written, write_back })
    }

    pub(crate) fn stage_out(&mut self, staged: Staged<'a>) -> Result<()> {
        // SAFETY: whoever staged it vouched for the memory.
        unsafe { self.download(staged.base, staged.array, staged.written, staged.write_back) }
    }

    /// Gives each buffer an address: a host array's comes from `place`, and a table is filled in and copied.
    pub(crate) fn place(
        &mut self,
        buffers: &[Buffer<'a>],
        mut place: impl FnMut(&mut Self, usize, &'a dyn HostArray) -> Result<*mut u8>,
    ) -> Result<Addresses> {
        let mut placed = Addresses::new();
        for (index, buffer) in buffers.iter().enumerate() {
            placed.push(match &buffer.memory {
                Memory::Host(array) => place(self, index, *array)?,
                Memory::Storage(lease) => self.hold(lease)?,
                Memory::Table { bytes, .. } if let Some(&(_, base)) = self.kept_table(bytes) => base,
                Memory::Table { .. } => self.scratch(buffer.allocation_bytes())?,
            } as u64);
        }
        for (buffer, &base) in buffers.iter().zip(&placed) {
            if let Memory::Table { bytes, addresses, zeros } = buffer.memory
                && self.kept_table(bytes).is_none()
            {
                let mut table = std::borrow::Cow::from(bytes);
                for &(offset, target) in addresses {
                    table.to_mut()[offset..offset + 8].copy_from_slice(&placed[target as usize].to_le_bytes());
                }
                // SAFETY: the scratch memory has the table's size.
                unsafe { self.upload_bytes(base as *mut u8, &table) }?;
                if zeros > 0 {
                    let rest = (base + bytes.len() as u64) as *mut u8;
                    // SAFETY: as above.
                    unsafe { self.list().fill(rest, &[0], zeros as usize, Order::NONE) }?;
                    self.kept_tables.push((bytes.as_ptr(), base as *mut u8));
                }
            }
        }
        Ok(placed)
    }

    fn kept_table(&self, bytes: &[u8]) -> Option<&(*const u8, *mut u8)> {
        self.kept_tables.iter().find(|kept| kept.0 == bytes.as_ptr())
    }

    /// # Safety
    /// As for [`Submission::upload`].
    pub(crate) unsafe fn upload_bytes(&mut self, base: *mut u8, bytes: &[u8]) -> Result<()> {
        let length = bytes.len() as u64;
        // SAFETY: the slice is only read, and only during the call.
        unsafe { self.upload(base, &RawMemory::new(bytes.as_ptr() as usize, length, 1), 0..length) }
    }

    /// Runs `run` on device copies of the host arrays, and brings back what it wrote.
    pub(crate) fn on_copies(
        &mut self,
        buffers: &[Buffer<'a>],
        run: impl FnOnce(&mut Self, &[u64]) -> Result<()>,
    ) -> Result<()> {
        self.turn = Turn::take(Buffer::atomic_arrays(buffers), Working::OnCopies)?;
        let (mut staged, in_slabs) = (Vec::new(), self.lay_out_slabs(buffers)?);
        let addresses = self.place(buffers, |work, index, array| {
            let base = in_slabs.get(index).copied().flatten().map_or_else(|| work.scratch(array.bytes()), Ok)?;
            // SAFETY: the scratch memory has the array's size.
            staged.push(unsafe { work.stage_in(base, array, &buffers[index].access) }?);
            Ok(base)
        })?;
        self.flush_copies()?;
        run(self, &addresses)?;
        staged.into_iter().try_for_each(|staged| self.stage_out(staged))?;
        self.flush_copies()
    }
}
