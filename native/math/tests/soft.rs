//! Doubles in software against this processor's own. `ZONDA_MATH_SAMPLES` asks for a longer run.

mod common;

use common::numbers::{EDGES, double, pattern, samples};
use fastrand::Rng;
use strum::IntoEnumIterator;
use zonda_ir::eval::float_value;
use zonda_ir::{BinaryOp, Builder, Conversion, Kernel, MathFunction, Op, Predicate, Type, UnaryOp, Value, verify};
use zonda_math::{Target, emulate_doubles, expand, expand_precise, has_doubles};

/// The second lies near the first, and the third near their product, so that much cancels.
fn arguments(random: &mut Rng, ty: Type) -> [u64; 3] {
    let a = double(random, 0);
    let b = double(random, a);
    match ty {
        Type::F64 => [a, b, double(random, (f64::from_bits(a) * f64::from_bits(b)).to_bits())],
        Type::F32 if random.bool() => [(f64::from_bits(a) as f32).to_bits().into(); 3],
        _ => [pattern(random) & ty.mask(); 3],
    }
}

/// Compares a kernel that stores `op` of its three arguments with the same in software.
fn check(from: Type, to: Type, samples: usize, op: impl Fn([Value; 3]) -> Op) {
    let mut hard = Kernel::new("f");
    let op = op(["a", "b", "c"].map(|name| hard.add_argument(name, from)));
    let out = hard.add_argument("out", Type::GLOBAL_PTR);
    let mut builder = Builder::new(&mut hard, Kernel::ENTRY);
    let mut result = builder.push(op.clone(), to);
    if to == Type::Bool {
        let [one, zero] = [1, 0].map(|bit| builder.int(Type::I32, bit));
        result = builder.select(result, one, zero);
    }
    builder.store(out, result);
    expand_precise(&mut hard);
    let mut soft = hard.clone();
    expand(&mut hard, Target { fast_fma: true, kept: &[] });
    emulate_doubles(&mut soft);
    verify(&soft).unwrap();
    assert!(has_doubles(&hard) && !has_doubles(&soft), "{op:?}");

    let signed_edges = || EDGES.iter().flat_map(|&x| [x, -x]).map(f64::to_bits);
    let mut cases = vec![[0; 3]];
    for index in 0..if from == Type::F64 { op.operands().len() } else { 0 } {
        let with = |mut case: [u64; 3], edge| {
            case[index] = edge;
            case
        };
        cases = cases.iter().flat_map(|&case| signed_edges().map(move |edge| with(case, edge))).collect();
    }
    let mut random = Rng::with_seed(1);
    for case in cases.into_iter().chain((0..samples).map(|_| arguments(&mut random, from))) {
        let [expected, actual] = [&hard, &soft].map(|kernel| common::stored(kernel, &case));
        let both =
            |test: fn(f64) -> bool| to.is_float() && [expected, actual].iter().all(|&it| test(float_value(to, it)));
        let either_zero = matches!(op, Op::Binary(BinaryOp::FMin | BinaryOp::FMax, ..)) && both(|x| x == 0.0);
        assert!(
            expected == actual || both(f64::is_nan) || either_zero,
            "{op:?} of {case:x?} is {expected:x}, not {actual:x}"
        );
    }
}

#[test]
fn arithmetic() {
    for op in BinaryOp::iter().filter(|op| op.is_float() && !op.is_abstract()) {
        check(Type::F64, Type::F64, samples(), |[a, b, _]| Op::Binary(op, a, b));
    }
}

#[test]
fn fused_multiply_add() {
    check(Type::F64, Type::F64, 4 * samples(), |[a, b, c]| Op::Fma(a, b, c));
}

#[test]
fn roots_signs_and_whole_numbers() {
    for op in UnaryOp::iter().filter(|op| op.is_float()) {
        check(Type::F64, Type::F64, samples(), |[a, ..]| Op::Unary(op, a));
    }
}

#[test]
fn comparisons() {
    for predicate in Predicate::iter().filter(|predicate| predicate.is_float()) {
        check(Type::F64, Type::Bool, samples(), |[a, b, _]| Op::Compare(predicate, a, b));
    }
}

#[test]
fn casts() {
    use Conversion::{Bitcast, FResize, FToS, FToU, SToF, UToF};
    let integers = [Type::I32, Type::I64].into_iter().flat_map(|ty| [(ty, SToF, FToS), (ty, UToF, FToU)]);
    for (ty, to_double, from_double) in integers.chain([(Type::F32, FResize, FResize), (Type::I64, Bitcast, Bitcast)]) {
        check(ty, Type::F64, samples(), |[a, ..]| Op::Convert(to_double, a));
        check(Type::F64, ty, samples(), |[a, ..]| Op::Convert(from_double, a));
    }
}

#[test]
fn functions_give_the_bits_that_they_do_in_hardware() {
    use MathFunction::{Exp, Fmod, Remainder, Round};
    let samples = samples() / 200;
    for function in MathFunction::PRECISE {
        check(Type::F64, Type::F64, samples, |all| Op::Precise(function, all[..function.arity()].into()));
    }
    for function in [Exp, Fmod, Remainder, Round] {
        check(Type::F64, Type::F64, samples, |all| Op::Math(function, all[..function.arity()].into()));
    }
}
