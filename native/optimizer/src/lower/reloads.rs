//! Keeps in registers what one pass of a group has loaded, and a later pass would load again.

use rustc_hash::{FxHashMap, FxHashSet};
use zonda_ir::analysis::Analyses;
use zonda_ir::passes::{self, Replacements};
use zonda_ir::{Block, Kernel, Op, Scope, Type, Value};

/// It does so for all such loads or for none, and only if they fit so many registers.
pub fn run(kernel: &mut Kernel, registers: u32) {
    let analyses = Analyses::new(kernel);
    // With these, another group could say that it has written something.
    let hears_others = |(_, inst): (Block, Value)| match kernel[inst].op {
        Op::Load { volatile, .. } => volatile,
        ref op => matches!(op, Op::Atomic { .. } | Op::CompareSwap { .. } | Op::Fence(_) | Op::Special(..)),
    };
    let Some(finished) = finished(&analyses).filter(|_| !analyses.instructions().any(hears_others)) else { return };
    let (mut earlier, mut replacements) = (FxHashMap::<_, Vec<(Block, Value)>>::default(), Replacements::default());
    let (mut kept, mut passed) = (FxHashSet::default(), FxHashSet::default());
    for (block, inst) in analyses.instructions() {
        passed.extend((kernel[inst].op == Op::Barrier(Scope::Group)).then_some(block));
        let Op::Load { pointer, .. } = kernel[inst].op else { continue };
        let origin = analyses.aliases().origin(pointer).filter(|_| kernel.ty(pointer) == Type::GLOBAL_PTR);
        let follows = |barrier: &Block| passed.contains(barrier) && analyses.dominators().dominates(*barrier, block);
        let is_settled = origin.and_then(|it| finished.get(&it)).is_some_and(|it| it.iter().any(follows));
        if is_settled || origin.is_some() && analyses.aliases().is_read_only(kernel, pointer) {
            let alike = earlier.entry((pointer, kernel.ty(inst))).or_default();
            match alike.iter().find(|it| analyses.dominators().dominates(it.0, block)) {
                Some(&(_, first)) => {
                    replacements.add(inst, first);
                    kept.insert(first);
                }
                None => alike.push((block, inst)),
            }
        }
    }
    if kept.iter().map(|&it| kernel.ty(it).registers()).sum::<u32>() <= registers && replacements.apply(kernel) {
        passes::optimize(kernel);
    }
}

/// For each buffer that is written: the blocks with a barrier, after which it is not. `None` if a store could go anywhere.
fn finished(analyses: &Analyses) -> Option<FxHashMap<Value, Vec<Block>>> {
    let (kernel, mut writers) = (analyses.kernel, FxHashMap::<_, Vec<_>>::default());
    for (block, inst) in analyses.instructions() {
        if let Op::Store { pointer, .. } = kernel[inst].op {
            writers.entry(analyses.aliases().origin(pointer)?).or_default().push(block);
        }
    }
    let barriers = analyses.instructions().filter(|it| kernel[it.1].op == Op::Barrier(Scope::Group));
    let barriers = Vec::from_iter(barriers.map(|it| it.0));
    let after = |mut pending: Vec<Block>| {
        let mut leading = FxHashSet::from_iter(pending.iter().copied());
        while let Some(block) = pending.pop() {
            pending.extend(analyses.cfg.predecessors(block).iter().filter(|&&it| leading.insert(it)));
        }
        Vec::from_iter(barriers.iter().copied().filter(|it| !leading.contains(it)))
    };
    Some(writers.into_iter().map(|(origin, blocks)| (origin, after(blocks))).collect())
}
