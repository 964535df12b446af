//! Keeps freed memory for reuse, since drivers allocate slowly and wait for the whole device when they free.

mod sweeper;

use std::collections::VecDeque;
use std::mem::ManuallyDrop;

use parking_lot::{Mutex, Once};
use zonda_ze::{Allocation, ErrorKind, MemoryKind};

use crate::{Device, Error, Result};

const ALIGNMENT: usize = 256;
const MAX_IDLE_BLOCKS: usize = 256;
/// At most this part of a device's memory stays idle in the pool.
const IDLE_SHARE: u64 = 8;

#[derive(Default)]
pub(crate) struct Pool {
    state: Mutex<State>,
    exit_handler: Once,
}

#[derive(Default)]
struct State {
    /// The most recently freed is last.
    idle: VecDeque<Idle>,
    idle_bytes: u64,
    used_bytes: u64,
    /// Whether a thread is sweeping the pool from time to time.
    has_sweeper: bool,
}

struct Idle {
    allocation: Allocation,
    /// Whether it was here at the last sweep.
    stale: bool,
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
        match self.unless_lost(|| self.find_block(kind, bytes)) {
            // Queued kernels may be all that still holds some tensors.
            Err(Error::OutOfMemory { .. }) => self.drain().and_then(|()| self.find_block(kind, bytes)),
            found => found,
        }
    }

    fn find_block(&'static self, kind: MemoryKind, bytes: u64) -> Result<Block> {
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
                    self.pool.empty();
                    ask()
                };
                let explain = |error: zonda_ze::Error| match error.kind() {
                    ErrorKind::OutOfMemory => refusal(),
                    _ => error.into(),
                };
                ask().or_else(ask_again).map_err(explain)?
            }
        };
        self.pool.state.lock().used_bytes += size as u64;
        Ok(Block { device: self, allocation: ManuallyDrop::new(allocation) })
    }

    /// The memory that tensors and running work hold.
    pub fn used_bytes(&self) -> u64 {
        self.pool.state.lock().used_bytes
    }

    /// Frees the blocks that nothing has wanted since the last sweep.
    pub fn sweep(&self) {
        sweeper::sweep(&self.pool);
    }
}

impl Pool {
    fn take(&self, kind: MemoryKind, size: usize) -> Option<Allocation> {
        let mut state = self.state.lock();
        let fits = |idle: &Idle| idle.allocation.size() == size && idle.allocation.kind() == kind;
        let index = state.idle.iter().rposition(fits)?;
        state.idle_bytes -= size as u64;
        state.idle.remove(index).map(|idle| idle.allocation)
    }

    /// Frees every idle block. Those that a sweep is freeing are gone by then too.
    pub fn empty(&self) {
        sweeper::between_sweeps(|| self.free_oldest_while(|_| true));
    }

    /// Frees the blocks that have been idle longest, outside the lock. Gives their size.
    fn free_oldest_while(&self, wanted: impl Fn(&State) -> bool) -> usize {
        let mut freed = Vec::new();
        let mut state = self.state.lock();
        while wanted(&state)
            && let Some(oldest) = state.idle.pop_front()
        {
            state.idle_bytes -= oldest.allocation.size() as u64;
            freed.push(oldest.allocation);
        }
        drop(state);
        freed.iter().map(Allocation::size).sum()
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
        let mut state = self.device.pool.state.lock();
        state.used_bytes -= allocation.size() as u64;
        state.idle_bytes += allocation.size() as u64;
        state.idle.push_back(Idle { allocation, stale: false });
        state.has_sweeper = state.has_sweeper || sweeper::start(&self.device.pool);
        drop(state);
        let most_bytes = self.device.profile().memory_bytes / IDLE_SHARE;
        self.device.pool.free_oldest_while(|state| state.idle_bytes > most_bytes || state.idle.len() > MAX_IDLE_BLOCKS);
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
