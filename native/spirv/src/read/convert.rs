//! Conversions between numbers and pointers.

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{Decoration, FPRoundingMode, Op as Spv};
use zonda_ir::{BinaryOp, Conversion, Type, UnaryOp, Value};

use super::formula::formula;
use super::formula::operations::{Add, FEq, FLe, FLt, If, Or, SLt, Sub, ULt};
use super::function::{KernelReader, Parts};
use super::functions::bits_of;
use super::operands::Operands;
use super::{Result, malformed};

impl KernelReader<'_, '_> {
    pub(super) fn convert(&mut self, inst: &Instruction) -> Result<Option<Parts>> {
        use Spv::*;
        let op = inst.opcode();
        if op == Bitcast {
            return self.bitcast(inst).map(Some);
        }
        let (to_int, to_float) =
            (matches!(op, ConvertFToS | ConvertFToU), matches!(op, ConvertSToF | ConvertUToF | FConvert));
        let integer = matches!(op, SConvert | UConvert | SatConvertSToU | SatConvertUToS);
        if !(to_int
            || to_float
            || integer
            || matches!(op, ConvertPtrToU | ConvertUToPtr | PtrCastToGeneric | GenericCastToPtr))
        {
            return Ok(None);
        }
        let (id, to) = (inst.result()?, self.module.types.component(inst.ty()?)?);
        let saturated = self.module.decoration(id, Decoration::SaturatedConversion).is_some();
        let rounding = match self.module.decoration(id, Decoration::FPRoundingMode) {
            Some(&[Operand::FPRoundingMode(mode)]) => Some(mode),
            _ => None,
        };
        let source = self.parts(inst.id(0)?)?;
        let convert = |value| match op {
            SConvert | UConvert if !saturated => self.builder.resize(value, to, op == SConvert),
            SConvert | UConvert => self.saturate(value, op == SConvert, to, op == SConvert),
            SatConvertSToU | SatConvertUToS => self.saturate(value, op == SatConvertSToU, to, op == SatConvertUToS),
            ConvertFToS | ConvertFToU => self.float_to_int(value, to, op == ConvertFToS, rounding),
            ConvertSToF | ConvertUToF => self.int_to_float(value, to, op == ConvertSToF, rounding),
            FConvert => self.resize_float(value, to, rounding),
            ConvertPtrToU => {
                let address = self.builder.convert(Conversion::Bitcast, value, Type::I64);
                self.builder.resize(address, to, false)
            }
            ConvertUToPtr => {
                let address = self.builder.resize(value, Type::I64, false);
                self.builder.convert(Conversion::Bitcast, address, to)
            }
            _ => self.builder.convert(Conversion::SpaceCast, value, to),
        };
        Ok(Some(source.into_iter().map(convert).collect()))
    }

    /// A half as the float that arithmetic is done in; any other value as it is.
    pub(super) fn widen_half(&mut self, value: Value) -> Value {
        if self.builder.ty(value) == Type::F16 {
            self.builder.convert(Conversion::FResize, value, Type::F32)
        } else {
            value
        }
    }

    /// Leaves alone a value that has the type already. With no mode, rounds to nearest.
    pub(super) fn resize_float(&mut self, value: Value, to: Type, rounding: Option<FPRoundingMode>) -> Value {
        let from = self.builder.ty(value);
        if from == to {
            return value;
        }
        let directed = rounding.filter(|&mode| mode != FPRoundingMode::RTE && to.bits() < from.bits());
        let single = match (from, to) {
            // Rounding to odd first keeps the second rounding from going wrong.
            (Type::F64, Type::F16) => {
                let (cut, b) = (self.resize_float(value, Type::F32, Some(FPRoundingMode::RTZ)), &mut self.builder);
                let bits = bits_of(b, cut);
                let odd = formula!(b, (If (FEq {b.convert(Conversion::FResize, cut, from)} value) bits (Or bits 1)));
                b.convert(Conversion::Bitcast, odd, Type::F32)
            }
            _ => self.builder.convert(Conversion::FResize, value, Type::F32),
        };
        let nearest = self.builder.convert(Conversion::FResize, single, to);
        let Some(mode) = directed else { return nearest };
        let (back, b) = (self.resize_float(nearest, from, None), &mut self.builder);
        let misses = [formula!(b, (FLt back value)), formula!(b, (FLt value back))];
        self.direct(nearest, mode, misses)
    }

    /// Moves the nearest float by one place, where it is too low or too high and `mode` does not allow that.
    fn direct(&mut self, nearest: Value, mode: FPRoundingMode, [low, high]: [Value; 2]) -> Value {
        let b = &mut self.builder;
        let bits = bits_of(b, nearest);
        let negative = formula!(b, (SLt bits 0));
        let (smaller, larger) = (formula!(b, (Sub bits 1)), formula!(b, (Add bits 1)));
        let bits = match mode {
            FPRoundingMode::RTE => bits,
            FPRoundingMode::RTZ => formula!(b, (If (If negative low high) smaller bits)),
            FPRoundingMode::RTP => formula!(b, (If low (If negative smaller larger) bits)),
            FPRoundingMode::RTN => formula!(b, (If high (If negative larger smaller) bits)),
        };
        b.convert(Conversion::Bitcast, bits, b.ty(nearest))
    }

    /// The integer of type `to` that is nearest to `value`.
    pub(super) fn saturate(&mut self, value: Value, signed: bool, to: Type, to_signed: bool) -> Value {
        let largest = |ty: Type, signed: bool| ty.mask() >> u32::from(signed);
        let from = self.builder.ty(value);
        let mut value = value;
        if signed && (!to_signed || to.bits() < from.bits()) {
            let least = if to_signed { !largest(to, true) as i64 } else { 0 };
            value = self.builder.binary_imm(BinaryOp::SMax, value, least);
        }
        if largest(to, to_signed) < largest(from, signed) {
            let min = if signed { BinaryOp::SMin } else { BinaryOp::UMin };
            value = self.builder.binary_imm(min, value, largest(to, to_signed) as i64);
        }
        self.builder.resize(value, to, signed)
    }

    /// Always saturates, which is one of the answers that an unsaturated conversion may give.
    fn float_to_int(&mut self, value: Value, to: Type, signed: bool, rounding: Option<FPRoundingMode>) -> Value {
        let value = self.widen_half(value);
        let rounded = match rounding {
            Some(FPRoundingMode::RTE) => self.builder.unary(UnaryOp::Rint, value),
            Some(FPRoundingMode::RTP) => self.builder.unary(UnaryOp::Ceil, value),
            Some(FPRoundingMode::RTN) => self.builder.unary(UnaryOp::Floor, value),
            _ => value,
        };
        let conversion = if signed { Conversion::FToS } else { Conversion::FToU };
        let word = self.builder.convert(conversion, rounded, if to == Type::I64 { to } else { Type::I32 });
        self.saturate(word, signed, to, signed)
    }

    fn int_to_float(&mut self, value: Value, to: Type, signed: bool, rounding: Option<FPRoundingMode>) -> Value {
        let word =
            if self.builder.ty(value).bits() < 32 { self.builder.resize(value, Type::I32, signed) } else { value };
        let conversion = if signed { Conversion::SToF } else { Conversion::UToF };
        let real = self.builder.convert(conversion, word, if to == Type::F16 { Type::F32 } else { to });
        let Some(mode) = rounding.filter(|_| to != Type::F16) else { return self.resize_float(real, to, rounding) };
        let (ty, b) = (self.builder.ty(word), &mut self.builder);
        let (back, less) = if signed { (Conversion::FToS, SLt) } else { (Conversion::FToU, ULt) };
        // The way back saturates, which would hide that the largest integers were rounded up.
        let (back, limit) = (b.convert(back, real, ty), 2f64.powi(ty.bits() as i32 - i32::from(signed)));
        let misses = [formula!(b, (less back word)), formula!(b, (Or (less word back) (FLe limit real)))];
        self.direct(real, mode, misses)
    }

    /// Regroups the bits of a scalar or vector, lowest first.
    fn bitcast(&mut self, inst: &Instruction) -> Result<Parts> {
        let (source, to) = (self.value(inst.id(0)?)?, self.module.types.component(inst.ty()?)?);
        let from = self.module.types.component(source.ty)?;
        if from == to {
            return Ok(source.parts);
        }
        let (Some(word), Some(_)) = (Type::int_of_width(to.bits()), Type::int_of_width(from.bits())) else {
            return malformed(format!("OpBitcast from {from} to {to}"));
        };
        // A vector of three is as large as one of four.
        let padding = (source.parts.len() == 3 && from.bits() != to.bits()).then(|| source.parts[0]);
        let pieces: Parts =
            source.parts.into_iter().chain(padding).map(|part| bits_of(&mut self.builder, part)).collect();
        let mut result = Parts::new();
        for start in (0..pieces.len() as u32 * from.bits()).step_by(to.bits() as usize) {
            let mut bits = self.builder.int(word, 0);
            let covering = pieces[(start / from.bits()) as usize..].iter();
            for (shift, &piece) in (0..to.bits()).step_by(from.bits() as usize).zip(covering) {
                let low = self.builder.binary_imm(BinaryOp::LShr, piece, (start % from.bits()).into());
                let cut = self.builder.resize(low, word, false);
                let placed = self.builder.binary_imm(BinaryOp::Shl, cut, shift.into());
                bits = self.builder.binary(BinaryOp::Or, bits, placed);
            }
            result.push(self.builder.convert(Conversion::Bitcast, bits, to));
        }
        Ok(result)
    }
}
