//! The instructions that only compute.

use rspirv::dr::Operand;
use rspirv::spirv::{Decoration, GlslStd450Op as Glsl, Op as Spv, Word};
use zonda_ir::{BinaryOp, Conversion, MathFunction, Op, Predicate, Type, UnaryOp, Value};
use zonda_spirv::sections::ids;

use super::{Writer, held_as};

impl Writer<'_> {
    pub(super) fn inst(&mut self, inst: Value) {
        let kernel = self.kernel;
        let (op, ty) = (&kernel[inst].op, kernel.ty(inst));
        if !op.is_pure() {
            return self.effect(inst);
        }
        let operands = op.operands();
        let (args, first) = (Vec::from_iter(operands.iter().map(|&it| self.get(it))), kernel.ty(operands[0]));
        let id = match *op {
            Op::Unary(op, _) => self.unary(op, ty, &args),
            Op::Binary(op, ..) => self.binary(op, ty, &args),
            Op::Fma(..) => {
                let id = self.extended(Glsl::Fma, ty, &args);
                self.as_written(id)
            }
            Op::Math(function, _) => self.estimate(function, &args),
            Op::Compare(predicate, ..) => self.emit(comparison(predicate, first), ty, &args),
            Op::Select(..) => self.emit(Spv::Select, ty, &args),
            Op::Convert(conversion, _) => self.convert(conversion, first, ty, args[0]),
            Op::Offset { index, stride, .. } => {
                let (index, stride) =
                    (self.resize(args[1], kernel.ty(index), ty, true), self.constant(ty, stride.into()));
                let bytes = self.emit(Spv::IMul, ty, &[index, stride]);
                self.emit(Spv::IAdd, ty, &[args[0], bytes])
            }
            _ => unreachable!("SPIR-V has no {op:?}"),
        };
        self.define(inst, id);
    }

    fn extended(&mut self, function: Glsl, ty: Type, args: &[Word]) -> Word {
        let operands = [vec![Operand::IdRef(self.glsl), Operand::LiteralExtInstInteger(function as u32)], ids(args)];
        let ty = self.ty(ty);
        self.emit_typed(Spv::ExtInst, ty, operands.concat())
    }

    /// Keeps the driver from fusing or regrouping it. What may be fused has been.
    fn as_written(&mut self, id: Word) -> Word {
        if self.target.needs_no_contraction {
            self.out.decorate(id, Decoration::NoContraction, &[]);
        }
        id
    }

    fn unary(&mut self, op: UnaryOp, ty: Type, args: &[Word]) -> Word {
        match op {
            UnaryOp::Not => self.emit(if ty == Type::Bool { Spv::LogicalNot } else { Spv::Not }, ty, args),
            UnaryOp::Popcount => self.emit(Spv::BitCount, ty, args),
            // Both searches give -1 for zero.
            UnaryOp::Clz => {
                let operands = [self.word(31), self.extended(Glsl::FindUMsb, ty, args)];
                self.emit(Spv::ISub, ty, &operands)
            }
            UnaryOp::Ctz => {
                let operands = [self.word(32), self.extended(Glsl::FindILsb, ty, args)];
                self.extended(Glsl::UMin, ty, &operands)
            }
            UnaryOp::FNeg => {
                let id = self.emit(Spv::FNegate, ty, args);
                self.as_written(id)
            }
            UnaryOp::FAbs => self.extended(Glsl::FAbs, ty, args),
            UnaryOp::Floor => self.extended(Glsl::Floor, ty, args),
            UnaryOp::Ceil => self.extended(Glsl::Ceil, ty, args),
            UnaryOp::FTrunc => self.extended(Glsl::Trunc, ty, args),
            UnaryOp::Rint => self.extended(Glsl::RoundEven, ty, args),
            UnaryOp::Sqrt => unreachable!("a root is built from an estimate"),
        }
    }

    fn binary(&mut self, op: BinaryOp, ty: Type, args: &[Word]) -> Word {
        use BinaryOp::*;
        let opcode = match op {
            And if ty == Type::Bool => Spv::LogicalAnd,
            Or if ty == Type::Bool => Spv::LogicalOr,
            Xor if ty == Type::Bool => Spv::LogicalNotEqual,
            And => Spv::BitwiseAnd,
            Or => Spv::BitwiseOr,
            Xor => Spv::BitwiseXor,
            Add => Spv::IAdd,
            Sub => Spv::ISub,
            Mul => Spv::IMul,
            SDiv => Spv::SDiv,
            UDiv => Spv::UDiv,
            URem => Spv::UMod,
            Shl => Spv::ShiftLeftLogical,
            LShr => Spv::ShiftRightLogical,
            AShr => Spv::ShiftRightArithmetic,
            FAdd => Spv::FAdd,
            FSub => Spv::FSub,
            FMul => Spv::FMul,
            SMin => return self.extended(Glsl::SMin, ty, args),
            SMax => return self.extended(Glsl::SMax, ty, args),
            UMin => return self.extended(Glsl::UMin, ty, args),
            UMax => return self.extended(Glsl::UMax, ty, args),
            SMulHi | UMulHi | SRem | FDiv | FMin | FMax | Minimum | Maximum | CopySign => {
                unreachable!("{op} is put in other terms first")
            }
        };
        let id = self.emit(opcode, ty, args);
        if op.is_float() { self.as_written(id) } else { id }
    }

    fn estimate(&mut self, function: MathFunction, args: &[Word]) -> Word {
        let function = match function {
            MathFunction::NativeDivide => return self.emit(Spv::FDiv, Type::F32, args),
            MathFunction::NativeCos => Glsl::Cos,
            MathFunction::NativeExp2 => Glsl::Exp2,
            MathFunction::NativeLog2 => Glsl::Log2,
            MathFunction::NativeRsqrt => Glsl::InverseSqrt,
            MathFunction::NativeSin => Glsl::Sin,
            MathFunction::NativeSqrt => Glsl::Sqrt,
            _ => unreachable!("{function} is expanded first"),
        };
        self.extended(function, Type::F32, args)
    }

    fn resize(&mut self, value: Word, from: Type, to: Type, is_signed: bool) -> Word {
        let op = if is_signed { Spv::SConvert } else { Spv::UConvert };
        if held_as(from) == held_as(to) { value } else { self.emit(op, to, &[value]) }
    }

    pub(super) fn reinterpret(&mut self, value: Word, from: Type, to: Type) -> Word {
        if held_as(from) == held_as(to) { value } else { self.emit(Spv::Bitcast, to, &[value]) }
    }

    /// A number of 64 bits from its low and its high word.
    pub(super) fn join(&mut self, words: [Word; 2], ty: Type) -> Word {
        let pair = self.vector_of(Type::I32, 2);
        let both = self.emit_typed(Spv::CompositeConstruct, pair, ids(&words));
        self.emit(Spv::Bitcast, ty, &[both])
    }

    fn convert(&mut self, conversion: Conversion, from: Type, to: Type, value: Word) -> Word {
        let op = match conversion {
            Conversion::Bitcast if from.is_float() || to.is_float() => return self.reinterpret(value, from, to),
            Conversion::Trunc | Conversion::ZExt | Conversion::Bitcast => return self.resize(value, from, to, false),
            Conversion::FResize if from == Type::F16 || to == Type::F16 => return self.convert_half(to, value),
            // Mesa 22's compiler gets `(long) x < 1L` wrong if it sees the extension.
            Conversion::SExt if from == Type::I32 => {
                let operands = [value, self.word(31)];
                let high = self.emit(Spv::ShiftRightArithmetic, from, &operands);
                return self.join([value, high], to);
            }
            Conversion::SExt => Spv::SConvert,
            Conversion::FToS => Spv::ConvertFToS,
            Conversion::FToU => Spv::ConvertFToU,
            Conversion::SToF => Spv::ConvertSToF,
            Conversion::UToF => Spv::ConvertUToF,
            Conversion::FResize => Spv::FConvert,
            Conversion::SpaceCast => unreachable!("generic pointers are made numbers first"),
        };
        let id = self.emit(op, to, &[value]);
        self.as_written(id)
    }

    fn convert_half(&mut self, to: Type, value: Word) -> Word {
        let half = self.half_type();
        let [first, second] =
            if to == Type::F16 { [Spv::FConvert, Spv::Bitcast] } else { [Spv::Bitcast, Spv::FConvert] };
        let between = self.emit_typed(first, half, ids(&[value]));
        let result = self.emit(second, to, &[between]);
        self.as_written(if to == Type::F16 { between } else { result });
        result
    }
}

fn comparison(predicate: Predicate, operand: Type) -> Spv {
    match predicate {
        Predicate::Eq if operand == Type::Bool => Spv::LogicalEqual,
        Predicate::Ne if operand == Type::Bool => Spv::LogicalNotEqual,
        Predicate::Eq => Spv::IEqual,
        Predicate::Ne => Spv::INotEqual,
        Predicate::SLt => Spv::SLessThan,
        Predicate::SLe => Spv::SLessThanEqual,
        Predicate::ULt => Spv::ULessThan,
        Predicate::ULe => Spv::ULessThanEqual,
        Predicate::FEq => Spv::FOrdEqual,
        Predicate::FNe => Spv::FUnordNotEqual,
        Predicate::FLt => Spv::FOrdLessThan,
        Predicate::FLe => Spv::FOrdLessThanEqual,
    }
}
