//! The fused multiply-add, which keeps its whole product in two integers.

use zonda_ir::{BinaryOp, Predicate};

use super::parts::{Format, Parts, is_negative, leading_zeros, magnitude, sticky};
use crate::num::Num;

#[derive(Clone, Copy)]
struct Wide<'a> {
    high: Num<'a>,
    low: Num<'a>,
}

impl<'a> Wide<'a> {
    fn unless(self, condition: Num<'a>, other: Self) -> Self {
        Wide { high: self.high.unless(condition, other.high), low: self.low.unless(condition, other.low) }
    }

    fn plus(self, other: Self) -> Self {
        let (high, low) = (self.high + other.high, self.low + other.low);
        let carries = low.build(|b| b.compare(Predicate::ULt, low.value, self.low.value));
        Wide { high: high.unless(carries, high + 1), low }
    }

    fn negated(self) -> Self {
        Wide {
            high: self.high.like(0) - self.high - self.low.binary(BinaryOp::UMin, 1),
            low: self.low.like(0) - self.low,
        }
    }

    /// For a distance from 0 up.
    fn shift_sticky(self, distance: Num<'a>) -> Self {
        let top = Format::of(distance).top;
        let (far, zero) = (distance.gt(top), distance.like(0));
        let Wide { high, low } = self.unless(far, Wide { high: zero, low: sticky(self.high, self.low) });
        let distance = distance.min(2 * top + 1) & top;
        let kept = low >> distance;
        Wide { high: high >> distance, low: sticky(kept | ((high << 1) << (distance ^ top)), low ^ (kept << distance)) }
    }

    /// The leading bits, where the highest bit would have this exponent.
    fn normalized(self, exponent: Num<'a>) -> Parts<'a> {
        let (far, last) = (self.high.eq(0), Format::of(exponent).top);
        let Wide { high, low } = self.unless(far, Wide { high: self.low, low: self.high });
        let zeros = leading_zeros(high);
        let top = (high << zeros) | ((low >> 1) >> (zeros ^ last));
        Parts {
            significand: sticky(top >> 1, (low << zeros) | (top & 1)),
            exponent: exponent - zeros.unless(far, zeros + (last + 1)),
        }
    }
}

pub(crate) fn fma<'a>(a: Num<'a>, b: Num<'a>, c: Num<'a>) -> Num<'a> {
    let f = Format::of(a);
    // Below that of any product, so that a zero is what gets shifted away.
    let zero_exponent = -4 * f.bias;
    let [size_a, size_b, size_c] = [a, b, c].map(magnitude);
    let [x, y] = [size_a, size_b].map(|size| Parts::normalized(size, f.lead));
    let z = Parts::normalized(size_c, f.lead - 2);
    let (larger_factor, has_zero_factor) = (size_a.max(size_b), size_a.min(size_b).eq(0));

    // The exponents are those of the fourth bit from the top. At least the lowest 14 bits are clear, so bits are lost
    // only where little can cancel.
    let product =
        Wide { high: x.significand.binary(BinaryOp::UMulHi, y.significand), low: x.significand * y.significand };
    let product_exponent = (x.exponent + y.exponent - f.bias).unless(has_zero_factor, zero_exponent);
    let term = Wide { high: z.significand, low: a.like(0) };
    let term_exponent = z.exponent.unless(size_c.eq(0), zero_exponent);
    let exponent = product_exponent.max(term_exponent);
    let term_leads = product_exponent.lt(term_exponent);
    let lower = term.unless(term_leads, product).shift_sticky(exponent - product_exponent.min(term_exponent));

    let product_sign = a ^ b;
    let opposite = is_negative(product_sign ^ c);
    let sum = product.unless(term_leads, term).plus(lower.unless(opposite, lower.negated()));
    let size = sum.unless(is_negative(sum.high), sum.negated()).normalized(exponent + 3).rounded(f);
    let sign = (product_sign.unless(term_leads, c) ^ sum.high) & f.sign;

    let (product_is_infinite, term_is_infinite) = (larger_factor.eq(f.infinity), size_c.eq(f.infinity));
    let undefined = product_is_infinite & (has_zero_factor | (opposite & term_is_infinite));
    (size | sign)
        .unless((sum.high | sum.low).eq(0), product_sign & c & f.sign)
        .unless(product_is_infinite, (product_sign & f.sign) | f.infinity)
        .unless(term_is_infinite, c)
        .unless(larger_factor.max(size_c).gt(f.infinity) | undefined, f.nan)
}
