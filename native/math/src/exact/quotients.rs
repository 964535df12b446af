//! Correctly rounded quotients and roots, from estimates and a fused multiply-add.
//!
//! Both work on numbers near 1, so nothing is subnormal. One of Newton's steps leaves the right result or its neighbour,
//! and exact rests then tell which.

use zonda_ir::{Conversion, MathFunction, Type};

use crate::num::Num;
use crate::soft::arithmetic;
use crate::soft::parts::{Format, Parts, magnitude};

pub(super) fn divide<'a>(a: Num<'a>, b: Num<'a>) -> Num<'a> {
    let (f, bits) = (Format::of(a), [a.bits(), b.bits()]);
    let [x, y] = bits.map(|bits| ((bits & ((1 << f.fraction_bits) - 1)) | a.like(1.0).bits()).float());
    let narrow = y.convert(Conversion::FResize, Type::F32);
    let mut inverse = narrow.like(1.0).roughly_over(narrow).convert(Conversion::FResize, y.ty());
    if y.ty() == Type::F64 {
        inverse = (-y).fma(inverse, 1.0).fma(inverse, inverse);
    }
    let rest = |quotient| (-y).fma(quotient, x);
    let near = rest(x * inverse).fma(inverse, x * inverse);
    let other = (near.bits() + (rest(near).bits().signed_shift(f.top) | 1)).float();
    let quotient = rest(other).abs().lt(rest(near).abs()).select(other, near);

    let [above, below] = bits.map(|bits| magnitude(bits) >> f.fraction_bits);
    let usual = (quotient.bits() + ((above - below) << f.fraction_bits)) | ((bits[0] ^ bits[1]) & f.sign);
    let is_normal = |exponent: Num<'a>| (exponent - 1).is_below(2 * f.bias);
    let exponent = (quotient.bits() >> f.fraction_bits) + above - below;
    // The least normal exponent is left out, since the quotient may have been rounded up to it with too many bits.
    let is_usual = is_normal(above) & is_normal(below) & (exponent - 2).is_below(2 * f.bias - 1);
    let [result] = (!is_usual).rarely([usual], || [arithmetic::divide(bits[0], bits[1])]);
    result.float()
}

pub(super) fn sqrt(a: Num) -> Num {
    let f = Format::of(a);
    let Parts { significand, exponent } = Parts::normalized(magnitude(a.bits()), f.fraction_bits);
    let twice_exponent = exponent + f.bias;
    let square = (significand + (((twice_exponent & 1) + (f.bias - 1)) << f.fraction_bits)).float();
    let narrow = square.convert(Conversion::FResize, Type::F32);
    let mut inverse =
        narrow.build(|b| b.math(MathFunction::NativeRsqrt, &[narrow.value])).convert(Conversion::FResize, a.ty());
    if a.ty() == Type::F64 {
        inverse = (-(square * inverse)).fma(inverse * 0.5, 0.5).fma(inverse, inverse);
    }
    let guess = square * inverse;
    let near = (-guess).fma(guess, square).fma(inverse * 0.5, guess);
    // Tuckerman's test: the square lies between the root's products with its two neighbours.
    let [lower, higher] = [-1, 1].map(|step| (near.bits() + step).float());
    let root =
        (-lower).fma(near, square).gt(0.0).select(near, lower).unless((-higher).fma(near, square).gt(0.0), higher);
    let scaled = root.bits() + (((twice_exponent >> 1) - f.bias) << f.fraction_bits);
    arithmetic::with_special_roots(a.bits(), scaled).float()
}
