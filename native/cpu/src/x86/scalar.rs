//! Arithmetic on scalars, and conditions.

use iced_x86::Code::{self, *};
use regalloc2::VReg;
use zonda_ir::{BinaryOp, Conversion, Predicate, Type, UnaryOp};

use super::codes;
use super::machine::{Flag, GENERAL, RAX, RDX, View};
use super::select::Arg::{self, *};
use super::select::{Address, Selector, is_long, scalar_view};
use crate::lir::{Op, Var};

/// In the order of [`Flag`].
#[rustfmt::skip]
const MOVES: [Code; 10] = [
    Cmove_r64_rm64, Cmovne_r64_rm64, Cmovl_r64_rm64, Cmovge_r64_rm64, Cmovle_r64_rm64, Cmovg_r64_rm64,
    Cmovb_r64_rm64, Cmovae_r64_rm64, Cmovbe_r64_rm64, Cmova_r64_rm64,
];

#[rustfmt::skip]
const SETS: [Code; 10] =
    [Sete_rm8, Setne_rm8, Setl_rm8, Setge_rm8, Setle_rm8, Setg_rm8, Setb_rm8, Setae_rm8, Setbe_rm8, Seta_rm8];

/// The immediate of a rounding instruction.
pub(super) fn rounding(op: UnaryOp) -> Arg {
    const QUIET: i64 = 8;
    Imm(QUIET
        | match op {
            UnaryOp::Rint => 0,
            UnaryOp::Floor => 1,
            UnaryOp::Ceil => 2,
            UnaryOp::FTrunc => 3,
            _ => unreachable!("the builder expands {op}"),
        })
}

impl Selector<'_> {
    /// A constant that fits into an instruction.
    pub(super) fn immediate(&self, var: Var) -> Option<i32> {
        let (bits, lane) = (self.function.as_bits(var)?, self.ty(var).lane);
        i32::try_from(if lane == Type::Bool { bits as i64 } else { lane.signed(bits) }).ok()
    }

    /// Starts an instruction that sets the flags by a `Bool`, and gives the condition that means true.
    pub(super) fn test(&mut self, condition: Var) -> Flag {
        match self.nearby(condition) {
            Some(Op::Unary(UnaryOp::Not, opposite)) => self.test(opposite).opposite(),
            Some(Op::Compare(predicate, a, b)) => self.test_comparison(predicate, a, b),
            Some(Op::Any(mask)) => self.test_any(mask),
            _ => {
                let condition = self.one(condition);
                self.emit(Cmp_rm32_imm8, &[Any(condition, View::R32), Imm(0)]);
                Flag::NotEqual
            }
        }
    }

    fn test_comparison(&mut self, predicate: Predicate, a: Var, b: Var) -> Flag {
        let lane = self.ty(a).lane;
        let (long, view) = (is_long(lane), scalar_view(lane));
        let flag = match predicate {
            Predicate::Eq => Flag::Equal,
            Predicate::Ne => Flag::NotEqual,
            Predicate::SLt => Flag::Less,
            Predicate::SLe => Flag::LessOrEqual,
            Predicate::ULt | Predicate::FLt => Flag::Below,
            Predicate::ULe | Predicate::FLe => Flag::BelowOrEqual,
            Predicate::FEq | Predicate::FNe => unreachable!("the builder expands {predicate}"),
        };
        // A NaN counts as below, so floats are asked whether they are above.
        let swaps = lane.is_float() || self.immediate(a).is_some();
        let (a, b, flag) = if swaps { (b, a, flag.mirrored()) } else { (a, b, flag) };
        let left = self.one(a);
        if let Some(number) = self.immediate(b).filter(|_| !lane.is_float()) {
            self.emit([Cmp_rm32_imm32, Cmp_rm64_imm32][long], &[Any(left, view), Imm(number.into())]);
        } else {
            let right = self.source(b, 0);
            let code = if lane.is_float() {
                self.pick(codes::SCALAR_COMPARE[long])
            } else {
                [Cmp_r32_rm32, Cmp_r64_rm64][long]
            };
            self.emit(code, &[Use(left, view), right]);
        }
        flag
    }

    /// Ends an instruction that has set the flags.
    fn flag_to_bool(&mut self, flag: Flag) -> VReg {
        let result = self.fresh(GENERAL);
        self.also(SETS[flag as usize], &[Def(result, View::R8)]);
        self.also(Movzx_r32_rm8, &[Def(result, View::R32), Def(result, View::R8)]);
        result
    }

    pub(super) fn scalar_operation(&mut self, op: Op, lane: Type) -> VReg {
        let (long, view) = (is_long(lane), scalar_view(lane));
        match op {
            Op::Bits(mask) => self.mask_bits(mask),
            Op::Any(mask) => {
                let flag = self.test_any(mask);
                self.flag_to_bool(flag)
            }
            Op::Compare(predicate, a, b) => {
                let flag = self.test_comparison(predicate, a, b);
                self.flag_to_bool(flag)
            }
            Op::Select(condition, then, otherwise) => {
                let (then, otherwise, result) = (self.one(then), self.one(otherwise), self.fresh(GENERAL));
                let flag = self.test(condition);
                self.also(MOVES[flag as usize], &[Tied(result, otherwise, View::R64), Any(then, View::R64)]);
                result
            }
            Op::Unary(op, a) => {
                let a = self.one(a);
                let twice = [Use(a, view); 2];
                match op {
                    UnaryOp::Not if lane == Type::Bool => self.update(Xor_rm32_imm8, a, view, &[Imm(1)]),
                    UnaryOp::Not => self.update([Not_rm32, Not_rm64][long], a, view, &[]),
                    UnaryOp::Popcount => self.define([Popcnt_r32_rm32, Popcnt_r64_rm64][long], view, &[Any(a, view)]),
                    UnaryOp::Clz => self.define([Lzcnt_r32_rm32, Lzcnt_r64_rm64][long], view, &[Any(a, view)]),
                    UnaryOp::Ctz => self.define([Tzcnt_r32_rm32, Tzcnt_r64_rm64][long], view, &[Any(a, view)]),
                    UnaryOp::Sqrt => self.define(self.pick(codes::SCALAR_SQRT[long]), view, &twice),
                    _ => self.define(self.pick(codes::SCALAR_ROUND[long]), view, &[twice[0], twice[1], rounding(op)]),
                }
            }
            Op::Binary(op, a, b) if lane.is_float() => {
                let sizes = match op {
                    BinaryOp::FAdd => codes::SCALAR_FADD,
                    BinaryOp::FSub => codes::SCALAR_FSUB,
                    BinaryOp::FMul => codes::SCALAR_FMUL,
                    _ => codes::SCALAR_FDIV,
                };
                let operands = [Use(self.one(a), view), self.source(b, 0)];
                self.define(self.pick(sizes[long]), view, &operands)
            }
            Op::Binary(op, a, b) => self.integer_binary(op, a, b, lane),
            Op::Fma(a, b, c) => {
                let (operands, sum) = ([Use(self.one(a), view), self.source(b, 0)], self.one(c));
                self.update(self.pick(codes::SCALAR_FMA[long]), sum, view, &operands)
            }
            Op::Convert(conversion, a) => self.scalar_conversion(conversion, a, lane),
            _ => unreachable!("{op:?} gives no scalar"),
        }
    }

    fn integer_binary(&mut self, op: BinaryOp, a: Var, b: Var, lane: Type) -> VReg {
        use BinaryOp::*;
        let (a, b) = if op.is_commutative() && self.immediate(a).is_some() { (b, a) } else { (a, b) };
        let (long, view, left) = (is_long(lane), scalar_view(lane), self.one(a));
        let sum = |index, offset| [Memory(Address { base: Some(left), index, scale: 1, offset })];
        let add = [Lea_r32_m, Lea_r64_m][long];
        if let Some(number) = self.immediate(b).filter(|_| !matches!(op, SMulHi | UMulHi | SDiv | UDiv)) {
            let (codes, number) = match op {
                Add => return self.define(add, view, &sum(None, number)),
                Mul => {
                    let code = [Imul_r32_rm32_imm32, Imul_r64_rm64_imm32][long];
                    return self.define(code, view, &[Any(left, view), Imm(number.into())]);
                }
                Sub => ([Sub_rm32_imm32, Sub_rm64_imm32], number),
                And => ([And_rm32_imm32, And_rm64_imm32], number),
                Or => ([Or_rm32_imm32, Or_rm64_imm32], number),
                Xor => ([Xor_rm32_imm32, Xor_rm64_imm32], number),
                Shl => ([Shl_rm32_imm8, Shl_rm64_imm8], number & 63),
                LShr => ([Shr_rm32_imm8, Shr_rm64_imm8], number & 63),
                _ => ([Sar_rm32_imm8, Sar_rm64_imm8], number & 63),
            };
            return self.update(codes[long], left, view, &[Imm(number.into())]);
        }
        let right = self.one(b);
        let shift =
            |this: &mut Self, codes: [Code; 2]| this.define(codes[long], view, &[Any(left, view), Use(right, view)]);
        let codes = match op {
            Add => return self.define(add, view, &sum(Some((right, View::R64)), 0)),
            Shl => return shift(self, [VEX_Shlx_r32_rm32_r32, VEX_Shlx_r64_rm64_r64]),
            LShr => return shift(self, [VEX_Shrx_r32_rm32_r32, VEX_Shrx_r64_rm64_r64]),
            AShr => return shift(self, [VEX_Sarx_r32_rm32_r32, VEX_Sarx_r64_rm64_r64]),
            SMulHi | UMulHi | SDiv | UDiv => return self.double_width(op, left, right, lane),
            Sub => [Sub_r32_rm32, Sub_r64_rm64],
            Mul => [Imul_r32_rm32, Imul_r64_rm64],
            And => [And_r32_rm32, And_r64_rm64],
            Or => [Or_r32_rm32, Or_r64_rm64],
            Xor => [Xor_r32_rm32, Xor_r64_rm64],
            _ => unreachable!("the builder expands {op}"),
        };
        self.update(codes[long], left, view, &[Any(right, view)])
    }

    /// The operations that work on RDX and RAX as one number.
    fn double_width(&mut self, op: BinaryOp, left: VReg, right: VReg, lane: Type) -> VReg {
        let (long, view) = (is_long(lane), scalar_view(lane));
        let (low, high) = (self.fresh(GENERAL), self.fresh(GENERAL));
        let fixed = [FixedUse(left, RAX), FixedDef(low, RAX), FixedEarly(high, RDX)];
        match op {
            BinaryOp::SDiv => self.emit([Cdq, Cqo][long], &fixed),
            _ => self.emit(Xor_r32_rm32, &[fixed[0], fixed[1], fixed[2], Def(high, View::R32), Def(high, View::R32)]),
        }
        let (codes, result) = match op {
            BinaryOp::SMulHi => ([Imul_rm32, Imul_rm64], high),
            BinaryOp::UMulHi => ([Mul_rm32, Mul_rm64], high),
            BinaryOp::SDiv => ([Idiv_rm32, Idiv_rm64], low),
            _ => ([Div_rm32, Div_rm64], low),
        };
        self.also(codes[long], &[Any(right, view)]);
        result
    }

    fn scalar_conversion(&mut self, conversion: Conversion, a: Var, to: Type) -> VReg {
        let (from, register) = (self.ty(a).lane, self.one(a));
        let (view, input) = (scalar_view(to), Use(register, scalar_view(from)));
        let (long_from, long_to) = (is_long(from), is_long(to));
        match conversion {
            // The bits above an `I32` are unspecified.
            Conversion::Trunc => register,
            Conversion::ZExt => self.define(Mov_r32_rm32, View::R32, &[Any(register, View::R32)]),
            Conversion::SExt => self.define(Movsxd_r64_rm32, view, &[Any(register, View::R32)]),
            Conversion::FToS => self.define(self.pick(codes::SCALAR_TO_INT[long_from][long_to]), view, &[input]),
            Conversion::FResize if from == Type::I32 => {
                let half = self.define(self.pick(codes::FROM_GENERAL[0]), view, &[input]);
                self.define(self.pick(codes::SCALAR_HALF_TO_FLOAT), view, &[Use(half, view)])
            }
            Conversion::FResize if to == Type::I32 => {
                let half =
                    self.define(self.pick(codes::SCALAR_FLOAT_TO_HALF), View::Xmm, &[input, Imm(codes::TO_NEAREST)]);
                self.define(self.pick(codes::TO_GENERAL[0]), view, &[Use(half, View::Xmm)])
            }
            Conversion::FResize => self.define(self.pick(codes::SCALAR_RESIZE[long_from]), view, &[input; 2]),
            Conversion::SToF => {
                // Clearing the register ends the wait for whatever last wrote it.
                let result = self.fresh(super::machine::VECTOR);
                self.emit(self.pick(codes::CLEAR), &[Def(result, view); 3]);
                let code = self.pick(codes::SCALAR_TO_FLOAT[long_to][long_from]);
                self.also(code, &[Def(result, view), Def(result, view), input]);
                result
            }
            _ if to.is_float() => self.define(self.pick(codes::FROM_GENERAL[long_to]), view, &[input]),
            _ => self.define(self.pick(codes::TO_GENERAL[long_to]), view, &[input]),
        }
    }
}
