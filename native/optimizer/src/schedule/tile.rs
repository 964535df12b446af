//! Chooses a tile from how a loop's addresses move with its indices.

use zonda_ir::analysis::{Access, Analyses, Polynomial, Stride};
use zonda_ir::{Kernel, Op, Type, Value};
use zonda_kernel::{Capabilities, Schedule};

use super::{has_many_registers, size_on_device};
use crate::lower::alignment::{WIDEST, Zeros, zeros_of_argument};
use crate::lower::tiles::Tiling;
use crate::pipeline::Launch;

/// The most instructions for a whole tile, without loops and with them. A loop is then unrolled too.
const MAX_SIZE: [usize; 2] = [2400, 1200];

/// A load or a store, as a tile would make it.
struct Use<'a> {
    access: &'a Access,
    stores: bool,
    /// Along x and y.
    strides: [Stride; 2],
    /// Whether it moves to the next element along x, and the first of a tile is aligned for them all.
    aligned: bool,
    /// Whether it runs for each iteration apart, and so can be no part of a wide access.
    in_fork: bool,
    /// Whether each iteration along x has a run of its own, which is as long as a wide access already.
    has_run: bool,
}

pub fn choose(schedule: &mut Schedule, tiling: &Tiling, launch: &Launch) {
    let (device, scale) = (&launch.target.capabilities, &launch.facts.scale);
    let analyses = Analyses::new(&tiling.body.kernel);
    let (kernel, looped) = (analyses.kernel, !analyses.loops().all.is_empty());
    let hot = hot_uses(&analyses, tiling, launch);
    let across = hot.iter().any(|it| it.strides == [Stride::Other, Stride::Unit]);

    let mut size = match looped {
        // Such a loop's addresses are hidden, and they seldom line up for wide loads.
        _ if tiling.is_predicated => [1, if has_many_registers(device) { 8 } else { 4 }],
        true => for_loops(kernel, &hot, device),
        false => for_streams(&hot, across, scale.long_axes[0], device),
    };
    for axis in (0..2).filter(|&axis| !(scale.long_axes[axis] || axis == 0 && tiling.is_predicated)) {
        size[axis] = 1;
    }
    let copied = analyses.instructions().filter(|&(_, inst)| tiling.flow.uniformity.axes(inst) != 0);
    let code: usize = copied.map(|(_, inst)| size_on_device(&kernel[inst].op)).sum();
    // Most of the tests in a predicated loop turn out to be shared.
    let most =
        (MAX_SIZE[usize::from(looped && !tiling.is_predicated)] / code.max(1)).min(scale.iterations.into()) as u32;
    while size[0] * size[1] > most.max(1) {
        size[usize::from(size[1] > 1 && !(across && size[1] < size[0]))] /= 2;
    }
    schedule.tile = size;
    // A group's planes then find each other's elements in the nearest cache.
    if !device.cpu && planes_overlap(kernel, &hot) {
        schedule.planes = 4;
    }
    // Where some neighbours lie along y, a sub-group should span several rows.
    if across && schedule.is_tiled() && !device.cpu {
        schedule.row = 8;
    } else if !looped && size[0] == 1 && size[1] > 2 && schedule.planes == 1 && rows_overlap(&hot) {
        // The tile shares enough rows already, and longer ones waste less of the cache lines at their ends.
        schedule.row = 128;
    }
}

/// Whether most of what lies along x would be read and written in wide, aligned pieces. If not, a tile along x would
/// only spread a sub-group's accesses over more memory.
fn suits_rows(hot: &[Use]) -> bool {
    let units = hot.iter().filter(|it| it.strides[0] == Stride::Unit);
    let (wide, narrow): (Vec<&Use>, _) = units.partition(|it| it.aligned && !it.in_fork);
    narrow.iter().all(|it| !it.stores) && 2 * narrow.len() <= wide.len()
}

/// Whether iterations along y read some of the same elements: those of one array, a row apart.
fn rows_overlap(hot: &[Use]) -> bool {
    let loads = || hot.iter().filter(|it| !it.stores && it.strides[1] == Stride::Other);
    loads().any(|a| loads().any(|b| a.access.base == b.access.base && a.access.index.terms != b.access.index.terms))
}

/// The same along z: whether one load is what another would be in the next plane.
fn planes_overlap(kernel: &Kernel, hot: &[Use]) -> bool {
    let loads = || hot.iter().filter(|it| !it.stores).map(|it| it.access);
    loads().any(|access| {
        let step = access.index.terms.iter().filter_map(|(factors, coefficient)| {
            let mut others = factors.clone();
            others.remove(factors.iter().position(|&it| kernel[it].op == Op::Index(2))?);
            Some((others, *coefficient))
        });
        let next = Polynomial::of_terms(Type::I64, access.index.scaled(1).chain(step).collect());
        next.terms != access.index.terms && loads().any(|other| other.base == access.base && *other.index == next)
    })
}

fn for_streams(hot: &[Use], across: bool, is_long: bool, device: &Capabilities) -> [u32; 2] {
    if device.cpu {
        // Its vectors run along x already, and rows that overlap are in its first-level cache.
        return [1, 1];
    }
    let overlap = rows_overlap(hot);
    let widest = hot.iter().filter(|it| it.strides[0] == Stride::Unit).map(|it| it.access.bytes).max();
    // Longer runs would put a sub-group's accesses further apart than a cache serves well.
    let has_runs = hot.iter().filter(|it| it.has_run).count() >= 4;
    let width =
        widest.filter(|_| is_long && suits_rows(hot) && !has_runs).map_or(1, |bytes| ((1 << WIDEST) / bytes).min(4));
    let height = match (across, overlap) {
        (true, _) => 4,
        (_, true) if (hot.len() > 8 || width == 1) && has_many_registers(device) => 4,
        (_, true) => 2,
        // More loads are then under way at once.
        _ if width == 1 && widest.is_some() => 4,
        _ => 1,
    };
    [width, height]
}

/// A loop gains from the loads that iterations share.
fn for_loops(kernel: &Kernel, hot: &[Use], device: &Capabilities) -> [u32; 2] {
    let is_counter = |factors: &[Value]| matches!(factors, &[only] if kernel[only].op == Op::Param);
    let slides =
        |it: &Use| it.access.index.terms.iter().any(|(factors, coefficient)| *coefficient == 1 && is_counter(factors));
    let shares = |axis: usize| {
        let shared = |it: &&Use| it.strides[axis] == Stride::None || it.strides[axis] == Stride::Unit && slides(it);
        hot.iter().filter(|it| !it.stores && !it.in_fork).any(|it| shared(&it))
    };
    let width = if !device.cpu && shares(0) && suits_rows(hot) { 4 } else { 1 };
    let height = if !shares(1) {
        1
    } else if has_many_registers(device) {
        8
    } else {
        4
    };
    // The sums of a tile live in registers, and so do the values that go into them.
    let wide = hot.iter().any(|it| it.access.bytes == 8);
    [if wide || !has_many_registers(device) { width.min(2) } else { width }, height]
}

/// The loads and stores in the body's loops, or all of them if it has none.
fn hot_uses<'a>(analyses: &'a Analyses, tiling: &Tiling, launch: &Launch) -> Vec<Use<'a>> {
    let (kernel, loops, flow) = (analyses.kernel, analyses.loops(), &tiling.flow);
    let argument = |index: u32| zeros_of_argument(tiling.body.parameters[index as usize], launch, [1, 1]);
    let zeros = Zeros::new(kernel, &analyses.cfg, &argument);
    let is_hot = |access: &&Access| {
        matches!(kernel[access.inst].op, Op::Load { .. } | Op::Store { .. })
            && loops.innermost(access.block).is_some() != loops.all.is_empty()
    };
    let describe = |access: &'a Access| {
        let strides = [0, 1].map(|axis| access.stride(kernel, &flow.uniformity, axis));
        // A tile aligns the index along x, and unrolling aligns a loop's counter.
        let is_aligned =
            |factors: &[Value]| matches!(factors, &[only] if matches!(kernel[only].op, Op::Param | Op::Index(0)));
        let others = access.index.terms.iter().filter(|term| !is_aligned(&term.0)).map(|term| (&term.0[..], term.1));
        let aligned = strides[0] == Stride::Unit && zeros.of_terms(others) >= 2 && zeros.of(access.base) == WIDEST;
        let (stores, in_fork) = (kernel[access.inst].op.has_effect(), !flow.shared.contains(&access.block));
        let has_run = access.index.terms.iter().any(|(factors, step)| {
            matches!(factors[..], [only] if flow.uniformity.axes(only) & 1 != 0)
                && step.unsigned_abs().saturating_mul(access.element.into()) >= 1 << WIDEST
        });
        Use { access, stores, strides, aligned, in_fork, has_run }
    };
    analyses.accesses().iter().filter(is_hot).map(describe).collect()
}
