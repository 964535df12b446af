//! Casts, and rounding to whole numbers.

use zonda_ir::{BinaryOp, Conversion, Type, UnaryOp};

use super::parts::{Format, Parts, is_negative, leading_zeros, magnitude, sticky};
use crate::num::Num;

const SIGN: i64 = Format::DOUBLE.sign;
const FRACTION_BITS: i64 = Format::DOUBLE.fraction_bits;
const BIAS: i64 = Format::DOUBLE.bias;
const INFINITY: i64 = Format::DOUBLE.infinity;
const ONE: i64 = BIAS << FRACTION_BITS;
const HALF: i64 = (BIAS - 1) << FRACTION_BITS;

/// `op` is one of the four ways to round.
pub(crate) fn to_whole(op: UnaryOp, x: Num) -> Num {
    let size = magnitude(x);
    let whole_bits = ((size >> FRACTION_BITS) - BIAS).max(0).min(FRACTION_BITS);
    let fraction = x.like((1 << FRACTION_BITS) - 1) >> whole_bits;
    // What is added before the fraction is dropped, and whether a size below 1 becomes 1.
    let (added, small_goes_up) = match op {
        UnaryOp::Floor | UnaryOp::Ceil => {
            let outwards = if op == UnaryOp::Floor { is_negative(x) } else { !is_negative(x) };
            (outwards.select(fraction, 0), outwards & size.ne(0))
        }
        UnaryOp::Rint => {
            let odd = (size >> (x.like(FRACTION_BITS) - whole_bits)) & fraction & 1;
            ((fraction >> 1) + odd, size.gt(HALF))
        }
        _ => (x.like(0), x.build(|b| b.bool(false))),
    };
    ((size + added) & !fraction).unless(size.lt(ONE), small_goes_up.select(x.like(ONE), 0)) | (x & SIGN)
}

pub(crate) fn to_integer(x: Num, ty: Type, signed: bool) -> Num {
    let size = magnitude(x);
    let shift = x.like(BIAS + 63) - (size >> FRACTION_BITS);
    let whole = ((size << (63 - FRACTION_BITS)) | SIGN) >> (shift & 63);
    let whole = whole.unless(is_negative(shift), -1).unless(size.lt(ONE) | size.gt(INFINITY), 0);
    let highest = (ty.mask() >> u32::from(signed)) as i64;
    let lowest = if signed { x.like(0) - whole.binary(BinaryOp::UMin, highest.wrapping_add(1)) } else { x.like(0) };
    is_negative(x).select(lowest, whole.binary(BinaryOp::UMin, highest)).resize(ty)
}

pub(crate) fn from_integer(integer: Num, signed: bool) -> Num {
    let x = integer.convert(if signed { Conversion::SExt } else { Conversion::ZExt }, Type::I64);
    let (size, sign) = if signed { (x.unless(is_negative(x), x.like(0) - x), x & SIGN) } else { (x, x.like(0)) };
    let zeros = leading_zeros(size);
    let top = size << zeros;
    let parts = Parts { significand: sticky(top >> 1, top & 1), exponent: x.like(BIAS + 63) - zeros };
    parts.packed(FRACTION_BITS).unless(x.eq(0), 0) | sign
}

/// The bits of the nearest number of a narrower format, in the low part of the integer.
pub(crate) fn narrow(x: Num, to: Format) -> Num {
    let (from, size) = (Format::of(x), magnitude(x));
    // A subnormal number is too small to count, with or without a leading bit.
    let Parts { significand, exponent } = Parts::of(size);
    let significand = significand << (from.lead - from.fraction_bits);
    let nearest = Parts { significand, exponent: exponent - (from.bias - to.bias) }.rounded(to);
    nearest.unless(size.gt(from.infinity), to.nan) | ((x & from.sign) >> (from.top - to.top))
}

/// The reverse.
pub(crate) fn widen(bits: Num, from: Format) -> Num {
    let (to, size) = (Format::of(bits), bits & !from.sign);
    let moved = size << (to.fraction_bits - from.fraction_bits);
    let Parts { significand, exponent } = Parts::normalized(moved, to.fraction_bits);
    let finite = ((exponent + (to.bias - from.bias - 1)) << to.fraction_bits) + significand;
    let sign = (bits << (to.top - from.top)) & to.sign;
    finite.unless(size.eq(0), 0).unless(size.ge(from.infinity), moved | to.infinity) | sign
}

pub(crate) fn to_float(x: Num) -> Num {
    narrow(x, Format::SINGLE).resize(Type::I32).float()
}

pub(crate) fn from_float(float: Num) -> Num {
    widen(float.bits().resize(Type::I64), Format::SINGLE)
}
