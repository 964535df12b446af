//! Points in a stream, their times, and the alarm that work before them may have raised.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use ash::vk;
use zonda_engine::{Error, Marker, Result};

use crate::gpu::{Gpu, call};
use crate::memory::Block;

pub struct VulkanMarker {
    pub gpu: &'static Gpu,
    pub submission: u64,
    pub clock: Option<Arc<Timestamp>>,
    pub alarms: Vec<Arc<Alarm>>,
}

pub struct Timestamp {
    gpu: &'static Gpu,
    pub pool: vk::QueryPool,
}

/// What kernels see as [`Supplied::Alarm`](crate::shader::Supplied::Alarm).
pub struct Alarm(pub Block);

impl Alarm {
    pub fn new(gpu: &'static Gpu) -> Result<Alarm> {
        Block::holding(gpu, bytemuck::bytes_of(&[0u32, 2])).map(Alarm)
    }

    /// Each alarm is told once.
    pub fn check(all: &[Arc<Alarm>]) -> Result<()> {
        // SAFETY: the block starts with an aligned word of host memory.
        let take =
            |alarm: &Arc<Alarm>| unsafe { AtomicU32::from_ptr(alarm.0.pointer().cast()) }.swap(0, Ordering::Relaxed);
        if all.iter().map(take).fold(0, u32::max) == 0 {
            return Ok(());
        }
        let text = "this software Vulkan driver stops a work-item's loops after 65,535 turns in all, so the kernel's \
                    results are incomplete; use the device cpu";
        Err(Error::Failed(text.into()))
    }
}

impl Timestamp {
    pub fn new(gpu: &'static Gpu) -> Result<Timestamp> {
        let info = vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::TIMESTAMP).query_count(1);
        // SAFETY: the description outlives the call.
        Ok(Timestamp { gpu, pool: unsafe { call!(gpu, create_query_pool(&info, None)) }? })
    }

    fn nanos(&self) -> Result<u64> {
        let (gpu, mut ticks) = (self.gpu, [0u64]);
        let flags = vk::QueryResultFlags::TYPE_64 | vk::QueryResultFlags::WAIT;
        // SAFETY: the pool has one query, which has been submitted.
        unsafe { call!(gpu, get_query_pool_results(self.pool, 0, &mut ticks, flags)) }?;
        let mut latest = gpu.ticks.lock();
        let ticks = latest.map_or(ticks[0], |it| unwrapped(ticks[0], it, gpu.abilities.timestamp_bits));
        *latest = Some(ticks);
        // In fixed point, since a double would round a clock that has run for long.
        let period = (gpu.abilities.nanos_per_tick * f64::from(1 << 24)) as u128;
        Ok(((u128::from(ticks) * period) >> 24) as u64)
    }
}

/// A clock may have as few as 36 bits. Gives the time nearest to a known one that has these.
fn unwrapped(ticks: u64, known: u64, bits: u32) -> u64 {
    let since = (ticks.wrapping_sub(known) << (64 - bits)) as i64 >> (64 - bits);
    known.checked_add_signed(since).unwrap_or(ticks)
}

impl Drop for Timestamp {
    fn drop(&mut self) {
        // SAFETY: a stream holds it until its commands are done.
        unsafe { self.gpu.device.destroy_query_pool(self.pool, None) }
    }
}

impl Marker for VulkanMarker {
    fn is_reached(&self) -> Result<bool> {
        if self.gpu.done()? < self.submission { Ok(false) } else { Alarm::check(&self.alarms).and(Ok(true)) }
    }

    fn wait(&self) -> Result<()> {
        self.gpu.wait(self.submission).and_then(|()| Alarm::check(&self.alarms))
    }

    fn nanos(&self) -> Result<u64> {
        self.clock.as_ref().map_or(Ok(0), |clock| clock.nanos())
    }
}

#[cfg(test)]
mod tests {
    use super::unwrapped;

    #[test]
    fn a_clock_goes_on_past_its_width() {
        let end = 1 << 36;
        assert_eq!(unwrapped(5, end - 10, 36), end + 5);
        assert_eq!(unwrapped(end - 10, end + 5, 36), end - 10);
        assert_eq!(unwrapped(7, 9, 64), 7);
    }
}
