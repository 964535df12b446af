//! Which variables are still needed where.

use zonda_ir::Block;
use zonda_ir::analysis::Cfg;

use super::{Function, Var};

/// For each variable, the blocks that assign it.
pub(super) fn definitions(function: &Function, cfg: &Cfg) -> Vec<Vec<Block>> {
    let mut blocks = vec![Vec::new(); function.var_count()];
    for &block in cfg.order() {
        for inst in &function[block].insts {
            if blocks[inst.result.index()].last() != Some(&block) {
                blocks[inst.result.index()].push(block);
            }
        }
    }
    blocks
}

/// For each block, in order, the variables that may be read before they are assigned again.
pub(crate) fn live_in(function: &Function, cfg: &Cfg) -> Vec<Vec<Var>> {
    let mut early_reads = vec![Vec::new(); function.var_count()];
    let mut assigned_in = vec![None; function.var_count()];
    for &block in cfg.order() {
        let steps = function[block].insts.iter().map(|inst| (inst.op.operands(), Some(inst.result)));
        for (operands, result) in steps.chain([(function[block].exit.operands().into(), None)]) {
            for var in operands {
                if assigned_in[var.index()] != Some(block) && function.as_constant(var).is_none() {
                    early_reads[var.index()].push(block);
                }
            }
            if let Some(result) = result {
                assigned_in[result.index()] = Some(block);
            }
        }
    }

    let mut live: Vec<Vec<Var>> = vec![Vec::new(); function.blocks.len()];
    let mut assigns = vec![None; function.blocks.len()];
    for (index, (mut pending, definitions)) in early_reads.into_iter().zip(definitions(function, cfg)).enumerate() {
        let var = Var(index as u32);
        definitions.iter().for_each(|block| assigns[block.index()] = Some(var));
        while let Some(block) = pending.pop() {
            if live[block.index()].last() != Some(&var) {
                live[block.index()].push(var);
                pending.extend(cfg.predecessors(block).iter().filter(|from| assigns[from.index()] != Some(var)));
            }
        }
    }
    live
}
