//! Turns variables that are assigned many times into block parameters, by way of dominance frontiers.

use zonda_ir::Block;
use zonda_ir::analysis::{Cfg, Dominators};

use super::liveness::{definitions, live_in};
use super::{Exit, Function, Inst, Op, Var};

/// A variable that is read before it is assigned is zero.
pub(super) fn construct(function: &mut Function, cfg: &Cfg, dominators: &Dominators) {
    let merged = merged_variables(function, cfg, dominators);
    let mut children = vec![Vec::new(); function.blocks.len()];
    for block in (0..function.blocks.len() as u32).map(Block) {
        match dominators.parent(block) {
            Some(parent) => children[parent.index()].push(block),
            None if block != Function::ENTRY => {
                function[block].insts.clear();
                function[block].exit = Exit::Return(0);
            }
            None => {}
        }
    }

    enum Step {
        Visit(Block),
        Undo(Var, Option<Var>),
    }
    let mut current: Vec<Option<Var>> = vec![None; function.var_count()];
    let read = |function: &mut Function, current: &[Option<Var>], var: Var| match current[var.index()] {
        Some(value) => value,
        None if function.as_constant(var).is_some() => var,
        None => function.bits(function.ty(var), 0),
    };
    let mut steps = vec![Step::Visit(Function::ENTRY)];
    while let Some(step) = steps.pop() {
        let block = match step {
            Step::Visit(block) => block,
            Step::Undo(var, earlier) => {
                current[var.index()] = earlier;
                continue;
            }
        };
        for &var in &merged[block.index()] {
            let param = function.add_var(function.ty(var));
            function[block].params.push(param);
            steps.push(Step::Undo(var, current[var.index()].replace(param)));
        }
        for Inst { result: var, mut op } in std::mem::take(&mut function[block].insts) {
            op.operands_mut().into_iter().for_each(|operand| *operand = read(function, &current, *operand));
            let value = if let Op::Copy(value) = op {
                value
            } else {
                // Only copies assign a variable a second time, so it can name its own first value.
                function[block].insts.push(Inst { result: var, op });
                var
            };
            steps.push(Step::Undo(var, current[var.index()].replace(value)));
        }
        function[block].exit = match function[block].exit {
            Exit::Jump(to, _) => {
                Exit::Jump(to, merged[to.index()].iter().map(|&v| read(function, &current, v)).collect())
            }
            Exit::Branch(condition, targets) => Exit::Branch(read(function, &current, condition), targets),
            Exit::Return(status) => Exit::Return(status),
        };
        steps.extend(children[block.index()].iter().copied().map(Step::Visit));
    }
}

/// For each block, the live variables of which different assignments meet there.
fn merged_variables(function: &Function, cfg: &Cfg, dominators: &Dominators) -> Vec<Vec<Var>> {
    let (frontiers, live) = (dominators.frontiers(cfg), live_in(function, cfg));
    let mut crosses_blocks = vec![false; function.var_count()];
    live.iter().flatten().for_each(|var| crosses_blocks[var.index()] = true);
    let mut merged: Vec<Vec<Var>> = vec![Vec::new(); function.blocks.len()];
    for (index, mut pending) in definitions(function, cfg).into_iter().enumerate() {
        let var = Var(index as u32);
        while let Some(block) = pending.pop().filter(|_| crosses_blocks[index]) {
            for &join in &frontiers[block.index()] {
                if merged[join.index()].last() != Some(&var) && live[join.index()].binary_search(&var).is_ok() {
                    merged[join.index()].push(var);
                    pending.push(join);
                }
            }
        }
    }
    merged
}
