//! A CPU's dot products, which take several turns of a sum of narrow products at once.

use zonda_ir::MatrixElement::{Bf16, I8, U8};
use zonda_ir::{BinaryOp, Builder, Op, Special, Type, Value};
use zonda_kernel::Target;

use super::{Entered, Factors, Staging};

/// The instruction wants one side unsigned. Where both are signed, each byte of the rows is raised by 128.
const RAISED: i64 = 0x8080_8080;

pub struct Dots<'s> {
    staging: &'s Staging,
    factors: Factors,
}

impl<'s> Dots<'s> {
    pub fn of(staging: &'s Staging, target: &Target) -> Option<Dots<'s>> {
        let (has, factors) = (target.capabilities.dot_products, Factors::of(staging, target)?);
        let suits = match factors.elements {
            [I8, I8 | U8] | [U8, I8] => has.bytes,
            [Bf16, _] => has.bfloat16,
            _ => false,
        };
        suits.then_some(Dots { staging, factors })
    }

    pub fn per_word(&self) -> u32 {
        self.factors.per_word()
    }

    /// A row's or a column's factors, in the word of this number.
    pub(super) fn word(&self, ir: &mut Builder, side: usize, entered: &Entered, number: Value) -> Value {
        let (staging, first) = (self.staging, ir.binary_imm(BinaryOp::Mul, number, self.per_word().into()));
        if staging.staged[self.factors.staged[side]].along_turns && self.factors.is_stored(staging, side) {
            let pointer = self.factors.address(ir, staging, side, entered, first);
            return ir
                .push(Op::Load { pointer, align: self.factors.elements[side].bytes(), volatile: false }, Type::I32);
        }
        let elements = Vec::from_iter((0..self.per_word()).map(|turn| (entered, ir.int(Type::I32, turn.into()))));
        self.factors.word(ir, staging, side, &elements, (first, None))
    }

    pub fn add(&self, ir: &mut Builder, sum: Value, row: Value, column: Value) -> Value {
        let (special, [a, b]) = match self.factors.elements {
            [I8, I8] => (Special::DotBytes, [ir.binary_imm(BinaryOp::Xor, row, RAISED), column]),
            [I8, _] => (Special::DotBytes, [column, row]),
            [U8, _] => (Special::DotBytes, [row, column]),
            _ => (Special::DotBFloat16s, [row, column]),
        };
        ir.special(special, &[a, b, sum])[0]
    }

    /// Adds what raising the rows' bytes makes each sum too large by, for a word of the column.
    pub fn add_excess(&self, ir: &mut Builder, excess: Value, column: Value) -> Value {
        let zeros = ir.int(Type::I32, 0);
        if self.factors.elements == [I8; 2] { self.add(ir, excess, zeros, column) } else { excess }
    }

    pub fn less_excess(&self, ir: &mut Builder, sum: Value, excess: Value) -> Value {
        if self.factors.elements == [I8; 2] { ir.binary(BinaryOp::Sub, sum, excess) } else { sum }
    }
}
