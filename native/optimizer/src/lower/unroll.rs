//! Puts a loop that takes several turns at once in front of each innermost counted loop that reads memory. The loads of
//! those turns can be under way together, and neighbours can be one load. The loop itself takes the turns left over.

use zonda_ir::analysis::{Analyses, Counted, Loop};
use zonda_ir::{BinaryOp, Block, Builder, Copier, Edge, Kernel, Op, Predicate, Terminator};

use super::early::Early;
use super::turn::with_throws;

/// A loop this short gets twice the turns.
const SHORT: usize = 8;
const TURNS: usize = 4;
/// A loop whose end comes from memory is often so short that the turns left over matter.
const RAGGED: [usize; 3] = [8, 4, 2];

/// All that is needed to unroll one loop.
struct Unrolling {
    cycle: Loop,
    /// With the throws that it leaves for.
    blocks: Vec<Block>,
    counted: Counted,
    early: Early,
    /// The turns of each new loop.
    stages: Vec<usize>,
}

/// `budget` is the most instructions that the new loop may have. It has `turns` of them, or if that is 0, a few.
pub fn run(kernel: &mut Kernel, budget: usize, turns: usize) {
    let analyses = Analyses::new(kernel);
    let all = Vec::from_iter((0..analyses.loops().all.len()).filter_map(|index| plan(&analyses, index, budget, turns)));
    for unrolling in all {
        unrolling.stages.iter().for_each(|&turns| unroll(kernel, &unrolling, turns));
    }
}

fn plan(analyses: &Analyses, index: usize, budget: usize, turns: usize) -> Option<Unrolling> {
    let (kernel, loops) = (analyses.kernel, analyses.loops());
    let (cycle, counted) = (&loops.all[index], analyses.inductions()[index].counted?);
    let insts = || cycle.blocks.iter().flat_map(|&block| &kernel[block].insts).map(|&inst| &kernel[inst].op);
    let (size, is_innermost) = (insts().count(), loops.is_innermost(index));
    let reads = insts().any(|op| matches!(op, Op::Load { .. }));
    if !is_innermost || size * 2 > budget || !reads || insts().any(Op::is_collective) {
        return None;
    }
    let stages = match kernel[counted.end].op {
        Op::Load { .. } if size * RAGGED.iter().sum::<usize>() <= budget => RAGGED.to_vec(),
        _ if size * TURNS > budget => vec![2],
        _ if turns > TURNS => vec![turns.min(1 << (budget / size).ilog2()), TURNS],
        _ if size <= SHORT => vec![2 * TURNS],
        _ => vec![TURNS],
    };
    let (blocks, early) = (with_throws(analyses, index)?, Early::find(analyses, cycle, counted.counter.param));
    Some(Unrolling { cycle: cycle.clone(), blocks, counted, early, stages })
}

fn unroll(kernel: &mut Kernel, unrolling: &Unrolling, turns: usize) {
    let Unrolling { cycle, blocks, counted, early, .. } = unrolling;
    let (header, params) = (cycle.header, kernel[cycle.header].params.clone());
    let entries = Vec::from_iter(kernel.block_ids().filter(|block| !cycle.blocks.contains(block)));
    let (wide, state) = Builder::new(kernel, header).block_taking(&params);
    for from in entries {
        let edges = kernel[from].terminator.edges_mut().iter_mut();
        edges.filter(|edge| edge.target == header).for_each(|edge| edge.target = wide);
    }

    // The last turn comes first, so that each knows where it goes on to.
    let mut next = wide;
    for _ in 0..turns {
        let mut copier = Copier::default();
        copier.blocks.insert(header, next);
        next = copier.copy(kernel, blocks)[0];
        kernel[next].terminator = Terminator::Jump(kernel[next].terminator.edges()[counted.inside].clone());
    }

    let mut ir = Builder::new(kernel, wide);
    let (counter, step) = (state[counted.counter.place], counted.counter.step);
    // Once the counter is short of the end, their distance is exact as an unsigned number.
    let more = ir.compare(counted.predicate, counter, counted.end);
    let (left, reach) =
        (ir.binary(BinaryOp::Sub, counted.end, counter), ir.binary_imm(BinaryOp::Mul, step, turns as i64 - 1));
    let enough = ir.compare(Predicate::ULt, reach, left);
    let small = ir.compare_imm(Predicate::ULt, step, i64::from(i32::MAX) / turns as i64);
    let all = [enough, small].into_iter().fold(more, |all, condition| ir.binary(BinaryOp::And, all, condition));
    let (mut copiers, mut counter) = (vec![Copier::default(); turns], counter);
    for copier in &mut copiers {
        copier.values.insert(counted.counter.param, counter);
        counter = ir.binary(BinaryOp::Add, counter, step);
    }
    early.build(&mut ir, &mut copiers, all, &Edge::new(header, &state));
    ir.jump(next, &state);
}
