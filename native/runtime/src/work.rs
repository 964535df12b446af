//! One call's use of a lane, from its first command until the device is done.

use smallvec::SmallVec;
use zonda_ze::{CommandList, MemoryKind};

use crate::lane::Lane;
use crate::pool::Block;
use crate::staging::Arrival;
use crate::{Device, Error, Result};

pub(crate) struct Work<'a> {
    pub device: &'static Device,
    /// Dropping it waits for the device, so it comes before the scratch memory.
    pub lane: Box<Lane>,
    pub arrivals: Vec<Arrival<'a>>,
    scratch: SmallVec<[Block; 4]>,
}

impl<'a> Work<'a> {
    pub fn new(device: &'static Device, lane: Box<Lane>) -> Work<'a> {
        Work { device, lane, arrivals: Vec::new(), scratch: SmallVec::new() }
    }

    /// Runs what `append` appends, on any idle lane. However this ends, the device is done with the commands.
    pub fn run(device: &'static Device, append: impl FnOnce(&mut Work<'a>) -> Result<()>) -> Result<()> {
        Work::evaluate(device, append).map(drop)
    }

    /// As [`Work::run`], and gives the result that a kernel left in the mailbox.
    pub fn evaluate(device: &'static Device, append: impl FnOnce(&mut Work<'a>) -> Result<()>) -> Result<u64> {
        let mut work = Work::new(device, Lane::take(device)?);
        append(&mut work)?;
        let outcome = work.finish();
        // After any other failure, the lane's state is unknown.
        if matches!(outcome, Ok(_) | Err(Error::Fault(_))) {
            work.lane.put_back(device);
        }
        outcome
    }

    pub fn list(&mut self) -> &mut CommandList {
        &mut self.lane.list
    }

    /// Device memory that lasts until the work is finished.
    pub fn scratch(&mut self, bytes: u64) -> Result<*mut u8> {
        let block = self.device.allocate(MemoryKind::Device, bytes)?;
        let address = block.as_ptr();
        self.scratch.push(block);
        Ok(address)
    }

    /// Waits for the device, fills the arrays, and leaves the lane ready for other work.
    pub fn finish(&mut self) -> Result<u64> {
        self.lane.list.synchronize()?;
        if !self.arrivals.is_empty() {
            self.deliver(None)?;
        }
        if let Some(staging) = &mut self.lane.staging {
            staging.rewind();
        }
        match self.lane.fault() {
            Some(report) => self.lane.clear_fault().and(Err(Error::Fault(report))),
            None => Ok(self.lane.mailbox().result),
        }
    }
}
