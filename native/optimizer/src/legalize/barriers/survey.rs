//! Finds what stands between a kernel's start and its barriers. Each barrier ends a block.

use rustc_hash::{FxHashMap, FxHashSet};
use zonda_ir::analysis::{Analyses, Cfg, Dominators, Joins, Loops, Uniformity};
use zonda_ir::{Block, BlockData, Builtin, Kernel, Location, Op, Terminator, Value};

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

/// For each block, whether a work-item that gets there can only go on alone to a throw. Unlike the failing side of a
/// check, the way may have loops, as a `finally` may.
fn doomed_blocks(kernel: &Kernel, analyses: &Analyses) -> Vec<bool> {
    let cfg = &analyses.cfg;
    let leads_to = |is_goal: &dyn Fn(&BlockData) -> bool| {
        reached(cfg, cfg.order().iter().copied().filter(|&block| is_goal(&kernel[block])), |it| cfg.predecessors(it))
    };
    let throws = leads_to(&|block| matches!(block.terminator, Terminator::Throw { .. }));
    let goes_on = leads_to(&|block| {
        matches!(block.terminator, Terminator::Return | Terminator::Yield(_))
            || block.insts.iter().any(|&inst| kernel[inst].op.is_collective())
    });
    kernel.block_ids().map(|it| analyses.must_throw(it) || throws[it.index()] && !goes_on[it.index()]).collect()
}

fn uses_memory(kernel: &Kernel, value: Value) -> bool {
    !kernel[value].op.is_pure() && kernel[value].op != Op::Param
}

impl Survey {
    pub fn new(kernel: &Kernel) -> Survey {
        let analyses = Analyses::new(kernel);
        let whole = &analyses.cfg;
        let barriers = || whole.order().iter().copied().filter(|&block| barrier_in(kernel, block).is_some());
        let is_ahead = reached(whole, barriers(), |block| whole.predecessors(block));
        let mut survey = Survey {
            ahead: whole.order().iter().copied().filter(|block| is_ahead[block.index()]).collect(),
            ..Survey::default()
        };
        let is_doomed = doomed_blocks(kernel, &analyses);
        let failing_side = |block| match *whole.successors(block) {
            [a, b] => [a, b].iter().position(|next| is_doomed[next.index()]),
            _ => None,
        };
        survey.checks.extend(survey.ahead.iter().filter_map(|&block| Some((block, failing_side(block)?))));
        let passing = |checks: &FxHashMap<Block, usize>| whole.taking(|block| checks.get(&block).map(|side| 1 - side));
        // In a loop that only a throw can end, a check is a branch like any other.
        let returning = passing(&survey.checks).reversed();
        survey.checks.retain(|&block, _| returning.position(block).is_some());
        let cfg = passing(&survey.checks);

        let passed = survey.checks.keys().flat_map(|&block| cfg.successors(block)).copied();
        survey.after_fault = reached(&cfg, passed, |block| cfg.successors(block));
        let next = survey.ahead.iter().flat_map(|&block| cfg.successors(block)).copied();
        survey.beyond = next.filter(|&block| !is_ahead[block.index()] && !is_doomed[block.index()]).collect();
        survey.beyond.sort_unstable();
        survey.beyond.dedup();
        let loaded =
            Uniformity::new(kernel, (whole, analyses.joins()), |value| uses_memory(kernel, value).into(), |_, _| 0);
        survey.loaded = (0..kernel.value_count() as u32).map(Value).filter(|&value| loaded.axes(value) != 0).collect();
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

        let source = |value: Value| match kernel[value].op {
            Op::Builtin(builtin, _) => matches!(builtin, Builtin::GlobalId | Builtin::LocalId | Builtin::SubGroupLane),
            _ => uses_memory(kernel, value),
        };
        // A group agrees at a branch that decides about a barrier, if need be by a vote. At any other, a work-item
        // that has thrown may be sent its own way.
        let parting = |block, _| (!deciding.contains_key(&block)).into();
        let uniformity = Uniformity::new(kernel, (cfg, &Joins::new(cfg)), |value| source(value).into(), parting);
        let loops = Loops::new(cfg, &Dominators::new(cfg));
        let solitary =
            loops.all.iter().map(|cycle| !cycle.values(kernel).any(|value| kernel[value].op.is_collective()));
        let solitary = Vec::from_iter(solitary);

        for &block in cfg.order().iter().filter(|block| !self.checks.contains_key(block)) {
            let (Some(condition), &[a, b]) = (kernel[block].terminator.condition(), cfg.successors(block)) else {
                continue;
            };
            if let Some(&location) = deciding.get(&block) {
                self.divided.extend((uniformity.axes(condition) != 0).then_some((block, location)));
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
