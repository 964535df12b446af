//! Runs sequences of steps, with no copy between them. The host waits between two steps only where the first may throw
//! and the second is not a Java kernel, and so would not know to give up.
//!
//! Each run is told the steps afresh, so it sees arrays, fields and closed tensors as they are. What a plan keeps is
//! memory, and command lists that it replays for as long as they would come out the same.

mod arrays;
mod code;
mod parameters;
mod recording;

use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;
use zonda_schema::{Span, SpanKind};

pub use self::arrays::Mark;
use self::arrays::{Arrays, Marked};
pub use self::code::Rewrite;
use self::parameters::Parameters;
use self::recording::Recording;
use crate::lane::Lane;
use crate::pool::Block;
use crate::step::Placed;
use crate::submission::Submission;
use crate::timeline::Timeline;
use crate::{Buffer, Device, Error, Memory, RawMemory, Result, Step, Storage};

pub struct Plan {
    device: &'static Device,
    rewrite: Rewrite,
    /// `None` before the first run, and after a failure that leaves it in doubt.
    kept: Mutex<Option<Kept>>,
    /// The device's copy of each marked array.
    marked: Arc<Mutex<Vec<Marked>>>,
}

struct Kept {
    lane: Box<Lane>,
    recording: Recording,
    scratch: Vec<Block>,
    /// A word for each step, which is not 0 once it or an earlier one has faulted.
    claims: Storage,
    parameters: Parameters,
}

/// Why a sequence ended early, and at which step, if that is known.
pub struct Failure {
    pub error: Error,
    pub step: Option<usize>,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Failure {
        Failure { error, step: None }
    }
}

impl Plan {
    pub fn new(device: &'static Device, rewrite: Rewrite) -> Plan {
        Plan { device, rewrite, kept: Mutex::default(), marked: Arc::default() }
    }

    pub fn device(&self) -> &'static Device {
        self.device
    }

    /// Builds each step's code, and gives the nanoseconds that each took.
    pub fn build(&self, steps: &[Step<'_>]) -> Result<Vec<u64>> {
        let mut may_have_faulted = false;
        let build = |step: &Step<'_>| {
            let began = Instant::now();
            step.check(self.device)?;
            if let Some(launch) = step.launch() {
                self.code(launch, &step.buffers, may_have_faulted)?;
            }
            may_have_faulted |= step.can_fault();
            Ok(began.elapsed().as_nanos() as u64)
        };
        steps.iter().map(build).collect()
    }

    /// With `profiled`, the steps are appended one by one between timestamps, and not replayed.
    pub fn run<'a>(&self, steps: &[Step<'a>], marks: &[Mark<'a>], profiled: bool) -> Result<Vec<Span>, Failure> {
        self.device.unless_lost(|| steps.iter().try_for_each(|step| step.check(self.device)))?;
        self.run_checked(steps, marks, profiled).inspect_err(|failure| self.device.note(&failure.error))
    }

    /// Runs some of the steps, and replays nothing. The marked arrays stay on the device from the first such stage of a
    /// run to the last.
    pub fn run_stage<'a>(
        &self,
        steps: &[Step<'a>],
        marks: &[Mark<'a>],
        is_first: bool,
        profiled: bool,
    ) -> Result<Vec<Span>, Failure> {
        for (marked, mark) in self.marked.lock().iter_mut().zip(marks) {
            marked.copied &= mark.once || !is_first;
        }
        let marks = Vec::from_iter(marks.iter().map(|&mark| Mark { once: true, ..mark }));
        Plan { marked: self.marked.clone(), ..Plan::new(self.device, self.rewrite) }.run(steps, &marks, profiled)
    }

    fn run_checked<'a>(&self, steps: &[Step<'a>], marks: &[Mark<'a>], profiled: bool) -> Result<Vec<Span>, Failure> {
        let (mut slot, mut marked) = (self.kept.lock(), self.marked.lock());
        let Kept { lane, mut recording, scratch, claims, mut parameters } = match slot.take() {
            Some(kept) => kept,
            None => self.start(steps.len())?,
        };
        let (spans, outcome);
        let mut faulted = None;
        let (lane, scratch) = {
            let mut arrays = Arrays::find(steps, marks);
            // Made last, so that it waits for the device before anything else is dropped.
            let completion = Submission::resume(self.device, lane, scratch).submit(|work| {
                work.timeline = profiled.then(Timeline::default);
                arrays.stage_in(work, &mut marked)?;
                if self.device.shares_memory() {
                    faulted = run_in_place(work, steps, &arrays, &marked)?;
                } else {
                    let placed = self.place(work, steps, &arrays, &claims, &mut parameters)?;
                    if work.renewed_scratch() {
                        recording = Recording::default();
                    }
                    // SAFETY: the steps outlive the submission, and that and the plan hold all the memory.
                    unsafe { recording.submit(work, steps, &placed) }?;
                }
                arrays.stage_out(work)
            })?;
            let (finished, mut work) = completion.wait_and_keep();
            outcome = match finished {
                Err(error) if !matches!(error, Error::Fault(_)) => return Err(error.into()),
                finished => finished,
            };
            spans = work.timeline.take().map(|timeline| timeline.spans(self.device)).transpose()?;
            if outcome.is_err() {
                faulted = faulted.or(first_claim(&claims)?);
                arrays.salvage(&mut work, &Arrays::find(&steps[..faulted.unwrap_or(0)], marks))?;
            }
            work.suspend()
        };
        *slot = Some(Kept { lane, recording, scratch, claims, parameters });
        outcome.map(|_| spans.unwrap_or_default()).map_err(|error| Failure { error, step: faulted })
    }

    fn start(&self, steps: usize) -> Result<Kept> {
        let claims = Storage::new(self.device, 4 * steps as u64)?;
        claims.clear()?;
        let (recording, scratch, parameters) = (Recording::default(), Vec::new(), Parameters::new(self.device, 0)?);
        Ok(Kept { lane: Lane::new(self.device, false)?, recording, scratch, claims, parameters })
    }

    /// Gives every step its addresses, and brings the parameter buffer up to date.
    fn place<'a>(
        &self,
        work: &mut Submission<'a>,
        steps: &[Step<'a>],
        arrays: &Arrays<'a>,
        claims: &Storage,
        parameters: &mut Parameters,
    ) -> Result<Vec<Placed>> {
        let launches = || steps.iter().filter_map(Step::launch);
        let changeable: usize = launches().map(|launch| launch.compiled.changeable_scalars.len()).sum();
        let storage = parameters.reserve(changeable)?;
        let (buffer, owner) = (storage.address(0, 0)? as u64, storage.id());
        let workspace =
            work.scratch(launches().map(|launch| launch.compiled.workspace().bytes).max().unwrap_or(0))? as u64;
        let (mut all, mut words, mut earlier_claim) = (Vec::with_capacity(steps.len()), Vec::new(), None);
        for (index, step) in (0..).zip(steps) {
            let buffers = work.place(&step.buffers, |_, _, array| Ok(arrays.address(array)))?;
            let mut placed = Placed { buffers, report: work.lane.report_address(), workspace, ..Placed::default() };
            if let Some(launch) = step.launch() {
                placed.code = Some(self.code(launch, &step.buffers, earlier_claim.is_some())?);
                placed.claim = claims.address(4 * index, 4)? as u64;
                placed.scalars = code::scalars(launch, buffer, &mut words, earlier_claim);
                placed.parameters = owner;
                earlier_claim = Some(placed.claim).filter(|_| step.can_fault()).or(earlier_claim);
            }
            all.push(placed);
        }
        // SAFETY: the plan drops its parameters after its work.
        unsafe { parameters.update(work, words) }?;
        Ok(all)
    }
}

/// Where the device is the host's own processor there is nothing to record, and only marked arrays are copied.
/// Gives the step that faulted.
fn run_in_place<'a>(
    work: &mut Submission<'a>,
    steps: &[Step<'a>],
    arrays: &Arrays<'a>,
    marked: &[Marked],
) -> Result<Option<usize>> {
    for (index, step) in steps.iter().enumerate() {
        let substitute = |buffer: &Buffer<'a>| match buffer.host_array().and_then(|array| arrays.mark(array)) {
            Some(mark) => {
                marked[mark].storage.clone().map_or(buffer.memory.clone(), |storage| Memory::Storage(storage.into()))
            }
            None => buffer.memory.clone(),
        };
        let buffers =
            step.buffers.iter().map(|buffer| Buffer { memory: substitute(buffer), access: buffer.access.clone() });
        let buffers: smallvec::SmallVec<[_; 4]> = buffers.collect();
        // Work of its own gives its copies back at once.
        let alone = |work: &mut Submission<'a>| match Submission::run(work.device, |inner| {
            step.append_alone(inner, &buffers)
        }) {
            Err(Error::Fault(report)) => Ok(Some(report)),
            outcome => outcome.map(|()| None),
        };
        if let Some(report) = work.timed(SpanKind::Run, index, 0, alone)? {
            work.lane.set_fault(&report);
            return Ok(Some(index));
        }
    }
    Ok(None)
}

/// Also clears the claims, for the next run.
fn first_claim(claims: &Storage) -> Result<Option<usize>> {
    let mut words = vec![0u32; claims.bytes() as usize / 4];
    // SAFETY: the vector outlives the call.
    claims.download(0, &unsafe { RawMemory::new(words.as_mut_ptr() as usize, claims.bytes(), 4) })?;
    claims.clear()?;
    Ok(words.iter().position(|&word| word != 0))
}
