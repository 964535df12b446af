//! Sums, products, quotients and roots. Each computes as if its operands were finite, and then sees to the others.

use zonda_ir::{BinaryOp, Conversion, MathFunction, Type, UnaryOp};

use super::parts::{Format, Parts, is_negative, leading_zeros, magnitude, shift_sticky, sticky};
use crate::num::Num;

pub(crate) fn add<'a>(a: Num<'a>, b: Num<'a>) -> Num<'a> {
    let (f, size_a, size_b) = (Format::of(a), magnitude(a), magnitude(b));
    let (larger, smaller) = (size_a.max(size_b), size_a.min(size_b));
    let (high, low) = (Parts::of(larger), Parts::of(smaller));
    let [upper, lower] = [high, low].map(|parts| parts.significand << (f.lead - 1 - f.fraction_bits));
    let lower = shift_sticky(lower, high.exponent - low.exponent);
    let opposite = is_negative(a ^ b);
    let sum = opposite.select(upper - lower, upper + lower);
    // A subnormal result is exact, and is not shifted all the way.
    let shift = (leading_zeros(sum) - 1).min(high.exponent);
    let size = Parts { significand: sum << shift, exponent: high.exponent - shift + 1 }.packed(f.fraction_bits);
    let size = size.binary(BinaryOp::UMin, f.infinity).unless(larger.eq(f.infinity), f.infinity);
    let result = (size | (size_a.lt(size_b).select(b, a) & f.sign)).unless(sum.eq(0), a & b & f.sign);
    result.unless(larger.gt(f.infinity) | (opposite & smaller.eq(f.infinity)), f.nan)
}

pub(crate) fn multiply<'a>(a: Num<'a>, b: Num<'a>) -> Num<'a> {
    let (f, size_a, size_b) = (Format::of(a), magnitude(a), magnitude(b));
    let (x, y) = (Parts::normalized(size_a, f.top), Parts::normalized(size_b, f.lead));
    let significand = sticky(x.significand.binary(BinaryOp::UMulHi, y.significand), x.significand * y.significand);
    let size = Parts { significand, exponent: x.exponent + y.exponent - (f.bias - 1) }.raised().rounded(f);
    let (larger, is_zero) = (size_a.max(size_b), size_a.min(size_b).eq(0));
    let result = size.unless(is_zero, 0).unless(larger.eq(f.infinity), f.infinity) | ((a ^ b) & f.sign);
    result.unless(larger.gt(f.infinity) | (is_zero & larger.eq(f.infinity)), f.nan)
}

/// The `F32` of an integer that fits in an `I32`.
fn float(small: Num) -> Num {
    small.resize(Type::I32).convert(Conversion::SToF, Type::F32)
}

/// The whole part of an `F32` below 2^31, as an `I64`.
fn whole(float: Num) -> Num {
    float.convert(Conversion::FToS, Type::I32).resize(Type::I64)
}

/// Long division, with digits that are guessed from a float's reciprocal. For floats that is only the hardware's
/// estimate, which may be 2.5 ulp out.
pub(crate) fn divide<'a>(a: Num<'a>, b: Num<'a>) -> Num<'a> {
    let (f, size_a, size_b) = (Format::of(a), magnitude(a), magnitude(b));
    let (digits, digit_bits) = a.pick((2, 13), (3, 19));
    let [x, y] = [size_a, size_b].map(|size| Parts::normalized(size, f.fraction_bits));
    let divisor = y.significand;
    // The guess is a little low. So a digit is right or one too small, and the rest stays below twice the divisor.
    let guess: Box<dyn Fn(Num<'a>) -> Num<'a>> = if a.ty() == Type::I32 {
        let top = float(divisor);
        let inverse = top.like(2f64.powi(13) - 2f64.powi(-5)).roughly_over(top);
        Box::new(move |rest| (float(rest) * inverse).convert(Conversion::FToS, Type::I32))
    } else {
        let top = float(divisor >> 29);
        let inverse = whole(top.like(2f64.powi(53) - 2f64.powi(32)) / top);
        Box::new(move |rest| ((rest >> 24) * inverse) >> (82 - 24 - digit_bits))
    };
    let (mut quotient, mut rest) = (a.like(0), x.significand);
    for _ in 0..digits {
        let digit = guess(rest);
        // Both terms overflow, and their difference does not.
        rest = (rest << digit_bits) - digit * divisor;
        quotient = (quotient << digit_bits) + digit;
    }
    let short = rest.ge(divisor);
    let significand = quotient.unless(short, quotient + 1) << (f.lead - digits * digit_bits);
    let significand = sticky(significand, rest.unless(short, rest - divisor));
    let size = Parts { significand, exponent: x.exponent - y.exponent + f.bias }.raised().rounded(f);
    let (is_zero, is_infinite) = (size_a.eq(0) | size_b.eq(f.infinity), size_a.eq(f.infinity) | size_b.eq(0));
    let result = size.unless(is_zero, 0).unless(is_infinite, f.infinity) | ((a ^ b) & f.sign);
    result.unless(size_a.max(size_b).gt(f.infinity) | (is_zero & is_infinite), f.nan)
}

pub(crate) fn sqrt(a: Num) -> Num {
    let f = Format::of(a);
    let x = Parts::normalized(magnitude(a), f.fraction_bits);
    let twice_exponent = x.exponent + f.bias;
    let square = x.significand << (twice_exponent & 1);
    let (root, lead) = if a.ty() == Type::I32 { (root_of_single(square), 24) } else { (root_of_double(square), 55) };
    let rest = (square << (2 * lead - f.fraction_bits)) - root * root;
    let significand = sticky((root + rest.signed_shift(f.top)) << (f.lead - lead), rest);
    with_special_roots(a, Parts { significand, exponent: twice_exponent >> 1 }.packed(f.fraction_bits))
}

/// `root`, unless `a` is negative, zero or not finite.
pub(crate) fn with_special_roots<'a>(a: Num<'a>, root: Num<'a>) -> Num<'a> {
    let f = Format::of(a);
    root.unless(is_negative(a) | a.gt(f.infinity), f.nan).unless(magnitude(a).eq(0) | a.eq(f.infinity), a)
}

/// The floor or the ceiling of √(2^25 × square): the hardware's estimate, and one of Newton's steps on an exact rest.
fn root_of_single(square: Num) -> Num {
    let twice = float(square) * 2.0;
    let inverse = twice.build(|b| b.math(MathFunction::NativeRsqrt, &[twice.value]));
    let root = (twice * inverse * 2f64.powi(12)).convert(Conversion::FToS, Type::I32);
    let step = float((square << 25) - root * root) * (inverse * 2f64.powi(-13));
    root + step.unary(UnaryOp::Rint).convert(Conversion::FToS, Type::I32)
}

/// The floor or the ceiling of √(2^58 × square): a float's root, and two such steps.
fn root_of_double(square: Num) -> Num {
    let guess = float(square >> 30).sqrt();
    // About 2^56 / √square.
    let inverse = whole(guess.like(2f64.powi(41)) / guess);
    // These are within 2^6 of √square, and within 2 of 2^14 times that.
    let root = whole(guess * 2f64.powi(15));
    let root = (root << 14) + ((square - root * root).signed_shift(8) * inverse).signed_shift(35);
    (root << 15) + (((square << 28) - root * root).signed_shift(16) * inverse + (1 << 39)).signed_shift(40)
}
