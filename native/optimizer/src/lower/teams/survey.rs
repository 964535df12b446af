//! Finds whether a body can be run by teams, and on what conditions.

use rustc_hash::FxHashSet;
use zonda_ir::analysis::{Analyses, Axes, Loop, Stride, Uniformity};
use zonda_ir::{Block, Copier, Kernel, Op, Terminator, Type, Value};
use zonda_kernel::{Form, Function};

use super::rows::Rows;
use super::shared::Shared;
use super::{Teaming, Traits};
use crate::lower::addresses::scalar_of;
use crate::lower::alignment::{Zeros, zeros_of_argument};
use crate::lower::memory::{Memory, has_private_arrays};
use crate::lower::straight::Step;
use crate::lower::turn::{Turn, dependents, innermost};
use crate::pipeline::Launch;
use crate::proofs::used_values;

/// What a value depends on: the index along x, which is the only one that differs within a group; memory; and memory
/// that other iterations may be writing.
const INDEX: Axes = 1;
const LOADED: Axes = 2;
const CHANGING: Axes = 4;
/// Each is written out several times.
const MAX_LOOPS: usize = 8;

impl Teaming {
    pub fn of(plain: &Function, launch: &Launch) -> Option<Teaming> {
        let (analyses, device) = (Analyses::new(&plain.kernel), &launch.target.capabilities);
        let sub_group = if device.cpu { Some(device.simd_width) } else { device.sub_group_size }?;
        let indices = Vec::from_iter(innermost(&analyses));
        let is_supported = matches!(launch.target.form, Form::ForEach(_)) && device.sub_group_sizes & sub_group != 0;
        if !is_supported
            || !(1..=MAX_LOOPS).contains(&indices.len())
            || !analyses.loops().reducible
            || has_private_arrays(&analyses)
        {
            return None;
        }
        let mut body = plain.clone();
        let turns = indices.iter().map(|&index| Turn::of((&analyses, &mut body.kernel), index, &Copier::default()));
        let turns = turns.collect::<Option<Vec<_>>>()?;
        let (kernel, memory) = (&body.kernel, Memory::new(&body, &analyses, &launch.facts.shared));
        let is_nonzero =
            |value| scalar_of(&body, value).is_some_and(|it| launch.facts.scale.leaps.contains(it as usize));
        let share = |(&index, turn)| {
            Shared::of((&analyses, index), (kernel, turn), &memory, launch.target.options.fast_math, is_nonzero)
        };
        let loops = indices.iter().zip(turns).map(share).collect::<Option<Vec<_>>>()?;

        let cycles = Vec::from_iter(indices.iter().map(|&index| &analyses.loops().all[index]));
        let is_outside = |block: Block| cycles.iter().all(|cycle| !cycle.blocks.contains(&block));
        let outside = Vec::from_iter(analyses.instructions().filter(|it| is_outside(it.0)));
        let effects = Vec::from_iter(outside.iter().copied().filter(|it| kernel[it.1].op.has_effect()));
        let used = used_values(&plain.kernel, &analyses.cfg);
        let is_simple = |&(_, inst): &(Block, Value)| {
            matches!(kernel[inst].op, Op::Store { volatile: false, .. } | Op::Atomic { .. }) && !used.contains(&inst)
        };
        let changing =
            outside.iter().map(|it| it.1).chain(cycles.iter().flat_map(|it| kernel[it.header].insts.clone()));
        let changing = FxHashSet::from_iter(
            changing.filter(|&it| kernel[it].op.pointer().is_some_and(|at| !memory.is_steady(at))),
        );
        let source = |value: Value| match plain.kernel[value].op {
            Op::Index(0) => INDEX,
            Op::Load { .. } => LOADED | if changing.contains(&value) { CHANGING } else { 0 },
            _ => 0,
        };
        let parting = |block, axes| if analyses.failing_side(block).is_some() { 0 } else { axes };
        let uniformity = Uniformity::new(&plain.kernel, (&analyses.cfg, analyses.joins()), source, parting);
        let tested = |block: Block| kernel[block].terminator.condition().map_or(0, |test| uniformity.axes(test));
        // Members who read different values there would part ways.
        let deciding =
            analyses.cfg.order().iter().filter(|&&it| is_outside(it) || cycles.iter().any(|cycle| cycle.header == it));
        if !effects.iter().all(is_simple) || deciding.into_iter().any(|&block| tested(block) & CHANGING != 0) {
            return None;
        }

        let pointers = || analyses.accesses().iter().filter_map(|it| Some((it, kernel[it.inst].op.pointer()?)));
        let needs_order = pointers().filter(|it| kernel[it.0.inst].op.has_effect()).any(|(own, pointer)| {
            let cycle = cycles.iter().find(|cycle| cycle.blocks.contains(&own.block));
            let is_together = |other: Block| match cycle {
                Some(cycle) => cycle.blocks.contains(&other) && cycle.parent.is_none(),
                None => false,
            };
            let meeting = pointers().filter(|it| memory.may_meet(pointer, it.1));
            meeting
                .into_iter()
                .any(|(other, _)| !is_together(other.block) && (cycle.is_some() || other.inst != own.inst))
        });
        let parts =
            |block: Block| is_outside(block) && tested(block) & INDEX != 0 && analyses.failing_side(block).is_none();
        let divided = divided(&analyses, parts);
        let meetings = cycles.iter().map(|it| it.header).chain(effects.iter().filter(|_| needs_order).map(|it| it.0));
        let keeps_step = meetings.into_iter().all(|block| !divided.contains(&block));
        let throws = |block: &Block| matches!(kernel[*block].terminator, Terminator::Throw { .. });
        let (mut earlier, mut pending) = (FxHashSet::default(), vec![cycles[0].header]);
        while let Some(block) = pending.pop() {
            pending.extend(
                analyses
                    .cfg
                    .predecessors(block)
                    .iter()
                    .filter(|&&it| !cycles[0].blocks.contains(&it) && earlier.insert(it)),
            );
        }
        let is_quiet = |block: &Block| {
            analyses.failing_side(*block).is_none()
                && kernel[*block].insts.iter().all(|&it| !kernel[it].op.has_effect())
        };
        let mut certain = std::iter::successors(Some(Kernel::ENTRY), |&block| analyses.joins().of(block));
        let starts_quietly =
            cycles[0].parent.is_none() && certain.any(|it| it == cycles[0].header) && earlier.iter().all(is_quiet);

        let argument = |index: u32| zeros_of_argument(body.parameters[index as usize], launch, [1, 1]);
        let mut zeros = Zeros::new(kernel, &analyses.cfg, &argument);
        let differing = Vec::from_iter(loops.iter().map(|shared| differing(kernel, shared, &uniformity)));
        let describe = |((shared, cycle), own): ((&Shared, &&Loop), &FxHashSet<Value>)| {
            let far = analyses.accesses().iter().filter(|it| cycle.blocks.contains(&it.block));
            let is_far = far.into_iter().any(|it| it.stride(&plain.kernel, &uniformity, 0) == Stride::Other);
            let axes = limits(&analyses, shared).iter().fold(0, |all, &it| all | uniformity.axes(it));
            Traits {
                relays: shared.folds.is_none(),
                walks: is_far && shared.walking.iter().any(|pointer| own.contains(pointer)),
                leaps: shared.leaps,
                aligned: device.aligned_buffers && starts_aligned(&analyses, (kernel, shared), &mut zeros),
                even: axes & INDEX == 0,
                ragged: axes & (INDEX | LOADED) == INDEX | LOADED,
                stores: shared.has_stores(kernel),
                nested: cycle.parent.is_some(),
            }
        };
        let traits = loops.iter().zip(&cycles).zip(&differing).map(describe).collect();
        let effects = Vec::from_iter(effects.into_iter().map(|it| it.1));
        let rows = Rows::of((&analyses, kernel), (&loops, &differing), &memory, &effects);
        let mut inputs = Vec::from_iter(inputs(kernel, &loops[0]).filter(|&it| uniformity.axes(it) & INDEX != 0));
        inputs.sort_unstable();
        inputs.dedup();
        Some(Teaming {
            throws: analyses.cfg.order().iter().any(throws),
            effects,
            larger_sub_groups: if device.cpu { device.sub_group_sizes & !(2 * sub_group - 1) } else { 0 },
            cpu: device.cpu,
            body,
            loops,
            traits,
            rows,
            sub_group,
            needs_order,
            keeps_step,
            starts_quietly,
            inputs,
        })
    }
}

/// The blocks between each branch that `parts` and the place where its sides meet again.
fn divided(analyses: &Analyses, parts: impl Fn(Block) -> bool) -> FxHashSet<Block> {
    let mut all = FxHashSet::default();
    for &branch in analyses.cfg.order().iter().filter(|&&block| parts(block)) {
        let (mut pending, mut seen) = (analyses.cfg.successors(branch).to_vec(), FxHashSet::default());
        while let Some(block) = pending.pop() {
            if Some(block) != analyses.joins().of(branch) && seen.insert(block) {
                pending.extend(analyses.cfg.successors(block));
            }
        }
        all.extend(seen);
    }
    all
}

/// What each edge into a loop gives its parameter at this place.
pub fn first_values<'a>(analyses: &'a Analyses, shared: &'a Shared, place: usize) -> impl Iterator<Item = Value> + 'a {
    let header = shared.turn.counting.header;
    let entries = analyses.cfg.predecessors(header).iter().filter(|from| !shared.blocks.contains(from));
    let edges = entries.flat_map(|&from| analyses.kernel[from].terminator.edges());
    edges.filter(move |edge| edge.target == header).map(move |edge| edge.args[place])
}

/// What the number of turns follows from.
fn limits(analyses: &Analyses, shared: &Shared) -> Vec<Value> {
    let counted = shared.turn.counting.counted;
    let mut limits = Vec::from_iter(first_values(analyses, shared, counted.counter.place));
    // With several ways in, the way that is taken counts too.
    limits.extend([counted.end].into_iter().chain((limits.len() > 1).then_some(counted.counter.param)));
    limits
}

/// The values from before a loop that its turns use.
fn inputs<'a>(kernel: &'a Kernel, shared: &'a Shared) -> impl Iterator<Item = Value> + 'a {
    let Turn { counting, steps, carried, .. } = &shared.turn;
    let own = steps.iter().filter(|step| matches!(step, Step::Inst { .. })).map(|step| step.value());
    let own = FxHashSet::from_iter(own.chain(counting.params.iter().copied()));
    let used = steps.iter().flat_map(|step| step.inputs(kernel)).chain(carried.iter().map(|pair| pair[1]));
    let used = used.chain(counting.steps.iter().flatten().copied()).chain([counting.counted.end]);
    used.filter(move |value| !own.contains(value) && kernel.as_const(*value).is_none())
}

/// The values of a turn that differ between iterations.
fn differing(kernel: &Kernel, shared: &Shared, uniformity: &Uniformity) -> FxHashSet<Value> {
    let sources = inputs(kernel, shared).chain(shared.turn.counting.params.iter().copied());
    dependents(kernel, &shared.turn.steps, sources.filter(|&value| uniformity.axes(value) & INDEX != 0))
}

fn starts_aligned(analyses: &Analyses, (kernel, shared): (&Kernel, &Shared), zeros: &mut Zeros) -> bool {
    for (place, &param) in shared.turn.counting.params.iter().enumerate().filter(|it| kernel.ty(*it.1) != Type::Bool) {
        zeros.assume(param, first_values(analyses, shared, place).map(|first| zeros.of(first)).min().unwrap_or(0));
    }
    let insts = shared.turn.steps.iter().filter(|step| matches!(step, Step::Inst { .. }));
    insts.for_each(|step| zeros.derive(kernel, step.value()));
    shared.walking.iter().all(|&pointer| match kernel[pointer].op {
        Op::Offset { stride, .. } => 1 << zeros.of(pointer) >= (4 * stride).min(16),
        _ => false,
    })
}
