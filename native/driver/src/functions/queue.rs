//! Command queues and fences.

use std::sync::Arc;

use zonda_ze_sys::*;

use super::{Context, List};
use crate::engines::Device;
use crate::failure::{Result, require};
use crate::parameter::{Array, Desc, Object, Out, Ref, check_flags};
use crate::work::{Command, Lane, Signal, Step};

pub struct Queue {
    context: Arc<Context>,
    device: Arc<Device>,
    lane: Lane,
}

pub struct Fence {
    queue: Arc<Queue>,
    signal: Arc<Signal>,
}

impl Object for Queue {
    type Raw = _ze_command_queue_handle_t;
}

impl Object for Fence {
    type Raw = _ze_fence_handle_t;
}

/// What a queue and an immediate list both run on.
pub fn lane(device: &Arc<Device>, descriptor: &ze_command_queue_desc_t) -> Result<Lane> {
    let ze_command_queue_desc_t { ordinal, index, flags, mode, priority, .. } = *descriptor;
    check_flags(flags, ZE_COMMAND_QUEUE_FLAG_EXPLICIT_ONLY | ZE_COMMAND_QUEUE_FLAG_IN_ORDER)?;
    require!(
        mode <= ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS,
        ZE_RESULT_ERROR_INVALID_ENUMERATION,
        "there is no mode {mode}"
    );
    require!(
        priority <= ZE_COMMAND_QUEUE_PRIORITY_PRIORITY_HIGH,
        ZE_RESULT_ERROR_INVALID_ENUMERATION,
        "there is no priority {priority}"
    );
    require!(
        (ordinal, index) == (0, 0),
        ZE_RESULT_ERROR_INVALID_ARGUMENT,
        "there is no queue {index} in group {ordinal}"
    );
    Lane::new(device.clone(), mode == ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS, flags & ZE_COMMAND_QUEUE_FLAG_IN_ORDER != 0)
}

pub fn zeCommandQueueCreate(
    context: Ref<Context>,
    device: Ref<Device>,
    descriptor: Desc<ze_command_queue_desc_t>,
    out: Out<ze_command_queue_handle_t>,
) -> Result {
    let device = context.member(&device)?;
    out.set(Queue { context: context.share(), lane: lane(&device, &descriptor)?, device }.into_handle())
}

pub fn zeCommandQueueDestroy(queue: Ref<Queue>) -> Result {
    queue.destroy()
}

pub fn zeCommandQueueExecuteCommandLists(
    queue: Ref<Queue>,
    count: u32,
    lists: Array<ze_command_list_handle_t>,
    fence: Option<Ref<Fence>>,
) -> Result {
    let command = List::join(&lists.objects(count)?, &queue.context, &queue.device)?;
    if let Some(fence) = &fence {
        require!(
            Arc::ptr_eq(&fence.queue, &queue),
            ZE_RESULT_ERROR_INVALID_SYNCHRONIZATION_OBJECT,
            "the fence belongs to another queue"
        );
        fence.signal.clear();
    }
    queue.lane.submit(Step { signal: fence.map(|fence| fence.signal.clone()), ..Step::alone(Command::List(command)) })
}

pub fn zeCommandQueueSynchronize(queue: Ref<Queue>, timeout: u64) -> Result {
    queue.lane.wait(timeout)
}

pub fn zeZondaCommandQueueSetCancelled(queue: Ref<Queue>, cancelled: u8) -> Result {
    queue.lane.set_cancelled(cancelled != 0);
    Ok(())
}

pub fn zeFenceCreate(queue: Ref<Queue>, descriptor: Desc<ze_fence_desc_t>, out: Out<ze_fence_handle_t>) -> Result {
    check_flags(descriptor.flags, ZE_FENCE_FLAG_SIGNALED)?;
    let signal = Arc::new(Signal::new(false));
    if descriptor.flags != 0 {
        signal.set();
    }
    out.set(Fence { queue: queue.share(), signal }.into_handle())
}

pub fn zeFenceDestroy(fence: Ref<Fence>) -> Result {
    fence.destroy()
}

pub fn zeFenceHostSynchronize(fence: Ref<Fence>, timeout: u64) -> Result {
    fence.signal.wait(timeout)
}

pub fn zeFenceQueryStatus(fence: Ref<Fence>) -> Result {
    fence.signal.wait(0)
}

pub fn zeFenceReset(fence: Ref<Fence>) -> Result {
    fence.signal.clear();
    Ok(())
}
