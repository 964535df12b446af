//! The pure instructions. Each float operation names its rounding, which also keeps the driver from fusing it.

use zonda_ir::{BinaryOp, Conversion, MathFunction, Op, Predicate, Space, Type, UnaryOp, Value};

use super::function::{Function, Operand, emit, moved, width};
use super::memory::state_space;

impl Function<'_> {
    pub fn compute(&mut self, inst: Value) {
        let (to, ty) = (self.operand(inst), self.kernel.ty(inst));
        match self.kernel[inst].op {
            Op::Unary(op, a) => self.unary(to, op, a),
            Op::Binary(BinaryOp::Or, a, b) if let Some([low, high]) = self.pair_of_halves(a, b) => {
                emit!(self, "cvt.rn.f16x2.f32 {to}, {high}, {low}");
            }
            Op::Binary(op, a, b) => self.binary(to, op, a, b),
            Op::Fma(a, b, c) => {
                let [a, b, c] = [a, b, c].map(|value| self.operand(value));
                emit!(self, "fma.rn.{ty} {to}, {a}, {b}, {c}");
            }
            Op::Compare(predicate, a, b) => self.compare(to, predicate, a, b),
            Op::Select(condition, a, b) => {
                let [condition, a, b] = [condition, a, b].map(|value| self.operand(value));
                if ty == Type::Bool {
                    emit!(self, "mov.pred {to}, {b}");
                    emit!(self, "@{condition} mov.pred {to}, {a}");
                } else {
                    emit!(self, "selp.{} {to}, {a}, {b}, {condition}", moved(ty));
                }
            }
            Op::Convert(conversion, a) => self.convert(to, conversion, a),
            Op::Math(function, ref operands) => {
                let name = match function {
                    MathFunction::NativeCos => "cos",
                    MathFunction::NativeDivide => "div",
                    MathFunction::NativeExp2 => "ex2",
                    MathFunction::NativeLog2 => "lg2",
                    MathFunction::NativeRsqrt => "rsqrt",
                    MathFunction::NativeSin => "sin",
                    MathFunction::NativeSqrt => "sqrt",
                    _ => unreachable!("the math library has expanded {function}"),
                };
                let operands: Vec<_> = operands.iter().map(|&value| self.operand(value).to_string()).collect();
                emit!(self, "{name}.approx.ftz.f32 {to}, {}", operands.join(", "));
            }
            Op::Offset { base, index, stride } => self.offset(to, base, index, stride),
            ref op => unreachable!("{op:?} is not arithmetic"),
        }
    }

    fn offset(&mut self, to: Operand, base: Value, index: Value, stride: u32) {
        let (base, mut index) = (self.operand(base), self.operand(index));
        if index.ty() == Type::I32 {
            if i32::try_from(stride).is_ok() {
                return emit!(self, "mad.wide.s32 {to}, {index}, {stride}, {base}");
            }
            emit!(self, "cvt.s64.s32 {to}, {index}");
            index = to;
        }
        emit!(self, "mad.lo.s64 {to}, {index}, {stride}, {base}");
    }

    /// An integer that fills its register.
    fn extended(&mut self, value: Value, signed: bool) -> Operand {
        let (narrow, ty) = (self.operand(value), self.kernel.ty(value));
        if ty.bits() >= 32 {
            return narrow;
        }
        let wide = self.temporary(Type::I32);
        emit!(self, "bfe.{}32 {wide}, {narrow}, 0, {}", sign(signed), ty.bits());
        wide
    }

    /// An int behind a permutation that changes nothing, and that the driver removes late. CUDA 13.0 drops the minus
    /// from `max(a, max(b, -c))` when it makes that one instruction for sm_90.
    fn opaque(&mut self, value: Value) -> Operand {
        let plain = self.operand(value);
        if self.kernel[value].op.is_leaf() {
            return plain;
        }
        let hidden = self.temporary(Type::I32);
        emit!(self, "prmt.b32 {hidden}, {plain}, 0, 0x3210");
        hidden
    }

    /// The floats, if these are the two parts of a word with the halves that those round to.
    fn pair_of_halves(&self, a: Value, b: Value) -> Option<[Operand; 2]> {
        let kernel = self.kernel;
        let rounded = |part: Value| {
            let steps = [Conversion::ZExt, Conversion::Bitcast, Conversion::FResize];
            let float = steps.into_iter().try_fold(part, |value, step| match kernel[value].op {
                Op::Convert(conversion, from) if conversion == step => Some(from),
                _ => None,
            })?;
            (kernel.ty(part) == Type::I32 && kernel.ty(float) == Type::F32).then(|| self.operand(float))
        };
        let pair = |(low, raised): (Value, Value)| match kernel[raised].op {
            Op::Binary(BinaryOp::Shl, high, by) if kernel.as_const(by) == Some(16) => {
                Some([rounded(low)?, rounded(high)?])
            }
            _ => None,
        };
        [(a, b), (b, a)].into_iter().filter(|_| self.sm >= 80).find_map(pair)
    }

    fn unary(&mut self, to: Operand, op: UnaryOp, value: Value) {
        let (a, ty) = (self.operand(value), to.ty());
        let name = match op {
            UnaryOp::Popcount | UnaryOp::Clz | UnaryOp::Ctz => return self.count_bits(to, op, value),
            UnaryOp::Not => return emit!(self, "not.{} {to}, {a}", moved(ty)),
            UnaryOp::FNeg => "neg".into(),
            UnaryOp::FAbs => "abs".into(),
            UnaryOp::Sqrt => "sqrt.rn".into(),
            UnaryOp::Floor => format!("cvt.rmi.{ty}"),
            UnaryOp::Ceil => format!("cvt.rpi.{ty}"),
            UnaryOp::FTrunc => format!("cvt.rzi.{ty}"),
            UnaryOp::Rint => format!("cvt.rni.{ty}"),
        };
        emit!(self, "{name}.{ty} {to}, {a}");
    }

    fn count_bits(&mut self, to: Operand, op: UnaryOp, value: Value) {
        let (ty, bits) = (to.ty(), width(to.ty()));
        let (a, count) = (self.extended(value, false), self.temporary(Type::I32));
        match op {
            UnaryOp::Popcount => emit!(self, "popc.b{bits} {count}, {a}"),
            UnaryOp::Clz => {
                emit!(self, "clz.b{bits} {count}, {a}");
                emit!(self, "sub.u32 {count}, {count}, {}", bits - ty.bits());
            }
            _ => {
                emit!(self, "brev.b{bits} {to}, {a}");
                emit!(self, "clz.b{bits} {count}, {to}");
                if ty.bits() < bits {
                    emit!(self, "min.u32 {count}, {count}, {}", ty.bits());
                }
            }
        }
        emit!(self, "cvt.u{bits}.u32 {to}, {count}");
    }

    fn binary(&mut self, to: Operand, op: BinaryOp, left: Value, right: Value) {
        use BinaryOp::*;
        let (ty, bits) = (to.ty(), width(to.ty()));
        let signed = matches!(op, SMulHi | SDiv | SRem | AShr | SMin | SMax);
        let ignores_high_bits = op.is_float() || matches!(op, Add | Sub | Mul | And | Or | Xor);
        let [mut a, mut b] = [left, right]
            .map(|value| if ignores_high_bits { self.operand(value) } else { self.extended(value, signed) });
        if matches!(op, Shl | LShr | AShr) && bits == 64 {
            let distance = self.temporary(Type::I32);
            emit!(self, "cvt.u32.u64 {distance}, {b}");
            b = distance;
        }
        if matches!(op, SMin | SMax) && ty == Type::I32 {
            [a, b] = [left, right].map(|value| self.opaque(value));
        }
        let name = match op {
            SMulHi | UMulHi if ty.bits() < bits => {
                emit!(self, "mul.lo.s32 {to}, {a}, {b}");
                return emit!(self, "shr.u32 {to}, {to}, {}", ty.bits());
            }
            And | Or | Xor => return emit!(self, "{op}.{} {to}, {a}, {b}", moved(ty)),
            Shl => return emit!(self, "shl.b{bits} {to}, {a}, {b}"),
            Minimum | Maximum => unreachable!("SPIR-V has no {op}"),
            CopySign => return emit!(self, "copysign.{ty} {to}, {b}, {a}"),
            Add => "add",
            Sub => "sub",
            Mul => "mul.lo",
            SMulHi | UMulHi => "mul.hi",
            SDiv | UDiv => "div",
            SRem | URem => "rem",
            LShr | AShr => "shr",
            SMin | UMin | FMin => "min",
            SMax | UMax | FMax => "max",
            FAdd => "add.rn",
            FSub => "sub.rn",
            FMul => "mul.rn",
            // The reciprocal is as exact, and takes fewer steps.
            FDiv if self.kernel.as_const(left) == Some(zonda_ir::eval::float_bits(ty, 1.0)) => {
                return emit!(self, "rcp.rn.{ty} {to}, {b}");
            }
            FDiv => "div.rn",
        };
        let kind = if op.is_float() { 'f' } else { sign(signed || ignores_high_bits) };
        emit!(self, "{name}.{kind}{bits} {to}, {a}, {b}");
    }

    fn compare(&mut self, to: Operand, predicate: Predicate, left: Value, right: Value) {
        let ty = self.kernel.ty(left);
        if ty == Type::Bool {
            emit!(self, "xor.pred {to}, {}, {}", self.operand(left), self.operand(right));
            if predicate == Predicate::Eq {
                emit!(self, "not.pred {to}, {to}");
            }
            return;
        }
        let (name, kind) = match predicate {
            Predicate::Eq => ("eq", 'u'),
            Predicate::Ne => ("ne", 'u'),
            Predicate::SLt => ("lt", 's'),
            Predicate::SLe => ("le", 's'),
            Predicate::ULt => ("lt", 'u'),
            Predicate::ULe => ("le", 'u'),
            Predicate::FEq => ("eq", 'f'),
            Predicate::FNe => ("neu", 'f'),
            Predicate::FLt => ("lt", 'f'),
            Predicate::FLe => ("le", 'f'),
        };
        let [a, b] = [left, right].map(|value| self.extended(value, kind == 's'));
        emit!(self, "setp.{name}.{kind}{} {to}, {a}, {b}", width(ty));
    }

    fn convert(&mut self, to: Operand, conversion: Conversion, value: Value) {
        let (a, from, ty) = (self.register(value), self.kernel.ty(value), to.ty());
        let kind = sign(matches!(conversion, Conversion::SExt | Conversion::FToS | Conversion::SToF));
        match conversion {
            Conversion::Trunc => emit!(self, "cvt.u32.u{} {to}, {a}", width(from)),
            Conversion::SExt | Conversion::ZExt => {
                emit!(self, "cvt.{kind}{}.{kind}{} {to}, {a}", width(ty), from.bits())
            }
            Conversion::FToS | Conversion::FToU => {
                emit!(self, "cvt.rzi.{kind}{}.{from} {to}, {a}", ty.bits());
                // Only from 32 bits to 32 does a NaN give 0.
                if from.bits() == 64 || ty.bits() == 64 {
                    let nan = self.temporary(Type::Bool);
                    emit!(self, "setp.nan.{from} {nan}, {a}, {a}");
                    emit!(self, "selp.b{} {to}, 0, {to}, {nan}", ty.bits());
                }
            }
            Conversion::SToF | Conversion::UToF => emit!(self, "cvt.rn.{ty}.{kind}{} {to}, {a}", from.bits()),
            // The form for pairs is four times as fast, since it needs no unit for special functions.
            Conversion::FResize if ty == Type::F16 && self.sm >= 80 => {
                emit!(self, "cvt.rn.f16x2.f32 {to}, 0f00000000, {a}");
            }
            Conversion::FResize if ty == Type::F16 => {
                emit!(self, "cvt.rn.f16.f32 %half, {a}");
                emit!(self, "cvt.u32.u16 {to}, %half");
            }
            Conversion::FResize if from == Type::F16 => {
                emit!(self, "cvt.u16.u32 %half, {a}");
                emit!(self, "cvt.f32.f16 {to}, %half");
            }
            Conversion::FResize if ty == Type::F32 => emit!(self, "cvt.rn.f32.f64 {to}, {a}"),
            Conversion::FResize => emit!(self, "cvt.f64.f32 {to}, {a}"),
            Conversion::Bitcast => emit!(self, "mov.b{} {to}, {a}", width(ty)),
            Conversion::SpaceCast if ty == Type::Ptr(Space::Generic) => {
                emit!(self, "cvta{}.u64 {to}, {a}", state_space(from));
            }
            Conversion::SpaceCast => emit!(self, "cvta.to{}.u64 {to}, {a}", state_space(ty)),
        }
    }
}

fn sign(signed: bool) -> char {
    if signed { 's' } else { 'u' }
}
