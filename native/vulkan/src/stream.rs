//! Streams, which record commands and submit them in batches, and the recordings that are captured from them.

use std::collections::VecDeque;
use std::sync::Arc;

use ash::vk;
use zonda_engine::host::HostStream;
use zonda_engine::{Error, Marker, NativeStream, Recording, Result, Stream};

use crate::gpu::{Gpu, call};
use crate::marker::{Alarm, Timestamp, VulkanMarker};
use crate::memory::{Block, HOST_ADDRESS_BITS, Place};

/// While the GPU is busy, commands wait for this many others, since a submission is costly.
const MAX_BATCH: usize = 64;
/// Ordinary host memory is copied through a block of this size.
const STAGED_BYTES: usize = 8 << 20;
/// A fill starts from a block of this size, and then doubles what it has.
const SEED_BYTES: usize = 64 << 10;

pub struct VulkanStream {
    pub gpu: &'static Gpu,
    pool: vk::CommandPool,
    spare: Vec<vk::CommandBuffer>,
    /// The buffer that is being recorded, and how many commands it has.
    open: Option<(vk::CommandBuffer, usize)>,
    /// What those commands need.
    kept: Vec<Arc<dyn Send + Sync>>,
    sent: VecDeque<Batch>,
    /// The number of its latest submission.
    latest: u64,
    /// Its own, if a kernel has wanted one.
    alarm: Option<Arc<Alarm>>,
    /// Those that its work may raise, or may have raised.
    alarms: Vec<Arc<Alarm>>,
    is_capturing: bool,
}

struct Batch {
    submission: u64,
    /// None for a replay.
    commands: Option<vk::CommandBuffer>,
    _kept: Vec<Arc<dyn Send + Sync>>,
}

impl VulkanStream {
    pub fn new(gpu: &'static Gpu) -> Result<VulkanStream> {
        let info = vk::CommandPoolCreateInfo::default().flags(vk::CommandPoolCreateFlags::RESET_COMMAND_BUFFER);
        // SAFETY: the description outlives the call.
        let pool =
            unsafe { call!(gpu, create_command_pool(&info.queue_family_index(gpu.abilities.queue_family), None)) }?;
        let (spare, kept, sent, alarms) = Default::default();
        Ok(VulkanStream {
            gpu,
            pool,
            spare,
            open: None,
            kept,
            sent,
            latest: 0,
            alarm: None,
            alarms,
            is_capturing: false,
        })
    }

    /// # Safety
    /// [`Stream::native`] gave it, and the caller holds that stream.
    pub unsafe fn from_native<'a>(native: NativeStream) -> &'a mut VulkanStream {
        // SAFETY: as the caller says.
        unsafe { &mut *native.cast() }
    }

    /// Holds something until the next command is done.
    pub fn keep(&mut self, needed: Arc<dyn Send + Sync>) {
        self.kept.push(needed);
    }

    /// Host memory with these bytes, for the next command.
    pub fn scratch(&mut self, bytes: &[u8]) -> Result<Place> {
        let block = Arc::new(Block::holding(self.gpu, bytes)?);
        self.keep(block.clone());
        Ok(block.place())
    }

    pub fn alarm_address(&mut self) -> Result<u64> {
        let alarm = self.alarm.take().map_or_else(|| Alarm::new(self.gpu).map(Arc::new), Ok)?;
        self.watch(&alarm);
        Ok(self.alarm.insert(alarm).0.place().address)
    }

    fn watch(&mut self, alarm: &Arc<Alarm>) {
        if !self.alarms.iter().any(|known| Arc::ptr_eq(known, alarm)) {
            self.alarms.push(alarm.clone());
        }
    }

    fn begin(&mut self) -> Result<vk::CommandBuffer> {
        use vk::CommandBufferUsageFlags as Usage;
        let usage = if self.is_capturing { Usage::SIMULTANEOUS_USE } else { Usage::ONE_TIME_SUBMIT };
        let one = vk::CommandBufferAllocateInfo::default().command_pool(self.pool).command_buffer_count(1);
        // SAFETY: only this stream uses the pool, and a spare buffer's commands are done.
        unsafe {
            let commands = match self.spare.pop() {
                Some(commands) => commands,
                None => call!(self.gpu, allocate_command_buffers(&one))?[0],
            };
            call!(self.gpu, begin_command_buffer(commands, &vk::CommandBufferBeginInfo::default().flags(usage)))?;
            Ok(commands)
        }
    }

    /// Adds a command. All that come after it, in any stream, wait for it, and the host can then see what it wrote.
    pub fn record(&mut self, command: impl FnOnce(&ash::Device, vk::CommandBuffer)) -> Result<()> {
        use vk::{AccessFlags as Access, PipelineStageFlags as Stage};
        let (commands, count) = self.open.map_or_else(|| self.begin().map(|commands| (commands, 0)), Ok)?;
        self.open = Some((commands, count + 1));
        command(&self.gpu.device, commands);
        let (stages, writes) = (Stage::COMPUTE_SHADER | Stage::TRANSFER, Access::SHADER_WRITE | Access::TRANSFER_WRITE);
        let later = writes | Access::SHADER_READ | Access::TRANSFER_READ | Access::HOST_READ;
        let barrier = [vk::MemoryBarrier::default().src_access_mask(writes).dst_access_mask(later)];
        let flags = vk::DependencyFlags::empty();
        // SAFETY: the buffer is being recorded.
        unsafe {
            self.gpu.device.cmd_pipeline_barrier(commands, stages, stages | Stage::HOST, flags, &barrier, &[], &[])
        };
        Ok(())
    }

    /// Submits the commands so far, unless the stream has work to be getting on with.
    pub fn start(&mut self) -> Result<()> {
        if self.is_capturing {
            return Ok(());
        }
        self.retire()?;
        if self.sent.is_empty() || self.open.is_some_and(|(_, count)| count >= MAX_BATCH) {
            self.flush()
        } else {
            Ok(())
        }
    }

    fn flush(&mut self) -> Result<()> {
        if self.is_capturing {
            return Err(Error::Unsupported("a recording cannot wait for its commands".into()));
        }
        let Some((commands, _)) = self.open.take() else { return Ok(()) };
        // SAFETY: the batch keeps the buffer and all that it needs.
        unsafe {
            call!(self.gpu, end_command_buffer(commands))?;
            self.latest = self.gpu.submit(commands)?;
        }
        let _kept = std::mem::take(&mut self.kept);
        self.sent.push_back(Batch { submission: self.latest, commands: Some(commands), _kept });
        Ok(())
    }

    /// Lets go of the batches that are done.
    fn retire(&mut self) -> Result<()> {
        let done = if self.sent.is_empty() { 0 } else { self.gpu.done()? };
        while let Some(batch) = self.sent.pop_front_if(|batch| batch.submission <= done) {
            self.spare.extend(batch.commands);
        }
        Ok(())
    }

    /// Nothing for ordinary host memory.
    fn find(&self, pointer: *const u8) -> Result<Option<Place>> {
        match self.gpu.memory.find(pointer as u64) {
            None if pointer as u64 >> HOST_ADDRESS_BITS != 0 => {
                Err(Error::Unsupported("Vulkan cannot reach the memory of another device".into()))
            }
            found => Ok(found),
        }
    }

    /// Each region is an offset past `from`, one past `to`, and a size.
    fn transfer(&mut self, to: Place, from: Place, regions: impl IntoIterator<Item = [usize; 3]>) -> Result<()> {
        let regions = Vec::from_iter(regions.into_iter().map(|[source, target, size]| vk::BufferCopy {
            src_offset: from.offset + source as u64,
            dst_offset: to.offset + target as u64,
            size: size as u64,
        }));
        // SAFETY: the driver has checked the ranges.
        self.record(|device, commands| unsafe { device.cmd_copy_buffer(commands, from.buffer, to.buffer, &regions) })
    }
}

impl Stream for VulkanStream {
    fn native(&mut self) -> Result<NativeStream> {
        Ok(std::ptr::from_mut(self).cast())
    }

    /// With ordinary host memory on either side, it is done before this returns.
    unsafe fn copy(&mut self, to: *mut u8, from: *const u8, bytes: usize) -> Result<()> {
        let (target, source) = (self.find(to)?, self.find(from)?);
        if let Some((target, source)) = target.zip(source) {
            return self.transfer(target, source, [[0, 0, bytes]]).and_then(|()| self.start());
        }
        // Earlier work may be writing the host's side.
        self.synchronize()?;
        let is_mapped = |pointer: *const u8| pointer as u64 >> HOST_ADDRESS_BITS == 0;
        // SAFETY: the caller vouches for both ranges, and each piece fits in the block.
        unsafe {
            if is_mapped(to) && is_mapped(from) {
                return HostStream.copy(to, from, bytes);
            }
            let staged = Arc::new(Block::new(self.gpu, true, bytes.min(STAGED_BYTES) as u64, 1)?);
            for start in (0..bytes).step_by(STAGED_BYTES) {
                let length = STAGED_BYTES.min(bytes - start);
                self.keep(staged.clone());
                if let Some(target) = target {
                    staged.pointer().copy_from_nonoverlapping(from.add(start), length);
                    self.transfer(target, staged.place(), [[0, start, length]]).and_then(|()| self.synchronize())?;
                } else if let Some(source) = source {
                    self.transfer(staged.place(), source, [[start, 0, length]]).and_then(|()| self.synchronize())?;
                    staged.pointer().copy_to_nonoverlapping(to.add(start), length);
                }
            }
        }
        Ok(())
    }

    unsafe fn copy_rows(
        &mut self,
        to: (*mut u8, usize),
        from: (*const u8, usize),
        width: usize,
        rows: usize,
    ) -> Result<()> {
        let mut regions = (0..rows).map(|row| [row * from.1, row * to.1, width]);
        match self.find(to.0)?.zip(self.find(from.0)?) {
            Some((target, source)) => self.transfer(target, source, regions).and_then(|()| self.start()),
            // SAFETY: the caller vouches for every row.
            None => regions.try_for_each(|[source, target, _]| unsafe {
                self.copy(to.0.wrapping_add(target), from.0.wrapping_add(source), width)
            }),
        }
    }

    unsafe fn fill(&mut self, to: *mut u8, pattern: &[u8], bytes: usize) -> Result<()> {
        let to =
            self.find(to)?.ok_or_else(|| Error::Unsupported("only the device's own memory can be filled".into()))?;
        let word = [0, 1, 2, 3].map(|index| pattern[index % pattern.len()]);
        if (to.offset | bytes as u64).is_multiple_of(4) && pattern.chunks(4).all(|part| word.starts_with(part)) {
            // SAFETY: the caller vouches for the range.
            self.record(|device, commands| unsafe {
                device.cmd_fill_buffer(commands, to.buffer, to.offset, bytes as u64, u32::from_ne_bytes(word));
            })?;
            return self.start();
        }
        let mut filled = bytes.min(SEED_BYTES);
        let seed = self.scratch(&pattern.repeat(filled / pattern.len()))?;
        self.transfer(to, seed, [[0, 0, filled]])?;
        while filled < bytes {
            self.transfer(to, to, [[0, filled, filled.min(bytes - filled)]])?;
            filled *= 2;
        }
        self.start()
    }

    fn mark(&mut self, timed: bool) -> Result<Arc<dyn Marker>> {
        if timed && self.gpu.abilities.timestamp_bits == 0 {
            return self.synchronize().and_then(|()| HostStream.mark(true));
        }
        let clock = timed.then(|| Timestamp::new(self.gpu).map(Arc::new)).transpose()?;
        if let Some(clock) = &clock {
            self.keep(clock.clone());
            // SAFETY: the pool has one query, which nothing else uses.
            self.record(|device, commands| unsafe {
                device.cmd_reset_query_pool(commands, clock.pool, 0, 1);
                device.cmd_write_timestamp(commands, vk::PipelineStageFlags::BOTTOM_OF_PIPE, clock.pool, 0);
            })?;
        }
        self.flush().and_then(|()| self.retire())?;
        Ok(Arc::new(VulkanMarker { gpu: self.gpu, submission: self.latest, clock, alarms: self.alarms.clone() }))
    }

    /// The marker has been submitted to the same queue, and so is ahead.
    fn wait(&mut self, _: &dyn Marker) -> Result<()> {
        Ok(())
    }

    fn synchronize(&mut self) -> Result<()> {
        self.flush()?;
        if !self.sent.is_empty() {
            self.gpu.wait(self.latest).and_then(|()| self.retire())?;
        }
        Alarm::check(&std::mem::take(&mut self.alarms))
    }

    fn capture(&mut self, work: &mut dyn FnMut(&mut dyn Stream) -> Result<()>) -> Result<Option<Box<dyn Recording>>> {
        let mut owner = VulkanStream::new(self.gpu)?;
        owner.is_capturing = true;
        work(&mut owner)?;
        let Some((commands, _)) = owner.open.take() else { return Ok(None) };
        // SAFETY: the buffer is being recorded.
        unsafe { call!(self.gpu, end_command_buffer(commands)) }?;
        Ok(Some(Box::new(Recorded { commands, owner: Arc::new(owner) })))
    }
}

impl Drop for VulkanStream {
    fn drop(&mut self) {
        // If waiting fails, the device is lost and runs nothing.
        drop(self.gpu.wait(self.latest));
        // SAFETY: none of the pool's buffers is running.
        unsafe { self.gpu.device.destroy_command_pool(self.pool, None) }
    }
}

/// A command buffer that can be submitted again and again.
struct Recorded {
    commands: vk::CommandBuffer,
    /// The stream that it was captured from, which keeps all that it needs.
    owner: Arc<VulkanStream>,
}

impl Recording for Recorded {
    unsafe fn replay(&self, stream: NativeStream) -> Result<()> {
        // SAFETY: the caller holds the stream.
        let stream = unsafe { VulkanStream::from_native(stream) };
        stream.flush().and_then(|()| stream.retire())?;
        self.owner.alarms.iter().for_each(|alarm| stream.watch(alarm));
        // SAFETY: the batch keeps the buffer's owner.
        stream.latest = unsafe { stream.gpu.submit(self.commands) }?;
        stream.sent.push_back(Batch { submission: stream.latest, commands: None, _kept: vec![self.owner.clone()] });
        Ok(())
    }
}
