//! How all work that is waited for reaches a device; the rest joins the [queue](crate::queue). A submission gathers
//! commands on a lane, and owns all that they use until the device is done with them.

use std::sync::Arc;

use smallvec::SmallVec;
use zonda_ze::{CommandList, MemoryKind};

use crate::interrupt::Stoppable;
use crate::lane::Lane;
use crate::pool::Block;
use crate::program::Program;
use crate::slabs::Slabs;
use crate::staging::Arrival;
use crate::timeline::{self, Timeline};
use crate::turns::Turn;
use crate::{Device, Error, Lease, Result};

/// It is large, so the functions that pass it on are inlined: copying it would add a few percent to a small launch.
pub(crate) struct Submission<'a> {
    pub device: &'static Device,
    /// Dropping it waits for the device, so it comes before the scratch memory.
    pub lane: Box<Lane>,
    pub arrivals: Vec<Arrival<'a>>,
    pub timeline: Option<Timeline>,
    /// Code that must outlive the commands.
    pub programs: SmallVec<[Arc<Program>; 1]>,
    leases: SmallVec<[Lease; 4]>,
    /// Held until the arrays have their updates.
    pub turn: Option<Turn>,
    /// Whether an atomic update could not be merged into its array.
    pub unmerged: bool,
    /// Whether the host can itself reach the memory that this work copies to and from.
    pub direct: bool,
    /// The bytes of each table that kernels write to, and where it is.
    pub kept_tables: Vec<(*const u8, *mut u8)>,
    pub slabs: Slabs,
    scratch: Vec<Block>,
    /// Blocks past this many are left from an earlier run of the same plan.
    scratch_used: usize,
    renewed_scratch: bool,
}

/// Work that the device has been given. Dropping it waits too, but leaves arrays without their results.
#[must_use]
pub struct Completion<'a> {
    /// It ends before the list does.
    stoppable: Option<Stoppable>,
    submission: Submission<'a>,
}

impl<'a> Completion<'a> {
    /// Waits for the device, fills the arrays, and gives the bits of a reduction that has no tensor for its result.
    #[inline(always)]
    pub fn wait(mut self) -> Result<u64> {
        let device = self.submission.device;
        let outcome = self.submission.finish().inspect_err(|error| device.note(error));
        let stopped = self.stoppable.is_some_and(Stoppable::end);
        // After any other failure, the lane's state is unknown.
        if !stopped && matches!(outcome, Ok(_) | Err(Error::Fault(_) | Error::Unmerged)) {
            self.submission.lane.put_back(device);
        }
        outcome
    }

    /// As [`Completion::wait`], for a plan, which keeps its lane and its scratch memory.
    pub(crate) fn wait_and_keep(mut self) -> (Result<u64>, Submission<'a>) {
        (self.submission.finish(), self.submission)
    }
}

impl<'a> Submission<'a> {
    /// Asking for the same scratch memory as the suspended work did gives the same addresses.
    #[inline(always)]
    pub fn resume(device: &'static Device, lane: Box<Lane>, scratch: Vec<Block>) -> Submission<'a> {
        let (arrivals, timeline, programs, leases, turn, unmerged, scratch_used, renewed_scratch) = Default::default();
        let direct = device.shares_memory() || device.working_memory() == MemoryKind::Host;
        Submission {
            device,
            lane,
            arrivals,
            timeline,
            programs,
            leases,
            turn,
            unmerged,
            direct,
            kept_tables: Vec::new(),
            slabs: Slabs::default(),
            scratch,
            scratch_used,
            renewed_scratch,
        }
    }

    /// The work is finished.
    pub fn suspend(mut self) -> (Box<Lane>, Vec<Block>) {
        self.scratch.truncate(self.scratch_used);
        (self.lane, self.scratch)
    }

    /// Whether any scratch memory is not what the suspended work had.
    pub fn renewed_scratch(&self) -> bool {
        self.renewed_scratch
    }

    /// On any idle lane.
    #[inline(always)]
    pub fn new(device: &'static Device) -> Result<Submission<'a>> {
        Ok(Submission::resume(device, device.unless_lost(|| Lane::take(device))?, Vec::new()))
    }

    /// Gives the device what `append` appends. If that fails, the device is done with its commands by the time this ends.
    #[inline(always)]
    pub fn submit(mut self, append: impl FnOnce(&mut Submission<'a>) -> Result<()>) -> Result<Completion<'a>> {
        self.device.drain()?;
        // A plan's lane outlives the call, so it must never be left stopped.
        let stoppable = self.lane.is_shared.then(|| Stoppable::new(&self.lane.list)).flatten();
        append(&mut self).inspect_err(|error| self.device.note(error))?;
        Ok(Completion { stoppable, submission: self })
    }

    /// Submits and waits.
    pub fn run(device: &'static Device, append: impl FnOnce(&mut Submission<'a>) -> Result<()>) -> Result<()> {
        Submission::new(device)?.submit(append)?.wait().map(drop)
    }

    /// The address of leased storage, which is then kept until the work is finished.
    pub fn hold(&mut self, lease: &Lease) -> Result<*mut u8> {
        self.leases.push(lease.clone());
        lease.address(0, 0)
    }

    pub fn list(&mut self) -> &mut CommandList {
        &mut self.lane.list
    }

    /// Device memory that lasts until the work is finished. It holds anything, also when it is a suspended work's.
    pub fn scratch(&mut self, bytes: u64) -> Result<*mut u8> {
        let index = self.scratch_used;
        if self.scratch.get(index).is_none_or(|block| block.bytes() < bytes) {
            self.scratch.truncate(index);
            self.scratch.push(self.device.allocate(self.device.working_memory(), bytes)?);
            self.renewed_scratch = true;
        }
        self.scratch_used += 1;
        Ok(self.scratch[index].as_ptr())
    }

    /// Waits for the commands so far.
    pub fn wait(&mut self) -> Result<()> {
        Ok(timeline::waiting(&mut self.timeline, || self.lane.list.synchronize())?)
    }

    /// Waits for the device, fills the arrays, and leaves the lane ready for other work.
    pub fn finish(&mut self) -> Result<u64> {
        self.wait()?;
        if !self.arrivals.is_empty() {
            self.deliver(None)?;
        }
        if let Some(staging) = &mut self.lane.staging {
            staging.rewind();
        }
        let unmerged = std::mem::take(&mut self.unmerged);
        match self.lane.take_fault()? {
            Some(report) => Err(Error::Fault(report)),
            None if unmerged => Err(Error::Unmerged),
            None => Ok(self.lane.result()),
        }
    }
}
