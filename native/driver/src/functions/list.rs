//! The life of command lists.

use std::sync::Arc;

use parking_lot::Mutex;
use zonda_ze_sys::*;

use super::{Context, Event, lane};
use crate::engines::Device;
use crate::failure::{Failure, Result, require};
use crate::parameter::{Array, Desc, Object, Out, Ref, check_flags};
use crate::work::{Command, Lane, Recorded, Step};

pub struct List {
    pub context: Arc<Context>,
    pub device: Arc<Device>,
    kind: Kind,
}

enum Kind {
    Immediate(Lane),
    Regular { in_order: bool, state: Mutex<State> },
}

enum State {
    Open(Vec<Step>),
    Closed(Arc<Recorded>),
}

impl Object for List {
    type Raw = _ze_command_list_handle_t;
}

impl List {
    /// The last three parameters are those of every append.
    #[inline]
    pub fn append(
        &self,
        command: Command,
        signal: Option<Ref<Event>>,
        count: u32,
        waits: Array<ze_event_handle_t>,
    ) -> Result {
        let mut step = Step::alone(command);
        step.signal = signal.map(|event| event.signal_in(&self.context)).transpose()?;
        if count > 0 {
            let waits = waits.objects::<Event>(count)?;
            step.waits = waits.iter().map(|event| event.signal_in(&self.context)).collect::<Result<_>>()?;
        }
        self.push(step)
    }

    #[inline]
    pub fn push(&self, step: Step) -> Result {
        match &self.kind {
            Kind::Immediate(lane) => lane.submit(step),
            Kind::Regular { state, .. } => match &mut *state.lock() {
                State::Open(steps) => {
                    steps.push(step);
                    Ok(())
                }
                State::Closed(_) => Err(Failure::new(ZE_RESULT_ERROR_INVALID_ARGUMENT, "the command list is closed")),
            },
        }
    }

    pub fn lane(&self) -> Result<&Lane> {
        match &self.kind {
            Kind::Immediate(lane) => Ok(lane),
            Kind::Regular { .. } => {
                Err(Failure::new(ZE_RESULT_ERROR_INVALID_ARGUMENT, "the command list is not immediate"))
            }
        }
    }

    /// Closed lists, to be run one after another on `device`.
    pub fn join(lists: &[Arc<List>], context: &Arc<Context>, device: &Arc<Device>) -> Result<Arc<Recorded>> {
        require!(!lists.is_empty(), ZE_RESULT_ERROR_INVALID_SIZE, "there is no command list");
        if let [only] = lists {
            return only.recorded(context, device);
        }
        let step = |list: &Arc<List>| list.recorded(context, device).map(Command::List).map(Step::alone);
        Ok(Arc::new(Recorded { steps: lists.iter().map(step).collect::<Result<_>>()? }))
    }

    fn recorded(&self, context: &Arc<Context>, device: &Arc<Device>) -> Result<Arc<Recorded>> {
        let matches = Arc::ptr_eq(&self.context, context) && Arc::ptr_eq(&self.device, device);
        require!(matches, ZE_RESULT_ERROR_INVALID_ARGUMENT, "the command list belongs to another context or device");
        let Kind::Regular { state, .. } = &self.kind else {
            return Err(Failure::new(
                ZE_RESULT_ERROR_INVALID_COMMAND_LIST_TYPE,
                "an immediate list cannot be submitted",
            ));
        };
        match &*state.lock() {
            State::Closed(recorded) => Ok(recorded.clone()),
            State::Open(_) => Err(Failure::new(ZE_RESULT_ERROR_INVALID_ARGUMENT, "the command list is not closed")),
        }
    }
}

pub fn zeCommandListCreate(
    context: Ref<Context>,
    device: Ref<Device>,
    descriptor: Desc<ze_command_list_desc_t>,
    out: Out<ze_command_list_handle_t>,
) -> Result {
    check_flags(descriptor.flags, 0x1f)?;
    let group = descriptor.commandQueueGroupOrdinal;
    require!(group == 0, ZE_RESULT_ERROR_INVALID_ARGUMENT, "there is no queue group {group}");
    let in_order = descriptor.flags & ZE_COMMAND_LIST_FLAG_IN_ORDER != 0;
    let kind = Kind::Regular { in_order, state: Mutex::new(State::Open(Vec::new())) };
    out.set(List { context: context.share(), device: context.member(&device)?, kind }.into_handle())
}

pub fn zeCommandListCreateImmediate(
    context: Ref<Context>,
    device: Ref<Device>,
    descriptor: Desc<ze_command_queue_desc_t>,
    out: Out<ze_command_list_handle_t>,
) -> Result {
    let device = context.member(&device)?;
    out.set(List { context: context.share(), kind: Kind::Immediate(lane(&device, &descriptor)?), device }.into_handle())
}

pub fn zeCommandListDestroy(list: Ref<List>) -> Result {
    list.destroy()
}

pub fn zeCommandListClose(list: Ref<List>) -> Result {
    if let Kind::Regular { in_order, state } = &list.kind {
        let mut state = state.lock();
        if let State::Open(steps) = &mut *state {
            *state = State::Closed(Arc::new(Recorded::new(std::mem::take(steps), *in_order, &list.device)));
        }
    }
    Ok(())
}

pub fn zeCommandListReset(list: Ref<List>) -> Result {
    if let Kind::Regular { state, .. } = &list.kind {
        *state.lock() = State::Open(Vec::new());
    }
    Ok(())
}

pub fn zeCommandListHostSynchronize(list: Ref<List>, timeout: u64) -> Result {
    list.lane()?.wait(timeout)
}

pub fn zeZondaCommandListSetCancelled(list: Ref<List>, cancelled: u8) -> Result {
    list.lane().map(|lane| lane.set_cancelled(cancelled != 0))
}
