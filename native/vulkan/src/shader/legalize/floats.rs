//! What [`zonda_math::make_exact`] leaves: atomics, casts to integers, and a fault of some drivers.

use zonda_ir::{AtomicOp, BinaryOp, Conversion, Kernel, MathFunction, Op, Predicate, Type, passes};

use super::{hidden_zero, replace_leaves};
use crate::shader::Target;

pub fn float_atomics(kernel: &mut Kernel, target: &Target) {
    passes::rewrite(kernel, |ir, inst| {
        let Op::Atomic { op: AtomicOp::FAdd, pointer, value } = ir.kernel[inst].op else { return None };
        if !(target.float_atomic_add && ir.ty(value) == Type::F32 && ir.ty(pointer) == Type::GLOBAL_PTR) {
            return Some(passes::swap_loop(ir, pointer, ir.ty(value), |ir, old| ir.binary(BinaryOp::FAdd, old, value)));
        }
        Some(passes::add_keeping_subnormals(ir, pointer, value))
    });
}

/// A shader's cast of NaN, or of a number out of range, is undefined.
pub fn saturate_casts(kernel: &mut Kernel) {
    passes::rewrite(kernel, |ir, inst| {
        let Op::Convert(cast @ (Conversion::FToS | Conversion::FToU), x) = ir.kernel[inst].op else { return None };
        let (to, is_signed) = (ir.ty(inst), cast == Conversion::FToS);
        let highest = (to.mask() >> u32::from(is_signed)) as i64;
        let beyond = 2f64.powi(to.bits() as i32 - i32::from(is_signed));
        let [bottom, top] = [if is_signed { -beyond } else { -1.0 }, beyond].map(|it| ir.float(ir.ty(x), it));
        let cases = [
            (ir.compare(Predicate::FLe, top, x), highest),
            (ir.compare(Predicate::FLe, x, bottom), !highest),
            (ir.compare(Predicate::FNe, x, x), 0),
        ];
        Some(cases.into_iter().fold(ir.convert(cast, x, to), |result, (holds, instead)| {
            let instead = ir.int(to, instead);
            ir.select(holds, instead, result)
        }))
    });
}

pub fn fuse_products_with_zero(kernel: &mut Kernel) {
    passes::rewrite(kernel, |ir, inst| {
        let Op::Binary(BinaryOp::FMul, a, b) = ir.kernel[inst].op else { return None };
        let zero = ir.float(ir.ty(a), -0.0);
        Some(ir.fma(a, b, zero))
    });
}

/// Mesa's compiler, which serves AMD's and Intel's GPUs too, may take the constant -0 for 0 when it matches a pattern such
/// as `c ? 1f : 0f`. Its values have no types, so it does the same to an integer with those bits. The software
/// driver also drops an addition of 0, which changes -0.
pub fn hide_zeros(kernel: &mut Kernel) {
    replace_leaves(kernel, |ir, leaf| {
        let ty = ir.ty(leaf);
        let word = Type::int_of_width(ty.bits()).filter(|word| word.bits() >= 16)?;
        let known =
            ir.kernel.as_const(leaf).filter(|&bits| bits == 1 << (ty.bits() - 1) || bits == 0 && ty.is_float())?;
        let zero = hidden_zero(ir);
        let zero = ir.resize(zero, word, false);
        let bits = ir.binary_imm(BinaryOp::Or, zero, known as i64);
        Some(ir.convert(Conversion::Bitcast, bits, ty))
    });
}

/// Moves each estimate of a quotient or a root up or down, by as much as Vulkan allows.
pub fn spoil_estimates(kernel: &mut Kernel) {
    passes::rewrite(kernel, |ir, inst| {
        let (op, ulps) = match ir.kernel[inst].op {
            ref op @ Op::Math(MathFunction::NativeDivide | MathFunction::NativeSqrt, _) => (op.clone(), 2),
            ref op @ Op::Math(MathFunction::NativeRsqrt, _) => (op.clone(), 1),
            _ => return None,
        };
        let estimate = ir.push(op, Type::F32);
        let bits = ir.bits(estimate);
        let odd = ir.binary_imm(BinaryOp::And, bits, 1);
        let up = ir.binary_imm(BinaryOp::Mul, odd, 2 * ulps);
        let step = ir.binary_imm(BinaryOp::Sub, up, ulps);
        let moved = ir.binary(BinaryOp::Add, bits, step);
        // Zeros, infinities and what lies near them stay.
        let size = ir.binary_imm(BinaryOp::And, bits, i32::MAX.into());
        let above_least = ir.binary_imm(BinaryOp::Sub, size, 2 << 23);
        let is_usual = ir.compare_imm(Predicate::ULt, above_least, 252 << 23);
        let spoiled = ir.select(is_usual, moved, bits);
        Some(ir.convert(Conversion::Bitcast, spoiled, Type::F32))
    });
}
