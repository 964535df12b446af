//! The functions of OpenCL.std that are formulas over the IR's own operations.

use std::f64::consts::{FRAC_1_PI, LN_2, LOG2_10, LOG2_E, LOG10_2, PI};

use rspirv::spirv::OpenclStd100Op as Std;
use zonda_ir::{Builder, Conversion, Type, Value};

use super::formula::formula;
use super::formula::operations::*;

const INFINITY: f64 = f64::INFINITY;
const NAN: f64 = f64::NAN;

/// One component of a function that works on each component alike.
pub(super) fn componentwise(b: &mut Builder<'_>, function: Std, args: &[Value]) -> Option<Value> {
    integer(b, function, args).or_else(|| real(b, function, args)).or_else(|| approximate(b, function, args))
}

pub(super) fn bits_of(b: &mut Builder<'_>, value: Value) -> Value {
    let ty = Type::int_of_width(b.ty(value).bits());
    b.convert(Conversion::Bitcast, value, ty.unwrap_or(Type::I8))
}

fn integer(b: &mut Builder<'_>, function: Std, args: &[Value]) -> Option<Value> {
    let ty = b.ty(*args.first()?);
    let (bits, highest) = (i64::from(ty.bits()), (ty.mask() >> 1) as i64);
    let signed = matches!(function, Std::s_abs_diff | Std::s_clamp | Std::s_hadd | Std::s_rhadd | Std::s_mad_hi);
    let (min, max, shift, high) = if signed { (SMin, SMax, AShr, SMulHi) } else { (UMin, UMax, LShr, UMulHi) };
    Some(match (function, args) {
        (Std::s_abs, &[x]) => formula!(b, (SMax x (Sub 0 x))),
        (Std::u_abs, &[x]) => x,
        (Std::s_abs_diff | Std::u_abs_diff, &[x, y]) => formula!(b, (Sub (max x y) (min x y))),
        (Std::s_clamp | Std::u_clamp, &[x, low, top]) => formula!(b, (min (max x low) top)),
        (Std::s_hadd | Std::u_hadd, &[x, y]) => formula!(b, (Add (And x y) (shift (Xor x y) 1))),
        (Std::s_rhadd | Std::u_rhadd, &[x, y]) => formula!(b, (Sub (Or x y) (shift (Xor x y) 1))),
        (Std::s_mad_hi | Std::u_mad_hi, &[x, y, z]) => formula!(b, (Add (high x y) z)),
        (Std::s_mul24 | Std::u_mul24, &[x, y]) => formula!(b, (Mul x y)),
        (Std::s_mad24 | Std::u_mad24, &[x, y, z]) => formula!(b, (Add (Mul x y) z)),
        (Std::u_add_sat, &[x, y]) => formula!(b, (Add x (UMin y (Not x)))),
        (Std::u_sub_sat, &[x, y]) => formula!(b, (Sub x (UMin x y))),
        (Std::s_add_sat | Std::s_sub_sat, &[x, y]) => {
            let (op, agreeing) = if function == Std::s_add_sat { (Add, formula!(b, (Not y))) } else { (Sub, y) };
            let sum = formula!(b, (op x y));
            formula!(b, (If (SLt (And (Xor x agreeing) (Xor x sum)) 0) (Xor (AShr x {bits - 1}) highest) sum))
        }
        (Std::u_mad_sat, &[x, y, z]) => formula!(b, (If (Eq (UMulHi x y) 0) (Add z (UMin (Mul x y) (Not z))) {-1})),
        (Std::s_mad_sat, &[x, y, z]) => {
            let low = formula!(b, (Add (Mul x y) z));
            let upper = formula!(b, (Add (SMulHi x y) (AShr z {bits - 1})));
            let upper = formula!(b, (If (ULt low z) (Add upper 1) upper));
            formula!(b, (If (Eq upper (AShr low {bits - 1})) low (Xor (AShr upper {bits - 1}) highest)))
        }
        (Std::rotate, &[x, y]) => formula!(b, (Or (Shl x (And y {bits - 1})) (LShr x (And (Sub 0 y) {bits - 1})))),
        (Std::s_upsample | Std::u_upsample, &[upper, lower]) => {
            let wide = Type::int_of_width(2 * ty.bits())?;
            formula!(b, (Or (Shl {b.resize(upper, wide, false)} bits) {b.resize(lower, wide, false)}))
        }
        _ => return None,
    })
}

fn real(b: &mut Builder<'_>, function: Std, args: &[Value]) -> Option<Value> {
    let ty = b.ty(*args.first()?);
    Some(match (function, args) {
        (Std::fma | Std::mad, &[x, y, z]) => formula!(b, (Fma x y z)),
        (Std::acospi, &[x]) => formula!(b, (FMul (Acos x) FRAC_1_PI)),
        (Std::asinpi, &[x]) => formula!(b, (FMul (Asin x) FRAC_1_PI)),
        (Std::atanpi, &[x]) => formula!(b, (FMul (Atan x) FRAC_1_PI)),
        (Std::atan2pi, &[y, x]) => formula!(b, (FMul (Atan2 y x) FRAC_1_PI)),
        (Std::tanpi, &[x]) => formula!(b, (FDiv (Sinpi x) (Cospi x))),
        (Std::degrees, &[x]) => formula!(b, (FMul x {180.0 / PI})),
        (Std::radians, &[x]) => formula!(b, (FMul x {PI / 180.0})),
        (Std::fdim, &[x, y]) => formula!(b, (If (FLe x y) 0.0 (FSub x y))),
        (Std::fmin_common, &[x, y]) => formula!(b, (If (FLt y x) y x)),
        (Std::fmax_common, &[x, y]) => formula!(b, (If (FLt x y) y x)),
        (Std::fclamp, &[x, low, high]) => formula!(b, (FMin (FMax x low) high)),
        (Std::maxmag, &[x, y]) => formula!(b, (If (FLt (FAbs y) (FAbs x)) x (If (FLt (FAbs x) (FAbs y)) y (FMax x y)))),
        (Std::minmag, &[x, y]) => formula!(b, (If (FLt (FAbs x) (FAbs y)) x (If (FLt (FAbs y) (FAbs x)) y (FMin x y)))),
        (Std::mix, &[x, y, share]) => formula!(b, (FAdd x (FMul (FSub y x) share))),
        (Std::step, &[edge, x]) => formula!(b, (If (FLt x edge) 0.0 {b.float(ty, 1.0)})),
        (Std::smoothstep, &[from, to, x]) => {
            let t = formula!(b, (FMin (FMax (FDiv (FSub x from) (FSub to from)) 0.0) 1.0));
            formula!(b, (FMul (FMul t t) (FSub 3.0 (FAdd t t))))
        }
        (Std::sign, &[x]) => formula!(b, (If (FLt 0.0 (FAbs x)) (CopySign 1.0 x) (If (FEq x x) x 0.0))),
        (Std::nan, &[_]) => b.float(if ty == Type::I64 { Type::F64 } else { Type::F32 }, NAN),
        (Std::logb, &[x]) => {
            let exponent = formula!(b, (Ilogb x));
            let exponent = b.convert(Conversion::SToF, exponent, ty);
            formula!(b, (If (FEq x 0.0) {-INFINITY} (If (FLt (FAbs x) INFINITY) exponent (FAbs x))))
        }
        (Std::powr, &[x, y]) => {
            let exponent = formula!(b, (FMul y (Log x)));
            formula!(b, (If (FEq exponent exponent) (Pow (FAbs x) y) NAN))
        }
        (Std::pown, &[x, n]) => {
            // In two parts, since a float cannot hold every int.
            let low = formula!(b, (SRem n 256));
            let [high, low] = [formula!(b, (Sub n low)), low].map(|part| b.convert(Conversion::SToF, part, ty));
            let size = formula!(b, (FMul (Pow (FAbs x) high) (Pow (FAbs x) low)));
            formula!(b, (If (Eq (And n 1) 0) size (CopySign size x)))
        }
        (Std::rootn, &[x, n]) => {
            let degree = b.convert(Conversion::SToF, n, ty);
            let exponent = formula!(b, (FDiv 1.0 degree));
            let root = formula!(b, (Pow (FAbs x) exponent));
            // Makes up for the rounding of the exponent.
            let change = formula!(b, (FMul (FMul (Fma (FNeg exponent) degree 1.0) exponent) (Log (FAbs x))));
            let root = formula!(b, (If (FLt (FAbs (FMul root change)) INFINITY) (Fma root change root) root));
            formula!(b, (If (Eq (And n 1) 0) (If (Or (FLt x 0.0) (Eq n 0)) NAN root) (CopySign root x)))
        }
        _ => return None,
    })
}

/// The `native_` and `half_` functions, which take only floats.
fn approximate(b: &mut Builder<'_>, function: Std, args: &[Value]) -> Option<Value> {
    Some(match (function, args) {
        (Std::native_exp | Std::half_exp, &[x]) => formula!(b, (NativeExp2 (FMul x LOG2_E))),
        (Std::native_exp10 | Std::half_exp10, &[x]) => formula!(b, (NativeExp2 (FMul x LOG2_10))),
        (Std::native_log, &[x]) => formula!(b, (FMul (NativeLog2 x) LN_2)),
        (Std::native_log10, &[x]) => formula!(b, (FMul (NativeLog2 x) LOG10_2)),
        (Std::native_powr, &[x, y]) => formula!(b, (NativeExp2 (FMul y (NativeLog2 x)))),
        (Std::native_recip | Std::half_recip, &[x]) => formula!(b, (NativeDivide 1.0 x)),
        (Std::native_tan, &[x]) => formula!(b, (NativeDivide (NativeSin x) (NativeCos x))),
        (Std::half_divide, &[x, y]) => formula!(b, (FDiv x y)),
        (Std::half_powr, &[_, _]) => real(b, Std::powr, args)?,
        (Std::half_sqrt, &[x]) => formula!(b, (NativeSqrt x)),
        (Std::half_rsqrt, &[x]) => formula!(b, (NativeRsqrt x)),
        (Std::half_exp2, &[x]) => formula!(b, (NativeExp2 x)),
        (Std::half_log, &[x]) => formula!(b, (Log x)),
        (Std::half_log2, &[x]) => formula!(b, (Log2 x)),
        (Std::half_log10, &[x]) => formula!(b, (Log10 x)),
        (Std::half_sin, &[x]) => formula!(b, (Sin x)),
        (Std::half_cos, &[x]) => formula!(b, (Cos x)),
        (Std::half_tan, &[x]) => formula!(b, (Tan x)),
        _ => return None,
    })
}

/// One component of a function that gives a result, and stores a second one.
pub(super) fn twofold(b: &mut Builder<'_>, function: Std, args: &[Value]) -> Option<[Value; 2]> {
    let ty = b.ty(*args.first()?);
    Some(match (function, args) {
        (Std::sincos, &[x]) => [formula!(b, (Sin x)), formula!(b, (Cos x))],
        (Std::modf, &[x]) => {
            [formula!(b, (CopySign (If (FEq (FAbs x) INFINITY) 0.0 (FSub x (FTrunc x))) x)), formula!(b, (FTrunc x))]
        }
        (Std::fract, &[x]) => {
            let below_one = if ty == Type::F32 { 1f32.next_down().into() } else { 1f64.next_down() };
            let rest = formula!(b, (FSub x (Floor x)));
            let rest = formula!(b, (If (FLt below_one rest) below_one rest));
            [formula!(b, (If (Or (FEq (FAbs x) INFINITY) (FEq x 0.0)) (CopySign 0.0 x) rest)), formula!(b, (Floor x))]
        }
        (Std::frexp, &[x]) => {
            let exponent = formula!(b, (If (And (FLt (FAbs x) INFINITY) (FNe x 0.0)) (Add (Ilogb x) 1) 0));
            [formula!(b, (Ldexp x (Sub 0 exponent))), exponent]
        }
        (Std::remquo, &[x, y]) => {
            let (size, unit) = (formula!(b, (FAbs x)), formula!(b, (FAbs y)));
            let turns = formula!(b, (FDiv (Fmod size (FMul unit 128.0)) unit));
            let count = formula!(b, (Rint (FSub turns (FDiv (Remainder size unit) unit))));
            let count = formula!(b, (And {b.convert(Conversion::FToS, count, Type::I32)} 127));
            let negative = formula!(b, (SLt (Xor {bits_of(b, x)} {bits_of(b, y)}) 0));
            [formula!(b, (Remainder x y)), formula!(b, (If negative (Sub 0 count) count))]
        }
        _ => return None,
    })
}

pub(super) fn dot(b: &mut Builder<'_>, x: &[Value], y: &[Value]) -> Option<Value> {
    let products: Vec<_> = x.iter().zip(y).map(|(&x, &y)| formula!(b, (FMul x y))).collect();
    products.into_iter().reduce(|sum, product| formula!(b, (FAdd sum product)))
}

/// The functions of whole vectors.
pub(super) fn geometric(b: &mut Builder<'_>, function: Std, args: &[Vec<Value>]) -> Option<Vec<Value>> {
    let length = |b: &mut Builder<'_>, x: &[Value]| {
        if matches!(function, Std::fast_length | Std::fast_distance | Std::fast_normalize) {
            return Some(formula!(b, (Sqrt {dot(b, x, x)?})));
        }
        let first = formula!(b, (FAbs {*x.first()?}));
        Some(x[1..].iter().fold(first, |length, &next| formula!(b, (Hypot length next))))
    };
    Some(match (function, args) {
        (Std::length | Std::fast_length, [x]) => vec![length(b, x)?],
        (Std::distance | Std::fast_distance, [x, y]) => {
            let difference: Vec<_> = x.iter().zip(y).map(|(&x, &y)| formula!(b, (FSub x y))).collect();
            vec![length(b, &difference)?]
        }
        (Std::normalize | Std::fast_normalize, [x]) => {
            let length = length(b, x)?;
            x.iter().map(|&x| formula!(b, (If (FEq length 0.0) x (FDiv x length)))).collect()
        }
        (Std::cross, [x, y]) if x.len() >= 3 && y.len() == x.len() => {
            let pairs = [(1, 2), (2, 0), (0, 1)];
            let mut cross = pairs.map(|(i, j)| formula!(b, (FSub (FMul {x[i]} {y[j]}) (FMul {x[j]} {y[i]})))).to_vec();
            cross.resize(x.len(), b.float(b.ty(x[0]), 0.0));
            cross
        }
        _ => return None,
    })
}
