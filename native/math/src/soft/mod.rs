//! Doubles for devices that have none. A double becomes the `I64` of its bits, and each operation on it integer
//! arithmetic that gives IEEE 754's result. A NaN that is computed has no payload.
//!
//! No operation branches, so work-items stay together. A sum or a product takes about 60 instructions. The arithmetic also
//! takes the `I32` of a float, for what [`make_exact`](crate::make_exact) cannot leave to the hardware.

pub(crate) mod arithmetic;
pub(crate) mod convert;
pub(crate) mod fma;
pub(crate) mod parts;

use zonda_ir::analysis::Cfg;
use zonda_ir::{BinaryOp, Conversion, Kernel, Op, Predicate, Type, UnaryOp, passes};

use crate::num::{Context, Num};
use parts::{Format, is_negative, magnitude};

const SIGN: i64 = Format::DOUBLE.sign;
const INFINITY: i64 = Format::DOUBLE.infinity;

/// Whether the kernel has a double anywhere.
pub fn has_doubles(kernel: &Kernel) -> bool {
    let cfg = Cfg::new(kernel);
    let values = cfg.order().iter().flat_map(|&block| kernel[block].params.iter().chain(&kernel[block].insts));
    values.chain(&kernel.used_leaves(&cfg)).any(|&value| kernel.ty(value) == Type::F64)
}

/// Leaves no double in the kernel. It must have no [`Op::Precise`], and no atomic addition of doubles.
pub fn emulate_doubles(kernel: &mut Kernel) {
    crate::expand_doubles(kernel);
    // That leaves float operations on integers, which is how `lower` knows them.
    passes::retype(kernel, Type::F64, Type::I64);
    passes::rewrite(kernel, |builder, inst| {
        let (op, ty) = (builder.kernel[inst].op.clone(), builder.ty(inst));
        let operand = builder.ty(*op.operands().first()?);
        if ty != Type::I64 && operand != Type::I64 {
            return None;
        }
        Context::with(builder, true, |context| Some(lower(context, &op, ty)?.value))
    });
    // Operations on one double can share its parts.
    passes::simplify(kernel);
}

/// Emulates only the rounding of doubles to whole numbers.
pub fn emulate_rounding(kernel: &mut Kernel) {
    use UnaryOp::{Ceil, FTrunc, Floor, Rint};
    passes::rewrite(kernel, |builder, inst| match builder.kernel[inst].op {
        Op::Unary(op @ (Floor | Ceil | FTrunc | Rint), x) if builder.ty(x) == Type::F64 => {
            Context::with(builder, true, |context| Some(convert::to_whole(op, context.num(x).bits()).float().value))
        }
        _ => None,
    });
}

/// Of an instruction whose result or first operand is an `I64`. Gives nothing if that is a true integer.
fn lower<'a>(context: &'a Context<'a>, op: &Op, ty: Type) -> Option<Num<'a>> {
    let operands = op.operands();
    let [a, b] = [operands[0], operands[operands.len() - 1]].map(|value| context.num(value));
    Some(match *op {
        Op::Unary(UnaryOp::FNeg, _) => a ^ SIGN,
        Op::Unary(UnaryOp::FAbs, _) => magnitude(a),
        Op::Unary(UnaryOp::Sqrt, _) => arithmetic::sqrt(a),
        Op::Unary(op, _) if op.is_float() => convert::to_whole(op, a),
        Op::Binary(BinaryOp::FAdd, ..) => arithmetic::add(a, b),
        Op::Binary(BinaryOp::FSub, ..) => arithmetic::add(a, b ^ SIGN),
        Op::Binary(BinaryOp::FMul, ..) => arithmetic::multiply(a, b),
        Op::Binary(BinaryOp::FDiv, ..) => arithmetic::divide(a, b),
        Op::Binary(BinaryOp::FMin, ..) => (compare(Predicate::FLe, a, b) | magnitude(b).gt(INFINITY)).select(a, b),
        Op::Binary(BinaryOp::FMax, ..) => (compare(Predicate::FLe, b, a) | magnitude(b).gt(INFINITY)).select(a, b),
        Op::Binary(BinaryOp::CopySign, ..) => magnitude(a) | (b & SIGN),
        Op::Fma(_, factor, _) => fma::fma(a, context.num(factor), b),
        Op::Compare(predicate, ..) if predicate.is_float() => compare(predicate, a, b),
        Op::Convert(Conversion::Bitcast, _) if a.ty() == ty => a,
        Op::Convert(Conversion::FResize, _) if ty == Type::F32 => convert::to_float(a),
        Op::Convert(Conversion::FResize, _) => convert::from_float(a),
        Op::Convert(to @ (Conversion::FToS | Conversion::FToU), _) if a.ty() == Type::I64 => {
            convert::to_integer(a, ty, to == Conversion::FToS)
        }
        Op::Convert(from @ (Conversion::SToF | Conversion::UToF), _) if ty == Type::I64 => {
            convert::from_integer(a, from == Conversion::SToF)
        }
        _ => return None,
    })
}

pub(crate) fn compare<'a>(predicate: Predicate, a: Num<'a>, b: Num<'a>) -> Num<'a> {
    let Format { sign, infinity, .. } = Format::of(a);
    let ordered = a.like(infinity).ge(magnitude(a).max(magnitude(b)));
    // As signed integers these are in the numbers' order, with both zeros in one place.
    let [a, b] = [a, b].map(|x| x.unless(is_negative(x), x.like(sign) - x));
    match predicate {
        Predicate::FLt => ordered & a.lt(b),
        Predicate::FLe => ordered & b.ge(a),
        Predicate::FEq => ordered & a.eq(b),
        _ => !(ordered & a.eq(b)),
    }
}
