//! Values with operators, so that the formulas read as formulas. Each operation appends an instruction.

use std::cell::RefCell;
use std::ops;

use zonda_ir::{BinaryOp, Builder, Conversion, Edge, MathFunction, Predicate, Type, UnaryOp, Value};

pub(crate) struct Context<'a> {
    pub builder: RefCell<Builder<'a>>,
    pub fast_fma: bool,
}

impl<'a> Context<'a> {
    pub fn num(&'a self, value: Value) -> Num<'a> {
        Num { context: self, value }
    }

    /// Lets `build` append where `outer` stands, and moves `outer` on to where it ends.
    pub fn with<T>(outer: &mut Builder, fast_fma: bool, build: impl for<'c> FnOnce(&'c Context<'c>) -> T) -> T {
        let builder = RefCell::new(Builder { kernel: outer.kernel, block: outer.block, location: outer.location });
        let context = Context { builder, fast_fma };
        let result = build(&context);
        outer.block = context.builder.borrow().block;
        result
    }
}

/// A float, an integer or a `Bool`.
#[derive(Clone, Copy)]
pub(crate) struct Num<'a> {
    context: &'a Context<'a>,
    pub value: Value,
}

/// A value, or a literal that takes the type of the operand beside it.
pub(crate) trait Operand<'a>: Copy {
    fn beside(self, other: Num<'a>) -> Num<'a>;
}

impl<'a> Operand<'a> for Num<'a> {
    fn beside(self, _: Num<'a>) -> Num<'a> {
        self
    }
}

impl<'a> Operand<'a> for f64 {
    fn beside(self, other: Num<'a>) -> Num<'a> {
        other.build(|b| b.float(b.ty(other.value), self))
    }
}

impl<'a> Operand<'a> for i64 {
    fn beside(self, other: Num<'a>) -> Num<'a> {
        other.build(|b| b.int(b.ty(other.value), self))
    }
}

/// Coefficients from the constant term up.
pub(crate) struct Polynomial {
    pub single: &'static [f64],
    pub double: &'static [f64],
}

macro_rules! operators {
    ($($name:ident $method:ident $int:ident $float:ident,)*) => {$(
        impl<'a, T: Operand<'a>> ops::$name<T> for Num<'a> {
            type Output = Num<'a>;

            fn $method(self, other: T) -> Num<'a> {
                self.binary(if self.ty().is_float() { BinaryOp::$float } else { BinaryOp::$int }, other)
            }
        }
    )*};
}

operators! {
    Add add Add FAdd,
    Sub sub Sub FSub,
    Mul mul Mul FMul,
    Div div SDiv FDiv,
    BitAnd bitand And And,
    BitOr bitor Or Or,
    BitXor bitxor Xor Xor,
    Shl shl Shl Shl,
    Shr shr LShr LShr,
}

impl ops::Neg for Num<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.unary(UnaryOp::FNeg)
    }
}

impl ops::Not for Num<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self.unary(UnaryOp::Not)
    }
}

impl<'a> Num<'a> {
    pub fn build(self, build: impl FnOnce(&mut Builder) -> Value) -> Self {
        self.context.num(build(&mut self.context.builder.borrow_mut()))
    }

    pub fn ty(self) -> Type {
        self.context.builder.borrow().ty(self.value)
    }

    pub fn is_const(self, number: f64) -> bool {
        self.like(number).value == self.value
    }

    /// `other`, with this value's type.
    pub fn like(self, other: impl Operand<'a>) -> Self {
        other.beside(self)
    }

    /// Chooses by this value's width.
    pub fn pick<T>(self, single: T, double: T) -> T {
        if self.ty().bits() == 32 { single } else { double }
    }

    /// The number of stored fraction bits.
    pub fn fraction_bits(self) -> i64 {
        self.pick(23, 52)
    }

    pub fn exponent_bias(self) -> i64 {
        self.pick(127, 1023)
    }

    pub fn unary(self, op: UnaryOp) -> Self {
        self.build(|b| b.unary(op, self.value))
    }

    pub fn binary(self, op: BinaryOp, other: impl Operand<'a>) -> Self {
        let other = self.like(other);
        self.build(|b| b.binary(op, self.value, other.value))
    }

    pub fn convert(self, conversion: Conversion, ty: Type) -> Self {
        self.build(|b| b.convert(conversion, self.value, ty))
    }

    /// Truncates or zero-extends an integer.
    pub fn resize(self, ty: Type) -> Self {
        self.build(|b| b.resize(self.value, ty, false))
    }

    /// Of signed integers.
    pub fn min(self, other: impl Operand<'a>) -> Self {
        self.binary(BinaryOp::SMin, other)
    }

    /// Of signed integers.
    pub fn max(self, other: impl Operand<'a>) -> Self {
        self.binary(BinaryOp::SMax, other)
    }

    /// To the right, with copies of the sign coming in.
    pub fn signed_shift(self, distance: i64) -> Self {
        self.binary(BinaryOp::AShr, distance)
    }

    pub fn bits(self) -> Self {
        self.convert(Conversion::Bitcast, self.pick(Type::I32, Type::I64))
    }

    /// The float that has these bits.
    pub fn float(self) -> Self {
        self.convert(Conversion::Bitcast, self.pick(Type::F32, Type::F64))
    }

    pub fn abs(self) -> Self {
        self.unary(UnaryOp::FAbs)
    }

    pub fn sqrt(self) -> Self {
        self.unary(UnaryOp::Sqrt)
    }

    /// The hardware's estimate of a quotient of `F32`s.
    pub fn roughly_over(self, divisor: Self) -> Self {
        self.build(|b| b.math(MathFunction::NativeDivide, &[self.value, divisor.value]))
    }

    pub fn trunc(self) -> Self {
        self.unary(UnaryOp::FTrunc)
    }

    pub fn copy_sign(self, from: Self) -> Self {
        self.binary(BinaryOp::CopySign, from)
    }

    /// Negated where the top bit of the integer `sign` is set.
    pub fn flip_sign(self, sign: Self) -> Self {
        (self.bits() ^ (sign & self.like(-0.0).bits())).float()
    }

    /// `self * factor + term`, rounded once.
    pub fn fma(self, factor: impl Operand<'a>, term: impl Operand<'a>) -> Self {
        let (factor, term) = (self.like(factor), self.like(term));
        self.build(|b| b.fma(self.value, factor.value, term.value))
    }

    /// `self * factor + term`, in whichever way is faster.
    pub fn mad(self, factor: impl Operand<'a>, term: impl Operand<'a>) -> Self {
        if self.context.fast_fma { self.fma(factor, term) } else { self * factor + term }
    }

    /// The rounded product, and what the rounding lost.
    pub fn exact_product(self, factor: impl Operand<'a>) -> (Self, Self) {
        let product = self * factor;
        (product, self.fma(factor, -product))
    }

    /// The rounded sum, and what the rounding lost. `self` is zero, or not the smaller in magnitude.
    pub fn exact_sum(self, smaller: Self) -> (Self, Self) {
        let sum = self + smaller;
        (sum, (self - sum) + smaller)
    }

    pub fn polynomial(self, polynomial: &Polynomial) -> Self {
        let coefficients = self.pick(polynomial.single, polynomial.double);
        let (&last, rest) = coefficients.split_last().expect("a polynomial has a coefficient");
        rest.iter().rev().fold(self.like(last), |sum, &coefficient| sum.mad(self, coefficient))
    }

    fn compare(self, int: Predicate, float: Predicate, other: impl Operand<'a>) -> Self {
        let (predicate, other) = (if self.ty().is_float() { float } else { int }, self.like(other));
        self.build(|b| b.compare(predicate, self.value, other.value))
    }

    pub fn eq(self, other: impl Operand<'a>) -> Self {
        self.compare(Predicate::Eq, Predicate::FEq, other)
    }

    pub fn ne(self, other: impl Operand<'a>) -> Self {
        self.compare(Predicate::Ne, Predicate::FNe, other)
    }

    pub fn lt(self, other: impl Operand<'a>) -> Self {
        self.compare(Predicate::SLt, Predicate::FLt, other)
    }

    pub fn gt(self, other: impl Operand<'a>) -> Self {
        self.like(other).lt(self)
    }

    pub fn ge(self, other: impl Operand<'a>) -> Self {
        self.like(other).compare(Predicate::SLe, Predicate::FLe, self)
    }

    /// Of unsigned integers.
    pub fn is_below(self, other: impl Operand<'a>) -> Self {
        self.compare(Predicate::ULt, Predicate::FLt, other)
    }

    /// The bits of a constant.
    pub fn known(self) -> Option<u64> {
        self.context.builder.borrow().kernel.as_const(self.value)
    }

    pub fn is_nan(self) -> Self {
        self.ne(self)
    }

    pub fn is_finite(self) -> Self {
        self.abs().lt(f64::INFINITY)
    }

    pub fn min_normal(self) -> f64 {
        self.pick(f32::MIN_POSITIVE.into(), f64::MIN_POSITIVE)
    }

    /// Whether this is anything but a positive, finite, normal float.
    pub fn is_unusual(self) -> Self {
        // The addition moves the usual values to the bottom of the signed range.
        let step = 1 << self.fraction_bits();
        let lowest = self.pick(i32::MIN.into(), i64::MIN);
        (self.bits() + lowest.wrapping_sub(step)).gt(lowest + 2 * self.exponent_bias() * step - 1)
    }

    /// `then` where this `Bool` holds.
    pub fn select(self, then: Self, otherwise: impl Operand<'a>) -> Self {
        let otherwise = then.like(otherwise);
        self.build(|b| b.select(self.value, then.value, otherwise.value))
    }

    /// This value, or `other` where `condition` holds.
    pub fn unless(self, condition: Self, other: impl Operand<'a>) -> Self {
        condition.select(self.like(other), self)
    }

    /// Keeps a NaN.
    pub fn at_least(self, limit: impl Operand<'a>) -> Self {
        self.unless(self.lt(limit), limit)
    }

    /// Keeps a NaN.
    pub fn at_most(self, limit: impl Operand<'a>) -> Self {
        self.unless(self.gt(limit), limit)
    }

    /// Adding this to a small number leaves the nearest integer, plus `offset`, in the low bits of the sum.
    pub fn rounder(self, offset: i64) -> f64 {
        ((3 << (self.fraction_bits() - 1)) + offset) as f64
    }

    /// The values of `rare`, which runs behind a branch, where this `Bool` holds, and `usual` elsewhere.
    pub fn rarely<const N: usize>(self, usual: [Self; N], rare: impl FnOnce() -> [Self; N]) -> [Self; N] {
        // With no branch in the way, a function of constants folds to a constant.
        if let Some(holds) = self.known() {
            return if holds != 0 { rare() } else { usual };
        }
        let usual = usual.map(|num| num.value);
        let mut builder = self.context.builder.borrow_mut();
        let taken = builder.kernel.add_block();
        let (join, results) = builder.block_taking(&usual);
        builder.branch(self.value, Edge::rare(taken), Edge::new(join, &usual));
        builder.block = taken;
        drop(builder);
        let values = rare().map(|num| num.value);
        let mut builder = self.context.builder.borrow_mut();
        builder.jump(join, &values);
        builder.block = join;
        std::array::from_fn(|index| self.context.num(results[index]))
    }

    /// Applies `step` once, and again for as long as `test` holds of the result.
    pub fn repeat(self, step: impl FnOnce(Self) -> Self, test: impl FnOnce(Self) -> Self) -> Self {
        let mut builder = self.context.builder.borrow_mut();
        let (body, state) = builder.block_taking(&[self.value]);
        builder.jump(body, &[self.value]);
        builder.block = body;
        drop(builder);
        let next = step(self.context.num(state[0]));
        let again = test(next);
        let mut builder = self.context.builder.borrow_mut();
        let exit = builder.kernel.add_block();
        builder.branch(again.value, Edge::new(body, &[next.value]), exit);
        builder.block = exit;
        next
    }
}
