//! Memory. A driver may allow only 4,096 allocations, so small blocks share a chunk.
//!
//! A pointer to host memory is where that is mapped. A pointer to device memory is its address plus a bias, which no
//! pointer of the host's has.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use ash::vk::{self, MemoryPropertyFlags as Flags};
use once_cell::sync::OnceCell;
use parking_lot::{Mutex, RwLock};
use range_alloc::RangeAllocator;
use zonda_engine::{Error, Result};

use crate::gpu::{Gpu, call};

/// No pointer of the host's has more.
pub const HOST_ADDRESS_BITS: u32 = 56;
const CHUNK_BYTES: u64 = 64 << 20;
/// Blocks start this far apart.
const GRANULE: u64 = 256;
/// What Vulkan promises of a mapping.
const NATURAL_ALIGN: u64 = 64;
/// The first row of the table holds how many of the others have been used.
const TABLE_ROWS: usize = 4096;

#[derive(Default)]
pub struct Memory {
    /// By their pointers.
    chunks: RwLock<BTreeMap<u64, Arc<Chunk>>>,
    /// The chunks that are shared, with what is free in them.
    shared: Mutex<Vec<(Arc<Chunk>, RangeAllocator<u64>)>>,
    /// What kernels see as [`Supplied::HostRanges`](crate::shader::Supplied::HostRanges).
    table: OnceCell<Chunk>,
}

/// One allocation of the driver's, all of which is one buffer.
struct Chunk {
    gpu: &'static Gpu,
    memory: vk::DeviceMemory,
    buffer: vk::Buffer,
    on_host: bool,
    pointer: u64,
    address: u64,
    bytes: u64,
}

/// Where a pointer leads.
#[derive(Clone, Copy)]
pub struct Place {
    pub buffer: vk::Buffer,
    pub offset: u64,
    pub address: u64,
}

pub struct Block {
    chunk: Arc<Chunk>,
    range: Range<u64>,
    /// Past the padding that aligns it.
    offset: u64,
}

impl Chunk {
    fn new(gpu: &'static Gpu, on_host: bool, bytes: u64) -> Result<Chunk> {
        use vk::BufferUsageFlags as Usage;
        let usage = Usage::STORAGE_BUFFER | Usage::SHADER_DEVICE_ADDRESS | Usage::TRANSFER_SRC | Usage::TRANSFER_DST;
        let mut addressed = vk::MemoryAllocateFlagsInfo::default().flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
        // SAFETY: the descriptions outlive the calls. If a step fails, dropping the chunk undoes those before it.
        unsafe {
            let buffer = call!(gpu, create_buffer(&vk::BufferCreateInfo::default().size(bytes).usage(usage), None))?;
            let mut chunk =
                Chunk { gpu, memory: vk::DeviceMemory::null(), buffer, on_host, pointer: 0, address: 0, bytes };
            let needs = gpu.device.get_buffer_memory_requirements(buffer);
            let types = gpu.abilities.instance.get_physical_device_memory_properties(gpu.abilities.physical);
            let kind = memory_type(&types, needs.memory_type_bits, on_host)
                .ok_or_else(|| Error::Unsupported("the Vulkan driver has no memory for buffers".into()))?;
            let info = vk::MemoryAllocateInfo::default().allocation_size(needs.size).memory_type_index(kind);
            chunk.memory = call!(gpu, allocate_memory(&info.push_next(&mut addressed), None))?;
            call!(gpu, bind_buffer_memory(buffer, chunk.memory, 0))?;
            chunk.address =
                gpu.device.get_buffer_device_address(&vk::BufferDeviceAddressInfo::default().buffer(buffer));
            chunk.pointer = match on_host {
                true => call!(gpu, map_memory(chunk.memory, 0, vk::WHOLE_SIZE, vk::MemoryMapFlags::empty()))? as u64,
                false => chunk.address.wrapping_add(gpu.abilities.target.address_bias),
            };
            Ok(chunk)
        }
    }

    fn place(&self, offset: u64) -> Place {
        Place { buffer: self.buffer, offset, address: self.address + offset }
    }
}

impl Drop for Chunk {
    fn drop(&mut self) {
        // SAFETY: no block is left in it, and so no work uses it.
        unsafe {
            self.gpu.device.destroy_buffer(self.buffer, None);
            self.gpu.device.free_memory(self.memory, None);
        }
    }
}

/// Drivers list the better types first.
pub fn memory_type(memory: &vk::PhysicalDeviceMemoryProperties, allowed: u32, on_host: bool) -> Option<u32> {
    let visible = Flags::HOST_VISIBLE | Flags::HOST_COHERENT;
    let wishes = if on_host { [visible | Flags::HOST_CACHED, visible] } else { [Flags::DEVICE_LOCAL, Flags::empty()] };
    let first_with = |wish| {
        let types = (0..).zip(memory.memory_types_as_slice());
        types.filter(|(index, _)| allowed >> index & 1 == 1).find(|(_, it)| it.property_flags.contains(wish))
    };
    wishes.into_iter().find_map(first_with).map(|(index, _)| index)
}

impl Memory {
    /// Nothing for ordinary host memory, or for another device's.
    pub fn find(&self, pointer: u64) -> Option<Place> {
        let chunks = self.chunks.read();
        let (&start, chunk) = chunks.range(..=pointer).next_back()?;
        (pointer - start < chunk.bytes).then(|| chunk.place(pointer - start))
    }

    pub fn table_address(&self) -> u64 {
        self.table.get().map_or(0, |table| table.address)
    }

    /// Finds the row for `from` and puts `to` there. Rows never move, since kernels may be reading them.
    fn change_row(table: &Chunk, from: u64, to: [u64; 3]) -> Result<()> {
        // SAFETY: the table has this many rows, and the caller holds the lock on the chunks.
        let rows = unsafe { std::slice::from_raw_parts_mut(table.pointer as *mut [u64; 3], TABLE_ROWS) };
        let row = (1..TABLE_ROWS).find(|&row| rows[row][0] == from).ok_or(Error::OutOfHostMemory)?;
        // A row of no size matches nothing, so the size is the first to go and the last to come.
        for (field, value) in [(1, 0), (0, to[0]), (2, to[2]), (1, to[1])] {
            // SAFETY: it is a reference.
            unsafe { std::ptr::write_volatile(&mut rows[row][field], value) };
        }
        rows[0][0] = rows[0][0].max(row as u64);
        Ok(())
    }

    fn add(&self, gpu: &'static Gpu, on_host: bool, bytes: u64) -> Result<Arc<Chunk>> {
        let table = self.table.get_or_try_init(|| {
            let table = Chunk::new(gpu, true, size_of::<[[u64; 3]; TABLE_ROWS]>() as u64)?;
            // SAFETY: that much is mapped there.
            unsafe { (table.pointer as *mut u8).write_bytes(0, table.bytes as usize) };
            Ok::<_, Error>(table)
        })?;
        let chunk = Arc::new(Chunk::new(gpu, on_host, bytes)?);
        let mut chunks = self.chunks.write();
        if on_host {
            Memory::change_row(table, 0, [chunk.pointer, bytes, chunk.address])?;
        }
        chunks.insert(chunk.pointer, chunk.clone());
        Ok(chunk)
    }

    fn remove(&self, chunk: &Chunk) {
        let mut chunks = self.chunks.write();
        chunks.remove(&chunk.pointer);
        if let Some(table) = self.table.get().filter(|_| chunk.on_host) {
            Memory::change_row(table, chunk.pointer, [0; 3]).expect("each chunk of host memory has a row");
        }
    }

    fn take(&self, gpu: &'static Gpu, on_host: bool, bytes: u64) -> Result<(Arc<Chunk>, Range<u64>)> {
        if bytes > CHUNK_BYTES / 4 {
            return Ok((self.add(gpu, on_host, bytes)?, 0..bytes));
        }
        let mut shared = self.shared.lock();
        loop {
            let mut alike = shared.iter_mut().filter(|(chunk, _)| chunk.on_host == on_host);
            if let Some(found) = alike.find_map(|(chunk, free)| Some((chunk.clone(), free.allocate_range(bytes).ok()?)))
            {
                return Ok(found);
            }
            shared.push((self.add(gpu, on_host, CHUNK_BYTES)?, RangeAllocator::new(0..CHUNK_BYTES)));
        }
    }

    /// One empty chunk of each kind is kept.
    fn give_back(&self, chunk: &Arc<Chunk>, range: Range<u64>) {
        let mut shared = self.shared.lock();
        if let Some(index) = shared.iter().position(|(it, _)| Arc::ptr_eq(it, chunk)) {
            shared[index].1.free_range(range);
            let empty = shared.iter().filter(|(it, free)| it.on_host == chunk.on_host && free.is_empty()).count();
            if !shared[index].1.is_empty() || empty == 1 {
                return;
            }
            shared.remove(index);
        }
        self.remove(chunk);
    }
}

impl Block {
    pub fn new(gpu: &'static Gpu, on_host: bool, bytes: u64, align: u64) -> Result<Block> {
        let limit = gpu.abilities.properties.max_allocation_bytes;
        let padded = bytes.max(1).saturating_add(if align > NATURAL_ALIGN { align } else { 0 });
        if padded > limit {
            return Err(Error::Unsupported(format!(
                "{bytes} bytes; this Vulkan driver allocates at most {limit} at once"
            )));
        }
        let (chunk, range) = match gpu.memory.take(gpu, on_host, padded.next_multiple_of(GRANULE).min(limit)) {
            Err(Error::OutOfDeviceMemory) if on_host => return Err(Error::OutOfHostMemory),
            taken => taken?,
        };
        let offset = (chunk.pointer + range.start).next_multiple_of(align) - chunk.pointer;
        Ok(Block { chunk, range, offset })
    }

    /// Host memory that starts with these bytes.
    pub fn holding(gpu: &'static Gpu, bytes: &[u8]) -> Result<Block> {
        let block = Block::new(gpu, true, bytes.len() as u64, NATURAL_ALIGN)?;
        // SAFETY: that much is mapped there.
        unsafe { block.pointer().copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
        Ok(block)
    }

    pub fn pointer(&self) -> *mut u8 {
        (self.chunk.pointer + self.offset) as *mut u8
    }

    pub fn place(&self) -> Place {
        self.chunk.place(self.offset)
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        self.chunk.gpu.memory.give_back(&self.chunk, self.range.clone());
    }
}
