//! Copies between host arrays and a device, through page-locked memory in two halves: the host fills or empties one
//! while the device works on the other. A CPU's or an integrated GPU's memory is the host's, and needs no such step.

use std::ops::Range;
use std::rc::Rc;

use zonda_kernel::Updates;
use zonda_ze::{Event, EventPool, MemoryKind, Order};

use crate::merge::Change;
use crate::pool::Block;
use crate::submission::Submission;
use crate::{Device, HostArray, Result, host, slabs, timeline};

const HALF_BYTES: u64 = 8 << 20;

pub(crate) struct Staging {
    block: Block,
    /// For each half: an event, and whether it is to be waited for before the half is used again.
    done: [(Event, bool); 2],
    half: usize,
    used: u64,
}

#[derive(Clone)]
pub(crate) enum WriteBack {
    /// Unless a kernel faulted, and so may have left some of it unwritten.
    All,
    /// What differs from the bytes that were uploaded, which began at the offset `first`.
    Changes { uploaded: Rc<Vec<u8>>, first: u64, atomics: Option<Updates> },
}

/// A piece that has been asked for, and has yet to be put in its array.
pub(crate) struct Arrival<'a> {
    half: usize,
    from: *const u8,
    array: &'a dyn HostArray,
    range: Range<u64>,
    write_back: WriteBack,
}

impl Staging {
    fn new(device: &'static Device) -> Result<Staging> {
        let events = EventPool::new(device.context()?, 2, false)?;
        let done = [(events.event()?, false), (events.event()?, false)];
        Ok(Staging { block: device.allocate(MemoryKind::Host, 2 * HALF_BYTES)?, done, half: 0, used: 0 })
    }

    /// The list is idle.
    pub fn rewind(&mut self) {
        self.used = 0;
    }
}

fn pieces(range: Range<u64>) -> impl Iterator<Item = Range<u64>> {
    range.clone().step_by(HALF_BYTES as usize).map(move |start| start..range.end.min(start + HALF_BYTES))
}

fn length(range: &Range<u64>) -> usize {
    (range.end - range.start) as usize
}

impl<'a> Submission<'a> {
    /// Room for at most half the staging memory, and which half it is in.
    fn stage(&mut self, bytes: usize) -> Result<(*mut u8, usize)> {
        let full = self.lane.staging.as_ref().is_some_and(|it| it.used + bytes as u64 > HALF_BYTES);
        if full {
            self.flush_copies()?;
        }
        let lane = &mut *self.lane;
        let staging = match &mut lane.staging {
            Some(staging) => staging,
            absent => absent.insert(Staging::new(self.device)?),
        };
        if full {
            let (event, awaited) = &mut staging.done[staging.half];
            // SAFETY: the lane's list is dropped, and so waited for, before its events.
            unsafe { lane.list.barrier(Order::signal(event)) }?;
            *awaited = true;
            (staging.half, staging.used) = (1 - staging.half, 0);
            let (event, awaited) = &mut staging.done[staging.half];
            if std::mem::take(awaited) {
                timeline::waiting(&mut self.timeline, || event.wait(None))?;
                event.reset()?;
            }
        }
        let half = staging.half;
        let room = staging.block.as_ptr().wrapping_add((half as u64 * HALF_BYTES + staging.used) as usize);
        staging.used += (bytes as u64).next_multiple_of(slabs::ALIGNMENT);
        if full {
            self.deliver(Some(half))?;
        }
        Ok((room, half))
    }

    /// Copies a range of `array` to the same range past `base`. The array is not needed once this returns.
    ///
    /// # Safety
    /// That range is device memory which outlives the work, and which none of its commands so far use.
    pub(crate) unsafe fn upload(&mut self, base: *mut u8, array: &dyn HostArray, range: Range<u64>) -> Result<()> {
        for piece in pieces(range) {
            let (target, bytes) = (base.wrapping_add(piece.start as usize), length(&piece));
            let room = if self.direct { target } else { self.stage(bytes)?.0 };
            // SAFETY: the room is host memory that nothing else is using.
            host::read(array, piece.start, unsafe { std::slice::from_raw_parts_mut(room.cast(), bytes) })?;
            if room != target {
                // SAFETY: the room is not reused until the copy is done, and the caller vouches for the target.
                unsafe { self.copy(target, room, bytes, true) }?;
            }
        }
        Ok(())
    }

    /// The reverse of [`Submission::upload`], but the array has its elements only when the work is finished.
    ///
    /// # Safety
    /// That range is device memory which outlives the work.
    pub(crate) unsafe fn download(
        &mut self,
        base: *mut u8,
        array: &'a dyn HostArray,
        range: Range<u64>,
        write_back: WriteBack,
    ) -> Result<()> {
        for range in pieces(range) {
            let (source, write_back) = (base.wrapping_add(range.start as usize), write_back.clone());
            if self.direct {
                if !self.device.shares_memory() {
                    self.wait()?;
                }
                self.write_back(&Arrival { half: 0, from: source, array, range, write_back })?;
            } else {
                let (room, half) = self.stage(length(&range))?;
                // SAFETY: as in `upload`.
                unsafe { self.copy(source, room, length(&range), false) }?;
                self.arrivals.push(Arrival { half, from: room, array, range, write_back });
            }
        }
        Ok(())
    }

    /// Puts the pieces in one half, or in both, into their arrays. Their copies are done.
    pub(crate) fn deliver(&mut self, half: Option<usize>) -> Result<()> {
        let due: Vec<_> =
            self.arrivals.extract_if(.., |arrival| half.is_none_or(|half| half == arrival.half)).collect();
        due.iter().try_for_each(|arrival| self.write_back(arrival))
    }

    fn write_back(&mut self, arrival: &Arrival<'_>) -> Result<()> {
        let (array, Range { start, end }) = (arrival.array, arrival.range.clone());
        // SAFETY: the piece has arrived, in host memory that is not reused before this returns.
        let new = unsafe { std::slice::from_raw_parts(arrival.from, length(&arrival.range)) };
        match arrival.write_back {
            WriteBack::All if self.lane.has_faulted() => Ok(()),
            WriteBack::All => host::write(array, start, new, None),
            WriteBack::Changes { ref uploaded, first, atomics } => {
                let old = &uploaded[(start - first) as usize..(end - first) as usize];
                let Some(updates) = atomics else { return host::write(array, start, new, Some(old)) };
                self.unmerged |= !Change { offset: start, old, new, updates }.merge_into(array)?;
                Ok(())
            }
        }
    }
}
