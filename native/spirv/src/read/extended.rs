//! OpenCL.std.

use rspirv::dr::Instruction;
use rspirv::spirv::OpenclStd100Op as Std;
use zonda_ir::{Builder, Type, Value};

use super::function::{KernelReader, Parts};
use super::memory::Access;
use super::operands::Operands;
use super::{Result, malformed, unsupported};
use crate::opcodes::Opcode;

const HALF: Access = Access { align: 2, volatile: false };

impl KernelReader<'_, '_> {
    pub(super) fn extended(&mut self, inst: &Instruction) -> Result<Parts> {
        let set = self.module.global(inst.id(0)?)?.string(0)?;
        if set.starts_with("NonSemantic.") || set.contains("DebugInfo") {
            return self.zero(inst.ty()?);
        }
        if set != "OpenCL.std" {
            return unsupported(format!("the instruction set {set}"));
        }
        let number = inst.literal(1)?;
        let Some(function) = Std::from_u32(number as u32) else { return malformed(format!("OpenCL.std {number}")) };
        match function {
            Std::vload_half => {
                let pointer = self.half_at(inst, 2)?;
                let half = self.load_part(pointer, 0, Type::F16, HALF);
                Ok(Parts::from_iter([self.resize_float(half, self.module.types.scalar(inst.ty()?)?)]))
            }
            Std::vstore_half => {
                let (value, pointer) = (self.scalar(inst.id(2)?)?, self.half_at(inst, 3)?);
                let half = self.resize_float(value, Type::F16);
                self.store_part(pointer, 0, half, HALF);
                Ok(Parts::new())
            }
            _ => self.arithmetic(Opcode::Extended(function), inst, 2),
        }
    }

    /// From an offset and a pointer among the operands.
    fn half_at(&mut self, inst: &Instruction, first: usize) -> Result<Value> {
        let (offset, pointer) = (self.scalar(inst.id(first)?)?, self.scalar(inst.id(first + 1)?)?);
        Ok(self.builder.offset(pointer, offset, Type::F16.bytes()))
    }
}

/// One component of a function that is no single instruction of the IR.
pub(super) fn derived(builder: &mut Builder<'_>, function: Std, args: &[Value]) -> Option<Value> {
    Some(match (function, args) {
        (Std::fma | Std::mad, &[a, b, c]) => builder.fma(a, b, c),
        _ => return None,
    })
}
