//! Keeps the lanes of `id / n` and `id % n` for the loops that use them.
//!
//! Such a value is taken to be linear, which it never is when `n` is less than the width. The code for that case
//! works the value out wherever it is used, and in a loop that would be a division of a vector in each turn.

use rustc_hash::FxHashSet;
use zonda_ir::BinaryOp::{Add, SDiv, SRem, UDiv, URem};
use zonda_ir::analysis::Analyses;
use zonda_ir::{Kernel, Op, Value};

use super::Emitter;
use super::guards::Guards;
use super::shapes::{Shape, Shapes};

/// The guarded divisions, by other than a constant, that a loop inside their own uses. The loops must be closed.
pub(super) fn find(kernel: &Kernel, shapes: &Shapes) -> FxHashSet<Value> {
    let analyses = Analyses::new(kernel);
    let is_guarded = |value: &Value| matches!(shapes.of(*value), Shape::Guarded { .. });
    let (mut homes, mut pending) = (vec![None; kernel.value_count()], Vec::new());
    for (block, inst) in analyses.instructions() {
        let home = analyses.loops().innermost(block);
        homes[inst.index()] = home;
        pending.extend(kernel[inst].op.operands().into_iter().filter(|it| is_guarded(it) && homes[it.index()] != home));
    }
    let mut used = FxHashSet::default();
    while let Some(value) = pending.pop() {
        if used.insert(value) {
            pending.extend(kernel[value].op.operands().into_iter().filter(is_guarded));
        }
    }
    used.retain(
        |&it| matches!(kernel[it].op, Op::Binary(SDiv | UDiv | SRem | URem, _, by) if kernel.as_const(by).is_none()),
    );
    used
}

impl Emitter<'_> {
    /// Puts the lanes in the frame, so that they take no register from the usual case.
    pub(super) fn keep_quotient(&mut self, value: Value) {
        let (mut guards, otherwise, join) = (Guards::default(), self.b.add_block(true), self.b.add_next());
        self.guard(value, &mut guards);
        guards.conditions.iter().for_each(|&condition| self.b.leave_if(condition, false, otherwise));
        let first = self.scalar(value);
        let steps = self.b.steps(self.b.ty(first).lane, self.shapes.stride(value).unwrap_or(0));
        let linear = self.b.binary(Add, first, steps);
        let home = self.reserve(self.b.ty(linear));
        self.b.save(self.frame, home, linear);
        self.b.jump(join);
        self.b.block = otherwise;
        let divided = self.compute(value, Self::recompute);
        self.b.save(self.frame, home, divided);
        self.b.enter(join);
        self.quotient_homes.insert(value, home);
    }
}
