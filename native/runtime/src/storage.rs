//! Device memory that outlives a launch.

use zonda_ze::{MemoryKind, Order};

use crate::pool::Block;
use crate::staging::WriteBack;
use crate::work::Work;
use crate::{Device, Error, HostArray, Result};

pub struct Storage {
    block: Block,
    bytes: u64,
}

impl Storage {
    /// Its contents are unspecified.
    pub fn new(device: &'static Device, bytes: u64) -> Result<Storage> {
        Ok(Storage { block: device.allocate(MemoryKind::Device, bytes)?, bytes })
    }

    pub fn device(&self) -> &'static Device {
        self.block.device()
    }

    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// The address of `bytes` bytes at `offset`, if they are inside.
    pub fn address(&self, offset: u64, bytes: u64) -> Result<*mut u8> {
        if offset.checked_add(bytes).is_none_or(|end| end > self.bytes) {
            return Err(Error::Argument(format!("{bytes} bytes at {offset} do not fit in a tensor of {}", self.bytes)));
        }
        Ok(self.block.as_ptr().wrapping_add(offset as usize))
    }

    pub fn clear(&self) -> Result<()> {
        // Blocks are whole words, and drivers fill words faster than bytes.
        let bytes = self.bytes.max(1).next_multiple_of(4) as usize;
        // SAFETY: the range is within the block, which outlives the work.
        Work::run(self.device(), |work| {
            Ok(unsafe { work.list().fill(self.block.as_ptr(), &[0; 4], bytes, Order::NONE) }?)
        })
    }

    pub fn upload(&self, offset: u64, array: &dyn HostArray) -> Result<()> {
        let base = self.address(offset, array.bytes())?;
        // SAFETY: the whole array fits at `base`, and the block outlives the work.
        Work::run(self.device(), |work| unsafe { work.upload(base, array, 0..array.bytes()) })
    }

    pub fn download(&self, offset: u64, array: &dyn HostArray) -> Result<()> {
        let base = self.address(offset, array.bytes())?;
        // SAFETY: as for `upload`.
        Work::run(self.device(), |work| unsafe { work.download(base, array, 0..array.bytes(), WriteBack::All) })
    }
}
