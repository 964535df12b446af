//! Hides the patterns that NVIDIA's compiler gets wrong. It costs other drivers next to nothing.

use zonda_ir::BinaryOp::{Mul, SDiv, SMax, SMin, Sub};
use zonda_ir::{Builder, Conversion, Kernel, Op, Type, Value, passes};

use super::hidden;

pub fn hide_from_nvidia(kernel: &mut Kernel) {
    passes::rewrite(kernel, |ir, inst| {
        let (op, ty) = (ir.kernel[inst].op.clone(), ir.ty(inst));
        let is_integer = ty != Type::Bool && Type::int_of_width(ty.bits()) == Some(ty);
        let is = |kernel: &Kernel, value, number: i64| kernel.as_const(value) == Some(number as u64 & ty.mask());
        match op {
            // It does not round a number that is made narrower and then wider again.
            Op::Convert(Conversion::FResize, wide) if ir.ty(wide).bits() > ty.bits() => {
                let narrow = ir.convert(Conversion::FResize, wide, ty);
                let bits = ir.bits(narrow);
                let bits = hidden(ir, bits);
                Some(ir.convert(Conversion::Bitcast, bits, ty))
            }
            // It makes one operation of a choice between -1, 0 and 1, as in `Integer.compare`, and then fails on that.
            Op::Select(condition, a, b) if is_integer => {
                let [a, b] = hide_where(ir, [a, b], |kernel, arm| is(kernel, arm, 1) || is(kernel, arm, -1))?;
                Some(ir.select(condition, a, b))
            }
            // It forgets that the least number is its own negation, and so has a negative `abs`.
            Op::Binary(Sub, zero, x) if is(ir.kernel, zero, 0) => {
                let zero = hidden(ir, zero);
                Some(ir.binary(Sub, zero, x))
            }
            Op::Binary(op @ (Mul | SDiv), a, b) => {
                let [a, b] = hide_where(ir, [a, b], |kernel, operand| is(kernel, operand, -1))?;
                Some(ir.binary(op, a, b))
            }
            // It drops the minus from `max(a, max(b, -c))` when it makes that one instruction.
            Op::Binary(op @ (SMin | SMax), a, b) if ty == Type::I32 => {
                let [a, b] = hide_where(ir, [a, b], |kernel, it| matches!(kernel[it].op, Op::Binary(SMin | SMax, ..)))?;
                Some(ir.binary(op, a, b))
            }
            _ => None,
        }
    });
}

/// Nothing if neither is to be hidden.
fn hide_where(ir: &mut Builder, both: [Value; 2], test: impl Fn(&Kernel, Value) -> bool) -> Option<[Value; 2]> {
    let changed = both.map(|value| if test(ir.kernel, value) { hidden(ir, value) } else { value });
    (changed != both).then_some(changed)
}
