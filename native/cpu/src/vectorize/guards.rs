//! The scalar tests that show a guarded value to be linear, or a condition to be the same in all lanes.

use zonda_ir::BinaryOp::*;
use zonda_ir::{Conversion, Op, Predicate, Type, Value};

use super::Emitter;
use super::shapes::{Requirement, Shape};
use crate::lir::Var;

/// Scalar conditions that must all hold.
#[derive(Default)]
pub(super) struct Guards {
    pub conditions: Vec<Var>,
    covered: Vec<Value>,
}

impl Emitter<'_> {
    /// Where a guarded value is linear, it equals this operand.
    pub(super) fn usual_operand(&self, value: Value) -> Option<Value> {
        let op = &self.kernel[value].op;
        match *op {
            _ if self.shapes.exact_stride(op).is_some() => None,
            Op::Binary(SMin | SMax | UMin | UMax, a, b) => Some(if self.shapes.is_level(a) { b } else { a }),
            Op::Select(condition, a, b) => {
                self.shapes.likely_side(condition, a, b).map(|side| if side { a } else { b })
            }
            _ => None,
        }
    }

    /// Adds what makes `value` linear.
    pub(super) fn guard(&mut self, value: Value, guards: &mut Guards) {
        if !matches!(self.shapes.of(value), Shape::Guarded { .. }) || guards.covered.contains(&value) {
            return;
        }
        guards.covered.push(value);
        let op = &self.kernel[value].op;
        if let (Some(usual), &Op::Select(condition, then, _)) = (self.usual_operand(value), op) {
            self.guard(usual, guards);
            return self.guard_condition(condition, usual == then, guards);
        }
        op.operands().into_iter().for_each(|operand| self.guard(operand, guards));
        if self.shapes.exact_stride(op).is_some() {
            return;
        }
        match *op {
            Op::Convert(conversion, a) => self.guard_no_wrap(a, conversion == Conversion::SExt, guards),
            Op::Binary(op, a, b) => {
                let (rising, limit) = if self.shapes.is_level(a) { (b, a) } else { (a, b) };
                let predicate = if matches!(op, SMin | SMax) { Predicate::SLe } else { Predicate::ULe };
                match op {
                    SMin | UMin => self.guard_compare(predicate, rising, limit, guards),
                    SMax | UMax => self.guard_compare(predicate, limit, rising, guards),
                    And | LShr | AShr => self.guard_low_bits(op == And, rising, limit, guards),
                    _ => self.guard_remainder(op == SRem || op == SDiv, rising, limit, guards),
                }
            }
            _ => unreachable!("no other operation is guarded"),
        }
    }

    /// Adds what makes `condition` be `wanted` in every lane. It must be decidable.
    pub(super) fn guard_condition(&mut self, condition: Value, wanted: bool, guards: &mut Guards) {
        for requirement in self.shapes.requirements(condition, wanted).expect("the condition is decidable") {
            match requirement {
                Requirement::Uniform(condition, wanted) => {
                    let condition = self.scalar(condition);
                    guards.conditions.push(if wanted { condition } else { self.b.not(condition) });
                }
                Requirement::Compare(predicate, a, b) => {
                    self.guard(a, guards);
                    self.guard(b, guards);
                    self.guard_compare(predicate, a, b, guards);
                }
            }
        }
    }

    /// From the first lane to the last.
    fn span(&self, value: Value) -> i64 {
        self.shapes.stride(value).unwrap_or(0) * i64::from(self.b.width() - 1)
    }

    fn guard_no_wrap(&mut self, value: Value, signed: bool, guards: &mut Guards) {
        let (first, span) = (self.scalar(value), self.span(value));
        let highest = self.b.ty(first).lane.mask() >> u32::from(signed);
        let predicate = if signed { Predicate::SLe } else { Predicate::ULe };
        if span > 0 {
            guards.conditions.push(self.b.compare_imm(predicate, first, (highest - span as u64) as i64));
        }
    }

    fn guard_compare(&mut self, predicate: Predicate, a: Value, b: Value, guards: &mut Guards) {
        let (left, right) = (self.scalar(a), self.scalar(b));
        let holds = if predicate == Predicate::Ne {
            let (rising, level) = if self.span(a) > 0 { (left, right) } else { (right, left) };
            let distance = self.b.binary(Sub, level, rising);
            let span = self.b.int(self.b.ty(left).lane, self.span(a) + self.span(b));
            self.b.compare(Predicate::ULt, span, distance)
        } else {
            let signed = matches!(predicate, Predicate::SLt | Predicate::SLe);
            self.guard_no_wrap(a, signed, guards);
            self.guard_no_wrap(b, signed, guards);
            let last = self.b.binary_imm(Add, left, self.span(a));
            self.b.compare(predicate, last, right)
        };
        guards.conditions.push(holds);
    }

    /// The low bits of `value`, which `limit` masks or counts, do not carry.
    fn guard_low_bits(&mut self, is_mask: bool, value: Value, limit: Value, guards: &mut Guards) {
        let first = self.scalar(value);
        let lane: Type = self.b.ty(first).lane;
        let mask = match self.kernel.as_const(limit) {
            Some(bits) => self.b.int(lane, if is_mask { bits as i64 } else { (1 << bits) - 1 }),
            None => {
                let mask = self.scalar(limit);
                let next = self.b.binary_imm(Add, mask, 1);
                let gaps = self.b.binary(And, mask, next);
                guards.conditions.push(self.b.compare_imm(Predicate::Eq, gaps, 0));
                mask
            }
        };
        let low = self.b.binary(And, first, mask);
        let (room, span) = (self.b.binary(Sub, mask, low), self.b.int(lane, self.span(value)));
        guards.conditions.push(self.b.compare(Predicate::ULe, span, room));
    }

    /// All lanes of `value` have the same quotient.
    fn guard_remainder(&mut self, signed: bool, value: Value, divisor: Value, guards: &mut Guards) {
        let (first, divisor, span) = (self.scalar(value), self.scalar(divisor), self.span(value));
        let lane = self.b.ty(first).lane;
        let (remainder, span_var) =
            (self.b.binary(if signed { SRem } else { URem }, first, divisor), self.b.int(lane, span));
        let room = self.b.binary(Sub, divisor, remainder);
        guards.conditions.extend([
            self.b.compare_imm(Predicate::ULe, first, (lane.mask() >> 1) as i64 - span),
            self.b.compare(Predicate::SLt, span_var, divisor),
            self.b.compare(Predicate::SLt, span_var, room),
        ]);
    }
}
