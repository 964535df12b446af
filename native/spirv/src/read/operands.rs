//! Checked access to an instruction's operands.

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{Op, Word};

use super::{Result, malformed};

pub(super) trait Operands {
    fn instruction(&self) -> &Instruction;

    fn opcode(&self) -> Op {
        self.instruction().class.opcode
    }

    fn lacks<T>(&self, what: &str) -> Result<T> {
        malformed(format!("Op{} lacks {what}", self.instruction().class.opname))
    }

    fn result(&self) -> Result<Word> {
        self.instruction().result_id.map_or_else(|| self.lacks("a result"), Ok)
    }

    fn ty(&self) -> Result<Word> {
        self.instruction().result_type.map_or_else(|| self.lacks("a type"), Ok)
    }

    fn id(&self, index: usize) -> Result<Word> {
        self.instruction().operands.get(index).and_then(Operand::id_ref_any).map_or_else(|| self.lacks("an id"), Ok)
    }

    /// The ids among the operands, from `start` on.
    fn ids(&self, start: usize) -> Vec<Word> {
        self.instruction().operands.iter().skip(start).filter_map(Operand::id_ref_any).collect()
    }

    fn literal(&self, index: usize) -> Result<u64> {
        match self.instruction().operands.get(index) {
            Some(&(Operand::LiteralBit32(bits) | Operand::LiteralExtInstInteger(bits))) => Ok(bits.into()),
            Some(&Operand::LiteralBit64(bits)) => Ok(bits),
            _ => self.lacks("a number"),
        }
    }

    fn literals(&self, start: usize) -> Result<Vec<u64>> {
        (start..self.instruction().operands.len()).map(|index| self.literal(index)).collect()
    }

    fn string(&self, index: usize) -> Result<&str> {
        match self.instruction().operands.get(index) {
            Some(Operand::LiteralString(text)) => Ok(text),
            _ => self.lacks("a string"),
        }
    }
}

impl Operands for Instruction {
    fn instruction(&self) -> &Instruction {
        self
    }
}
