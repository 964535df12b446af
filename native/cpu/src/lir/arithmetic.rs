//! Arithmetic with the IR's meaning, from the instructions that the generator has. Scalars and vectors may be mixed.

use zonda_ir::BinaryOp::{self, *};
use zonda_ir::{Conversion, Predicate, Type, UnaryOp};

use super::{Builder, Op, Ty, Var};
use crate::isa::Generator;

fn lowest(lane: Type) -> i64 {
    lane.signed(1 << (lane.bits() - 1))
}

impl Builder {
    /// Makes all the operands vectors, if one is.
    fn alike<const N: usize>(&mut self, operands: [Var; N]) -> [Var; N] {
        let vector = operands.iter().any(|&operand| self.ty(operand).vector);
        operands.map(|operand| if vector { self.splat(operand) } else { operand })
    }

    pub fn not(&mut self, a: Var) -> Var {
        self.emit(Op::Unary(UnaryOp::Not, a), self.ty(a))
    }

    pub fn unary(&mut self, op: UnaryOp, a: Var) -> Var {
        let ty = self.ty(a);
        match op {
            UnaryOp::Popcount if ty.vector => self.count_ones(a),
            UnaryOp::Ctz if ty.vector => {
                let (below, clear) = (self.binary_imm(Add, a, -1), self.not(a));
                let trailing = self.binary(And, below, clear);
                self.count_ones(trailing)
            }
            UnaryOp::Clz if ty.vector => {
                let smeared = (0..ty.lane.bits().ilog2()).fold(a, |a, step| self.merge_shifted(Or, a, 1 << step));
                let leading = self.not(smeared);
                self.count_ones(leading)
            }
            UnaryOp::FNeg | UnaryOp::FAbs if !self.generator.is_complete_for_floats() => {
                let bits = self.float_bits(a);
                let sign = lowest(self.ty(bits).lane);
                let bits = if op == UnaryOp::FNeg {
                    self.binary_imm(Xor, bits, sign)
                } else {
                    self.binary_imm(And, bits, !sign)
                };
                self.convert(Conversion::Bitcast, bits, ty.lane)
            }
            _ => self.emit(Op::Unary(op, a), ty),
        }
    }

    fn float_bits(&mut self, a: Var) -> Var {
        self.convert(Conversion::Bitcast, a, if self.ty(a).lane == Type::F32 { Type::I32 } else { Type::I64 })
    }

    /// `a op (a >>> shift)`.
    fn merge_shifted(&mut self, op: BinaryOp, a: Var, shift: i64) -> Var {
        let shifted = self.binary_imm(LShr, a, shift);
        self.binary(op, a, shifted)
    }

    fn count_ones(&mut self, mut a: Var) -> Var {
        for (shift, mask) in [(1, 0x5555_5555_5555_5555), (2, 0x3333_3333_3333_3333), (4, 0x0f0f_0f0f_0f0f_0f0f)] {
            let shifted = self.binary_imm(LShr, a, shift);
            let [low, high] = [a, shifted].map(|half| self.binary_imm(And, half, mask));
            a = self.binary(Add, low, high);
        }
        let sum = (3..self.ty(a).lane.bits().ilog2()).fold(a, |a, step| self.merge_shifted(Add, a, 1 << step));
        self.binary_imm(And, sum, 0x7f)
    }

    pub fn binary_imm(&mut self, op: BinaryOp, a: Var, b: i64) -> Var {
        let b = self.int(self.ty(a).lane, b);
        self.binary(op, a, b)
    }

    pub fn binary(&mut self, op: BinaryOp, a: Var, b: Var) -> Var {
        let lane = self.ty(a).lane;
        let vector = self.ty(a).vector || self.ty(b).vector;
        match (op, self.function.as_bits(b)) {
            (Add | Sub | Or | Shl | LShr | AShr, Some(0)) | (Mul, Some(1)) if self.ty(a).vector == vector => a,
            (Add, _) if self.function.as_bits(a) == Some(0) && self.ty(b).vector == vector => b,
            (Mul, Some(bits)) if bits.is_power_of_two() && !self.ty(b).vector => {
                self.binary_imm(Shl, a, bits.trailing_zeros().into())
            }
            (Shl | LShr | AShr, _) if vector => self.shift_vector(op, a, b),
            (SDiv | UDiv, _) => self.divide(op == SDiv, a, b),
            (SRem | URem, _) => {
                let quotient = self.divide(op == SRem, a, b);
                let product = self.binary(Mul, quotient, b);
                self.binary(Sub, a, product)
            }
            (SMulHi | UMulHi, _) if vector && lane == Type::I64 => self.lane_by_lane(op, a, b),
            (SMin | SMax | UMin | UMax, _) if !vector || lane == Type::I64 => {
                let less = self.compare(if matches!(op, SMin | SMax) { Predicate::SLt } else { Predicate::ULt }, a, b);
                if matches!(op, SMin | UMin) { self.select(less, a, b) } else { self.select(less, b, a) }
            }
            (FMin | FMax, _) => {
                let (low, high) = if op == FMin { (a, b) } else { (b, a) };
                let first_wins = self.compare(Predicate::FLt, low, high);
                let (winner, is_nan) = (self.select(first_wins, a, b), self.compare(Predicate::FNe, b, b));
                self.select(is_nan, a, winner)
            }
            (CopySign, _) => {
                let int = if lane == Type::F32 { Type::I32 } else { Type::I64 };
                let [size, sign] = [(a, !lowest(int)), (b, lowest(int))].map(|(value, mask)| {
                    let bits = self.convert(Conversion::Bitcast, value, int);
                    self.binary_imm(And, bits, mask)
                });
                let bits = self.binary(Or, size, sign);
                self.convert(Conversion::Bitcast, bits, lane)
            }
            _ => {
                let [a, b] = self.alike([a, b]);
                self.emit(Op::Binary(op, a, b), self.ty(a))
            }
        }
    }

    fn lane_by_lane(&mut self, op: BinaryOp, a: Var, b: Var) -> Var {
        self.each_lane(None, [a, b], |builder, [a, b], _| builder.binary(op, a, b))
    }

    fn shift_vector(&mut self, op: BinaryOp, a: Var, b: Var) -> Var {
        if self.ty(b).vector && !self.generator.shifts_lanes_apart() {
            return self.lane_by_lane(op, a, b);
        }
        if op == AShr && self.ty(a).lane == Type::I64 && self.generator == Generator::Avx2 {
            let top = self.int(Type::I64, i64::MIN);
            let (shifted, sign) = (self.binary(LShr, a, b), self.binary(LShr, top, b));
            let flipped = self.binary(Xor, shifted, sign);
            return self.binary(Sub, flipped, sign);
        }
        let a = self.splat(a);
        let b = if self.generator.shifts_lanes_apart() { self.splat(b) } else { b };
        self.emit(Op::Binary(op, a, b), self.ty(a))
    }

    fn divide(&mut self, signed: bool, a: Var, b: Var) -> Var {
        let (lane, op) = (self.ty(a).lane, if signed { SDiv } else { UDiv });
        let vector = self.ty(a).vector || self.ty(b).vector;
        let known = self.function.as_bits(b).filter(|&bits| bits > 1 && lane.signed(bits) > 0);
        if let Some(divisor) = known {
            let a = self.alike([a, b])[0];
            return if signed { self.divide_signed_by(a, divisor) } else { self.divide_unsigned_by(a, divisor) };
        }
        if vector && lane == Type::I64 {
            return self.lane_by_lane(op, a, b);
        }
        if vector {
            // A quotient of 32-bit integers is never so near a whole number that a double rounds it there.
            let widen = if signed { Conversion::SToF } else { Conversion::UToF };
            let [a, b] = [a, b].map(|operand| self.convert(widen, operand, Type::F64));
            let quotient = self.binary(FDiv, a, b);
            return match signed {
                true => self.emit(Op::Convert(Conversion::FToS, quotient), Ty::vector(lane)),
                false => self.convert(Conversion::FToU, quotient, lane),
            };
        }
        let mut traps = self.compare_imm(Predicate::Eq, b, 0);
        if signed {
            let (is_lowest, is_minus_one) =
                (self.compare_imm(Predicate::Eq, a, lowest(lane)), self.compare_imm(Predicate::Eq, b, -1));
            let overflows = self.binary(And, is_lowest, is_minus_one);
            traps = self.binary(Or, traps, overflows);
        }
        let one = self.int(lane, 1);
        let b = self.select(traps, one, b);
        self.emit(Op::Binary(op, a, b), Ty::scalar(lane))
    }

    // These two multiply by a reciprocal, after Granlund and Montgomery.
    fn divide_unsigned_by(&mut self, a: Var, divisor: u64) -> Var {
        let log = (divisor - 1).ilog2() + 1;
        let multiplier = (((1u128 << log) - u128::from(divisor)) << self.ty(a).lane.bits()) / u128::from(divisor) + 1;
        let high = self.binary_imm(UMulHi, a, multiplier as i64);
        let rest = self.binary(Sub, a, high);
        let half = self.binary_imm(LShr, rest, 1);
        let sum = self.binary(Add, half, high);
        self.binary_imm(LShr, sum, (log - 1).into())
    }

    fn divide_signed_by(&mut self, a: Var, divisor: u64) -> Var {
        let (bits, log) = (self.ty(a).lane.bits(), (divisor - 1).ilog2() + 1);
        let sign = self.binary_imm(AShr, a, (bits - 1).into());
        if divisor.is_power_of_two() {
            let bias = self.binary_imm(And, sign, divisor as i64 - 1);
            let biased = self.binary(Add, a, bias);
            return self.binary_imm(AShr, biased, log.into());
        }
        let high = self.binary_imm(SMulHi, a, ((1u128 << (bits + log - 1)) / u128::from(divisor) + 1) as i64);
        let sum = self.binary(Add, a, high);
        let floor = self.binary_imm(AShr, sum, (log - 1).into());
        self.binary(Sub, floor, sign)
    }

    pub fn fma(&mut self, a: Var, b: Var, c: Var) -> Var {
        let [a, b, c] = self.alike([a, b, c]);
        self.emit(Op::Fma(a, b, c), self.ty(a))
    }

    pub fn compare_imm(&mut self, predicate: Predicate, a: Var, b: i64) -> Var {
        let b = self.int(self.ty(a).lane, b);
        self.compare(predicate, a, b)
    }

    pub fn compare(&mut self, predicate: Predicate, a: Var, b: Var) -> Var {
        let [a, b] = self.alike([a, b]);
        if self.ty(a).lane == Type::Bool {
            let differ = self.binary(Xor, a, b);
            return if predicate == Predicate::Ne { differ } else { self.not(differ) };
        }
        if matches!(predicate, Predicate::FEq | Predicate::FNe) && self.lacks_scalar_float(a) {
            let (below, above) = (self.compare(Predicate::FLe, a, b), self.compare(Predicate::FLe, b, a));
            let equal = self.binary(And, below, above);
            return if predicate == Predicate::FEq { equal } else { self.not(equal) };
        }
        self.emit(Op::Compare(predicate, a, b), self.ty(a).with(Type::Bool))
    }

    pub fn select(&mut self, condition: Var, then: Var, otherwise: Var) -> Var {
        let [condition, then, otherwise] = self.alike([condition, then, otherwise]);
        if self.ty(then) == Ty::MASK {
            let opposite = self.not(condition);
            let (then, otherwise) = (self.binary(And, condition, then), self.binary(And, otherwise, opposite));
            return self.binary(Or, then, otherwise);
        }
        if self.lacks_scalar_float(then) {
            let [first, second] = [then, otherwise].map(|float| self.float_bits(float));
            let bits = self.select(condition, first, second);
            return self.convert(Conversion::Bitcast, bits, self.ty(then).lane);
        }
        self.emit(Op::Select(condition, then, otherwise), self.ty(then))
    }

    fn lacks_scalar_float(&self, var: Var) -> bool {
        !self.ty(var).vector && self.ty(var).lane.is_float() && !self.generator.is_complete_for_floats()
    }

    /// Does nothing to a value that has the type already.
    pub fn convert(&mut self, conversion: Conversion, a: Var, to: Type) -> Var {
        let from = self.ty(a);
        match conversion {
            _ if from.lane == to => a,
            Conversion::FToS | Conversion::FToU | Conversion::SToF | Conversion::UToF
                if from.vector
                    && (from.lane == Type::I64 || to == Type::I64)
                    && !self.generator.converts_long_vectors() =>
            {
                self.each_lane(None, [a], |builder, [a], _| builder.convert(conversion, a, to))
            }
            Conversion::FToS if !self.generator.saturates() => {
                let raw = self.emit(Op::Convert(conversion, a), from.with(to));
                let (limit, highest, zero) =
                    (self.float(from.lane, -(lowest(to) as f64)), self.int(to, !lowest(to)), self.int(to, 0));
                let (large, is_number) = (self.compare(Predicate::FLe, limit, a), self.compare(Predicate::FEq, a, a));
                let limited = self.select(large, highest, raw);
                self.select(is_number, limited, zero)
            }
            Conversion::FToU => self.float_to_unsigned(a, to),
            Conversion::UToF => self.unsigned_to_float(a, to),
            _ => self.emit(Op::Convert(conversion, a), from.with(to)),
        }
    }

    fn float_to_unsigned(&mut self, a: Var, to: Type) -> Var {
        let half_range = self.float(self.ty(a).lane, -(lowest(to) as f64));
        let (large, excess) = (self.compare(Predicate::FLe, half_range, a), self.binary(FSub, a, half_range));
        let reduced = self.select(large, excess, a);
        let signed = self.convert(Conversion::FToS, reduced, to);
        let (upper, lower) = (self.binary_imm(Xor, signed, lowest(to)), self.binary_imm(SMax, signed, 0));
        self.select(large, upper, lower)
    }

    fn unsigned_to_float(&mut self, a: Var, to: Type) -> Var {
        let from = self.ty(a).lane;
        if (from, to) == (Type::I32, Type::F64) {
            let centred = self.binary_imm(Xor, a, lowest(from));
            let (float, centre) = (self.convert(Conversion::SToF, centred, to), self.float(to, -(lowest(from) as f64)));
            return self.binary(FAdd, float, centre);
        }
        // Halving keeps the lost bit in the lowest place, where it still decides the rounding.
        let large = self.compare_imm(Predicate::SLt, a, 0);
        let (half, lost) = (self.binary_imm(LShr, a, 1), self.binary_imm(And, a, 1));
        let sticky = self.binary(Or, half, lost);
        let reduced = self.select(large, sticky, a);
        let float = self.convert(Conversion::SToF, reduced, to);
        let doubled = self.binary(FAdd, float, float);
        self.select(large, doubled, float)
    }
}
