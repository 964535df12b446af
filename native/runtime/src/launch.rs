//! Runs one compiled Java kernel.

use std::ops::Range;
use std::sync::Arc;
use std::time::Instant;

use smallvec::SmallVec;
use zonda_kernel::{Compiled, Dispatch, Effort, Extent, FaultReport, Form, MAX_PARTS, Parameter, Slice, points_in};
use zonda_ze::{CommandList, Order};

use crate::pace::Pace;
use crate::pin::Pins;
use crate::program::Program;
use crate::slices::Slices;
use crate::submission::Submission;
use crate::turns::{Turn, Working};
use crate::{Buffer, Device, Error, HostArray, Result, interrupt};

/// Copying this much costs next to nothing.
const SMALL_COPY: u64 = 64 << 10;
/// So few instructions say nothing of a kernel's speed.
const SMALL_WORK: u64 = 1 << 14;
/// At most this part of the memory goes to copies that are only a precaution.
const PRECAUTION_SHARE: u64 = 16;
/// A CPU looks for an exception after about this many instructions, even where it has no array to unpin.
const UNCHECKED_WORK: u64 = 1 << 34;
/// Enough to keep any CPU's threads busy.
const MIN_ITEMS: u64 = 1 << 16;
/// The dispatches of more work-items than this are not listed all at once, since the list could fill the memory.
const MAX_LISTED: u64 = 1 << 40;

/// A kernel, and the values for its [`Parameter`]s.
#[derive(Clone, Copy)]
pub struct Launch<'a> {
    pub compiled: &'a Arc<Compiled>,
    pub extent: Extent,
    pub scalars: &'a [u64],
    /// Indices of buffers.
    pub bindings: &'a [u32],
    pub identity: u64,
    pub effort: Effort,
}

/// The addresses that a launch needs.
#[derive(Clone, Copy)]
pub(crate) struct Places<'a> {
    pub buffers: &'a [u64],
    /// From [`Buffer::indirect_access`].
    pub indirect: u32,
    pub claim: u64,
    pub report: u64,
    /// Of [`Compiled::workspace`].
    pub workspace: u64,
    pub result: u64,
}

impl Places<'_> {
    /// # Safety
    /// The report is a lane's, and no kernel is running there.
    unsafe fn has_thrown(&self) -> bool {
        // SAFETY: as the caller says.
        unsafe { (&raw const (*(self.report as *const FaultReport)).site).read_volatile() != 0 }
    }
}

impl Device {
    /// A group size is checked before its kernel is compiled, since the compiler builds on it.
    pub fn require_group_size(&self, size: [u32; 3]) -> Result<()> {
        let (id, profile) = (self.id(), self.profile());
        let (limit, extents) = (profile.max_group_size, profile.max_group_extent);
        if items_in(size) > limit.into() || size.iter().zip(extents).any(|(&size, limit)| size > limit) {
            let allowed = format!("{id} allows {limit} work-items in all, and {extents:?} along the axes");
            return Err(Error::Argument(format!("A group of {size:?} is too large: {allowed}")));
        }
        Ok(())
    }
}

pub(crate) fn items_in(group: [u32; 3]) -> u64 {
    points_in(group.map(u64::from))
}

impl Program {
    pub(crate) fn require_group_size(&self, size: [u32; 3]) -> Result<()> {
        if items_in(size) > self.group_limit.into() {
            let limit = self.group_limit;
            return Err(Error::Argument(format!("A group of {size:?} is too large: this kernel allows {limit}")));
        }
        Ok(())
    }
}

impl Launch<'_> {
    pub(crate) fn program(&self, device: &Device, buffers: &[Buffer<'_>]) -> Result<Arc<Program>> {
        let program =
            device.program(self.compiled, buffers.iter().any(|buffer| device.is_large(buffer.allocation_bytes())))?;
        if let Form::Groups(size) = self.compiled.target.form {
            program.require_group_size(size)?;
        }
        Ok(program)
    }

    /// The length of the axis along which a CPU's launch is sliced.
    fn steps(&self) -> u64 {
        self.extent[self.compiled.target.form.outer_axis()]
    }

    fn items_per_step(&self) -> u64 {
        self.items_in(&self.along_steps(0..1))
    }

    fn along_steps(&self, steps: Range<u64>) -> Slice {
        let mut slice = self.whole();
        slice[self.compiled.target.form.outer_axis()] = steps;
        slice
    }

    fn whole(&self) -> Slice {
        self.extent.map(|count| 0..count)
    }

    /// The work-items for each point of the extent.
    fn group(&self) -> u64 {
        if let Form::Groups(size) = self.compiled.target.form { items_in(size) } else { 1 }
    }

    fn items_in(&self, slice: &Slice) -> u64 {
        slice.iter().fold(self.group(), |items, range| items.saturating_mul(range.end - range.start))
    }

    fn work_in(&self, slice: &Slice) -> u64 {
        self.items_in(slice).saturating_mul(self.effort.instructions)
    }

    /// How long it takes by its estimate alone, in units of some milliseconds.
    pub(crate) fn fixed_parts(&self, program: &Program) -> f64 {
        program.pace.fixed_parts(self.work_in(&self.whole()))
    }

    /// Whether a GPU might take too long over it in one go.
    pub(crate) fn is_long(&self, program: &Program) -> bool {
        if self.effort.open_ended {
            program.pace.distrust_until_measured();
        }
        if self.compiled.reduces_in_parts() {
            return self.extent[0] > self.reduction_part(program);
        }
        let fitting = self.own_pace(program).as_ref().unwrap_or(&program.pace).fitting(self.effort.instructions);
        self.items_in(&self.whole()) > fitting
    }

    /// A reduction's grouping depends on where it is cut and must be the same each time, so no timing has a say in it.
    fn reduction_part(&self, program: &Program) -> u64 {
        let count = self.extent[0];
        program.pace.fixed(self.effort, count).max(count.div_ceil(MAX_PARTS)).next_multiple_of(256)
    }

    fn own_pace(&self, program: &Program) -> Option<Pace> {
        program.pace.afresh(self.work_in(&self.whole()))
    }

    fn granule(&self, program: &Program) -> u64 {
        self.compiled.granule(self.extent, program.group_limit)
    }

    /// How many steps the next slice over pinned arrays takes, if a slice can be short enough.
    fn slice_steps(&self, program: &Program) -> Option<u64> {
        let (granule, per_step) = (self.granule(program), self.items_per_step());
        let [least, total] = [granule, self.steps()].map(|steps| steps.saturating_mul(per_step));
        Some(program.pace.items(self.effort.instructions, least, total)?.div_ceil(per_step).next_multiple_of(granule))
    }

    /// A loop that only its data can end is not trusted with pinned arrays until it has been timed.
    fn needs_copies(&self, device: &Device, program: &Program, arrays: &[&dyn HostArray]) -> bool {
        let affordable = match program.pace.is_measured() {
            true => SMALL_COPY,
            false => device.profile().memory_bytes / PRECAUTION_SHARE,
        };
        !arrays.iter().all(|array| array.is_pinnable())
            || self.effort.open_ended && arrays.iter().map(|array| array.bytes()).sum::<u64>() <= affordable
    }

    /// A reduction's result goes to `result`, or else to the lane's mailbox.
    pub(crate) fn run<'a>(
        &self,
        work: &mut Submission<'a>,
        program: &Program,
        buffers: &[Buffer<'a>],
        result: Option<u64>,
    ) -> Result<()> {
        let workspace = self.compiled.workspace().bytes;
        let places = Places {
            buffers: &[],
            indirect: Buffer::indirect_access(work.device, buffers),
            claim: work.lane.claim_address(),
            report: work.lane.report_address(),
            workspace: if workspace > 0 { work.scratch(workspace)? as u64 } else { 0 },
            result: result.unwrap_or(work.lane.result_address()),
        };
        if !work.device.shares_memory() {
            // SAFETY: the caller holds the program and the buffers until the work is finished.
            return work.on_copies(buffers, |work, buffers| unsafe {
                self.append_whole(work.list(), program, Places { buffers, ..places })
            });
        }
        let (steps, work_per_step) = (self.steps(), self.items_per_step().saturating_mul(self.effort.instructions));
        let timed = steps.saturating_mul(work_per_step) > SMALL_WORK || self.effort.open_ended;
        let run_slice = |work: &mut Submission<'a>, buffers: &[u64], slice: Range<u64>| {
            let (began, amount) = (timed.then(Instant::now), (slice.end - slice.start).saturating_mul(work_per_step));
            // SAFETY: the caller holds the program and the buffers until the work is finished.
            unsafe { self.append(work.list(), program, Places { buffers, ..places }, self.along_steps(slice)) }?;
            began.inspect(|began| program.pace.record(amount, began.elapsed()));
            Ok(())
        };

        let arrays: SmallVec<[_; 4]> = buffers.iter().filter_map(Buffer::host_array).collect();
        if arrays.is_empty() {
            let length = (UNCHECKED_WORK / work_per_step.max(1)).max(MIN_ITEMS.div_ceil(self.items_per_step()));
            let length = if length >= steps { steps } else { length.next_multiple_of(self.granule(program)) };
            return work.on_copies(buffers, |work, addresses| {
                for start in (0..steps).step_by(length as usize) {
                    if !work.lane.has_faulted() {
                        run_slice(work, addresses, start..steps.min(start.saturating_add(length)))?;
                    }
                }
                Ok(())
            });
        }
        let in_place = !self.needs_copies(work.device, program, &arrays);
        let mut start = 0;
        while start < steps && !work.lane.has_faulted() {
            let Some(length) = in_place.then(|| self.slice_steps(program)).flatten() else {
                let buffers = if start == 0 { buffers } else { &Vec::from_iter(buffers.iter().map(Buffer::in_part)) };
                return work.on_copies(buffers, |work, addresses| run_slice(work, addresses, start..steps));
            };
            let _turn = Turn::take(Buffer::atomic_arrays(buffers), Working::InPlace)?;
            let (end, pins) = (steps.min(start.saturating_add(length)), Pins::take(&arrays)?);
            let mut pinned = (0..arrays.len()).map(|index| pins.address(index));
            let addresses = work.place(buffers, |_, _, _| pinned.next().ok_or(Error::HostArray))?;
            run_slice(work, &addresses, start..end)?;
            start = end;
        }
        Ok(())
    }

    /// A launch that [is long](Launch::is_long) goes to an immediate list in slices, and the host waits between them.
    ///
    /// # Safety
    /// As for [`Launch::append`].
    pub(crate) unsafe fn append_whole(
        &self,
        list: &mut CommandList,
        program: &Program,
        places: Places<'_>,
    ) -> Result<()> {
        let is_long = list.mode().is_some() && self.is_long(program);
        if let (Form::Reduce(ty), true) = (self.compiled.target.form, is_long && self.compiled.reduces_in_parts()) {
            // SAFETY: as the caller says.
            return unsafe { self.reduce_in_parts(list, program, places, ty.bytes().into()) };
        }
        // Only the clock can tell how long a loop is that its data end, so such a kernel is timed whenever it can be.
        let learns = self.effort.open_ended && list.mode().is_some() && !self.compiled.reduces_in_parts();
        if !is_long && !learns {
            // SAFETY: as the caller says.
            return unsafe { self.append(list, program, places, self.whole()) };
        }
        let (mut slices, began) = (Slices::new(self.extent, self.granule(program)), Instant::now());
        let own_pace = self.own_pace(program);
        let pace = own_pace.as_ref().unwrap_or(&program.pace);
        if is_long {
            // What is in the list already would be timed with the first slice.
            list.synchronize()?;
        }
        while let Some(slice) = slices.take(pace.fitting(self.effort.instructions) / self.group()) {
            let (work, started) = (self.work_in(&slice), Instant::now());
            // SAFETY: as the caller says.
            unsafe { self.append(list, program, places, slice) }?;
            if learns || !slices.is_done() {
                list.synchronize()?;
                pace.record(work, started.elapsed());
            }
            // SAFETY: the list is idle.
            if slices.is_done() || unsafe { places.has_thrown() } {
                break;
            }
            interrupt::check(began)?;
        }
        Ok(())
    }

    /// Each part leaves a total of `bytes` bytes, and those are then combined.
    ///
    /// # Safety
    /// As for [`Launch::append`].
    unsafe fn reduce_in_parts(
        &self,
        list: &mut CommandList,
        program: &Program,
        places: Places<'_>,
        bytes: u64,
    ) -> Result<()> {
        let (count, part, began) = (self.extent[0], self.reduction_part(program), Instant::now());
        let (parts, totals) = (count.div_ceil(part), places.workspace + self.compiled.workspace().totals);
        let (mut pending, mut started) = (0, began);
        for index in 0..parts {
            let slice = self.along_steps(index * part..count.min((index + 1) * part));
            // SAFETY: as the caller says; and the workspace has room for each part's total.
            unsafe { self.append(list, program, Places { result: totals + index * bytes, ..places }, slice) }?;
            pending += part;
            if pending + part > program.pace.fitting(self.effort.instructions) {
                list.synchronize()?;
                program.pace.record(pending.saturating_mul(self.effort.instructions), started.elapsed());
                // SAFETY: the list is idle.
                if unsafe { places.has_thrown() } {
                    return Ok(());
                }
                interrupt::check(began)?;
                (pending, started) = (0, Instant::now());
            }
        }
        let last = self.compiled.combining(parts, program.group_limit);
        // SAFETY: as above.
        unsafe { self.dispatch(list, program, places, totals, &[last]) }
    }

    /// # Safety
    /// The program, and the memory at each of the places, outlive the work.
    unsafe fn append(&self, list: &mut CommandList, program: &Program, places: Places<'_>, slice: Slice) -> Result<()> {
        if self.items_in(&slice) > MAX_LISTED {
            let axis = (0..3).max_by_key(|&axis| slice[axis].end - slice[axis].start).unwrap_or(0);
            let (mut first, mut second) = (slice.clone(), slice);
            first[axis].end = first[axis].start.midpoint(first[axis].end);
            second[axis].start = first[axis].end;
            // SAFETY: as the caller says.
            return [first, second]
                .into_iter()
                .try_for_each(|half| unsafe { self.append(list, program, places, half) });
        }
        let dispatches = self.compiled.dispatches(self.extent, slice, program.group_limit);
        // SAFETY: as the caller says.
        unsafe { self.dispatch(list, program, places, places.workspace, &dispatches) }
    }

    /// # Safety
    /// As for [`Launch::append`].
    unsafe fn dispatch(
        &self,
        list: &mut CommandList,
        program: &Program,
        places: Places<'_>,
        partials: u64,
        dispatches: &[Dispatch],
    ) -> Result<()> {
        let kernels = program.kernels()?;
        for dispatch in dispatches {
            let mut arguments = kernels[dispatch.entry].lock();
            let declared = &self.compiled.module.kernels[dispatch.entry].arguments;
            for ((index, parameter), declared) in (0..).zip(&self.compiled.parameters[dispatch.entry]).zip(declared) {
                let bits = match *parameter {
                    Parameter::Scalar(index) => self.scalars[index as usize],
                    Parameter::Address(binding) => places.buffers[self.bindings[binding as usize] as usize],
                    Parameter::Count(axis) => self.extent[usize::from(axis)],
                    Parameter::Start(axis) => dispatch.start[usize::from(axis)],
                    Parameter::End(axis) => dispatch.end[usize::from(axis)],
                    Parameter::Chunk => dispatch.chunk,
                    Parameter::FaultClaim => places.claim,
                    Parameter::FaultReport => places.report,
                    Parameter::Identity => self.identity,
                    Parameter::Partials => partials,
                    Parameter::Arena => places.workspace + self.compiled.workspace().arena,
                    Parameter::Result => places.result,
                    Parameter::Zero | Parameter::Operand(_) => 0,
                };
                arguments.set_bytes(index, &bits.to_le_bytes()[..declared.kind.size() as usize])?;
            }
            if places.indirect != 0 {
                arguments.set_indirect_access(places.indirect)?;
            }
            arguments.set_group_size(dispatch.group_size)?;
            // SAFETY: the caller vouches for the memory, and the program keeps the kernels.
            let launched = unsafe { list.launch(&arguments, dispatch.groups, Order::NONE) };
            // The CPU compiles for some shapes of launch only when it meets them.
            launched.map_err(|error| Error::from(error).blaming(self.compiled))?;
        }
        Ok(())
    }
}
