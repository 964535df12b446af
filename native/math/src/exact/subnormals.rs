//! Operations for hardware that takes subnormal numbers for zero. Each uses the hardware's result unless its bits, or
//! those of its operands, show that a subnormal number may have been lost.

use zonda_ir::{BinaryOp, Conversion, Predicate, Type, UnaryOp};

use crate::num::Num;
use crate::soft::parts::{Format, magnitude};
use crate::soft::{self, arithmetic, convert, fma};

fn size(x: Num) -> Num {
    magnitude(x.bits())
}

fn sign(x: Num) -> Num {
    x.bits() & Format::of(x).sign
}

/// The bits of the least normal number.
fn least(x: Num) -> i64 {
    1 << x.fraction_bits()
}

fn is_subnormal(x: Num) -> Num {
    (size(x) - 1).is_below(least(x) - 1)
}

fn neither_is_zero<'a>(a: Num<'a>, b: Num<'a>) -> Num<'a> {
    size(a).ne(0) & size(b).ne(0)
}

/// Whether it is a constant whose bits, without the sign, are at least these.
fn is_constant_from(x: Num, bits: i64) -> bool {
    x.known().is_some_and(|known| (known as i64 & !Format::of(x).sign) >= bits)
}

pub(super) fn add<'a>(op: BinaryOp, a: Num<'a>, b: Num<'a>) -> Num<'a> {
    // Beside a number of this size a subnormal one does not count, and no difference is subnormal.
    let (large, usual) = (a.pick(32, 64) * least(a), a.binary(op, b));
    if is_constant_from(a, large) || is_constant_from(b, large) {
        return usual;
    }
    let [sum] = (magnitude(a.bits() | b.bits()) - 1).is_below(large - 1).rarely([usual], || {
        // In units of the least subnormal number the sum rounds alike, since a subnormal sum is exact.
        let scale = (a.exponent_bias() + a.fraction_bits() - 1) * least(a);
        let [x, y] = [a, b].map(|x| {
            let units = size(x).convert(Conversion::SToF, x.ty()).bits();
            (size(x).lt(least(x)).select(units, size(x) + scale) | sign(x)).float()
        });
        let sum = x.binary(op, y);
        let units = size(sum).float().convert(Conversion::FToS, sum.bits().ty());
        [(size(sum).lt(scale + least(a)).select(units, size(sum) - scale) | sign(sum)).float()]
    });
    sum
}

pub(super) fn multiply<'a>(a: Num<'a>, b: Num<'a>) -> Num<'a> {
    // A lost operand leaves zero, or NaN beside an infinity.
    let usual = a * b;
    let is_doubtful = !(size(usual) - least(a)).is_below(Format::of(a).infinity - least(a) + 1);
    let [product] =
        (is_doubtful & neither_is_zero(a, b)).rarely([usual], || [arithmetic::multiply(a.bits(), b.bits()).float()]);
    product
}

pub(super) fn multiply_add<'a>(a: Num<'a>, b: Num<'a>, c: Num<'a>) -> Num<'a> {
    let usual = a.fma(b, c);
    let underflows = size(usual).lt(least(a)) & neither_is_zero(a, b);
    let is_doubtful = is_subnormal(a) | is_subnormal(b) | is_subnormal(c) | underflows;
    let [result] = is_doubtful.rarely([usual], || [fma::fma(a.bits(), b.bits(), c.bits()).float()]);
    result
}

/// Nothing where the hardware's own comparison is right.
pub(super) fn compare<'a>(predicate: Predicate, a: Num<'a>, b: Num<'a>) -> Option<Num<'a>> {
    let is_safe = a.value == b.value || is_constant_from(a, least(a)) || is_constant_from(b, least(b));
    (!is_safe).then(|| soft::compare(predicate, a.bits(), b.bits()))
}

/// The least normal number rounds to the same whole one as those below it.
pub(super) fn to_whole(op: UnaryOp, x: Num) -> Num {
    x.unless(is_subnormal(x), (sign(x) | least(x)).float()).unary(op)
}

pub(super) fn to_float(x: Num) -> Num {
    let usual = x.convert(Conversion::FResize, Type::F32);
    let [float] = (size(usual).lt(least(usual)) & size(x).ne(0)).rarely([usual], || [convert::to_float(x.bits())]);
    float
}

pub(super) fn to_double(x: Num) -> Num {
    let scaled = size(x).convert(Conversion::SToF, Type::F64) * 2f64.powi(-149);
    let signed = (scaled.bits() | (sign(x).resize(Type::I64) << 32)).float();
    x.convert(Conversion::FResize, Type::F64).unless(is_subnormal(x), signed)
}
