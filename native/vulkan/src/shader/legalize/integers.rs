//! The operations on integers that a shader has only for 32 bits, or only for numbers above zero.

use zonda_ir::BinaryOp::{AShr, Add, And, LShr, Mul, Or, SDiv, SMax, SMin, SMulHi, SRem, Shl, Sub, UMax, UMin, UMulHi};
use zonda_ir::{Builder, Conversion, Kernel, Op, Predicate, Type, UnaryOp, Value, passes};

pub fn integers(kernel: &mut Kernel) {
    passes::rewrite(kernel, |ir, inst| {
        let ty = ir.ty(inst);
        Some(match ir.kernel[inst].op {
            Op::Binary(SRem, a, b) => {
                let quotient = ir.binary(SDiv, a, b);
                let whole = ir.binary(Mul, quotient, b);
                ir.binary(Sub, a, whole)
            }
            // NVIDIA's driver miscompiles some comparisons with such a maximum.
            Op::Binary(op @ (SMin | SMax | UMin | UMax), a, b) if ty == Type::I64 => {
                let is_less = ir.compare(if matches!(op, SMin | SMax) { Predicate::SLt } else { Predicate::ULt }, a, b);
                if matches!(op, SMin | UMin) { ir.select(is_less, a, b) } else { ir.select(is_less, b, a) }
            }
            Op::Binary(op @ (SMulHi | UMulHi), a, b) => high_product(ir, a, b, op == SMulHi),
            Op::Unary(op @ (UnaryOp::Popcount | UnaryOp::Clz | UnaryOp::Ctz), a) if ty != Type::I32 => {
                let count = if ty == Type::I64 { count_wide(ir, op, a) } else { count_narrow(ir, op, a) };
                ir.resize(count, ty, false)
            }
            Op::Shuffle { value, lane } if ty.bits() == 64 => {
                let bits = ir.bits(value);
                let [low, high] = halves(ir, bits).map(|value| {
                    let moved = ir.push(Op::Shuffle { value, lane }, Type::I32);
                    ir.resize(moved, Type::I64, false)
                });
                let high = ir.binary_imm(Shl, high, 32);
                let whole = ir.binary(Or, high, low);
                ir.convert(Conversion::Bitcast, whole, ty)
            }
            _ => return None,
        })
    });
}

/// The low one first.
fn halves(ir: &mut Builder, whole: Value) -> [Value; 2] {
    [whole, ir.binary_imm(LShr, whole, 32)].map(|half| ir.resize(half, Type::I32, false))
}

fn high_product(ir: &mut Builder, a: Value, b: Value, is_signed: bool) -> Value {
    let ty = ir.ty(a);
    if ty != Type::I64 {
        let [a, b] = [a, b].map(|factor| ir.resize(factor, Type::I64, is_signed));
        let product = ir.binary(Mul, a, b);
        let high = ir.binary_imm(LShr, product, ty.bits().into());
        return ir.resize(high, ty, false);
    }
    let [[a0, a1], [b0, b1]] = [a, b].map(|factor| halves(ir, factor).map(|half| ir.resize(half, ty, false)));
    // Each sum of a product and one carry fits.
    let mut plus_carry = |x, y, below| {
        let (product, carry) = (ir.binary(Mul, x, y), ir.binary_imm(LShr, below, 32));
        ir.binary(Add, product, carry)
    };
    let lowest = plus_carry(a0, b0, a0);
    let middle = plus_carry(a1, b0, lowest);
    let top = plus_carry(a1, b1, middle);
    let (other, kept) = (ir.binary(Mul, a0, b1), ir.binary_imm(And, middle, u32::MAX.into()));
    let other = ir.binary(Add, other, kept);
    let carry = ir.binary_imm(LShr, other, 32);
    let unsigned = ir.binary(Add, top, carry);
    [(a, b), (b, a)].into_iter().filter(|_| is_signed).fold(unsigned, |high, (factor, other)| {
        let sign = ir.binary_imm(AShr, factor, 63);
        let excess = ir.binary(And, sign, other);
        ir.binary(Sub, high, excess)
    })
}

fn count_wide(ir: &mut Builder, op: UnaryOp, a: Value) -> Value {
    let [low, high] = halves(ir, a).map(|half| ir.unary(op, half));
    let both = ir.binary(Add, low, high);
    if op == UnaryOp::Popcount {
        return both;
    }
    let first = if op == UnaryOp::Clz { high } else { low };
    let is_empty = ir.compare_imm(Predicate::Eq, first, 32);
    ir.select(is_empty, both, first)
}

fn count_narrow(ir: &mut Builder, op: UnaryOp, a: Value) -> Value {
    let (bits, wide) = (i64::from(ir.ty(a).bits()), ir.resize(a, Type::I32, false));
    let count = ir.unary(op, wide);
    if op == UnaryOp::Clz { ir.binary_imm(Sub, count, 32 - bits) } else { ir.binary_imm(UMin, count, bits) }
}
