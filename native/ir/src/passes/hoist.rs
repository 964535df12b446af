//! Moves what every turn of a loop computes alike to before the loop.

use rustc_hash::FxHashSet;

use crate::analysis::{Aliases, Cfg, Dominators, Loop, Loops};
use crate::{BinaryOp, Block, Builder, Kernel, Op, Terminator, Value};

pub fn hoist_invariants(kernel: &mut Kernel) -> bool {
    let cfg = Cfg::new(kernel);
    let dominators = Dominators::new(&cfg);
    let loops = Loops::new(&cfg, &dominators);
    let loads =
        |cycle: &Loop| kernel[cycle.header].insts.iter().any(|&inst| matches!(kernel[inst].op, Op::Load { .. }));
    let aliases = loops.all.iter().any(loads).then(|| Aliases::new(kernel, &cfg));
    let mut changed = false;
    // Outermost first, so that an instruction moves once, as far as it can.
    for (index, cycle) in loops.all.iter().enumerate() {
        let defined = cycle.blocks.iter().flat_map(|&block| kernel[block].params.iter().chain(&kernel[block].insts));
        let mut varying: FxHashSet<Value> = defined.copied().collect();
        let mut hoisted = Vec::new();
        for &block in &cycle.blocks {
            // Work on a rare path, such as a fault's, would only hold registers.
            let every_turn = |inner: usize| loops.all[inner].latches.iter().all(|&l| dominators.dominates(block, l));
            if !loops.innermost(block).is_some_and(every_turn) {
                continue;
            }
            let mut insts = std::mem::take(&mut kernel[block].insts);
            hoisted.extend(insts.extract_if(.., |&mut inst| {
                let op = &kernel[inst].op;
                // The header runs at least once, so its loads are no guess.
                let constant_load = matches!(*op, Op::Load { pointer, volatile: false, .. }
                    if block == cycle.header && aliases.as_ref().is_some_and(|it| it.is_read_only(kernel, pointer)));
                (constant_load || may_run_early(kernel, op))
                    && !op.operands().iter().any(|a| varying.contains(a))
                    && varying.remove(&inst)
            }));
            kernel[block].insts = insts;
        }
        if !hoisted.is_empty() {
            let mut entries = cfg.predecessors(cycle.header).to_vec();
            entries.retain(|&from| !loops.contains(index, from));
            let preheader = preheader(kernel, cycle.header, &entries);
            kernel[preheader].insts.extend(hoisted);
            changed = true;
        }
    }
    changed
}

/// Other compilers' SPIR-V consumers may trap on a division that the loop had guarded.
fn may_run_early(kernel: &Kernel, op: &Op) -> bool {
    match *op {
        Op::Binary(BinaryOp::SDiv | BinaryOp::UDiv | BinaryOp::SRem | BinaryOp::URem, _, divisor) => {
            kernel.as_const(divisor).is_some_and(|bits| bits != 0 && bits != kernel.ty(divisor).mask())
        }
        _ => op.is_pure(),
    }
}

/// A block that all of `entries` go through, and that goes only to the header.
fn preheader(kernel: &mut Kernel, header: Block, entries: &[Block]) -> Block {
    if let [only] = *entries
        && matches!(kernel[only].terminator, Terminator::Jump(_))
    {
        return only;
    }
    let params = kernel[header].params.clone();
    let mut builder = Builder::new(kernel, header);
    let (block, args) = builder.block_taking(&params);
    builder.block = block;
    builder.jump(header, &args);
    for &from in entries {
        let edges = kernel[from].terminator.edges_mut();
        edges.iter_mut().filter(|edge| edge.target == header).for_each(|edge| edge.target = block);
    }
    block
}
