//! OpenCL.std: the way to each kind of function, and those that touch memory or move components.

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{FPRoundingMode, OpenclStd100Op as Std};
use zonda_ir::{Conversion, Type, Value};

use super::formula::formula;
use super::formula::operations::*;
use super::function::{KernelReader, Parts, Typed};
use super::functions::{self, bits_of};
use super::memory::Access;
use super::operands::Operands;
use super::{Result, malformed, unsupported};
use crate::opcodes::Opcode;

/// Where a function's own operands start.
const FIRST: usize = 2;

impl KernelReader<'_, '_> {
    pub(super) fn extended(&mut self, inst: &Instruction) -> Result<Parts> {
        use Std::*;
        let set = self.module.global(inst.id(0)?)?.string(0)?;
        if self.module.is_debug_set(set) {
            return self.zero(inst.ty()?);
        }
        if set != "OpenCL.std" {
            return unsupported(format!("the instruction set {set}"));
        }
        let number = inst.literal(1)?;
        let Some(function) = Std::from_u32(number as u32) else { return malformed(format!("OpenCL.std {number}")) };
        let parts = match function {
            prefetch => Some(Parts::new()),
            vloadn => Some(self.load_run(inst, None, false)?),
            vload_half | vload_halfn | vloada_halfn => {
                Some(self.load_run(inst, Some(Type::F16), function == vloada_halfn)?)
            }
            vstoren | vstore_half | vstore_halfn | vstorea_halfn | vstore_half_r | vstore_halfn_r | vstorea_halfn_r => {
                self.store_run(inst, function)?;
                Some(Parts::new())
            }
            sincos | modf | fract | frexp | remquo => self.twofold(inst, function)?,
            select | bitselect => self.selection(inst, function)?,
            shuffle | shuffle2 => self.permutation(inst)?,
            cross | length | distance | normalize | fast_length | fast_distance | fast_normalize => {
                let args = self.widened_operands(&inst.ids(FIRST))?;
                let result = functions::geometric(&mut self.builder, function, &args);
                result.map(|result| self.narrowed(result, inst)).transpose()?
            }
            printf | lgamma | lgamma_r | tgamma => return unsupported(format!("OpenCL.std {function:?}")),
            _ => return self.arithmetic(Opcode::Extended(function), inst, FIRST),
        };
        parts.map_or_else(|| malformed(format!("the operands of OpenCL.std {function:?}")), Ok)
    }

    /// The components of each, with halves as floats.
    pub(super) fn widened_operands(&mut self, ids: &[u32]) -> Result<Vec<Vec<Value>>> {
        ids.iter().map(|&id| Ok(self.parts(id)?.into_iter().map(|part| self.widen_half(part)).collect())).collect()
    }

    /// Undoes that for a result.
    pub(super) fn narrowed(&mut self, result: Vec<Value>, inst: &Instruction) -> Result<Parts> {
        let ty = self.module.types.component(inst.ty()?)?;
        Ok(result.into_iter().map(|part| self.resize_float(part, ty, None)).collect())
    }

    /// The first of `count` elements, from an offset and a pointer among the operands.
    fn run_at(&mut self, inst: &Instruction, first: usize, element: Type, count: usize, padded: bool) -> Result<Value> {
        let (offset, pointer) = (self.scalar(inst.id(first)?)?, self.scalar(inst.id(first + 1)?)?);
        let count = if padded { count.next_power_of_two() } else { count };
        Ok(self.builder.offset(pointer, offset, element.bytes() * count as u32))
    }

    fn load_run(&mut self, inst: &Instruction, stored_as: Option<Type>, padded: bool) -> Result<Parts> {
        let types = &self.module.types;
        let (ty, count) = (types.component(inst.ty()?)?, types.parts(inst.ty()?)?.len());
        let element = stored_as.unwrap_or(ty);
        let (start, access) = (self.run_at(inst, FIRST, element, count, padded)?, Access::natural(element));
        let load = |at: u64| {
            let value = self.load_part(start, at * u64::from(element.bytes()), element, access);
            self.resize_float(value, ty, None)
        };
        Ok((0..count as u64).map(load).collect())
    }

    fn store_run(&mut self, inst: &Instruction, function: Std) -> Result<()> {
        let value = self.value(inst.id(FIRST)?)?;
        let element = if function == Std::vstoren { self.module.types.component(value.ty)? } else { Type::F16 };
        let rounding = match inst.operands.get(FIRST + 3) {
            Some(&Operand::FPRoundingMode(mode)) => Some(mode),
            Some(&(Operand::IdRef(number) | Operand::LiteralBit32(number))) => FPRoundingMode::from_u32(number),
            _ => None,
        };
        let padded = matches!(function, Std::vstorea_halfn | Std::vstorea_halfn_r);
        let start = self.run_at(inst, FIRST + 1, element, value.parts.len(), padded)?;
        for (at, part) in (0..).zip(value.parts) {
            let part = self.resize_float(part, element, rounding);
            self.store_part(start, at * u64::from(element.bytes()), part, Access::natural(element));
        }
        Ok(())
    }

    /// The last operand points to where the second result goes.
    fn twofold(&mut self, inst: &Instruction, function: Std) -> Result<Option<Parts>> {
        let ids = inst.ids(FIRST);
        let Some((&pointer, inputs)) = ids.split_last() else { return Ok(None) };
        let (pointer, args) = (self.value(pointer)?, self.widened_operands(inputs)?);
        let ty = self.module.types.pointee(pointer.ty)?;
        let (mut results, mut second) = (Vec::new(), Typed { ty, parts: Parts::new() });
        for (at, (_, part)) in self.module.types.parts(ty)?.into_iter().enumerate() {
            let components: Parts = args.iter().filter_map(|parts| parts.get(at).copied()).collect();
            let Some([first, other]) = functions::twofold(&mut self.builder, function, &components) else {
                return Ok(None);
            };
            results.push(first);
            second.parts.push(self.resize_float(other, part, None));
        }
        self.store(pointer.parts[0], &second, Access::natural(self.module.types.component(ty)?))?;
        self.narrowed(results, inst).map(Some)
    }

    fn selection(&mut self, inst: &Instruction, function: Std) -> Result<Option<Parts>> {
        let &[x, y, by] = &inst.ids(FIRST)[..] else { return Ok(None) };
        let (x, y, by) = (self.parts(x)?, self.parts(y)?, self.parts(by)?);
        let (is_vector, b) = (x.len() > 1, &mut self.builder);
        let choose = |((x, y), by): ((Value, Value), Value)| match function {
            Std::select if is_vector => formula!(b, (If (SLt by 0) y x)),
            Std::select => formula!(b, (If (Ne by 0) y x)),
            _ => {
                let [first, second, by] = [x, y, by].map(|value| bits_of(b, value));
                let bits = formula!(b, (Xor first (And (Xor first second) by)));
                b.convert(Conversion::Bitcast, bits, b.ty(x))
            }
        };
        Ok(Some(x.into_iter().zip(y).zip(by).map(choose).collect()))
    }

    fn permutation(&mut self, inst: &Instruction) -> Result<Option<Parts>> {
        let ids = inst.ids(FIRST);
        let Some((&picks, sources)) = ids.split_last() else { return Ok(None) };
        let (picks, sources) = (self.parts(picks)?, self.concatenate(sources)?);
        self.charge(picks.len() * sources.len())?;
        let pick = |index| {
            let index = formula!(&mut self.builder, (And index {sources.len() as i64 - 1}));
            self.pick(&sources, index)
        };
        Ok(picks.into_iter().map(pick).collect())
    }
}
