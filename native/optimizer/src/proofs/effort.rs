//! Estimates how much one iteration has to do, from the bounds of its loops' counters.

use smallvec::SmallVec;
use zonda_ir::analysis::Induction;
use zonda_ir::{BinaryOp, Kernel, Op, Type, Value};
use zonda_kernel::{Capabilities, Effort};

use super::interval::Interval;
use super::ranges::Ranges;
use super::tape::{Bounds, Results};

/// What is assumed of a loop that only its data can end.
pub const GUESSED_TURNS: u64 = 256;

/// What it takes to find an iteration's indices, or the next element of a reduction.
const OVERHEAD: u64 = 4;

#[derive(Default)]
pub struct Estimator {
    outside_loops: u64,
    /// Each comes before those inside it.
    cycles: Vec<Cycle>,
}

struct Cycle {
    parent: Option<usize>,
    is_innermost: bool,
    instructions: u64,
    counters: Vec<Counter>,
}

struct Counter {
    op: BinaryOp,
    ty: Type,
    values: Bounds,
    step: Bounds,
}

impl Estimator {
    /// Adds a function that runs once for each iteration.
    pub fn add(&mut self, ranges: &mut Ranges, device: &Capabilities) {
        let (analyses, first) = (ranges.analyses, self.cycles.len());
        let (kernel, loops) = (analyses.kernel, analyses.loops());
        for (index, (cycle, inductions)) in loops.all.iter().zip(analyses.inductions()).enumerate() {
            let counter = |&Induction { param, op, step, .. }: &Induction| {
                let &[latch] = &cycle.latches[..] else { return None };
                Some(Counter {
                    op,
                    ty: kernel.ty(param),
                    values: ranges.of(param, cycle.header),
                    step: ranges.of(step, latch),
                })
            };
            let counters = inductions.all.iter().filter_map(counter).collect();
            let (parent, is_innermost) = (cycle.parent.map(|it| first + it), loops.is_innermost(index));
            self.cycles.push(Cycle { parent, is_innermost, instructions: 0, counters });
        }
        for &block in analyses.cfg.order() {
            let inner = loops.innermost(block).map(|index| &mut self.cycles[first + index].instructions);
            let costs = kernel[block].insts.iter().map(|&inst| cost(kernel, inst, device));
            *inner.unwrap_or(&mut self.outside_loops) += costs.sum::<u64>() + 1;
        }
    }

    pub fn bounds_mut(&mut self) -> impl Iterator<Item = &mut Bounds> {
        let counters = self.cycles.iter_mut().flat_map(|cycle| &mut cycle.counters);
        counters.flat_map(|counter| [&mut counter.values, &mut counter.step])
    }

    pub fn estimate(&self, results: &Results) -> Effort {
        let mut effort = Effort { instructions: OVERHEAD + self.outside_loops, ..Effort::default() };
        let mut runs = SmallVec::<[u64; 8]>::new();
        for cycle in &self.cycles {
            let turns = cycle.counters.iter().filter_map(|counter| counter.turns(results)).min();
            let own = turns.unwrap_or(GUESSED_TURNS).saturating_mul(cycle.parent.map_or(1, |parent| runs[parent]));
            runs.push(own);
            effort.instructions = effort.instructions.saturating_add(own.saturating_mul(cycle.instructions));
            effort.open_ended |= turns.is_none();
            if cycle.is_innermost {
                effort.turns = effort.turns.max(turns.unwrap_or(GUESSED_TURNS));
            }
        }
        effort
    }
}

/// About how many instructions one will have become on the device.
fn cost(kernel: &Kernel, inst: Value, device: &Capabilities) -> u64 {
    let in_software = if !device.fp64 && kernel.ty(inst) == Type::F64 { 80 } else { 1 };
    match kernel[inst].op {
        Op::Precise(..) => 80 * in_software,
        Op::Math(..) => 10 * in_software,
        Op::Unary(..) | Op::Binary(..) | Op::Fma(..) => in_software,
        _ => 1,
    }
}

impl Counter {
    fn turns(&self, results: &Results) -> Option<u64> {
        let (values, step, all) = (results[self.values], results[self.step], Interval::all(self.ty));
        if values.is_empty() || step.is_empty() {
            return Some(1);
        }
        // Only the type limits a counter that runs up to something loaded.
        if values.low == all.low || values.high >= all.high - 1 || (step.low..=step.high).contains(&0) {
            return None;
        }
        let least_step = step.low.unsigned_abs().min(step.high.unsigned_abs());
        match self.op {
            BinaryOp::Add | BinaryOp::Sub => Some(values.high.abs_diff(values.low) / least_step + 1),
            BinaryOp::Mul | BinaryOp::Shl | BinaryOp::AShr | BinaryOp::LShr => Some(self.ty.bits().into()),
            _ => None,
        }
    }
}
