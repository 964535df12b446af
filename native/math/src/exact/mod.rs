//! IEEE 754's results from hardware that promises less.
//!
//! Such hardware rounds sums, products and casts correctly. But its quotients and roots are a few ulp out, its
//! multiply-add may round twice, and it may take a subnormal operand or result for zero.

mod quotients;
mod subnormals;

use zonda_ir::{BinaryOp, Conversion, Kernel, Op, Predicate, Type, UnaryOp, passes};

use crate::num::{Context, Num};
use crate::soft::parts::{Format, magnitude};
use crate::soft::{arithmetic, convert, fma};

/// What the hardware does with numbers of one width.
#[derive(Clone, Copy, Debug, Default)]
pub struct Floats {
    pub keeps_subnormals: bool,
    /// Whether its multiply-add rounds once.
    pub fuses: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Hardware {
    pub single: Floats,
    pub double: Floats,
    /// Whether its casts to and from halves are exact.
    pub converts_halves: bool,
}

/// Leaves no `FDiv`, `Sqrt`, `FMin`, `FMax` or `CopySign`, and nothing else that this hardware would get wrong. The
/// estimates that it starts from are `NativeDivide`, within 2.5 ulp, and `NativeRsqrt`, within 2.
pub fn make_exact(kernel: &mut Kernel, hardware: Hardware) {
    // Doubles come first, since their quotients and roots start from those of floats.
    for (width, floats) in [(Type::F64, hardware.double), (Type::F32, hardware.single)] {
        passes::rewrite(kernel, |builder, inst| {
            let (op, ty) = (builder.kernel[inst].op.clone(), builder.ty(inst));
            let operand = builder.ty(*op.operands().first()?);
            if operand != width && !(operand == Type::F16 && width == Type::F32) {
                return None;
            }
            Context::with(builder, floats.fuses, |context| {
                let exact = match op {
                    Op::Convert(Conversion::FResize, x) => resize(context.num(x), ty, hardware),
                    _ => lower(context, &op, floats),
                };
                exact.map(|exact| exact.value)
            })
        });
    }
}

fn lower<'a>(context: &'a Context<'a>, op: &Op, floats: Floats) -> Option<Num<'a>> {
    let operands = op.operands();
    let [a, b] = [operands[0], operands[operands.len() - 1]].map(|value| context.num(value));
    let less = |a: Num<'a>, b| subnormals::compare(Predicate::FLt, a, b).filter(|_| !floats.keeps_subnormals);
    let sign = Format::of(a).sign;
    Some(match *op {
        Op::Binary(BinaryOp::FDiv, ..) if floats.fuses => quotients::divide(a, b),
        Op::Binary(BinaryOp::FDiv, ..) => arithmetic::divide(a.bits(), b.bits()).float(),
        Op::Unary(UnaryOp::Sqrt, _) if floats.fuses => quotients::sqrt(a),
        Op::Unary(UnaryOp::Sqrt, _) => arithmetic::sqrt(a.bits()).float(),
        Op::Fma(_, factor, _) if !floats.fuses => fma::fma(a.bits(), context.num(factor).bits(), b.bits()).float(),
        Op::Binary(BinaryOp::FMin, ..) => (less(b, a).unwrap_or_else(|| b.lt(a)) | a.is_nan()).select(b, a),
        Op::Binary(BinaryOp::FMax, ..) => (less(a, b).unwrap_or_else(|| a.lt(b)) | a.is_nan()).select(b, a),
        Op::Binary(BinaryOp::CopySign, ..) => (magnitude(a.bits()) | (b.bits() & sign)).float(),
        _ if floats.keeps_subnormals => return None,
        Op::Unary(UnaryOp::FNeg, _) => (a.bits() ^ sign).float(),
        Op::Unary(UnaryOp::FAbs, _) => magnitude(a.bits()).float(),
        Op::Unary(op, _) => subnormals::to_whole(op, a),
        Op::Binary(op @ (BinaryOp::FAdd | BinaryOp::FSub), ..) => subnormals::add(op, a, b),
        Op::Binary(BinaryOp::FMul, ..) => subnormals::multiply(a, b),
        Op::Fma(_, factor, _) => subnormals::multiply_add(a, context.num(factor), b),
        Op::Compare(predicate, ..) => subnormals::compare(predicate, a, b)?,
        _ => return None,
    })
}

fn resize(x: Num, to: Type, hardware: Hardware) -> Option<Num> {
    Some(match (x.ty(), to) {
        (Type::F16, _) | (_, Type::F16) if hardware.converts_halves => return None,
        (Type::F16, _) => {
            convert::widen(x.convert(Conversion::Bitcast, Type::I16).resize(Type::I32), Format::HALF).float()
        }
        (_, Type::F16) => convert::narrow(x.bits(), Format::HALF).resize(Type::I16).convert(Conversion::Bitcast, to),
        _ if hardware.single.keeps_subnormals => return None,
        (_, Type::F32) => subnormals::to_float(x),
        _ => subnormals::to_double(x),
    })
}
