//! Cuts a launch into dispatches as its schedule says: picks group sizes, pads the grid, and keeps within its limits.

use std::ops::Range;

use smallvec::{SmallVec, smallvec};

use crate::{Compiled, Extent, Form, Inner, Reduction, Schedule, Spread, points_in};

/// One launch of an entry point. Each must see what those before it wrote.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub struct Dispatch {
    /// An index into the module's kernels.
    pub entry: usize,
    pub groups: [u32; 3],
    pub group_size: [u32; 3],
    // The values of the parameters that have these names.
    pub start: Extent,
    pub end: Extent,
    pub chunk: u64,
}

pub type Dispatches = SmallVec<[Dispatch; 3]>;

/// A box within a launch's [`Extent`].
pub type Slice = [Range<u64>; 3];

/// The most groups in one dispatch. Along x, it keeps a work-item's number within 31 bits.
const MAX_GROUPS: [u64; 3] = [1 << 21, 65535, 65535];
/// Along z, CUDA allows no more work-items in a group.
const MAX_GROUP_DEPTH: u64 = 64;
/// Each of a CPU's threads gets about this many groups, which evens out their loads.
const GROUPS_PER_THREAD: u64 = 16;
/// A CPU's groups are no narrower than its widest vectors.
const CPU_LANES: u64 = 16;
const GROUPS_PER_MULTIPROCESSOR: u64 = 8;
/// A reduction counts its elements in an int.
const MAX_REDUCED: u64 = 1 << 31;

/// The most parts that a reduction in strides is cut into.
pub const MAX_PARTS: u64 = 1 << 14;

/// The device memory that a launch needs besides its buffers, whatever its size. It may hold anything at first.
#[derive(Clone, Copy, Debug)]
pub struct Workspace {
    /// The offset of [`MAX_PARTS`] results, of a reduction that is cut. [`Parameter::Partials`] come before them.
    ///
    /// [`Parameter::Partials`]: crate::Parameter::Partials
    pub totals: u64,
    /// The offset of [`Parameter::Arena`](crate::Parameter::Arena).
    pub arena: u64,
    pub bytes: u64,
}

impl Compiled {
    /// The dispatches that run a slice of the launch; none if that is empty. `group_limit` is the largest group that all
    /// entry points allow.
    ///
    /// The slices of a reduction in chunks come in order and are cut at multiples of [`Compiled::granule`], and the last
    /// one gives the result. In strides, each gives a result of its own, for [`Compiled::combining`].
    pub fn dispatches(&self, extent: Extent, slice: Slice, group_limit: u32) -> Dispatches {
        if slice.iter().any(Range::is_empty) {
            return Dispatches::new();
        }
        let limit = self.largest_group(group_limit);
        let mut cover = Cover { all: Dispatches::new(), most_items: self.most_items() };
        match (self.target.form, self.schedule.reduction) {
            (_, Some(reduction)) => return self.reduce(reduction, extent[0], slice[0].clone(), limit),
            (Form::Groups(size), _) => cover.add(0, &slice, [1; 3], self.module.kernels[0].group_size.unwrap_or(size)),
            _ if let Some(spread) = self.schedule.gather => return smallvec![self.gather(spread, slice, limit)],
            _ => {
                let group = self.schedule.group;
                match self.schedule.inner {
                    Inner::Team { size, .. } => {
                        let shape = self.module.kernels[0].group_size.unwrap_or([group, 1, 1]);
                        cover.add(0, &slice, [(group / size).into(), 1, 1], shape);
                    }
                    Inner::Balance => cover.add(0, &slice, [group.into(), 1, 1], [group, 1, 1]),
                    Inner::Transpose => {
                        let [x, y] = Schedule::TRANSPOSED_BLOCK.map(u64::from);
                        cover.add(0, &slice, [x, y, 1], [group, 1, 1]);
                    }
                    Inner::Pack(_) => {
                        let columns = limit.min(steps_in(&slice[0], 1).next_power_of_two());
                        cover.add(0, &slice, [columns, Schedule::PACKED_ROWS.into(), 1], [columns as u32, 1, 1]);
                    }
                    Inner::Stage(_) | Inner::Matrix | Inner::Blocks => self.stage(&mut cover, slice, limit),
                    Inner::Alone | Inner::Jam(_) => self.for_each(&mut cover, slice, limit),
                }
            }
        }
        cover.all
    }

    /// Whether it is a reduction whose slices each give a result.
    pub fn reduces_in_parts(&self) -> bool {
        self.schedule.reduction.is_some_and(|reduction| reduction.spread == Spread::Strides)
    }

    /// The dispatch that combines this many such results, which it takes as its partial ones.
    pub fn combining(&self, count: u64, group_limit: u32) -> Dispatch {
        reduction_dispatch(1, 1, self.largest_group(group_limit), 0..count, 0)
    }

    /// Slicing a launch at multiples of this leaves its result as it is.
    pub fn granule(&self, extent: Extent, group_limit: u32) -> u64 {
        match self.schedule.reduction {
            None => 1,
            Some(_) if self.reduces_in_parts() => extent[0],
            Some(reduction) => self.chunk(reduction, extent[0], self.largest_group(group_limit)) * self.compute_units(),
        }
    }

    pub fn workspace(&self) -> Workspace {
        const ALIGNMENT: u64 = 256;
        let (totals, arena) = match (self.target.form, self.schedule.reduction) {
            (Form::Reduce(ty), Some(reduction)) => {
                let (per_group, parts) =
                    if self.reduces_in_parts() { (1, MAX_PARTS) } else { (self.schedule.group, 0) };
                let partials = self.most_reduction_groups(reduction) * u64::from(per_group * ty.bytes());
                let totals = partials.next_multiple_of(ALIGNMENT);
                (totals, totals + parts * u64::from(ty.bytes()))
            }
            _ => (0, 0),
        };
        Workspace { totals, arena, bytes: arena + self.arena.map_or(0, |it| it.parts * it.part_bytes) }
    }

    fn largest_group(&self, group_limit: u32) -> u64 {
        1 << group_limit.min(self.schedule.group).max(1).ilog2()
    }

    fn compute_units(&self) -> u64 {
        self.target.capabilities.compute_units.max(1).into()
    }

    /// The most work-items in one dispatch.
    fn most_items(&self) -> u64 {
        self.arena.map_or(u64::MAX, |arena| arena.parts)
    }

    /// Whole tiles start at multiples of their size. The edges that they leave over run as single iterations.
    fn for_each(&self, cover: &mut Cover, mut slice: Slice, limit: u64) {
        let (tile, row) = (self.schedule.tile.map(u64::from), self.schedule.row);
        let mut run = |entry, slice: &Slice, [x, y]: [u64; 2], row: u32| {
            if !slice.iter().any(Range::is_empty) {
                let counts = [0, 1, 2].map(|axis| steps_in(&slice[axis], [x, y, 1][axis]));
                let size = self.group_shape(counts, limit, row.into());
                cover.add(entry, slice, [size[0] * x, size[1] * y, size[2]], size.map(|size| size as u32));
            }
        };
        for axis in (0..2).rev().filter(|&axis| tile[axis] > 1) {
            let Range { start, end } = slice[axis];
            let first = start.next_multiple_of(tile[axis]).min(end);
            let last = (end - end % tile[axis]).max(first);
            for edge in [start..first, last..end] {
                slice[axis] = edge;
                run(0, &slice, [1, 1], row.max(Schedule::PLAIN.row));
            }
            slice[axis] = first..last;
        }
        run(self.schedule.is_tiled().into(), &slice, tile, row);
    }

    /// A block may reach past the end of the range. Only the columns before an aligned one run as single iterations.
    fn stage(&self, cover: &mut Cover, mut slice: Slice, limit: u64) {
        let Range { start, end } = slice[0];
        let first = start.next_multiple_of(self.schedule.start_multiples()[0].into()).min(end);
        if start < first {
            slice[0] = start..first;
            cover.add(0, &slice, [1, limit, 1], [1, limit as u32, 1]);
        }
        if first < end {
            let [x, y] = self.schedule.tile.map(|size| u64::from(size * Schedule::STAGED_SIDE));
            slice[0] = first..end;
            cover.add(1, &slice, [x, y, 1], [self.schedule.group, 1, 1]);
        }
    }

    fn group_shape(&self, counts: Extent, mut room: u64, row: u64) -> [u64; 3] {
        if self.target.capabilities.cpu {
            let share = points_in(counts) / (self.compute_units() * GROUPS_PER_THREAD);
            room = share.max(CPU_LANES).min(room).next_power_of_two();
        }
        // A group that spans several rows shares more of what it reads.
        let (row, planes) = (if counts[1] < 8 { room } else { row }, counts[2].min(self.schedule.planes.into()));
        let rows = if planes > 1 { (room / counts[0].min(row) / planes).max(1) } else { room };
        let mut caps = [row, 1 << rows.ilog2(), MAX_GROUP_DEPTH].into_iter();
        counts.map(|count| {
            let size = count.min(room).min(caps.next().unwrap_or(1)).next_power_of_two();
            room >>= size.trailing_zeros();
            size
        })
    }

    /// Each group hands its updates on at its end, so there are only as many as keep the device busy.
    fn gather(&self, spread: Spread, slice: Slice, limit: u64) -> Dispatch {
        const LEAST_TURNS: u64 = 8;
        let [x, y, z] = slice.each_ref().map(|range| range.end - range.start);
        let lanes = u64::from(self.target.capabilities.simd_width).max(CPU_LANES).next_power_of_two();
        let size = x.div_ceil(LEAST_TURNS).next_power_of_two().max(lanes).min(limit);
        let wanted = match spread {
            Spread::Chunks => GROUPS_PER_THREAD,
            Spread::Strides => GROUPS_PER_MULTIPROCESSOR * (limit / size).min(4),
        };
        let mut room = (self.compute_units() * wanted).min(self.most_items() / size).min(MAX_GROUPS[1]);
        let [z, y, groups] = [z, y, x.div_ceil(size * LEAST_TURNS)].map(|count| {
            let groups = count.min(room);
            room /= groups;
            groups as u32
        });
        let chunk = x.div_ceil(groups.into()).next_multiple_of(size);
        let (start, end) = (slice.each_ref().map(|range| range.start), slice.map(|range| range.end));
        Dispatch { entry: 0, groups: [groups, y, z], group_size: [size as u32, 1, 1], start, end, chunk }
    }

    /// Enough groups of this size to keep the device busy, and to give no work-item more than its levels are made for.
    fn reduction_groups(&self, reduction: Reduction, count: u64, size: u64) -> u64 {
        let per_unit = if self.target.capabilities.cpu { GROUPS_PER_THREAD } else { GROUPS_PER_MULTIPROCESSOR };
        let needed = count.div_ceil(size * Reduction::RUN * Reduction::FAN_IN.pow(reduction.levels)).max(1);
        needed.next_multiple_of(self.compute_units() * per_unit)
    }

    fn most_reduction_groups(&self, reduction: Reduction) -> u64 {
        self.reduction_groups(reduction, MAX_REDUCED, self.schedule.group.into())
    }

    /// How many elements each group of this size takes.
    fn chunk(&self, reduction: Reduction, count: u64, size: u64) -> u64 {
        // A group that keeps to a chunk is worth starting only for a few rounds of its loop.
        let least = if reduction.spread == Spread::Chunks { size * 16 } else { size };
        let groups = self.reduction_groups(reduction, count, size).min(self.most_reduction_groups(reduction));
        count.div_ceil(groups.min(self.most_items() / size)).next_multiple_of(least)
    }

    /// Entry point 0 leaves partial results, and entry point 1, as one group, combines them.
    fn reduce(&self, reduction: Reduction, whole: u64, slice: Range<u64>, size: u64) -> Dispatches {
        let count = if self.reduces_in_parts() { slice.end - slice.start } else { whole };
        let chunk = self.chunk(reduction, count, size);
        let groups = count.div_ceil(chunk);
        let combine = |size, count| reduction_dispatch(1, 1, size, 0..count, chunk);
        let first = reduction_dispatch(0, (slice.end - slice.start).div_ceil(chunk), size, slice.clone(), chunk);
        match reduction.spread {
            Spread::Strides => smallvec![first, combine(size, groups)],
            Spread::Chunks if slice.end < count => smallvec![first],
            Spread::Chunks if groups <= 2 => smallvec![first, combine(1, groups * size)],
            Spread::Chunks => smallvec![first, combine(size, groups * size), combine(1, size)],
        }
    }
}

fn reduction_dispatch(entry: usize, groups: u64, size: u64, range: Range<u64>, chunk: u64) -> Dispatch {
    let (start, end) = ([range.start, 0, 0], [range.end, 1, 1]);
    Dispatch { entry, groups: [groups as u32, 1, 1], group_size: [size as u32, 1, 1], start, end, chunk }
}

/// How many steps cover a range. A step is a power of two, and a small launch cannot afford many divisions.
fn steps_in(range: &Range<u64>, step: u64) -> u64 {
    (range.end - range.start + (step - 1)) >> step.trailing_zeros()
}

struct Cover {
    all: Dispatches,
    /// In one dispatch.
    most_items: u64,
}

impl Cover {
    /// Covers `ranges`, of which each group takes `step`.
    fn add(&mut self, entry: usize, ranges: &Slice, step: [u64; 3], group_size: [u32; 3]) {
        let wanted = [0, 1, 2].map(|axis| steps_in(&ranges[axis], step[axis]));
        let end = ranges.each_ref().map(|range| range.end);
        if self.most_items == u64::MAX && (0..3).all(|axis| wanted[axis] <= MAX_GROUPS[axis]) {
            let (groups, start) = (wanted.map(|groups| groups as u32), ranges.each_ref().map(|range| range.start));
            return self.all.push(Dispatch { entry, groups, group_size, start, end, chunk: 0 });
        }
        let mut room = self.most_items / group_size.iter().map(|&size| u64::from(size)).product::<u64>();
        let most = [0, 1, 2].map(|axis| {
            let groups = wanted[axis].min(MAX_GROUPS[axis]).min(room);
            room /= groups;
            groups
        });
        let pieces = |axis: usize| {
            let (range, step) = (&ranges[axis], step[axis]);
            let end = range.end;
            let starts = range.clone().step_by((most[axis] * step) as usize);
            starts.map(move |start| (start, (end - start).div_ceil(step).min(most[axis]) as u32))
        };
        for z in pieces(2) {
            for y in pieces(1) {
                for x in pieces(0) {
                    let start = [x.0, y.0, z.0];
                    self.all.push(Dispatch { entry, groups: [x.1, y.1, z.1], group_size, start, end, chunk: 0 });
                }
            }
        }
    }
}
