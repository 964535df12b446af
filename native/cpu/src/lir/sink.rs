//! Moves a value that a loop needs only in some of its turns to the part of the loop that uses it.

use std::iter::successors;

use zonda_ir::Block;
use zonda_ir::analysis::{Cfg, Dominators, Loops};

use super::{Function, Var};

pub(super) fn run(function: &mut Function, cfg: &Cfg, dominators: &Dominators) {
    let loops = Loops::new(cfg, dominators);
    let upwards = |block: Block| successors(Some(block), |&it| dominators.parent(it));
    let mut made_in = vec![None; function.var_count()];
    for &block in cfg.order() {
        let results = function[block].insts.iter().map(|inst| &inst.result);
        function[block].params.iter().chain(results).for_each(|var| made_in[var.index()] = loops.innermost(block));
    }
    // For each value, the last block that all its uses come after.
    let mut needed: Vec<Option<Block>> = vec![None; function.var_count()];
    let note = |needed: &mut [Option<Block>], vars: &[Var], user: Block| {
        for var in vars {
            let known = needed[var.index()].unwrap_or(user);
            needed[var.index()] = upwards(known).find(|&it| dominators.dominates(it, user));
        }
    };
    // In this order, a value's uses all come before it.
    for &block in cfg.order().iter().rev() {
        let cycle = loops.innermost(block);
        let is_occasional = |&user: &Block| {
            let is_skipped = |index: usize| !dominators.dominates(user, loops.all[index].latches[0]);
            user != block && loops.innermost(user) == cycle && cycle.is_some_and(is_skipped)
        };
        note(&mut needed, function[block].exit.operands(), block);
        let mut kept = Vec::new();
        for inst in std::mem::take(&mut function[block].insts).into_iter().rev() {
            let mut operands = inst.op.operands();
            operands.dedup();
            operands.retain(|it| function.as_constant(*it).is_none());
            // With more operands from the same turn, it would hold more registers on the way.
            let may_move = inst.op.is_pure() && operands.iter().filter(|it| made_in[it.index()] == cycle).count() <= 1;
            let home = needed[inst.result.index()].filter(|user| may_move && is_occasional(user));
            note(&mut needed, &operands, home.unwrap_or(block));
            match home {
                Some(home) => function[home].insts.insert(0, inst),
                None => kept.push(inst),
            }
        }
        function[block].insts = kept.into_iter().rev().collect();
    }
}
