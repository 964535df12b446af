//! Lets the vector that has run a group's [rounds](super::rounds) also run what follows them, where that is only
//! `if (id == 0) { ... }`. The others then need no further go.

use zonda_ir::analysis::{Analyses, Uniformity};
use zonda_ir::{Block, Builder, Kernel, Op, Predicate, Terminator, Type, Value};

use super::rounds::{ID, brought, play};

pub(super) struct Tail {
    /// Each after those that dominate it.
    blocks: Vec<Block>,
    /// The empty blocks that it shares with other paths, and that return.
    returns: Vec<Block>,
    from_id: Vec<Value>,
}

impl Tail {
    pub fn of(analyses: &Analyses, uniformity: &Uniformity, start: Block) -> Option<Tail> {
        let (kernel, cfg, dominators) = (analyses.kernel, &analyses.cfg, analyses.dominators());
        let blocks = Vec::from_iter(cfg.order().iter().copied().filter(|&block| dominators.dominates(start, block)));
        let next = blocks.iter().flat_map(|&block| cfg.successors(block)).copied();
        let returns = Vec::from_iter(next.filter(|&block| !dominators.dominates(start, block)));
        let only_returns = |&block: &Block| {
            kernel[block].params.is_empty() && kernel[block].insts.is_empty() && cfg.successors(block).is_empty()
        };
        let first_only = blocks.iter().find_map(|&block| side_of_first(kernel, block))?;
        let suits = |&block: &Block| {
            let may_write = dominators.dominates(first_only, block);
            let mut ops = kernel[block].insts.iter().map(|&inst| &kernel[inst].op);
            analyses.loops().innermost(block).is_none()
                && ops.all(|op| !op.is_collective() && (may_write || !op.has_effect()))
        };
        let has_one_way_in = [start, first_only].iter().all(|&block| cfg.predecessors(block).len() == 1);
        if !(has_one_way_in && returns.iter().all(only_returns) && blocks.iter().all(suits)) {
            return None;
        }
        Some(Tail { from_id: brought(kernel, uniformity, &blocks)?, blocks, returns })
    }

    /// Gives a copy that plays the group's first vector, and then goes on to `end`.
    pub fn copy(&self, kernel: &mut Kernel, end: Block) -> Block {
        let (start, zero) = (kernel.add_block(), kernel.constant(Type::I32, 0));
        let mut played = play(&mut Builder::new(kernel, start), &self.from_id, zero);
        played.blocks.extend(self.returns.iter().map(|&block| (block, end)));
        let copies = played.copy(kernel, &self.blocks);
        Builder::new(kernel, start).jump(copies[0], &[]);
        for block in copies {
            if kernel[block].terminator.edges().is_empty() {
                Builder::new(kernel, block).jump(end, &[]);
            }
        }
        start
    }
}

/// Where a branch on `id == 0` sends that work-item.
fn side_of_first(kernel: &Kernel, block: Block) -> Option<Block> {
    let Terminator::Branch(condition, edges) = &kernel[block].terminator else { return None };
    let Op::Compare(predicate @ (Predicate::Eq | Predicate::Ne), id, zero) = kernel[*condition].op else { return None };
    (kernel[id].op == ID && kernel.as_const(zero) == Some(0))
        .then(|| edges[usize::from(predicate == Predicate::Ne)].target)
}
