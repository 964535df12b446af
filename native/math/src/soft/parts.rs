//! Takes the bits of a float or a double apart, and rounds a result back into them.

use zonda_ir::{BinaryOp, UnaryOp};

use crate::num::Num;

/// Where the fields lie in the integer that holds a number's bits.
#[derive(Clone, Copy)]
pub(crate) struct Format {
    pub sign: i64,
    pub fraction_bits: i64,
    pub bias: i64,
    pub infinity: i64,
    pub nan: i64,
    /// The integer's highest bit.
    pub top: i64,
    /// The bit that a significand leads with when it is rounded. The one above takes a carry.
    pub lead: i64,
}

impl Format {
    pub const SINGLE: Format = Format::new(31, 23);
    pub const HALF: Format = Format::new(15, 10);
    pub const DOUBLE: Format = Format::new(63, 52);

    const fn new(top: i64, fraction_bits: i64) -> Format {
        let highest = (1 << (top - fraction_bits)) - 1;
        let infinity = highest << fraction_bits;
        let nan = infinity | 1 << (fraction_bits - 1);
        Format { sign: -1 << top, fraction_bits, bias: highest >> 1, infinity, nan, top, lead: top - 1 }
    }

    pub fn of(x: Num) -> Format {
        x.pick(Format::SINGLE, Format::DOUBLE)
    }
}

pub(crate) fn magnitude(x: Num) -> Num {
    x & !Format::of(x).sign
}

pub(crate) fn is_negative(x: Num) -> Num {
    x.lt(0)
}

/// `bits`, with its lowest set if `lost` is not zero. That is all that rounding needs to know of what was lost.
pub(crate) fn sticky<'a>(bits: Num<'a>, lost: Num<'a>) -> Num<'a> {
    bits | lost.binary(BinaryOp::UMin, 1)
}

/// For a distance from 0 up.
pub(crate) fn shift_sticky<'a>(bits: Num<'a>, distance: Num<'a>) -> Num<'a> {
    let distance = distance.min(Format::of(bits).top);
    let kept = bits >> distance;
    sticky(kept, bits ^ (kept << distance))
}

/// One less than the width for zero, so that it can be shifted by.
pub(crate) fn leading_zeros(bits: Num) -> Num {
    (bits | 1).unary(UnaryOp::Clz)
}

/// A finite size, as a significand and the biased exponent of its leading bit. Which bit leads depends on the maker.
#[derive(Clone, Copy)]
pub(crate) struct Parts<'a> {
    pub significand: Num<'a>,
    pub exponent: Num<'a>,
}

impl<'a> Parts<'a> {
    /// Of a magnitude, with the bit above the fraction as the leading one. It is clear in a subnormal number.
    pub fn of(size: Num<'a>) -> Self {
        let exponent = (size >> size.fraction_bits()).max(1);
        Parts { significand: size - ((exponent - 1) << size.fraction_bits()), exponent }
    }

    /// Of a magnitude, with the highest bit that is set moved up to `lead`. The exponent of zero means nothing.
    pub fn normalized(size: Num<'a>, lead: i64) -> Self {
        let Parts { significand, exponent } = Parts::of(size);
        let (zeros, Format { top, fraction_bits, .. }) = (leading_zeros(significand), Format::of(size));
        Parts { significand: significand << (zeros - (top - lead)), exponent: exponent - zeros + (top - fraction_bits) }
    }

    /// For a significand that leads with bit [`Format::lead`], or with the one below it for half as much.
    pub fn raised(self) -> Self {
        let short = (self.significand >> Format::of(self.significand).lead) ^ 1;
        Parts { significand: self.significand << short, exponent: self.exponent - short }
    }

    /// The magnitude of the nearest number of a format. The significand leads with bit [`Format::lead`].
    pub fn rounded(self, Format { fraction_bits, infinity, .. }: Format) -> Num<'a> {
        let highest = infinity >> fraction_bits;
        let exponent = self.exponent.max(1);
        let significand = shift_sticky(self.significand, exponent - self.exponent);
        let bits = Parts { significand, exponent: exponent.min(highest) }.packed(fraction_bits);
        bits.binary(BinaryOp::UMin, infinity)
    }

    /// As [`Parts::rounded`], where the exponent is at least 1. A result past the range is not made infinite.
    pub fn packed(self, fraction_bits: i64) -> Num<'a> {
        let dropped = Format::of(self.significand).lead - fraction_bits;
        let odd = (self.significand >> dropped) & 1;
        // The leading bit, and any carry out of it, add to the exponent.
        ((self.exponent - 1) << fraction_bits) + ((self.significand + odd + ((1 << (dropped - 1)) - 1)) >> dropped)
    }
}
