//! Moves arithmetic on 8 and 16 bits to `I32`. What is left of those types lives in the low end of a 32-bit lane.

use zonda_ir::BinaryOp::{self, *};
use zonda_ir::passes::Replacements;
use zonda_ir::{Builder, Conversion, Kernel, Op, Predicate, Type, UnaryOp, Value};

use crate::isa::Generator;

pub(super) fn widen(kernel: &mut Kernel, generator: Generator) {
    let mut replacements = Replacements::default();
    for block in kernel.block_ids() {
        for value in std::mem::take(&mut kernel[block].insts) {
            match rewrite(&mut Builder::new(kernel, block), value, generator) {
                Some(new) => replacements.add(value, new),
                None => kernel[block].insts.push(value),
            }
        }
    }
    replacements.apply(kernel);
}

fn is_narrow(ty: Type) -> bool {
    matches!(ty, Type::I8 | Type::I16)
}

fn rewrite(b: &mut Builder, value: Value, generator: Generator) -> Option<Value> {
    let ty = b.ty(value);
    let bits = i64::from(ty.bits());
    let wide = match b.kernel[value].op {
        Op::Unary(op, a) if is_narrow(ty) => {
            let a = b.resize(a, Type::I32, false);
            let a = if op == UnaryOp::Ctz { b.binary_imm(Or, a, 1 << bits) } else { a };
            let result = b.unary(op, a);
            if op == UnaryOp::Clz { b.binary_imm(Sub, result, 32 - bits) } else { result }
        }
        Op::Binary(op, x, y) if is_narrow(ty) => {
            let signed = matches!(op, SMulHi | SDiv | SRem | AShr | SMin | SMax);
            let [x, y] = [x, y].map(|operand| b.resize(operand, Type::I32, signed));
            let takes_high = matches!(op, SMulHi | UMulHi);
            let result = b.binary(if takes_high { Mul } else { op }, x, y);
            if takes_high { b.binary_imm(LShr, result, bits) } else { result }
        }
        Op::Compare(predicate, x, y) if is_narrow(b.ty(x)) => {
            let signed = matches!(predicate, Predicate::SLt | Predicate::SLe);
            let [x, y] = [x, y].map(|operand| b.resize(operand, Type::I32, signed));
            return Some(b.compare(predicate, x, y));
        }
        Op::Convert(Conversion::FResize, _) if generator.converts_halves() => return None,
        Op::Convert(Conversion::FResize, a) if ty == Type::F16 => return Some(float_to_half(b, a)),
        Op::Convert(Conversion::FResize, a) if b.ty(a) == Type::F16 => return Some(half_to_float(b, a)),
        Op::Binary(op, x, y) if ty == Type::I64 => return hidden_extension(b, op, x, y),
        _ => return None,
    };
    Some(b.resize(wide, ty, false))
}

/// LLVM writes the extension of a 32-bit index as shifts or a mask, which would hide that it is consecutive.
fn hidden_extension(b: &mut Builder, op: BinaryOp, x: Value, y: Value) -> Option<Value> {
    let shifted = |b: &Builder, value: Value| match b.kernel[value].op {
        Op::Binary(Shl, low, by) if b.kernel.as_const(by) == Some(32) => Some(low),
        _ => None,
    };
    let (low, added) = match (op, b.kernel.as_const(y)?, &b.kernel[x].op) {
        (And, 0xffff_ffff, _) => (x, 0),
        (AShr, 32, &Op::Binary(Add, inner, constant)) => (shifted(b, inner)?, b.kernel.as_const(constant)? >> 32),
        (AShr, 32, _) => (shifted(b, x)?, 0),
        _ => return None,
    };
    let low = b.resize(low, Type::I32, false);
    let low = b.binary_imm(Add, low, added as i64);
    Some(b.resize(low, Type::I64, op == AShr))
}

/// `a op constant`, in floats, on the bits of a float.
fn float_step(b: &mut Builder, op: BinaryOp, bits: Value, constant: f64) -> Value {
    let (float, constant) = (b.convert(Conversion::Bitcast, bits, Type::F32), b.float(Type::F32, constant));
    let result = b.binary(op, float, constant);
    b.convert(Conversion::Bitcast, result, Type::I32)
}

fn half_to_float(b: &mut Builder, half: Value) -> Value {
    let bits = b.convert(Conversion::Bitcast, half, Type::I16);
    let bits = b.resize(bits, Type::I32, false);
    let (size, sign) = (b.binary_imm(And, bits, 0x7fff), b.binary_imm(And, bits, 0x8000));
    let moved = b.binary_imm(Shl, size, 13);
    let (normal, special) = (b.binary_imm(Add, moved, 112 << 23), b.binary_imm(Or, moved, 0xff << 23));
    let raised = b.binary_imm(Add, moved, 113 << 23);
    let subnormal = float_step(b, FSub, raised, 0.5f64.powi(14));
    let (is_subnormal, is_finite) =
        (b.compare_imm(Predicate::SLt, size, 0x400), b.compare_imm(Predicate::SLt, size, 0x7c00));
    let finite = b.select(is_subnormal, subnormal, normal);
    let (size, sign) = (b.select(is_finite, finite, special), b.binary_imm(Shl, sign, 16));
    let bits = b.binary(Or, size, sign);
    b.convert(Conversion::Bitcast, bits, Type::F32)
}

fn float_to_half(b: &mut Builder, float: Value) -> Value {
    let bits = b.convert(Conversion::Bitcast, float, Type::I32);
    let size = b.binary_imm(And, bits, 0x7fff_ffff);
    // Beside a half, a float has its last place where a subnormal half has, so the addition rounds.
    let aligned = float_step(b, FAdd, size, 0.5);
    let subnormal = b.binary_imm(Sub, aligned, 0x3f00_0000);
    let kept = b.binary_imm(LShr, size, 13);
    let (odd, rebiased) = (b.binary_imm(And, kept, 1), b.binary_imm(Add, size, 0xfff - (112 << 23)));
    let rounded = b.binary(Add, rebiased, odd);
    let normal = b.binary_imm(LShr, rounded, 13);
    let (infinite, mut half) = (b.int(Type::I32, 0x7c00), b.int(Type::I32, 0x7e00));
    for (below, value) in [(0x7f80_0001, infinite), (0x4780_0000, normal), (0x3880_0000, subnormal)] {
        let applies = b.compare_imm(Predicate::SLt, size, below);
        half = b.select(applies, value, half);
    }
    let top = b.binary_imm(LShr, bits, 16);
    let sign = b.binary_imm(And, top, 0x8000);
    let half = b.binary(Or, half, sign);
    let half = b.resize(half, Type::I16, false);
    b.convert(Conversion::Bitcast, half, Type::F16)
}
