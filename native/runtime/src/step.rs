//! One piece of work in a sequence, and how it goes on a command list.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use smallvec::SmallVec;
use zonda_kernel::{Compiled, Form};
use zonda_ze::{CommandList, Order};

use crate::buffer::Addresses;
use crate::launch::Places;
use crate::library::{self, Enqueue};
use crate::program::Program;
use crate::submission::Submission;
use crate::{Buffer, Completion, Device, ForeignLaunch, Launch, Memory, Result};

pub struct Step<'a> {
    pub task: Task<'a>,
    /// Within a sequence, one host array is always the same reference.
    pub buffers: SmallVec<[Buffer<'a>; 4]>,
}

pub enum Task<'a> {
    /// A reduction's result goes to the step's last buffer, at this byte offset; or else to the host.
    Kernel {
        launch: Launch<'a>,
        result_offset: Option<u64>,
    },
    Foreign(ForeignLaunch<'a>),
    /// An index into [`Device::providers`]. The buffers are the operands.
    Library {
        provider: usize,
        call: &'a zonda_schema::Call,
    },
    Callback(Enqueue<'a>),
}

/// What a step has been given to run with.
#[derive(Default)]
pub(crate) struct Placed {
    pub buffers: Addresses,
    /// A kernel's code, which for a plan may be a rewritten form of the launch's.
    pub code: Option<(Arc<Compiled>, Arc<Program>)>,
    /// The scalars of that code.
    pub scalars: SmallVec<[u64; 16]>,
    /// The id of the storage from which that code loads the scalars that may change.
    pub parameters: u64,
    pub claim: u64,
    pub report: u64,
    pub workspace: u64,
}

impl Device {
    /// Starts one step, which has its host arrays to itself.
    #[inline(always)]
    pub fn submit<'a>(&'static self, step: &Step<'a>) -> Result<Completion<'a>> {
        step.check(self)?;
        Submission::new(self)?.submit(|submission| step.append_alone(submission, &step.buffers))
    }

    /// Submits a step, and [waits](Completion::wait) for it.
    pub fn run(&'static self, step: &Step<'_>) -> Result<u64> {
        self.submit(step)?.wait()
    }
}

impl<'a> Step<'a> {
    pub(crate) fn append_alone<'b>(&self, submission: &mut Submission<'b>, buffers: &[Buffer<'b>]) -> Result<()> {
        let device = submission.device;
        if let Some(launch) = self.launch() {
            let program = launch.program(device, buffers)?;
            let outcome = launch.run(submission, &program, buffers, self.result()?);
            submission.programs.push(program);
            return outcome;
        }
        // A kernel with nothing to do may still have a result, in its last buffer.
        let used = match self.task {
            Task::Kernel { result_offset, .. } => &buffers[buffers.len() - usize::from(result_offset.is_some())..],
            _ => buffers,
        };
        submission.on_copies(used, |submission, addresses| {
            let placed = Placed { buffers: addresses.into(), ..Placed::default() };
            // SAFETY: the submission holds the storage and the copies, and the step outlives it.
            unsafe { self.append(device, submission.list(), &placed) }
        })
    }

    pub(crate) fn check(&self, device: &Device) -> Result<()> {
        self.buffers.iter().try_for_each(|buffer| buffer.require_on(device))?;
        if let Task::Foreign(launch) = &self.task { launch.check(device) } else { Ok(()) }
    }

    /// The kernel, unless it has nothing to do.
    pub(crate) fn launch(&self) -> Option<&Launch<'a>> {
        match &self.task {
            Task::Kernel { launch, .. } if !launch.extent.contains(&0) => Some(launch),
            _ => None,
        }
    }

    pub(crate) fn can_fault(&self) -> bool {
        self.launch().is_some_and(|launch| launch.compiled.can_fault())
    }

    /// Whether it touches none of its buffers, but for the result of a reduction.
    pub(crate) fn is_idle(&self) -> bool {
        match &self.task {
            Task::Kernel { .. } => self.launch().is_none(),
            Task::Foreign(launch) => launch.groups.contains(&0),
            _ => false,
        }
    }

    /// Whether a regular list can hold it. A long launch, and a library that wraps a vendor's list, need an immediate one.
    pub(crate) fn is_recordable(&self, device: &Device, placed: &Placed) -> bool {
        match self.task {
            Task::Kernel { launch, .. } => placed.code.as_ref().is_none_or(|(_, program)| !launch.is_long(program)),
            Task::Foreign(_) => true,
            Task::Library { provider, .. } => device.provider(provider).is_ok_and(|provider| provider.is_recordable()),
            Task::Callback(_) => false,
        }
    }

    /// Feeds in all that [`Step::append`] would put in a list.
    pub(crate) fn describe(&self, placed: &Placed, into: &mut impl Hasher) {
        (&placed.buffers, &placed.scalars, placed.parameters, placed.claim, placed.report, placed.workspace).hash(into);
        for buffer in &self.buffers {
            if let Memory::Storage(storage) = &buffer.memory {
                storage.id().hash(into);
            }
        }
        match &self.task {
            Task::Kernel { launch, result_offset } => {
                let program = placed.code.as_ref().map(|(_, program)| Arc::as_ptr(program));
                (program, launch.extent, launch.bindings, launch.identity, result_offset).hash(into);
            }
            Task::Foreign(it) => (Arc::as_ptr(&it.kernel.program), it.groups, it.group_size, it.arguments).hash(into),
            Task::Library { provider, call } => (provider, call).hash(into),
            Task::Callback(_) => {}
        }
    }

    /// The address that gets a reduction's result.
    pub(crate) fn result(&self) -> Result<Option<u64>> {
        let (Task::Kernel { launch, result_offset: Some(result_offset) }, Some(last)) =
            (&self.task, self.buffers.last())
        else {
            return Ok(None);
        };
        match (launch.compiled.target.form, &last.memory) {
            (Form::Reduce(ty), Memory::Storage(storage)) => {
                Ok(Some(storage.address(*result_offset, ty.bytes().into())? as u64))
            }
            _ => Ok(None),
        }
    }

    /// # Safety
    /// All that the step and `placed` refer to outlives the work.
    pub(crate) unsafe fn append(&self, device: &Device, list: &mut CommandList, placed: &Placed) -> Result<()> {
        // SAFETY: as the caller says.
        unsafe {
            match (&self.task, &placed.code) {
                (Task::Kernel { launch, .. }, Some((compiled, program))) => {
                    let Placed { claim, report, workspace, .. } = *placed;
                    let (buffers, result) = (&placed.buffers[..], self.result()?.unwrap_or(0));
                    let places = Places {
                        buffers,
                        indirect: Buffer::indirect_access(device, &self.buffers),
                        claim,
                        report,
                        workspace,
                        result,
                    };
                    Launch { compiled, scalars: &placed.scalars, ..*launch }.append_whole(list, program, places)
                }
                (Task::Kernel { launch, .. }, None) => match (launch.compiled.target.form, self.result()?) {
                    (Form::Reduce(ty), Some(result)) => {
                        let identity = &launch.identity.to_le_bytes()[..ty.bytes() as usize];
                        Ok(list.fill(result as *mut u8, identity, identity.len(), Order::NONE)?)
                    }
                    _ => Ok(()),
                },
                (Task::Foreign(launch), _) => launch.append(list, &placed.buffers),
                (Task::Library { provider, call }, _) => Ok(device.provider(*provider)?.append(
                    list,
                    &library::placed(call, |operand| placed.buffers[operand])?,
                    Order::NONE,
                )?),
                // It may have used operations of tensors, which later steps must not overtake.
                (Task::Callback(enqueue), _) => library::lend_queue(list, *enqueue).and_then(|()| device.drain()),
            }
        }
    }
}
