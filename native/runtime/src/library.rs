//! Calls into vendors' libraries, and into those that users add.

use zonda_libraries::{Call, Candidate, Provider};
use zonda_schema::{self as schema, Element};
use zonda_ze::{CommandList, NativeQueue, Order};

use crate::{Device, Error, Result};

/// Gets a stream, a context and a device of the driver beneath, and enqueues work.
pub type Enqueue<'a> = &'a dyn Fn([usize; 3]) -> Result<()>;

impl Device {
    /// The vendors' libraries that suit the device, best first. The first call loads them.
    pub fn providers(&self) -> &[Candidate] {
        self.providers.get_or_init(|| zonda_libraries::candidates(self.level_zero()))
    }

    pub fn provider(&self, index: usize) -> Result<&Provider> {
        let found = self.providers().get(index).and_then(|candidate| candidate.provider.as_ref().ok());
        found.ok_or_else(|| Error::Argument(format!("{} has no provider numbered {index}", self.id())))
    }

    pub fn provider_supports(&self, index: usize, call: &schema::Call) -> Result<schema::Support> {
        /// It is as aligned as storage is, and a library does not take it for a null pointer.
        const ANYWHERE: u64 = 1 << 20;
        let has_types = self.profile().fp64 || call.operands.iter().all(|operand| operand.element != Element::F64);
        let answer = match has_types {
            true => self.provider(index)?.workspace(&placed(call, |_| ANYWHERE)?),
            false => Err("the hardware has no doubles".into()),
        };
        Ok(schema::Support {
            workspace: *answer.as_ref().unwrap_or(&0) as u64,
            problem: answer.err().unwrap_or_default(),
        })
    }
}

/// `storage` gives the address of each operand's storage.
pub(crate) fn placed(call: &schema::Call, storage: impl Fn(usize) -> u64) -> Result<Call> {
    Call::new(call, storage).ok_or_else(|| Error::Argument(format!("{:?} does not take these operands", call.routine)))
}

/// Runs `enqueue` in order with the commands of an immediate list.
pub(crate) fn lend_queue(list: &mut CommandList, enqueue: Enqueue<'_>) -> Result<()> {
    if list.device().driver().engine().is_none() {
        let (context, device) = (list.context().handle() as usize, list.device().handle() as usize);
        enqueue([list.handle() as usize, context, device])?;
        // SAFETY: there are no events. It also tells the list that it has work to wait for.
        return Ok(unsafe { list.barrier(Order::NONE) }?);
    }
    let mut outcome = Ok(());
    let mut callback = |queue: &NativeQueue| {
        outcome = enqueue([queue.stream, queue.context, queue.device].map(|handle| handle as usize));
        Ok(())
    };
    // SAFETY: there are no events, and the step holds the memory.
    unsafe { list.run_callback(Order::NONE, &mut callback) }?;
    outcome
}
