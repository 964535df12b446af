//! Divides longs in a loop. Mesa writes out a step for each of the 64 bits, and runs short of registers for them.

use zonda_ir::BinaryOp::{AShr, Add, LShr, Mul, SDiv, SMax, SRem, Shl, Sub, UDiv, UMax, URem, Xor};
use zonda_ir::{Builder, Kernel, Op, Predicate, Type, UnaryOp, Value, passes};

/// A driver multiplies instead of dividing by a constant.
pub fn divide_longs(kernel: &mut Kernel) {
    passes::rewrite(kernel, |ir, inst| {
        let Op::Binary(op @ (SDiv | UDiv | SRem | URem), a, b) = ir.kernel[inst].op else { return None };
        if ir.ty(inst) != Type::I64 || ir.kernel.as_const(b).is_some() {
            return None;
        }
        let zero = ir.int(Type::I64, 0);
        let signs = [a, b].map(|it| if matches!(op, SDiv | SRem) { ir.binary_imm(AShr, it, 63) } else { zero });
        let [dividend, divisor] = [(a, signs[0]), (b, signs[1])].map(|(value, sign)| negated_if(ir, value, sign));
        let [quotient, remainder] = divide(ir, dividend, divisor);
        Some(match op {
            SRem | URem => negated_if(ir, remainder, signs[0]),
            _ => {
                let sign = ir.binary(Xor, signs[0], signs[1]);
                negated_if(ir, quotient, sign)
            }
        })
    });
}

/// `sign` is 0 or -1.
fn negated_if(ir: &mut Builder, value: Value, sign: Value) -> Value {
    let flipped = ir.binary(Xor, value, sign);
    ir.binary(Sub, flipped, sign)
}

/// Each turn divides the leading bits as ints, and rounds so that it never takes too much. That gives 15 bits of the
/// quotient, or all that is left of it once the remainder fits an int.
fn divide(ir: &mut Builder, dividend: Value, divisor: Value) -> [Value; 2] {
    // A division by zero may give anything, but must end.
    let (divisor, zero) = (ir.binary_imm(UMax, divisor, 1), ir.int(Type::I64, 0));
    let has_more = |ir: &mut Builder, state: &[Value]| ir.compare(Predicate::ULe, divisor, state[1]);
    let state = ir.loop_while(&[zero, dividend], has_more, |ir, state| {
        let (quotient, remainder) = (state[0], state[1]);
        let (above, below) = (bits_past(ir, remainder, 32), bits_past(ir, divisor, 16));
        let fits = ir.compare(Predicate::Eq, above, zero);
        let below = ir.select(fits, zero, below);
        let [top, bottom] = [(remainder, above), (divisor, below)].map(|(value, dropped)| {
            let leading = ir.binary(LShr, value, dropped);
            ir.resize(leading, Type::I32, false)
        });
        let (is_whole, rounded) = (ir.compare(Predicate::Eq, below, zero), ir.binary_imm(Add, bottom, 1));
        let bottom = ir.select(is_whole, bottom, rounded);
        let estimate = ir.binary(UDiv, top, bottom);
        let estimate = ir.resize(estimate, Type::I64, false);
        let scaled = ir.binary(Shl, estimate, above);
        let step = ir.binary(LShr, scaled, below);
        let step = ir.binary_imm(UMax, step, 1);
        let taken = ir.binary(Mul, step, divisor);
        vec![ir.binary(Add, quotient, step), ir.binary(Sub, remainder, taken)]
    });
    [state[0], state[1]]
}

/// How many more bits than `kept` a number has.
fn bits_past(ir: &mut Builder, value: Value, kept: i64) -> Value {
    let (room, zeros) = (ir.int(Type::I64, 64 - kept), ir.unary(UnaryOp::Clz, value));
    let more = ir.binary(Sub, room, zeros);
    ir.binary_imm(SMax, more, 0)
}
