//! Java's arithmetic, comparisons and conversions.

use zonda_ir::{BinaryOp, Conversion, MathFunction, Op, Predicate, Type, UnaryOp, Value};

use super::{Result, Translator};
use crate::class::code::{Arithmetic, Relation};
use crate::{Message, Primitive};

#[derive(Clone, Copy)]
pub struct Comparison {
    result: Value,
    operands: (Value, Value),
    unordered: i32,
}

impl Translator<'_, '_> {
    pub(crate) fn not(&mut self, condition: Value) -> Value {
        self.ir().unary(UnaryOp::Not, condition)
    }

    /// A condition, as Java's 1 or 0.
    pub(crate) fn boolean(&mut self, condition: Value) -> Value {
        let (one, zero) = (self.int(1), self.int(0));
        self.ir().select(condition, one, zero)
    }

    pub(crate) fn arithmetic(&mut self, operation: Arithmetic, a: Value, b: Value) -> Result<Value> {
        let ty = self.ty(a);
        if ty.is_float() {
            return Ok(self.float_arithmetic(operation, a, b));
        }
        let op = match operation {
            Arithmetic::Add => BinaryOp::Add,
            Arithmetic::Subtract => BinaryOp::Sub,
            Arithmetic::Multiply => BinaryOp::Mul,
            Arithmetic::And => BinaryOp::And,
            Arithmetic::Or => BinaryOp::Or,
            Arithmetic::Xor => BinaryOp::Xor,
            Arithmetic::ShiftLeft => BinaryOp::Shl,
            Arithmetic::ShiftRight => BinaryOp::AShr,
            Arithmetic::ShiftRightUnsigned => BinaryOp::LShr,
            Arithmetic::Divide => return self.divide(BinaryOp::SDiv, a, b),
            Arithmetic::Remainder => return self.divide(BinaryOp::SRem, a, b),
        };
        let mut ir = self.ir();
        if matches!(op, BinaryOp::Shl | BinaryOp::AShr | BinaryOp::LShr) {
            let distance = ir.binary_imm(BinaryOp::And, b, (ty.bits() - 1).into());
            let distance = ir.resize(distance, ty, false);
            return Ok(ir.binary(op, a, distance));
        }
        Ok(ir.binary(op, a, b))
    }

    fn divide(&mut self, op: BinaryOp, a: Value, b: Value) -> Result<Value> {
        let nonzero = self.ir().compare_imm(Predicate::Ne, b, 0);
        self.check(nonzero, "java.lang.ArithmeticException", Message::Constant("/ by zero".into()), &[])?;
        // MIN_VALUE / -1 overflows on a device. Dividing the negation by 1 gives Java's result.
        let negated = if self.known(b).is_none_or(|b| b == -1) && op == BinaryOp::SDiv { self.negate(a) } else { a };
        let mut ir = self.ir();
        let (minus_one, one) = (ir.compare_imm(Predicate::Eq, b, -1), ir.int(ir.ty(b), 1));
        let (dividend, divisor) = (ir.select(minus_one, negated, a), ir.select(minus_one, one, b));
        Ok(ir.binary(op, dividend, divisor))
    }

    fn float_arithmetic(&mut self, operation: Arithmetic, a: Value, b: Value) -> Value {
        let op = match operation {
            Arithmetic::Add => BinaryOp::FAdd,
            Arithmetic::Subtract => BinaryOp::FSub,
            Arithmetic::Multiply => BinaryOp::FMul,
            Arithmetic::Divide if self.approximates(a) => return self.divide_roughly(a, b),
            Arithmetic::Divide => BinaryOp::FDiv,
            _ => return self.float_remainder(a, b),
        };
        self.ir().binary(op, a, b)
    }

    /// Intel's CPU runtime gives `x` for `x % x` where `x` is a subnormal float. `(x * 0) % x` is right for every `x`.
    fn float_remainder(&mut self, mut a: Value, b: Value) -> Value {
        let mut ir = self.ir();
        if ir.ty(a) == Type::F32 {
            let [size_a, size_b] = [a, b].map(|value| ir.unary(UnaryOp::FAbs, value));
            let (same, zero) = (ir.compare(Predicate::FEq, size_a, size_b), ir.float(Type::F32, 0.0));
            let nothing = ir.binary(BinaryOp::FMul, a, zero);
            a = ir.select(same, nothing, a);
        }
        ir.math(MathFunction::Fmod, &[a, b])
    }

    /// Whether operations on this value may use a GPU's approximate instructions.
    pub(crate) fn approximates(&self, value: Value) -> bool {
        let target = &self.session.target;
        target.options.fast_math && target.capabilities.approximations && self.ty(value) == Type::F32
    }

    fn divide_roughly(&mut self, a: Value, b: Value) -> Value {
        let mut ir = self.ir();
        let reciprocal = match ir.kernel[b].op.clone() {
            Op::Math(MathFunction::NativeSqrt, operands) => ir.math(MathFunction::NativeRsqrt, &operands),
            Op::Const(bits) if f32::from_bits(bits as u32).recip().is_normal() => {
                ir.float(Type::F32, f32::from_bits(bits as u32).recip().into())
            }
            _ => return ir.math(MathFunction::NativeDivide, &[a, b]),
        };
        ir.binary(BinaryOp::FMul, a, reciprocal)
    }

    pub(crate) fn negate(&mut self, value: Value) -> Value {
        let (ty, mut ir) = (self.ty(value), self.ir());
        if ty.is_float() {
            return ir.unary(UnaryOp::FNeg, value);
        }
        let zero = ir.int(ty, 0);
        ir.binary(BinaryOp::Sub, zero, value)
    }

    /// `after_call` says that the value comes straight from a method.
    pub(crate) fn convert(&mut self, value: Value, to: Primitive, after_call: bool) -> Value {
        let (from, ty) = (self.ty(value), to.computed());
        match (from.is_float(), ty.is_float()) {
            (false, false) if to.stored() != ty => {
                let narrow = self.as_stored(value, to);
                self.as_computed(narrow, to)
            }
            (false, false) => self.ir().resize(value, ty, true),
            (false, true) => self.ir().convert(Conversion::SToF, value, ty),
            (true, false) => {
                let value = self.exact_float(value).unwrap_or(value);
                self.ir().convert(Conversion::FToS, value, ty)
            }
            (true, true) => {
                let short_cut =
                    if (from, ty) == (Type::F64, Type::F32) { self.rounded_float(value, after_call) } else { None };
                short_cut.unwrap_or_else(|| self.ir().convert(Conversion::FResize, value, ty))
            }
        }
    }

    pub(crate) fn as_stored(&mut self, value: Value, primitive: Primitive) -> Value {
        if primitive.stored() == primitive.computed() {
            value
        } else {
            self.ir().resize(value, primitive.stored(), true)
        }
    }

    pub(crate) fn as_computed(&mut self, value: Value, primitive: Primitive) -> Value {
        let signed = matches!(primitive, Primitive::Byte | Primitive::Short);
        if primitive.stored() == primitive.computed() { value } else { self.ir().resize(value, Type::I32, signed) }
    }

    /// The float that equals a double, where one can be computed without doubles.
    fn exact_float(&mut self, value: Value) -> Option<Value> {
        self.exact_float_within(value, 4)
    }

    fn exact_float_within(&mut self, value: Value, depth: usize) -> Option<Value> {
        use UnaryOp::{Ceil, FAbs, FNeg, FTrunc, Floor, Rint};
        let depth = depth.checked_sub(1).filter(|_| self.ty(value) == Type::F64)?;
        match self.kernel()[value].op {
            Op::Convert(Conversion::FResize, float) => Some(float),
            Op::Const(bits) => {
                let double = f64::from_bits(bits);
                (f64::from(double as f32) == double).then(|| self.ir().float(Type::F32, double))
            }
            Op::Unary(op @ (FNeg | FAbs | Floor | Ceil | FTrunc | Rint), a) => {
                let a = self.exact_float_within(a, depth)?;
                Some(self.ir().unary(op, a))
            }
            Op::Binary(op @ (BinaryOp::Minimum | BinaryOp::Maximum), a, b) => {
                let (a, b) = (self.exact_float_within(a, depth)?, self.exact_float_within(b, depth)?);
                Some(self.ir().binary(op, a, b))
            }
            Op::Select(condition, a, b) => {
                let (a, b) = (self.exact_float_within(a, depth)?, self.exact_float_within(b, depth)?);
                Some(self.ir().select(condition, a, b))
            }
            _ => None,
        }
    }

    /// `(float) value`, where it can be computed without doubles. A double has over twice a float's digits, so one
    /// basic operation on floats gives the same whether it is rounded once or twice.
    fn rounded_float(&mut self, value: Value, after_call: bool) -> Option<Value> {
        if let Some((_, function, operands)) = self.transcendental.clone().filter(|call| after_call && call.0 == value)
        {
            let operands: Vec<_> = operands.iter().map(|&operand| self.exact_float(operand)).collect::<Option<_>>()?;
            return Some(self.transcend(function, &operands));
        }
        let operation = match self.kernel()[value].op.clone() {
            Op::Binary(BinaryOp::FAdd, a, b) => (Arithmetic::Add, a, b),
            Op::Binary(BinaryOp::FSub, a, b) => (Arithmetic::Subtract, a, b),
            Op::Binary(BinaryOp::FMul, a, b) => (Arithmetic::Multiply, a, b),
            Op::Binary(BinaryOp::FDiv, a, b) => (Arithmetic::Divide, a, b),
            Op::Math(MathFunction::Fmod, operands) => (Arithmetic::Remainder, operands[0], operands[1]),
            // It is exact, and so is a float.
            Op::Math(MathFunction::Remainder, operands) => {
                let operands = [self.exact_float(operands[0])?, self.exact_float(operands[1])?];
                return Some(self.ir().math(MathFunction::Remainder, &operands));
            }
            Op::Unary(UnaryOp::Sqrt, a) => return self.exact_float(a).map(|a| self.square_root(a)),
            Op::Unary(UnaryOp::FNeg, a) => return self.rounded_float(a, false).map(|a| self.negate(a)),
            _ => return self.exact_float(value),
        };
        let (a, b) = (self.exact_float(operation.1)?, self.exact_float(operation.2)?);
        Some(self.float_arithmetic(operation.0, a, b))
    }

    pub(crate) fn compare(&mut self, a: Value, b: Value, unordered: i32) -> Value {
        let less = self.relate(Relation::Less, a, b, unordered);
        let greater = self.relate(Relation::Greater, a, b, unordered);
        let (minus_one, not_less) = (self.int(-1), self.boolean(greater));
        let result = self.ir().select(less, minus_one, not_less);
        self.comparison = Some(Comparison { result, operands: (a, b), unordered });
        result
    }

    pub(crate) fn relate_to_zero(&mut self, relation: Relation, value: Value) -> Value {
        if let Some(Comparison { operands: (a, b), unordered, .. }) =
            self.comparison.take().filter(|c| c.result == value)
            && (self.known(value).is_none() || self.known(a).and(self.known(b)).is_some())
        {
            return self.relate(relation, a, b, unordered);
        }
        let zero = self.int(0);
        self.relate(relation, value, zero, 0)
    }

    /// Whether `a` stands in this relation to `b`, when a NaN counts as a difference of `unordered`.
    pub(crate) fn relate(&mut self, relation: Relation, a: Value, b: Value, unordered: i32) -> Value {
        use {Predicate::*, Relation::*};
        let float = self.ty(a).is_float();
        self.gap = self.known(a).zip(self.known(b)).filter(|_| !float).map(|(a, b)| a.abs_diff(b));
        let (strict, loose) = if float { (FLt, FLe) } else { (SLt, SLe) };
        let (predicate, left, right, true_of_nan) = match relation {
            Equal => (if float { FEq } else { Eq }, a, b, false),
            NotEqual => (if float { FNe } else { Ne }, a, b, false),
            Less => (strict, a, b, unordered < 0),
            LessOrEqual => (loose, a, b, unordered < 0),
            Greater => (strict, b, a, unordered > 0),
            GreaterOrEqual => (loose, b, a, unordered > 0),
        };
        if float && true_of_nan {
            let opposite = self.compare_numbers(if predicate == FLt { FLe } else { FLt }, right, left);
            return self.not(opposite);
        }
        self.compare_numbers(predicate, left, right)
    }

    /// Compares doubles that are only widened floats, or constants, as floats.
    fn compare_numbers(&mut self, predicate: Predicate, a: Value, b: Value) -> Value {
        let ordering = matches!(predicate, Predicate::FLt | Predicate::FLe);
        let strict = predicate == Predicate::FLt;
        let (a, b) = match (self.exact_float(a), self.exact_float(b)) {
            (Some(a), Some(b)) => (a, b),
            (Some(float), None) if ordering => self.neighbour(b, strict).map_or((a, b), |bound| (float, bound)),
            (None, Some(float)) if ordering => self.neighbour(a, !strict).map_or((a, b), |bound| (bound, float)),
            _ => (a, b),
        };
        self.ir().compare(predicate, a, b)
    }

    /// The nearest float above or below a constant double that is not a float.
    fn neighbour(&mut self, constant: Value, above: bool) -> Option<Value> {
        let double = f64::from_bits(self.kernel().as_const(constant)?);
        let nearest = double as f32;
        let float = match (above, f64::from(nearest) > double) {
            (true, false) => nearest.next_up(),
            (false, true) => nearest.next_down(),
            _ => nearest,
        };
        Some(self.ir().float(Type::F32, float.into()))
    }
}
