//! The host arrays of a sequence: what each needs before the first step, and what comes back after the last.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use zonda_kernel::{Access, Updates};

use crate::buffer::Staged;
use crate::submission::Submission;
use crate::turns::{Turn, Working};
use crate::{HostArray, Result, Step, Storage};
use zonda_schema::SpanKind;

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
    pub storage: Option<Arc<Storage>>,
    pub copied: bool,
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
    /// How many steps that can throw there have been, up to the latest that used the array.
    throwers: usize,
    /// Whether a step can throw while what has been written lies among bytes that have not.
    has_gaps: bool,
}

fn covers(outer: &Range<u64>, inner: &Range<u64>) -> bool {
    inner.is_empty() || outer.start <= inner.start && inner.end <= outer.end
}

impl Uses {
    /// `throwers` counts the steps that can throw, up to and with this one.
    fn add(&mut self, next: &Access, bytes: u64, throwers: usize) {
        self.has_gaps |= throwers > self.throwers && !covers(&self.defined, &self.access.written);
        self.throwers = throwers;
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
        self.access.include(&Access { read, written, written_fully: false, updates: next.updates });
        self.access.written_fully = !self.has_gaps && covers(&self.defined, &self.access.written);
    }
}

fn key(array: &dyn HostArray) -> *const () {
    std::ptr::from_ref(array).cast()
}

impl<'a> Arrays<'a> {
    pub fn find(steps: &[Step<'a>], marks: &[Mark<'a>]) -> Arrays<'a> {
        let mut arrays = Arrays { all: Vec::new(), indices: FxHashMap::default() };
        let mut throwers = 0;
        for (index, step) in steps.iter().enumerate() {
            throwers += usize::from(step.can_fault());
            for buffer in &step.buffers {
                let Some(array) = buffer.host_array() else { continue };
                let known = arrays.entry(array, marks, index);
                if !step.is_idle() {
                    known.uses.add(&buffer.access, array.bytes(), throwers);
                    known.last_writer = if buffer.access.writes() { index } else { known.last_writer };
                }
            }
        }
        arrays
    }

    fn entry(&mut self, array: &'a dyn HostArray, marks: &[Mark<'a>], step: usize) -> &mut Array<'a> {
        let index = *self.indices.entry(key(array)).or_insert_with(|| {
            let mark = marks.iter().copied().enumerate().find(|(_, mark)| key(mark.array) == key(array));
            let (uses, address) = (Uses::default(), std::ptr::null_mut());
            self.all.push(Array { array, mark, uses, first_step: step, last_writer: step, address, staged: None });
            self.all.len() - 1
        });
        &mut self.all[index]
    }

    pub fn address(&self, array: &dyn HostArray) -> *mut u8 {
        self.all[self.indices[&key(array)]].address
    }

    pub fn mark(&self, array: &dyn HostArray) -> Option<usize> {
        self.all[self.indices[&key(array)]].mark.map(|(number, _)| number)
    }

    pub fn stage_in(&mut self, work: &mut Submission<'a>, marked: &mut Vec<Marked>) -> Result<()> {
        let atomic = || self.all.iter().filter(|it| it.uses.access.is_atomic());
        if !work.device.shares_memory() || atomic().any(|it| it.mark.is_some()) {
            work.turn = Turn::take(atomic().map(|it| it.array), Working::OnCopies)?;
        }
        for it in &mut self.all {
            let (array, mut access) = (it.array, it.uses.access.clone());
            if let Some((number, mark)) = it.mark {
                marked.resize_with(marked.len().max(number + 1), Marked::default);
                let first = !marked[number].copied;
                let storage = match &mut marked[number].storage {
                    Some(storage) => storage,
                    absent => absent.insert(Arc::new(Storage::new(work.device, array.bytes())?)),
                };
                it.address = storage.address(0, array.bytes())?;
                if mark.once {
                    // From then on the device's copy is the true one.
                    (access.read, access.written_fully) = (if first { Access::ANYWHERE } else { 0..0 }, true);
                    access.updates = Updates::Stores;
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
            let stage = |work: &mut Submission<'a>| unsafe { work.stage_in(it.address, array, &access) };
            it.staged = Some(work.timed(SpanKind::CopyIn, it.first_step, bytes, stage)?);
            it.mark.inspect(|&(number, _)| marked[number].copied = true);
        }
        Ok(())
    }

    pub fn stage_out(&self, work: &mut Submission<'a>) -> Result<()> {
        let mut staged = self.all.iter().filter_map(|it| Some((it.staged.clone()?, it.last_writer)));
        staged.try_for_each(|(staged, step)| {
            work.timed(SpanKind::CopyOut, step, staged.bytes_out(), |work| work.stage_out(staged))
        })
    }

    /// After a fault, brings back what the steps before it wrote. `earlier` is found from those steps alone.
    pub fn salvage(self, work: &mut Submission<'a>, earlier: &Arrays<'a>) -> Result<()> {
        for it in self.all {
            let sound = match earlier.indices.get(&key(it.array)) {
                _ if it.mark.is_some_and(|(_, mark)| mark.once) => &Access::ANYWHERE,
                Some(&index) => &earlier.all[index].uses.access.written,
                None => continue,
            };
            it.staged.and_then(|staged| staged.salvage(sound)).map_or(Ok(()), |staged| work.stage_out(staged))?;
        }
        work.finish().map(drop)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    type Use = (Range<u64>, Range<u64>, bool);

    /// With `throwing`, each step can throw.
    fn together(steps: &[Use], throwing: bool) -> Use {
        let mut uses = Uses::default();
        for ((read, written, written_fully), count) in steps.iter().cloned().zip(1..) {
            let access = Access { read, written, written_fully, updates: Updates::Stores };
            uses.add(&access, 100, if throwing { count } else { 0 });
        }
        (uses.access.read, uses.access.written, uses.access.written_fully)
    }

    #[test]
    fn what_an_earlier_step_wrote_is_not_copied_in() {
        let (whole, halves) = ((0..0, 0..100, true), [(0..0, 0..50, true), (0..0, 50..80, true), (0..80, 0..0, false)]);
        assert_eq!(together(&[whole.clone(), (Access::ANYWHERE, 10..20, false)], true), whole);
        assert_eq!(together(&halves, true), (0..0, 0..80, true));
    }

    #[test]
    fn what_may_not_have_been_written_is() {
        assert_eq!(together(&[(0..0, 0..100, false), (0..10, 0..0, false)], false), (0..10, 0..100, false));
        assert_eq!(together(&[(0..0, 0..10, true), (5..11, 20..30, true)], false), (5..11, 0..30, false));
        assert_eq!(together(&[(0..10, 0..10, true)], false), (0..10, 0..10, true));
    }

    #[test]
    fn scattered_writes_can_be_told_apart_after_a_fault() {
        let steps = [(0..0, 0..100, false), (0..0, 0..100, true)];
        assert_eq!(together(&steps, false), (0..0, 0..100, true));
        assert_eq!(together(&steps, true), (0..0, 0..100, false));
    }
}
