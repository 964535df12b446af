//! Puts a loop that takes several turns at once in front of each innermost counted loop that reads memory. The loads of
//! those turns can be under way together, and neighbours can be one load. The loop itself takes the turns left over.

use rustc_hash::FxHashSet;
use zonda_ir::analysis::{Aliases, Cfg, Dominators, Loop, Loops};
use zonda_ir::{BinaryOp, Block, Builder, Copier, Edge, Kernel, Op, Predicate, Terminator, Value};

use super::early::Early;
use crate::translate::doomed_blocks;

/// A loop this short gets twice the turns.
const SHORT: usize = 8;
const TURNS: usize = 4;
/// A loop whose end comes from memory is often so short that the turns left over matter.
const RAGGED: [usize; 3] = [8, 4, 2];

/// `for (; counter < end; counter += step)`, signed or unsigned, or with `<=`.
struct Counted {
    /// Its place among the header's parameters.
    counter: usize,
    predicate: Predicate,
    end: Value,
    step: Value,
    /// Which edge of the header stays in the loop.
    inside: usize,
}

/// `budget` is the most instructions that the new loop may have.
pub fn run(kernel: &mut Kernel, budget: usize) {
    let cfg = Cfg::new(kernel);
    let (loops, doomed) = (Loops::new(&cfg, &Dominators::new(&cfg)), doomed_blocks(kernel, &cfg));
    let aliases = Aliases::new(kernel, &cfg);
    let innermost = |&(index, _): &(usize, &Loop)| loops.all.iter().all(|other| other.parent != Some(index));
    for (_, cycle) in loops.all.iter().enumerate().filter(innermost) {
        let insts = || cycle.blocks.iter().flat_map(|&block| &kernel[block].insts).map(|&inst| &kernel[inst].op);
        let size = insts().count();
        let reads = insts().any(|op| matches!(op, Op::Load { .. }));
        let together = insts().any(|op| matches!(op, Op::Barrier(_) | Op::Shuffle { .. }));
        if size * TURNS <= budget
            && reads
            && !together
            && let Some(counted) = counted(kernel, cycle)
            && let Some(blocks) = with_throws(&cfg, cycle, &doomed)
        {
            let early = Early::find(kernel, &aliases, cycle, kernel[cycle.header].params[counted.counter], &doomed);
            let stages: &[usize] = match kernel[counted.end].op {
                Op::Load { .. } if size * RAGGED.iter().sum::<usize>() <= budget => &RAGGED,
                _ if size <= SHORT => &[2 * TURNS],
                _ => &[TURNS],
            };
            stages.iter().for_each(|&turns| unroll(kernel, cycle, &blocks, &counted, &early, turns));
        }
    }
}

fn counted(kernel: &Kernel, cycle: &Loop) -> Option<Counted> {
    use Predicate::*;
    let header = &kernel[cycle.header];
    let Terminator::Branch(condition, edges) = &header.terminator else { return None };
    let inside = edges.iter().position(|edge| cycle.blocks.contains(&edge.target))?;
    let (predicate, counter, end) = match (&kernel[*condition].op, inside) {
        _ if cycle.blocks.contains(&edges[1 - inside].target) => return None,
        (&Op::Compare(predicate @ (SLt | SLe | ULt), a, b), 0) => (predicate, a, b),
        (&Op::Compare(SLe, a, b), 1) => (SLt, b, a),
        (&Op::Compare(SLt, a, b), 1) => (SLe, b, a),
        (&Op::Compare(ULe, a, b), 1) => (ULt, b, a),
        _ => return None,
    };
    let place = header.params.iter().position(|&param| param == counter)?;
    let back_edges = cycle.latches.iter().flat_map(|&latch| kernel[latch].terminator.edges());
    let nexts =
        FxHashSet::from_iter(back_edges.filter(|edge| edge.target == cycle.header).map(|edge| edge.args[place]));
    let step = match kernel[*nexts.iter().next().filter(|_| nexts.len() == 1)?].op {
        Op::Binary(BinaryOp::Add, a, b) if a == counter => b,
        Op::Binary(BinaryOp::Add, a, b) if b == counter => a,
        _ => return None,
    };
    let varies = |value| {
        cycle.blocks.iter().any(|&block| kernel[block].params.contains(value) || kernel[block].insts.contains(value))
    };
    (!varies(&end) && !varies(&step)).then_some(Counted { counter: place, predicate, end, step, inside })
}

/// The loop's blocks and the throws that it leaves for, in order; unless it has another way out than its header.
fn with_throws(cfg: &Cfg, cycle: &Loop, doomed: &[bool]) -> Option<Vec<Block>> {
    let (mut blocks, mut next) = (cycle.blocks.clone(), 1);
    while let Some(&block) = blocks.get(next) {
        for &successor in cfg.successors(block) {
            if !blocks.contains(&successor) {
                blocks.push(Some(successor).filter(|successor| doomed[successor.index()])?);
            }
        }
        next += 1;
    }
    blocks.sort_by_key(|&block| cfg.position(block));
    Some(blocks)
}

fn unroll(kernel: &mut Kernel, cycle: &Loop, blocks: &[Block], counted: &Counted, early: &Early, turns: usize) {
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
    let (counter, step) = (state[counted.counter], counted.step);
    // Once the counter is short of the end, their distance is exact as an unsigned number.
    let more = ir.compare(counted.predicate, counter, counted.end);
    let (left, reach) =
        (ir.binary(BinaryOp::Sub, counted.end, counter), ir.binary_imm(BinaryOp::Mul, step, turns as i64 - 1));
    let enough = ir.compare(Predicate::ULt, reach, left);
    let small = ir.compare_imm(Predicate::ULt, step, i64::from(i32::MAX) / turns as i64);
    let all = [enough, small].into_iter().fold(more, |all, condition| ir.binary(BinaryOp::And, all, condition));
    let (mut copiers, mut counter) = (vec![Copier::default(); turns], counter);
    for copier in &mut copiers {
        copier.values.insert(params[counted.counter], counter);
        counter = ir.binary(BinaryOp::Add, counter, step);
    }
    early.build(&mut ir, &mut copiers, all, &Edge::new(header, &state));
    ir.jump(next, &state);
}
