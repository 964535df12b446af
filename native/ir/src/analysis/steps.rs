//! How much each integer and each pointer grows from one lane, row or turn to the next. The arithmetic wraps.

use super::Analyses;
use crate::{BinaryOp, Block, Conversion, Kernel, Op, Terminator, Type, UnaryOp, Value};

/// For each value, its step if that is a constant. A value of any type that does not change has the step 0.
pub struct Steps(Vec<Option<i64>>);

/// How an engine runs the blocks for lanes that take different ways.
pub trait Reconvergence {
    /// In the order that they run.
    fn blocks(&self) -> Vec<Block>;

    /// Learns whether lanes may part at the end of a block. Says whether that has taught it anything.
    fn leave(&mut self, block: Block, terminator: &Terminator, divergent: bool) -> bool;

    /// Whether lanes may come to a block while others wait there already.
    fn merges(&self, block: Block) -> bool;
}

impl Steps {
    /// A 32-bit index that rises by no more than this is taken not to wrap between two places that use it. One of them
    /// would address memory 2^31 elements before the base.
    pub const MAX_INDEX_STEP: i64 = 1024;

    fn of_leaves(kernel: &Kernel, leaf: impl Fn(&Op) -> i64) -> Steps {
        let ops = (0..kernel.value_count() as u32).map(|value| &kernel[Value(value)].op);
        Steps(ops.map(|op| Some(if op.is_leaf() { leaf(op) } else { 0 })).collect())
    }

    /// From one turn to the next of one of [`Analyses::loops`].
    pub fn of_turns(analyses: &Analyses, cycle: usize) -> Steps {
        let (kernel, mut steps) = (analyses.kernel, Steps::of_leaves(analyses.kernel, |_| 0));
        for value in analyses.loops().all[cycle].values(kernel) {
            steps.0[value.index()] = match analyses.inductions()[cycle].all.iter().find(|it| it.param == value) {
                Some(it) if it.op == BinaryOp::Add => kernel.as_const(it.step).map(|by| kernel.ty(value).signed(by)),
                _ => steps.computed(kernel, value),
            };
        }
        steps
    }

    /// From one run of the kernel to another, whose leaves differ as `leaf` says. Memory may have changed between them.
    pub fn of_runs(analyses: &Analyses, leaf: impl Fn(&Op) -> i64) -> Steps {
        let (kernel, mut steps) = (analyses.kernel, Steps::of_leaves(analyses.kernel, leaf));
        for block in analyses.cfg.order().iter().map(|&block| &kernel[block]) {
            for &value in block.params.iter().chain(&block.insts) {
                steps.0[value.index()] = steps.computed(kernel, value);
            }
        }
        steps
    }

    /// From one lane to the next. Steps decide where lanes part, and that decides where they merge, so both are found
    /// together.
    pub fn of_lanes(kernel: &Kernel, leaf: impl Fn(&Op) -> i64, order: &mut impl Reconvergence) -> Steps {
        let (mut steps, mut reached) = (Steps::of_leaves(kernel, leaf), vec![false; kernel.value_count()]);
        let (blocks, mut changed) = (order.blocks(), true);
        while std::mem::take(&mut changed) {
            for &block in &blocks {
                for &inst in &kernel[block].insts {
                    steps.0[inst.index()] = match &kernel[inst].op {
                        Op::Atomic { .. } | Op::CompareSwap { .. } | Op::Special(..) => None,
                        op if op.operands().iter().all(|&operand| steps.of(operand) == Some(0)) => Some(0),
                        _ => steps.computed(kernel, inst),
                    };
                }
                let terminator = &kernel[block].terminator;
                let divergent = terminator.condition().is_some_and(|condition| steps.of(condition) != Some(0));
                changed |= order.leave(block, terminator, divergent);
                for edge in terminator.edges() {
                    for (&param, &arg) in kernel[edge.target].params.iter().zip(&edge.args) {
                        let (old, is_first) = (steps.of(param), !std::mem::replace(&mut reached[param.index()], true));
                        let new =
                            steps.of(arg).filter(|&it| !order.merges(edge.target) && (is_first || old == Some(it)));
                        steps.0[param.index()] = new;
                        changed |= is_first || old != new;
                    }
                }
            }
        }
        steps
    }

    pub fn of(&self, value: Value) -> Option<i64> {
        self.0[value.index()]
    }

    fn computed(&self, kernel: &Kernel, value: Value) -> Option<i64> {
        let (op, ty) = (&kernel[value].op, kernel.ty(value));
        let step = op.is_pure().then(|| Steps::combine(kernel, op, |operand| self.of(operand)))??;
        (step == 0 || matches!(ty, Type::I32 | Type::I64 | Type::Ptr(_))).then(|| ty.signed(step as u64))
    }

    /// The step of a pure operation, from those of its operands.
    pub fn combine(kernel: &Kernel, op: &Op, of: impl Fn(Value) -> Option<i64>) -> Option<i64> {
        use BinaryOp::*;
        if op.operands().iter().all(|&operand| of(operand) == Some(0)) {
            return Some(0);
        }
        Some(match *op {
            Op::Binary(Add, a, b) => of(a)?.wrapping_add(of(b)?),
            Op::Binary(Sub, a, b) => of(a)?.wrapping_sub(of(b)?),
            Op::Binary(Mul, a, b) => of(a)?.wrapping_mul(kernel.as_const(b)? as i64),
            Op::Binary(Shl, a, b) => of(a)? << kernel.as_const(b).filter(|&by| by < kernel.ty(a).bits().into())?,
            Op::Unary(UnaryOp::Not, a) => of(a)?.wrapping_neg(),
            Op::Convert(Conversion::Trunc | Conversion::Bitcast | Conversion::SpaceCast, a) => of(a)?,
            Op::Select(condition, a, b) if of(condition) == Some(0) && of(a) == of(b) => of(a)?,
            Op::Offset { base, index, stride } => {
                let is_exact = |step: &i64| kernel.ty(index) == Type::I64 || (0..=Steps::MAX_INDEX_STEP).contains(step);
                of(base)?.wrapping_add(of(index).filter(is_exact)?.wrapping_mul(stride.into()))
            }
            _ => return None,
        })
    }
}
