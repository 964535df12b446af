//! A plan's command lists, and what they were recorded from.

use std::hash::Hasher;
use std::ops::Range;
use std::sync::Arc;

use zonda_ze::CommandList;

use crate::program::Program;
use crate::step::Placed;
use crate::timeline::SpanKind;
use crate::work::Work;
use crate::{Result, Step, Task};

#[derive(Default)]
pub(super) struct Recording {
    /// Runs of steps, in order. Those with no list are appended each time.
    segments: Vec<(Range<usize>, Option<CommandList>)>,
    description: Description,
    /// While they live, no other program has an address that the description holds.
    _programs: Vec<Arc<Program>>,
}

/// Keeps all that it is fed, since a collision would run the wrong commands.
#[derive(Default, PartialEq)]
struct Description(Vec<u8>);

impl Hasher for Description {
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    fn finish(&self) -> u64 {
        unreachable!("descriptions are compared whole")
    }
}

impl Recording {
    /// # Safety
    /// As for [`Step::append`]; and the recording outlives the work.
    pub unsafe fn submit<'a>(&mut self, work: &mut Work<'a>, steps: &[Step<'a>], placed: &[Placed]) -> Result<()> {
        let device = work.device;
        // SAFETY: as the caller says.
        let append =
            |list: &mut CommandList, index: usize| unsafe { steps[index].append(device, list, &placed[index]) };
        if work.timeline.is_some() {
            work.programs.extend(programs(steps, placed));
            return (0..steps.len())
                .try_for_each(|index| work.timed(SpanKind::Task, index, 0, |work| append(work.list(), index)));
        }

        let mut description = Description(Vec::with_capacity(self.description.0.len()));
        steps.iter().zip(placed).for_each(|(step, placed)| step.describe(placed, &mut description));
        if description != self.description {
            *self = Recording { _programs: programs(steps, placed).collect(), ..Recording::default() };
            for run in steps.chunk_by(|a, b| a.is_recordable(device) == b.is_recordable(device)) {
                let start = self.segments.last().map_or(0, |(earlier, _)| earlier.end);
                let range = start..start + run.len();
                let mut list = None;
                if run[0].is_recordable(device) {
                    let list = list.insert(CommandList::regular(device.context()?, device.level_zero(), None, true)?);
                    range.clone().try_for_each(|index| append(list, index))?;
                    list.close()?;
                }
                self.segments.push((range, list));
            }
            self.description = description;
        }
        for (range, list) in &self.segments {
            match list {
                // SAFETY: the list holds what appending the steps now would, so the caller's word covers it.
                Some(list) => unsafe { work.list().append_list(list) }?,
                None => range.clone().try_for_each(|index| append(work.list(), index))?,
            }
        }
        Ok(())
    }
}

fn programs<'s>(steps: &'s [Step<'_>], placed: &'s [Placed]) -> impl Iterator<Item = Arc<Program>> + 's {
    steps.iter().zip(placed).filter_map(|(step, placed)| match &step.task {
        Task::Foreign(launch) => Some(launch.kernel.program.clone()),
        _ => placed.code.as_ref().map(|(_, program)| program.clone()),
    })
}
