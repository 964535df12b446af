//! The integers that a loop counts with.

use super::Loop;
use crate::{BinaryOp, Block, Kernel, Op, Predicate, Value};

/// An integer parameter of a loop's header, which each turn replaces by `op(param, step)`.
#[derive(Clone, Copy, Debug)]
pub struct Induction {
    pub param: Value,
    /// Its place among the header's parameters.
    pub place: usize,
    pub op: BinaryOp,
    /// It may change from turn to turn.
    pub step: Value,
}

impl Induction {
    /// What each turn adds, if that is a constant.
    pub fn constant_step(&self, kernel: &Kernel) -> Option<i64> {
        let step = kernel.ty(self.step).signed(kernel.as_const(self.step)?);
        match self.op {
            BinaryOp::Add => Some(step),
            BinaryOp::Sub => step.checked_neg(),
            _ => None,
        }
    }
}

/// The test by which a loop goes on: `low < high` or `low <= high`.
#[derive(Clone, Copy, Debug)]
pub struct LoopTest {
    pub predicate: Predicate,
    pub low: Value,
    pub high: Value,
}

impl LoopTest {
    /// Of the branch that ends a block, whose edge `inside` stays in the loop.
    pub fn of(kernel: &Kernel, block: Block, inside: usize) -> Option<LoopTest> {
        use Predicate::*;
        let (predicate, low, high) = match (&kernel[kernel[block].terminator.condition()?].op, inside) {
            (&Op::Compare(predicate @ (SLt | SLe | ULt), a, b), 0) => (predicate, a, b),
            (&Op::Compare(SLe, a, b), 1) => (SLt, b, a),
            (&Op::Compare(SLt, a, b), 1) => (SLe, b, a),
            (&Op::Compare(ULe, a, b), 1) => (ULt, b, a),
            _ => return None,
        };
        Some(LoopTest { predicate, low, high })
    }
}

/// A loop whose header tests `counter < end` or `counter <= end`, and that adds the same step in each turn.
#[derive(Clone, Copy, Debug)]
pub struct Counted {
    pub counter: Induction,
    pub predicate: Predicate,
    pub end: Value,
    /// Which edge of the header stays in the loop.
    pub inside: usize,
}

pub struct Inductions {
    pub all: Vec<Induction>,
    pub counted: Option<Counted>,
}

impl Inductions {
    pub fn new(kernel: &Kernel, cycle: &Loop) -> Inductions {
        let induction = |(place, &param): (usize, &Value)| {
            let (op, step) = match kernel[cycle.next_value(kernel, place)?].op {
                Op::Binary(op, a, step) if a == param => (op, step),
                Op::Binary(op, step, b) if b == param && op.is_commutative() => (op, step),
                _ => return None,
            };
            kernel.ty(param).is_int().then_some(Induction { param, place, op, step })
        };
        let all = Vec::from_iter(kernel[cycle.header].params.iter().enumerate().filter_map(induction));
        Inductions { counted: counted(kernel, cycle, &all), all }
    }
}

fn counted(kernel: &Kernel, cycle: &Loop, inductions: &[Induction]) -> Option<Counted> {
    let edges = kernel[cycle.header].terminator.edges();
    let inside = edges.iter().position(|edge| cycle.blocks.contains(&edge.target))?;
    let leaves = edges.iter().any(|edge| !cycle.blocks.contains(&edge.target));
    let LoopTest { predicate, low, high: end } = LoopTest::of(kernel, cycle.header, inside).filter(|_| leaves)?;
    let &counter = inductions.iter().find(|it| it.param == low && it.op == BinaryOp::Add)?;
    let varies = cycle.values(kernel).any(|value| value == end || value == counter.step);
    (!varies).then_some(Counted { counter, predicate, end, inside })
}
