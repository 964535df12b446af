//! Kernels that the host has not waited for. They run in order on one lane, and any other work waits for them first.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;
use smallvec::SmallVec;

use crate::lane::Lane;
use crate::launch::Places;
use crate::program::Program;
use crate::{Buffer, Device, Error, Launch, Memory, Result, Storage};

/// A driver keeps each command until the host has waited.
const MAX_KERNELS: usize = 256;
/// The kernels keep their tensors' memory, also once that is closed. It may be this part of the device's.
const MEMORY_SHARE: u64 = 64;
/// A wait cannot be interrupted, so the work is limited, in the units of [`Launch::fixed_parts`].
const MAX_PARTS: f64 = 8.0;

#[derive(Default)]
pub(crate) struct Queue {
    /// Lets other work pass an empty queue without taking its lock.
    is_busy: AtomicBool,
    state: Mutex<Option<Queued>>,
}

struct Queued {
    /// Dropping it waits for the device, so it comes before what the kernels use.
    lane: Box<Lane>,
    programs: Vec<Arc<Program>>,
    storages: Vec<Arc<Storage>>,
    parts: f64,
}

/// The buffers, if all are tensors that only Zonda can reach.
fn own_storages<'b>(buffers: &'b [Buffer<'_>]) -> Option<SmallVec<[&'b Arc<Storage>; 4]>> {
    let own = |buffer: &'b Buffer<'_>| match &buffer.memory {
        Memory::Storage(lease) if !lease.is_public() => Some(lease.storage()),
        _ => None,
    };
    buffers.iter().map(own).collect()
}

impl Device {
    /// Starts a kernel and leaves it running, if the host has nothing to learn from it. Says whether it did.
    pub fn enqueue(&'static self, launch: &Launch<'_>, buffers: &[Buffer<'_>]) -> Result<bool> {
        let compiled = launch.compiled;
        let is_silent = !compiled.can_fault() && compiled.schedule.reduction.is_none() && !launch.effort.open_ended;
        if self.shares_memory() || !is_silent || compiled.workspace().bytes > 0 || launch.extent.contains(&0) {
            return Ok(false);
        }
        let Some(storages) = own_storages(buffers) else { return Ok(false) };
        buffers.iter().try_for_each(|buffer| buffer.require_on(self))?;
        let program = launch.program(self, buffers)?;
        if launch.is_long(&program) {
            return Ok(false);
        }
        // Making a lane may have to wait for the queue, to get memory.
        let spare = self.unless_lost(|| Lane::take(self))?;
        let mut state = self.queue.state.lock();
        let queued = match &mut *state {
            Some(queued) => {
                spare.put_back(self);
                queued
            }
            empty => empty.insert(Queued { lane: spare, programs: Vec::new(), storages: Vec::new(), parts: 0.0 }),
        };
        self.queue.is_busy.store(true, Ordering::Release);
        queued.parts += launch.fixed_parts(&program);
        queued.programs.push(program.clone());
        for &storage in &storages {
            if !queued.storages.iter().any(|held| Arc::ptr_eq(held, storage)) {
                queued.storages.push(storage.clone());
            }
        }
        let addresses = storages.iter().map(|it| Ok(it.address(0, 0)? as u64)).collect::<Result<SmallVec<[_; 8]>>>()?;
        let places = Places { buffers: &addresses, indirect: 0, claim: 0, report: 0, workspace: 0, result: 0 };
        // SAFETY: the queue holds the program and the storage, and the kernel has no use for the other places.
        self.unless_lost(|| unsafe { launch.append_whole(&mut queued.lane.list, &program, places) })?;
        let bytes: u64 = queued.storages.iter().map(|storage| storage.bytes()).sum();
        let is_full = queued.programs.len() >= MAX_KERNELS
            || queued.parts > MAX_PARTS
            || bytes > self.profile().memory_bytes / MEMORY_SHARE;
        drop(state);
        if is_full { self.drain().map(|()| true) } else { Ok(true) }
    }

    /// Waits for the kernels that have been [queued](Device::enqueue).
    #[inline]
    pub(crate) fn drain(&self) -> Result<()> {
        if self.queue.is_busy.load(Ordering::Acquire) { self.wait_for_queue() } else { Ok(()) }
    }

    fn wait_for_queue(&self) -> Result<()> {
        let mut state = self.queue.state.lock();
        let Some(queued) = &mut *state else { return Ok(()) };
        let outcome = self.unless_lost(|| Ok(queued.lane.list.synchronize()?));
        // After any other failure the kernels may still be running, so whoever comes next waits again.
        if matches!(outcome, Ok(()) | Err(Error::Lost(_))) {
            self.queue.is_busy.store(false, Ordering::Release);
            if let Some(done) = state.take().filter(|_| outcome.is_ok()) {
                done.lane.put_back(self);
            }
        }
        outcome
    }
}
