//! A GPU as the driver sees it. It is opened on first use, since listing it should not take memory on it.

use std::collections::HashMap;
use std::ptr::NonNull;
use std::sync::Arc;

use once_cell::sync::OnceCell;
use parking_lot::Mutex;
use zonda_engine::{Device, Error, MemoryKind, Program, Properties, Result, Source, Stream};

use crate::abilities::Abilities;
use crate::gpu::Gpu;
use crate::memory::Block;
use crate::program;
use crate::stream::VulkanStream;

pub struct VulkanDevice {
    abilities: &'static Abilities,
    gpu: OnceCell<&'static Gpu>,
    /// What clients have allocated, by its pointer.
    blocks: Mutex<HashMap<usize, Block>>,
}

impl VulkanDevice {
    pub fn new(abilities: Abilities) -> VulkanDevice {
        VulkanDevice { abilities: Box::leak(Box::new(abilities)), gpu: OnceCell::new(), blocks: Mutex::default() }
    }

    fn gpu(&self) -> Result<&'static Gpu> {
        self.gpu.get_or_try_init(|| Gpu::open(self.abilities)).copied()
    }
}

impl Device for VulkanDevice {
    fn properties(&self) -> &Properties {
        &self.abilities.properties
    }

    fn build(&self, source: Source<'_>) -> Result<Arc<dyn Program>> {
        match source {
            Source::Spirv { bytes, constants, .. } => program::build(self.gpu()?, bytes, constants),
            Source::Native(_) => Err(Error::InvalidBinary("this engine makes none".to_owned())),
        }
    }

    /// Shared memory is the host's, since Vulkan has none that moves.
    fn allocate(&self, kind: MemoryKind, bytes: usize, align: usize) -> Result<NonNull<u8>> {
        let block = Block::new(self.gpu()?, kind != MemoryKind::Device, bytes as u64, align as u64)?;
        let pointer = NonNull::new(block.pointer()).ok_or(Error::OutOfDeviceMemory)?;
        self.blocks.lock().insert(block.pointer() as usize, block);
        Ok(pointer)
    }

    unsafe fn free(&self, _: MemoryKind, pointer: NonNull<u8>, _: usize, _: usize) {
        let block = self.blocks.lock().remove(&(pointer.as_ptr() as usize));
        drop(block);
    }

    fn stream(&self) -> Result<Box<dyn Stream>> {
        Ok(Box::new(VulkanStream::new(self.gpu()?)?))
    }

    fn now(&self) -> Result<u64> {
        let marker = VulkanStream::new(self.gpu()?)?.mark(true)?;
        marker.wait().and_then(|()| marker.nanos())
    }

    fn status(&self) -> Result<()> {
        self.gpu.get().map_or(Ok(()), |gpu| gpu.status())
    }
}
