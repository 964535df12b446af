//! Finds what stands between a kernel's start and its barriers. Each barrier ends a block.

use rustc_hash::{FxHashMap, FxHashSet};
use zonda_ir::analysis::{Cfg, Dominators, Loops};
use zonda_ir::{Block, Builtin, Kernel, Location, Op, Terminator, Value};

use crate::translate::doomed_blocks;

#[derive(Default)]
pub struct Survey {
    /// The blocks from which a barrier can be reached.
    pub ahead: Vec<Block>,
    /// Their successors from which none can.
    pub beyond: Vec<Block>,
    /// The checks with a barrier ahead, and which side of each throws.
    pub checks: FxHashMap<Block, usize>,
    /// For each block, whether it can be reached from one of those checks.
    pub after_fault: Vec<bool>,
    /// The other branches in loops that a work-item runs by itself, and a side that leads out.
    pub ways_out: FxHashMap<Block, usize>,
    /// The branches that need a vote, and where a barrier is that each decides about.
    pub divided: FxHashMap<Block, Option<Location>>,
    /// The values that depend on memory.
    pub loaded: FxHashSet<Value>,
    /// Whether a loop could go on for ever over data that a failed work-item has not written.
    pub polls: bool,
}

fn barrier_in(kernel: &Kernel, block: Block) -> Option<Value> {
    kernel[block].insts.last().copied().filter(|&inst| matches!(kernel[inst].op, Op::Barrier(_)))
}

/// For each block, whether it is one of `from`, or can be reached from one by `next`.
fn reached<'c>(cfg: &Cfg, from: impl Iterator<Item = Block>, next: impl Fn(Block) -> &'c [Block]) -> Vec<bool> {
    let (mut reached, mut pending) = (vec![false; cfg.block_count()], Vec::from_iter(from));
    while let Some(block) = pending.pop() {
        if !std::mem::replace(&mut reached[block.index()], true) {
            pending.extend(next(block));
        }
    }
    reached
}

/// The kernel's graph without the sides of these checks that throw.
fn without(kernel: &Kernel, checks: &FxHashMap<Block, usize>) -> Cfg {
    let mut outline = Kernel::new("");
    outline.blocks = kernel.blocks.clone();
    for (&block, &throwing) in checks {
        outline[block].terminator = Terminator::Jump(kernel[block].terminator.edges()[1 - throwing].clone());
    }
    Cfg::new(&outline)
}

/// The values that are seeds, or are computed from one.
fn spread(kernel: &Kernel, cfg: &Cfg, is_seed: impl Fn(Value) -> bool) -> FxHashSet<Value> {
    let mut found: FxHashSet<_> = (0..kernel.value_count() as u32).map(Value).filter(|&value| is_seed(value)).collect();
    loop {
        let before = found.len();
        for &block in cfg.order() {
            for &inst in &kernel[block].insts {
                if kernel[inst].op.operands().iter().any(|operand| found.contains(operand)) {
                    found.insert(inst);
                }
            }
            for (argument, &param) in kernel[block]
                .terminator
                .edges()
                .iter()
                .flat_map(|edge| edge.args.iter().zip(&kernel[edge.target].params))
            {
                if found.contains(argument) {
                    found.insert(param);
                }
            }
        }
        if found.len() == before {
            return found;
        }
    }
}

impl Survey {
    pub fn new(kernel: &Kernel) -> Survey {
        let whole = Cfg::new(kernel);
        let doomed = doomed_blocks(kernel, &whole);
        let barriers = || whole.order().iter().copied().filter(|&block| barrier_in(kernel, block).is_some());
        let is_ahead = reached(&whole, barriers(), |block| whole.predecessors(block));
        let mut survey = Survey {
            ahead: whole.order().iter().copied().filter(|block| is_ahead[block.index()]).collect(),
            ..Survey::default()
        };
        for &block in &survey.ahead {
            if let [a, b] = *whole.successors(block) {
                survey.checks.extend([a, b].iter().position(|next| doomed[next.index()]).map(|side| (block, side)));
            }
        }
        // In a loop that only a throw can end, a check is a branch like any other.
        let returning = without(kernel, &survey.checks).reversed();
        survey.checks.retain(|&block, _| returning.position(block).is_some());
        let cfg = without(kernel, &survey.checks);

        let passed = survey.checks.keys().flat_map(|&block| cfg.successors(block)).copied();
        survey.after_fault = reached(&cfg, passed, |block| cfg.successors(block));
        let next = survey.ahead.iter().flat_map(|&block| cfg.successors(block)).copied();
        survey.beyond = next.filter(|block| !is_ahead[block.index()] && !doomed[block.index()]).collect();
        survey.beyond.sort_unstable();
        survey.beyond.dedup();
        survey.loaded = spread(kernel, &whole, |value| !kernel[value].op.is_pure() && kernel[value].op != Op::Param);
        survey.find_branches(kernel, &cfg, barriers().collect());
        survey
    }

    fn find_branches(&mut self, kernel: &Kernel, cfg: &Cfg, barriers: Vec<Block>) {
        let reversed = cfg.reversed();
        let controllers = Dominators::new(&reversed).frontiers(&reversed);
        let mut deciding = FxHashMap::default();
        for barrier in barriers {
            let (mut pending, location) =
                (vec![barrier], barrier_in(kernel, barrier).and_then(|inst| kernel[inst].location));
            while let Some(block) = pending.pop() {
                pending.extend(
                    controllers[block.index()].iter().filter(|&&branch| deciding.insert(branch, location).is_none()),
                );
            }
        }

        // A group goes round a loop in step if each way out of it decides about a barrier.
        let loops = Loops::new(cfg, &Dominators::new(cfg));
        let (mut in_step, mut solitary) = (FxHashSet::default(), Vec::new());
        for (index, cycle) in loops.all.iter().enumerate() {
            let mut exits = cycle
                .blocks
                .iter()
                .filter(|&&block| cfg.successors(block).iter().any(|&next| !loops.contains(index, next)));
            if cfg.predecessors(cycle.header).len() == 2 && exits.all(|exit| deciding.contains_key(exit)) {
                in_step.extend(kernel[cycle.header].params.iter().copied());
            }
            let mut insts = cycle.blocks.iter().flat_map(|&block| &kernel[block].insts);
            solitary.push(!insts.any(|&inst| matches!(kernel[inst].op, Op::Barrier(_) | Op::Shuffle { .. })));
        }
        let varying = spread(kernel, cfg, |value| match kernel[value].op {
            Op::Builtin(builtin, _) => matches!(builtin, Builtin::GlobalId | Builtin::LocalId | Builtin::SubGroupLane),
            Op::Param => !in_step.contains(&value),
            ref op => !op.is_pure(),
        });

        for &block in cfg.order().iter().filter(|block| !self.checks.contains_key(block)) {
            let (Some(condition), &[a, b]) = (kernel[block].terminator.condition(), cfg.successors(block)) else {
                continue;
            };
            if let Some(&location) = deciding.get(&block) {
                self.divided.extend(varying.contains(&condition).then_some((block, location)));
            } else if let Some(index) =
                loops.innermost(block).filter(|&index| solitary[index] && self.after_fault[block.index()])
            {
                // Each block has a successor that comes before it in the reversed graph's order.
                let [a, b] = [a, b].map(|next| reversed.position(next).unwrap_or(usize::MAX));
                self.ways_out.insert(block, usize::from(b < a));
                self.polls |= self.loaded.contains(&condition)
                    && cfg.successors(block).iter().any(|&next| !loops.contains(index, next));
            }
        }
    }
}
