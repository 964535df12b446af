//! What code may assume of a launch. It is never a value or a length, so that many launches share their code.

use zonda_kernel::{Effort, Extent, Form, Schedule, Target, points_in};

use crate::lower::addresses::Strides;
use crate::{Bits, Shares, Twins};

/// A smaller launch is over before tuned code could pay for its compiling.
const LEAST_TUNED: u64 = 8192;
/// But one with loops is tuned if it has this many instructions to run.
const LEAST_TUNED_WORK: u64 = 1 << 22;
/// Fewer iterations take a GPU just as long.
const LEAST_AT_ONCE: u64 = 2048;
/// How many work-items keep one compute unit busy.
pub(crate) const ITEMS_PER_UNIT: u64 = 768;
const LEAST_TILED_EXTENT: [u64; 2] = [64, 16];
const LEAST_STAGED_EXTENT: u64 = 6;

/// What is known of a launch, and makes its code faster.
#[derive(Clone, Debug, Default, Eq, PartialEq)]
pub struct Facts {
    /// From [`Summary::proved`](crate::Summary::proved).
    pub proved: Bits,
    /// The bindings whose buffer is written, and is also reached in another way; and the tables with such a row.
    pub shared: Bits,
    /// From [`Program::scale`](crate::Program::scale).
    pub scale: Scale,
    /// From [`Program::shares`](crate::Program::shares).
    pub shares: Shares,
    /// From [`Program::twins`](crate::Program::twins).
    pub twins: Twins,
}

impl Facts {
    /// Whether code that was compiled for `other` is right for a launch with these facts.
    pub(crate) fn imply(&self, other: &Facts) -> bool {
        other.proved.is_subset(&self.proved)
            && self.shared.is_subset(&other.shared)
            && self.scale.allows(&other.scale)
            && self.shares.common(&other.shares) == other.shares
            && (other.twins.is_empty() || self.twins == other.twins)
    }

    /// What both imply.
    pub(crate) fn common(&self, other: &Facts) -> Facts {
        Facts {
            proved: self.proved.intersection(&other.proved),
            shared: self.shared.union(&other.shared),
            scale: self.scale.common(&other.scale),
            shares: self.shares.common(&other.shares),
            twins: if self.twins == other.twins { self.twins.clone() } else { Twins::default() },
        }
    }

    /// Larger for facts that make faster code.
    pub(crate) fn strength(&self) -> i64 {
        i64::from(self.proved.count()) - i64::from(self.shared.count())
            + self.scale.strength()
            + self.shares.strength()
            + i64::from(!self.twins.is_empty())
    }
}

/// What a launch's size and values allow. Code that was tuned for less is right for it too.
#[derive(Clone, Debug, Default, Eq, PartialEq)]
pub struct Scale {
    /// The most iterations that a work-item can take and still leave the device busy; 0 for a launch left untuned.
    pub(crate) iterations: u8,
    /// Whether x and y are long enough for tiles.
    pub(crate) long_axes: [bool; 2],
    /// Whether blocks of 256 by 128 iterations would keep a GPU busy, and waste little at the end of x.
    pub(crate) fills_wide_blocks: bool,
    /// The scalars in addresses that are multiples of four.
    pub(crate) fours: Bits,
    /// Those by which a loop's stores leap from turn to turn, and that are not zero.
    pub(crate) leaps: Bits,
    /// On a GPU, the largest tile along x and y whose block would not be mostly empty; 0 where none is worth having.
    pub(crate) block_tile: [u8; 2],
    /// For a `forEach` with loops that is worth tuning.
    pub(crate) work: Option<Work>,
}

/// Rough sizes, as powers of two that the launch reaches.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(crate) struct Work {
    pub iterations: u32,
    /// Of its longest innermost loop.
    pub turns: u32,
}

impl Work {
    /// Past these, no schedule changes.
    const MOST: Work = Work { iterations: 1 << 20, turns: 1 << 16 };

    fn of(target: &Target, eager: bool, total: u64, effort: Effort) -> Option<Work> {
        let paid_for = if target.capabilities.cpu { total } else { total.max(LEAST_AT_ONCE) };
        let is_worth = effort.turns > 0 && (eager || paid_for.saturating_mul(effort.instructions) >= LEAST_TUNED_WORK);
        (is_worth && matches!(target.form, Form::ForEach(_))).then(|| match eager {
            true => Work { iterations: 1 << 12, turns: 1 << 8 },
            false => Work {
                // A count that falls a little short, as 1,000 does, is rounded up.
                iterations: 1 << (total.saturating_add(total / 32).clamp(1, Work::MOST.iterations.into()).ilog2() & !1),
                turns: 1 << effort.turns.min(Work::MOST.turns.into()).ilog2(),
            },
        })
    }
}

impl Scale {
    pub(crate) fn of(
        target: &Target,
        eager: bool,
        strides: &Strides,
        (scalars, extent): (&[u64], Extent),
        effort: Effort,
    ) -> Scale {
        let (device, total) = (&target.capabilities, points_in(extent));
        let (axes, total) = match target.form {
            Form::ForEach(axes) => (axes, total),
            Form::Groups(size) => (0, total.saturating_mul(points_in(size.map(u64::from)))),
            Form::ForEachLong => (1, total),
            Form::Reduce(_) => (0, total),
        };
        let work = Work::of(target, eager, total, effort);
        if total < LEAST_TUNED && !eager && work.is_none() || device.cpu && axes < 2 {
            return Scale { work, ..Scale::default() };
        }
        let room = if eager { u64::MAX } else { total / (u64::from(device.compute_units.max(1)) * ITEMS_PER_UNIT) };
        let steps: &[u8] = if device.cpu { &[4] } else { &[32, 16, 4] };
        let iterations = steps.iter().copied().find(|&step| axes > 0 && room >= step.into()).unwrap_or(1);
        let long_axes =
            [0, 1].map(|axis| axis < usize::from(axes) && (eager || extent[axis] >= LEAST_TILED_EXTENT[axis]));
        let mut fours = Bits::default();
        for &scalar in
            strides.all.iter().filter(|&&scalar| device.aligned_buffers && scalars[scalar as usize].is_multiple_of(4))
        {
            fours.insert(scalar as usize);
        }
        let (has_gpu_loops, mut leaps) = (work.is_some() && !device.cpu, Bits::default());
        for &scalar in strides.leaps.iter().filter(|&&scalar| has_gpu_loops && scalars[scalar as usize] as u32 != 0) {
            leaps.insert(scalar as usize);
        }
        let block_tile = [0, 1].map(|axis| match extent[axis] {
            _ if !has_gpu_loops || axes < 2 => 0,
            count if eager || count > 64 => 16,
            count if count >= LEAST_STAGED_EXTENT => {
                count.div_ceil(Schedule::STAGED_SIDE.into()).next_power_of_two() as u8
            }
            _ => 0,
        });
        // One axis has no use for more.
        Scale {
            iterations: if axes == 1 { iterations.min(4) } else { iterations },
            long_axes: long_axes.map(|long| long && (iterations > 1 || work.is_some())),
            fills_wide_blocks: work.is_some()
                && !device.cpu
                && !eager
                && room >= 32
                && axes > 1
                && extent[0].next_multiple_of(256) <= extent[0] / 8 * 9,
            fours,
            leaps,
            block_tile,
            work,
        }
    }

    fn allows(&self, other: &Scale) -> bool {
        self.common(other) == *other
    }

    fn common(&self, other: &Scale) -> Scale {
        Scale {
            iterations: self.iterations.min(other.iterations),
            long_axes: [0, 1].map(|axis| self.long_axes[axis] && other.long_axes[axis]),
            fills_wide_blocks: self.fills_wide_blocks && other.fills_wide_blocks,
            fours: self.fours.intersection(&other.fours),
            leaps: self.leaps.intersection(&other.leaps),
            block_tile: [0, 1].map(|axis| self.block_tile[axis].min(other.block_tile[axis])),
            work: self.work.filter(|_| self.work == other.work),
        }
    }

    fn strength(&self) -> i64 {
        i64::from(self.iterations) + i64::from(self.fours.count())
    }
}
