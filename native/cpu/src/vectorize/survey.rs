//! What is learnt of a kernel before any code is made: how wide its vectors should be, and how to walk its range.

use rustc_hash::{FxHashMap, FxHashSet};
use zonda_ir::analysis::{Aliases, Analyses, Cfg, Dominators, Loops, Steps};
use zonda_ir::{AtomicOp, Kernel, Op, Space, Type, Value};

use super::order::Order;
use super::shapes::{Shape, Shapes};
use super::streams::Stream;
use super::{Layout, Variant, columns, streams};
use crate::abi::field;
use crate::isa::Generator;
use crate::prepare::Prepared;

/// A kernel with more vector instructions keeps the processor busy with one register to a vector.
const LARGE: usize = 1500;

/// A lane of a gather, and a step with floats, take about as long as this many scalar instructions on integers.
const GATHERED_LANE: usize = 16;
const FLOAT_STEP: usize = 3;

/// Far enough for memory to stay busy while a short row's total is worked out. A tall box looks two boxes ahead instead.
const PREFETCH_BYTES: i32 = 6144;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Survey {
    /// Several registers to a vector hide each other's latency, as long as they all stay in registers.
    pub width: u32,
    /// Whether neighbouring rows of the range use the same memory, so that it is best walked in tall tiles.
    pub tall: bool,
    /// How many work-items could run its deepest loops in turn, as scalars, in the time that one register of them takes.
    pub vector_cost: u32,
}

impl Survey {
    pub fn new(prepared: &Prepared, layout: &Layout, generator: Generator) -> Survey {
        let kernel = &prepared.specialize(false, layout.sub_group_size);
        let mut order = Order::new(kernel);
        let shapes = Shapes::new(kernel, layout, generator.lanes(), &mut order);
        let cfg = Cfg::new(kernel);
        let loops = Loops::new(&cfg, &Dominators::new(&cfg));
        let hot = || order.blocks.iter().copied().filter(|&block| !order[block].cold);
        let varies = |value: Value| shapes.of(value) == Shape::Varying;

        let size = hot().flat_map(|block| &kernel[block].insts).filter(|&&inst| varies(inst)).count();
        let is_regular = |condition| [true, false].into_iter().any(|side| shapes.is_decidable(condition, side));
        let splits = |block| {
            let rare_side = cfg.successors(block).iter().any(|&next| order[next].cold);
            !rare_side && kernel[block].terminator.condition().is_some_and(|it| varies(it) && !is_regular(it))
        };
        let steady = hot().any(|block| loops.innermost(block).is_some())
            && !hot().any(|block| loops.innermost(block).is_some() && splits(block));
        let depth = |block| loops.around(block).count();
        let streams = streams::find(kernel, &shapes);
        let stream_depth = streams.iter().map(|(_, stream)| depth(stream.header)).max();
        let most = match () {
            () if size > LARGE || stream_depth == hot().map(depth).max() => 1,
            // They only prepare what a deeper loop works on.
            () if stream_depth.is_some() => (streams::MAX_WIDTH / generator.lanes()).min(4),
            () if !prepared.sees_groups && !columns::find(kernel, &shapes).is_empty() => 1,
            // Each turn then takes more from the page that it has leapt to.
            () if steady && generator == Generator::Avx2 && !prepared.sees_groups && leaps(kernel, &shapes) => 8,
            () if steady => 4,
            () => 2,
        };
        let (registers, needed) = (generator.vector_registers(), pressure(kernel, &order, &shapes, &loops));
        let parts = [8, 4, 2].into_iter().find(|&parts| parts <= most && parts * needed <= registers).unwrap_or(1);

        let axes = sources(kernel, &cfg, |op| if let Op::Builtin(_, axis) = *op { 1 << axis } else { 0 });
        let has_rows = axes.iter().any(|axes| axes & 2 != 0);
        let shares_rows = |block, pointer: Value| match axes[pointer.index()] & 3 {
            1 => has_rows && loops.innermost(block).is_some(),
            3 => varies(pointer),
            _ => false,
        };
        let tall = hot().any(|block| {
            let mut pointers = kernel[block].insts.iter().filter_map(|&inst| kernel[inst].op.pointer());
            pointers.any(|pointer| kernel.ty(pointer) != Type::Ptr(Space::Private) && shares_rows(block, pointer))
        });
        let vector_cost = vector_cost(kernel, (&order, &shapes, &loops), &streams, generator);
        Survey { width: parts * generator.lanes(), tall: tall && !prepared.sees_groups, vector_cost }
    }
}

fn vector_cost(
    kernel: &Kernel,
    (order, shapes, loops): (&Order, &Shapes, &Loops),
    streams: &[(Value, Stream)],
    generator: Generator,
) -> u32 {
    // A loop that retries an update mostly has one turn.
    let goes_round = |&index: &usize| {
        let cycle = &loops.all[index];
        !order[cycle.header].cold
            && loops.is_innermost(index)
            && cycle.values(kernel).all(|value| !matches!(kernel[value].op, Op::CompareSwap { .. }))
    };
    let depth = |&index: &usize| loops.around(loops.all[index].header).count();
    let innermost = Vec::from_iter((0..loops.all.len()).filter(goes_round));
    let most = innermost.iter().map(depth).max();
    let deepest = innermost.iter().filter(|index| Some(depth(index)) == most);
    let insts = Vec::from_iter(deepest.flat_map(|&it| &loops.all[it].blocks).flat_map(|&block| &kernel[block].insts));
    // Among few work-items, `i / n` and `i % n` seldom keep to their rule for a whole vector.
    let is_guarded = |pointer: Value| matches!(shapes.of(pointer), Shape::Guarded { .. });
    let is_gathered = |inst: Value| {
        let is_scattered = streams::scattered_access(kernel, shapes, inst).is_some();
        (is_scattered || kernel[inst].op.pointer().is_some_and(is_guarded)) && streams.iter().all(|it| it.0 != inst)
    };
    let gathers = insts.iter().filter(|&&&inst| is_gathered(inst)).count();
    let scalar: usize = insts.iter().map(|&&inst| if kernel.ty(inst).is_float() { FLOAT_STEP } else { 1 }).sum();
    1 + (gathers * generator.lanes() as usize * GATHERED_LANE / scalar.max(1)) as u32
}

/// Whether a loop loads neighbouring elements from a place that moves by no constant step, as down a matrix's columns.
fn leaps(kernel: &Kernel, shapes: &Shapes) -> bool {
    let analyses = Analyses::new(kernel);
    analyses.loops().all.iter().enumerate().any(|(index, cycle)| {
        let steps = Steps::of_turns(&analyses, index);
        cycle.values(kernel).any(|value| match kernel[value].op {
            Op::Load { pointer, .. } if kernel.ty(pointer) == Type::GLOBAL_PTR => {
                shapes.element_step(pointer, kernel.ty(value).bytes()) == Some(1) && steps.of(pointer).is_none()
            }
            _ => false,
        })
    })
}

/// Whether it is a field of the context that differs from group to group.
fn names_group(kernel: &Kernel, op: &Op) -> bool {
    let &Op::Argument { index, offset } = op else { return false };
    let is_at = |axis: u8| offset == field!(origin[axis]) || offset == field!(group_id[axis]);
    index as usize == kernel.arguments.len() - 1 && (0..3).any(is_at)
}

/// For each value, the bits that `own` gives to it and to all that it is computed from.
fn sources(kernel: &Kernel, cfg: &Cfg, own: impl Fn(&Op) -> u8) -> Vec<u8> {
    let mut bits: Vec<u8> = (0..kernel.value_count() as u32).map(|value| own(&kernel[Value(value)].op)).collect();
    let mut changed = true;
    while std::mem::take(&mut changed) {
        let mut flow = |from: Value, to: Value| {
            changed |= bits[from.index()] & !bits[to.index()] != 0;
            bits[to.index()] |= bits[from.index()];
        };
        for &block in cfg.order() {
            for &inst in &kernel[block].insts {
                kernel[inst].op.operands().into_iter().for_each(|operand| flow(operand, inst));
            }
            for edge in kernel[block].terminator.edges() {
                edge.args.iter().zip(&kernel[edge.target].params).for_each(|(&arg, &param)| flow(arg, param));
            }
        }
    }
    bits
}

/// About the most 32-bit vectors that are live at once: in the loops, if there are any.
fn pressure(kernel: &Kernel, order: &Order, shapes: &Shapes, loops: &Loops) -> u32 {
    let in_loops = order.blocks.iter().any(|&block| loops.innermost(block).is_some() && !order[block].cold);
    let mut spans: Vec<Option<(usize, usize)>> = vec![None; kernel.value_count()];
    let mut step = 0;
    // A value from outside the loop at hand can be read from memory at little cost.
    let mut homes = vec![None; kernel.value_count()];
    for &block in order.blocks.iter().filter(|&&block| !order[block].cold) {
        let (data, home) = (&kernel[block], loops.innermost(block));
        // So can one that is only carried along by an outer loop.
        let is_outer = home.is_some_and(|index| !loops.is_innermost(index));
        let params = if is_outer { &[] } else { &data.params[..] };
        let steps = params.iter().chain(&data.insts).map(|&value| (Some(value), kernel[value].op.operands()));
        for (value, operands) in steps.chain([(None, data.terminator.operands().collect())]) {
            step += 1;
            for operand in operands.into_iter().filter(|operand| homes[operand.index()] == home) {
                spans[operand.index()].iter_mut().for_each(|span| span.1 = step);
            }
            if let Some(value) = value.filter(|&value| shapes.of(value) == Shape::Varying && home.is_some() == in_loops)
            {
                (spans[value.index()], homes[value.index()]) = (Some((step, step)), home);
            }
        }
    }
    let mut changes = vec![0; step + 1];
    for (value, span) in (0..).map(Value).zip(spans) {
        if let Some((start, end)) = span {
            let size = kernel.ty(value).bits().div_ceil(32) as i32;
            changes[start] += size;
            changes[end] -= size;
        }
    }
    let live = changes.into_iter().scan(0, |live, change| Some(*live + change).inspect(|now| *live = *now));
    live.max().unwrap_or(0) as u32
}

/// The processor's own prefetcher stops at the end of each page, and does not follow the many rows of a tall box. For
/// each array and loop, this has the last pointer that walks along it, and each that a loop moves on by a known step; with how many
/// bytes ahead of it to ask for memory.
pub(super) fn prefetched(
    kernel: &Kernel,
    order: &Order,
    shapes: &Shapes,
    variant: Variant,
    sees_groups: bool,
) -> FxHashMap<Value, i32> {
    let analyses = Analyses::new(kernel);
    let ahead = if variant.tall { 8 * variant.width as i32 } else { PREFETCH_BYTES };
    let of_group = sources(kernel, &analyses.cfg, |op| u8::from(names_group(kernel, op)));
    let (mut last, mut steps) = (FxHashMap::default(), FxHashMap::default());
    for &block in order.blocks.iter().filter(|&&block| !order[block].cold) {
        let cycle = analyses.loops().innermost(block);
        let pointers = kernel[block].insts.iter().filter_map(|&inst| kernel[inst].op.pointer());
        let walks = |&it: &Value| kernel.ty(it) == Type::GLOBAL_PTR && shapes.rising(it).is_some();
        // What every group reads is in the cache already.
        let is_fresh = |&it: &Value| !sees_groups || of_group[it.index()] != 0;
        for pointer in pointers.filter(walks).filter(is_fresh).filter(|_| !variant.tall || cycle.is_none()) {
            let step =
                cycle.and_then(|it| steps.entry(it).or_insert_with(|| Steps::of_turns(&analyses, it)).of(pointer));
            let own = step.filter(|&step| step > 0).map(|_| pointer);
            last.insert((analyses.aliases().origin(pointer), cycle, own), pointer);
        }
    }
    last.into_values().map(|pointer| (pointer, ahead)).collect()
}

/// The values that something uses.
pub(super) fn used_values(kernel: &Kernel, order: &Order) -> FxHashSet<Value> {
    let blocks = order.blocks.iter().map(|&block| &kernel[block]);
    let operands = |block: &'_ zonda_ir::BlockData| {
        let of_insts = block.insts.iter().flat_map(|&inst| kernel[inst].op.operands());
        of_insts.chain(block.terminator.operands()).collect::<Vec<_>>()
    };
    blocks.flat_map(operands).collect()
}

/// The atomic additions that nothing in the kernel can observe, and that may therefore wait in a [tally](crate::tally).
pub(super) fn unobserved_additions(kernel: &Kernel, used: &FxHashSet<Value>) -> FxHashSet<Value> {
    let cfg = Cfg::new(kernel);
    let insts = || cfg.order().iter().flat_map(|&block| kernel[block].insts.iter().copied());
    let only_adds = |inst: Value| {
        matches!(kernel[inst].op, Op::Atomic { op: AtomicOp::Add, pointer, .. } if kernel.ty(pointer) == Type::GLOBAL_PTR)
            && !used.contains(&inst)
    };
    if !insts().any(only_adds) || insts().any(|inst| matches!(kernel[inst].op, Op::Fence(_))) {
        return FxHashSet::default();
    }
    let aliases = Aliases::new(kernel, &cfg);
    let accesses: Vec<_> = insts().filter_map(|inst| Some((inst, kernel[inst].op.pointer()?))).collect();
    let unobserved = |&&(inst, pointer): &&(Value, Value)| {
        let alike = |other: Value| only_adds(other) && kernel.ty(other) == kernel.ty(inst);
        only_adds(inst) && accesses.iter().all(|&(other, at)| alike(other) || !aliases.may_alias(kernel, pointer, at))
    };
    accesses.iter().filter(unobserved).map(|access| access.0).collect()
}
