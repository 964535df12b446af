//! Which values differ between the iterations of a tile, and where those may part ways.

use rustc_hash::FxHashMap;
use zonda_ir::analysis::{Cfg, Dominators};
use zonda_ir::{BinaryOp, Block, Builtin, Kernel, Op, Predicate, Terminator, Value};

use crate::Parameter;
use crate::dispatch::constant;
use crate::translate::{Entry, doomed_blocks};

/// A set of axes: bit 0 for x, and bit 1 for y.
pub type Axes = u8;
const BOTH: Axes = 3;

/// What follows a branch that iterations may take differently, until they meet again. It has no loop.
pub struct Fork {
    /// In order.
    pub blocks: Vec<Block>,
    pub join: Block,
}

pub struct Flow {
    /// The blocks that all iterations of a tile run in step, in order.
    pub shared: Vec<Block>,
    /// By the block that ends with the branch.
    pub forks: FxHashMap<Block, Fork>,
    pub cfg: Cfg,
    varying: Vec<Axes>,
}

/// Whether this is the prologue's test for padding. A dispatch has only whole tiles, so a tile passes or fails as one.
pub fn is_range_test(entry: &Entry, condition: Value) -> bool {
    // There is a comparison for each axis.
    is_made_of_range_tests(entry, condition, 2)
}

fn is_made_of_range_tests(entry: &Entry, condition: Value, depth: u32) -> bool {
    let is_end =
        |end| matches!(entry.parameter_of(end), Some(Parameter::Constant(index)) if index as usize >= constant::END);
    match entry.kernel[condition].op {
        Op::Compare(Predicate::ULt, _, end) => is_end(end),
        Op::Binary(BinaryOp::And, a, b) => {
            depth > 0 && [a, b].into_iter().all(|it| is_made_of_range_tests(entry, it, depth - 1))
        }
        _ => false,
    }
}

impl Flow {
    /// `None` if the iterations of a tile could take different numbers of turns round a loop.
    pub fn new(entry: &mut Entry) -> Option<Flow> {
        let joins = joins(&mut entry.kernel);
        let (kernel, cfg) = (&entry.kernel, Cfg::new(&entry.kernel));
        let own = |value: Value| match kernel[value].op {
            Op::Builtin(Builtin::GlobalId, axis @ 0..2) => 1 << axis,
            Op::Atomic { .. } | Op::CompareSwap { .. } | Op::Load { volatile: true, .. } => BOTH,
            _ => 0,
        };
        let mut varying: Vec<Axes> = (0..kernel.value_count() as u32).map(Value).map(own).collect();
        let (mut forks, mut changed) = (FxHashMap::default(), true);
        while std::mem::take(&mut changed) {
            for &block in cfg.order() {
                for &inst in kernel[block].insts.iter().filter(|&&inst| !is_range_test(entry, inst)) {
                    varying[inst.index()] |=
                        kernel[inst].op.operands().iter().fold(0, |all, it| all | varying[it.index()]);
                }
                let terminator = &kernel[block].terminator;
                let parts = terminator.condition().is_some_and(|condition| varying[condition.index()] != 0);
                let passed =
                    terminator.edges().iter().flat_map(|edge| edge.args.iter().zip(&kernel[edge.target].params));
                let mut flows = Vec::from_iter(passed.map(|(arg, &param)| (varying[arg.index()], param)));
                if parts && let Some(join) = joins[block.index()] {
                    forks.entry(block).or_insert(Fork { blocks: between(&cfg, block, join)?, join });
                    flows.extend(kernel[join].params.iter().map(|&param| (BOTH, param)));
                } else if parts && !forks.values().any(|fork: &Fork| fork.blocks.contains(&block)) {
                    return None;
                }
                for (axes, param) in flows {
                    changed |= axes & !varying[param.index()] != 0;
                    varying[param.index()] |= axes;
                }
            }
        }

        let (mut shared, mut reached) = (Vec::new(), vec![false; cfg.block_count()]);
        reached[Kernel::ENTRY.index()] = true;
        for &block in cfg.order() {
            if reached[block.index()] {
                shared.push(block);
                let next = forks.get(&block).map_or(cfg.successors(block), |fork| std::slice::from_ref(&fork.join));
                next.iter().for_each(|next| reached[next.index()] = true);
            }
        }
        let settled = |block: &Block| {
            forks.contains_key(block) || kernel[*block].terminator.condition().is_none_or(|it| varying[it.index()] == 0)
        };
        shared.iter().all(settled).then_some(Flow { shared, forks, cfg, varying })
    }

    pub fn axes(&self, value: Value) -> Axes {
        self.varying[value.index()]
    }
}

/// For each block, the first that all ways on from it meet in, unless they throw. It gives the kernel one way to end.
fn joins(kernel: &mut Kernel) -> Vec<Option<Block>> {
    let cfg = Cfg::new(kernel);
    let (doomed, end) = (doomed_blocks(kernel, &cfg), kernel.add_block());
    for &block in cfg.order().iter().filter(|block| !doomed[block.index()]) {
        if kernel[block].terminator == Terminator::Return {
            kernel[block].terminator = Terminator::Jump(end.into());
        }
    }
    let mut unchecked = kernel.clone();
    let survives = |block: Block| block == end || !doomed[block.index()];
    for &block in cfg.order() {
        if let [only] = Vec::from_iter(kernel[block].terminator.edges().iter().filter(|edge| survives(edge.target)))[..]
        {
            unchecked[block].terminator = Terminator::Jump(only.clone());
        }
    }
    let after = Dominators::new(&Cfg::new(&unchecked).reversed());
    kernel.block_ids().map(|block| after.parent(block).filter(|join| join.index() <= end.index())).collect()
}

/// `None` if there is a loop on the way.
fn between(cfg: &Cfg, branch: Block, join: Block) -> Option<Vec<Block>> {
    let (mut blocks, mut pending) = (Vec::new(), vec![branch]);
    while let Some(block) = pending.pop() {
        for &next in cfg.successors(block) {
            if cfg.is_back_edge(block, next) {
                return None;
            }
            if next != join && !blocks.contains(&next) {
                blocks.push(next);
                pending.push(next);
            }
        }
    }
    blocks.sort_by_key(|&block| cfg.position(block));
    Some(blocks)
}
