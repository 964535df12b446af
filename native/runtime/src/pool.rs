//! Keeps freed memory for reuse, since drivers allocate slowly and wait for the whole device when they free.

use std::collections::VecDeque;
use std::mem::ManuallyDrop;

use parking_lot::Mutex;
use zonda_ze::{Allocation, ErrorKind, MemoryKind};

use crate::{Device, Error, Result};

const ALIGNMENT: usize = 256;
const MAX_IDLE_BLOCKS: usize = 256;
/// At most this part of a device's memory stays idle in the pool.
const IDLE_SHARE: u64 = 8;

#[derive(Default)]
pub(crate) struct Pool(Mutex<State>);

#[derive(Default)]
struct State {
    /// The most recently freed is last.
    idle: VecDeque<Allocation>,
    idle_bytes: u64,
    used_bytes: u64,
}

/// Goes back to the pool when dropped, so no work may be using it by then.
pub(crate) struct Block {
    device: &'static Device,
    allocation: ManuallyDrop<Allocation>,
}

/// Eight sizes to each doubling, so that at most an eighth is wasted.
fn size_class(bytes: u64) -> u64 {
    bytes.max(1).next_multiple_of((bytes.next_power_of_two() / 16).clamp(ALIGNMENT as u64, 16 << 20))
}

impl Device {
    pub(crate) fn allocate(&'static self, kind: MemoryKind, bytes: u64) -> Result<Block> {
        let total = self.profile().memory_bytes;
        let refusal = || Error::OutOfMemory { device: self.id().into(), bytes, used: self.used_bytes(), total };
        // The host would promise such memory, and kill the process when it was touched.
        if bytes > total.saturating_sub(self.used_bytes()) {
            return Err(refusal());
        }
        let size = size_class(bytes) as usize;
        let allocation = match self.pool.take(kind, size) {
            Some(allocation) => allocation,
            None => {
                let context = self.context()?;
                let ask = || context.allocate(kind, self.level_zero(), size, ALIGNMENT);
                let ask_again = |_| {
                    self.pool.trim(0);
                    ask()
                };
                let explain = |error: zonda_ze::Error| match error.kind() {
                    ErrorKind::OutOfMemory => refusal(),
                    _ => error.into(),
                };
                ask().or_else(ask_again).map_err(explain)?
            }
        };
        self.pool.0.lock().used_bytes += size as u64;
        Ok(Block { device: self, allocation: ManuallyDrop::new(allocation) })
    }

    /// The memory that tensors and running work hold.
    pub fn used_bytes(&self) -> u64 {
        self.pool.0.lock().used_bytes
    }
}

impl Pool {
    fn take(&self, kind: MemoryKind, size: usize) -> Option<Allocation> {
        let mut state = self.0.lock();
        let index = state.idle.iter().rposition(|idle| idle.size() == size && idle.kind() == kind)?;
        state.idle_bytes -= size as u64;
        state.idle.remove(index)
    }

    /// Frees the blocks that have been idle longest, outside the lock.
    pub fn trim(&self, keep_bytes: u64) {
        let mut freed = Vec::new();
        let mut state = self.0.lock();
        while (state.idle_bytes > keep_bytes || state.idle.len() > MAX_IDLE_BLOCKS)
            && let Some(oldest) = state.idle.pop_front()
        {
            state.idle_bytes -= oldest.size() as u64;
            freed.push(oldest);
        }
        drop(state);
    }
}

impl Block {
    pub fn as_ptr(&self) -> *mut u8 {
        self.allocation.as_ptr()
    }

    pub fn bytes(&self) -> u64 {
        self.allocation.size() as u64
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        // SAFETY: the field is not used again.
        let allocation = unsafe { ManuallyDrop::take(&mut self.allocation) };
        let mut state = self.device.pool.0.lock();
        state.used_bytes -= allocation.size() as u64;
        state.idle_bytes += allocation.size() as u64;
        state.idle.push_back(allocation);
        drop(state);
        self.device.pool.trim(self.device.profile().memory_bytes / IDLE_SHARE);
    }
}

#[cfg(test)]
mod tests {
    use super::size_class;

    #[test]
    fn a_size_class_holds_the_request_and_wastes_little() {
        for bytes in (0..40).flat_map(|shift| [(1u64 << shift) - 1, 1 << shift, (1 << shift) + 1, 3 << shift]) {
            let class = size_class(bytes);
            assert!(class >= bytes.max(1) && class <= bytes + (bytes / 8).max(256), "{bytes} gets {class}");
        }
    }
}
