//! Carries out a [`Schedule`]: makes the entry points that run a parallel loop's iterations on a grid of work-items.

pub mod addresses;
pub mod alignment;
pub mod array;
mod early;
pub mod elements;
pub mod gather;
pub mod grid;
pub mod memory;
pub mod narrow;
pub mod nests;
pub mod recurrences;
mod reduction;
pub mod reloads;
pub mod staging;
mod straight;
pub mod teams;
pub mod tiles;
pub mod transposition;
pub mod turn;
pub mod unroll;
mod ways;

use zonda_ir::passes;
use zonda_kernel::{Form, Function, Inner, Schedule};

pub use self::ways::Ways;
use crate::pipeline::Launch;
use crate::schedule::spare_registers;

/// In the order that [`Compiled::module`](zonda_kernel::Compiled::module) has them. The schedule is a legal one.
pub fn entry_points(ways: &Ways, combiner: Option<&Function>, schedule: &Schedule, launch: &Launch) -> Vec<Function> {
    let (tuned, form, body) = (|entry| tune(entry, schedule, launch), launch.target.form, &ways.body);
    let single = || grid::for_each(body.clone(), form);
    match (form, schedule.inner) {
        (Form::Reduce(ty), _) if let Some((combiner, reduction)) = combiner.zip(schedule.reduction) => {
            let [first, last] = reduction::entry_points(body, combiner, ty, schedule.group, reduction);
            vec![tuned(first), last]
        }
        (Form::Groups(_), _) => vec![tuned(grid::for_each_group(body.clone()))],
        _ if let Some((gathering, spread)) = ways.gathering.as_ref().zip(schedule.gather) => {
            vec![tuned(gathering.entry_point(body.clone(), form, spread))]
        }
        (_, Inner::Team { size, across, .. }) if let Some(teaming) = ways.teaming() => {
            vec![tuned(teaming.entry_point(schedule, [size, across], form))]
        }
        (_, Inner::Balance) if let Some(teaming) = ways.teaming() => vec![tuned(teaming.balanced(schedule, form))],
        (_, Inner::Jam(turns)) if let Some(nest) = ways.nest() => vec![tuned(grid::for_each(nest.jammed(turns), form))],
        (_, Inner::Transpose) if let Some(it) = ways.transposition() => vec![tuned(it.entry_point(form))],
        (_, Inner::Pack(depth)) if let Some(staging) = ways.staging() => {
            let dots = staging::Dots::of(staging, launch.target);
            vec![tuned(staging.packing_entry_point(schedule.tile[1], depth, dots.as_ref(), form))]
        }
        // Single iterations then run only at the edges of the range.
        (_, Inner::Stage(depth)) if let Some(staging) = ways.staging() => {
            vec![single(), tuned(staging.entry_point(schedule.tile, depth, form))]
        }
        (_, Inner::Matrix) if let Some((staging, factors, units)) = ways.product() => {
            vec![single(), tuned(staging.matrix_entry_point(&factors, units.unit, schedule.tile, form))]
        }
        (_, Inner::Blocks) if let Some((staging, factors, _)) = ways.product() => {
            vec![single(), tuned(staging.blocks_entry_point(&factors, schedule.tile, form))]
        }
        _ if let Some(tiling) = schedule.is_tiled().then(|| ways.tiling()).flatten() => {
            vec![single(), tuned(tiling.entry_point(schedule.tile, form))]
        }
        _ => vec![tuned(single())],
    }
}

/// Unrolls and widens the entry point that does most of the work.
fn tune(mut entry: Function, schedule: &Schedule, launch: &Launch) -> Function {
    let kernel = &mut entry.kernel;
    if schedule.wide && narrow::run(kernel) || schedule.is_tiled() {
        passes::simplify(kernel);
    }
    if schedule.unroll > 0 {
        unroll::run(
            kernel,
            schedule.unroll as usize,
            if schedule.inner.is_cooperative() { 0 } else { schedule.turns as usize },
        );
        passes::remove_redundant_params(kernel);
        passes::simplify_branches(kernel);
    }
    if schedule.wide {
        addresses::share(kernel);
    }
    if schedule.wide || schedule.unroll > 0 {
        passes::optimize(kernel);
    }
    if let (Form::Groups(size), false) = (launch.target.form, launch.facts.twins.is_empty()) {
        reloads::run(kernel, spare_registers(&launch.target.capabilities, size.iter().product()));
    }
    if schedule.is_tiled() && launch.target.capabilities.cpu {
        tiles::predicates::split_off_inner_rows(kernel);
    } else if schedule.is_tiled() {
        tiles::predicates::split_off_own_places(kernel, schedule.tile);
    }
    if schedule.is_tiled() && tiles::predicates::resolve(kernel) {
        passes::optimize(kernel);
    }
    if schedule.wide && launch.target.capabilities.aligned_buffers {
        let zeros = |index: u32| {
            alignment::zeros_of_argument(entry.parameters[index as usize], launch, schedule.start_multiples())
        };
        alignment::mark(kernel, &zeros);
    }
    entry
}
