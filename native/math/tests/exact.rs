//! What `make_exact` leaves, on the worst hardware that it allows, against this processor. `ZONDA_MATH_SAMPLES` asks for
//! a longer run.

mod common;

use common::numbers::{EDGES, double, pattern, samples};
use fastrand::Rng;
use strum::IntoEnumIterator;
use zonda_ir::eval::{evaluate, float_bits, float_value};
use zonda_ir::{BinaryOp, Builder, Conversion, Kernel, MathFunction, Op, Predicate, Type, UnaryOp, Value, verify};
use zonda_math::{Floats, Hardware, make_exact};

const HARDWARE: [Floats; 3] = [
    Floats { keeps_subnormals: false, fuses: false },
    Floats { keeps_subnormals: false, fuses: true },
    Floats { keeps_subnormals: true, fuses: true },
];

fn flushed(ty: Type, bits: u64) -> u64 {
    let least = if ty == Type::F32 { f32::MIN_POSITIVE.into() } else { f64::MIN_POSITIVE };
    if ty.is_float() && float_value(ty, bits).abs() < least { bits & 1 << (ty.bits() - 1) } else { bits }
}

/// Some float within so many ulp of the right result.
fn estimate(right: f64, ulps: f64, random: &mut Rng) -> u64 {
    let (nearest, step) = (right as f32, f64::from(f32::EPSILON) * right.abs().log2().floor().exp2());
    let candidates = (-3..=3).map(|distance| f32::from_bits(nearest.to_bits().wrapping_add_signed(distance)));
    let allowed = Vec::from_iter(candidates.filter(|&it| (f64::from(it) - right).abs() <= ulps * step));
    random.choice(allowed).unwrap_or(nearest).to_bits().into()
}

fn on_hardware(kernel: &Kernel, inst: Value, get: &dyn Fn(Value) -> u64, floats: Floats, random: &mut Rng) -> u64 {
    let (op, ty) = (&kernel[inst].op, kernel.ty(inst));
    let only_moves = matches!(op, Op::Select(..) | Op::Convert(Conversion::Bitcast, _));
    let flush = |ty, bits| if floats.keeps_subnormals || only_moves { bits } else { flushed(ty, bits) };
    let operand = |value| flush(kernel.ty(value), get(value));
    let number = |index: usize| float_value(Type::F32, operand(op.operands()[index]));
    let result = match op {
        Op::Math(MathFunction::NativeDivide, _) => estimate(number(0) / number(1), 2.5, random),
        Op::Math(MathFunction::NativeRsqrt, _) => estimate(number(0).sqrt().recip(), 2.0, random),
        Op::Binary(BinaryOp::FDiv, ..) | Op::Unary(UnaryOp::Sqrt, _) => panic!("{op:?} is left"),
        Op::Fma(..) if !floats.fuses => panic!("{op:?} is left"),
        Op::Convert(Conversion::FResize, x) if ty == Type::F16 || kernel.ty(*x) == Type::F16 => {
            panic!("{op:?} is left")
        }
        _ => evaluate(kernel, op, ty, |value| Some(operand(value))).unwrap(),
    };
    flush(ty, result)
}

fn single(random: &mut Rng, near: u64) -> u64 {
    let exponents = [0, 254, 127, 64, 127 - 14, near >> 23 & 0xff, random.u64(..255)];
    let exponent = exponents[random.usize(..7)].saturating_add_signed(random.i64(-32..32) >> random.u32(..6));
    let size = match random.u32(..8) {
        0 => near.wrapping_add_signed(random.i64(-3..=3)),
        _ => exponent.min(255) << 23 | pattern(random) >> random.choice([0, 41]).unwrap() & ((1 << 23) - 1),
    };
    (size ^ u64::from(random.bool()) << 31) & Type::F32.mask()
}

/// The second lies near the first, and the third near their product, so that much cancels.
fn arguments(random: &mut Rng, ty: Type) -> [u64; 3] {
    let mut number = |near| match ty {
        _ if random.u32(..16) == 0 => float_bits(ty, EDGES[random.usize(..EDGES.len())]),
        Type::F16 => random.u64(..1 << 16),
        Type::F32 => single(random, near),
        _ => double(random, near),
    };
    let a = number(0);
    let b = number(a);
    [a, b, number(float_bits(ty, float_value(ty, a) * float_value(ty, b)))]
}

fn check(from: Type, to: Type, op: impl Fn(&mut Builder, [Value; 3]) -> Op) {
    let mut right = Kernel::new("f");
    let (operands, out) =
        (["a", "b", "c"].map(|it| right.add_argument(it, from)), right.add_argument("out", Type::GLOBAL_PTR));
    let mut ir = Builder::new(&mut right, Kernel::ENTRY);
    let op = op(&mut ir, operands);
    let mut result = ir.push(op.clone(), to);
    if to == Type::Bool {
        let [one, zero] = [1, 0].map(|bit| ir.int(Type::I32, bit));
        result = ir.select(result, one, zero);
    }
    ir.store(out, result);
    for floats in HARDWARE {
        let (mut exact, mut random) = (right.clone(), Rng::with_seed(1));
        make_exact(&mut exact, Hardware { single: floats, double: floats, converts_halves: false });
        verify(&exact).unwrap();
        for _ in 0..samples() / 5 {
            let case = arguments(&mut random, from);
            let expected = common::stored(&right, &case);
            let actual =
                common::stored_by(&exact, &case, |inst, get| on_hardware(&exact, inst, get, floats, &mut random));
            let both =
                |test: fn(f64) -> bool| to.is_float() && [expected, actual].iter().all(|&it| test(float_value(to, it)));
            let either_zero = matches!(op, Op::Binary(BinaryOp::FMin | BinaryOp::FMax, ..)) && both(|x| x == 0.0);
            let is_right = expected == actual || both(f64::is_nan) || either_zero;
            assert!(is_right, "{op:?} of {case:x?} is {expected:x}, and {actual:x} with {floats:?}");
        }
    }
}

#[test]
fn arithmetic() {
    for ty in [Type::F32, Type::F64] {
        for op in BinaryOp::iter().filter(|op| op.is_float() && !op.is_abstract()) {
            check(ty, ty, |_, [a, b, _]| Op::Binary(op, a, b));
        }
        check(ty, ty, |_, [a, b, c]| Op::Fma(a, b, c));
    }
}

#[test]
fn roots_signs_and_whole_numbers() {
    for ty in [Type::F32, Type::F64] {
        UnaryOp::iter().filter(|op| op.is_float()).for_each(|op| check(ty, ty, |_, [a, ..]| Op::Unary(op, a)));
    }
}

#[test]
fn comparisons() {
    for ty in [Type::F32, Type::F64] {
        for predicate in Predicate::iter().filter(|predicate| predicate.is_float()) {
            check(ty, Type::Bool, |_, [a, b, _]| Op::Compare(predicate, a, b));
        }
    }
}

#[test]
fn constants_need_fewer_guards() {
    for constant in [0.0, f32::MIN_POSITIVE.into(), 2f64.powi(-95)] {
        check(Type::F32, Type::Bool, |ir, [a, ..]| Op::Compare(Predicate::FLt, a, ir.float(Type::F32, constant)));
        check(Type::F32, Type::F32, |ir, [a, ..]| Op::Binary(BinaryOp::FSub, a, ir.float(Type::F32, constant)));
    }
}

#[test]
fn casts() {
    for other in [Type::F16, Type::F64] {
        check(other, Type::F32, |_, [a, ..]| Op::Convert(Conversion::FResize, a));
        check(Type::F32, other, |_, [a, ..]| Op::Convert(Conversion::FResize, a));
    }
}
