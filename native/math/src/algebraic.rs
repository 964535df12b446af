//! Remainders, roots, and the functions that work on a float's representation.

use zonda_ir::{BinaryOp, Conversion, Type};

use crate::exp::scale;
use crate::num::{Num, Polynomial};

/// The cube root on [1, 8]; 2^-5.6.
const CBRT_GUESS: &[f64] = &[7.7775633e-1, 2.5696924e-1, -1.3362275e-2];

/// Splits a finite size above zero into a significand in [1, 2) and an `I32` exponent.
fn split(size: Num) -> (Num, Num) {
    let width = size.fraction_bits();
    let subnormal = size.lt(size.min_normal());
    let bits = size.unless(subnormal, size * (1i64 << width) as f64).bits();
    let exponent = (bits >> width).resize(Type::I32) - size.exponent_bias();
    (((bits & ((1 << width) - 1)) | size.like(1.0).bits()).float(), exponent.unless(subnormal, exponent - width))
}

/// `value * 2^exponent`, for an `I32` exponent of less than twice the bias.
fn scale_by<'a>(value: Num<'a>, exponent: Num<'a>) -> Num<'a> {
    scale(value, (exponent + 2 * value.exponent_bias()).resize(value.bits().ty()))
}

/// `result`, but `x` itself where it is zero, infinite or not a number.
fn where_finite_nonzero<'a>(x: Num<'a>, result: Num<'a>) -> Num<'a> {
    (x.is_finite() & x.ne(0.0)).select(result, x)
}

pub(crate) fn ilogb(x: Num) -> Num {
    let exponent = split(x.abs()).1.unless(x.eq(0.0), i64::from(i32::MIN));
    x.is_finite().select(exponent, i64::from(i32::MAX))
}

pub(crate) fn ldexp<'a>(x: Num<'a>, n: Num<'a>) -> Num<'a> {
    let (significand, exponent) = split(x.abs());
    let limit = x.exponent_bias() + x.fraction_bits() + 2;
    let clamp = |n: Num<'a>, limit: i64| n.binary(BinaryOp::SMax, -limit).binary(BinaryOp::SMin, limit);
    where_finite_nonzero(x, scale_by(significand, clamp(exponent + clamp(n, 2 * limit), limit)).copy_sign(x))
}

pub(crate) fn cbrt(x: Num) -> Num {
    let (significand, exponent) = split(x.abs());
    let third = ((exponent.convert(Conversion::SToF, Type::F32) + 1200.5) * (1.0 / 3.0))
        .convert(Conversion::FToS, Type::I32)
        - 400;
    let cube = scale_by(significand, exponent - third * 3);
    let mut root = cube.polynomial(&Polynomial { single: CBRT_GUESS, double: CBRT_GUESS });
    // Halley's steps triple the correct bits. The last step is Newton's, on an exact residual.
    for _ in 0..x.pick(1, 2) {
        let power = root * root * root;
        root = root * cube.mad(2.0, power) / power.mad(2.0, cube);
    }
    let (square, square_low) = root.exact_product(root);
    root = root - square_low.mad(root, square.fma(root, -cube)) / (square * 3.0);
    where_finite_nonzero(x, scale_by(root, third).copy_sign(x))
}

pub(crate) fn hypot<'a>(x: Num<'a>, y: Num<'a>) -> Num<'a> {
    let larger = x.abs().binary(BinaryOp::FMax, y.abs());
    let (limit, factor) = x.pick((2f64.powi(50), 2f64.powi(90)), (2f64.powi(450), 2f64.powi(600)));
    let by_size =
        |factor: f64| larger.gt(limit).select(x.like(1.0 / factor), 1.0).unless(larger.lt(1.0 / limit), factor);
    let (x, y) = (x * by_size(factor), y * by_size(factor));
    (x.mad(x, y * y).sqrt() * by_size(1.0 / factor)).unless(larger.eq(f64::INFINITY), larger)
}

pub(crate) fn nextafter<'a>(x: Num<'a>, y: Num<'a>) -> Num<'a> {
    let one = x.bits().like(1);
    let stepped = (x.bits() + x.lt(y).eq(x.gt(0.0)).select(one, -1)).float();
    stepped.unless(x.eq(0.0), one.float().copy_sign(y)).unless(x.eq(y), y).unless(x.is_nan() | y.is_nan(), f64::NAN)
}

pub(crate) fn round(x: Num) -> Num {
    let whole = x.trunc();
    whole.unless((x - whole).abs().ge(0.5), whole + x.like(1.0).copy_sign(x))
}

/// `size` modulo `divisor`, where their quotient fits in the fraction. That quotient is right or one too large.
fn modulo_near<'a>(size: Num<'a>, divisor: Num<'a>) -> Num<'a> {
    let rest = (-(size / divisor).trunc()).fma(divisor, size);
    rest.unless(rest.lt(0.0), rest + divisor)
}

/// `size` modulo `divisor`, neither of which is negative.
fn modulo<'a>(size: Num<'a>, divisor: Num<'a>) -> Num<'a> {
    let width = size.fraction_bits();
    let reach = divisor * (1i64 << width) as f64;
    let [size] = (size.ge(reach) & divisor.gt(0.0) & size.is_finite()).rarely([size], || {
        // Each round takes away multiples of the divisor times a power of two, some bits below the size.
        let step = split(divisor).0 * 0.5f64.powi(width as i32 - 2);
        let leading_bit = |size: Num<'a>| (size.bits() & (-1 << width)).float();
        [size.repeat(|size| modulo_near(size, step * leading_bit(size)), |size| size.ge(reach))]
    });
    modulo_near(size, divisor).unless(size.lt(divisor), size)
}

pub(crate) fn fmod<'a>(x: Num<'a>, y: Num<'a>) -> Num<'a> {
    modulo(x.abs(), y.abs()).copy_sign(x)
}

pub(crate) fn remainder<'a>(x: Num<'a>, y: Num<'a>) -> Num<'a> {
    // Reducing by twice the divisor keeps the quotient's parity, which decides a tie.
    let divisor = y.abs();
    let rest = modulo(x.abs(), divisor + divisor);
    let once = rest - divisor;
    let nearest = once.unless((once + once).ge(divisor), once - divisor);
    (rest + rest).gt(divisor).select(nearest, rest).flip_sign(x.bits())
}
