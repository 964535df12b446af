//! Moves a load past the recursive calls that cannot change what it reads.
//!
//! Java reads `total` before the call in `total += depth(tree)`. If that value waited on the stack, the optimiser would
//! no longer see an update, and iterations would lose each other's sums.

use rustc_hash::{FxHashMap, FxHashSet};
use zonda_ir::analysis::Cfg;
use zonda_ir::{Block, Builder, Kernel, Op, Type, Value};

use super::stack::Call;

pub fn move_past_calls(kernel: &mut Kernel, cfg: &Cfg, entries: &[Block], calls: &[&Call]) {
    let is_quiet = Vec::from_iter(entries.iter().map(|&entry| is_quiet(kernel, cfg, entry, entries, calls)));
    // For each value, its one user and the block of that.
    let mut users = FxHashMap::<Value, Option<(Value, Block)>>::default();
    for &block in cfg.order().iter().skip(1) {
        let of_insts = kernel[block].insts.iter().flat_map(|&inst| {
            kernel[inst].op.operands().into_iter().map(move |operand| (operand, Some((inst, block))))
        });
        for (operand, user) in of_insts.chain(kernel[block].terminator.operands().map(|operand| (operand, None))) {
            users.entry(operand).and_modify(|known| *known = None).or_insert(user);
        }
    }
    for &home in cfg.order().iter().skip(1) {
        for load in kernel[home].insts.clone() {
            let Op::Load { pointer, align, volatile: false } = kernel[load].op else { continue };
            let Some(&Some((user, block))) = users.get(&load) else { continue };
            if kernel.ty(pointer) != Type::GLOBAL_PTR || block == home || !matches!(kernel[user].op, Op::Binary(..)) {
                continue;
            }
            let between = blocks_between(cfg, home, block);
            let passed = Vec::from_iter(calls.iter().filter(|call| between.contains(&call.from)));
            let place = kernel[block].insts.iter().position(|&inst| inst == user).unwrap_or(0);
            let earlier = kernel[home].insts.iter().skip_while(|&&inst| inst != load);
            let mut insts =
                earlier.chain(between.iter().flat_map(|&it| &kernel[it].insts)).chain(&kernel[block].insts[..place]);
            if passed.is_empty()
                || passed.iter().any(|call| !is_quiet[call.routine])
                || insts.any(|&it| writes(kernel, it))
            {
                continue;
            }
            let (rest, ty) = (kernel[block].insts.split_off(place), kernel.ty(load));
            let mut ir = Builder::new(kernel, block);
            if let Some(pointer) = again(&mut ir, pointer) {
                let late = ir.push(Op::Load { pointer, align, volatile: false }, ty);
                kernel[user].op.operands_mut().into_iter().filter(|it| **it == load).for_each(|it| *it = late);
            }
            kernel[block].insts.extend(rest);
        }
    }
}

/// A pointer cannot wait on the stack, so it is computed again.
fn again(ir: &mut Builder, pointer: Value) -> Option<Value> {
    match ir.kernel[pointer].op {
        Op::Offset { base, index, stride } => again(ir, base).map(|base| ir.offset(base, index, stride)),
        ref op => op.is_leaf().then_some(pointer),
    }
}

fn writes(kernel: &Kernel, inst: Value) -> bool {
    let op = &kernel[inst].op;
    op.has_effect() && op.pointer().is_none_or(|pointer| kernel.ty(pointer) == Type::GLOBAL_PTR)
}

/// Whether neither a routine nor any that it calls writes global memory.
fn is_quiet(kernel: &Kernel, cfg: &Cfg, entry: Block, entries: &[Block], calls: &[&Call]) -> bool {
    let (mut seen, mut pending) = (FxHashSet::default(), vec![entry]);
    while let Some(block) = pending.pop() {
        if seen.insert(block) {
            pending.extend(cfg.successors(block));
            pending.extend(calls.iter().filter(|call| call.from == block).map(|call| entries[call.routine]));
        }
    }
    !seen.iter().flat_map(|&block| &kernel[block].insts).any(|&inst| writes(kernel, inst))
}

/// Those on the ways from a block to one that it dominates. The last is among them only if a loop comes back to it.
fn blocks_between(cfg: &Cfg, first: Block, last: Block) -> FxHashSet<Block> {
    let (mut between, mut pending) = (FxHashSet::default(), cfg.predecessors(last).to_vec());
    while let Some(block) = pending.pop() {
        if block != first && between.insert(block) {
            pending.extend(cfg.predecessors(block));
        }
    }
    between
}
