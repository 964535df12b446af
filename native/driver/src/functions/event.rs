//! Events and their pools.

use std::sync::Arc;

use zonda_ze_sys::*;

use super::Context;
use crate::engines::Device;
use crate::failure::{Result, require};
use crate::parameter::{Array, Desc, Object, Out, Ref, check_flags};
use crate::small;
use crate::work::Signal;

pub struct EventPool {
    context: Arc<Context>,
    flags: u32,
    count: u32,
}

pub struct Event {
    pool: Arc<EventPool>,
    signal: Arc<Signal>,
}

impl Object for EventPool {
    type Raw = _ze_event_pool_handle_t;
}

impl Object for Event {
    type Raw = _ze_event_handle_t;
}

impl Event {
    /// For a command of a list in `context`.
    pub fn signal_in(&self, context: &Arc<Context>) -> Result<Arc<Signal>> {
        require!(
            Arc::ptr_eq(&self.pool.context, context),
            ZE_RESULT_ERROR_INVALID_SYNCHRONIZATION_OBJECT,
            "the event belongs to another context"
        );
        Ok(self.signal.clone())
    }

    /// Intel's driver lets the host use any event, so only the small profile holds a client to the rule.
    fn on_host(&self) -> Result<&Signal> {
        let visible = self.pool.flags & ZE_EVENT_POOL_FLAG_HOST_VISIBLE != 0 || !small::is_on();
        require!(
            visible,
            ZE_RESULT_ERROR_INVALID_SYNCHRONIZATION_OBJECT,
            "the event's pool is not visible to the host"
        );
        Ok(&self.signal)
    }
}

pub fn zeEventPoolCreate(
    context: Ref<Context>,
    descriptor: Desc<ze_event_pool_desc_t>,
    count: u32,
    devices: Array<ze_device_handle_t>,
    out: Out<ze_event_pool_handle_t>,
) -> Result {
    check_flags(descriptor.flags, 0xf)?;
    require!(
        descriptor.flags & ZE_EVENT_POOL_FLAG_IPC == 0,
        ZE_RESULT_ERROR_UNSUPPORTED_FEATURE,
        "events cannot be shared between processes"
    );
    require!(descriptor.count > 0, ZE_RESULT_ERROR_INVALID_SIZE, "the pool has no events");
    devices.objects::<Device>(count)?.iter().try_for_each(|device| context.member(device).map(drop))?;
    out.set(EventPool { context: context.share(), flags: descriptor.flags, count: descriptor.count }.into_handle())
}

pub fn zeEventPoolDestroy(pool: Ref<EventPool>) -> Result {
    pool.destroy()
}

pub fn zeEventCreate(pool: Ref<EventPool>, descriptor: Desc<ze_event_desc_t>, out: Out<ze_event_handle_t>) -> Result {
    check_flags(descriptor.signal | descriptor.wait, 0x7)?;
    require!(
        descriptor.index < pool.count,
        ZE_RESULT_ERROR_INVALID_ARGUMENT,
        "a pool of {} has no event {}",
        pool.count,
        descriptor.index
    );
    let timed = pool.flags & (ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP | ZE_EVENT_POOL_FLAG_KERNEL_MAPPED_TIMESTAMP) != 0;
    out.set(Event { pool: pool.share(), signal: Arc::new(Signal::new(timed)) }.into_handle())
}

pub fn zeEventDestroy(event: Ref<Event>) -> Result {
    event.destroy()
}

pub fn zeEventHostSignal(event: Ref<Event>) -> Result {
    event.on_host().map(Signal::set)
}

pub fn zeEventHostReset(event: Ref<Event>) -> Result {
    event.on_host().map(Signal::clear)
}

pub fn zeEventHostSynchronize(event: Ref<Event>, timeout: u64) -> Result {
    event.on_host()?.wait(timeout)
}

pub fn zeEventQueryStatus(event: Ref<Event>) -> Result {
    event.on_host()?.wait(0)
}

pub fn zeEventQueryKernelTimestamp(event: Ref<Event>, out: Out<ze_kernel_timestamp_result_t>) -> Result {
    require!(
        event.signal.timed,
        ZE_RESULT_ERROR_INVALID_SYNCHRONIZATION_OBJECT,
        "the event's pool keeps no timestamps"
    );
    let [kernelStart, kernelEnd] = event.signal.times()?;
    let times = ze_kernel_timestamp_data_t { kernelStart, kernelEnd };
    out.set(ze_kernel_timestamp_result_t { global: times, context: times })
}
