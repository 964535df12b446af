//! The bits of constants, with specialisation applied.

use rspirv::dr::Operand;
use rspirv::spirv::{Decoration, Op, Word};

use super::declarations::Declarations;
use super::operands::Operands;
use super::{Result, malformed, unsupported};

const MAX_CONSTANT_BYTES: u64 = 16 << 20;

impl Declarations<'_> {
    pub(super) fn scalar_constant(&self, id: Word) -> Result<u64> {
        let inst = self.global(id)?;
        let default = match inst.opcode() {
            Op::Constant | Op::SpecConstant => inst.literal(0)?,
            Op::ConstantTrue | Op::SpecConstantTrue => 1,
            Op::ConstantFalse | Op::SpecConstantFalse | Op::ConstantNull | Op::Undef => 0,
            _ => return unsupported(format!("Op{} where a plain number is needed", inst.class.opname)),
        };
        let given = match self.decoration(id, Decoration::SpecId) {
            Some(&[Operand::LiteralBit32(wanted)]) => self.specialization.iter().rfind(|given| given.0 == wanted),
            _ => None,
        };
        let (bits, ty) = (given.map_or(default, |given| given.1), self.types.scalar(inst.ty()?)?);
        Ok(if ty == zonda_ir::Type::Bool { (bits != 0).into() } else { bits & ty.mask() })
    }

    /// A constant of type `ty`, as it lies in memory.
    pub(super) fn constant_bytes(&self, id: Word, ty: Word) -> Result<Vec<u8>> {
        let size = self.types.get(ty)?.size;
        if size > MAX_CONSTANT_BYTES {
            return unsupported(format!("a constant of {size} bytes; the limit is {MAX_CONSTANT_BYTES}"));
        }
        let mut bytes = vec![0; size as usize];
        let mut pending = vec![(id, ty, 0)];
        while let Some((id, ty, start)) = pending.pop() {
            let inst = self.global(id)?;
            if inst.ty()? != ty {
                return malformed(format!("the constant %{id} has the wrong type"));
            }
            match inst.opcode() {
                _ if self.types.get(ty)?.size == 0 => {}
                Op::ConstantNull | Op::Undef => {}
                Op::ConstantComposite | Op::SpecConstantComposite => {
                    for (index, part) in (0..).zip(inst.ids(0)) {
                        let (member, offset, _) = self.types.member(ty, index)?;
                        pending.push((part, member, start + offset as usize));
                    }
                }
                _ => {
                    let (bits, size) = (self.scalar_constant(id)?, self.types.scalar(ty)?.bytes() as usize);
                    bytes[start..start + size].copy_from_slice(&bits.to_le_bytes()[..size]);
                }
            }
        }
        Ok(bytes)
    }
}
