//! The host arrays of a sequence: what each needs before the first step, and what comes back after the last.

use std::ops::Range;

use rustc_hash::FxHashMap;
use zonda_jit::Access;

use crate::buffer::Staged;
use crate::timeline::SpanKind;
use crate::work::Work;
use crate::{HostArray, Result, Step, Storage};

/// What the user has said of an array.
#[derive(Clone, Copy)]
pub struct Mark<'a> {
    pub array: &'a dyn HostArray,
    /// Only the first run copies it to the device.
    pub once: bool,
    /// It is never copied back.
    pub kept: bool,
}

/// The device's copy of a marked array.
#[derive(Default)]
pub(super) struct Marked {
    pub storage: Option<Storage>,
    copied: bool,
}

pub(super) struct Arrays<'a> {
    all: Vec<Array<'a>>,
    indices: FxHashMap<*const (), usize>,
}

struct Array<'a> {
    array: &'a dyn HostArray,
    /// Its number, and itself.
    mark: Option<(usize, Mark<'a>)>,
    uses: Uses,
    first_step: usize,
    last_writer: usize,
    address: *mut u8,
    staged: Option<Staged<'a>>,
}

/// What the steps do with an array, taken together.
#[derive(Default)]
struct Uses {
    /// Reads are left out where they find what an earlier step wrote.
    access: Access,
    /// Every byte of this has been written.
    defined: Range<u64>,
}

fn covers(outer: &Range<u64>, inner: &Range<u64>) -> bool {
    inner.is_empty() || outer.start <= inner.start && inner.end <= outer.end
}

impl Uses {
    fn add(&mut self, next: &Access, bytes: u64) {
        let [read, written] = [&next.read, &next.written].map(|range| range.start..range.end.min(bytes));
        let read = if covers(&self.defined, &read) { 0..0 } else { read };
        if next.written_fully && !written.is_empty() {
            let defined = &mut self.defined;
            if defined.start <= written.end && written.start <= defined.end && defined.start < defined.end {
                *defined = defined.start.min(written.start)..defined.end.max(written.end);
            } else if written.end - written.start > defined.end - defined.start {
                *defined = written.clone();
            }
        }
        self.access.include(&Access { read, written, written_fully: false });
        self.access.written_fully = covers(&self.defined, &self.access.written);
    }
}

fn key(array: &dyn HostArray) -> *const () {
    std::ptr::from_ref(array).cast()
}

impl<'a> Arrays<'a> {
    pub fn find(steps: &[Step<'a>], marks: &[Mark<'a>]) -> Arrays<'a> {
        let mut arrays = Arrays { all: Vec::new(), indices: FxHashMap::default() };
        for (step, buffer) in
            steps.iter().enumerate().flat_map(|(index, step)| step.buffers.iter().map(move |it| (index, it)))
        {
            let Some(array) = buffer.host_array() else { continue };
            let index = *arrays.indices.entry(key(array)).or_insert_with(|| {
                let mark = marks.iter().copied().enumerate().find(|(_, mark)| key(mark.array) == key(array));
                let (uses, address) = (Uses::default(), std::ptr::null_mut());
                arrays.all.push(Array {
                    array,
                    mark,
                    uses,
                    first_step: step,
                    last_writer: step,
                    address,
                    staged: None,
                });
                arrays.all.len() - 1
            });
            let known = &mut arrays.all[index];
            if steps[step].is_idle() {
                continue;
            }
            known.uses.add(&buffer.access, array.bytes());
            if buffer.access.writes() {
                known.last_writer = step;
            }
        }
        arrays
    }

    pub fn address(&self, array: &dyn HostArray) -> *mut u8 {
        self.all[self.indices[&key(array)]].address
    }

    pub fn mark(&self, array: &dyn HostArray) -> Option<usize> {
        self.all[self.indices[&key(array)]].mark.map(|(number, _)| number)
    }

    pub fn stage_in(&mut self, work: &mut Work<'a>, marked: &mut Vec<Marked>) -> Result<()> {
        for it in &mut self.all {
            let (array, mut access) = (it.array, it.uses.access.clone());
            if let Some((number, mark)) = it.mark {
                marked.resize_with(marked.len().max(number + 1), Marked::default);
                let first = !marked[number].copied;
                let storage = match &mut marked[number].storage {
                    Some(storage) => storage,
                    absent => absent.insert(Storage::new(work.device, array.bytes())?),
                };
                it.address = storage.address(0, array.bytes())?;
                if mark.once {
                    // From then on the device's copy is the true one.
                    (access.read, access.written_fully) = (if first { Access::ANYWHERE } else { 0..0 }, true);
                }
                if mark.kept {
                    access.written = 0..0;
                }
            } else if work.device.shares_memory() {
                continue;
            } else {
                it.address = work.scratch(array.bytes())?;
            }
            let bytes = Staged::bytes_in(array, &access);
            // SAFETY: the memory has the array's size, and the plan holds it.
            let stage = |work: &mut Work<'a>| unsafe { work.stage_in(it.address, array, &access) };
            it.staged = Some(work.timed(SpanKind::CopyIn, it.first_step, bytes, stage)?);
            it.mark.inspect(|&(number, _)| marked[number].copied = true);
        }
        Ok(())
    }

    pub fn stage_out(self, work: &mut Work<'a>) -> Result<()> {
        let staged = self.all.into_iter().filter_map(|it| Some((it.staged?, it.last_writer)));
        staged.into_iter().try_for_each(|(staged, step)| {
            work.timed(SpanKind::CopyOut, step, staged.bytes_out(), |work| work.stage_out(staged))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn together(steps: &[(Range<u64>, Range<u64>, bool)]) -> (Range<u64>, Range<u64>, bool) {
        let mut uses = Uses::default();
        for (read, written, written_fully) in steps.iter().cloned() {
            uses.add(&Access { read, written, written_fully }, 100);
        }
        (uses.access.read, uses.access.written, uses.access.written_fully)
    }

    #[test]
    fn what_an_earlier_step_wrote_is_not_copied_in() {
        assert_eq!(together(&[(0..0, 0..100, true), (Access::ANYWHERE, 10..20, false)]), (0..0, 0..100, true));
        assert_eq!(together(&[(0..0, 0..50, true), (0..0, 50..80, true), (0..80, 0..0, false)]), (0..0, 0..80, true));
    }

    #[test]
    fn what_may_not_have_been_written_is() {
        assert_eq!(together(&[(0..0, 0..100, false), (0..10, 0..0, false)]), (0..10, 0..100, false));
        assert_eq!(together(&[(0..0, 0..10, true), (5..11, 20..30, true)]), (5..11, 0..30, false));
        assert_eq!(together(&[(0..10, 0..10, true)]), (0..10, 0..10, true));
    }
}
