//! Cuts a module into its instructions.

use rspirv::spirv::{MAGIC_NUMBER, Op};

use crate::Error;

const HEADER_WORDS: usize = 5;
const MAX_MODULE_BYTES: usize = 64 << 20;

/// An opcode, if it is known, and its operands.
type Instruction<'a> = (Option<Op>, &'a [u32]);

pub struct Words(Vec<u32>);

impl Words {
    pub fn of(bytes: &[u8]) -> Result<Words, Error> {
        if bytes.len() > MAX_MODULE_BYTES {
            let size = bytes.len();
            return Err(Error::Unsupported(format!("a module of {size} bytes; the limit is {MAX_MODULE_BYTES}")));
        }
        let (words, odd) = bytes.as_chunks();
        let words: Vec<u32> = words.iter().map(|&word| u32::from_le_bytes(word)).collect();
        if !odd.is_empty() || words.len() < HEADER_WORDS || words[0] != MAGIC_NUMBER {
            return Err(Error::Malformed("it is not whole words after SPIR-V's magic number, little-endian".into()));
        }
        Ok(Words(words))
    }

    pub fn instructions(&self) -> Result<Vec<Instruction<'_>>, Error> {
        let (mut instructions, mut rest) = (Vec::new(), &self.0[HEADER_WORDS..]);
        while let Some(first) = rest.first() {
            let Some(([_, operands @ ..], after)) = rest.split_at_checked((first >> 16) as usize) else {
                let position = self.0.len() - rest.len();
                return Err(Error::Malformed(format!("the instruction at word {position} is empty or cut short")));
            };
            instructions.push((Op::from_u32(first & 0xffff), operands));
            rest = after;
        }
        Ok(instructions)
    }

    /// rspirv 0.13 panics on an instruction that is cut short, and on certain operations in a constant.
    pub fn load(&self) -> Result<rspirv::dr::Module, Error> {
        for instruction in self.instructions()? {
            if let (Some(Op::SpecConstantOp), &[_, _, inner, ..]) = instruction
                && let Some(op @ (Op::Constant | Op::SpecConstant | Op::SpecConstantOp | Op::Switch)) =
                    Op::from_u32(inner)
            {
                return Err(Error::Malformed(format!("{op:?} is no operation on constants")));
            }
        }
        rspirv::dr::load_words(&self.0).map_err(|error| Error::Malformed(error.to_string()))
    }
}
