//! Shapes the loops of a large launch for its device. Nothing here changes a result.

use rustc_hash::FxHashSet;
use zonda_ir::analysis::Cfg;
use zonda_ir::{BinaryOp, Kernel, Op, Type, Value, passes};

use super::{addresses, alignment, narrow, tiles, unroll};
use crate::dispatch::{Tile, constant};
use crate::translate::Entry;
use crate::{Bits, Extent, Form, Parameter, Profile, Target};

/// A smaller launch is over before tuned code could pay for its compiling.
const LEAST_TUNED: u64 = 8192;
/// How many work-items keep one compute unit busy.
const ITEMS_PER_UNIT: u64 = 768;
const LEAST_TILED_EXTENT: [u64; 2] = [64, 16];
/// The most instructions in an unrolled loop, with many registers and with few.
const UNROLLED: [usize; 2] = [1200, 160];

/// What a launch's size and values allow. Code that was tuned for less is right for it too.
#[derive(Clone, Debug, Default, Eq, PartialEq)]
pub struct Scale {
    /// The most iterations that a work-item can take and still leave the device busy; 0 for a launch left untuned.
    pub(crate) iterations: u8,
    /// Whether x and y are long enough for tiles.
    pub(crate) long_axes: [bool; 2],
    /// The scalars in addresses that are multiples of four.
    fours: Bits,
}

impl Scale {
    /// `strides` are the scalars that addresses are made from.
    pub(crate) fn of(target: &Target, strides: &[u32], scalars: &[u64], extent: Extent) -> Scale {
        let (profile, total) =
            (&target.profile, extent.iter().fold(1, |total: u64, &count| total.saturating_mul(count)));
        let (axes, total) = match target.form {
            Form::ForEach(axes) => (axes, total),
            Form::Groups(size) => (0, size.iter().fold(total, |total, &size| total.saturating_mul(size.into()))),
            Form::ForEachLong => (1, total),
            Form::Reduce(_) => (0, total),
        };
        if total < LEAST_TUNED && !profile.eager || profile.cpu && axes < 2 {
            return Scale::default();
        }
        let room =
            if profile.eager { u64::MAX } else { total / (u64::from(profile.compute_units.max(1)) * ITEMS_PER_UNIT) };
        let steps: &[u8] = if profile.cpu { &[4] } else { &[32, 16, 4] };
        let iterations = steps.iter().copied().find(|&step| axes > 0 && room >= step.into()).unwrap_or(1);
        let long_axes =
            [0, 1].map(|axis| axis < usize::from(axes) && (profile.eager || extent[axis] >= LEAST_TILED_EXTENT[axis]));
        let mut fours = Bits::default();
        for &scalar in strides.iter().filter(|&&scalar| !profile.cpu && scalars[scalar as usize].is_multiple_of(4)) {
            fours.insert(scalar as usize);
        }
        // One axis has no use for more.
        Scale {
            iterations: if axes == 1 { iterations.min(4) } else { iterations },
            long_axes: long_axes.map(|long| long && iterations > 1),
            fours,
        }
    }

    pub(crate) fn allows(&self, other: &Scale) -> bool {
        self.common(other) == *other
    }

    pub(crate) fn common(&self, other: &Scale) -> Scale {
        Scale {
            iterations: self.iterations.min(other.iterations),
            long_axes: [0, 1].map(|axis| self.long_axes[axis] && other.long_axes[axis]),
            fours: self.fours.intersection(&other.fours),
        }
    }

    pub(crate) fn strength(&self) -> i64 {
        i64::from(self.iterations) + i64::from(self.fours.count())
    }
}

/// A scale, and the launch that it was first met in, whose values guide guesses.
pub struct Tuning<'a> {
    pub profile: &'a Profile,
    pub form: Form,
    pub scale: &'a Scale,
    pub scalars: &'a [u64],
    pub extent: Extent,
}

impl Tuning<'_> {
    /// Tunes the entry points. For whole tiles it may add one, and then gives their size.
    pub fn apply(&self, entries: &mut Vec<Entry>) -> Option<Tile> {
        // A kernel that is written for groups has usually been written for wide accesses too.
        let tunes_whole = !self.profile.cpu && (self.scale.iterations > 0 || matches!(self.form, Form::Groups(_)));
        if (tunes_whole || self.scale.iterations > 1) && narrow::skip_headers(&mut entries[0].kernel) {
            passes::optimize(&mut entries[0].kernel);
        }
        let tiled = (self.scale.iterations > 1).then(|| tiles::tiled(&entries[0], self)).flatten();
        if let Some((mut entry, tile)) = tiled {
            self.tune(&mut entry, tile.size);
            entries.push(entry);
            return Some(tile);
        }
        if tunes_whole {
            self.tune(&mut entries[0], [1, 1]);
        }
        None
    }

    fn tune(&self, entry: &mut Entry, tile: [u64; 2]) {
        let (kernel, parameters) = (&mut entry.kernel, &entry.parameters);
        if narrow::run(kernel) || tile != [1, 1] {
            passes::simplify(kernel);
        }
        if !self.profile.cpu && self.scale.iterations > 0 {
            unroll::run(kernel, UNROLLED[usize::from(!self.has_many_registers())]);
            passes::remove_redundant_params(kernel);
            passes::simplify_branches(kernel);
        }
        addresses::share(kernel);
        passes::optimize(kernel);
        if !self.profile.cpu {
            alignment::mark(kernel, &|index| self.zeros(parameters[index as usize], tile));
        }
    }

    /// GPUs that are 32 lanes wide let a work-item keep a hundred values in registers; narrower ones do not.
    pub(super) fn has_many_registers(&self) -> bool {
        !self.profile.cpu && self.profile.sub_group_size >= Some(32)
    }

    pub(super) fn index_type(&self) -> Type {
        if self.form == Form::ForEachLong { Type::I64 } else { Type::I32 }
    }

    /// How many of an argument's lowest bits are 0 on a GPU, in a dispatch of such tiles.
    pub(super) fn zeros(&self, parameter: Parameter, tile: [u64; 2]) -> u8 {
        match parameter {
            Parameter::Address(_) | Parameter::Partials => alignment::WIDEST,
            Parameter::Scalar(index) if self.scale.fours.contains(index as usize) => 2,
            Parameter::Constant(index) => {
                tile.get(index as usize - constant::START).map_or(0, |size| size.ilog2() as u8)
            }
            _ => 0,
        }
    }
}

/// The values that addresses are sums, products and clamps of.
pub fn feeding_addresses(kernel: &Kernel, cfg: &Cfg) -> FxHashSet<Value> {
    use BinaryOp::{Add, Mul, SMax, SMin, Shl, Sub};
    let insts = cfg.order().iter().flat_map(|&block| &kernel[block].insts);
    let (mut pending, mut found) =
        (Vec::from_iter(insts.filter_map(|&inst| kernel[inst].op.pointer())), FxHashSet::default());
    while let Some(value) = pending.pop() {
        match kernel[value].op {
            _ if !found.insert(value) => {}
            Op::Binary(Add | Sub | Mul | Shl | SMin | SMax, a, b)
            | Op::Select(_, a, b)
            | Op::Offset { base: a, index: b, .. } => {
                pending.extend([a, b]);
            }
            Op::Convert(_, a) => pending.push(a),
            _ => {}
        }
    }
    found
}
