//! Device memory that outlives a launch.

use std::any::Any;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use zonda_ze::{MemoryKind, Order};

use crate::staging::WriteBack;
use crate::submission::Submission;
use crate::{Device, Error, HostArray, Result};

pub struct Storage {
    device: &'static Device,
    address: usize,
    bytes: u64,
    id: u64,
    /// The kind and the size of the whole allocation that it lies in.
    allocation: (MemoryKind, u64),
    /// Whether code other than Zonda's may reach it.
    is_public: AtomicBool,
    _keeper: Keeper,
}

type Keeper = Box<dyn Any + Send + Sync>;

impl Storage {
    /// Its contents are unspecified.
    pub fn new(device: &'static Device, bytes: u64) -> Result<Storage> {
        let kind = device.working_memory();
        let block = device.allocate(kind, bytes)?;
        Ok(Storage::over(device, block.as_ptr() as usize, bytes, (kind, block.bytes()), Box::new(block)))
    }

    /// # Safety
    /// The bytes start at a multiple of 16, and last as long as `keeper`.
    pub unsafe fn borrowed(device: &'static Device, address: usize, bytes: u64, keeper: Keeper) -> Result<Storage> {
        let foreign = || Error::Argument(format!("The memory is not from the context of {}", device.id()));
        let whole = device.context()?.pointer_info(address)?.ok_or_else(foreign)?;
        let storage = Storage::over(device, address, bytes, (whole.kind, whole.size as u64), keeper);
        Ok(Storage { is_public: true.into(), ..storage })
    }

    fn over(
        device: &'static Device,
        address: usize,
        bytes: u64,
        allocation: (MemoryKind, u64),
        keeper: Keeper,
    ) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
        Storage { device, address, bytes, id, allocation, is_public: false.into(), _keeper: keeper }
    }

    /// Comes before others are given its address. They cannot wait for queued kernels, so it gets no more of those.
    pub fn publish(&self) -> Result<()> {
        self.is_public.store(true, Ordering::Relaxed);
        self.device.drain()
    }

    pub(crate) fn is_public(&self) -> bool {
        self.is_public.load(Ordering::Relaxed)
    }

    pub fn kind(&self) -> MemoryKind {
        self.allocation.0
    }

    pub(crate) fn allocation_bytes(&self) -> u64 {
        self.allocation.1
    }

    pub fn device(&self) -> &'static Device {
        self.device
    }

    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// Unlike the address, no later storage has it.
    pub(crate) fn id(&self) -> u64 {
        self.id
    }

    /// The address of `bytes` bytes at `offset`, if they are inside.
    pub fn address(&self, offset: u64, bytes: u64) -> Result<*mut u8> {
        if offset.checked_add(bytes).is_none_or(|end| end > self.bytes) {
            return Err(Error::Argument(format!("{bytes} bytes at {offset} do not fit in a tensor of {}", self.bytes)));
        }
        Ok((self.address + offset as usize) as *mut u8)
    }

    pub fn clear(&self) -> Result<()> {
        self.whole(|work, start, bytes| {
            // Drivers fill words faster than bytes.
            let pattern = &[0; 4][..1 << bytes.trailing_zeros().min(2)];
            // SAFETY: this is the storage's own range.
            unsafe { work.list().fill(start, pattern, bytes, Order::NONE) }
        })
    }

    pub fn duplicate(&self) -> Result<Storage> {
        let copy = Storage::new(self.device, self.bytes)?;
        // SAFETY: both have this size, and outlive the work.
        self.whole(|work, start, bytes| unsafe {
            work.list().copy(copy.address as *mut u8, start, bytes, Order::NONE)
        })?;
        Ok(copy)
    }

    fn whole(&self, append: impl FnOnce(&mut Submission<'_>, *mut u8, usize) -> zonda_ze::Result<()>) -> Result<()> {
        if self.bytes == 0 {
            return Ok(());
        }
        Submission::run(self.device, |work| Ok(append(work, self.address as *mut u8, self.bytes as usize)?))
    }

    pub fn upload(&self, offset: u64, array: &dyn HostArray) -> Result<()> {
        let base = self.address(offset, array.bytes())?;
        // SAFETY: the whole array fits at `base`, and the memory outlives the work.
        self.transfer(|work| unsafe { work.upload(base, array, 0..array.bytes()) })
    }

    pub fn download(&self, offset: u64, array: &dyn HostArray) -> Result<()> {
        let base = self.address(offset, array.bytes())?;
        // SAFETY: as for `upload`.
        self.transfer(|work| unsafe { work.download(base, array, 0..array.bytes(), WriteBack::All) })
    }

    fn transfer<'a>(&self, copy: impl FnOnce(&mut Submission<'a>) -> Result<()>) -> Result<()> {
        Submission::run(self.device, |work| {
            // Borrowed memory may be the device's alone.
            work.direct &= self.device.shares_memory() || self.kind() == MemoryKind::Host;
            copy(work)
        })
    }
}
