//! Arithmetic, comparisons and conversions.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::{self, AtomicRmwOp, InstBuilder, MemFlagsData, types};
use zonda_ir::{BinaryOp, Conversion, Predicate, Type, UnaryOp};

use super::{Lowering, Parts, part_type};
use crate::lir::permute::{Pick, sources, stays};
use crate::lir::{Op, Ty, Var};

impl Lowering<'_> {
    pub(super) fn instruction(&mut self, op: Op, ty: Ty) -> Parts {
        let part = part_type(ty);
        let flags = MemFlagsData::trusted();
        let same = match op {
            Op::Field(offset) => self.b.ins().load(part, flags.with_readonly(), self.scratch, offset as i32),
            Op::Copy(_) => unreachable!("SSA form has no copies"),
            Op::Splat(a) => {
                let a = self.one(a);
                let lane = if ty == Ty::MASK { self.b.ins().bmask(types::I32, a) } else { a };
                self.b.ins().splat(part, lane)
            }
            Op::Bits(a) => self.bits(a),
            Op::Mask(a) => return self.mask(a),
            Op::Any(a) => {
                let union = self.parts(a).into_iter().reduce(|a, b| self.b.ins().bor(a, b));
                let bits = self.b.ins().vhigh_bits(types::I32, union.expect("a mask has a register"));
                self.b.ins().icmp_imm_u(IntCC::NotEqual, bits, 0)
            }
            Op::Unary(op, a) => return self.parts(a).into_iter().map(|a| self.unary(op, a, ty)).collect(),
            Op::Binary(op, a, b) => {
                let (a, b) = (self.parts(a), self.parts(b));
                return a.into_iter().zip(b.iter().cycle()).map(|(a, &b)| self.binary(op, a, b, ty)).collect();
            }
            Op::Dot(..) => unreachable!("this generator has dot products expanded"),
            Op::Fma(a, b, c) => {
                let [a, b, c] = [a, b, c].map(|operand| self.parts(operand));
                return (0..a.len()).map(|at| self.b.ins().fma(a[at], b[at], c[at])).collect();
            }
            Op::Compare(predicate, a, b) => {
                let wide = ty.vector && self.function.ty(a).lane.bits() == 64;
                let (a, b) = (self.parts(a), self.parts(b));
                let results: Parts = a.into_iter().zip(b).map(|(a, b)| self.compare(predicate, a, b)).collect();
                return if wide { self.low_halves(&results) } else { results };
            }
            Op::Select(condition, a, b) => return self.select(condition, a, b, ty),
            Op::Convert(conversion, a) => return self.convert(conversion, a, ty),
            Op::Permute(a, b, pattern) => return self.permute(a, b, pattern, ty),
            Op::Load(access) => return self.load(access, ty),
            Op::Store(access, value) => {
                self.store(access, value);
                return Parts::new();
            }
            Op::AtomicAdd(address, value) => {
                let [address, value] = [address, value].map(|operand| self.one(operand));
                self.b.ins().atomic_rmw(part, flags, AtomicRmwOp::Add, address, value)
            }
            Op::CompareSwap(address, expected, new) => {
                let [address, expected, new] = [address, expected, new].map(|operand| self.one(operand));
                self.b.ins().atomic_cas(flags, address, expected, new)
            }
            Op::Prefetch(_) => return Parts::new(),
            Op::Fence => {
                self.b.ins().fence();
                return Parts::new();
            }
        };
        Parts::from_elem(same, self.part_count(ty) as usize)
    }

    fn permute(&mut self, a: Var, b: Var, pattern: u32, ty: Ty) -> Parts {
        let (registers, picks) = ([self.parts(a), self.parts(b)].concat(), self.function.picks(pattern, ty.lane, 4));
        let part = |picks: Vec<Pick>| {
            let sources = sources(&picks);
            let mut merged = registers[sources[0]];
            // A first source that is alone, and has to move, is merged with itself.
            let skipped = usize::from(sources.len() > 1 || stays(&picks, sources[0]));
            for (number, &source) in sources[skipped..].iter().enumerate() {
                let byte = |byte: u8| match picks[usize::from(byte / 4)] {
                    Some((from, word)) if number == 0 && from == sources[0] => 4 * word as u8 + byte % 4,
                    Some((from, word)) if from == source => 16 + 4 * word as u8 + byte % 4,
                    _ => byte,
                };
                merged = self.shuffle([merged, registers[source]], part_type(ty), byte);
            }
            merged
        };
        picks.into_iter().map(part).collect()
    }

    fn bits(&mut self, mask: Var) -> ir::Value {
        let mut bits = self.b.ins().iconst(types::I64, 0);
        for (number, part) in (0..).zip(self.parts(mask)) {
            let four = self.b.ins().vhigh_bits(types::I32, part);
            let four = self.b.ins().uextend(types::I64, four);
            let placed = self.b.ins().ishl_imm_u(four, 4 * number);
            bits = self.b.ins().bor(bits, placed);
        }
        bits
    }

    fn mask(&mut self, bits: Var) -> Parts {
        let (bits, tests) = (self.one(bits), self.vector_constant(Ty::MASK, |lane| 1 << (lane % 32)));
        let part = |(number, test): (i64, ir::Value)| {
            let word = self.b.ins().ushr_imm_u(bits, number / 8 * 32);
            let word = self.b.ins().ireduce(types::I32, word);
            let word = self.b.ins().splat(types::I32X4, word);
            let bit = self.b.ins().band(word, test);
            self.b.ins().icmp(IntCC::Equal, bit, test)
        };
        (0..).zip(tests).map(part).collect()
    }

    fn unary(&mut self, op: UnaryOp, a: ir::Value, ty: Ty) -> ir::Value {
        let ins = self.b.ins();
        match op {
            UnaryOp::Not if ty == Ty::scalar(Type::Bool) => ins.icmp_imm_u(IntCC::Equal, a, 0),
            UnaryOp::Not => ins.bnot(a),
            UnaryOp::Popcount => ins.popcnt(a),
            UnaryOp::Clz => ins.clz(a),
            UnaryOp::Ctz => ins.ctz(a),
            UnaryOp::FNeg => ins.fneg(a),
            UnaryOp::FAbs => ins.fabs(a),
            UnaryOp::Sqrt => ins.sqrt(a),
            UnaryOp::Floor => ins.floor(a),
            UnaryOp::Ceil => ins.ceil(a),
            UnaryOp::FTrunc => ins.trunc(a),
            UnaryOp::Rint => ins.nearest(a),
        }
    }

    fn binary(&mut self, op: BinaryOp, a: ir::Value, b: ir::Value, ty: Ty) -> ir::Value {
        if ty.vector && matches!(op, BinaryOp::SMulHi | BinaryOp::UMulHi) {
            let [a, b] = [a, b].map(|operand| self.widen(operand, op == BinaryOp::SMulHi));
            let products = [0, 1].map(|half| self.b.ins().imul(a[half], b[half]));
            return self.shuffle(products, types::I32X4, |byte| byte / 4 * 8 + 4 + byte % 4);
        }
        let ins = self.b.ins();
        match op {
            BinaryOp::Add => ins.iadd(a, b),
            BinaryOp::Sub => ins.isub(a, b),
            BinaryOp::Mul => ins.imul(a, b),
            BinaryOp::SMulHi => ins.smulhi(a, b),
            BinaryOp::UMulHi => ins.umulhi(a, b),
            BinaryOp::SDiv => ins.sdiv(a, b),
            BinaryOp::UDiv => ins.udiv(a, b),
            BinaryOp::And => ins.band(a, b),
            BinaryOp::Or => ins.bor(a, b),
            BinaryOp::Xor => ins.bxor(a, b),
            BinaryOp::Shl => ins.ishl(a, b),
            BinaryOp::LShr => ins.ushr(a, b),
            BinaryOp::AShr => ins.sshr(a, b),
            BinaryOp::SMin => ins.smin(a, b),
            BinaryOp::SMax => ins.smax(a, b),
            BinaryOp::UMin => ins.umin(a, b),
            BinaryOp::UMax => ins.umax(a, b),
            BinaryOp::FAdd => ins.fadd(a, b),
            BinaryOp::FSub => ins.fsub(a, b),
            BinaryOp::FMul => ins.fmul(a, b),
            BinaryOp::FDiv => ins.fdiv(a, b),
            BinaryOp::SRem
            | BinaryOp::URem
            | BinaryOp::FMin
            | BinaryOp::FMax
            | BinaryOp::Minimum
            | BinaryOp::Maximum
            | BinaryOp::CopySign => {
                unreachable!("the builder expands {op}")
            }
        }
    }

    fn compare(&mut self, predicate: Predicate, a: ir::Value, b: ir::Value) -> ir::Value {
        let ins = self.b.ins();
        match predicate {
            Predicate::Eq => ins.icmp(IntCC::Equal, a, b),
            Predicate::Ne => ins.icmp(IntCC::NotEqual, a, b),
            Predicate::SLt => ins.icmp(IntCC::SignedLessThan, a, b),
            Predicate::SLe => ins.icmp(IntCC::SignedLessThanOrEqual, a, b),
            Predicate::ULt => ins.icmp(IntCC::UnsignedLessThan, a, b),
            Predicate::ULe => ins.icmp(IntCC::UnsignedLessThanOrEqual, a, b),
            Predicate::FEq => ins.fcmp(FloatCC::Equal, a, b),
            Predicate::FNe => ins.fcmp(FloatCC::NotEqual, a, b),
            Predicate::FLt => ins.fcmp(FloatCC::LessThan, a, b),
            Predicate::FLe => ins.fcmp(FloatCC::LessThanOrEqual, a, b),
        }
    }

    fn select(&mut self, condition: Var, a: Var, b: Var, ty: Ty) -> Parts {
        let [mut conditions, a, b] = [condition, a, b].map(|operand| self.parts(operand));
        if !ty.vector {
            return Parts::from_elem(self.b.ins().select(conditions[0], a[0], b[0]), 1);
        }
        if ty.lane.bits() == 64 {
            conditions = conditions.into_iter().flat_map(|part| self.widen(part, true)).collect();
        }
        let part = |at: usize| {
            let condition = self.cast(conditions[at], part_type(ty));
            self.b.ins().bitselect(condition, a[at], b[at])
        };
        (0..a.len()).map(part).collect()
    }

    fn widen(&mut self, part: ir::Value, signed: bool) -> [ir::Value; 2] {
        if signed {
            [self.b.ins().swiden_low(part), self.b.ins().swiden_high(part)]
        } else {
            [self.b.ins().uwiden_low(part), self.b.ins().uwiden_high(part)]
        }
    }

    /// Cuts 64-bit lanes to 32 bits.
    fn low_halves(&mut self, parts: &[ir::Value]) -> Parts {
        parts
            .chunks(2)
            .map(|pair| self.shuffle([pair[0], pair[1]], types::I32X4, |byte| byte / 4 * 8 + byte % 4))
            .collect()
    }

    fn convert(&mut self, conversion: Conversion, a: Var, to: Ty) -> Parts {
        let (from, part, parts) = (self.function.ty(a), part_type(to), self.parts(a));
        if !to.vector || from.lane.bits() == to.lane.bits() {
            let convert = |a| match conversion {
                Conversion::Trunc => self.b.ins().ireduce(part, a),
                Conversion::SExt => self.b.ins().sextend(part, a),
                Conversion::ZExt => self.b.ins().uextend(part, a),
                Conversion::FToS => self.b.ins().fcvt_to_sint_sat(part, a),
                Conversion::SToF => self.b.ins().fcvt_from_sint(part, a),
                Conversion::FResize if to.lane == Type::F64 => self.b.ins().fpromote(part, a),
                Conversion::FResize => self.b.ins().fdemote(part, a),
                _ => self.cast(a, part),
            };
            return parts.into_iter().map(convert).collect();
        }
        if conversion == Conversion::Trunc {
            return self.low_halves(&parts);
        }
        if from.lane.bits() == 64 {
            let pair = |pair: &[ir::Value]| {
                let halves = [pair[0], pair[1]].map(|half| self.narrow_double(conversion, half));
                self.shuffle(halves, part, |byte| byte / 8 * 16 + byte % 8)
            };
            return parts.chunks(2).map(pair).collect();
        }
        // Cranelift has single instructions for the lower half only.
        let halves: Parts = parts
            .into_iter()
            .flat_map(|low| [low, self.shuffle([low; 2], part_type(from), |byte| byte % 8 + 8)])
            .collect();
        let widen = |half| match conversion {
            Conversion::FResize => self.b.ins().fvpromote_low(half),
            Conversion::ZExt => self.b.ins().uwiden_low(half),
            Conversion::SExt => self.b.ins().swiden_low(half),
            _ => {
                let long = self.b.ins().swiden_low(half);
                self.b.ins().fcvt_from_sint(part, long)
            }
        };
        halves.into_iter().map(widen).collect()
    }

    /// Two doubles as floats or integers, in the lower half of a register.
    fn narrow_double(&mut self, conversion: Conversion, doubles: ir::Value) -> ir::Value {
        if conversion == Conversion::FResize {
            return self.b.ins().fvdemote(doubles);
        }
        let longs = self.b.ins().fcvt_to_sint_sat(types::I64X2, doubles);
        let zero = self.vector_constant(Ty::vector(Type::I64), |_| 0)[0];
        self.b.ins().snarrow(longs, zero)
    }
}
