//! Command queues and their fences.

use std::ptr;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;

use crate::api::{Api, Handle, create, nanos, ready, released};
use crate::sys::*;
use crate::{CommandList, Context, Device, Error, Result};

#[derive(Clone, Copy, Debug, Default, Eq, PartialEq)]
pub enum Mode {
    /// A call returns when its work is done. On the CPU engine the work runs on the calling thread.
    Synchronous,
    #[default]
    Asynchronous,
}

/// Where the work of a queue or an immediate list goes.
#[derive(Clone, Copy, Debug, Default)]
pub struct QueueOptions {
    pub mode: Mode,
    /// An index into [`Device::queue_groups`]; by default the first that runs kernels.
    pub group: Option<u32>,
    /// A queue of that group.
    pub index: u32,
    pub priority: ze_command_queue_priority_t,
}

impl From<Mode> for QueueOptions {
    fn from(mode: Mode) -> QueueOptions {
        QueueOptions { mode, ..QueueOptions::default() }
    }
}

impl QueueOptions {
    pub(crate) fn descriptor(self, call: &'static str, device: &Device) -> Result<ze_command_queue_desc_t> {
        let groups = device.queue_groups()?;
        let computes = groups.iter().position(|group| group.flags & ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE != 0);
        let ordinal = self.group.unwrap_or(computes.unwrap_or(0) as u32);
        if groups.get(ordinal as usize).is_none_or(|group| self.index >= group.numQueues) {
            return Err(Error::argument(call, format!("the device has no queue {} in group {ordinal}", self.index)));
        }
        let mode = match self.mode {
            Mode::Synchronous => ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS,
            Mode::Asynchronous => ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS,
        };
        Ok(ze_command_queue_desc_t { ordinal, index: self.index, mode, priority: self.priority, ..Tagged::new() })
    }
}

/// Dropping the last reference waits for its work.
#[derive(Clone)]
pub struct Queue(Arc<Inner>);

struct Inner {
    context: Context,
    device: Device,
    group: u32,
    handle: Handle<_ze_command_queue_handle_t>,
    submitting: Mutex<()>,
}

pub struct Fence {
    queue: Queue,
    handle: Handle<_ze_fence_handle_t>,
}

impl Queue {
    pub fn new(context: &Context, device: &Device, options: impl Into<QueueOptions>) -> Result<Queue> {
        const CALL: &str = "zeCommandQueueCreate";
        let (target, descriptor) = (context.device_handle(CALL, device)?, options.into().descriptor(CALL, device)?);
        // SAFETY: the handles are live.
        let handle =
            create(|out| unsafe { context.api().zeCommandQueueCreate(context.handle(), target, &descriptor, out) })?;
        let (context, device) = (context.clone(), device.clone());
        Ok(Queue(Arc::new(Inner { context, device, group: descriptor.ordinal, handle, submitting: Mutex::new(()) })))
    }

    fn api(&self) -> &Api {
        self.0.context.api()
    }

    pub fn context(&self) -> &Context {
        &self.0.context
    }

    pub fn handle(&self) -> ze_command_queue_handle_t {
        self.0.handle.0
    }

    /// Submits closed, regular lists.
    ///
    /// # Safety
    /// The lists, the fence and all that the lists refer to outlive the work, and the lists are not reset during it.
    pub unsafe fn execute(&self, lists: &[&CommandList], fence: Option<&Fence>) -> Result<()> {
        const CALL: &str = "zeCommandQueueExecuteCommandLists";
        lists.iter().try_for_each(|list| list.check_runs_on(CALL, &self.0.context, &self.0.device, self.0.group))?;
        if fence.is_some_and(|fence| fence.queue.handle() != self.handle()) {
            return Err(Error::argument(CALL, "the fence belongs to another queue"));
        }
        let mut handles: Vec<_> = lists.iter().map(|list| list.handle()).collect();
        let (count, fence) = (handles.len() as u32, fence.map_or(ptr::null_mut(), Fence::handle));
        let _alone = self.0.submitting.lock();
        // SAFETY: the handles are live and the lock is held; the caller vouches for the rest.
        unsafe { self.api().zeCommandQueueExecuteCommandLists(self.handle(), count, handles.as_mut_ptr(), fence) }
    }

    /// Whether all of its work was done in time. `None` waits for ever.
    pub fn wait(&self, timeout: Option<Duration>) -> Result<bool> {
        // SAFETY: the handle is live.
        ready(unsafe { self.api().zeCommandQueueSynchronize(self.handle(), nanos(timeout)) })
    }

    pub fn fence(&self) -> Result<Fence> {
        // SAFETY: the handle is live.
        let handle = create(|out| unsafe { self.api().zeFenceCreate(self.handle(), &Tagged::new(), out) })?;
        Ok(Fence { queue: self.clone(), handle })
    }
}

impl Drop for Inner {
    fn drop(&mut self) {
        // SAFETY: every fence holds the queue, so none is left, and its work is waited for.
        unsafe {
            released(self.context.api().zeCommandQueueSynchronize(self.handle.0, u64::MAX));
            released(self.context.api().zeCommandQueueDestroy(self.handle.0));
        }
    }
}

impl Fence {
    pub fn handle(&self) -> ze_fence_handle_t {
        self.handle.0
    }

    /// Whether it was signalled in time. `None` waits for ever.
    pub fn wait(&self, timeout: Option<Duration>) -> Result<bool> {
        // SAFETY: the handle is live.
        ready(unsafe { self.queue.api().zeFenceHostSynchronize(self.handle(), nanos(timeout)) })
    }

    pub fn is_signalled(&self) -> Result<bool> {
        // SAFETY: the handle is live.
        ready(unsafe { self.queue.api().zeFenceQueryStatus(self.handle()) })
    }

    pub fn reset(&self) -> Result<()> {
        // SAFETY: the handle is live.
        unsafe { self.queue.api().zeFenceReset(self.handle()) }
    }
}

impl Drop for Fence {
    fn drop(&mut self) {
        // SAFETY: those who submit the fence vouch that its work is done.
        released(unsafe { self.queue.api().zeFenceDestroy(self.handle()) });
    }
}
